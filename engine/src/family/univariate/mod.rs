//! Families whose columns are independent, each with a distribution of up to three parameters.
//!
//! A distribution gives only its log-density and its tails. Where the log-density is linear in two functions of
//! the value, their means are sufficient, and the M-step is exact. Otherwise, and for censored or truncated
//! values, the E-step sums Q at a few nearby parameters, and the M-step is one Newton step: generalised EM.

mod derivation;
mod distribution;
mod family;
mod kernel;
mod m_step;
mod truncation;

pub use distribution::{Average, Description, Distribution, Notation, Theta, Transformed};
pub use family::create_univariate;
