//! Mixing weights that are a multinomial logit in covariates: πₖ(z) ∝ wₖ exp(δₖ + γₖᵀz).
//!
//! The weight wₖ stays the component's mean fraction of the rows, as in any mixture, so the search moves weight
//! between components without knowing about covariates. `MixtureParameters::log_odds` holds δₖ and γₖ.

use fearless_simd::dispatch;

use super::parameters::MixtureParameters;
use crate::data::{NumberColumn, Term};
use crate::family::design::{
    DesignBlock, MAX_LINK_STEP, NewtonSystem, restore_coefficients, standardize_coefficients,
};
use crate::family::{Block, Cost, Rows};
use crate::numeric::simd::{add_buffer, get_simd_level};
use crate::numeric::{BlockBuffer, MIN_LOG_RATIO, Posterior, dot_product};

pub struct Gating {
    pub terms: Vec<Term>,
}

/// ln w, kept finite for an empty component.
fn compute_log_weight(weight: f64) -> f64 {
    weight.max(1e-100).ln()
}

impl Gating {
    /// A component's logit in the covariates' units, with the intercept first.
    pub fn get_logit(&self, parameters: &MixtureParameters, index: usize) -> Vec<f64> {
        let mut coefficients = parameters.log_odds.get(index).cloned().unwrap_or_default();
        coefficients.resize(self.terms.len() + 1, 0.0);
        coefficients[0] += compute_log_weight(parameters.weights[index]);
        coefficients
    }

    /// The coefficients of the log odds of one component against `reference`.
    pub fn compute_contrast(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        reference: usize,
    ) -> Vec<f64> {
        let [own, other] = [index, reference].map(|index| self.get_logit(parameters, index));
        own.iter().zip(other).map(|(own, other)| own - other).collect()
    }

    /// Gives the components these logits, without changing their mean weights.
    pub fn set_logits(&self, parameters: &mut MixtureParameters, mut logits: Vec<Vec<f64>>) {
        logits
            .iter_mut()
            .zip(&parameters.weights)
            .for_each(|(logit, &weight)| logit[0] -= compute_log_weight(weight));
        // Only differences matter. With a mean of zero, a new component that has no log odds is an average one.
        let total_weight: f64 = parameters.weights.iter().sum();
        for j in 0..=self.terms.len() {
            let mean =
                logits.iter().zip(&parameters.weights).map(|(logit, weight)| weight * logit[j]).sum::<f64>()
                    / total_weight;
            logits.iter_mut().for_each(|logit| logit[j] -= mean);
        }
        parameters.log_odds = logits;
    }

    /// The M-step: one Newton step in the log odds against the first component.
    pub fn update_parameters(&self, system: &NewtonSystem, parameters: &mut MixtureParameters) {
        let (solution, size) = (system.solve(), self.terms.len() + 1);
        let others =
            solution.chunks(size).map(|standardized| restore_coefficients(&self.terms, standardized));
        self.set_logits(parameters, [vec![0.0; size]].into_iter().chain(others).collect());
    }

    pub fn count_parameters(&self, k: usize) -> usize {
        k.saturating_sub(1) * self.terms.len()
    }

    pub fn estimate_cost(&self, k: f64) -> Cost {
        let size = (k - 1.0) * (self.terms.len() as f64 + 1.0);
        Cost {
            per_row: 1.5 * k + 0.3 * size + 0.04 * size * size,
            per_iteration: 2000.0 + size.powi(3),
            per_chunk: 20.0 * size * size,
        }
    }

    /// The mixing weights at one row of the covariates' `terms`, or the mean weights if it lacks one.
    pub fn compute_row_weights(
        &self,
        parameters: &MixtureParameters,
        terms: &[NumberColumn],
        row: usize,
    ) -> Vec<f64> {
        let values: Vec<f64> = [1.0].into_iter().chain(terms.iter().map(|term| term.values[row])).collect();
        if values.iter().any(|value| value.is_nan()) {
            return parameters.weights.clone();
        }
        let logits: Vec<f64> = (0..parameters.k())
            .map(|index| dot_product(&self.get_logit(parameters, index), &values))
            .collect();
        let largest = logits.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = logits.iter().map(|logit| (logit - largest).exp()).sum();
        logits.iter().map(|logit| (logit - largest).exp() / total).collect()
    }

    pub fn create_kernel<'a>(
        &'a self,
        parameters: &'a MixtureParameters,
        rows: &'a Rows,
    ) -> GatingKernel<'a> {
        let standardize =
            |index| standardize_coefficients(&self.terms, &self.compute_contrast(parameters, index, 0));
        let (k, total_weight) = (parameters.k(), parameters.weights.iter().sum::<f64>());
        GatingKernel {
            weights: &parameters.weights,
            log_total_weight: total_weight.ln(),
            design: DesignBlock::new(&self.terms, rows.columns()),
            system: NewtonSystem::new((1..k).flat_map(standardize).collect(), MAX_LINK_STEP),
            size: self.terms.len() + 1,
            logits: vec![BlockBuffer::ZERO; k],
            probabilities: Posterior::new(k),
            row_mask: None,
        }
    }
}

