//! The responsibilities of rows that belong to units. Every family's kernel gives the emissions, and one recursion for
//! each kind of unit does the rest.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::densities::{BlockEvaluator, MixtureDensities};
use super::recursions::{
    EMISSION_CUTOFF, decode_path, filter_states, pool_subject, smooth_from_both_ends, smooth_states,
};
use super::row_set::RowSet;
use crate::data::Units;
use crate::family::Block;
use crate::numeric::simd::add_buffer;
use crate::numeric::{BLOCK_ROWS, BlockBuffer, Posterior};

/// The rows whose emissions one thread computes at a time.
const CHUNK_ROWS: usize = 64 * BLOCK_ROWS;

/// What a row's probabilities are conditional on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decoding {
    /// Its whole unit.
    Smoothed,
    /// Its sequence up to and including itself.
    Filtered,
    /// None: they are 1 on the likeliest path, or for a subject's likeliest component.
    Likeliest,
}

/// Encoded rows in the order of their units.
pub struct UnitPass<'a> {
    /// From [`MixtureDensities::for_emissions`].
    pub densities: &'a MixtureDensities<'a>,
    pub rows: &'a RowSet,
    /// The row at each index, unless that is the index itself.
    pub order: Option<&'a [u32]>,
    pub units: &'a Units,
    /// For each index. A unit has the weight of its first.
    pub weights: Option<&'a [f64]>,
    /// Whether to leave the other threads alone.
    pub is_serial: bool,
    pub spare: Option<&'a SpareBuffer>,
}

/// The memory of an earlier pass's values. Mapping fresh pages would take longer than the recursions do.
#[derive(Default)]
pub struct SpareBuffer(Mutex<Vec<f64>>);

impl SpareBuffer {
    fn take(&self) -> Vec<f64> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Keeps the larger of `values` and the buffer that it has.
    pub fn store(&self, values: Vec<f64>) {
        let mut spare = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if values.capacity() > spare.capacity() {
            *spare = values;
        }
    }
}

/// The result of a [`UnitPass`].
pub struct UnitPosterior {
    /// For each index, a probability for each component and then its part of the unit's log-likelihood.
    pub values: Vec<f64>,
    /// See [`super::MixtureStatistics::unit_counts`].
    pub counts: Vec<f64>,
    pub log_likelihood: f64,
}

