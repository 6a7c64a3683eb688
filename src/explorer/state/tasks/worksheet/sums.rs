//! The responsibility-weighted sums of a textbook M-step, computed from the rows rather than taken from the engine.

use crate::data::{Features, UNKNOWN};
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::tasks::rows::score_rows;
use crate::mixture::{Model, Scores};
use crate::numeric::try_map_parallel;
use crate::watch::Watch;

const CHUNK_SIZE: usize = 8192;

/// One component's sums over the rows. Arrays have an element for each of the two displayed entries.
#[derive(Clone, Copy, Default)]
pub struct ComponentSums {
    /// Σ γ.
    pub count: f64,
    /// Σ γ over the rows where the entry is observed; for a multinomial, Σ γ n.
    pub denominators: [f64; 2],
    /// Σ γ y.
    pub totals: [f64; 2],
    /// Σ γ (y - μ)(y - μ)' about the new means.
    pub scatter: [[f64; 2]; 2],
}

/// The rows as an E-step sees them.
pub struct RowSource<'a> {
    pub dataset: &'a LoadedDataset,
    /// The parameters of the E-step.
    pub model: &'a Model,
    pub is_hard: bool,
}

impl RowSource<'_> {
    /// One entry of a row, on the family's scale: a value, a count, or 1 for the row's own level. NaN if missing.
    pub fn get_value(&self, row: usize, entry: usize) -> f64 {
        let family = self.dataset.family();
        let (group, mut group_entry) = family.locate_entry(entry);
        match &self.dataset.plot_data.dataset.groups[group] {
            Features::Numbers(columns) => {
                family.get_scale(entry).to_position(columns[group_entry].values[row])
            }
            Features::Documents(documents) => {
                let count = documents
                    .counts
                    .row(row)
                    .iter()
                    .find(|(word, _)| *word as usize == group_entry)
                    .map_or(0.0, |&(_, count)| f64::from(count));
                if family.spec.groups[group].layout.trials.is_some() { count } else { count.min(1.0) }
            }
            Features::Categories(columns) => {
                for column in columns {
                    match group_entry.checked_sub(column.levels.len()) {
                        Some(later_entry) => group_entry = later_entry,
                        None if column.codes[row] == UNKNOWN => break,
                        None => return f64::from(column.codes[row] as usize == group_entry),
                    }
                }
                f64::NAN
            }
        }
    }

    /// The row's total count if `entry` is in a multinomial group, and otherwise 1.
    pub fn count_trials(&self, row: usize, entry: usize) -> f64 {
        let group = self.dataset.family().locate_entry(entry).0;
        match &self.dataset.plot_data.dataset.groups[group] {
            _ if self.dataset.family().spec.groups[group].layout.trials.is_none() => 1.0,
            Features::Documents(documents) => {
                documents.counts.row(row).iter().map(|&(_, count)| f64::from(count)).sum()
            }
            features => features.number_columns().iter().map(|column| column.values[row].max(0.0)).sum(),
        }
    }

    pub fn get_label(&self, row: usize) -> Option<usize> {
        let code = self.dataset.plot_data.dataset.labels.as_ref()?.codes[row];
        (code != UNKNOWN).then_some(code as usize)
    }

    /// `index` is the position of `row` in `scores`.
    pub fn get_responsibility(&self, scores: &Scores, index: usize, row: usize, component: usize) -> f64 {
        let responsibilities = scores.responsibilities(index);
        let Some(class) = self.get_label(row) else {
            return if self.is_hard {
                f64::from(scores.component(index) == component)
            } else {
                responsibilities[component]
            };
        };
        let known = self.model.condition_on_class(responsibilities, class);
        if self.is_hard {
            f64::from(known.iter().all(|&other| other <= known[component]))
        } else {
            known[component]
        }
    }

    /// The rows that take part in the fit.
    pub fn list_rows(&self, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let data = &self.dataset.plot_data.dataset;
        rows.filter(move |&row| data.is_fitted(row))
    }

    /// The fitted rows of a chunk, with their scores.
    fn score_chunk(&self, chunk: usize) -> Option<(Vec<usize>, Scores)> {
        let end = self.dataset.plot_data.dataset.rows().min((chunk + 1) * CHUNK_SIZE);
        let rows: Vec<usize> = self.list_rows(chunk * CHUNK_SIZE..end).collect();
        let scores = score_rows(self.dataset, self.model, rows.iter().copied())?;
        Some((rows, scores))
    }

    /// For every row of the table, its weight times the responsibility of `component`; 0 if it is not fitted.
    pub fn list_row_weights(&self, component: usize, watch: &Watch) -> Result<Vec<f64>> {
        let data = &self.dataset.plot_data.dataset;
        let mut weights = vec![0.0; data.rows()];
        for (rows, scores) in
            (0..data.rows().div_ceil(CHUNK_SIZE)).filter_map(|chunk| self.score_chunk(chunk))
        {
            watch.check()?;
            for (index, &row) in rows.iter().enumerate() {
                weights[row] = data.get_weight(row) * self.get_responsibility(&scores, index, row, component);
            }
        }
        Ok(weights)
    }

    pub fn compute_sums(&self, entries: [usize; 2], watch: &Watch) -> Result<Vec<ComponentSums>> {
        let mut sums = self.accumulate(entries, &vec![[0.0; 2]; self.model.mixture.k()], watch)?;
        // A second pass about the new means avoids cancellation.
        if self.dataset.has_dispersion() {
            let means: Vec<[f64; 2]> = sums
                .iter()
                .map(|sums| [0, 1].map(|index| sums.totals[index] / sums.denominators[index]))
                .collect();
            sums = self.accumulate(entries, &means, watch)?;
        }
        Ok(sums)
    }

    fn accumulate(
        &self,
        entries: [usize; 2],
        centers: &[[f64; 2]],
        watch: &Watch,
    ) -> Result<Vec<ComponentSums>> {
        let data = &self.dataset.plot_data.dataset;
        let sum_chunk = |chunk: usize| {
            let mut sums = vec![ComponentSums::default(); centers.len()];
            let Some((rows, scores)) = self.score_chunk(chunk) else { return Ok(sums) };
            for (index, &row) in rows.iter().enumerate() {
                let (values, trials) =
                    (entries.map(|entry| self.get_value(row, entry)), self.count_trials(row, entries[0]));
                for (component, (sums, center)) in sums.iter_mut().zip(centers).enumerate() {
                    sums.add_row(
                        data.get_weight(row) * self.get_responsibility(&scores, index, row, component),
                        values,
                        trials,
                        *center,
                    );
                }
            }
            watch.check().map(|()| sums)
        };
        // Chunks are added in order, so that the digits do not depend on the threads.
        let chunks: Vec<_> = try_map_parallel(0..data.rows().div_ceil(CHUNK_SIZE), sum_chunk)?;
        let add_chunks = |component: usize| {
            chunks.iter().fold(ComponentSums::default(), |total, chunk| total.add(&chunk[component]))
        };
        Ok((0..centers.len()).map(add_chunks).collect())
    }
}

impl ComponentSums {
    fn add_row(&mut self, weight: f64, values: [f64; 2], trials: f64, center: [f64; 2]) {
        self.count += weight;
        let observed = || (0..2).filter(|&index| !values[index].is_nan());
        for first in observed() {
            self.denominators[first] += weight * trials;
            self.totals[first] += weight * values[first];
            observed().for_each(|second| {
                self.scatter[first][second] +=
                    weight * (values[first] - center[first]) * (values[second] - center[second])
            });
        }
    }

    fn add(self, other: &Self) -> Self {
        let add_pairs = |left: [f64; 2], right: [f64; 2]| [left[0] + right[0], left[1] + right[1]];
        Self {
            count: self.count + other.count,
            denominators: add_pairs(self.denominators, other.denominators),
            totals: add_pairs(self.totals, other.totals),
            scatter: [0, 1].map(|index| add_pairs(self.scatter[index], other.scatter[index])),
        }
    }
}
