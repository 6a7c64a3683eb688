//! The von Mises distribution of an angle, with a mean direction and a concentration.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use rand::RngExt;

use crate::family::derivation::Equation;
use crate::family::erased::AnyFamily;
use crate::family::layout::{GroupLayout, Scale};
use crate::family::univariate::{
    Average, Description, Distribution, Notation, Theta, Transformed, create_univariate,
};
use crate::numeric::tails::LogTails;
use crate::numeric::{Coordinates, SeededRng};

const DEFAULT_PERIOD: f64 = 360.0;
const CONCENTRATIONS: [f64; 2] = [1e-6, 1e7];

struct VonMises {
    period: f64,
}

pub fn create_family(layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
    if layout.is_incomplete() {
        return Err("cannot be censored or truncated, since a circle has no tails".to_owned());
    }
    create_univariate(VonMises { period: layout.period.unwrap_or(DEFAULT_PERIOD) }, layout)
}

/// The scaled Bessel function e⁻ˣ Iₙ(x) of order 0 or 1: its power series, or from 20 on its asymptotic one.
fn compute_scaled_bessel(order: f64, x: f64) -> f64 {
    let (mut term, mut sum) = (1.0, 1.0);
    for k in (1..if x < 20.0 { 60 } else { 25 }).map(f64::from) {
        term *= if x < 20.0 {
            x * x / (4.0 * k * (k + order))
        } else {
            ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k * x)
        };
        sum += term;
        if term.abs() < 1e-17 * sum {
            break;
        }
    }
    sum * if x < 20.0 { (x / 2.0).powf(order) * (-x).exp() } else { (TAU * x).sqrt().recip() }
}

/// The mean resultant length, E cos(θ − μ).
fn compute_resultant_length(concentration: f64) -> f64 {
    compute_scaled_bessel(1.0, concentration) / compute_scaled_bessel(0.0, concentration)
}

/// Its inverse: an approximation that is exact at both ends, then Newton's method.
fn find_concentration(length: f64) -> f64 {
    let clamp = |value: f64| f64::min(value.max(CONCENTRATIONS[0]), CONCENTRATIONS[1]);
    let mut concentration = clamp(length * (2.0 - length * length) / (1.0 - length * length).max(0.0));
    for _ in 0..if concentration < 1e4 { 3 } else { 0 } {
        let actual = compute_resultant_length(concentration);
        concentration =
            clamp(concentration - (actual - length) / (1.0 - actual * actual - actual / concentration));
    }
    concentration
}

impl VonMises {
    fn get_radians_per_unit(&self) -> f64 {
        TAU / self.period
    }
}

impl Distribution for VonMises {
    fn describe(&self) -> Description {
        Description {
            parameters: &[("mean", [-1e15, 1e15]), ("concentration", CONCENTRATIONS)],
            free_count: 2,
            scale: Scale::Circular { period: self.period },
            support: ([f64::MIN, f64::MAX], "finite angles"),
            is_linear: true,
            has_covariance_type: false,
            heading: "mean direction ± circular standard deviation",
        }
    }

    fn get_notation(&self) -> Notation {
        Notation {
            density: "vonMises(y | μₖ, κₖ)",
            symbols: &[("μₖ", "mean direction"), ("κₖ", "concentration")],
            has_weighted_mean: false,
        }
    }

    fn list_equations(&self, [mean, concentration, _]: Theta, average: Average) -> Vec<Equation> {
        let factor = self.get_radians_per_unit();
        let [sine, cosine] = [f64::sin, f64::cos].map(|function| average(&|y| function(y * factor)));
        let means = [
            Equation::new(
                "Aₖ",
                "atan2(Σγₖsin y, Σγₖcos y)",
                "the direction of the resultant",
                (sine.atan2(cosine) / factor).rem_euclid(self.period),
            ),
            Equation::new("Rₖ", "Σγₖcos(y - Aₖ) / Nₖ", "the mean resultant length", sine.hypot(cosine)),
        ];
        let conditions = [
            Equation::from_condition("μₖ", mean, &means[0]),
            Equation::from_condition("I1(κₖ) / I0(κₖ)", compute_resultant_length(concentration), &means[1])
                .with_substitution("I1({}) / I0({})", &[concentration; 2]),
        ];
        [means, conditions].concat()
    }

    fn transform_values(&self, cosines: &mut [f64], sines: &mut [f64], _: &mut [f64]) {
        let factor = self.get_radians_per_unit();
        cosines
            .iter_mut()
            .zip(sines)
            .for_each(|(cosine, sine)| (*sine, *cosine) = (*sine * factor).sin_cos());
    }

    #[inline(always)]
    fn write_log_densities(
        &self,
        [mean, concentration, _]: Theta,
        [cosines, sines]: Transformed,
        out: &mut [f64],
    ) {
        let (mean_sine, mean_cosine) = (mean * self.get_radians_per_unit()).sin_cos();
        let constant = -(self.period * compute_scaled_bessel(0.0, concentration)).ln();
        for ((out, cosine), sine) in out.iter_mut().zip(cosines).zip(sines) {
            *out = constant + concentration * (mean_cosine * cosine + mean_sine * sine - 1.0);
        }
    }

    fn compute_log_tails(&self, _: Theta, _: f64) -> LogTails {
        unreachable!("`create_family` refuses incomplete observations")
    }

    fn to_coordinates(&self, [mean, concentration, _]: Theta) -> (Coordinates, Coordinates) {
        (
            [mean, concentration.ln(), 0.0],
            [concentration.sqrt().recip().min(1.0) / self.get_radians_per_unit(), 1.0, 1.0],
        )
    }

    fn to_theta(&self, [mean, log_concentration, _]: Coordinates) -> Theta {
        [mean.rem_euclid(self.period), log_concentration.exp(), 0.0]
    }

    fn compute_moments(&self, [mean, concentration, _]: Theta) -> (f64, f64) {
        (mean, -2.0 * compute_resultant_length(concentration).ln() / self.get_radians_per_unit().powi(2))
    }

    fn match_moments(&self, _: Theta, mean: f64, variance: f64) -> Theta {
        [
            mean.rem_euclid(self.period),
            find_concentration((-variance * self.get_radians_per_unit().powi(2) / 2.0).exp()),
            0.0,
        ]
    }

    /// By rejection under a wrapped Cauchy envelope (Best and Fisher, 1979).
    fn sample_value(&self, [mean, concentration, _]: Theta, rng: &mut SeededRng) -> f64 {
        let s = 0.5 / concentration;
        let r = s + s.hypot(1.0);
        let cosine = loop {
            let z = (PI * rng.random::<f64>()).cos();
            let cosine = (1.0 + r * z) / (r + z);
            let c = concentration * (r - cosine);
            if rng.random::<f64>() <= c * (1.0 - c).exp() {
                break cosine.clamp(-1.0, 1.0);
            }
        };
        (mean + if rng.random() { 1.0 } else { -1.0 } * cosine.acos() / self.get_radians_per_unit())
            .rem_euclid(self.period)
    }

    fn guess_parameters(&self, [cosine, sine]: [f64; 2]) -> Option<Theta> {
        Some([
            (sine.atan2(cosine) / self.get_radians_per_unit()).rem_euclid(self.period),
            find_concentration(sine.hypot(cosine)),
            0.0,
        ])
    }
}
