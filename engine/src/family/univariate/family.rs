//! The family of any [`Distribution`]. A component's parameters are a [`Theta`] for each column.

use std::sync::Arc;

use rand::RngExt;

use super::derivation::{derive_complete, derive_incomplete};
use super::distribution::{Description, Distribution, Theta};
use super::kernel::{ColumnDensities, ColumnStatistics, UnivariateKernel, UnivariateStatistics};
use super::m_step::ColumnStep;
use super::truncation::{compute_truncated_mean, find_truncated_quantile};
use crate::data::{Features, NumberColumn};
use crate::family::degeneracy::{CollapseTest, Degeneracy, DegeneracyContext};
use crate::family::derivation::{Derivation, DerivationInput};
use crate::family::erased::{AnyFamily, erase_family};
use crate::family::keys::{Keys, check_range};
use crate::family::layout::{GroupLayout, Properties, Scale, get_number_columns};
use crate::family::profile::Profile;
use crate::family::rows::{Block, RowCost, Rows};
use crate::family::shape::{Shape, Sharing};
use crate::family::support::{INSIDE_TRUNCATION, SupportError, check_rows, check_support};
use crate::family::traits::{Constraints, Cost, Family, Kernel, Marginals, NamedParameter, SearchMoves};
use crate::numeric::{Moments, SeededRng};

/// The weights before truncation are divided by the retained fraction, and must stay finite.
const MIN_LOG_RETAINED: f64 = -690.0;

type Columns = Vec<Theta>;

struct Univariate<D> {
    distribution: D,
    description: Description,
    columns: Vec<String>,
    has_intervals: bool,
    censoring: Option<crate::data::Limits>,
    /// Values outside this range were never recorded. A component is then the truncated distribution.
    truncation: Option<[f64; 2]>,
}

pub fn create_univariate(
    distribution: impl Distribution,
    layout: &GroupLayout,
) -> Result<Arc<dyn AnyFamily>, String> {
    let (description, columns) = (distribution.describe(), get_number_columns(&layout.schema)?.to_vec());
    let truncation = layout.observation.truncation.map(|limits| limits.to_range());
    Ok(erase_family(Univariate {
        distribution,
        description,
        columns,
        has_intervals: layout.has_intervals,
        censoring: layout.observation.censoring,
        truncation,
    }))
}

impl<D: Distribution> Univariate<D> {
    /// The encoded columns for each column of the table.
    fn get_stride(&self) -> usize {
        if self.has_intervals { 3 } else { 1 }
    }

    fn is_complete(&self) -> bool {
        !self.has_intervals && self.truncation.is_none()
    }

    fn is_sufficient(&self) -> bool {
        self.description.is_linear && self.is_complete()
    }

    fn is_tied(&self, shape: Shape) -> bool {
        self.description.has_covariance_type && shape.letters()[0] == Sharing::Equal
    }

    fn compute_log_retained(&self, theta: Theta) -> f64 {
        self.truncation.map_or(0.0, |range| {
            self.distribution.compute_log_probability(theta, range).max(MIN_LOG_RETAINED)
        })
    }

    fn create_step(&self, profile: &Profile, column: usize) -> ColumnStep<'_, D> {
        // A probability is bounded, so it needs no floor.
        let floor =
            profile.columns.get(column).filter(|_| self.description.scale.has_density()).map(|own| own.floor);
        ColumnStep { distribution: &self.distribution, variance_floor: floor.unwrap_or(0.0) }
    }

    fn set_dispersion(&self, theta: Theta, coordinate: f64) -> Theta {
        let [location, _, rest] = self.distribution.to_coordinates(theta).0;
        self.distribution.to_theta([location, coordinate, rest])
    }

    /// The Newton step in the dispersion that all the components share in one column.
    fn update_tied_dispersion(
        &self,
        statistics: &[UnivariateStatistics],
        current: &[Columns],
        column: usize,
    ) -> f64 {
        let (mut slope, mut curvature) = (0.0, f64::MIN_POSITIVE);
        for (statistics, current) in statistics.iter().zip(current) {
            if let ColumnStatistics::Local(model) = &statistics.columns[column] {
                let (gradient, hessian) =
                    model.differentiate(self.distribution.to_coordinates(current[column]).0);
                (slope, curvature) =
                    (slope + statistics.step_fraction * gradient[1], curvature + hessian[(1, 1)].abs());
            }
        }
        self.distribution.to_coordinates(current[0][column]).0[1] + (slope / curvature).clamp(-1.0, 1.0)
    }

    /// The moments of `second`, with each angle within half a turn of that of `first`.
    fn align_moments(&self, first: &Moments, second: &Columns) -> Moments {
        let mut moments = self.compute_moments(second);
        if let Scale::Circular { period } = self.description.scale {
            moments
                .mean
                .iter_mut()
                .zip(&first.mean)
                .for_each(|(mean, first)| *mean -= period * ((*mean - first) / period).round());
        }
        moments
    }
}

