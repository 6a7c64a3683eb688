//! When to stop: on the gain that is estimated to remain, so that a slow stretch is not taken for an optimum.

use crate::choice::declare_choice;

declare_choice! {
    /// Why a run ended.
    #[non_exhaustive]
    Stop, "reason to stop" {
        /// It is at a local optimum: the estimated remaining gain fell under the tolerance.
        Converged = "converged",
        /// It used all its iterations.
        MaxIter = "max-iter",
        /// It was cancelled, and is the best that had been found by then.
        Interrupted = "interrupted",
        /// It stands still because two components are identical, which need not be a local optimum.
        Stationary = "stationary",
        /// A step lowered the objective or made it infinite, through the limits of floating point.
        Failed = "failed",
        /// It is no optimum, but some components are spare, and further passes would only fit them to noise.
        Plateau = "plateau",
    }
}

/// The limits on a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stopping {
    /// The remaining gain in the objective that is not worth another iteration. With 0, all of them run.
    pub tolerance: f64,
    pub max_iterations: usize,
    /// Whether a search may end with [`Stop::Plateau`]. A tolerance that the user gives rules that out.
    pub allows_plateau: bool,
}

impl Stopping {
    pub const DEFAULT_ITERATIONS: usize = 10_000;

    pub fn new(tolerance: f64, max_iterations: usize) -> Self {
        Self { tolerance, max_iterations, allows_plateau: false }
    }

    /// A gain of 10⁻⁵ moves no estimate by more than half a percent of its standard error. Past 10,000 rows
    /// the tolerance grows with them, which still keeps the error in the data's units as small.
    pub fn default_for(rows: f64) -> Self {
        Self { allows_plateau: true, ..Self::new((1e-9 * rows).clamp(1e-5, 1e-2), Self::DEFAULT_ITERATIONS) }
    }
}

/// Aitken's estimate of what is left to gain: gains that shrink by a rate a sum to gain·a/(1 − a).
///
/// It is infinite while the gains grow, and inflated while the rate still rises, since a slower mode is
/// then coming out from under a faster one.
pub fn estimate_remaining_gain(history: &[f64]) -> f64 {
    let Some(&[a, b, c, d]) = history.last_chunk() else { return f64::INFINITY };
    let (earlier, rate) = ((c - b) / (b - a), (d - c) / (c - b));
    if !(earlier < 1.0 && rate < 1.0) {
        return f64::INFINITY;
    }
    let slowest = rate.max(earlier);
    let caution = if 1.0 - rate < 0.97 * (1.0 - earlier) { 1000.0 } else { 1.0 };
    caution * (d - c) * (slowest / (1.0 - slowest)).max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_geometric_series_is_extrapolated_to_its_limit() {
        let history: Vec<f64> = (0..6).map(|t| -(0.99f64.powi(t))).collect();
        assert!((estimate_remaining_gain(&history) + history[5]).abs() < 1e-9);
    }

    #[test]
    fn growing_gains_however_small_are_no_convergence() {
        assert_eq!(estimate_remaining_gain(&[0.0, 1e-9, 3e-9, 7e-9]), f64::INFINITY);
    }
}
