//! The family of any [`DiscreteDistribution`]. A component's parameters are its rates or probabilities.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use serde_json::json;

use super::distributions::{DiscreteDistribution, Poisson};
use super::kernel::{FeatureMeans, LinearDensities, SparseKernel};
use crate::data::{Features, Schema, SparseRows, UNKNOWN};
use crate::family::degeneracy::{Degeneracy, DegeneracyContext};
use crate::family::erased::{AnyFamily, erase_family};
use crate::family::keys::{Keys, check_range, read_numbers};
use crate::family::layout::{GroupLayout, Properties};
use crate::family::profile::Profile;
use crate::family::rows::{Block, RowCost, Rows, fill_missing};
use crate::family::shape::Shape;
use crate::family::support::{SupportError, check_support};
use crate::family::traits::{
    Constraints, Cost, Family, Kernel, Marginals, NamedParameter, Prior, SearchMoves,
};
use crate::numeric::{Moments, SeededRng, WeightedIndex};

/// The count that a prior of strength 1 adds to each cell. More than this empties components of text.
const PSEUDO_COUNT: f64 = 0.3;

/// Probabilities typed by hand, such as three times 0.33, may miss 1 by this much.
const SUM_TOLERANCE: f64 = 0.02;

/// The total of a multinomial row, for a model that does not say.
const DEFAULT_TRIALS: u64 = 10;

type Means = Vec<f64>;

struct Counts<D> {
    distribution: PhantomData<D>,
    schema: Schema,
    trials: u64,
    entry_count: usize,
    /// The entries, and the markers of missing cells after them.
    feature_count: usize,
    /// The entries that one distribution describes.
    entry_ranges: Vec<Range<usize>>,
}

pub fn create_family<D: DiscreteDistribution>(layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
    if layout.is_incomplete() {
        return D::create_incomplete_family(layout);
    }
    let schema = layout.schema.clone();
    D::check_schema(&schema)?;
    let entry_count = schema.count_entries();
    let has_markers = !D::IS_NORMALIZED && matches!(schema, Schema::Numbers { .. });
    Ok(erase_family(Counts::<D> {
        distribution: PhantomData,
        trials: layout.trials.unwrap_or(DEFAULT_TRIALS),
        entry_count,
        feature_count: if has_markers { 2 * entry_count } else { entry_count },
        entry_ranges: schema.list_entry_ranges(),
        schema,
    }))
}

impl<D: DiscreteDistribution> Counts<D> {
    /// The largest rate or probability.
    const MAX_MEAN: f64 = if D::IS_NORMALIZED { 1.0 } else { D::MAX_COUNT };

    /// Writes the features' slopes and returns the intercept.
    fn linearize(&self, means: &[f64], slopes: &mut [f64]) -> f64 {
        let mut intercepts = vec![0.0; self.entry_count];
        let (counts, markers) = slopes.split_at_mut(self.entry_count);
        D::linearize(means, counts, &mut intercepts);
        markers.iter_mut().zip(&intercepts).for_each(|(slope, intercept)| *slope = -intercept);
        intercepts.iter().sum()
    }