impl<D: Distribution> Family for Univariate<D> {
    type Parameters = Columns;
    type Statistics = UnivariateStatistics;
    type Densities = Vec<Vec<ColumnDensities>>;

    fn get_properties(&self) -> Properties {
        let Description { scale, free_count, has_covariance_type, heading, .. } = self.description;
        Properties {
            scale,
            has_dispersion: free_count > 1,
            has_covariance_type,
            has_exact_m_step: self.is_sufficient(),
            has_prior: false,
            has_single_precision: false,
            allows_noise: false,
            heading,
        }
    }

    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError> {
        let Description { scale, support: ([min, max], expected), .. } = self.description;
        let [low, high] = self.truncation.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let mut encoded = Vec::new();
        for column in features.number_columns() {
            // A family that competes for exact values can take those at its edge as intervals.
            let censored = self
                .censoring
                .filter(|_| column.bounds.is_none() && self.has_intervals)
                .map(|limits| column.censor(limits));
            let column = censored.as_ref().unwrap_or(column);
            let is_exact = |row: usize| column.get_interval(row).is_none();
            let exact_values = || {
                Arc::new(
                    column
                        .values
                        .iter()
                        .enumerate()
                        .map(|(row, &value)| if is_exact(row) { value } else { f64::NAN })
                        .collect(),
                )
            };
            let exact = [NumberColumn::new(
                &column.name,
                if column.bounds.is_some() { exact_values() } else { column.values.clone() },
            )];
            check_support(&exact, expected, |value| {
                (value >= min) & (value <= max) & (scale != Scale::Count || value.fract() == 0.0)
            })?;
            check_support(&exact, INSIDE_TRUNCATION, |value| (value >= low) & (value <= high))?;
            let Some([lower, upper]) = column
                .bounds
                .clone()
                .or_else(|| self.has_intervals.then(|| [column.values.clone(), column.values.clone()]))
            else {
                encoded.push(column.values.clone());
                continue;
            };
            for ([from, to], expected) in [([min, max], expected), ([low, high], INSIDE_TRUNCATION)] {
                check_rows(column, expected, |row| !is_exact(row) && (upper[row] < from || lower[row] > to))?;
            }
            // A limit at the edge of the support, such as a bin from 0, must still give a usable point.
            let values = column.values.iter().map(|value| value.clamp(min, max)).collect();
            encoded.extend(
                [
                    values,
                    lower.iter().map(|own| own.clamp(low, high)).collect(),
                    upper.iter().map(|own| own.clamp(low, high)).collect(),
                ]
                .map(Arc::new),
            );
        }
        Ok(Rows::Dense(encoded))
    }

    fn profile_rows(&self, rows: &Rows, weights: Option<&[f64]>) -> Profile {
        let values: Vec<_> = rows.columns().iter().step_by(self.get_stride()).cloned().collect();
        Profile::new(&values, weights, |_| self.description.scale)
    }

