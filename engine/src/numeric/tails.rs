//! The logarithms of tail probabilities, which stay exact where the probabilities underflow.

use statrs::function::beta::{beta_reg, ln_beta};
use statrs::function::erf::erfc;
use statrs::function::gamma::{gamma_lr, gamma_ur, ln_gamma};

/// ln P(X ≤ x) and ln P(X > x).
pub type LogTails = [f64; 2];

/// A smaller probability comes from a continued fraction, which converges in a few terms that far out.
const MIN_DIRECT_PROBABILITY: f64 = 1e-200;
const FRACTION_DEPTH: u32 = 200;

/// Both tails from the logarithm of one, which `is_lower` names.
pub fn complete_log_tails(log_tail: f64, is_lower: bool) -> LogTails {
    let other = compute_log_complement(log_tail);
    if is_lower { [log_tail, other] } else { [other, log_tail] }
}

/// ln(1 − p) from ln p.
pub fn compute_log_complement(log_probability: f64) -> f64 {
    if log_probability < -1.0 {
        (-log_probability.exp()).ln_1p()
    } else {
        (-log_probability.min(0.0).exp_m1()).ln()
    }
}

/// ln P(|Z| > |z|) for a standard normal Z.
pub fn compute_log_normal_tails(z: f64) -> f64 {
    take_logarithm(erfc(z.abs() * std::f64::consts::FRAC_1_SQRT_2), || expand_upper_gamma(0.5, z * z / 2.0))
}

/// The tails of a gamma distribution with a scale of 1.
pub fn compute_log_gamma_tails(shape: f64, x: f64) -> LogTails {
    let x = x.clamp(f64::MIN_POSITIVE, f64::MAX);
    let log_tail = if x < shape {
        take_logarithm(gamma_lr(shape, x), || expand_lower_gamma(shape, x))
    } else {
        take_logarithm(gamma_ur(shape, x), || expand_upper_gamma(shape, x))
    };
    complete_log_tails(log_tail, x < shape)
}

/// The tails of a beta distribution at `x`. `complement` is 1 − x, with the digits that the subtraction would lose.
pub fn compute_log_beta_tails([a, b]: [f64; 2], [x, complement]: [f64; 2]) -> LogTails {
    let is_lower = x < a / (a + b);
    let (a, b, x) = if is_lower { (a, b, x) } else { (b, a, complement) };
    complete_log_tails(take_logarithm(beta_reg(a, b, x), || expand_beta(a, b, x)), is_lower)
}

fn take_logarithm(probability: f64, expand: impl FnOnce() -> f64) -> f64 {
    if probability > MIN_DIRECT_PROBABILITY { probability.ln() } else { expand() }
}

/// 1 + d₁ / (1 + d₂ / (1 + ...)).
fn evaluate_fraction(get_numerator: impl Fn(u32) -> f64) -> f64 {
    (1..=FRACTION_DEPTH).rev().fold(1.0, |rest, index| 1.0 + get_numerator(index) / rest)
}

/// DLMF 8.9.1.
fn expand_lower_gamma(a: f64, x: f64) -> f64 {
    let get_numerator = |index: u32| {
        let (n, m) = (f64::from(index), f64::from(index / 2));
        x * if index % 2 == 1 { -(a + m) } else { m } / ((a + n - 1.0) * (a + n))
    };
    a * x.ln() - x - ln_gamma(a + 1.0) - evaluate_fraction(get_numerator).ln()
}

/// DLMF 8.9.2.
fn expand_upper_gamma(a: f64, x: f64) -> f64 {
    let get_numerator =
        |index: u32| (f64::from(index.div_ceil(2)) - if index % 2 == 1 { a } else { 0.0 }) / x;
    (a - 1.0) * x.ln() - x - ln_gamma(a) - evaluate_fraction(get_numerator).ln()
}

/// DLMF 8.17.22.
fn expand_beta(a: f64, b: f64, x: f64) -> f64 {
    let get_numerator = |index: u32| {
        let (n, m) = (f64::from(index), f64::from(index / 2));
        x * if index % 2 == 1 { -(a + m) * (a + b + m) } else { m * (b - m) } / ((a + n - 1.0) * (a + n))
    };
    a * x.ln() + b * (-x).ln_1p() - a.ln() - ln_beta(a, b) - evaluate_fraction(get_numerator).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(actual: f64, expected: f64) {
        assert!((actual / expected - 1.0).abs() < 1e-9, "{actual} is not {expected}");
    }

    #[test]
    fn far_tails_match_closed_forms() {
        // Mills' ratio, an Erlang distribution of shape 2, and a beta distribution with b = 1.
        let z: f64 = 1000.0;
        let log_density = -z * z / 2.0 - std::f64::consts::TAU.ln() / 2.0;
        assert_near(compute_log_normal_tails(z), log_density + (2.0 / z * (1.0 - 1.0 / (z * z))).ln());
        assert_near(compute_log_gamma_tails(2.0, 5000.0)[1], 5001f64.ln() - 5000.0);
        assert_near(compute_log_gamma_tails(2.0, 1e-130)[0], 2.0 * 1e-130f64.ln() - 2f64.ln());
        assert_near(compute_log_beta_tails([3000.0, 1.0], [0.5, 0.5])[0], 3000.0 * 0.5f64.ln());
    }

    #[test]
    fn expansions_match_the_direct_values_before_underflow() {
        assert_near(expand_upper_gamma(40.5, 500.0), gamma_ur(40.5, 500.0).ln());
        assert_near(expand_lower_gamma(900.0, 300.0), gamma_lr(900.0, 300.0).ln());
        assert_near(expand_beta(400.0, 70.5, 0.3), beta_reg(400.0, 70.5, 0.3).ln());
    }
}
