//! The beta distribution on (0, 1), with two shapes.

use rand::RngExt;
use statrs::function::beta::ln_beta;
use statrs::function::gamma::digamma;

use crate::family::derivation::Equation;
use crate::family::layout::Scale;
use crate::family::univariate::{Average, Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::simd::take_logarithms;
use crate::numeric::tails::{LogTails, compute_log_beta_tails};
use crate::numeric::{Coordinates, SeededRng};

/// Past 10⁶ the terms of the log-density cancel to a few digits.
const SHAPES: [f64; 2] = [1e-3, 1e6];

pub struct Beta;

impl Distribution for Beta {
    fn describe(&self) -> Description {
        Description {
            parameters: &[("alpha", SHAPES), ("beta", SHAPES)],
            free_count: 2,
            scale: Scale::Linear,
            support: ([f64::MIN_POSITIVE, 1f64.next_down()], "values strictly between 0 and 1"),
            is_linear: true,
            has_covariance_type: false,
            heading: "mean ± standard deviation",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation {
            density: "Beta(y | aₖ, bₖ)",
            symbols: &[("aₖ", "first shape"), ("bₖ", "second shape")],
            has_weighted_mean: false,
        }
    }

    fn list_equations(&self, [alpha, beta, _]: Theta, average: Average) -> Vec<Equation> {
        let means = [
            Equation::new("Aₖ", "Σγₖ ln y / Nₖ", "the weighted mean logarithm", average(&f64::ln)),
            Equation::new("Bₖ", "Σγₖ ln(1-y) / Nₖ", "the same for 1 - y", average(&|y| (-y).ln_1p())),
        ];
        let create_condition = |left_side, shape: f64, target| {
            Equation::from_condition(left_side, digamma(shape) - digamma(alpha + beta), target)
                .with_substitution("ψ({}) - ψ({})", &[shape, alpha + beta])
        };
        let conditions = [
            create_condition("ψ(aₖ) - ψ(aₖ+bₖ)", alpha, &means[0]),
            create_condition("ψ(bₖ) - ψ(aₖ+bₖ)", beta, &means[1]),
        ];
        [means, conditions].concat()
    }

    fn transform_values(&self, values: &mut [f64], complements: &mut [f64], _: &mut [f64]) {
        complements.iter_mut().for_each(|x| *x = 1.0 - *x);
        take_logarithms(values, f64::MIN_POSITIVE);
        take_logarithms(complements, f64::MIN_POSITIVE);
    }

    #[inline(always)]
    fn write_log_densities(
        &self,
        [alpha, beta, _]: Theta,
        [logarithms, complements]: Transformed,
        out: &mut [f64],
    ) {
        let constant = -ln_beta(alpha, beta);
        for ((out, log_x), log_complement) in out.iter_mut().zip(logarithms).zip(complements) {
            *out = constant + (alpha - 1.0) * log_x + (beta - 1.0) * log_complement;
        }
    }

    fn compute_log_tails(&self, [alpha, beta, _]: Theta, value: f64) -> LogTails {
        compute_log_beta_tails([alpha, beta], [value, 1.0 - value])
    }

    fn to_coordinates(&self, [alpha, beta, _]: Theta) -> (Coordinates, Coordinates) {
        (
            [(alpha / beta).ln(), (alpha + beta).ln(), 0.0],
            [(alpha.recip() + beta.recip()).sqrt().min(1.0), 1.0, 1.0],
        )
    }

    fn to_theta(&self, [logit, log_total, _]: Coordinates) -> Theta {
        let get_shape = |logit: f64| (log_total.exp() / (1.0 + (-logit).exp())).max(f64::MIN_POSITIVE);
        [get_shape(logit), get_shape(-logit), 0.0]
    }

    fn compute_moments(&self, [alpha, beta, _]: Theta) -> (f64, f64) {
        let mean = alpha / (alpha + beta);
        (mean, mean * (1.0 - mean) / (alpha + beta + 1.0))
    }

    fn match_moments(&self, _: Theta, mean: f64, variance: f64) -> Theta {
        let mean = mean.clamp(1e-6, 1.0 - 1e-6);
        let total = (mean * (1.0 - mean) / variance - 1.0).clamp(0.2, SHAPES[1]);
        [mean * total, (1.0 - mean) * total, 0.0]
    }

    fn sample_value(&self, [alpha, beta, _]: Theta, rng: &mut SeededRng) -> f64 {
        rand_distr::Beta::new(alpha, beta).map_or(f64::NAN, |distribution| rng.sample(distribution))
    }
}
