//! Linear predictors over a block of rows, and the Newton step that fits their coefficients. Regressions and the
//! covariates of the mixing weights share them.
//!
//! The arithmetic is on standardised terms, so that a term's units and offset cost no digits. Stored coefficients
//! are in the data's units, with the intercept first.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use nalgebra::{DMatrix, DVector};

use super::rows::Block;
use crate::data::{Numbers, Term};
use crate::numeric::simd::{get_simd_level, has_nan, offsets, splat};
use crate::numeric::{BlockBuffer, dot_product};

/// The trust region of a step on the logit or the log scale, in standardised coefficients.
pub const MAX_LINK_STEP: f64 = 3.0;

/// The ridge, as a fraction of the curvature, that keeps a step finite when the rows do not determine it.
const RIDGE_FRACTION: f64 = 1e-11;

/// The linear predictor at the terms' means.
pub fn evaluate_at_means(terms: &[Term], coefficients: &[f64]) -> f64 {
    coefficients[0] + terms.iter().zip(&coefficients[1..]).map(|(term, slope)| slope * term.mean).sum::<f64>()
}

pub fn standardize_coefficients(terms: &[Term], coefficients: &[f64]) -> Vec<f64> {
    let slopes = terms.iter().zip(&coefficients[1..]).map(|(term, slope)| slope * term.deviation);
    [evaluate_at_means(terms, coefficients)].into_iter().chain(slopes).collect()
}

/// The inverse of [`standardize_coefficients`].
pub fn restore_coefficients(terms: &[Term], standardized: &[f64]) -> Vec<f64> {
    let slopes = terms.iter().zip(&standardized[1..]).map(|(term, slope)| slope / term.deviation);
    let mut coefficients: Vec<f64> = [0.0].into_iter().chain(slopes).collect();
    coefficients[0] = standardized[0] - evaluate_at_means(terms, &coefficients);
    coefficients
}

/// The standardised design matrix of a block, with the intercept's column first.
pub struct DesignBlock<'a> {
    terms: &'a [Term],
    columns: &'a [Numbers],
    buffers: Vec<BlockBuffer>,
    scratch: BlockBuffer,
    /// The block's rows that lack a term, by index. They are loaded at its mean.
    pub incomplete_rows: Vec<usize>,
    padded_len: usize,
}

impl<'a> DesignBlock<'a> {
    pub fn new(terms: &'a [Term], columns: &'a [Numbers]) -> Self {
        let buffers = vec![BlockBuffer::ONE; terms.len() + 1];
        Self {
            terms,
            columns,
            buffers,
            scratch: BlockBuffer::ZERO,
            incomplete_rows: Vec::new(),
            padded_len: 0,
        }
    }

    pub fn load(&mut self, block: &Block) {
        self.padded_len = block.padded_len();
        self.incomplete_rows.clear();
        for ((term, column), buffer) in self.terms.iter().zip(self.columns).zip(&mut self.buffers[1..]) {
            block.gather(column, term.mean, buffer);
            let (values, mean, factor) = (&mut buffer[..self.padded_len], term.mean, term.deviation.recip());
            dispatch!(get_simd_level(), _ => values.iter_mut().for_each(|value| *value = (*value - mean) * factor));
            replace_missing_values(values, &mut self.incomplete_rows);
        }
    }

    /// Writes each row's linear predictor for standardised `coefficients`.
    pub fn write_linear_predictor(&self, coefficients: &[f64], out: &mut BlockBuffer) {
        dispatch!(get_simd_level(), simd => self.write_linear_predictor_with(simd, coefficients, out));
    }

    #[inline(always)]
    fn write_linear_predictor_with<S: Simd>(&self, simd: S, coefficients: &[f64], out: &mut BlockBuffer) {
        for offset in offsets::<S>(self.padded_len, 4) {
            let mut sums = [splat(simd, coefficients[0]); 4];
            for (buffer, &slope) in self.buffers[1..].iter().zip(&coefficients[1..]) {
                for (sum, values) in sums.iter_mut().zip(buffer.load_four(simd, offset)) {
                    *sum = values.mul_add(slope, *sum);
                }
            }
            out.store_four::<S>(offset, sums);
        }
    }

    /// Adds Zᵀ `scores` to `gradient`.
    pub fn add_gradient(&self, scores: &BlockBuffer, gradient: &mut [f64]) {
        dispatch!(get_simd_level(), simd => for (sum, column) in gradient.iter_mut().zip(&self.buffers) {
            *sum += sum_products(simd, scores, column, self.padded_len);
        });
    }

