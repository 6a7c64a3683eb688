//! The two floating-point types that the vector kernels are written over.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

/// The widest vector of `T` that the instruction set `S` has.
pub type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// `f64`, or `f32` where twice the lanes are worth more than the digits.
pub trait Real: SimdFloatElement + Send + Sync + 'static {
    const ZERO: Self;
    const ONE: Self;
    /// Finite, and below every log-density that matters.
    const LOWEST_LOG_DENSITY: f64;
    /// The stored bits of the significand.
    const FRACTION_BITS: u32;
    /// The degree of the polynomial that gives `exp` to the last bit. A bias would add up over the rows.
    const EXP_DEGREE: usize;
    /// A block is padded to a multiple of this many rows, four of the widest vectors, so that no kernel has a tail loop.
    const PADDING_ROWS: usize = 4 * 64 / size_of::<Self>();

    fn from_f64(value: f64) -> Self;

    fn to_f64(self) -> f64;

    #[inline(always)]
    fn splat<S: Simd>(simd: S, value: f64) -> Vector<Self, S> {
        Vector::<Self, S>::splat(simd, Self::from_f64(value))
    }

    /// The lanes in double precision, for sums over many rows.
    fn widen<S: Simd>(vector: Vector<Self, S>) -> impl IntoIterator<Item = S::f64s>;
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const LOWEST_LOG_DENSITY: f64 = -1e290;
    const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
    const EXP_DEGREE: usize = 10;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline(always)]
    fn widen<S: Simd>(vector: S::f64s) -> impl IntoIterator<Item = S::f64s> {
        [vector]
    }
}

impl Real for f32 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const LOWEST_LOG_DENSITY: f64 = -1e25;
    const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
    const EXP_DEGREE: usize = 6;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn widen<S: Simd>(vector: S::f32s) -> impl IntoIterator<Item = S::f64s> {
        <[S::f64s; 2]>::from(vector.widen())
    }
}
