//! The negative binomial distribution, with a mean μ and a size r, and so a variance of μ + μ²/r.

use rand::RngExt;
use statrs::function::gamma::{digamma, ln_gamma};

use super::COUNTS;
use super::poisson::Poisson;
use crate::family::derivation::Equation;
use crate::family::layout::Scale;
use crate::family::univariate::{Average, Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::tails::{LogTails, compute_log_beta_tails};
use crate::numeric::{Coordinates, SeededRng};

/// At the upper end it is a Poisson distribution for any count under a thousand.
const SIZES: [f64; 2] = [1e-3, 1e6];

/// Counts under this take their term from a table that is built by recurrence.
const TABLE_SIZE: usize = 128;

pub struct NegativeBinomial;

/// ln Γ(r + x) − ln Γ(r) − x ln r. For a large r, Stirling's series keeps the digits that the difference loses.
fn compute_log_rising_ratio(size: f64, count: f64) -> f64 {
    if size < 100.0 {
        return ln_gamma(size + count) - ln_gamma(size) - count * size.ln();
    }
    let correct = |z: f64| (1.0 - 1.0 / (30.0 * z * z)) / (12.0 * z);
    (size + count - 0.5) * (count / size).ln_1p() - count + correct(size + count) - correct(size)
}

impl Distribution for NegativeBinomial {
    fn describe(&self) -> Description {
        Description {
            parameters: &[("mean", [1e-10, COUNTS.0[1]]), ("size", SIZES)],
            free_count: 2,
            scale: Scale::Count,
            support: COUNTS,
            is_linear: false,
            has_covariance_type: false,
            heading: "mean ± standard deviation",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation {
            density: "NB(y | μₖ, rₖ)",
            symbols: &[("μₖ", "mean"), ("rₖ", "size")],
            has_weighted_mean: false,
        }
    }

    fn list_equations(&self, [mean, size, _]: Theta, average: Average) -> Vec<Equation> {
        let means = [
            Equation::new("Aₖ", "Σγₖy / Nₖ", "the weighted mean", average(&|y| y)),
            Equation::new(
                "Bₖ",
                "Σγₖψ(y + rₖ) / Nₖ",
                "ψ is the digamma function",
                average(&|y| digamma(y + size)),
            ),
        ];
        let conditions = [
            Equation::from_condition("μₖ", mean, &means[0]),
            Equation::from_condition("ψ(rₖ) + ln(1+μₖ/rₖ)", digamma(size) + (mean / size).ln_1p(), &means[1])
                .with_substitution("ψ({}) + ln {}", &[size, 1.0 + mean / size]),
        ];
        [means, conditions].concat()
    }

    fn transform_values(&self, counts: &mut [f64], unused: &mut [f64], shared: &mut [f64]) {
        Poisson.transform_values(counts, unused, shared);
    }

    #[inline(always)]
    fn write_log_densities(&self, [mean, size, _]: Theta, [counts, _]: Transformed, out: &mut [f64]) {
        let table_len =
            (counts.iter().fold(0.0, |max: f64, &count| if count > max { count } else { max }) as usize + 1)
                .min(TABLE_SIZE);
        let mut terms = [0.0; TABLE_SIZE];
        (1..table_len).for_each(|count| terms[count] = 1.0 + (count - 1) as f64 / size);
        crate::numeric::simd::take_logarithms(&mut terms[1..table_len], 1.0);
        (1..table_len).for_each(|count| terms[count] += terms[count - 1]);
        let log_ratio = (mean / size).ln_1p();
        let (constant, slope) = (-size * log_ratio, mean.ln() - log_ratio);
        for (out, &count) in out.iter_mut().zip(counts) {
            *out = constant
                + slope * count
                + terms.get(count as usize).copied().unwrap_or_else(|| compute_log_rising_ratio(size, count));
        }
    }

    fn compute_log_tails(&self, [mean, size, _]: Theta, count: f64) -> LogTails {
        compute_log_beta_tails([size, count + 1.0], [size / (size + mean), mean / (size + mean)])
    }

    fn to_coordinates(&self, [mean, size, _]: Theta) -> (Coordinates, Coordinates) {
        ([mean.ln(), size.ln(), 0.0], [(mean.recip() + size.recip()).sqrt().min(1.0), 1.0, 1.0])
    }

    fn to_theta(&self, [log_mean, log_size, _]: Coordinates) -> Theta {
        [log_mean.exp(), log_size.exp(), 0.0]
    }

    fn compute_moments(&self, [mean, size, _]: Theta) -> (f64, f64) {
        (mean, mean + mean * mean / size)
    }

    /// A start keeps a little overdispersion, since the likelihood is flat in the size without any.
    fn match_moments(&self, _: Theta, mean: f64, variance: f64) -> Theta {
        let mean = mean.max(1e-3);
        [mean, mean * mean / (variance - mean).max(0.02 * mean), 0.0]
    }

    fn sample_value(&self, [mean, size, _]: Theta, rng: &mut SeededRng) -> f64 {
        let rate = rand_distr::Gamma::new(size, mean / size).map_or(mean, |gamma| rng.sample(gamma));
        Poisson.sample_value([rate, 0.0, 0.0], rng)
    }
}
