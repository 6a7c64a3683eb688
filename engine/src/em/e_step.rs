//! The E-step: one fused pass over the rows that leaves the statistics and the log-likelihood.
//!
//! Each block goes from log-densities to responsibilities to statistics while it is in cache, so no N×K matrix
//! ever exists. The rows are halved into a tree of chunks that depends only on the data and the model, and
//! summed up that tree, so the number of threads changes no bit.

use std::ops::Range;

use super::options::Assignment;
use super::precision::Precision;
use super::training_data::TrainingData;
use crate::data::Units;
use crate::error::Result;
use crate::family::{Block, Shape};
use crate::mixture::{
    Decoding, MixtureDensities, MixtureParameters, MixtureStatistics, UnitPass, UnitPosterior,
};
use crate::numeric::simd::dot;
use crate::numeric::{
    BLOCK_ROWS, BlockBuffer, MIN_LOG_RATIO, NEGLIGIBLE_LOG_RATIO, Posterior, RowBuffer,
    SINGLE_NEGLIGIBLE_LOG_RATIO,
};
use crate::watch::Watch;

/// The least work, in nanoseconds, that is worth handing to another thread.
const MIN_CHUNK_COST: f64 = 150_000.0;

const MAX_TREE_DEPTH: u32 = 7;

/// Each repeated pass recovers about 16 digits of a mean, and one is nearly always enough.
const MAX_REPEATED_PASSES: usize = 3;

/// The result of an E-step.
#[derive(Debug, Clone)]
pub struct Expectation {
    pub statistics: MixtureStatistics,
    /// log L, with all constants.
    pub log_likelihood: f64,
    /// What the assignment maximises: log L itself, or that of the rows together with their labels or their
    /// likeliest components.
    pub objective: f64,
}

impl Expectation {
    fn merge(mut self, other: Self) -> Self {
        self.statistics.merge(&other.statistics);
        self.log_likelihood += other.log_likelihood;
        self.objective += other.objective;
        self
    }
}

impl TrainingData {
    /// The E-step at `parameters`, which have covariances of `shape`.
    pub fn run_e_step(
        &self,
        parameters: &MixtureParameters,
        shape: Shape,
        assignment: Assignment,
        precision: Precision,
        watch: &Watch,
    ) -> Result<Expectation> {
        // The search also fits single components and tempered mixtures, for which the rows count as independent.
        let has_structure = parameters.chain.is_some() == self.family.spec.unit.is_markov
            && !matches!(assignment, Assignment::Tempered(_));
        if let Some(units) = self.units.as_ref().filter(|_| has_structure) {
            return self.run_unit_e_step(units, parameters, shape, assignment == Assignment::Hard, watch);
        }
        let mut densities = MixtureDensities::new(&self.family, parameters);
        let run_pass = |densities: &MixtureDensities, cutoff: f64| {
            let precision = if cutoff == MIN_LOG_RATIO { Precision::Double } else { precision };
            let run_chunk =
                |indices| self.run_chunk(indices, densities, assignment, precision, cutoff, watch);
            self.reduce_chunks(parameters.k(), shape, &run_chunk, &Expectation::merge)
        };
        let mut cutoff = NEGLIGIBLE_LOG_RATIO;
        let mut expectation = run_pass(&densities, cutoff)?;
        // A component far from every row has only the responsibilities that the quick pass drops.
        let is_starved = |(&count, &weight): (&f64, &f64)| weight > 0.0 && count < 1e-9 * self.total_weight;
        if assignment != Assignment::Hard
            && self.cells.is_none()
            && expectation.statistics.counts.iter().zip(&parameters.weights).any(is_starved)
        {
            cutoff = MIN_LOG_RATIO;
            expectation = run_pass(&densities, cutoff)?;
        }
        for _ in 0..MAX_REPEATED_PASSES {
            if !densities.prepare_second_pass(&expectation.statistics) {
                break;
            }
            expectation = run_pass(&densities, cutoff)?;
        }
        Ok(expectation)
    }

    /// A row's responsibilities depend on the rest of its unit, so this takes two passes over the densities, with
    /// rows × K numbers between them.
    fn run_unit_e_step(
        &self,
        units: &Units,
        parameters: &MixtureParameters,
        shape: Shape,
        is_hard: bool,
        watch: &Watch,
    ) -> Result<Expectation> {
        let mut densities = MixtureDensities::for_emissions(&self.family, parameters);
        let decode = |decoding| self.create_unit_pass(units, &densities).compute_posterior(decoding, false);
        let soft_log_likelihood = is_hard.then(|| decode(Decoding::Filtered).log_likelihood);
        let posterior = decode(if is_hard { Decoding::Likeliest } else { Decoding::Smoothed });
        let mut statistics =
            self.accumulate_units(&self.create_unit_pass(units, &densities), &posterior, shape, watch)?;
        for _ in 0..MAX_REPEATED_PASSES {
            if !densities.prepare_second_pass(&statistics) {
                break;
            }
            statistics =
                self.accumulate_units(&self.create_unit_pass(units, &densities), &posterior, shape, watch)?;
        }
        let objective = posterior.log_likelihood;
        self.spare_buffer.store(posterior.values);
        Ok(Expectation { statistics, log_likelihood: soft_log_likelihood.unwrap_or(objective), objective })
    }

