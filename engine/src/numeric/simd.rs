//! The unit of vector work: a block of rows, one row per SIMD lane, with `exp` and `ln` over it.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Deref, DerefMut, Range};
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::real::{Real, Vector};

/// The rows in a block: enough to hide each block's fixed costs, few enough to stay in cache.
pub const BLOCK_ROWS: usize = 256;

pub const PADDING_ROWS: usize = f64::PADDING_ROWS;

/// The slack lets the compiler drop bounds checks, and keeps neighbouring buffers in different cache sets.
const BUFFER_LEN: usize = BLOCK_ROWS + PADDING_ROWS + 8;

/// One number for each row of a block.
#[derive(Debug, Clone)]
#[repr(C, align(64))]
pub struct RowBuffer<T>([T; BUFFER_LEN]);

pub type BlockBuffer = RowBuffer<f64>;

impl<T: Real> RowBuffer<T> {
    pub const ZERO: Self = Self([T::ZERO; BUFFER_LEN]);
    pub const ONE: Self = Self([T::ONE; BUFFER_LEN]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, offset: usize) -> Vector<T, S> {
        Vector::<T, S>::from_slice(simd, &self.0[offset..offset + Vector::<T, S>::LEN])
    }

    #[inline(always)]
    pub fn load_four<S: Simd>(&self, simd: S, offset: usize) -> [Vector<T, S>; 4] {
        let step = Vector::<T, S>::LEN;
        [
            self.load(simd, offset),
            self.load(simd, offset + step),
            self.load(simd, offset + 2 * step),
            self.load(simd, offset + 3 * step),
        ]
    }

    #[inline(always)]
    pub fn store_four<S: Simd>(&mut self, offset: usize, vectors: [Vector<T, S>; 4]) {
        for (v, vector) in vectors.into_iter().enumerate() {
            self.store::<S>(offset + v * Vector::<T, S>::LEN, vector);
        }
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, offset: usize, vector: Vector<T, S>) {
        vector.store_slice(&mut self.0[offset..offset + Vector::<T, S>::LEN]);
    }
}

impl RowBuffer<f32> {
    /// Rounds `values` less `center`, and pads them with zeros. Returns whether they are all numbers.
    pub fn round_from(&mut self, values: impl ExactSizeIterator<Item = f64>, center: f64) -> bool {
        let len = values.len();
        self[len..len.next_multiple_of(f32::PADDING_ROWS)].fill(0.0);
        // The compiler vectorises this loop, at the level that it is dispatched to.
        dispatch!(get_simd_level(), _simd => {
            let mut has_nan = false;
            for (rounded, value) in self.0.iter_mut().zip(values) {
                *rounded = (value - center) as f32;
                has_nan |= rounded.is_nan();
            }
            !has_nan
        })
    }
}

impl<T> Deref for RowBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for RowBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// The widest instructions that this processor has. `EMSCOPE_SIMD=avx2` or `baseline` asks for narrower ones.
pub fn get_simd_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let widest = Level::new();
        match std::env::var("EMSCOPE_SIMD").as_deref() {
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => widest.as_avx2().map_or(widest, Level::Avx2),
            Ok("baseline") => Level::baseline(),
            _ => widest,
        }
    });
    *LEVEL
}

/// Whether sixteen sums and their operands fit in registers, as they do with AVX-512.
pub const fn has_32_registers<S: Simd>() -> bool {
    S::f64s::LEN == 8
}

/// Where each run of `vectors` vectors starts, in a block of `padded_len` rows.
#[inline(always)]
pub fn offsets<S: Simd>(padded_len: usize, vectors: usize) -> impl Iterator<Item = usize> {
    offsets_in::<f64, S>(0..padded_len, vectors)
}

