//! Gaussian components, and lognormal ones as Gaussians of the logarithms.

mod covariance_step;
mod factors;
mod family;
mod file_keys;
mod kernel;
mod missing;
mod parameters;
mod pass;
mod prior;
mod scatter;
mod single_precision;
mod statistics;
mod whitener;

pub use family::{Gaussian, create_gaussian, create_lognormal, evaluate_normal_density};
pub use kernel::GaussianKernel;
pub use parameters::{Factorization, GaussianParameters};
