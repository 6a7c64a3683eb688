//! The Poisson distribution for censored or truncated counts. Complete ones use the sparse kernel of `counts`.

use rand::RngExt;
use statrs::function::factorial::ln_factorial;

use super::COUNTS;
use crate::family::layout::Scale;
use crate::family::univariate::{Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::tails::{LogTails, compute_log_gamma_tails};
use crate::numeric::{Coordinates, SeededRng};

pub struct Poisson;

impl Distribution for Poisson {
    fn describe(&self) -> Description {
        Description {
            parameters: &[("mean", [1e-100, COUNTS.0[1]])],
            free_count: 1,
            scale: Scale::Count,
            support: COUNTS,
            is_linear: true,
            has_covariance_type: false,
            heading: "mean count",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation { density: "μₖ^y e^-μₖ / y!", symbols: &[("μₖ", "mean")], has_weighted_mean: true }
    }

    fn transform_values(&self, counts: &mut [f64], unused: &mut [f64], shared: &mut [f64]) {
        unused.fill(0.0);
        shared.iter_mut().zip(counts).for_each(|(shared, count)| *shared = -ln_factorial(*count as u64));
    }

    #[inline(always)]
    fn write_log_densities(&self, [mean, ..]: Theta, [counts, _]: Transformed, out: &mut [f64]) {
        let log_mean = mean.ln();
        out.iter_mut().zip(counts).for_each(|(out, count)| *out = count * log_mean - mean);
    }

    fn compute_log_tails(&self, [mean, ..]: Theta, count: f64) -> LogTails {
        let [upper, lower] = compute_log_gamma_tails(count + 1.0, mean);
        [lower, upper]
    }

    fn to_coordinates(&self, [mean, ..]: Theta) -> (Coordinates, Coordinates) {
        ([mean.ln(), 0.0, 0.0], [mean.sqrt().recip().min(1.0), 1.0, 1.0])
    }

    fn to_theta(&self, [log_mean, ..]: Coordinates) -> Theta {
        [log_mean.exp(), 0.0, 0.0]
    }

    fn compute_moments(&self, [mean, ..]: Theta) -> (f64, f64) {
        (mean, mean)
    }

    fn match_moments(&self, _: Theta, mean: f64, _: f64) -> Theta {
        [mean.max(1e-3), 0.0, 0.0]
    }

    fn sample_value(&self, [mean, ..]: Theta, rng: &mut SeededRng) -> f64 {
        rand_distr::Poisson::new(mean).map_or(0.0, |poisson| rng.sample(poisson))
    }
}