    /// What each count in `range` is a fraction or a rate of, per row: the range's total, or the observed rows.
    fn compute_exposure<'a>(
        &self,
        statistics: &'a FeatureMeans,
        range: &Range<usize>,
    ) -> impl Fn(usize) -> f64 + use<'a, D> {
        let total = if D::IS_NORMALIZED { statistics.means[range.clone()].iter().sum() } else { 1.0 };
        let markers = &statistics.means[self.entry_count..];
        move |entry| total - markers.get(entry).unwrap_or(&0.0)
    }

    /// The ranges of entries that must add up to 1.
    fn list_simplices(&self) -> impl Iterator<Item = Range<usize>> {
        self.entry_ranges.iter().filter(|_| D::IS_NORMALIZED).cloned()
    }

    fn project_means(&self, mut means: Means) -> Means {
        let max_mean = if D::IS_NORMALIZED { f64::MAX } else { D::MAX_COUNT };
        means.iter_mut().for_each(|mean| *mean = mean.clamp(0.0, max_mean));
        for range in self.list_simplices() {
            let (total, uniform) = (means[range.clone()].iter().sum::<f64>(), (range.len() as f64).recip());
            if (total - 1.0).abs() > 1e-9 {
                means[range]
                    .iter_mut()
                    .for_each(|mean| *mean = if total > 0.0 { *mean / total } else { uniform });
            }
        }
        means
    }

    fn encode_counts(&self, features: &Features) -> Result<Arc<SparseRows>, SupportError> {
        let mut rows = SparseRows::default();
        match features {
            Features::Documents(documents) if D::MAX_COUNT > 1.0 => return Ok(documents.counts.clone()),
            Features::Documents(documents) => (0..features.rows())
                .for_each(|row| rows.push(documents.counts.row(row).iter().map(|&(word, _)| (word, 1.0)))),
            Features::Categories(columns) => (0..features.rows()).for_each(|row| {
                let known =
                    columns.iter().zip(&self.entry_ranges).filter(|(column, _)| column.codes[row] != UNKNOWN);
                rows.push(known.map(|(column, range)| (range.start as u32 + column.codes[row], 1.0)));
            }),
            Features::Numbers(columns) => {
                let is_count =
                    |value: f64| (0.0..=D::MAX_COUNT).contains(&value) && f64::from(value as u32) == value;
                check_support(columns, D::SUPPORT, is_count)?;
                for row in 0..features.rows() {
                    let cells =
                        || (0u32..).zip(columns).map(|(entry, column)| (entry, column.values[row] as f32));
                    let get_marker = || {
                        if D::IS_NORMALIZED { cells().map(|(_, count)| count.max(0.0)).sum() } else { 1.0 }
                    };
                    let missing = cells().filter(|(_, count)| count.is_nan());
                    let markers = missing.map(|(entry, _)| (entry + self.entry_count as u32, get_marker()));
                    rows.push(cells().filter(|&(_, count)| count > 0.0).chain(markers));
                }
            }
        }
        Ok(Arc::new(rows))
    }

    /// A row's counts, with NaN for what is missing.
    fn decode_row(&self, rows: &Rows, row: usize) -> Vec<f64> {
        let mut counts = vec![0.0; self.entry_count];
        for &(feature, count) in rows.get_sparse_row(row) {
            let feature = feature as usize;
            counts[feature % self.entry_count] =
                if feature < self.entry_count { f64::from(count) } else { f64::NAN };
        }
        counts
    }
}

fn interpolate(from: &[f64], to: &[f64], fraction: f64) -> Means {
    from.iter().zip(to).map(|(from, to)| from + fraction * (to - from)).collect()
}

impl<D: DiscreteDistribution> Family for Counts<D> {
    type Parameters = Means;
    type Statistics = FeatureMeans;
    type Densities = LinearDensities;

    fn get_properties(&self) -> Properties {
        Properties {
            scale: D::SCALE,
            has_dispersion: false,
            has_covariance_type: false,
            has_exact_m_step: true,
            has_prior: true,
            has_single_precision: false,
            allows_noise: false,
            heading: D::HEADING,
        }
    }

    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError> {
        let counts = self.encode_counts(features)?;
        let observed = |row| counts.row(row).iter().take_while(|entry| (entry.0 as usize) < self.entry_count);
        let compute_constant = |row| D::compute_constant(observed(row).map(|&(_, count)| f64::from(count)));
        Ok(Rows::Sparse { constants: Arc::new((0..counts.rows()).map(compute_constant).collect()), counts })
    }

    fn prepare_densities(&self, parameters: &[Means]) -> LinearDensities {
        LinearDensities::new(parameters, self.feature_count, |means, slopes| self.linearize(means, slopes))
    }