/// One thread's part of a pass.
pub struct GatingKernel<'a> {
    weights: &'a [f64],
    /// Not zero for the part of a mixture that the search scores on its own.
    log_total_weight: f64,
    design: DesignBlock<'a>,
    pub system: NewtonSystem,
    /// The coefficients of one component.
    size: usize,
    /// The first component's stay zero.
    logits: Vec<BlockBuffer>,
    probabilities: Posterior,
    /// 1 in the rows that count and 0 in the others, unless all do.
    pub row_mask: Option<Box<BlockBuffer>>,
}

impl GatingKernel<'_> {
    /// Adds ln πₖ(z) to `out[k]`. A row that lacks a covariate gets the mean weights.
    pub fn add_log_weights(&mut self, block: &Block, out: &mut [BlockBuffer]) {
        let padded_len = block.padded_len();
        self.design.load(block);
        for (coefficients, logits) in self.system.origin.chunks(self.size).zip(&mut self.logits[1..]) {
            self.design.write_linear_predictor(coefficients, logits);
        }
        self.design.incomplete_rows.iter().for_each(|&row| {
            let pairs = self.logits.iter_mut().zip(self.weights).skip(1);
            pairs.for_each(|(logits, &weight)| {
                logits[row] = compute_log_weight(weight) - compute_log_weight(self.weights[0])
            });
        });
        self.probabilities.buffers.clone_from(&self.logits);
        self.probabilities.normalize(&BlockBuffer::ONE, padded_len, MIN_LOG_RATIO);
        let (normalizers, constant) = (self.probabilities.log_densities(padded_len), self.log_total_weight);
        for (out, logits) in out.iter_mut().zip(&self.logits) {
            let mask = self.row_mask.as_deref().unwrap_or(&BlockBuffer::ONE);
            let rows =
                out[..padded_len].iter_mut().zip(logits.iter().zip(normalizers.iter())).zip(mask.iter());
            dispatch!(get_simd_level(), _ => rows.for_each(|((sum, (logit, normalizer)), mask)| *sum += mask * (logit - normalizer + constant)));
        }
    }

    /// Adds the last block to the gradient and the curvature of Σ rₖ ln πₖ(z).
    pub fn accumulate_statistics(&mut self, block: &Block, posterior: &Posterior) {
        let (padded_len, zeros) = (block.padded_len(), &BlockBuffer::ZERO);
        let apply_mask = |mask: &BlockBuffer| {
            let mut buffers = posterior.buffers.clone();
            buffers.iter_mut().for_each(|buffer| {
                buffer.iter_mut().zip(mask.iter()).for_each(|(value, mask)| *value *= mask)
            });
            buffers
        };
        let masked = self.row_mask.as_deref().map(apply_mask);
        let get_responsibilities = |k: usize| {
            if posterior.is_active[k] { &masked.as_ref().unwrap_or(&posterior.buffers)[k] } else { zeros }
        };
        let get_probabilities =
            |k: usize| if self.probabilities.is_active[k] { &self.probabilities.buffers[k] } else { zeros };
        let (mut row_weights, mut products) = (BlockBuffer::ZERO, BlockBuffer::ZERO);
        (0..self.logits.len())
            .for_each(|k| add_buffer(&mut row_weights, get_responsibilities(k), padded_len));
        for k in 1..self.logits.len() {
            let (own, top) = (get_probabilities(k), (k - 1) * self.size);
            let compute_score = |weight, probability, responsibility| responsibility - weight * probability;
            combine_buffers(
                &mut products[..padded_len],
                [&row_weights, own, get_responsibilities(k)],
                compute_score,
            );
            self.design.add_gradient(&products, &mut self.system.gradient[top..top + self.size]);
            for other in 1..=k {
                let delta = f64::from(other == k);
                let compute_weight = |weight, own, other| weight * own * (delta - other);
                combine_buffers(
                    &mut products[..padded_len],
                    [&row_weights, own, get_probabilities(other)],
                    compute_weight,
                );
                self.design.add_curvature(
                    &products,
                    &mut self.system.curvature,
                    (top, (other - 1) * self.size),
                );
            }
        }
    }

    pub fn finish(mut self) -> NewtonSystem {
        // Each square of the curvature is symmetric, and only its lower triangle was summed.
        for (top, left) in (0..self.logits.len() - 1).flat_map(|k| (0..k).map(move |other| (k, other))) {
            let corner = (top * self.size, left * self.size);
            self.system
                .curvature
                .view_mut(corner, (self.size, self.size))
                .fill_upper_triangle_with_lower_triangle();
        }
        self.system
    }
}

fn combine_buffers(
    out: &mut [f64],
    [first, second, third]: [&BlockBuffer; 3],
    combine: impl Fn(f64, f64, f64) -> f64,
) {
    let rows = out.iter_mut().zip(first.iter()).zip(second.iter()).zip(third.iter());
    dispatch!(get_simd_level(), _ => rows.for_each(|(((out, &first), &second), &third)| *out = combine(first, second, third)));
}
