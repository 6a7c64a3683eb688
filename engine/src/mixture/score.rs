//! A model applied to rows: their responsibilities, their log-densities, and the means of their missing cells.

use std::f64::consts::TAU;
use std::ops::Range;

use rayon::prelude::*;

use super::densities::MixtureDensities;
use super::model::Model;
use super::product::RowError;
use super::row_set::RowSet;
use super::unit_pass::{Decoding, UnitPass};
use crate::data::{CategoryColumn, Documents, Features, NumberColumn, Units};
use crate::family::{Block, Scale, SupportError, select, select_sparse};
use crate::note::Note;
use crate::numeric::{BLOCK_ROWS, BlockBuffer, MIN_LOG_RATIO, Posterior};

/// The rows that one thread scores at a time.
const CHUNK_ROWS: usize = 32 * BLOCK_ROWS;

/// With many components or columns a chunk has fewer rows, so that its values stay within 8 MB.
const MAX_CHUNK_VALUES: usize = 1 << 20;

/// The responsibilities and the log-density of each of some rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores {
    /// The components, and the noise if there is one.
    width: usize,
    /// For each row, its responsibilities and then its log-density.
    values: Vec<f64>,
    /// What [`Model::predict`] assumed about the table, such as the cells that it took as missing.
    pub notes: Vec<Note>,
}

impl Scores {
    pub(crate) fn new(densities: &MixtureDensities, rows: &RowSet, listed_rows: &[u32]) -> Self {
        let width = densities.parameters.weights.len();
        let mut values = vec![0.0; listed_rows.len() * (width + 1)];
        let score_chunk = |(listed_rows, values): (&[u32], &mut [f64])| {
            let (mut evaluator, mut posterior) = (densities.create_evaluator(rows), Posterior::new(width));
            for (listed_rows, values) in
                listed_rows.chunks(BLOCK_ROWS).zip(values.chunks_mut(BLOCK_ROWS * (width + 1)))
            {
                let block = Block::Listed(listed_rows);
                evaluator.write_log_densities(&block, &mut posterior.buffers);
                posterior.normalize(&BlockBuffer::ONE, block.padded_len(), MIN_LOG_RATIO);
                let mut log_densities = posterior.log_densities(block.padded_len());
                for term in evaluator.list_shared_terms() {
                    crate::numeric::simd::add_buffer(&mut log_densities, term, block.padded_len());
                }
                let active = posterior.buffers.iter().enumerate().filter(|&(k, _)| posterior.is_active[k]);
                for (column, buffer) in active.chain([(width, &log_densities)]) {
                    values
                        .chunks_exact_mut(width + 1)
                        .zip(buffer.iter())
                        .for_each(|(row, &value)| row[column] = value);
                }
            }
        };
        // A few rows stay on the calling thread, so that a frame never waits for a busy pool.
        if listed_rows.len() <= 4 * CHUNK_ROWS {
            score_chunk((listed_rows, &mut values));
        } else {
            listed_rows
                .par_chunks(CHUNK_ROWS)
                .zip(values.par_chunks_mut(CHUNK_ROWS * (width + 1)))
                .for_each(score_chunk);
        }
        Self { width, values, notes: Vec::new() }
    }

    /// Maps `0..row_count` a few chunks at a time and in parallel, so that no rows × K matrix exists.
    pub(crate) fn map_chunks<T: Send>(
        row_count: usize,
        values_per_row: usize,
        map_chunk: impl Fn(Range<usize>) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        let chunk_rows =
            (MAX_CHUNK_VALUES / values_per_row.max(1)).next_multiple_of(BLOCK_ROWS).min(CHUNK_ROWS);
        let batch_rows = 2 * rayon::current_num_threads() * chunk_rows;
        (0..row_count).step_by(batch_rows).flat_map(move |first| {
            let starts = (first..row_count.min(first + batch_rows)).into_par_iter().step_by(chunk_rows);
            starts.map(|start| map_chunk(start..row_count.min(start + chunk_rows))).collect::<Vec<T>>()
        })
    }

    /// Replaces the values of each row, log-density last, by `removed_count` fewer.
    pub(super) fn map_rows<'a, Row: Iterator<Item = f64>>(
        &'a self,
        removed_count: usize,
        map_row: impl Fn(&'a [f64]) -> Row,
    ) -> Self {
        Self {
            width: self.width - removed_count,
            values: self.values.chunks_exact(self.width + 1).flat_map(map_row).collect(),
            notes: Vec::new(),
        }
    }

    /// From `width` responsibilities and a log-density for each row.
    pub(crate) fn from_values(width: usize, values: Vec<f64>) -> Self {
        Self { width, values, notes: Vec::new() }
    }

    /// Moves each row to the position that `order` gives it.
    fn restore_order(mut self, order: &[u32]) -> Self {
        if !order.is_sorted() {
            let (grouped, stride) = (self.values.clone(), self.width + 1);
            for (values, &row) in grouped.chunks_exact(stride).zip(order) {
                self.values[row as usize * stride..][..stride].copy_from_slice(values);
            }
        }
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / (self.width + 1)
    }