    fn create_kernel<'a>(
        &'a self,
        parameters: &'a [Means],
        densities: &'a LinearDensities,
        rows: &'a Rows,
    ) -> impl Kernel<Statistics = FeatureMeans> + 'a {
        SparseKernel::new(parameters, densities, rows)
    }

    fn update_parameters(
        &self,
        statistics: &[FeatureMeans],
        current: &[Means],
        constraints: &Constraints,
    ) -> Vec<Means> {
        let pseudo_count = constraints.prior.map_or(0.0, |prior| prior.strength * PSEUDO_COUNT);
        let mut components = current.to_vec();
        for (k, (means, statistics)) in components.iter_mut().zip(statistics).enumerate() {
            for range in self.entry_ranges.iter().filter(|_| !constraints.fixed_means[k]) {
                let get_exposure = self.compute_exposure(statistics, range);
                let pseudo_rows = pseudo_count
                    * if D::IS_NORMALIZED { range.len() as f64 } else { D::ROWS_PER_PSEUDO_COUNT };
                for entry in range.clone() {
                    let exposure = statistics.count * get_exposure(entry) + pseudo_rows;
                    // A column that the component never saw keeps its value.
                    if exposure > 1e-12 * statistics.count {
                        means[entry] = ((statistics.count * statistics.means[entry] + pseudo_count)
                            / exposure)
                            .min(Self::MAX_MEAN);
                    }
                }
            }
        }
        components
    }

    fn project_parameters(&self, parameters: &[Means], _: &[f64], _: &Constraints) -> Vec<Means> {
        parameters.iter().map(|means| self.project_means(means.clone())).collect()
    }

    fn damp_statistics(&self, statistics: &mut FeatureMeans, current: &Means, multiple: f64, count: f64) {
        let mut expected = FeatureMeans { count: multiple * count, means: statistics.means.clone() };
        for range in &self.entry_ranges {
            let get_exposure = self.compute_exposure(statistics, range);
            range.clone().for_each(|entry| expected.means[entry] = current[entry] * get_exposure(entry));
        }
        crate::family::traits::Statistics::merge(statistics, &expected);
    }

    fn project_statistics(
        &self,
        extrapolated: &mut FeatureMeans,
        observed: &FeatureMeans,
        _: &Profile,
    ) -> bool {
        // EM never leaves a probability of 0 or 1, so an extrapolation goes at most nine tenths of the way there.
        for entry in (0..self.feature_count).rev() {
            let get_upper_bound = |statistics: &FeatureMeans| {
                let is_bounded = entry >= self.entry_count || (!D::IS_NORMALIZED && D::MAX_COUNT == 1.0);
                if is_bounded {
                    1.0 - statistics.means.get(entry + self.entry_count).unwrap_or(&0.0)
                } else {
                    f64::MAX
                }
            };
            let max_mean =
                get_upper_bound(extrapolated) - 0.1 * (get_upper_bound(observed) - observed.means[entry]);
            extrapolated.means[entry] =
                extrapolated.means[entry].min(max_mean).max(0.1 * observed.means[entry]);
        }
        true
    }

    fn compute_log_prior(&self, parameters: &[Means], _: Shape, prior: &Prior) -> f64 {
        let mut slopes = vec![0.0; self.feature_count];
        let compute_term = |means: &Means| {
            let intercept = self.linearize(means, &mut slopes);
            slopes[..self.entry_count].iter().sum::<f64>() + D::ROWS_PER_PSEUDO_COUNT * intercept
        };
        prior.strength * PSEUDO_COUNT * parameters.iter().map(compute_term).sum::<f64>()
    }

    fn count_parameters(&self, mean_count: usize, _: usize, _: Shape) -> usize {
        mean_count * (self.entry_count - self.list_simplices().count())
    }

    fn estimate_cost(&self, rows: &RowCost, _: Shape) -> Cost {
        let entry_count = self.entry_count as f64;
        Cost {
            per_row: 1.8 + 0.45 * rows.cells_per_row,
            per_iteration: 300.0 + 25.0 * entry_count,
            per_chunk: 40.0 * entry_count,
        }
    }

    fn sample_rows(&self, parameters: &[Means], components: &[u32], rng: &mut SeededRng) -> Features {
        let (mut rows, mut row) = (SparseRows::default(), Vec::new());
        let create_indices = |means: &Means| {
            self.entry_ranges
                .iter()
                .map(|range| WeightedIndex::new(means[range.clone()].iter().copied()))
                .collect()
        };
        let indices: Vec<Vec<WeightedIndex>> = parameters.iter().map(create_indices).collect();
        for k in components.iter().map(|&k| k as usize) {
            for (range, index) in self.entry_ranges.iter().zip(&indices[k]) {
                let emit = |entry: usize, count: f64| row.push(((range.start + entry) as u32, count as f32));
                D::sample_counts(&parameters[k][range.clone()], index, self.trials, rng, emit);
            }
            rows.push(row.drain(..));
        }
        self.schema.decode_counts(rows)
    }

    fn impute_rows(&self, means: &Means, rows: &Rows, block: &Block) -> Vec<Vec<f64>> {
        let impute_row = |index: usize| {
            let counts = self.decode_row(rows, block.get_row(index));
            if !(D::IS_NORMALIZED && matches!(self.schema, Schema::Numbers { .. })) {
                return means.clone();
            }
            // A missing multinomial cell has its probability times the total that the observed cells imply.
            let observed = counts.iter().zip(means).filter(|(count, _)| !count.is_nan());
            let (count, probability) =
                observed.fold((0.0, 0.0), |sums, (count, mean)| (sums.0 + count, sums.1 + mean));
            let total = if probability > 0.0 { count / probability } else { self.trials as f64 };
            fill_missing(counts, &means.iter().map(|mean| mean * total).collect::<Vec<_>>())
        };
        (0..block.len()).map(impute_row).collect()
    }

    fn validate_parameters(&self, means: &Means) -> Result<(), String> {
        check_range(means, "mean", 0.0..=if Self::MAX_MEAN > 1.0 { 2e7 } else { 1.0 })?;
        let mut totals = self.list_simplices().map(|range| means[range].iter().sum::<f64>());
        totals.find(|total| (total - 1.0).abs() > SUM_TOLERANCE).map_or(Ok(()), |total| {
            Err(format!("has probabilities that add up to {total}; make them add up to 1"))
        })
    }

    fn write_parameters(&self, means: &Means, _: Shape) -> Keys {
        Keys::from_iter([("mean".to_owned(), json!(means))])
    }

    fn read_parameters(&self, keys: &Keys, _: Shape) -> Result<Means, String> {
        let means = read_numbers(keys, "mean", self.entry_count)?;
        self.validate_parameters(&means)?;
        Ok(if D::IS_NORMALIZED { self.project_means(means) } else { means })
    }
}

