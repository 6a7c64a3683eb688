//! A regression's part of a pass, and the statistics that it leaves.

use std::f64::consts::TAU;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use statrs::function::factorial::ln_factorial;

use super::link::{Link, MAX_LINEAR_PREDICTOR};
use crate::data::{Numbers, Term};
use crate::family::design::{DesignBlock, MAX_LINK_STEP, NewtonSystem, replace_missing_values};
use crate::family::rows::Block;
use crate::family::traits::{Kernel, Statistics};
use crate::numeric::simd::{dot, exp, get_simd_level, ln, offsets, splat};
use crate::numeric::{BlockBuffer, MIN_LOG_RATIO};

#[derive(Debug, Clone, PartialEq)]
pub struct RegressionParameters {
    /// The intercept, then a slope for each term.
    pub coefficients: Vec<f64>,
    /// The residual variance of a Gaussian, and otherwise 1.
    pub dispersion: f64,
}

#[derive(Debug, Clone)]
pub struct RegressionStatistics {
    pub count: f64,
    /// For a Gaussian, the normal equations, which one step solves.
    pub system: NewtonSystem,
    /// For a Gaussian, the sum of the squared residuals at the system's origin.
    pub squared_residuals: Option<f64>,
}

impl RegressionStatistics {
    /// The best dispersion for standardised `coefficients`.
    pub fn estimate_dispersion(&self, coefficients: &[f64]) -> f64 {
        self.squared_residuals.map_or(1.0, |sum| {
            // What is left after the subtraction is not known to more digits than this.
            ((sum - 2.0 * self.system.compute_gain(coefficients)).max(1e-13 * sum) / self.count).max(1e-300)
        })
    }
}

impl Statistics for RegressionStatistics {
    fn get_count(&self) -> f64 {
        self.count
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.system.merge(&other.system);
        self.squared_residuals =
            self.squared_residuals.zip(other.squared_residuals).map(|(own, other)| own + other);
    }

    fn flatten(&self, values: &mut Vec<f64>) {
        let coefficients = self.system.solve();
        values.extend(&coefficients);
        values.push(self.estimate_dispersion(&coefficients).ln());
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        let deviation = self.estimate_dispersion(&self.system.origin).sqrt();
        precisions.extend(self.system.list_precisions().map(|precision| precision / deviation));
        precisions.push((self.count / 2.0).sqrt());
    }

    fn unflatten(&mut self, count: f64, values: &mut &[f64]) {
        self.count = count;
        self.system.unflatten(values);
        let log_dispersion = values.split_off_first().copied().unwrap_or(f64::NAN);
        self.squared_residuals = self.squared_residuals.map(|_| count * log_dispersion.exp());
    }
}

pub struct RegressionKernel<'a> {
    link: Link,
    /// With standardised coefficients.
    components: &'a [RegressionParameters],
    design: DesignBlock<'a>,
    response_column: &'a [f64],
    responses: BlockBuffer,
    /// −ln y! for a Poisson response.
    shared: BlockBuffer,
    /// For each component, the mean of each row's response.
    means: Vec<BlockBuffer>,
    scratch: [BlockBuffer; 3],
    statistics: Vec<RegressionStatistics>,
}

impl<'a> RegressionKernel<'a> {
    pub fn new(
        link: Link,
        terms: &'a [Term],
        components: &'a [RegressionParameters],
        columns: &'a [Numbers],
    ) -> Self {
        let max_step = if link == Link::Identity { f64::INFINITY } else { MAX_LINK_STEP };
        let create_statistics = |component: &RegressionParameters| RegressionStatistics {
            count: 0.0,
            system: NewtonSystem::new(component.coefficients.clone(), max_step),
            squared_residuals: (link == Link::Identity).then_some(0.0),
        };
        Self {
            link,
            components,
            design: DesignBlock::new(terms, columns),
            response_column: &columns[terms.len()],
            responses: BlockBuffer::ZERO,
            shared: BlockBuffer::ZERO,
            means: vec![BlockBuffer::ZERO; components.len()],
            scratch: [BlockBuffer::ZERO; 3],
            statistics: components.iter().map(create_statistics).collect(),
        }
    }

