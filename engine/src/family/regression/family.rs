//! The E-step, the M-step and the model file's keys of a regression.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};
use serde_json::json;

use super::kernel::{RegressionKernel, RegressionParameters, RegressionStatistics};
use super::link::Link;
use super::moves::Regression;
use crate::data::{Features, Kind, NumberColumn, Predictors};
use crate::family::design::{restore_coefficients, standardize_coefficients};
use crate::family::erased::{AnyFamily, erase_family};
use crate::family::keys::{Keys, check_range, read_key, read_numbers};
use crate::family::layout::{GroupLayout, Properties, Scale};
use crate::family::profile::Profile;
use crate::family::rows::{Block, RowCost, Rows};
use crate::family::shape::Shape;
use crate::family::support::{SupportError, check_support};
use crate::family::traits::{Constraints, Cost, Family, Kernel, Marginals};
use crate::numeric::{SeededRng, dot_product};

/// The regression of the layout's last column, whose kind decides the link.
pub fn create_regression(
    kind: Kind,
    layout: &GroupLayout,
    predictors: &Predictors,
) -> Result<Arc<dyn AnyFamily>, String> {
    if layout.is_incomplete() {
        return Err("has no regression for a censored or truncated response".to_owned());
    }
    let link = match kind {
        Kind::Counts => Link::Log,
        Kind::Binary => Link::Logit,
        _ => Link::Identity,
    };
    let response = layout.get_response().unwrap_or_default().to_owned();
    Ok(erase_family(Regression {
        link,
        terms: predictors.list_terms(),
        predictors: predictors.clone(),
        response,
    }))
}

impl Regression {
    fn predict_response(&self, parameters: &RegressionParameters, values: &[f64]) -> f64 {
        self.link.to_mean(parameters.coefficients[0] + dot_product(&parameters.coefficients[1..], values))
    }

    fn apply_floor(&self, dispersion: f64, profile: &Profile) -> f64 {
        if self.link == Link::Identity { dispersion.max(self.get_floor(profile)) } else { 1.0 }
    }
}

impl Family for Regression {
    type Parameters = RegressionParameters;
    type Statistics = RegressionStatistics;
    type Densities = Vec<RegressionParameters>;

    fn get_properties(&self) -> Properties {
        Properties {
            scale: Scale::Linear,
            has_dispersion: self.link == Link::Identity,
            has_covariance_type: false,
            has_exact_m_step: self.link == Link::Identity,
            has_prior: false,
            has_single_precision: false,
            allows_noise: false,
            heading: match self.link {
                Link::Identity => "coefficients",
                Link::Log => "coefficients of the log of the mean",
                Link::Logit => "coefficients of the log odds",
            },
        }
    }

    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError> {
        let response = &features.number_columns()[self.terms.len()..];
        match self.link {
            Link::Identity => {
                check_support(response, "values under 1e100 in size", |value| value.abs() < 1e100)
            }
            Link::Log => check_support(response, "whole numbers from 0 to 1e15", |value| {
                (0.0..=1e15).contains(&value) & (value.fract() == 0.0)
            }),
            Link::Logit => check_support(response, "zeros and ones", |value| (value == 0.0) | (value == 1.0)),
        }?;
        Ok(Rows::from_columns(features.number_columns()))
    }

    fn profile_rows(&self, rows: &Rows, weights: Option<&[f64]>) -> Profile {
        // Terms have no density, so a dependence among them flattens nothing.
        Profile {
            dependences: Default::default(),
            ..Profile::new(rows.columns(), weights, |_| Scale::Linear)
        }
    }

    fn prepare_densities(&self, parameters: &[RegressionParameters]) -> Self::Densities {
        let standardize = |own: &RegressionParameters| RegressionParameters {
            coefficients: standardize_coefficients(&self.terms, &own.coefficients),
            ..*own
        };
        parameters.iter().map(standardize).collect()
    }

