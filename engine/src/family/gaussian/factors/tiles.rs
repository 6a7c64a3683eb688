//! The vector arithmetic of factors over a block: projections of rows, and sums of products.

#![allow(clippy::needless_range_loop, reason = "indices into register tiles read as the formulas do")]

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::numeric::simd::{BlockBuffer, get_simd_level, offsets, offsets_in, splat};

/// Factors are taken this many at a time, so that their sums stay in registers.
pub const TILE: usize = 4;

/// The lanes of the widest vector.
const MAX_LANES: usize = 8;

/// Writes Σⱼ coefficientⱼ·(xⱼ − μⱼ) for each factor. `tiles` has, for each tile of `out`, an element for each column.
pub fn project_rows(
    x: &[BlockBuffer],
    mean: &[f64],
    tiles: &[[f64; TILE]],
    rows: Range<usize>,
    out: &mut [BlockBuffer],
) {
    dispatch!(get_simd_level(), simd => project_rows_with(simd, x, mean, tiles, rows, out));
}

#[inline(always)]
fn project_rows_with<S: Simd>(
    simd: S,
    x: &[BlockBuffer],
    mean: &[f64],
    tiles: &[[f64; TILE]],
    rows: Range<usize>,
    out: &mut [BlockBuffer],
) {
    for offset in offsets_in::<f64, S>(rows, 2) {
        for (tile, out) in tiles.chunks_exact(x.len()).zip(out.chunks_exact_mut(TILE)) {
            let mut sums = [[splat(simd, 0.0); 2]; TILE];
            for ((buffer, &mean), coefficients) in x.iter().zip(mean).zip(tile) {
                for v in 0..2 {
                    let centered = buffer.load(simd, offset + v * S::f64s::LEN) - mean;
                    for i in 0..TILE {
                        sums[i][v] = centered.mul_add(coefficients[i], sums[i][v]);
                    }
                }
            }
            for i in 0..TILE {
                for v in 0..2 {
                    out[i].store::<S>(offset + v * S::f64s::LEN, sums[i][v]);
                }
            }
        }
    }
}

/// The rows of a block that one component has a responsibility for. On wide data a row nearly always belongs to
/// one component, so packing these rows together makes the statistics K times cheaper.
pub struct PackedRows {
    indices: Vec<usize>,
    weights: BlockBuffer,
    /// Each factor's scores times the weights, in whole tiles.
    weighted_scores: Vec<BlockBuffer>,
    centered: BlockBuffer,
}

impl PackedRows {
    pub fn new() -> Self {
        let (weights, centered) = (BlockBuffer::ZERO, BlockBuffer::ZERO);
        Self { indices: Vec::new(), weights, weighted_scores: Vec::new(), centered }
    }

    /// Packs the rows whose responsibility is positive, and returns the sum of those.
    pub fn pack(&mut self, responsibilities: &[f64], scores: &[BlockBuffer]) -> f64 {
        self.indices.clear();
        self.indices.extend((0..responsibilities.len()).filter(|&row| responsibilities[row] > 0.0));
        let count = self.indices.len();
        self.weights.iter_mut().zip(&self.indices).for_each(|(weight, &row)| *weight = responsibilities[row]);
        self.weights[count..count + MAX_LANES].fill(0.0);
        self.weighted_scores.resize(scores.len(), BlockBuffer::ZERO);
        for (weighted, scores) in self.weighted_scores.iter_mut().zip(scores) {
            for (slot, &row) in weighted.iter_mut().zip(&self.indices) {
                *slot = responsibilities[row] * scores[row];
            }
            weighted[count..count + MAX_LANES].fill(0.0);
        }
        self.weights[..count].iter().sum()
    }

    /// For each column, with δ its deviation from `origins`, adds Σwδ, Σwδ² and each factor's Σwδ·score to its
    /// part of `sums`.
    pub fn add_sums(&mut self, columns: &[BlockBuffer], origins: &[f64], sums: &mut [f64]) {
        dispatch!(get_simd_level(), simd => self.add_sums_with(simd, columns, origins, sums));
    }

    #[inline(always)]
    fn add_sums_with<S: Simd>(
        &mut self,
        simd: S,
        columns: &[BlockBuffer],
        origins: &[f64],
        sums: &mut [f64],
    ) {
        let (padded_len, zero) = (self.indices.len().next_multiple_of(S::f64s::LEN), splat(simd, 0.0));
        let sums = sums.chunks_exact_mut(2 + self.weighted_scores.len());
        for ((column, &origin), sums) in columns.iter().zip(origins).zip(sums) {
            for (slot, &row) in self.centered.iter_mut().zip(&self.indices) {
                *slot = column[row] - origin;
            }
            let (mut first, mut second) = (zero, zero);
            for offset in offsets::<S>(padded_len, 1) {
                let centered = self.centered.load(simd, offset);
                let weighted = centered * self.weights.load(simd, offset);
                first += weighted;
                second = weighted.mul_add(centered, second);
            }
            sums[0] += first.reduce_sum();
            sums[1] += second.reduce_sum();
            for (tile, sums) in self.weighted_scores.chunks_exact(TILE).zip(sums[2..].chunks_exact_mut(TILE))
            {
                let mut products = [zero; TILE];
                for offset in offsets::<S>(padded_len, 1) {
                    let centered = self.centered.load(simd, offset);
                    for i in 0..TILE {
                        products[i] = centered.mul_add(tile[i].load(simd, offset), products[i]);
                    }
                }
                for i in 0..TILE {
                    sums[i] += products[i].reduce_sum();
                }
            }
        }
    }
}