    /// Writes one component's log-densities, and turns its linear predictors into means.
    #[inline(always)]
    fn evaluate_with<S: Simd>(
        &mut self,
        simd: S,
        index: usize,
        log_weight: f64,
        padded_len: usize,
        out: &mut BlockBuffer,
    ) {
        let (means, variance) = (&mut self.means[index], self.components[index].dispersion);
        let (constant, factor) = (log_weight - 0.5 * (TAU * variance).ln(), -0.5 / variance);
        for offset in offsets::<S>(padded_len, 1) {
            let (linear, response) = (means.load(simd, offset), self.responses.load(simd, offset));
            let bounded = linear.max(-MAX_LINEAR_PREDICTOR).min(MAX_LINEAR_PREDICTOR);
            let (mean, log_density) = match self.link {
                Link::Identity => {
                    (linear, ((response - linear) * (response - linear) * factor).max(-1e200) + constant)
                }
                Link::Log => {
                    let [mean] = exp::<f64, S, 1>(simd, [bounded], MIN_LOG_RATIO);
                    (mean, response * bounded - mean + log_weight)
                }
                Link::Logit => {
                    let [odds] = exp::<f64, S, 1>(simd, [-bounded.abs()], MIN_LOG_RATIO);
                    let mean = bounded.simd_gt(0.0).select(splat(simd, 1.0), odds) / (odds + 1.0);
                    (mean, response * bounded - bounded.max(0.0) - ln(simd, odds + 1.0) + log_weight)
                }
            };
            means.store::<S>(offset, mean);
            out.store::<S>(offset, log_density);
        }
    }

    /// Writes each row's residual, its score and its weight in the curvature.
    #[inline(always)]
    fn differentiate_with<S: Simd>(
        &mut self,
        simd: S,
        index: usize,
        responsibilities: &BlockBuffer,
        padded_len: usize,
    ) {
        let [residuals, scores, weights] = &mut self.scratch;
        for offset in offsets::<S>(padded_len, 1) {
            let (mean, responsibility) =
                (self.means[index].load(simd, offset), responsibilities.load(simd, offset));
            let residual = self.responses.load(simd, offset) - mean;
            let weight = match self.link {
                Link::Identity => responsibility,
                Link::Log => responsibility * mean,
                Link::Logit => responsibility * (mean - mean * mean),
            };
            residuals.store::<S>(offset, residual);
            scores.store::<S>(offset, responsibility * residual);
            weights.store::<S>(offset, weight);
        }
    }
}

impl Kernel for RegressionKernel<'_> {
    type Statistics = RegressionStatistics;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        let padded_len = block.padded_len();
        self.design.load(block);
        block.gather(self.response_column, 0.0, &mut self.responses);
        replace_missing_values(&mut self.responses[..padded_len], &mut self.design.incomplete_rows);
        if self.link == Link::Log {
            self.design.incomplete_rows.iter().for_each(|&row| self.responses[row] = 0.0);
            let pairs = self.shared.iter_mut().zip(&self.responses[..padded_len]);
            pairs.for_each(|(term, &count)| *term = -compute_log_factorial(count));
        }
        for (index, (out, &log_weight)) in out.iter_mut().zip(offsets).enumerate() {
            self.design.write_linear_predictor(&self.components[index].coefficients, &mut self.means[index]);
            dispatch!(get_simd_level(), simd => self.evaluate_with(simd, index, log_weight, padded_len, out));
            // Such a row says nothing about its component.
            self.design.incomplete_rows.iter().for_each(|&row| out[row] = log_weight);
        }
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        (self.link == Link::Log).then_some(&self.shared)
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        let padded_len = block.padded_len();
        for (index, responsibilities) in
            responsibilities.iter().enumerate().filter(|&(index, _)| is_active[index])
        {
            // An incomplete row is a step of a sequence, but says nothing about the parameters.
            let masked = (!self.design.incomplete_rows.is_empty()).then(|| {
                let mut masked = responsibilities.clone();
                self.design.incomplete_rows.iter().for_each(|&row| masked[row] = 0.0);
                masked
            });
            let responsibilities = masked.as_ref().unwrap_or(responsibilities);
            dispatch!(get_simd_level(), simd => self.differentiate_with(simd, index, responsibilities, padded_len));
            let ([residuals, scores, weights], statistics) = (&self.scratch, &mut self.statistics[index]);
            statistics.count += dot(responsibilities, &BlockBuffer::ONE, padded_len);
            statistics
                .squared_residuals
                .iter_mut()
                .for_each(|sum| *sum += dot(residuals, scores, padded_len));
            self.design.add_gradient(scores, &mut statistics.system.gradient);
            self.design.add_curvature(weights, &mut statistics.system.curvature, (0, 0));
        }
    }

    fn finish(self) -> Vec<RegressionStatistics> {
        self.statistics
    }
}

/// ln y!, from a table for the common counts, since a logarithm for each row would double the cost of a pass.
fn compute_log_factorial(count: f64) -> f64 {
    static TABLE: std::sync::LazyLock<Vec<f64>> =
        std::sync::LazyLock::new(|| (0..1024).map(ln_factorial).collect());
    TABLE.get(count as usize).copied().unwrap_or_else(|| ln_factorial(count as u64))
}