impl<D: DiscreteDistribution> Marginals for Counts<D> {
    fn compute_moments(&self, means: &Means) -> Moments {
        let compute_variance = |mean: &f64| if Self::MAX_MEAN > 1.0 { *mean } else { mean * (1.0 - mean) };
        Moments::from_variances(means.clone(), means.iter().map(compute_variance).collect())
    }

    fn evaluate_marginal_density(&self, means: &Means, entry: usize, positions: &[f64]) -> Vec<f64> {
        let (mut slope, mut intercept) = ([0.0], [0.0]);
        if Self::MAX_MEAN > 1.0 {
            D::linearize(&means[entry..=entry], &mut slope, &mut intercept);
        } else {
            super::distributions::Bernoulli::linearize(&means[entry..=entry], &mut slope, &mut intercept);
        }
        let evaluate =
            |count: f64| slope[0] * count + intercept[0] + Poisson::compute_constant([count].into_iter());
        positions.iter().map(|position| evaluate(position.round().clamp(0.0, Self::MAX_MEAN))).collect()
    }

    fn list_parameters(&self, means: &Means) -> Vec<NamedParameter> {
        NamedParameter::list("mean", means.iter().copied()).collect()
    }
}

impl<D: DiscreteDistribution> SearchMoves for Counts<D> {
    fn create_parameters(&self, _: &Profile) -> Means {
        self.project_means(vec![0.5; self.entry_count])
    }

    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64> {
        let mut point = self.decode_row(rows, row);
        for range in self.list_simplices() {
            let total: f64 = point[range.clone()].iter().map(|count| count.max(0.0)).sum();
            point[range].iter_mut().for_each(|count| *count /= total);
        }
        point
    }

    fn match_moments(&self, _: &Means, moments: Moments) -> Means {
        self.project_means(moments.mean)
    }

    fn interpolate_parameters(&self, from: &Means, to: &Means, fraction: f64) -> Means {
        interpolate(from, to, fraction)
    }

    /// It goes only half way, so that it rules no row out.
    fn initialize_at_point(&self, template: &Means, point: &[f64]) -> Means {
        interpolate(template, point, 0.5)
    }

    fn regularize_component(&self, means: &Means, anchor: &Means, fraction: f64) -> Means {
        interpolate(means, anchor, fraction)
    }

    fn release_boundary(&self, means: &Means, overall: &Means) -> Means {
        interpolate(means, overall, 0.02)
    }

    fn perturb_component(&self, means: &Means, size: f64, rng: &mut SeededRng) -> Means {
        means
            .iter()
            .map(|mean| mean + mean.min((1.0 - mean).abs()) * size * rng.random_range(-1.0..1.0))
            .collect()
    }

    /// There is no principal axis, so the entries go opposite ways by turns.
    fn split_component(&self, means: &Means) -> [Means; 2] {
        let get_step = |mean: f64| if mean <= 1.0 { mean.min(1.0 - mean) / 2.0 } else { mean.sqrt() / 2.0 };
        [1, 0].map(|parity| {
            let shift = |(entry, &mean): (usize, &f64)| {
                mean + get_step(mean) * if entry % 2 == parity { 1.0 } else { -1.0 }
            };
            self.project_means(means.iter().enumerate().map(shift).collect())
        })
    }

    /// Twice the square root of a rate has a standard deviation of about one.
    fn measure_separation(&self, first: &Means, second: &Means) -> f64 {
        2.0 * first.iter().zip(second).map(|(a, b)| (a.sqrt() - b.sqrt()).powi(2)).sum::<f64>().sqrt()
    }

    fn detect_degeneracy(
        &self,
        parameters: &[Means],
        _: &[FeatureMeans],
        _: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        vec![None; parameters.len()]
    }
}
