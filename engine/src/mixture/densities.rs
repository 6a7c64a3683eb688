//! The joint log-densities ln πₖ fₖ(x) of a block: the mixing weights, then each group's kernel, and the noise.

use super::gating::{Gating, GatingKernel};
use super::parameters::MixtureParameters;
use super::product::ProductFamily;
use super::row_set::RowSet;
use crate::family::design::NewtonSystem;
use crate::family::{AnyDensities, AnyKernel, Block, GroupStatistics, Profile, SinglePrecisionBlock};
use crate::numeric::simd::{add_buffer, dot};
use crate::numeric::{BlockBuffer, Posterior, RowBuffer};

/// What an E-step leaves for the M-step.
#[derive(Debug, Clone)]
pub struct MixtureStatistics {
    /// The expected rows of each component, then of the noise.
    pub counts: Vec<f64>,
    pub groups: Vec<GroupStatistics>,
    /// For the covariates of the mixing weights.
    pub gating: Option<NewtonSystem>,
    /// The expected subjects of each component; or for a chain, the expected counts behind each of its probabilities.
    /// Empty for independent rows.
    pub unit_counts: Vec<f64>,
}

impl MixtureStatistics {
    pub fn merge(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(count, other)| *count += other);
        self.groups.iter_mut().zip(&other.groups).for_each(|(group, other)| group.merge(other));
        self.gating.iter_mut().zip(&other.gating).for_each(|(system, other)| system.merge(other));
    }
}

/// A mixture prepared for a pass. All the threads share it.
pub struct MixtureDensities<'a> {
    pub parameters: &'a MixtureParameters,
    /// Zeros if covariates give the weights.
    log_weights: Vec<f64>,
    gating: Option<&'a Gating>,
    groups: Vec<Box<dyn AnyDensities + 'a>>,
}

impl<'a> MixtureDensities<'a> {
    pub fn new(family: &'a ProductFamily, parameters: &'a MixtureParameters) -> Self {
        let groups = family
            .groups
            .iter()
            .zip(&parameters.groups)
            .map(|(group, own)| group.family.prepare_densities(own));
        Self {
            parameters,
            log_weights: parameters
                .weights
                .iter()
                .map(|weight| if family.gating.is_some() { 0.0 } else { weight.ln() })
                .collect(),
            gating: family.gating.as_ref(),
            groups: groups.collect(),
        }
    }

    /// The densities without constant mixing weights, for rows that belong to units.
    pub fn for_emissions(family: &'a ProductFamily, parameters: &'a MixtureParameters) -> Self {
        Self { log_weights: vec![0.0; parameters.weights.len()], ..Self::new(family, parameters) }
    }

    pub fn has_covariates(&self) -> bool {
        self.gating.is_some()
    }

    /// If `statistics` lost digits to cancellation, prepares for a second pass and returns true.
    pub fn prepare_second_pass(&mut self, statistics: &MixtureStatistics) -> bool {
        self.groups
            .iter_mut()
            .zip(&statistics.groups)
            .fold(false, |any, (group, own)| group.prepare_second_pass(own) | any)
    }

    pub fn create_evaluator<'b>(&'b self, rows: &'b RowSet) -> BlockEvaluator<'b> {
        let scratch_count = if self.groups.len() > 1 { self.parameters.k() } else { 0 };
        BlockEvaluator {
            parameters: self.parameters,
            log_weights: &self.log_weights,
            rows,
            kernels: self.groups.iter().zip(&rows.0).map(|(group, rows)| group.create_kernel(rows)).collect(),
            scratch: vec![BlockBuffer::ZERO; scratch_count],
            zero_offsets: vec![0.0; scratch_count],
            noise_count: 0.0,
            gating: self
                .gating
                .map(|gating| gating.create_kernel(self.parameters, &rows.0[self.groups.len()])),
        }
    }
}

/// One thread's kernels.
pub struct BlockEvaluator<'a> {
    parameters: &'a MixtureParameters,
    log_weights: &'a [f64],
    rows: &'a RowSet,
    kernels: Vec<Box<dyn AnyKernel + 'a>>,
    scratch: Vec<BlockBuffer>,
    zero_offsets: Vec<f64>,
    noise_count: f64,
    gating: Option<GatingKernel<'a>>,
}

