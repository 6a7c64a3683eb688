//! Bayes' rule over a block: from log-densities to responsibilities, by log-sum-exp.

#![allow(clippy::needless_range_loop, reason = "one index runs through several arrays of registers")]

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::real::{Real, Vector};
use super::simd::{
    BlockBuffer, RowBuffer, exp, get_simd_level, ln, offsets, offsets_in, splat, take_logarithms,
};

/// A responsibility under e⁻³⁸ of a row's largest cannot change their sum, so it counts as zero.
/// Well separated components then skip most blocks.
pub const NEGLIGIBLE_LOG_RATIO: f64 = -38.0;

/// The same in single precision.
pub const SINGLE_NEGLIGIBLE_LOG_RATIO: f64 = -16.0;

/// The cut-off when the tiniest responsibilities matter. It still keeps subnormal numbers out of products.
pub const MIN_LOG_RATIO: f64 = -600.0;

/// The responsibilities of a block of rows.
pub struct Posterior<T = f64> {
    /// A buffer per component: its log-densities on the way in, and its responsibilities on the way out.
    pub buffers: Vec<RowBuffer<T>>,
    /// Whether a component has any responsibility in this block. If not, its buffer is stale.
    pub is_active: Vec<bool>,
    /// The components whose buffers hold log-densities, and those of them that are active.
    candidates: Vec<usize>,
    active: Vec<usize>,
    /// Each row's largest log-density, and the sum of its densities as a multiple of the largest.
    largest: RowBuffer<T>,
    totals: RowBuffer<T>,
}

impl<T: Real> Posterior<T> {
    pub fn new(components: usize) -> Self {
        let (buffers, is_active) = (vec![RowBuffer::ZERO; components], vec![false; components]);
        let (candidates, active) = ((0..components).collect(), Vec::with_capacity(components));
        Self { buffers, is_active, candidates, active, largest: RowBuffer::ZERO, totals: RowBuffer::ZERO }
    }

    /// Gives all but these components no responsibility in the next blocks, and ignores their buffers.
    pub fn restrict_to(&mut self, components: &[u16]) {
        self.candidates.clear();
        self.candidates.extend(components.iter().map(|&component| usize::from(component)));
    }

    /// Calls `visit` with each row, component and log ratio to the row's largest density that is above `cutoff`.
    pub fn visit_near(&mut self, len: usize, cutoff: f64, visit: impl FnMut(usize, usize, f64)) {
        dispatch!(get_simd_level(), simd => self.visit_near_with(simd, len, cutoff, visit));
    }

    #[inline(always)]
    fn visit_near_with<S: Simd>(
        &mut self,
        simd: S,
        len: usize,
        cutoff: f64,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        let padded_len = len.next_multiple_of(T::PADDING_ROWS);
        self.find_largest(simd, padded_len);
        for &component in &self.candidates {
            let buffer = &self.buffers[component];
            for offset in offsets_in::<T, S>(0..padded_len, 2) {
                if exceeds(simd, buffer, &self.largest, offset, cutoff) {
                    let ratios = (offset..len.min(offset + 2 * Vector::<T, S>::LEN))
                        .map(|row| (row, (buffer[row] - self.largest[row]).to_f64()));
                    ratios.filter(|own| own.1 > cutoff).for_each(|(row, ratio)| visit(row, component, ratio));
                }
            }
        }
    }

    /// Turns the log-densities into responsibilities, each multiplied by its row's weight.
    /// Returns the weighted sum of the rows' log-densities.
    pub fn normalize(&mut self, weights: &RowBuffer<T>, padded_len: usize, cutoff: f64) -> f64 {
        dispatch!(get_simd_level(), simd => self.normalize_with(simd, weights, padded_len, cutoff))
    }

