//! Numerical building blocks that know nothing about families or mixtures.

mod assignment;
mod covariance;
mod eigen;
mod low_rank;
mod moments;
mod newton;
mod parallel;
mod posterior;
mod rand_index;
mod real;
mod sampling;
pub mod simd;
pub mod tails;

pub use assignment::solve_assignment;
pub use covariance::{CovarianceMatrix, dot_product};
pub use eigen::{decompose_covariance, rotate_both_sides, rotate_columns};
pub use low_rank::{LowRankMatrix, read_low_rank_entry};
pub use moments::{Moments, measure_separation};
pub use newton::{Coordinates, QuadraticModel};
pub use parallel::{map_parallel, try_map_parallel};
pub use posterior::{MIN_LOG_RATIO, NEGLIGIBLE_LOG_RATIO, Posterior, SINGLE_NEGLIGIBLE_LOG_RATIO};
pub use rand_index::compute_adjusted_rand_index;
pub use real::{Real, Vector};
pub use sampling::{SeededRng, WeightedIndex, create_stream, mix_seed, sample_evenly};
pub use simd::{BLOCK_ROWS, BlockBuffer, RowBuffer};