    fn create_kernel<'a>(
        &'a self,
        _: &'a [RegressionParameters],
        densities: &'a Self::Densities,
        rows: &'a Rows,
    ) -> impl Kernel<Statistics = RegressionStatistics> + 'a {
        RegressionKernel::new(self.link, &self.terms, densities, rows.columns())
    }

    fn update_parameters(
        &self,
        statistics: &[RegressionStatistics],
        current: &[RegressionParameters],
        constraints: &Constraints,
    ) -> Vec<RegressionParameters> {
        let mut next = current.to_vec();
        for (index, (own, statistics)) in next.iter_mut().zip(statistics).enumerate() {
            if statistics.count <= f64::MIN_POSITIVE {
                continue;
            }
            if !constraints.fixed_means[index] {
                own.coefficients = restore_coefficients(&self.terms, &statistics.system.solve());
            }
            if !constraints.fixed_dispersions[index] {
                let best =
                    statistics.estimate_dispersion(&standardize_coefficients(&self.terms, &own.coefficients));
                let fraction = statistics.system.step_fraction;
                own.dispersion = self
                    .apply_floor(fraction * best + (1.0 - fraction) * own.dispersion, constraints.profile);
            }
        }
        next
    }

    fn project_parameters(
        &self,
        parameters: &[RegressionParameters],
        _: &[f64],
        constraints: &Constraints,
    ) -> Vec<RegressionParameters> {
        let project = |own: &RegressionParameters| RegressionParameters {
            dispersion: self.apply_floor(own.dispersion, constraints.profile),
            ..own.clone()
        };
        parameters.iter().map(project).collect()
    }

    fn damp_statistics(
        &self,
        statistics: &mut RegressionStatistics,
        _: &RegressionParameters,
        multiple: f64,
        _: f64,
    ) {
        statistics.system.step_fraction /= 1.0 + multiple;
    }

    /// An extrapolation may not collapse a component: that is for EM itself to find.
    fn project_statistics(
        &self,
        extrapolated: &mut RegressionStatistics,
        observed: &RegressionStatistics,
        _: &Profile,
    ) -> bool {
        let [proposed, current] =
            [&*extrapolated, observed].map(|own| own.estimate_dispersion(&own.system.solve()));
        proposed.is_finite() && proposed >= 0.1 * current
    }

    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, _: Shape) -> usize {
        mean_count * (self.terms.len() + 1) + if self.link == Link::Identity { dispersion_count } else { 0 }
    }

    fn estimate_cost(&self, _: &RowCost, _: Shape) -> Cost {
        let (size, link_cost) =
            (self.terms.len() as f64 + 1.0, if self.link == Link::Identity { 0.4 } else { 1.5 });
        Cost {
            per_row: link_cost + 0.3 * size + 0.05 * size * size,
            per_iteration: 1000.0 + 20.0 * size * size + size.powi(3),
            per_chunk: 40.0 * size * size,
        }
    }

    /// The terms are drawn from the first number of `rng`, as any covariates of the same rows are.
    fn sample_rows(
        &self,
        parameters: &[RegressionParameters],
        components: &[u32],
        rng: &mut SeededRng,
    ) -> Features {
        let mut columns = self.predictors.sample_terms(components.len(), rng.random());
        let sample_response = |(row, &component): (usize, &u32)| {
            let own = &parameters[component as usize];
            let mean =
                self.predict_response(own, &columns.iter().map(|term| term.values[row]).collect::<Vec<_>>());
            match self.link {
                Link::Identity => mean + own.dispersion.sqrt() * rng.sample::<f64, _>(StandardNormal),
                Link::Log => {
                    Poisson::new(mean.min(1e14)).map_or(0.0, |distribution| rng.sample(distribution))
                }
                Link::Logit => f64::from(rng.random::<f64>() < mean),
            }
        };
        let responses = components.iter().enumerate().map(sample_response).collect();
        columns.push(NumberColumn::new(&self.response, Arc::new(responses)));
        Features::Numbers(columns)
    }

    /// A missing term is at its mean, and the response is always the component's prediction.
    fn impute_rows(&self, parameters: &RegressionParameters, rows: &Rows, block: &Block) -> Vec<Vec<f64>> {
        let impute_row = |index: usize| {
            let cells = self
                .terms
                .iter()
                .zip(rows.columns())
                .map(|(term, column)| (term.mean, column[block.get_row(index)]));
            let mut values: Vec<f64> =
                cells.map(|(mean, value)| if value.is_nan() { mean } else { value }).collect();
            values.push(self.predict_response(parameters, &values));
            values
        };
        (0..block.len()).map(impute_row).collect()
    }

    fn validate_parameters(&self, parameters: &RegressionParameters) -> Result<(), String> {
        check_range(
            &standardize_coefficients(&self.terms, &parameters.coefficients),
            "standardised coefficients",
            -1e120..=1e120,
        )?;
        check_range(&[parameters.dispersion], "variance", 1e-300..=1e290)
    }

    fn write_parameters(&self, parameters: &RegressionParameters, _: Shape) -> Keys {
        let mut keys = Keys::from_iter([("coefficients".to_owned(), json!(parameters.coefficients))]);
        keys.extend(
            (self.link == Link::Identity).then(|| ("variance".to_owned(), json!(parameters.dispersion))),
        );
        keys.insert("mean".to_owned(), json!(self.compute_moments(parameters).mean));
        keys
    }

    fn read_parameters(&self, keys: &Keys, _: Shape) -> Result<RegressionParameters, String> {
        Ok(RegressionParameters {
            coefficients: read_numbers(keys, "coefficients", self.terms.len() + 1)?,
            dispersion: if self.link == Link::Identity {
                read_key(keys, "variance", "a number")?
            } else {
                1.0
            },
        })
    }
}
