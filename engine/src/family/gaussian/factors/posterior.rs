//! The distribution of a component's factors given a row.
//!
//! With I + ΛᵀΨ⁻¹Λ = LLᵀ, the *scores* t = Lᵀz of a complete row have the mean Pᵀ(x − μ), where P = Ψ⁻¹ΛL⁻ᵀ,
//! and the covariance I. By Woodbury's identity the row's log-density is that under Ψ alone, plus ½|t|² − ln|L|.

use nalgebra::{Cholesky, DMatrix, Dyn};

use super::tiles::TILE;
use crate::numeric::{CovarianceMatrix, LowRankMatrix};

pub struct FactorPosterior {
    /// ΨP transposed, as rank × columns: the mean of x − μ given the scores is ΨPt.
    pub regression: DMatrix<f64>,
    /// P in the layout of `project_rows`.
    pub tiles: Vec<[f64; TILE]>,
    /// L⁻¹.
    pub inverse_root: DMatrix<f64>,
    /// ln|L|.
    pub log_volume: f64,
    pub noise: Vec<f64>,
}

impl FactorPosterior {
    pub fn new(covariance: &LowRankMatrix) -> Self {
        let (d, rank, noise) = (covariance.dimension(), covariance.rank(), covariance.noise());
        let precision = covariance.compute_information() + DMatrix::identity(rank, rank);
        let (inverse_root, log_determinant) = CovarianceMatrix::Full(precision).invert_root();
        let regression = &inverse_root * covariance.to_loading_matrix().transpose();
        let mut tiles = vec![[0.0; TILE]; d * rank.div_ceil(TILE)];
        for (j, variance) in noise.iter().enumerate() {
            for factor in 0..rank {
                tiles[factor / TILE * d + j][factor % TILE] = regression[(factor, j)] / variance;
            }
        }
        Self { regression, tiles, inverse_root, log_volume: log_determinant / 2.0, noise: noise.to_vec() }
    }

    pub fn rank(&self) -> usize {
        self.regression.nrows()
    }

    /// The slopes of one column on the scores.
    pub fn get_slopes(&self, column: usize) -> &[f64] {
        &self.regression.as_slice()[column * self.rank()..][..self.rank()]
    }

    /// The factorised precision of the scores of a row that lacks the `missing` columns. Solving it for the
    /// projection of the observed cells gives their mean; its inverse would lose twice the digits.
    pub fn factorize_precision(&self, missing: &[usize]) -> Cholesky<f64, Dyn> {
        let rank = self.rank();
        let mut precision = CovarianceMatrix::Full(DMatrix::identity(rank, rank));
        for &column in missing {
            precision.add_outer_product(-self.noise[column].recip(), self.get_slopes(column));
        }
        precision.factorize()
    }
}