    #[inline(always)]
    fn normalize_with<S: Simd>(
        &mut self,
        simd: S,
        weights: &RowBuffer<T>,
        padded_len: usize,
        cutoff: f64,
    ) -> f64 {
        let padded_len = padded_len.next_multiple_of(T::PADDING_ROWS);
        self.find_largest(simd, padded_len);
        self.find_active(simd, padded_len, cutoff);
        self.totals[..padded_len].fill(T::ZERO);
        for &component in &self.active {
            let buffer = &mut self.buffers[component];
            for offset in offsets_in::<T, S>(0..padded_len, 4) {
                let (mut values, largest) =
                    (buffer.load_four(simd, offset), self.largest.load_four(simd, offset));
                for v in 0..4 {
                    values[v] -= largest[v];
                }
                if self.active.len() > 1 {
                    values = exp::<T, S, 4>(simd, values, cutoff);
                } else {
                    // The only component is each row's likeliest, unless no component reaches the row.
                    let (zero, one) = (T::splat(simd, 0.0), T::splat(simd, 1.0));
                    for v in 0..4 {
                        values[v] = values[v].simd_eq(zero).select(one, zero);
                    }
                }
                buffer.store_four::<S>(offset, values);
                let totals = self.totals.load_four(simd, offset);
                for v in 0..4 {
                    values[v] += totals[v];
                }
                self.totals.store_four::<S>(offset, values);
            }
        }
        for offset in offsets_in::<T, S>(0..padded_len, 4) {
            let (mut totals, mut scales) =
                (self.totals.load_four(simd, offset), weights.load_four(simd, offset));
            for v in 0..4 {
                totals[v] = totals[v].max(T::ONE);
                scales[v] /= totals[v];
            }
            self.totals.store_four::<S>(offset, totals);
            for &component in &self.active {
                let buffer = &mut self.buffers[component];
                let mut responsibilities = buffer.load_four(simd, offset);
                for v in 0..4 {
                    responsibilities[v] *= scales[v];
                }
                buffer.store_four::<S>(offset, responsibilities);
            }
        }
        self.sum_log_densities(simd, weights, padded_len)
    }

    #[inline(always)]
    fn sum_log_densities<S: Simd>(&self, simd: S, weights: &RowBuffer<T>, padded_len: usize) -> f64 {
        let (zero, one) = (T::splat(simd, 0.0), T::splat(simd, 1.0));
        // Rows of weight 1 share one logarithm, of the product of their totals. Each is at most K + 1, so the 64 or
        // fewer in a product cannot overflow.
        let (mut sums, mut products) = ([splat(simd, 0.0); 2], [splat(simd, 1.0); 2]);
        let mut are_unweighted = zero.simd_eq(zero);
        for first in offsets_in::<T, S>(0..padded_len, 2) {
            for v in 0..2 {
                let offset = first + v * Vector::<T, S>::LEN;
                let weights = weights.load(simd, offset);
                for part in T::widen(weights * self.largest.load(simd, offset)) {
                    sums[v] += part;
                }
                for part in T::widen(weights.simd_eq(one).select(self.totals.load(simd, offset), one)) {
                    products[v] *= part;
                }
                are_unweighted &= weights.simd_eq(one) | weights.simd_eq(zero);
            }
        }
        let mut sum = sums[0] + sums[1];
        if are_unweighted.all_true() {
            return (sum + ln(simd, products[0]) + ln(simd, products[1])).reduce_sum();
        }
        for offset in offsets_in::<T, S>(0..padded_len, 1) {
            let totals = T::widen(self.totals.load(simd, offset));
            for (weights, totals) in T::widen(weights.load(simd, offset)).into_iter().zip(totals) {
                sum = weights.mul_add(ln(simd, totals), sum);
            }
        }
        sum.reduce_sum()
    }

    #[inline(always)]
    fn find_largest<S: Simd>(&mut self, simd: S, padded_len: usize) {
        for offset in offsets_in::<T, S>(0..padded_len, 4) {
            // Finite, so that a row which no component can reach gives zeros rather than NaN.
            let mut largest = [T::splat(simd, T::LOWEST_LOG_DENSITY); 4];
            for &component in &self.candidates {
                let values = self.buffers[component].load_four(simd, offset);
                for v in 0..4 {
                    largest[v] = values[v].max(largest[v]);
                }
            }
            self.largest.store_four::<S>(offset, largest);
        }
    }

