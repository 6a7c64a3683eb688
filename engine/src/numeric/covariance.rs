//! Covariance matrices and their algebra.

use nalgebra::{Cholesky, DMatrix, Dyn};

use super::low_rank::LowRankMatrix;

/// A symmetric d × d matrix, in the storage that its structure allows.
#[derive(Debug, Clone, PartialEq)]
pub enum CovarianceMatrix {
    Diagonal(Vec<f64>),
    Full(DMatrix<f64>),
    /// Sums with positive weights keep this storage and add up the ranks; differences make it full.
    LowRank(LowRankMatrix),
}

pub fn dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl CovarianceMatrix {
    /// The symmetric matrix that has the lower triangle of `matrix`.
    pub fn from_lower_triangle(mut matrix: DMatrix<f64>) -> Self {
        matrix.fill_upper_triangle_with_lower_triangle();
        Self::Full(matrix)
    }

    pub fn dimension(&self) -> usize {
        match self {
            Self::Diagonal(variances) => variances.len(),
            Self::Full(matrix) => matrix.nrows(),
            Self::LowRank(matrix) => matrix.dimension(),
        }
    }

    pub fn is_diagonal(&self) -> bool {
        matches!(self, Self::Diagonal(_))
    }

    pub fn as_low_rank(&self) -> Option<&LowRankMatrix> {
        if let Self::LowRank(matrix) = self { Some(matrix) } else { None }
    }

    pub fn get(&self, i: usize, j: usize) -> f64 {
        match self {
            Self::Diagonal(variances) if i == j => variances[i],
            Self::Diagonal(_) => 0.0,
            Self::Full(matrix) => matrix[(i, j)],
            Self::LowRank(matrix) => matrix.get(i, j),
        }
    }

    pub fn variances(&self) -> impl Iterator<Item = f64> {
        (0..self.dimension()).map(|j| self.get(j, j))
    }

    /// The stored numbers: d for a diagonal matrix, d² for a full one, and d × (rank + 1) for one of low rank.
    pub fn entries(&self) -> &[f64] {
        match self {
            Self::Diagonal(variances) => variances,
            Self::Full(matrix) => matrix.as_slice(),
            Self::LowRank(matrix) => matrix.entries(),
        }
    }

    pub fn entries_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Diagonal(variances) => variances,
            Self::Full(matrix) => matrix.as_mut_slice(),
            Self::LowRank(matrix) => matrix.entries_mut(),
        }
    }

    pub fn to_dense(&self) -> DMatrix<f64> {
        match self {
            Self::Full(matrix) => matrix.clone(),
            _ => DMatrix::from_fn(self.dimension(), self.dimension(), |i, j| self.get(i, j)),
        }
    }

    /// The diagonal alone, or the full matrix.
    pub fn to_storage(&self, is_diagonal: bool) -> Self {
        if is_diagonal { Self::Diagonal(self.variances().collect()) } else { Self::Full(self.to_dense()) }
    }

    pub fn add_to_diagonal(&mut self, variances: &[f64]) {
        // The other storages begin with the variances of the noise.
        let stride = if let Self::Full(matrix) = self { matrix.nrows() + 1 } else { 1 };
        self.entries_mut()
            .iter_mut()
            .step_by(stride)
            .zip(variances)
            .for_each(|(entry, variance)| *entry += variance);
    }

    pub fn scale(&mut self, factor: f64) {
        match self {
            Self::LowRank(matrix) => matrix.scale(factor),
            _ => self.entries_mut().iter_mut().for_each(|entry| *entry *= factor),
        }
    }

    /// The covariance after each variable is multiplied by its factor.
    pub fn scale_entries(&mut self, factors: &[f64]) {
        match self {
            Self::Diagonal(variances) => {
                variances.iter_mut().zip(factors).for_each(|(entry, factor)| *entry *= factor * factor)
            }
            Self::Full(matrix) => {
                *matrix = matrix.map_with_location(|i, j, entry| entry * (factors[i] * factors[j]))
            }
            Self::LowRank(matrix) => {
                let entries = matrix.entries_mut().iter_mut();
                entries.zip(factors.iter().cycle()).for_each(|(entry, factor)| *entry *= factor);
                matrix.noise_mut().iter_mut().zip(factors).for_each(|(entry, factor)| *entry *= factor);
            }
        }
    }

    pub fn multiply_vector(&self, vector: &[f64]) -> Vec<f64> {
        match self {
            Self::Diagonal(variances) => {
                variances.iter().zip(vector).map(|(variance, value)| variance * value).collect()
            }
            Self::Full(matrix) => matrix
                .as_slice()
                .chunks_exact(vector.len())
                .map(|column| dot_product(column, vector))
                .collect(),
            Self::LowRank(matrix) => {
                let mut product: Vec<f64> = matrix.noise().iter().zip(vector).map(|(a, b)| a * b).collect();
                for factor in matrix.list_factors() {
                    let score = dot_product(factor, vector);
                    product.iter_mut().zip(factor).for_each(|(sum, loading)| *sum += score * loading);
                }
                product
            }
        }
    }

    pub fn to_scaled(&self, factor: f64) -> Self {
        let mut scaled = self.clone();
        scaled.scale(factor);
        scaled
    }

    /// Whether the stored entries of both are the same entries of a matrix.
    fn is_stored_like(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Diagonal(_), Self::Diagonal(_)) | (Self::Full(_), Self::Full(_)))
    }

    /// Makes this the weighted sum of itself and `other`, of which `update` computes one entry.
    fn combine(&mut self, other: &Self, [own_weight, weight]: [f64; 2], update: impl Fn(&mut f64, f64)) {
        if let Self::LowRank(matrix) = self {
            if own_weight >= 0.0 && weight >= 0.0 && !matches!(other, Self::Full(_)) {
                let (noise, loadings) = other.entries().split_at(matrix.dimension());
                matrix.scale(own_weight);
                matrix.noise_mut().iter_mut().zip(noise).for_each(|(entry, noise)| *entry += weight * noise);
                return matrix.append_factors(weight, loadings);
            }
            *self = self.to_storage(false);
        }
        let converted = (!self.is_stored_like(other)).then(|| other.to_storage(self.is_diagonal()));
        let other_entries = converted.as_ref().unwrap_or(other).entries();
        self.entries_mut().iter_mut().zip(other_entries).for_each(|(entry, &other)| update(entry, other));
    }

    /// Adds `factor` × `other`.
    pub fn add_scaled(&mut self, factor: f64, other: &Self) {
        self.combine(other, [1.0, factor], |entry, other| *entry += factor * other);
    }

    /// Moves `fraction` of the way to `other`.
    pub fn interpolate(&mut self, other: &Self, fraction: f64) {
        self.combine(other, [1.0 - fraction, fraction], |entry, other| *entry += fraction * (other - *entry));
    }

    /// Adds `factor` × vvᵀ.
    pub fn add_outer_product(&mut self, factor: f64, v: &[f64]) {
        match self {
            Self::Diagonal(variances) => {
                variances.iter_mut().zip(v).for_each(|(entry, v)| *entry += factor * (v * v));
            }
            Self::Full(matrix) => {
                for (column, vi) in matrix.as_mut_slice().chunks_exact_mut(v.len()).zip(v) {
                    column.iter_mut().zip(v).for_each(|(entry, vj)| *entry += factor * (vi * vj));
                }
            }
            Self::LowRank(matrix) if factor >= 0.0 => matrix.append_factors(factor, v),
            Self::LowRank(_) => {
                *self = self.to_storage(false);
                self.add_outer_product(factor, v);
            }
        }
    }

    /// The Cholesky factor. A variance floor keeps the matrix positive definite up to rounding in the last
    /// pivots, which are substituted.
    pub fn factorize(&self) -> Cholesky<f64, Dyn> {
        let (d, min_pivot) =
            (self.dimension(), f64::EPSILON * self.variances().fold(f64::INFINITY, f64::min));
        Cholesky::new_with_substitute(self.to_dense(), min_pivot).unwrap_or_else(|| {
            Cholesky::pack_dirty(DMatrix::from_diagonal_element(d, d, f64::MIN_POSITIVE.sqrt()))
        })
    }

    /// The inverse of the Cholesky factor, and the log-determinant of this matrix.
    pub fn invert_root(&self) -> (DMatrix<f64>, f64) {
        let (factor, mut inverse) = (self.factorize(), DMatrix::identity(self.dimension(), self.dimension()));
        // The inverse of a triangle is a triangle, so each column needs only the corner below it.
        for j in 0..self.dimension() {
            let corner = factor.l_dirty().view_range(j.., j..);
            corner.solve_lower_triangular_unchecked_mut(&mut inverse.view_range_mut(j.., j));
        }
        (inverse, factor.ln_determinant())
    }

    pub fn is_positive_definite(&self) -> bool {
        match self {
            Self::Diagonal(variances) => variances.iter().all(|&variance| variance > 0.0),
            Self::Full(matrix) => matrix.clone().cholesky().is_some(),
            Self::LowRank(matrix) => matrix.noise().iter().all(|&variance| variance > 0.0),
        }
    }

    pub fn log_determinant(&self) -> f64 {
        match self {
            Self::Diagonal(variances) => variances.iter().map(|variance| variance.ln()).sum(),
            _ => self.factorize().ln_determinant(),
        }
    }

    pub fn invert(&self) -> Self {
        match self {
            Self::Diagonal(variances) => Self::Diagonal(variances.iter().map(|own| own.recip()).collect()),
            _ => Self::Full(self.factorize().inverse()),
        }
    }

    /// tr(`self` × `other`).
    pub fn trace_product(&self, other: &Self) -> f64 {
        if self.is_stored_like(other) {
            dot_product(self.entries(), other.entries())
        } else if self.is_diagonal() || other.is_diagonal() {
            self.variances().zip(other.variances()).map(|(a, b)| a * b).sum()
        } else {
            dot_product(self.to_dense().as_slice(), other.to_dense().as_slice())
        }
    }

    /// aᵀΣb, for sparse vectors given as pairs of an index and a value.
    pub fn compute_bilinear_form(&self, a: &[(usize, f64)], b: &[(usize, f64)]) -> f64 {
        a.iter().flat_map(|&(i, a)| b.iter().map(move |&(j, b)| a * b * self.get(i, j))).sum()
    }

    /// Whether there is a direction in which the variance is under `fraction` of that of `other`.
    pub fn is_narrower_than(&self, other: &Self, fraction: f64) -> bool {
        let mut excess = self.to_storage(self.is_diagonal() && other.is_diagonal());
        excess.add_scaled(-fraction, other);
        !excess.is_positive_definite()
    }
}
