//! A regression as figures and the search see it.
//!
//! Its moments are those of the terms and the response together, with independent terms at the table's moments
//! and the mean function linearised there. To move the mean is then to translate the line, and to scale the
//! covariance is to scale the residual variance.

use nalgebra::DMatrix;

use super::derivation::derive_regression;
use super::kernel::{RegressionParameters, RegressionStatistics};
use super::link::Link;
use crate::data::{Predictors, Term};
use crate::family::degeneracy::{Degeneracy, DegeneracyContext};
use crate::family::dependence::FLAT_FLOOR_MULTIPLE;
use crate::family::derivation::{Derivation, DerivationInput};
use crate::family::design::{evaluate_at_means, restore_coefficients, standardize_coefficients};
use crate::family::gaussian::evaluate_normal_density;
use crate::family::profile::Profile;
use crate::family::rows::Rows;
use crate::family::traits::{Marginals, NamedParameter, SearchMoves};
use crate::numeric::{CovarianceMatrix, Moments, dot_product};

/// A new mean stays this far inside its range, from where Newton steps can still come back.
const MEAN_MARGIN: f64 = 1e-3;

/// A thin line on fewer rows is taken as chance. In the tail of another line, such rows pass the test of their gain.
const MIN_ROWS_PER_PARAMETER: f64 = 3.0;

pub struct Regression {
    pub link: Link,
    pub predictors: Predictors,
    pub terms: Vec<Term>,
    pub response: String,
}

impl Regression {
    /// The least residual variance: that of the response's rounding.
    pub fn get_floor(&self, profile: &Profile) -> f64 {
        profile.columns[self.terms.len()].floor
    }
}

impl Marginals for Regression {
    fn derive_iteration(
        &self,
        parameters: [&RegressionParameters; 2],
        input: &DerivationInput,
    ) -> Option<Derivation> {
        derive_regression(self.link, parameters, input)
    }

    fn compute_moments(&self, parameters: &RegressionParameters) -> Moments {
        let (last, standardized) =
            (self.terms.len(), standardize_coefficients(&self.terms, &parameters.coefficients));
        let derivative = self.link.differentiate_mean(standardized[0]);
        let mut matrix = DMatrix::zeros(last + 1, last + 1);
        matrix[(last, last)] = parameters.dispersion * derivative;
        for (j, (term, slope)) in self.terms.iter().zip(&standardized[1..]).enumerate() {
            matrix[(j, j)] = term.deviation.powi(2);
            matrix[(last, j)] = derivative * slope * term.deviation;
            matrix[(last, last)] += (derivative * slope).powi(2);
        }
        let mean =
            self.terms.iter().map(|term| term.mean).chain([self.link.to_mean(standardized[0])]).collect();
        Moments { weight: 1.0, mean, covariance: CovarianceMatrix::from_lower_triangle(matrix) }
    }

    /// The normal density with the same moments, since the model has no distribution for the terms.
    fn evaluate_marginal_density(
        &self,
        parameters: &RegressionParameters,
        entry: usize,
        positions: &[f64],
    ) -> Vec<f64> {
        let moments = self.compute_moments(parameters);
        evaluate_normal_density(moments.mean[entry], moments.covariance.get(entry, entry), positions)
    }

    fn list_parameters(&self, parameters: &RegressionParameters) -> Vec<NamedParameter> {
        let create_scalar = |name, value| NamedParameter { name, entry: None, value };
        let slopes = NamedParameter::list("slope", parameters.coefficients[1..].iter().copied());
        let deviation =
            (self.link == Link::Identity).then(|| create_scalar("residual_sd", parameters.dispersion.sqrt()));
        [create_scalar("intercept", parameters.coefficients[0])]
            .into_iter()
            .chain(slopes)
            .chain(deviation)
            .collect()
    }
}

impl SearchMoves for Regression {
    fn create_parameters(&self, profile: &Profile) -> RegressionParameters {
        let (response, mut coefficients) =
            (&profile.columns[self.terms.len()], vec![0.0; self.terms.len() + 1]);
        coefficients[0] = self.link.to_linear_predictor(response.mean, MEAN_MARGIN);
        RegressionParameters {
            coefficients,
            dispersion: if self.link == Link::Identity { response.variance } else { 1.0 },
        }
    }

    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64> {
        rows.columns().iter().map(|column| column[row]).collect()
    }

    fn match_moments(
        &self,
        template: &RegressionParameters,
        Moments { mean, covariance, .. }: Moments,
    ) -> RegressionParameters {
        let last = self.terms.len();
        let derivative = self.link.differentiate_mean(evaluate_at_means(&self.terms, &template.coefficients));
        let slopes: Vec<f64> =
            (0..last).map(|j| covariance.get(last, j) / covariance.get(j, j) / derivative).collect();
        let height = self.link.to_linear_predictor(mean[last], MEAN_MARGIN.min(derivative / 2.0));
        let (total, explained) =
            (covariance.get(last, last), (0..last).map(|j| slopes[j] * covariance.get(last, j)).sum::<f64>());
        RegressionParameters {
            coefficients: [height - dot_product(&slopes, &mean[..last])].into_iter().chain(slopes).collect(),
            dispersion: if self.link == Link::Identity {
                (total - explained).max(1e-14 * total.abs())
            } else {
                1.0
            },
        }
    }

