//! A file for each distribution of a single column.

pub mod beta;
pub mod exponential;
pub mod gamma;
pub mod location_scale;
pub mod negative_binomial;
pub mod poisson;
pub mod von_mises;
pub mod weibull;

/// The range of a positive value or parameter, within which squares neither overflow nor vanish.
const POSITIVE: [f64; 2] = [1e-140, 1e140];

/// The support of a count, up to which every whole number is exact.
const COUNTS: ([f64; 2], &str) = ([0.0, 9e15], "whole counts from 0");