/// The same for vectors of `T`, in some whole groups of rows.
#[inline(always)]
pub fn offsets_in<T: Real, S: Simd>(rows: Range<usize>, vectors: usize) -> impl Iterator<Item = usize> {
    let stride = vectors * Vector::<T, S>::LEN;
    (rows.start / stride..rows.end.min(BLOCK_ROWS) / stride).map(move |index| index * stride)
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> S::f64s {
    S::f64s::splat(simd, value)
}

/// Adding this to a small float leaves its nearest integer in the low bits.
const fn get_rounder<T: Real>() -> f64 {
    1.5 * (1u64 << T::FRACTION_BITS) as f64
}

/// The polynomial of `degree` that is nearly the best for eʳ on |r| ≤ ½ ln 2: Taylor's series to degree 12, less the
/// multiples of the Chebyshev polynomials that cancel its higher terms.
const fn compute_exp_terms(degree: usize) -> [f64; 13] {
    let mut terms = [1.0; 13];
    let mut n = 1;
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    let half_range = std::f64::consts::LN_2 / 2.0;
    while n > degree + 1 {
        n -= 1;
        let (mut term, mut m) = (terms[n], 0);
        while 2 * m + 2 <= n {
            let power = n - 2 * m;
            let ratio = (power * (power - 1)) as f64 / (4 * (m + 1) * (n - m - 1)) as f64;
            term *= -ratio * half_range * half_range;
            terms[power - 2] -= term;
            m += 1;
        }
    }
    terms
}

/// eˣ, as 2ⁿ·eʳ with |r| ≤ ½ ln 2. It is 0 for NaN, and from about `cutoff` down. Results must be normal numbers.
///
/// It takes several vectors, since each step of the polynomial waits for the last.
#[inline(always)]
pub fn exp<T: Real, S: Simd, const N: usize>(
    simd: S,
    x: [Vector<T, S>; N],
    cutoff: f64,
) -> [Vector<T, S>; N] {
    let (terms, rounder) = const { (compute_exp_terms(T::EXP_DEGREE), get_rounder::<T>()) };
    let (mut rounded, mut r) = (x, x);
    for v in 0..N {
        rounded[v] = x[v].mul_add(T::from_f64(LOG2_E), T::from_f64(rounder));
        r[v] = (rounded[v] - T::from_f64(rounder)).mul_add(T::from_f64(-LN_2), x[v]);
    }
    // Where registers allow, even and odd terms are summed apart, for two short chains in place of one long one.
    let (chain_count, mut chains) = (if has_32_registers::<S>() { 2 } else { 1 }, [x; 2]);
    for n in (0..T::EXP_DEGREE + 1).rev() {
        let (chain, term) = (&mut chains[n % chain_count], T::splat(simd, terms[n]));
        for v in 0..N {
            let power = if chain_count == 2 { r[v] * r[v] } else { r[v] };
            chain[v] = if n + chain_count > T::EXP_DEGREE { term } else { chain[v].mul_add(power, term) };
        }
    }
    let min_rounded = T::from_f64(cutoff * LOG2_E + rounder);
    for v in 0..N {
        let series = if chain_count == 2 { chains[1][v].mul_add(r[v], chains[0][v]) } else { chains[0][v] };
        let scaled = Vector::<T, S>::from_bits(series.to_bits() + (rounded[v].to_bits() << T::FRACTION_BITS));
        r[v] = rounded[v].simd_ge(min_rounded).select(scaled, T::splat(simd, 0.0));
    }
    r
}

/// ln x for a normal positive x, as n ln 2 + 2 artanh((m − 1)/(m + 1)) with √½ ≤ m < √2. NaN stays NaN.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    const ONE: u64 = 1f64.to_bits();
    const ROUNDER: f64 = get_rounder::<f64>();
    let exponent = (x.to_bits() + (ONE - std::f64::consts::FRAC_1_SQRT_2.to_bits())) >> 52;
    let m = S::f64s::from_bits(x.to_bits() + ONE - (exponent << 52));
    let n = S::f64s::from_bits(exponent + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    // Even and odd terms apart, for two short chains in place of one long one.
    let (fourth, mut even, mut odd) = (square * square, splat(simd, 2.0 / 17.0), splat(simd, 2.0 / 19.0));
    for term in (0..4).rev() {
        even = even.mul_add(fourth, 2.0 / f64::from(4 * term + 1));
        odd = odd.mul_add(fourth, 2.0 / f64::from(4 * term + 3));
    }
    let series = odd.mul_add(square, even);
    x.mul_add(0.0, n.mul_add(LN_2, s * series))
}

/// Replaces each value by its logarithm, reading anything under `min_value` as `min_value`.
pub fn take_logarithms(values: &mut [f64], min_value: f64) {
    dispatch!(get_simd_level(), simd => logarithms(simd, values, min_value));
}

#[inline(always)]
fn logarithms<S: Simd>(simd: S, values: &mut [f64], min_value: f64) {
    let mut vectors = values.chunks_exact_mut(S::f64s::LEN);
    for vector in &mut vectors {
        let x = S::f64s::from_slice(simd, vector);
        ln(simd, x.simd_lt(min_value).select(splat(simd, min_value), x)).store_slice(vector);
    }
    for x in vectors.into_remainder() {
        *x = if *x < min_value { min_value } else { *x }.ln();
    }
}

/// Replaces each value by its exponential, reading anything beyond ±700 as that.
pub fn take_exponentials(values: &mut [f64]) {
    dispatch!(get_simd_level(), simd => take_exponentials_with(simd, values));
}

#[inline(always)]
fn take_exponentials_with<S: Simd>(simd: S, values: &mut [f64]) {
    let mut vectors = values.chunks_exact_mut(S::f64s::LEN);
    for vector in &mut vectors {
        exp::<f64, S, 1>(simd, [S::f64s::from_slice(simd, vector).max(-700.0).min(700.0)], -700.0)[0]
            .store_slice(vector);
    }
    vectors.into_remainder().iter_mut().for_each(|x| *x = x.clamp(-700.0, 700.0).exp());
}

/// Asks for values that are soon to be read, so that the wait for memory overlaps the arithmetic before it.
pub fn prefetch(values: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = get_simd_level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            fn prefetch_lines(_sse2: Sse2, values: &[f64]) {
                values.chunks(8).for_each(|line| _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()));
            }
        );
        prefetch_lines(sse2, values);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}

