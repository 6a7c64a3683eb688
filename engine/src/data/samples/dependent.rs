//! Bundled sets whose rows are not independent.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

#[derive(Debug, PartialEq)]
pub enum DependentSet {
    /// A series whose two states overlap widely, and last 50 and 25 rows on average.
    Latency,
    /// 45 subjects with 5 to 8 visits, whose three curves start together and cross.
    Recovery,
}

impl DependentSet {
    pub fn generate_csv(&self) -> String {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        match self {
            Self::Latency => generate_latency(rng),
            Self::Recovery => generate_recovery(rng),
        }
    }
}

fn generate_latency(rng: &mut Xoshiro256PlusPlus) -> String {
    // Each state's label, its mean and its probability of being left.
    const STATES: [(&str, f64, f64); 2] = [("calm", 40.0, 0.02), ("busy", 49.0, 0.04)];
    let (mut text, mut state) = ("ms,state\n".to_owned(), 0);
    for _ in 0..400 {
        let (label, mean, leaving_probability) = STATES[state];
        _ = writeln!(text, "{:.2},{label}", mean + 5.0 * rng.sample::<f64, _>(StandardNormal));
        state ^= usize::from(rng.random_bool(leaving_probability));
    }
    text
}

fn generate_recovery(rng: &mut Xoshiro256PlusPlus) -> String {
    // Each group's label, and the coefficients of month and of its square.
    const CURVES: [(&str, f64, f64); 3] =
        [("chronic", 0.0, 0.0), ("relapse", 9.0, -0.7), ("late", -0.5, 0.35)];
    let mut text = "patient,month,score,group\n".to_owned();
    for (patient, (label, slope, curvature)) in (1..=45).zip(CURVES.iter().cycle()) {
        let visit_count = rng.random_range(5..=8);
        for visit in 0..visit_count {
            let month = 12.0 * (f64::from(visit) + rng.random::<f64>()) / f64::from(visit_count);
            let score =
                30.0 + month * (slope + curvature * month) + 3.5 * rng.sample::<f64, _>(StandardNormal);
            _ = writeln!(text, "p{patient},{month:.1},{score:.1},{label}");
        }
    }
    text
}
