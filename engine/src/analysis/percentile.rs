//! A row's density as a percentile among rows that the model draws with the same cells missing.

use std::collections::{BTreeMap, HashMap};

use std::sync::{Arc, Mutex, PoisonError};

use crate::data::{Features, NumberColumn, Table, UNKNOWN};
use crate::error::Result;
use crate::mixture::{Model, RowError};
use crate::numeric::{create_stream, map_parallel};

/// The rows of a reference sample: the most gives steps of 0.01%, and wide models get fewer.
const SAMPLE_ROWS: [usize; 2] = [1000, 10_000];
const MAX_SAMPLE_CELLS: usize = 500_000;
/// Bounds the cache at 40 MB.
const MAX_CACHED_PATTERNS: usize = 500;
/// Log-densities closer than this are equal but for rounding.
const TIE_TOLERANCE: f64 = 1e-9;

/// What a row's density depends on, besides its values.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RowPattern {
    /// For each column of each group in turn.
    is_missing: Vec<bool>,
    /// For each group, the row's total count if the family takes that as given.
    trials: Vec<Option<u64>>,
}

impl Model {
    /// For each row, the percentage of the model's own rows, with the same cells missing, whose density is lower.
    /// Ties count half, and a censored cell counts as missing. NaN for a row with no exact cell.
    ///
    /// # Errors
    /// As for [`Self::predict`].
    pub fn compute_density_percentiles(&self, table: &Table) -> Result<Vec<f64>> {
        let features = self.features_in(table, &mut Vec::new())?;
        DensityRanker::new(self).compute_percentiles(&features).map_err(|error| error.locate(table))
    }
}

/// Ranks densities against reference samples. The seed is fixed, so a row's percentile depends on no other row.
pub struct DensityRanker<'a> {
    model: &'a Model,
    sample: Vec<Features>,
    /// The sorted log-densities of the sample under each pattern.
    references: Mutex<HashMap<RowPattern, Arc<Vec<f64>>>>,
}

impl<'a> DensityRanker<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, sample: draw_sample(model), references: Mutex::default() }
    }

    pub fn compute_percentiles(&self, features: &[Features]) -> std::result::Result<Vec<f64>, RowError> {
        let (rows, features) = (0..features[0].rows(), &remove_intervals(features.to_vec()));
        let chunks = self.model.map_chunks(rows.len(), |rows| {
            let scores = self.model.score(features, rows)?;
            Ok((0..scores.rows()).map(|row| scores.log_density(row)).collect::<Vec<f64>>())
        });
        let log_densities = chunks.collect::<std::result::Result<Vec<_>, RowError>>()?.concat();
        let mut groups: BTreeMap<RowPattern, Vec<usize>> = BTreeMap::new();
        let has_density = |&row: &usize| {
            let mut groups = features.iter().zip(&self.model.product.spec.groups);
            groups.any(|(group, spec)| match spec.layout.predictors {
                Some(_) => group.number_columns().iter().all(|column| !column.values[row].is_nan()),
                None => group.observes(row),
            })
        };
        for row in rows.clone().filter(has_density) {
            groups.entry(self.find_pattern(features, row)).or_default().push(row);
        }
        let rank_group = |(pattern, indices): (RowPattern, Vec<usize>)| {
            let reference = self.get_reference(pattern);
            let rank_row = |index: usize| {
                let count_below =
                    |offset: f64| reference.partition_point(|&own| own < log_densities[index] + offset);
                (
                    index,
                    50.0 * (count_below(-TIE_TOLERANCE) + count_below(TIE_TOLERANCE)) as f64
                        / reference.len() as f64,
                )
            };
            indices.into_iter().map(rank_row).collect::<Vec<_>>()
        };
        let mut percentiles = vec![f64::NAN; rows.len()];
        for (index, percentile) in
            map_parallel(groups, |group| Vec::from_iter(rank_group(group))).into_iter().flatten()
        {
            percentiles[index] = percentile;
        }
        Ok(percentiles)
    }

    fn find_pattern(&self, features: &[Features], row: usize) -> RowPattern {
        let mut pattern = RowPattern { is_missing: Vec::new(), trials: Vec::new() };
        let model_spec = &self.model.product.spec;
        for (index, (group, spec)) in features.iter().zip(&model_spec.groups).enumerate() {
            let columns = 0..spec.layout.schema.columns().len();
            pattern
                .is_missing
                .extend(columns.map(|column| model_spec.is_missing(features, (index, column), row)));
            pattern.trials.push(spec.layout.trials.map(|_| (group.sum_counts(row).round() as u64).max(1)));
        }
        pattern
    }

    fn get_reference(&self, pattern: RowPattern) -> Arc<Vec<f64>> {
        let lock = || self.references.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reference) = lock().get(&pattern) {
            return reference.clone();
        }
        let reference = Arc::new(self.compute_reference(&pattern));
        let mut references = lock();
        if references.len() < MAX_CACHED_PATTERNS {
            references.insert(pattern, reference.clone());
        }
        reference
    }

    /// Empty, which gives NaN percentiles, if the model draws values that overflow.
    fn compute_reference(&self, pattern: &RowPattern) -> Vec<f64> {
        let mut spec = self.model.product.spec.clone();
        spec.groups.iter_mut().zip(&pattern.trials).for_each(|(group, &trials)| group.layout.trials = trials);
        let converted = (spec != self.model.product.spec).then(|| self.model.convert_to(spec)).flatten();
        let mut sample = converted.as_ref().map_or_else(|| self.sample.clone(), draw_sample);
        let (row_count, mut flags) = (sample[0].rows(), pattern.is_missing.iter());
        let mut is_next_missing = || flags.next() == Some(&true);
        for group in &mut sample {
            match group {
                Features::Numbers(columns) => columns
                    .iter_mut()
                    .filter(|_| is_next_missing())
                    .for_each(|column| column.values = Arc::new(vec![f64::NAN; row_count])),
                Features::Categories(columns) => columns
                    .iter_mut()
                    .filter(|_| is_next_missing())
                    .for_each(|column| column.codes = Arc::new(vec![UNKNOWN; row_count])),
                Features::Documents(_) => _ = is_next_missing(),
            }
        }
        let scores = self.model.score(&sample, 0..row_count).unwrap_or_default();
        let mut log_densities: Vec<f64> = (0..scores.rows()).map(|row| scores.log_density(row)).collect();
        log_densities.sort_unstable_by(f64::total_cmp);
        log_densities
    }
}

fn draw_sample(model: &Model) -> Vec<Features> {
    let row_count =
        (MAX_SAMPLE_CELLS / model.product.count_entries().max(1)).clamp(SAMPLE_ROWS[0], SAMPLE_ROWS[1]);
    model.sample_features(row_count, &mut create_stream(0, 0)).0
}

/// The features with each censored or binned cell missing: its probability is on another scale than a density.
fn remove_intervals(mut features: Vec<Features>) -> Vec<Features> {
    for group in &mut features {
        let Features::Numbers(columns) = group else { continue };
        for column in columns.iter_mut().filter(|column| column.bounds.is_some()) {
            let get_exact = |row: usize| column.get_interval(row).map_or(column.values[row], |_| f64::NAN);
            let values = (0..column.values.len()).map(get_exact).collect();
            *column = NumberColumn::new(&column.name, Arc::new(values));
        }
    }
    features
}
