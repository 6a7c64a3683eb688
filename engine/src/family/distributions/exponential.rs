//! The exponential distribution, with a rate.

use rand::RngExt;

use super::POSITIVE;
use crate::family::derivation::Equation;
use crate::family::layout::Scale;
use crate::family::univariate::{Average, Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::tails::{LogTails, complete_log_tails};
use crate::numeric::{Coordinates, SeededRng};

pub struct Exponential;

impl Distribution for Exponential {
    fn describe(&self) -> Description {
        Description {
            parameters: &[("rate", POSITIVE)],
            free_count: 1,
            scale: Scale::Linear,
            support: ([0.0, POSITIVE[1]], "values from 0"),
            is_linear: true,
            has_covariance_type: false,
            heading: "mean",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation { density: "λₖ exp(-λₖy)", symbols: &[("λₖ", "rate")], has_weighted_mean: true }
    }

    fn list_equations(&self, [rate, ..]: Theta, average: Average) -> Vec<Equation> {
        let mean = Equation::new("Aₖ", "Σγₖy / Nₖ", "the weighted mean", average(&|y| y));
        let condition =
            Equation::from_condition("1 / λₖ", rate.recip(), &mean).with_substitution("1 / {}", &[rate]);
        vec![mean, condition]
    }

    fn transform_values(&self, _: &mut [f64], unused: &mut [f64], _: &mut [f64]) {
        unused.fill(0.0);
    }

    #[inline(always)]
    fn write_log_densities(&self, [rate, ..]: Theta, [values, _]: Transformed, out: &mut [f64]) {
        let log_rate = rate.ln();
        out.iter_mut().zip(values).for_each(|(out, x)| *out = log_rate - rate * x);
    }

    fn compute_log_tails(&self, [rate, ..]: Theta, value: f64) -> LogTails {
        complete_log_tails(-rate * value, false)
    }

    fn to_coordinates(&self, [rate, ..]: Theta) -> (Coordinates, Coordinates) {
        ([-rate.ln(), 0.0, 0.0], [1.0; 3])
    }

    fn to_theta(&self, [log_mean, ..]: Coordinates) -> Theta {
        [(-log_mean).exp(), 0.0, 0.0]
    }

    fn compute_moments(&self, [rate, ..]: Theta) -> (f64, f64) {
        (rate.recip(), (rate * rate).recip())
    }

    fn match_moments(&self, _: Theta, mean: f64, variance: f64) -> Theta {
        [if mean > 0.0 { mean } else { 0.1 * variance.sqrt() }.recip(), 0.0, 0.0]
    }

    fn sample_value(&self, [rate, ..]: Theta, rng: &mut SeededRng) -> f64 {
        rng.sample::<f64, _>(rand_distr::Exp1) / rate
    }

    fn guess_parameters(&self, [mean, _]: [f64; 2]) -> Option<Theta> {
        Some([mean.recip(), 0.0, 0.0])
    }

    fn apply_floor(&self, [rate, ..]: Theta, floor: f64) -> Theta {
        [rate.min(floor.sqrt().recip()), 0.0, 0.0]
    }
}