    #[inline(always)]
    fn find_active<S: Simd>(&mut self, simd: S, padded_len: usize, cutoff: f64) {
        self.active.drain(..).for_each(|component| self.is_active[component] = false);
        for &component in &self.candidates {
            for offset in offsets_in::<T, S>(0..padded_len, 2) {
                if exceeds(simd, &self.buffers[component], &self.largest, offset, cutoff) {
                    self.is_active[component] = true;
                    self.active.push(component);
                    break;
                }
            }
        }
    }
}

impl Posterior {
    /// Each row's log-density under the whole mixture, after [`Self::normalize`].
    pub fn log_densities(&self, padded_len: usize) -> BlockBuffer {
        let mut logarithms = self.totals.clone();
        take_logarithms(&mut logarithms[..padded_len], 1.0);
        logarithms.iter_mut().zip(&self.largest[..padded_len]).for_each(|(log, largest)| *log += largest);
        logarithms
    }

    /// Leaves each row only to its likeliest component, the first if there is a tie.
    pub fn keep_likeliest(&mut self, padded_len: usize) {
        dispatch!(get_simd_level(), simd => self.keep_likeliest_with(simd, padded_len));
    }

    #[inline(always)]
    fn keep_likeliest_with<S: Simd>(&mut self, simd: S, padded_len: usize) {
        let never = splat(simd, f64::NEG_INFINITY);
        for offset in offsets::<S>(padded_len, 1) {
            let mut target = never;
            for buffer in &self.buffers {
                target = target.max(buffer.load(simd, offset));
            }
            for buffer in &mut self.buffers {
                let value = buffer.load(simd, offset);
                let wins = value.simd_eq(target);
                buffer.store::<S>(offset, wins.select(value, never));
                target = wins.select(splat(simd, f64::INFINITY), target);
            }
        }
    }

    /// Leaves one row only to one component.
    pub fn keep_only(&mut self, index: usize, is_kept: impl Fn(usize) -> bool) {
        let others = self.buffers.iter_mut().enumerate().filter(|&(component, _)| !is_kept(component));
        others.for_each(|(_, buffer)| buffer[index] = f64::NEG_INFINITY);
    }

    /// Σ responsibility × `values` over the block, after [`Self::normalize`]. A responsibility of 0 adds nothing,
    /// even to a value of −∞.
    pub fn compute_expectation(&self, values: &[BlockBuffer], padded_len: usize) -> f64 {
        dispatch!(get_simd_level(), simd => self.compute_expectation_with(simd, values, padded_len))
    }

    #[inline(always)]
    fn compute_expectation_with<S: Simd>(&self, simd: S, values: &[BlockBuffer], padded_len: usize) -> f64 {
        let mut sum = splat(simd, 0.0);
        for component in self.active.iter().copied().filter(|&component| component < values.len()) {
            for offset in offsets::<S>(padded_len, 1) {
                let responsibility = self.buffers[component].load(simd, offset);
                sum = responsibility
                    .simd_gt(0.0)
                    .select(responsibility.mul_add(values[component].load(simd, offset), sum), sum);
            }
        }
        sum.reduce_sum()
    }
}

/// Whether any of two vectors of `values` is above `largest` + `cutoff`.
#[inline(always)]
fn exceeds<T: Real, S: Simd>(
    simd: S,
    values: &RowBuffer<T>,
    largest: &RowBuffer<T>,
    offset: usize,
    cutoff: f64,
) -> bool {
    let next = offset + Vector::<T, S>::LEN;
    let first = values.load(simd, offset) - largest.load(simd, offset);
    first.max(values.load(simd, next) - largest.load(simd, next)).simd_gt(T::from_f64(cutoff)).any_true()
}