pub fn has_nan(values: &[f64]) -> bool {
    dispatch!(get_simd_level(), simd => has_nan_with(simd, values))
}

#[inline(always)]
fn has_nan_with<S: Simd>(simd: S, values: &[f64]) -> bool {
    let vectors = values.chunks_exact(S::f64s::LEN);
    let (rest, mut numbers) = (vectors.remainder(), splat(simd, 0.0).simd_eq(0.0));
    for vector in vectors {
        let x = S::f64s::from_slice(simd, vector);
        numbers &= x.simd_eq(x);
    }
    !numbers.all_true() || rest.iter().any(|value| value.is_nan())
}

/// Adds `term` to `sum` over a block.
pub fn add_buffer(sum: &mut BlockBuffer, term: &BlockBuffer, padded_len: usize) {
    dispatch!(get_simd_level(), simd => add_buffer_with(simd, sum, term, padded_len));
}

#[inline(always)]
fn add_buffer_with<S: Simd>(simd: S, sum: &mut BlockBuffer, term: &BlockBuffer, padded_len: usize) {
    for offset in offsets::<S>(padded_len, 1) {
        sum.store::<S>(offset, sum.load(simd, offset) + term.load(simd, offset));
    }
}

/// Σ aᵢbᵢ over a block.
pub fn dot(a: &BlockBuffer, b: &BlockBuffer, padded_len: usize) -> f64 {
    dispatch!(get_simd_level(), simd => dot_with(simd, a, b, padded_len))
}

#[inline(always)]
fn dot_with<S: Simd>(simd: S, a: &BlockBuffer, b: &BlockBuffer, padded_len: usize) -> f64 {
    let mut sum = splat(simd, 0.0);
    for offset in offsets::<S>(padded_len, 1) {
        sum = a.load(simd, offset).mul_add(b.load(simd, offset), sum);
    }
    sum.reduce_sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_agree_with_the_standard_library() {
        for level in [get_simd_level(), Level::baseline()] {
            for step in 0..6000 {
                let x = -f64::from(step) / 10.0;
                let actual = dispatch!(level, simd => exp::<f64, _, 1>(simd, [splat(simd, x)], -700.0)[0][0]);
                assert!((actual / x.exp() - 1.0).abs() < 4e-16 * (2.0 - x), "exp({x}) = {actual}");
                for y in [x.exp(), 1.0 - x, (-x).exp()] {
                    let actual = dispatch!(level, simd => ln(simd, splat(simd, y))[0]);
                    assert!((actual - y.ln()).abs() <= 1e-15 * y.ln().abs(), "ln({y}) = {actual}");
                }
            }
        }
    }

    #[test]
    fn single_precision_exp_has_six_digits_down_to_its_cutoff() {
        for level in [get_simd_level(), Level::baseline()] {
            let evaluate =
                |x: f64| dispatch!(level, simd => exp::<f32, _, 1>(simd, [f32::splat(simd, x)], -16.0)[0][0]);
            for x in (0..1024).map(|step| -f64::from(step) / 64.0) {
                assert!(
                    (f64::from(evaluate(x)) / x.exp() - 1.0).abs() < 1.2e-7 * (2.0 - x),
                    "exp({x}) = {}",
                    evaluate(x)
                );
            }
            assert_eq!(evaluate(0.0), 1.0);
            assert_eq!([-17.0, -1e30, f64::NEG_INFINITY, f64::NAN].map(evaluate), [0.0; 4]);
        }
    }

    #[test]
    fn a_missing_cell_has_no_logarithm() {
        let mut values = [f64::NAN; 19];
        take_logarithms(&mut values, 1e-100);
        assert!(values.iter().all(|value| value.is_nan()));
    }
}