impl UnitPass<'_> {
    /// Writes the log emissions of a block of `indices` to `posterior`, and returns the block.
    pub fn load_block(
        &self,
        evaluator: &mut BlockEvaluator,
        indices: Range<usize>,
        posterior: &mut Posterior,
    ) -> Block<'_> {
        let block = self
            .order
            .map_or(Block::Adjacent(indices.clone()), |order| Block::Listed(&order[indices.clone()]));
        evaluator.restrict_covariates_to(
            self.units.list_starts(indices.clone()).map(|index| index - indices.start),
        );
        evaluator.write_log_densities(&block, &mut posterior.buffers);
        block
    }

    /// For each index, its log emissions, or with `is_exponentiated` their exponentials; and then their shared log offset.
    pub fn compute_emissions(&self, is_exponentiated: bool) -> Vec<f64> {
        let (k, len) = (self.densities.parameters.k(), self.order.map_or(self.rows.len(), <[u32]>::len));
        let mut values = self.spare.map(SpareBuffer::take).unwrap_or_default();
        values.resize(len * (k + 1), 0.0);
        let fill_chunk = |(chunk, values): (usize, &mut [f64])| {
            let (mut evaluator, mut posterior) =
                (self.densities.create_evaluator(self.rows), Posterior::new(k));
            for (values, start) in
                values.chunks_mut(BLOCK_ROWS * (k + 1)).zip((chunk * CHUNK_ROWS..).step_by(BLOCK_ROWS))
            {
                let padded_len = self
                    .load_block(&mut evaluator, start..start + values.len() / (k + 1), &mut posterior)
                    .padded_len();
                let mut offsets = BlockBuffer::ZERO;
                if is_exponentiated {
                    posterior.normalize(&BlockBuffer::ONE, padded_len, EMISSION_CUTOFF);
                    offsets = posterior.log_densities(padded_len);
                }
                evaluator.list_shared_terms().for_each(|term| add_buffer(&mut offsets, term, padded_len));
                let is_zero = |index: usize| is_exponentiated && !posterior.is_active[index];
                let columns = (0..k)
                    .map(|index| if is_zero(index) { &BlockBuffer::ZERO } else { &posterior.buffers[index] });
                for (column, buffer) in columns.chain([&offsets]).enumerate() {
                    values
                        .chunks_exact_mut(k + 1)
                        .zip(buffer.iter())
                        .for_each(|(row, &value)| row[column] = value);
                }
            }
        };
        if self.is_serial || len <= CHUNK_ROWS {
            values.chunks_mut(CHUNK_ROWS * (k + 1)).enumerate().for_each(fill_chunk);
        } else {
            values.par_chunks_mut(CHUNK_ROWS * (k + 1)).enumerate().for_each(fill_chunk);
        }
        values
    }

    /// The logarithms of the probabilities that [`UnitPosterior::counts`] are of. Those of covariates are in the emissions.
    pub fn list_log_probabilities(&self) -> Vec<f64> {
        let parameters = self.densities.parameters;
        let probabilities =
            parameters.chain.as_ref().map_or(&parameters.weights[..], |chain| chain.get_probabilities());
        probabilities
            .iter()
            .map(|probability| if self.densities.has_covariates() { 0.0 } else { probability.ln() })
            .collect()
    }

    /// With `has_row_densities`, each row's part of the log-likelihood is its log-density given the earlier rows.
    pub fn compute_posterior(&self, decoding: Decoding, has_row_densities: bool) -> UnitPosterior {
        let (chain, k, is_hard) = (
            &self.densities.parameters.chain,
            self.densities.parameters.k(),
            decoding == Decoding::Likeliest,
        );
        let (mut values, log_probabilities) =
            (self.compute_emissions(chain.is_some() && !is_hard), self.list_log_probabilities());
        let (mut counts, mut scores, mut log_likelihood) =
            (vec![0.0; log_probabilities.len()], log_probabilities.clone(), 0.0);
        for range in self.units.list_ranges() {
            let weight = self.weights.map_or(1.0, |weights| weights[range.start]);
            let values = &mut values[range.start * (k + 1)..range.end * (k + 1)];
            let is_long = !self.is_serial && range.len() > CHUNK_ROWS;
            match chain {
                Some(chain) if is_hard => decode_path(chain, values, weight, &mut counts),
                Some(chain) if decoding == Decoding::Filtered => {
                    filter_states(chain, values, has_row_densities)
                }
                Some(chain) if is_long && !has_row_densities => {
                    smooth_from_both_ends(chain, values, weight, &mut counts)
                }
                Some(chain) => smooth_states(chain, values, has_row_densities, weight, &mut counts),
                None => {
                    scores.copy_from_slice(&log_probabilities);
                    pool_subject(&mut scores, values, [is_hard, has_row_densities], weight, &mut counts);
                }
            }
            let (left, right) = values.split_at(range.len() / 2 * (k + 1));
            let sums = if is_long {
                rayon::join(|| sum_offsets(left, k), || sum_offsets(right, k))
            } else {
                (sum_offsets(values, k), 0.0)
            };
            log_likelihood += weight * (sums.0 + sums.1);
        }
        UnitPosterior { values, counts, log_likelihood }
    }
}

/// A block at a time, so that millions of terms lose no more digits than thousands do.
fn sum_offsets(values: &[f64], k: usize) -> f64 {
    values
        .chunks(BLOCK_ROWS * (k + 1))
        .map(|block| block.chunks_exact(k + 1).map(|row| row[k]).sum::<f64>())
        .sum()
}
