//! The gamma distribution, with a shape and a scale.

use rand::RngExt;
use statrs::function::gamma::{digamma, ln_gamma};

use super::POSITIVE;
use crate::family::derivation::Equation;
use crate::family::layout::Scale;
use crate::family::univariate::{Average, Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::simd::take_logarithms;
use crate::numeric::tails::{LogTails, compute_log_gamma_tails};
use crate::numeric::{Coordinates, SeededRng};

pub struct Gamma;

impl Distribution for Gamma {
    fn describe(&self) -> Description {
        Description {
            // Past a shape of 10⁶ the terms of the log-density cancel to a few digits.
            parameters: &[("shape", [1e-3, 1e6]), ("scale", POSITIVE)],
            free_count: 2,
            scale: Scale::Linear,
            support: (POSITIVE, "positive values"),
            is_linear: true,
            has_covariance_type: false,
            heading: "mean ± standard deviation",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation {
            density: "Gamma(y | aₖ, sₖ)",
            symbols: &[("aₖ", "shape"), ("sₖ", "scale")],
            has_weighted_mean: true,
        }
    }

    fn list_equations(&self, [shape, scale, _]: Theta, average: Average) -> Vec<Equation> {
        let mean = Equation::new("Aₖ", "Σγₖy / Nₖ", "the weighted mean", average(&|y| y));
        let mean_log = Equation::new("Bₖ", "Σγₖ ln y / Nₖ", "the weighted mean logarithm", average(&f64::ln));
        let conditions = [
            Equation::from_condition("aₖsₖ", shape * scale, &mean)
                .with_substitution("{} × {}", &[shape, scale]),
            Equation::from_condition("ψ(aₖ) + ln sₖ", digamma(shape) + scale.ln(), &mean_log)
                .with_substitution("ψ({}) + ln {}", &[shape, scale]),
        ];
        [[mean, mean_log], conditions].concat()
    }

    fn transform_values(&self, _: &mut [f64], logarithms: &mut [f64], _: &mut [f64]) {
        take_logarithms(logarithms, f64::MIN_POSITIVE);
    }

    #[inline(always)]
    fn write_log_densities(
        &self,
        [shape, scale, _]: Theta,
        [values, logarithms]: Transformed,
        out: &mut [f64],
    ) {
        let (constant, rate) = (-ln_gamma(shape) - shape * scale.ln(), scale.recip());
        for ((out, x), log_x) in out.iter_mut().zip(values).zip(logarithms) {
            *out = constant + (shape - 1.0) * log_x - rate * x;
        }
    }

    fn compute_log_tails(&self, [shape, scale, _]: Theta, value: f64) -> LogTails {
        compute_log_gamma_tails(shape, value / scale)
    }

    fn to_coordinates(&self, [shape, scale, _]: Theta) -> (Coordinates, Coordinates) {
        ([(shape * scale).ln(), shape.ln(), 0.0], [shape.sqrt().recip().min(1.0), 1.0, 1.0])
    }

    fn to_theta(&self, [log_mean, log_shape, _]: Coordinates) -> Theta {
        [log_shape.exp(), (log_mean - log_shape).exp(), 0.0]
    }

    fn compute_moments(&self, [shape, scale, _]: Theta) -> (f64, f64) {
        (shape * scale, shape * scale * scale)
    }

    fn match_moments(&self, _: Theta, mean: f64, variance: f64) -> Theta {
        let mean = if mean > 0.0 { mean } else { 0.1 * variance.sqrt() };
        let shape = (mean * mean / variance).clamp(0.05, 1e6);
        [shape, mean / shape, 0.0]
    }

    fn sample_value(&self, [shape, scale, _]: Theta, rng: &mut SeededRng) -> f64 {
        rand_distr::Gamma::new(shape, scale).map_or(f64::NAN, |gamma| rng.sample(gamma))
    }

    /// Thom's approximation to the maximum-likelihood shape.
    fn guess_parameters(&self, [mean, mean_log]: [f64; 2]) -> Option<Theta> {
        let gap = (mean.ln() - mean_log).max(5e-7);
        let shape = (1.0 + (1.0 + 4.0 * gap / 3.0).sqrt()) / (4.0 * gap);
        Some([shape, mean / shape, 0.0])
    }
}