    /// Adds the lower triangle of Zᵀ diag(`weights`) Z to the square of `matrix` whose first entry is at `corner`.
    pub fn add_curvature(
        &mut self,
        weights: &BlockBuffer,
        matrix: &mut DMatrix<f64>,
        corner: (usize, usize),
    ) {
        dispatch!(get_simd_level(), simd => self.add_curvature_with(simd, weights, matrix, corner));
    }

    #[inline(always)]
    fn add_curvature_with<S: Simd>(
        &mut self,
        simd: S,
        weights: &BlockBuffer,
        matrix: &mut DMatrix<f64>,
        (top, left): (usize, usize),
    ) {
        for (i, column) in self.buffers.iter().enumerate() {
            for offset in offsets::<S>(self.padded_len, 1) {
                self.scratch.store::<S>(offset, weights.load(simd, offset) * column.load(simd, offset));
            }
            for (j, other) in self.buffers[..=i].iter().enumerate() {
                matrix[(top + i, left + j)] += sum_products(simd, &self.scratch, other, self.padded_len);
            }
        }
    }
}

/// Replaces each NaN by 0, and appends its index to `indices`.
pub fn replace_missing_values(values: &mut [f64], indices: &mut Vec<usize>) {
    if has_nan(values) {
        for (index, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            *value = 0.0;
            indices.push(index);
        }
    }
}

/// A dot product in four chains, since one would wait on each addition.
#[inline(always)]
fn sum_products<S: Simd>(simd: S, first: &BlockBuffer, second: &BlockBuffer, padded_len: usize) -> f64 {
    let mut sums = [splat(simd, 0.0); 4];
    for offset in offsets::<S>(padded_len, 4) {
        let (first, second) = (first.load_four(simd, offset), second.load_four(simd, offset));
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = first[index].mul_add(second[index], *sum);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
}

/// Q as a quadratic function of standardised coefficients, about those of the E-step.
#[derive(Debug, Clone)]
pub struct NewtonSystem {
    pub origin: Vec<f64>,
    pub gradient: Vec<f64>,
    /// The negated Hessian. Only its lower triangle is read.
    pub curvature: DMatrix<f64>,
    /// No coefficient moves further than this in one step.
    max_step: f64,
    /// The fraction of the step to take.
    pub step_fraction: f64,
}

impl NewtonSystem {
    pub fn new(origin: Vec<f64>, max_step: f64) -> Self {
        let size = origin.len();
        Self {
            origin,
            gradient: vec![0.0; size],
            curvature: DMatrix::zeros(size, size),
            max_step,
            step_fraction: 1.0,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.gradient.iter_mut().zip(&other.gradient).for_each(|(sum, term)| *sum += term);
        self.curvature += &other.curvature;
    }

    /// The coefficients after `step_fraction` of the Newton step.
    pub fn solve(&self) -> Vec<f64> {
        let (mut matrix, gradient) = (self.curvature.clone(), DVector::from_column_slice(&self.gradient));
        let largest =
            (0..gradient.len()).map(|j| matrix[(j, j)]).fold(gradient.amax() / self.max_step, f64::max);
        (0..gradient.len()).for_each(|j| matrix[(j, j)] += RIDGE_FRACTION * largest);
        let step =
            matrix.cholesky().map(|factor| factor.solve(&gradient)).filter(|step| step.sum().is_finite());
        let Some(step) = step else { return self.origin.clone() };
        let fraction = self.step_fraction * (self.max_step / step.amax()).min(1.0);
        self.origin.iter().zip(&step).map(|(origin, step)| origin + fraction * step).collect()
    }

    /// How much higher the quadratic is at `point` than at the origin.
    pub fn compute_gain(&self, point: &[f64]) -> f64 {
        let step: Vec<f64> = point.iter().zip(&self.origin).map(|(point, origin)| point - origin).collect();
        let sum_row = |i: usize| {
            (0..i).map(|j| self.curvature[(i, j)] * step[j]).sum::<f64>()
                + 0.5 * self.curvature[(i, i)] * step[i]
        };
        dot_product(&step, &self.gradient) - (0..step.len()).map(|i| step[i] * sum_row(i)).sum::<f64>()
    }

    /// About 1 / standard error for each coefficient, at a dispersion of 1.
    pub fn list_precisions(&self) -> impl Iterator<Item = f64> {
        (0..self.origin.len()).map(|j| self.curvature[(j, j)].sqrt())
    }

    /// Moves the maximum to the coefficients at the front of `values`, and takes them off.
    pub fn unflatten(&mut self, values: &mut &[f64]) {
        let (maximum, rest) = values.split_at(self.origin.len());
        self.origin.copy_from_slice(maximum);
        self.gradient.fill(0.0);
        *values = rest;
    }
}
