//! The squared Mahalanobis distances of a block of rows from one Gaussian.

#![allow(clippy::needless_range_loop, reason = "indices into register tiles read as the formulas do")]

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use nalgebra::DMatrix;

use crate::numeric::simd::{get_simd_level, has_32_registers, offsets, offsets_in, splat};
use crate::numeric::{BlockBuffer, Real, RowBuffer, Vector};

/// A matrix W with |W(x − μ)|² the squared Mahalanobis distance.
pub struct Whitener<T = f64> {
    form: Form,
    /// The diagonal of W, or all its rows.
    entries: Vec<T>,
    /// μ, or Wμ negated if the form is fused.
    shifts: Vec<T>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Diagonal,
    /// A diagonal that saves an instruction in three, where no digit that matters is lost by it.
    Fused,
    LowerTriangle,
}

impl Whitener {
    pub fn from_variances(mean: &[f64], variances: &[f64]) -> Self {
        Self::new(variances.iter().map(|variance| variance.sqrt().recip()).collect(), mean.to_vec())
    }

    pub fn from_triangle(mean: &[f64], mut lower: DMatrix<f64>) -> Self {
        lower.transpose_mut();
        Self::new(lower.data.into(), mean.to_vec())
    }

    /// The same W in single precision, about another mean, and what its rounding adds to ln|W|.
    pub fn to_single_precision(&self, mean: Vec<f32>) -> (Whitener<f32>, f64) {
        let entries = self.entries.iter().map(|&entry| entry as f32).collect();
        let rounding = self.list_diagonal().map(|entry| f64::from(entry as f32) / entry - 1.0).sum();
        (Whitener::new(entries, mean), rounding)
    }

    /// tr(WᵀW D) for the diagonal matrix D of `variances`; 0 if there are none.
    pub fn compute_trace(&self, variances: &[f64]) -> f64 {
        self.entries
            .iter()
            .zip(variances.iter().cycle())
            .map(|(entry, variance)| entry * entry * variance)
            .sum()
    }

    /// The reciprocal of each column's standard deviation, given the columns before it.
    pub fn list_diagonal(&self) -> impl Iterator<Item = f64> {
        let stride = if self.form == Form::LowerTriangle { self.shifts.len() + 1 } else { 1 };
        self.entries.iter().copied().step_by(stride)
    }
}

impl<T: Real> Whitener<T> {
    fn new(entries: Vec<T>, mut shifts: Vec<T>) -> Self {
        let form = if entries.len() > shifts.len() {
            Form::LowerTriangle
        } else if shifts.iter().zip(&entries).all(|(&mean, &scale)| (mean * scale).to_f64().abs() < 1e3) {
            shifts.iter_mut().zip(&entries).for_each(|(shift, &scale)| *shift *= -scale);
            Form::Fused
        } else {
            Form::Diagonal
        };
        Self { form, entries, shifts }
    }

    /// Writes `constant` − ½|W(x − μ)|² for each row.
    pub fn write_log_densities(
        &self,
        x: &[RowBuffer<T>],
        constant: f64,
        rows: Range<usize>,
        out: &mut RowBuffer<T>,
    ) {
        dispatch!(get_simd_level(), simd => self.write_log_densities_with(simd, x, constant, rows, out));
    }

    #[inline(always)]
    fn write_log_densities_with<S: Simd>(
        &self,
        simd: S,
        x: &[RowBuffer<T>],
        constant: f64,
        rows: Range<usize>,
        out: &mut RowBuffer<T>,
    ) {
        // The sums start from what makes up for the rounding of `constant`, or every row would err the same way.
        let rounded = T::from_f64(constant);
        let initial =
            T::splat(simd, if constant.is_finite() { 2.0 * (rounded.to_f64() - constant) } else { 0.0 });
        macro_rules! write_rows {
            ($add_squares:ident $(, $parameter:literal)?) => {
                for offset in offsets_in::<T, S>(rows, 4) {
                    let mut squares = [initial; 4];
                    self.$add_squares::<S, $($parameter)?>(simd, x, offset, &mut squares);
                    for v in 0..4 {
                        squares[v] = squares[v].mul_add(T::from_f64(-0.5), rounded);
                    }
                    out.store_four::<S>(offset, squares);
                }
            };
        }
        match self.form {
            Form::Diagonal => write_rows!(add_diagonal_squares, false),
            Form::Fused => write_rows!(add_diagonal_squares, true),
            Form::LowerTriangle => write_rows!(add_triangle_squares),
        }
    }