    fn interpolate_parameters(
        &self,
        from: &RegressionParameters,
        to: &RegressionParameters,
        fraction: f64,
    ) -> RegressionParameters {
        let interpolate = |(from, to): (&f64, &f64)| from + fraction * (to - from);
        RegressionParameters {
            coefficients: from.coefficients.iter().zip(&to.coefficients).map(interpolate).collect(),
            dispersion: interpolate((&from.dispersion, &to.dispersion)),
        }
    }

    /// The line through `point` with the template's slopes. A count or a 0 or 1 is only a hint of its mean.
    fn initialize_at_point(&self, template: &RegressionParameters, point: &[f64]) -> RegressionParameters {
        let (last, mut result) = (self.terms.len(), template.clone());
        let linear_predictor =
            template.coefficients[0] + dot_product(&template.coefficients[1..], &point[..last]);
        let mean = if self.link == Link::Identity {
            point[last]
        } else {
            point[last].midpoint(self.link.to_mean(linear_predictor))
        };
        result.coefficients[0] += self.link.to_linear_predictor(mean, MEAN_MARGIN) - linear_predictor;
        result
    }

    fn regularize_component(
        &self,
        parameters: &RegressionParameters,
        anchor: &RegressionParameters,
        fraction: f64,
    ) -> RegressionParameters {
        RegressionParameters {
            dispersion: self.interpolate_parameters(parameters, anchor, fraction).dispersion,
            ..parameters.clone()
        }
    }

    fn merge_components(
        &self,
        first: &RegressionParameters,
        second: &RegressionParameters,
        fraction: f64,
    ) -> RegressionParameters {
        let mut merged = self.interpolate_parameters(first, second, fraction);
        if self.link == Link::Identity {
            merged.dispersion += fraction * (1.0 - fraction) * self.measure_distance(first, second).powi(2);
        }
        merged
    }

    /// The halves differ in height and in every slope, so that they can become parallel lines or crossing ones.
    fn split_component(&self, parameters: &RegressionParameters) -> [RegressionParameters; 2] {
        let standardized = standardize_coefficients(&self.terms, &parameters.coefficients);
        let step = 0.7 * (parameters.dispersion / standardized.len() as f64).sqrt();
        [-step, step].map(|step| RegressionParameters {
            coefficients: restore_coefficients(
                &self.terms,
                &standardized.iter().map(|own| own + step).collect::<Vec<_>>(),
            ),
            dispersion: if self.link == Link::Identity { 0.51 * parameters.dispersion } else { 1.0 },
        })
    }

    fn measure_separation(&self, first: &RegressionParameters, second: &RegressionParameters) -> f64 {
        let [first_precision, second_precision] = [first, second].map(|own| {
            (self.link.differentiate_mean(evaluate_at_means(&self.terms, &own.coefficients)) / own.dispersion)
                .sqrt()
        });
        let distance = self.measure_distance(first, second) * first_precision.midpoint(second_precision);
        distance.max(0.5 * (first.dispersion / second.dispersion).ln().abs())
    }

    /// A Gaussian line passes exactly through as many rows as it has coefficients. The other likelihoods are bounded.
    fn detect_degeneracy(
        &self,
        parameters: &[RegressionParameters],
        _: &[RegressionStatistics],
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        let DegeneracyContext { thresholds, profile, counts, .. } = *context;
        let free_rows = self.terms.len() as f64 + 1.0;
        let diagnose = |(index, own): (usize, &RegressionParameters)| {
            let others = || (0..counts.len()).filter(|&other| other != index);
            let typical = others().map(|other| counts[other] * parameters[other].dispersion).sum::<f64>()
                / others().map(|other| counts[other]).sum::<f64>();
            let is_small = counts[index] < thresholds.small_rows_per_column * (free_rows + 1.0);
            match () {
                () if self.link != Link::Identity || counts[index] == 0.0 => None,
                // Many rows exactly on a sloping line are real, unlike those on one value of a coarse response.
                () if own.dispersion <= FLAT_FLOOR_MULTIPLE * self.get_floor(profile) => {
                    let is_level =
                        self.compute_moments(own).covariance.get(self.terms.len(), self.terms.len())
                            < 100.0 * own.dispersion;
                    (is_small || is_level).then_some(Degeneracy::Collapsed)
                }
                () if !(is_small && own.dispersion < thresholds.thin_variance_fraction * typical) => None,
                () if counts[index] < MIN_ROWS_PER_PARAMETER * (free_rows + 1.0) => {
                    Some(Degeneracy::Collapsed)
                }
                () => Some(Degeneracy::Thin { free_rows }),
            }
        };
        parameters.iter().enumerate().map(diagnose).collect()
    }
}

impl Regression {
    /// The root mean square difference of two linear predictors, over independent terms.
    fn measure_distance(&self, first: &RegressionParameters, second: &RegressionParameters) -> f64 {
        let differences: Vec<f64> = first
            .coefficients
            .iter()
            .zip(&second.coefficients)
            .map(|(first, second)| first - second)
            .collect();
        let standardized = standardize_coefficients(&self.terms, &differences);
        dot_product(&standardized, &standardized).sqrt()
    }
}
