//! Mixtures of generalised linear regressions. The entries of a group are its terms, then the response.

mod derivation;
mod family;
mod kernel;
mod link;
mod moves;

pub use family::create_regression;