    fn prepare_densities(&self, parameters: &[Columns]) -> Self::Densities {
        let step = ColumnStep { distribution: &self.distribution, variance_floor: 0.0 };
        let prepare_column = |&theta: &Theta| {
            if self.is_sufficient() {
                return ColumnDensities {
                    points: vec![(theta, 0.0)],
                    empty_statistics: ColumnStatistics::Sufficient { weight: 0.0, sums: [0.0; 2] },
                };
            }
            let model = step.create_model(theta);
            let thetas = [theta]
                .into_iter()
                .chain(model.list_points().skip(1).map(|point| self.distribution.to_theta(point)));
            ColumnDensities {
                points: thetas.map(|theta| (theta, self.compute_log_retained(theta))).collect(),
                empty_statistics: ColumnStatistics::Local(model),
            }
        };
        parameters.iter().map(|columns| columns.iter().map(prepare_column).collect()).collect()
    }

    fn create_kernel<'a>(
        &'a self,
        _: &'a [Columns],
        densities: &'a Self::Densities,
        rows: &'a Rows,
    ) -> impl Kernel<Statistics = UnivariateStatistics> + 'a {
        UnivariateKernel::new(&self.distribution, densities, rows.columns(), self.get_stride())
    }

    fn update_parameters(
        &self,
        statistics: &[UnivariateStatistics],
        current: &[Columns],
        constraints: &Constraints,
    ) -> Vec<Columns> {
        let (mut next, is_tied) = (current.to_vec(), self.is_tied(constraints.shape));
        for column in 0..self.columns.len() {
            let step = self.create_step(constraints.profile, column);
            let tied = (is_tied && !constraints.fixed_dispersions[0])
                .then(|| self.update_tied_dispersion(statistics, current, column));
            for (k, (columns, statistics)) in next.iter_mut().zip(statistics).enumerate() {
                let theta = tied.map_or(columns[column], |coordinate| {
                    step.project_parameters(self.set_dispersion(columns[column], coordinate))
                });
                let is_free = [
                    !constraints.fixed_means[k],
                    !constraints.fixed_dispersions[k] && !is_tied,
                    !constraints.fixed_dispersions[k],
                ];
                columns[column] = step.update_parameters(
                    &statistics.columns[column],
                    theta,
                    is_free,
                    statistics.step_fraction,
                );
            }
        }
        next
    }

    fn project_parameters(
        &self,
        parameters: &[Columns],
        weights: &[f64],
        constraints: &Constraints,
    ) -> Vec<Columns> {
        let mut projected = parameters.to_vec();
        for column in 0..self.columns.len() {
            let dispersions: Vec<f64> =
                parameters.iter().map(|own| self.distribution.to_coordinates(own[column]).0[1]).collect();
            let needs_tying = self.is_tied(constraints.shape)
                && dispersions.iter().any(|own| (own - dispersions[0]).abs() > 1e-9);
            let mean = crate::numeric::dot_product(&dispersions, weights)
                / weights[..dispersions.len()].iter().sum::<f64>();
            for theta in projected.iter_mut().map(|own| &mut own[column]) {
                let tied = if needs_tying { self.set_dispersion(*theta, mean) } else { *theta };
                *theta = self.create_step(constraints.profile, column).project_parameters(tied);
            }
        }
        projected
    }

    fn damp_statistics(&self, statistics: &mut UnivariateStatistics, _: &Columns, multiple: f64, _: f64) {
        statistics.step_fraction /= 1.0 + multiple;
    }

    /// The M-step keeps any statistics inside the parameters' ranges.
    fn project_statistics(
        &self,
        _: &mut UnivariateStatistics,
        _: &UnivariateStatistics,
        _: &Profile,
    ) -> bool {
        true
    }

    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, shape: Shape) -> usize {
        let shared_count = if self.is_tied(shape) { dispersion_count.saturating_sub(1) } else { 0 };
        self.columns.len()
            * (mean_count + dispersion_count * (self.description.free_count - 1) - shared_count)
    }

    fn estimate_cost(&self, _: &RowCost, _: Shape) -> Cost {
        let (d, per_row) = (
            self.columns.len() as f64,
            if self.has_intervals {
                40.0
            } else if self.is_sufficient() {
                0.8
            } else {
                5.0
            },
        );
        Cost { per_row: d * per_row, per_iteration: 3000.0 * d, per_chunk: 200.0 * d }
    }

    fn compute_retained_fraction(&self, columns: &Columns) -> f64 {
        columns.iter().map(|&theta| self.compute_log_retained(theta)).sum::<f64>().exp()
    }

    fn sample_rows(&self, parameters: &[Columns], components: &[u32], rng: &mut SeededRng) -> Features {
        let [min, max] = self.description.support.0;
        let mut sample_value = |theta| match self.truncation {
            Some(range) => find_truncated_quantile(&self.distribution, theta, range, rng.random()),
            None => self.distribution.sample_value(theta, rng).clamp(min, max),
        };
        let sample_column = |column: usize| {
            components.iter().map(|&k| sample_value(parameters[k as usize][column])).collect()
        };
        Features::from_numbers(&self.columns, (0..self.columns.len()).map(sample_column).collect())
    }

    fn impute_rows(&self, columns: &Columns, _: &Rows, block: &Block) -> Vec<Vec<f64>> {
        let compute_mean = |&theta: &Theta| match self.truncation {
            Some(range) => compute_truncated_mean(&self.distribution, theta, range),
            None => self.distribution.compute_mean(theta),
        };
        vec![columns.iter().map(compute_mean).collect(); block.len()]
    }

    fn validate_parameters(&self, columns: &Columns) -> Result<(), String> {
        self.description.parameters.iter().enumerate().try_for_each(|(index, &(name, [min, max]))| {
            check_range(&columns.iter().map(|theta| theta[index]).collect::<Vec<_>>(), name, min..=max)
        })
    }

    fn write_parameters(&self, columns: &Columns, _: Shape) -> Keys {
        self.distribution.write_keys(columns)
    }

    fn read_parameters(&self, keys: &Keys, _: Shape) -> Result<Columns, String> {
        self.distribution.read_keys(keys, self.columns.len())
    }
}

