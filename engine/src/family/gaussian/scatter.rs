//! The weighted moments of a block of rows about one point, in tiles of columns whose sums stay in registers.

#![allow(clippy::needless_range_loop, reason = "indices into register tiles read as the formulas do")]

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::numeric::simd::{get_simd_level, has_32_registers, offsets_in};
use crate::numeric::{Moments, Real, RowBuffer, Vector};

const TILE: usize = 4;

/// The tile of a full covariance with more than [`TILE`] columns, where there are only 16 registers.
const NARROW_TILE: usize = 3;

/// Room for the centered columns, and for one tile of them times the responsibilities.
pub struct ScatterWorkspace<T = f64> {
    centered: Vec<RowBuffer<T>>,
    weighted: Vec<RowBuffer<T>>,
}

/// One component's view of a block.
#[derive(Clone, Copy)]
pub struct WeightedBlock<'a, T> {
    pub x: &'a [RowBuffer<T>],
    pub weights: &'a RowBuffer<T>,
    pub origin: &'a [T],
    pub padded_len: usize,
}

impl<T: Real> ScatterWorkspace<T> {
    pub fn new(columns: usize, diagonal: bool) -> Self {
        let (centered, weighted) = if diagonal || columns <= TILE { (0, 0) } else { (columns, TILE) };
        Self { centered: vec![RowBuffer::ZERO; centered], weighted: vec![RowBuffer::ZERO; weighted] }
    }

    /// Adds Σr to `sums.weight`, Σr(x − μ) to `sums.mean` and Σr(x − μ)(x − μ)ᵀ to the diagonal or the
    /// upper triangle of `sums.covariance`, for some `columns`. Only a diagonal may be taken in parts.
    pub fn add_block(&mut self, block: WeightedBlock<T>, columns: Range<usize>, sums: &mut Moments) {
        dispatch!(get_simd_level(), simd => self.add_with(simd, block, columns, sums));
    }

    #[inline(always)]
    fn add_with<S: Simd>(
        &mut self,
        simd: S,
        block: WeightedBlock<T>,
        columns: Range<usize>,
        sums: &mut Moments,
    ) {
        let d = block.x.len();
        let tile = if has_32_registers::<S>() || self.centered.is_empty() { TILE } else { NARROW_TILE };
        for top in columns.step_by(tile) {
            match (d - top).min(tile) {
                1 => self.add_tile_row::<S, 1>(simd, block, top, sums),
                2 => self.add_tile_row::<S, 2>(simd, block, top, sums),
                3 => self.add_tile_row::<S, 3>(simd, block, top, sums),
                _ => self.add_tile_row::<S, TILE>(simd, block, top, sums),
            }
        }
    }

    #[inline(always)]
    fn add_tile_row<S: Simd, const R: usize>(
        &mut self,
        simd: S,
        block: WeightedBlock<T>,
        top: usize,
        sums: &mut Moments,
    ) {
        if sums.covariance.is_diagonal() {
            self.add_own_tile::<S, R, false, false>(simd, block, top, sums);
        } else if self.centered.is_empty() {
            self.add_own_tile::<S, R, true, false>(simd, block, top, sums);
        } else if has_32_registers::<S>() || R <= NARROW_TILE {
            self.add_own_tile::<S, R, true, true>(simd, block, top, sums);
            if has_32_registers::<S>() {
                self.add_earlier_tiles::<S, R, TILE>(simd, block, top, sums);
            } else {
                self.add_earlier_tiles::<S, R, NARROW_TILE>(simd, block, top, sums);
            }
        }
    }

    /// The tile on the diagonal. `KEEP` saves its columns for the tiles off the diagonal.
    #[inline(always)]
    fn add_own_tile<S: Simd, const R: usize, const FULL: bool, const KEEP: bool>(
        &mut self,
        simd: S,
        block: WeightedBlock<T>,
        top: usize,
        sums: &mut Moments,
    ) {
        let (x, mean) = (&block.x[top..top + R], &block.origin[top..top + R]);
        let (kept, kept_weighted) = if KEEP {
            (&mut self.centered[top..top + R], &mut self.weighted[..R])
        } else {
            Default::default()
        };
        let zero = T::splat(simd, 0.0);
        let mean: [_; R] = std::array::from_fn(|i| Vector::<T, S>::splat(simd, mean[i]));
        let (mut count, mut first, mut second) = (zero, [zero; R], [[zero; R]; R]);
        for offset in offsets_in::<T, S>(0..block.padded_len, 1) {
            let weights = block.weights.load(simd, offset);
            count += weights;
            let mut centered = [zero; R];
            for i in 0..R {
                // μ − x lets the subtraction read x from memory.
                centered[i] = mean[i] - x[i].load(simd, offset);
                let weighted = centered[i] * weights;
                first[i] += weighted;
                for j in if FULL { 0 } else { i }..=i {
                    second[i][j] = weighted.mul_add(centered[j], second[i][j]);
                }
                if KEEP {
                    kept[i].store::<S>(offset, centered[i]);
                    kept_weighted[i].store::<S>(offset, weighted);
                }
            }
        }
        if top == 0 {
            sums.weight += count.reduce_sum().to_f64();
        }
        for i in 0..R {
            sums.mean[top + i] -= first[i].reduce_sum().to_f64();
            let row = if FULL { (top + i) * block.x.len() } else { 0 };
            for j in if FULL { 0 } else { i }..=i {
                sums.covariance.entries_mut()[row + top + j] += second[i][j].reduce_sum().to_f64();
            }
        }
    }

    #[inline(always)]
    fn add_earlier_tiles<S: Simd, const R: usize, const C: usize>(
        &self,
        simd: S,
        block: WeightedBlock<T>,
        top: usize,
        sums: &mut Moments,
    ) {
        let weighted = &self.weighted[..R];
        for (tile, centered) in self.centered[..top].chunks_exact(C).enumerate() {
            let mut second = [[T::splat(simd, 0.0); C]; R];
            for offset in offsets_in::<T, S>(0..block.padded_len, 1) {
                for i in 0..R {
                    let weighted = weighted[i].load(simd, offset);
                    for j in 0..C {
                        second[i][j] = weighted.mul_add(centered[j].load(simd, offset), second[i][j]);
                    }
                }
            }
            for i in 0..R {
                let row = &mut sums.covariance.entries_mut()[(top + i) * block.x.len() + tile * C..][..C];
                for j in 0..C {
                    row[j] += second[i][j].reduce_sum().to_f64();
                }
            }
        }
    }
}
