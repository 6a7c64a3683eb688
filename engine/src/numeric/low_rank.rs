//! A covariance that is a diagonal plus a low rank, in columns × (rank + 1) numbers.

use nalgebra::DMatrix;

/// Ψ + ΛΛᵀ. The first stored column is the diagonal of Ψ, the noise; the others are Λ, the loadings.
#[derive(Debug, Clone, PartialEq)]
pub struct LowRankMatrix(DMatrix<f64>);

impl LowRankMatrix {
    /// `loadings` has one factor after another, each as long as `noise`.
    pub fn new(noise: &[f64], loadings: &[f64]) -> Self {
        Self(DMatrix::from_vec(noise.len(), 1 + loadings.len() / noise.len(), [noise, loadings].concat()))
    }

    pub fn dimension(&self) -> usize {
        self.0.nrows()
    }

    pub fn rank(&self) -> usize {
        self.0.ncols() - 1
    }

    /// The noise, then each factor's loadings.
    pub fn entries(&self) -> &[f64] {
        self.0.as_slice()
    }

    pub fn entries_mut(&mut self) -> &mut [f64] {
        self.0.as_mut_slice()
    }

    pub fn noise(&self) -> &[f64] {
        &self.entries()[..self.dimension()]
    }

    pub fn noise_mut(&mut self) -> &mut [f64] {
        let d = self.dimension();
        &mut self.entries_mut()[..d]
    }

    pub fn loadings(&self) -> &[f64] {
        &self.entries()[self.dimension()..]
    }

    /// Each factor's loadings.
    pub fn list_factors(&self) -> impl Iterator<Item = &[f64]> {
        self.loadings().chunks_exact(self.dimension())
    }

    /// Λ, as columns × rank.
    pub fn to_loading_matrix(&self) -> DMatrix<f64> {
        DMatrix::from_column_slice(self.dimension(), self.rank(), self.loadings())
    }

    pub fn get(&self, i: usize, j: usize) -> f64 {
        read_low_rank_entry(self.entries(), self.dimension(), i, j)
    }

    /// Multiplies the matrix by a `factor` that is not negative.
    pub fn scale(&mut self, factor: f64) {
        let d = self.dimension();
        let (noise, loadings) = self.entries_mut().split_at_mut(d);
        noise.iter_mut().for_each(|variance| *variance *= factor);
        loadings.iter_mut().for_each(|loading| *loading *= factor.sqrt());
    }

    /// Adds `weight` × vvᵀ for each factor v of `loadings`. `weight` is not negative.
    pub fn append_factors(&mut self, weight: f64, loadings: &[f64]) {
        let added = loadings.iter().map(|loading| weight.sqrt() * loading);
        let loadings: Vec<f64> = self.loadings().iter().copied().chain(added).collect();
        *self = Self::new(self.noise(), &loadings);
    }

    /// ΛᵀΨ⁻¹Λ, which is the precision that a row adds to that of the factors.
    pub fn compute_information(&self) -> DMatrix<f64> {
        self.compute_gram(self.noise())
    }

    /// ΛᵀD⁻¹Λ for the diagonal D of `variances`.
    fn compute_gram(&self, variances: &[f64]) -> DMatrix<f64> {
        let scales: Vec<f64> = variances.iter().map(|variance| variance.sqrt().recip()).collect();
        let mut whitened = self.to_loading_matrix();
        whitened
            .as_mut_slice()
            .iter_mut()
            .zip(scales.iter().cycle())
            .for_each(|(entry, scale)| *entry *= scale);
        whitened.transpose() * whitened
    }

    /// The `rank` strongest factors relative to the noise, from the strongest. The others go into the noise, so
    /// the variances stay as they are.
    pub fn to_principal_factors(&self, rank: usize) -> Self {
        self.keep_factors(rank, self.compute_information())
    }

    /// The same relative to each column's variance. A surplus factor tends to absorb the noise of one column (a
    /// Heywood case), and relative to that noise it would seem the strongest.
    pub fn to_widest_factors(&self, rank: usize) -> Self {
        let variances: Vec<f64> = (0..self.dimension()).map(|j| self.get(j, j)).collect();
        self.keep_factors(rank, self.compute_gram(&variances))
    }

    fn keep_factors(&self, rank: usize, information: DMatrix<f64>) -> Self {
        if self.rank() == 0 || !information.sum().is_finite() {
            return Self::new(&(0..self.dimension()).map(|j| self.get(j, j)).collect::<Vec<_>>(), &[]);
        }
        let eigen = information.symmetric_eigen();
        let mut order: Vec<usize> = (0..self.rank()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let rotated = self.to_loading_matrix() * eigen.eigenvectors.select_columns(&order);
        let (kept, dropped) = rotated.as_slice().split_at(rank.min(self.rank()) * self.dimension());
        let mut result = Self::new(self.noise(), kept);
        for factor in dropped.chunks_exact(self.dimension()) {
            result
                .noise_mut()
                .iter_mut()
                .zip(factor)
                .for_each(|(noise, loading)| *noise += loading * loading);
        }
        result
    }
}

/// Entry (`i`, `j`) of the matrix of this `dimension` that has these [`LowRankMatrix::entries`].
pub fn read_low_rank_entry(entries: &[f64], dimension: usize, i: usize, j: usize) -> f64 {
    let noise = if i == j { entries[i] } else { 0.0 };
    entries[dimension..].chunks_exact(dimension).fold(noise, |sum, factor| sum + factor[i] * factor[j])
}
