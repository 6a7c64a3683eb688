//! The Weibull distribution, with a shape and a scale.

use rand::RngExt;
use statrs::function::gamma::ln_gamma;

use super::POSITIVE;
use crate::family::derivation::Equation;
use crate::family::layout::Scale;
use crate::family::univariate::{Average, Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::simd::{take_exponentials, take_logarithms};
use crate::numeric::tails::{LogTails, complete_log_tails};
use crate::numeric::{Coordinates, SeededRng};

const SHAPES: [f64; 2] = [0.05, 1e5];

pub struct Weibull;

/// ln(mean / scale).
fn compute_log_mean_ratio(shape: f64) -> f64 {
    ln_gamma(1.0 + shape.recip())
}

/// ln(1 + variance / mean²), which falls as the shape rises.
fn compute_log_dispersion(shape: f64) -> f64 {
    ln_gamma(1.0 + 2.0 / shape) - 2.0 * compute_log_mean_ratio(shape)
}

impl Distribution for Weibull {
    fn describe(&self) -> Description {
        Description {
            parameters: &[("shape", SHAPES), ("scale", POSITIVE)],
            free_count: 2,
            scale: Scale::Linear,
            support: (POSITIVE, "positive values"),
            is_linear: false,
            has_covariance_type: false,
            heading: "mean ± standard deviation",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation {
            density: "Weibull(y | aₖ, sₖ)",
            symbols: &[("aₖ", "shape"), ("sₖ", "scale")],
            has_weighted_mean: false,
        }
    }

    fn list_equations(&self, [shape, scale, _]: Theta, average: Average) -> Vec<Equation> {
        let compute_hazard = |y: f64| (y / scale).powf(shape);
        let means = [
            Equation::new(
                "Aₖ",
                "(Σγₖy^aₖ / Nₖ)^(1/aₖ)",
                "the weighted power mean",
                scale * average(&compute_hazard).powf(shape.recip()),
            ),
            Equation::new(
                "Bₖ",
                "Σγₖ(H-1) ln(y/sₖ) / Nₖ",
                "H = (y/sₖ)^aₖ is the cumulative hazard",
                average(&|y| (compute_hazard(y) - 1.0) * (y / scale).ln()),
            ),
        ];
        let conditions = [
            Equation::from_condition("sₖ", scale, &means[0]),
            Equation::from_condition("1 / aₖ", shape.recip(), &means[1])
                .with_substitution("1 / {}", &[shape]),
        ];
        [means, conditions].concat()
    }

    fn transform_values(&self, logarithms: &mut [f64], _: &mut [f64], shared: &mut [f64]) {
        take_logarithms(logarithms, f64::MIN_POSITIVE);
        shared.iter_mut().zip(logarithms).for_each(|(shared, log_x)| *shared = -*log_x);
    }

    #[inline(always)]
    fn write_log_densities(&self, [shape, scale, _]: Theta, [logarithms, _]: Transformed, out: &mut [f64]) {
        let (log_shape, log_scale) = (shape.ln(), scale.ln());
        out.iter_mut().zip(logarithms).for_each(|(out, log_x)| *out = shape * (log_x - log_scale));
        take_exponentials(out);
        out.iter_mut()
            .zip(logarithms)
            .for_each(|(out, log_x)| *out = log_shape + shape * (log_x - log_scale) - *out);
    }

    fn compute_log_tails(&self, [shape, scale, _]: Theta, value: f64) -> LogTails {
        let log_hazard = shape * (value.ln() - scale.ln());
        // The lower tail is the cumulative hazard itself where that is under the rounding error of 1.
        if log_hazard < f64::EPSILON.ln() {
            [log_hazard, -log_hazard.exp()]
        } else {
            complete_log_tails(-log_hazard.exp(), false)
        }
    }

    fn to_coordinates(&self, [shape, scale, _]: Theta) -> (Coordinates, Coordinates) {
        ([scale.ln() + compute_log_mean_ratio(shape), shape.ln(), 0.0], [shape.recip(), 0.7, 1.0])
    }

    fn to_theta(&self, [log_mean, log_shape, _]: Coordinates) -> Theta {
        [log_shape.exp(), (log_mean - compute_log_mean_ratio(log_shape.exp())).exp(), 0.0]
    }

    fn compute_moments(&self, [shape, scale, _]: Theta) -> (f64, f64) {
        let mean = scale * compute_log_mean_ratio(shape).exp();
        (mean, mean * mean * compute_log_dispersion(shape).exp_m1())
    }

    fn match_moments(&self, _: Theta, mean: f64, variance: f64) -> Theta {
        let mean = if mean > 0.0 { mean } else { 0.1 * variance.sqrt() };
        let (target, mut shape) =
            ((variance / (mean * mean)).ln_1p(), (mean / variance.sqrt()).clamp(0.2, SHAPES[1]));
        // The log-dispersion falls about as a power of the shape between 1 and 2, so this iteration contracts.
        for _ in 0..20 {
            shape = (shape * (compute_log_dispersion(shape) / target).powf(0.55)).clamp(0.2, SHAPES[1]);
        }
        [shape, mean / compute_log_mean_ratio(shape).exp(), 0.0]
    }

    fn sample_value(&self, [shape, scale, _]: Theta, rng: &mut SeededRng) -> f64 {
        scale * rng.sample::<f64, _>(rand_distr::Exp1).powf(shape.recip())
    }
}