impl<D: Distribution> Marginals for Univariate<D> {
    fn derive_iteration(&self, parameters: [&Columns; 2], input: &DerivationInput) -> Option<Derivation> {
        let thetas = parameters.map(|columns| columns[input.entry]);
        let encoded = &input.rows.columns()[input.entry * self.get_stride()..][..self.get_stride()];
        if self.is_complete() {
            return Some(derive_complete(&self.distribution, thetas, &encoded[0], input));
        }
        let evaluate_row = |theta: Theta, row: usize| {
            let log_probability = match encoded {
                _ if encoded[0][row].is_nan() => f64::NAN,
                [_, lower, upper] if lower[row] < upper[row] => {
                    self.distribution.compute_log_probability(theta, [lower[row], upper[row]])
                }
                _ => {
                    let ([mut first, mut second], mut out) = ([[encoded[0][row]]; 2], [0.0]);
                    self.distribution.transform_values(&mut first, &mut second, &mut [0.0]);
                    self.distribution.write_log_densities(theta, [&first, &second], &mut out);
                    out[0]
                }
            };
            log_probability - self.compute_log_retained(theta)
        };
        Some(derive_incomplete(&self.distribution, thetas, evaluate_row, input))
    }

    fn compute_moments(&self, columns: &Columns) -> Moments {
        let (mean, variances) = columns.iter().map(|&theta| self.distribution.compute_moments(theta)).unzip();
        Moments::from_variances(mean, variances)
    }

    fn evaluate_marginal_density(&self, columns: &Columns, entry: usize, positions: &[f64]) -> Vec<f64> {
        let (scale, [min, max], theta) = (self.description.scale, self.description.support.0, columns[entry]);
        let [low, high] = self.truncation.map_or([min, max], |[low, high]| [low.max(min), high.min(max)]);
        let mut first: Vec<f64> =
            positions.iter().map(|&position| scale.to_data_units(position).clamp(min, max)).collect();
        let (mut second, mut shared, mut out) =
            (first.clone(), vec![0.0; first.len()], vec![0.0; first.len()]);
        self.distribution.transform_values(&mut first, &mut second, &mut shared);
        self.distribution.write_log_densities(theta, [&first, &second], &mut out);
        let log_retained = self.compute_log_retained(theta);
        let finish = |((value, shared), &position): ((f64, f64), &f64)| match scale {
            _ if !(low..=high).contains(&scale.to_data_units(position)) => f64::NEG_INFINITY,
            // A density of x becomes one of ln x.
            Scale::Logarithmic => value + shared + position - log_retained,
            _ => value + shared - log_retained,
        };
        out.into_iter().zip(shared).zip(positions).map(finish).collect()
    }