    /// The probability that each component produced a row, with the noise's last.
    pub fn responsibilities(&self, row: usize) -> &[f64] {
        &self.values[row * (self.width + 1)..][..self.width]
    }

    /// The index, from 0, of a row's likeliest component. The noise's follows the last component's.
    pub fn component(&self, row: usize) -> usize {
        let values = self.responsibilities(row);
        (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
    }

    /// The log of the mixture's density at a row's observed cells.
    pub fn log_density(&self, row: usize) -> f64 {
        self.values[row * (self.width + 1) + self.width]
    }
}

impl Model {
    /// The same model on the kernels for censored values, if `features` have some in a group that expects none.
    pub(crate) fn adapt_to_intervals(&self, features: &[Features]) -> Result<Option<Self>, RowError> {
        let (mut spec, mut first_error) = (None, None);
        for (index, (group, features)) in self.product.spec.groups.iter().zip(features).enumerate() {
            let Some(column) = features
                .number_columns()
                .iter()
                .find(|column| column.bounds.is_some() && !group.layout.has_intervals)
            else {
                continue;
            };
            spec.get_or_insert_with(|| self.product.spec.clone()).groups[index].layout.has_intervals = true;
            let row = (0..column.values.len()).find(|&row| column.get_interval(row).is_some()).unwrap_or(0);
            let expected =
                "exact values where a column is not independent of the others, and this one is censored";
            let cause = SupportError {
                column: column.name.clone(),
                rows: vec![row],
                value: column.values[row],
                expected,
            };
            first_error.get_or_insert(RowError { family: group.family, cause });
        }
        let (Some(spec), Some(error)) = (spec, first_error) else { return Ok(None) };
        self.convert_to(spec).map(Some).ok_or(error)
    }

    pub(super) fn encode_listed_rows(&self, features: &[Features], rows: &[u32]) -> Result<RowSet, RowError> {
        let selected: Vec<Features> = features.iter().map(|group| select_features(group, rows)).collect();
        self.product.encode_rows(&selected).map_err(|mut error| {
            error.cause.rows.iter_mut().for_each(|row| *row = rows[*row] as usize);
            error
        })
    }