    #[inline(always)]
    fn add_diagonal_squares<S: Simd, const FUSED: bool>(
        &self,
        simd: S,
        x: &[RowBuffer<T>],
        offset: usize,
        squares: &mut [Vector<T, S>; 4],
    ) {
        for ((buffer, &shift), &scale) in x.iter().zip(&self.shifts).zip(&self.entries) {
            let values = buffer.load_four(simd, offset);
            for v in 0..4 {
                let z = if FUSED { values[v].mul_add(scale, shift) } else { (values[v] - shift) * scale };
                squares[v] = z.mul_add(z, squares[v]);
            }
        }
    }

    /// Takes the rows of W in tiles whose sums stay in registers.
    #[inline(always)]
    fn add_triangle_squares<S: Simd>(
        &self,
        simd: S,
        x: &[RowBuffer<T>],
        offset: usize,
        squares: &mut [Vector<T, S>; 4],
    ) {
        let mut top = 0;
        while has_32_registers::<S>() && top + 4 <= x.len() {
            self.add_tile_squares::<S, 4>(simd, x, top, offset, squares);
            top += 4;
        }
        while top + 2 <= x.len() {
            self.add_tile_squares::<S, 2>(simd, x, top, offset, squares);
            top += 2;
        }
        if top < x.len() {
            self.add_tile_squares::<S, 1>(simd, x, top, offset, squares);
        }
    }

    /// Adds the squares of entries `top..top + R` of W(μ − x). That order lets the subtraction read x from memory.
    #[inline(always)]
    fn add_tile_squares<S: Simd, const R: usize>(
        &self,
        simd: S,
        x: &[RowBuffer<T>],
        top: usize,
        offset: usize,
        squares: &mut [Vector<T, S>; 4],
    ) {
        let w: [&[T]; R] = std::array::from_fn(|i| &self.entries[(top + i) * x.len()..][..top + R]);
        let (x, mean) = (&x[..top + R], &self.shifts[..top + R]);
        let mut z = [[T::splat(simd, 0.0); 4]; R];
        for j in 0..top {
            for v in 0..4 {
                let centered =
                    Vector::<T, S>::splat(simd, mean[j]) - x[j].load(simd, offset + v * Vector::<T, S>::LEN);
                for i in 0..R {
                    z[i][v] = centered.mul_add(w[i][j], z[i][v]);
                }
            }
        }
        for j in 0..R {
            for v in 0..4 {
                let centered = Vector::<T, S>::splat(simd, mean[top + j])
                    - x[top + j].load(simd, offset + v * Vector::<T, S>::LEN);
                for i in j..R {
                    z[i][v] = centered.mul_add(w[i][top + j], z[i][v]);
                }
                squares[v] = z[j][v].mul_add(z[j][v], squares[v]);
            }
        }
    }
}

/// Writes Σⱼ coefficientⱼ·(xⱼ − μⱼ) for each row.
pub fn combine_columns(
    x: &[BlockBuffer],
    mean: &[f64],
    coefficients: &[f64],
    padded_len: usize,
    out: &mut BlockBuffer,
) {
    dispatch!(get_simd_level(), simd => combine_columns_with(simd, x, mean, coefficients, padded_len, out));
}

#[inline(always)]
fn combine_columns_with<S: Simd>(
    simd: S,
    x: &[BlockBuffer],
    mean: &[f64],
    coefficients: &[f64],
    padded_len: usize,
    out: &mut BlockBuffer,
) {
    for offset in offsets::<S>(padded_len, 4) {
        let mut sums = [splat(simd, 0.0); 4];
        for ((buffer, &mean), &coefficient) in x.iter().zip(mean).zip(coefficients) {
            for v in 0..4 {
                sums[v] = (buffer.load(simd, offset + v * S::f64s::LEN) - mean).mul_add(coefficient, sums[v]);
            }
        }
        for v in 0..4 {
            out.store::<S>(offset + v * S::f64s::LEN, sums[v]);
        }
    }
}