    fn compute_probability(&self, columns: &Columns, entry: usize, bounds: [f64; 2]) -> Option<f64> {
        let recorded =
            self.truncation.map_or(bounds, |[low, high]| bounds.map(|bound| bound.clamp(low, high)));
        let theta = columns[entry];
        (!self.is_complete()).then(|| {
            (self.distribution.compute_log_probability(theta, recorded) - self.compute_log_retained(theta))
                .exp()
        })
    }

    fn list_parameters(&self, columns: &Columns) -> Vec<NamedParameter> {
        let names = self.description.parameters.iter().enumerate();
        names
            .flat_map(|(index, (name, _))| {
                NamedParameter::list(name, columns.iter().map(move |theta| theta[index]))
            })
            .collect()
    }
}

impl<D: Distribution> SearchMoves for Univariate<D> {
    fn create_parameters(&self, profile: &Profile) -> Columns {
        self.match_moments(&vec![[f64::NAN; 3]; self.columns.len()], profile.to_moments())
    }

    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64> {
        rows.columns()
            .iter()
            .step_by(self.get_stride())
            .map(|column| self.description.scale.to_position(column[row]))
            .collect()
    }

    fn match_moments(&self, template: &Columns, moments: Moments) -> Columns {
        let columns = template.iter().zip(moments.mean.iter().zip(moments.covariance.variances()));
        let match_column = |(&template, (&mean, variance)): (&Theta, (&f64, f64))| {
            self.distribution.match_moments(template, mean, variance.max(f64::MIN_POSITIVE))
        };
        columns.map(match_column).map(|theta| self.distribution.clamp_parameters(theta)).collect()
    }

    fn interpolate_parameters(&self, from: &Columns, to: &Columns, fraction: f64) -> Columns {
        let interpolate = |(&from, &to): (&Theta, &Theta)| {
            let [from, to] = [from, to].map(|theta| self.distribution.to_coordinates(theta).0);
            self.distribution.to_theta(std::array::from_fn(|j| from[j] + fraction * (to[j] - from[j])))
        };
        from.iter().zip(to).map(interpolate).collect()
    }

    /// A row at the edge of the support, such as a count of 0, would give a component that fits nothing else.
    fn initialize_at_point(&self, template: &Columns, point: &[f64]) -> Columns {
        let mut moments = self.compute_moments(template);
        let fraction = if self.description.support.0[0] > f64::MIN { 0.9 } else { 1.0 };
        moments.mean.iter_mut().zip(point).for_each(|(mean, point)| *mean += fraction * (point - *mean));
        self.match_moments(template, moments)
    }

    fn merge_components(&self, first: &Columns, second: &Columns, fraction: f64) -> Columns {
        let mut moments = self.compute_moments(first).with_weight(1.0 - fraction);
        moments.merge(&self.align_moments(&moments, second).with_weight(fraction));
        self.match_moments(first, moments)
    }

    fn measure_separation(&self, first: &Columns, second: &Columns) -> f64 {
        let first = self.compute_moments(first);
        first.measure_separation(&self.align_moments(&first, second))
    }

    fn detect_degeneracy(
        &self,
        parameters: &[Columns],
        _: &[UnivariateStatistics],
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        if !self.description.scale.has_density() {
            return vec![None; parameters.len()];
        }
        let fitted: Vec<Moments> = parameters.iter().map(|own| self.compute_moments(own)).collect();
        CollapseTest { context, fitted: &fitted, samples: &fitted, is_judged_by_sample: false }
            .detect_degeneracy()
    }
}