impl BlockEvaluator<'_> {
    /// Writes ln πₖ fₖ(x) for each component and the noise, less the terms that all of them share.
    pub fn write_log_densities(&mut self, block: &Block, out: &mut [BlockBuffer]) {
        let (components, noise) = out.split_at_mut(self.parameters.k());
        // The first group writes in place, so that a model of one group pays nothing for the product.
        self.kernels[0].write_log_densities(block, self.log_weights, components);
        self.gating.iter_mut().for_each(|gating| gating.add_log_weights(block, components));
        for kernel in &mut self.kernels[1..] {
            kernel.write_log_densities(block, &self.zero_offsets, &mut self.scratch);
            components
                .iter_mut()
                .zip(&self.scratch)
                .for_each(|(sum, term)| add_buffer(sum, term, block.padded_len()));
        }
        if let (Some(ranges), [out]) = (&self.parameters.noise_ranges, noise) {
            out.fill(self.log_weights[components.len()]);
            for (column, [low, high]) in self.rows.columns().zip(ranges.iter()) {
                let log_width = (high - low).ln();
                for (index, value) in out[..block.len()].iter_mut().enumerate() {
                    *value -= if column[block.get_row(index)].is_nan() { 0.0 } else { log_width };
                }
            }
        }
    }

    /// [`Self::write_log_densities`] in single precision, if the kernel allows it for this block. Returns the block, and
    /// a further term that all the log-densities lack. The model must have one group, no covariates and no noise.
    pub fn write_single_log_densities(
        &mut self,
        block: &Block,
        profile: &Profile,
        out: &mut [RowBuffer<f32>],
    ) -> Option<(&mut dyn SinglePrecisionBlock, f64)> {
        let single = self.kernels[0].load_in_single_precision(block, profile)?;
        let shared_term = single.write_log_densities(block, self.log_weights, out);
        Some((single, shared_term))
    }

    /// See [`crate::family::AnyKernel::restrict_to`]. The model must have one group.
    pub fn restrict_to(&mut self, components: &[u16]) {
        self.kernels[0].restrict_to(components);
    }

    /// Makes the covariates' weights count only in these rows of the next blocks, which are the first of their subjects.
    pub fn restrict_covariates_to(&mut self, offsets: impl Iterator<Item = usize>) {
        if let Some(gating) = &mut self.gating {
            let mask = gating.row_mask.insert(Box::new(BlockBuffer::ZERO));
            offsets.for_each(|offset| mask[offset] = 1.0);
        }
    }

    /// The terms of the last block's log-densities that no parameter touches.
    pub fn list_shared_terms(&self) -> impl Iterator<Item = &BlockBuffer> {
        self.kernels.iter().filter_map(|kernel| kernel.get_shared_term())
    }

    /// Their sum over the block.
    pub fn sum_shared_terms(&self, weights: &BlockBuffer, padded_len: usize) -> f64 {
        self.list_shared_terms().map(|term| dot(term, weights, padded_len)).sum()
    }

    pub fn accumulate_statistics(&mut self, block: &Block, posterior: &Posterior) {
        let k = self.parameters.k();
        for kernel in &mut self.kernels {
            kernel.accumulate_statistics(block, &posterior.buffers[..k], &posterior.is_active[..k]);
        }
        self.gating.iter_mut().for_each(|gating| gating.accumulate_statistics(block, posterior));
        if posterior.is_active.get(k) == Some(&true) {
            self.noise_count += posterior.buffers[k][..block.padded_len()].iter().sum::<f64>();
        }
    }

    pub fn finish(self) -> MixtureStatistics {
        let groups: Vec<GroupStatistics> = self.kernels.into_iter().map(|kernel| kernel.finish()).collect();
        let mut counts = groups[0].list_counts();
        counts.extend(self.parameters.noise_ranges.as_ref().map(|_| self.noise_count));
        MixtureStatistics {
            counts,
            groups,
            gating: self.gating.map(GatingKernel::finish),
            unit_counts: Vec::new(),
        }
    }
}
