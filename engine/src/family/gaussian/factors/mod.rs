//! Factor-analytic covariances Σ = ΛΛᵀ + Ψ: a row is μ + Λz + noise, with standard normal factors z and a
//! diagonal noise Ψ (Ghahramani and Hinton, 1996). Nothing here takes columns² time or memory.

mod collapse;
mod common;
mod kernel;
mod m_step;
mod posterior;
mod projection;
mod tiles;

pub use collapse::detect_factor_collapse;
pub use common::{fit_common_factors, project_onto_common_factors};
pub use kernel::{FactorDensities, FactorKernel};
pub use m_step::fit_factors;
pub use projection::project_onto_factors;