    pub(super) fn create_unit_pass<'a>(
        &'a self,
        units: &'a Units,
        densities: &'a MixtureDensities<'a>,
    ) -> UnitPass<'a> {
        let (order, weights) =
            (self.order.as_deref().map(Vec::as_slice), self.weights.as_deref().map(Vec::as_slice));
        UnitPass {
            densities,
            rows: &self.rows,
            order,
            units,
            weights,
            is_serial: false,
            spare: Some(&self.spare_buffer),
        }
    }

    /// The statistics of the rows under `posterior`.
    fn accumulate_units(
        &self,
        pass: &UnitPass,
        posterior: &UnitPosterior,
        shape: Shape,
        watch: &Watch,
    ) -> Result<MixtureStatistics> {
        let k = pass.densities.parameters.k();
        let accumulate_chunk = |indices: Range<usize>| {
            let (mut evaluator, mut responsibilities) =
                (pass.densities.create_evaluator(&self.rows), Posterior::new(k));
            responsibilities.is_active.fill(true);
            for range in
                indices.clone().step_by(BLOCK_ROWS).map(|start| start..indices.end.min(start + BLOCK_ROWS))
            {
                watch.check()?;
                // A kernel accumulates the block whose densities it computed last.
                let block = pass.load_block(&mut evaluator, range.clone(), &mut responsibilities);
                let rows = posterior.values[range.start * (k + 1)..range.end * (k + 1)].chunks_exact(k + 1);
                for (component, buffer) in responsibilities.buffers.iter_mut().enumerate() {
                    buffer.iter_mut().zip(rows.clone()).for_each(|(slot, row)| *slot = row[component]);
                    buffer[block.len()..block.padded_len()].fill(0.0);
                    if let Some(weights) = pass.weights {
                        buffer
                            .iter_mut()
                            .zip(&weights[range.clone()])
                            .for_each(|(slot, weight)| *slot *= weight);
                    }
                }
                evaluator.accumulate_statistics(&block, &responsibilities);
            }
            Ok(evaluator.finish())
        };
        let merge = |mut low: MixtureStatistics, high: MixtureStatistics| {
            low.merge(&high);
            low
        };
        Ok(MixtureStatistics {
            unit_counts: posterior.counts.clone(),
            ..self.reduce_chunks(k, shape, &accumulate_chunk, &merge)?
        })
    }

    /// Maps chunks of indices in parallel, and merges the results up the fixed tree.
    pub(super) fn reduce_chunks<T: Send>(
        &self,
        k: usize,
        shape: Shape,
        map: &(dyn Fn(Range<usize>) -> Result<T> + Sync),
        merge: &(dyn Fn(T, T) -> T + Sync),
    ) -> Result<T> {
        self.reduce_range(0..self.len(), k, shape, map, merge)
    }

    /// [`Self::reduce_chunks`] over some indices, which start at a whole block.
    pub(super) fn reduce_range<T: Send>(
        &self,
        indices: Range<usize>,
        k: usize,
        shape: Shape,
        map: &(dyn Fn(Range<usize>) -> Result<T> + Sync),
        merge: &(dyn Fn(T, T) -> T + Sync),
    ) -> Result<T> {
        fn reduce<T: Send>(
            indices: Range<usize>,
            depth: u32,
            map: &(dyn Fn(Range<usize>) -> Result<T> + Sync),
            merge: &(dyn Fn(T, T) -> T + Sync),
        ) -> Result<T> {
            if depth == 0 || indices.len() < 2 * BLOCK_ROWS {
                return map(indices);
            }
            let middle = indices.start + (indices.len() / 2).next_multiple_of(BLOCK_ROWS);
            let (low, high) = rayon::join(
                || reduce(indices.start..middle, depth - 1, map, merge),
                || reduce(middle..indices.end, depth - 1, map, merge),
            );
            Ok(merge(low?, high?))
        }
        let cost = self.estimate_cost(k, shape);
        let chunk_count = (indices.len() as f64 * cost.per_row / MIN_CHUNK_COST.max(cost.per_chunk)) as usize;
        reduce(indices, chunk_count.max(1).ilog2().min(MAX_TREE_DEPTH), map, merge)
    }

    /// Calls `visit` with each block of `indices`, the indices in it, and its rows' weights.
    pub(super) fn for_each_block(
        &self,
        indices: Range<usize>,
        watch: &Watch,
        mut visit: impl FnMut(&Block, Range<usize>, &BlockBuffer),
    ) -> Result<()> {
        let mut weights = BlockBuffer::ZERO;
        weights.fill(1.0);
        let block_rows = self.cells.as_ref().map_or(BLOCK_ROWS, |cells| cells.rows);
        for start in indices.clone().step_by(block_rows) {
            watch.check()?;
            let range = start..indices.end.min(start + block_rows);
            let block = self.get_block(range.clone());
            match &self.weights {
                Some(column) => Block::Adjacent(range.clone()).gather(column, 0.0, &mut weights),
                None => weights[block.len()..block.padded_len()].fill(0.0),
            }
            visit(&block, range, &weights);
        }
        Ok(())
    }

    fn run_chunk(
        &self,
        indices: Range<usize>,
        densities: &MixtureDensities,
        assignment: Assignment,
        precision: Precision,
        cutoff: f64,
        watch: &Watch,
    ) -> Result<Expectation> {
        let (mut evaluator, width) =
            (densities.create_evaluator(&self.rows), densities.parameters.weights.len());
        let mut posterior = None;
        let mut single = (precision == Precision::Single).then(|| (Posterior::new(width), RowBuffer::ZERO));
        // Labels and hard or tempered assignment change the responsibilities, but log L is still needed.
        let is_plain = assignment == Assignment::Soft && self.labels.is_none();
        let mut plain_posterior = (!is_plain).then(|| Posterior::new(width));
        let (mut log_likelihood, mut objective, mut constant) = (0.0, 0.0, 0.0);
        self.for_each_block(indices, watch, |block, range, weights| {
            let padded_len = block.padded_len();
            let candidates = self.cells.as_ref().map(|cells| cells.get_list(range.start));
            candidates.into_iter().for_each(|list| evaluator.restrict_to(list));
            if let Some((posterior, rounded_weights)) = &mut single
                && let Some((loaded, shared_term)) =
                    evaluator.write_single_log_densities(block, &self.profiles[0], &mut posterior.buffers)
            {
                candidates.into_iter().for_each(|list| posterior.restrict_to(list));
                rounded_weights.round_from(weights[..block.len()].iter().copied(), 0.0);
                objective += posterior.normalize(rounded_weights, padded_len, SINGLE_NEGLIGIBLE_LOG_RATIO);
                loaded.accumulate_statistics(block, &posterior.buffers, &posterior.is_active);
                constant += shared_term * dot(weights, &BlockBuffer::ONE, padded_len)
                    + evaluator.sum_shared_terms(weights, padded_len);
                return;
            }
            let posterior = posterior.get_or_insert_with(|| Posterior::new(width));
            candidates.into_iter().for_each(|list| posterior.restrict_to(list));
            evaluator.write_log_densities(block, &mut posterior.buffers);
            constant += evaluator.sum_shared_terms(weights, padded_len);
            if let Some(plain_posterior) = &mut plain_posterior {
                plain_posterior.buffers.clone_from(&posterior.buffers);
                log_likelihood += plain_posterior.normalize(weights, padded_len, cutoff);
                self.apply_assignment(posterior, densities.parameters, assignment, range, padded_len);
            }
            objective += posterior.normalize(weights, padded_len, cutoff);
            evaluator.accumulate_statistics(block, posterior);
        })?;
        let log_likelihood = constant + if is_plain { objective } else { log_likelihood };
        Ok(Expectation { statistics: evaluator.finish(), log_likelihood, objective: constant + objective })
    }

    /// Changes the log-densities of the rows at `indices` as their labels and `assignment` demand.
    pub(super) fn apply_assignment(
        &self,
        posterior: &mut Posterior,
        parameters: &MixtureParameters,
        assignment: Assignment,
        indices: Range<usize>,
        padded_len: usize,
    ) {
        for (offset, index) in indices.enumerate().filter(|_| self.has_labels()) {
            if let Some(label) = self.get_label(index) {
                posterior.keep_only(offset, |component| parameters.get_class(component) as usize == label);
            }
        }
        match assignment {
            Assignment::Soft => {}
            Assignment::Hard => posterior.keep_likeliest(padded_len),
            Assignment::Tempered(inverse_temperature) => {
                posterior
                    .buffers
                    .iter_mut()
                    .flat_map(|buffer| &mut buffer[..padded_len])
                    .for_each(|value| *value *= inverse_temperature);
            }
        }
    }
}