    /// Scores the listed rows, in that order. The cost follows their number and not the table's.
    #[doc(hidden)]
    pub fn score(
        &self,
        features: &[Features],
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<Scores, RowError> {
        if !self.product.spec.unit.is_row() {
            // A row's scores depend on its whole unit, so all the rows are scored once and kept.
            let (parameters, compute) =
                (self.get_parameters(), || Ok(self.decode_rows(features, Decoding::Smoothed)?.values));
            let (all, stride) = (
                self.score_cache.get_or_compute::<RowError>(features, &parameters, compute)?,
                parameters.k() + 1,
            );
            return Ok(Scores::from_values(
                parameters.k(),
                rows.into_iter().flat_map(|row| &all[row * stride..][..stride]).copied().collect(),
            ));
        }
        let rows: Vec<u32> = rows.into_iter().map(|row| row as u32).collect();
        self.adapt_to_intervals(features)?.as_ref().unwrap_or(self).score_rows(features, &rows)
    }

    /// The scores of all the rows under `decoding`. It uses one thread, since a caller may hold a lock that the pool waits for.
    #[doc(hidden)]
    pub fn decode_rows(&self, features: &[Features], decoding: Decoding) -> Result<Scores, RowError> {
        let adapted = self.adapt_to_intervals(features)?;
        let Self { product, .. } = adapted.as_ref().unwrap_or(self);
        let (rows, parameters) =
            (product.encode_rows(features)?, adapted.as_ref().unwrap_or(self).get_parameters());
        let mut order = Vec::from_iter(0..rows.len() as u32);
        let units = Units::group_rows(&mut order, product.spec.get_subjects(features));
        let order = Some(&order[..]).filter(|order| !order.is_sorted());
        let densities = &MixtureDensities::for_emissions(product, &parameters);
        let pass = UnitPass {
            densities,
            rows: &rows,
            order,
            units: &units,
            weights: None,
            is_serial: true,
            spare: None,
        };
        Ok(Scores::from_values(parameters.k(), pass.compute_posterior(decoding, true).values)
            .restore_order(order.unwrap_or_default()))
    }

    fn score_rows(&self, features: &[Features], rows: &[u32]) -> Result<Scores, RowError> {
        let encoded = self.encode_listed_rows(features, rows)?;
        let mut order: Vec<u32> = (0..rows.len() as u32).collect();
        encoded.group_by_pattern(&mut order);
        Ok(Scores::new(&MixtureDensities::new(&self.product, &self.get_parameters()), &encoded, &order)
            .restore_order(&order))
    }

    /// [`Scores::map_chunks`] for calls of [`Self::score`], which copies the cells of its rows.
    pub(crate) fn map_chunks<T: Send>(
        &self,
        row_count: usize,
        map_chunk: impl Fn(Range<usize>) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        Scores::map_chunks(row_count, self.mixture.k() + self.columns().len(), map_chunk)
    }

    /// The index of each row's likeliest cluster.
    #[doc(hidden)]
    pub fn assign_clusters(&self, features: &[Features]) -> Result<Vec<u16>, RowError> {
        let chunks = self.map_chunks(features[0].rows(), |rows| {
            let scores = self.score(features, rows)?;
            Ok((0..scores.rows()).map(|row| self.predict_cluster(&scores, row) as u16).collect::<Vec<u16>>())
        });
        Ok(chunks.collect::<Result<Vec<_>, RowError>>()?.concat())
    }

    /// The listed rows with each missing cell at its conditional mean, in the data's units and laid out as a
    /// component's mean is. A missing category gets the probability of each of its levels. Only the entries of
    /// missing cells have a meaning, and one whose mean overflows is NaN.
    #[doc(hidden)]
    pub fn impute(&self, features: &[Features], rows: &[usize]) -> Result<Vec<Vec<f64>>, RowError> {
        if let Some(model) = self.adapt_to_intervals(features)? {
            return model.impute(features, rows);
        }
        let (scores, parameters) = (self.score(features, rows.iter().copied())?, self.get_parameters());
        let encoded =
            self.encode_listed_rows(features, &rows.iter().map(|&row| row as u32).collect::<Vec<_>>())?;
        let k = parameters.k();
        // The noise says nothing about a cell, so the components share its responsibility.
        let get_fraction =
            |row: usize, index: usize| match scores.responsibilities(row)[..k].iter().sum::<f64>() {
                total if total > 0.0 => scores.responsibilities(row)[index] / total,
                _ => (k as f64).recip(),
            };
        let point_masses = self.product.list_point_masses();
        // Angles are averaged as unit vectors. Each has its entry and its radians per unit.
        let find_angle = |entry: usize| match self.product.get_scale(entry) {
            Scale::Circular { period } => Some((entry, TAU / period)),
            _ => None,
        };
        let angles: Vec<(usize, f64)> = (0..self.product.count_entries()).filter_map(find_angle).collect();
        let impute_block = |start: usize| {
            let range = start..rows.len().min(start + BLOCK_ROWS);
            let mut means = vec![vec![0.0; self.product.count_entries()]; range.len()];
            let block = Block::Adjacent(range.clone());
            let mut resultants = vec![vec![[0.0; 2]; angles.len()]; range.len()];
            for index in 0..k {
                let mut imputed = vec![Vec::new(); range.len()];
                for ((group, own), encoded) in
                    self.product.groups.iter().zip(&parameters.groups).zip(&encoded.0)
                {
                    let parts = group.family.impute_rows((own, index), encoded, &block);
                    imputed.iter_mut().zip(parts).for_each(|(values, part)| values.extend(part));
                }
                for ((row, sums), mut values) in range.clone().zip(&mut means).zip(imputed) {
                    for (entry, first_level, masses) in &point_masses {
                        let shift: f64 = masses
                            .iter()
                            .zip(&values[*first_level..])
                            .map(|(mass, probability)| probability * (mass - values[*entry]))
                            .sum();
                        values[*entry] += shift;
                    }
                    let fraction = get_fraction(row, index);
                    for ([sine, cosine], &(entry, radians)) in resultants[row - start].iter_mut().zip(&angles)
                    {
                        *sine += fraction * (values[entry] * radians).sin();
                        *cosine += fraction * (values[entry] * radians).cos();
                    }
                    if fraction > 0.0 {
                        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += fraction * value);
                    }
                }
            }
            for (means, resultants) in means.iter_mut().zip(resultants) {
                for ([sine, cosine], &(entry, radians)) in resultants.into_iter().zip(&angles) {
                    means[entry] = f64::atan2(sine, cosine).rem_euclid(TAU) / radians;
                }
                means.iter_mut().filter(|mean| mean.is_infinite()).for_each(|mean| *mean = f64::NAN);
            }
            means
        };
        Ok((0..rows.len()).into_par_iter().step_by(BLOCK_ROWS).flat_map_iter(impute_block).collect())
    }
}

/// The listed rows of `features`.
pub fn select_features(features: &Features, rows: &[u32]) -> Features {
    match features {
        Features::Numbers(columns) => Features::Numbers(
            columns
                .iter()
                .map(|column| NumberColumn {
                    name: column.name.clone(),
                    values: select(&column.values, rows),
                    bounds: column
                        .bounds
                        .as_ref()
                        .map(|bounds| bounds.each_ref().map(|own| select(own, rows))),
                })
                .collect(),
        ),
        Features::Categories(columns) => Features::Categories(
            columns
                .iter()
                .map(|column| CategoryColumn { codes: select(&column.codes, rows), ..column.clone() })
                .collect(),
        ),
        Features::Documents(documents) => Features::Documents(Documents {
            counts: select_sparse(&documents.counts, rows),
            ..documents.clone()
        }),
    }
}
