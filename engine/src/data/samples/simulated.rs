//! Bundled sets for the other families and for incomplete observations, drawn with independent columns.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Beta, Gamma, Poisson, StandardNormal, StudentT, Weibull};

/// The distribution of one column in one group.
#[derive(Debug, PartialEq)]
enum Variate {
    /// The mean and the standard deviation.
    Normal(f64, f64),
    /// The same, of the logarithm.
    Lognormal(f64, f64),
    /// The same, of an angle in degrees before it is wrapped.
    Angle(f64, f64),
    /// The location, the scale and the degrees of freedom.
    Student(f64, f64, f64),
    /// The shape and the scale.
    Gamma(f64, f64),
    /// The shape and the scale.
    Weibull(f64, f64),
    /// The mean and the size.
    NegativeBinomial(f64, f64),
    /// The two shapes.
    Beta(f64, f64),
    /// Each level with its probability.
    Levels(&'static [(&'static str, f64)]),
}

impl Variate {
    /// A value, or the index of a level.
    fn sample_value(&self, rng: &mut Xoshiro256PlusPlus) -> f64 {
        const VALID: &str = "a bundled set has valid parameters";
        let normal: f64 = rng.sample(StandardNormal);
        match *self {
            Self::Normal(mean, deviation) => mean + deviation * normal,
            Self::Lognormal(mean, deviation) => (mean + deviation * normal).exp(),
            Self::Angle(mean, deviation) => (mean + deviation * normal).round().rem_euclid(360.0),
            Self::Student(location, scale, df) => {
                location + scale * rng.sample(StudentT::new(df).expect(VALID))
            }
            Self::Gamma(shape, scale) => rng.sample(Gamma::new(shape, scale).expect(VALID)),
            Self::Weibull(shape, scale) => rng.sample(Weibull::new(scale, shape).expect(VALID)),
            Self::NegativeBinomial(mean, size) => {
                let rate = Self::Gamma(size, mean / size).sample_value(rng);
                rng.sample(Poisson::new(rate).expect(VALID))
            }
            Self::Beta(alpha, beta) => rng.sample(Beta::new(alpha, beta).expect(VALID)),
            Self::Levels(levels) => {
                let mut remainder: f64 = rng.random();
                let is_reached = |(_, probability): &(&str, f64)| {
                    remainder -= probability;
                    remainder < 0.0
                };
                levels.iter().position(is_reached).unwrap_or(0) as f64
            }
        }
    }
}

/// How the values are recorded. All but `Exact` are for sets of one column.
#[derive(Debug, PartialEq)]
enum Recording {
    Exact,
    /// A value under this limit is written as `<limit`.
    CensoredBelow(f64),
    /// A value over this limit is written as `>limit`.
    CensoredAbove(f64),
    /// A row under this limit is left out.
    TruncatedBelow(f64),
    /// As the lower bound, the upper bound and the count of each bin of this width.
    Binned(f64),
}

#[derive(Debug, PartialEq)]
pub struct Simulation {
    header: &'static str,
    /// Each group's label, its row count and its columns.
    groups: &'static [(&'static str, usize, &'static [Variate])],
    recording: Recording,
    decimals: usize,
}

impl Simulation {
    pub const fn count_groups(&self) -> usize {
        self.groups.len()
    }

    pub fn generate_csv(&self) -> String {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut rows = Vec::new();
        for &(label, row_count, columns) in self.groups {
            for _ in 0..row_count {
                let values: Vec<f64> = columns.iter().map(|column| column.sample_value(&mut rng)).collect();
                rows.push((values, columns, label));
            }
        }
        rows.shuffle(&mut rng);
        let mut text = format!("{}\n", self.header);
        if let Recording::Binned(width) = self.recording {
            let mut bins: Vec<f64> = rows.iter().map(|row| (row.0[0] / width).floor() * width).collect();
            bins.sort_by(f64::total_cmp);
            for bin in bins.chunk_by(f64::eq) {
                let _ = writeln!(text, "{},{},{}", bin[0], bin[0] + width, bin.len());
            }
            return text;
        }
        for (values, columns, label) in rows {
            if !matches!(self.recording, Recording::TruncatedBelow(limit) if values[0] < limit) {
                let cells = columns.iter().zip(values).map(|(column, value)| self.format_cell(column, value));
                let _ = writeln!(text, "{},{label}", cells.collect::<Vec<_>>().join(","));
            }
        }
        text
    }

    fn format_cell(&self, column: &Variate, value: f64) -> String {
        match (column, &self.recording) {
            (Variate::Levels(levels), _) => levels[value as usize].0.to_owned(),
            (_, Recording::CensoredBelow(limit)) if value < *limit => format!("<{limit}"),
            (_, Recording::CensoredAbove(limit)) if value > *limit => format!(">{limit}"),
            _ => format!("{value:.*}", self.decimals),
        }
    }
}

const EXACT: Simulation = Simulation { header: "", groups: &[], recording: Recording::Exact, decimals: 3 };

pub const TAILS: Simulation = Simulation {
    header: "x,group",
    groups: &[("a", 360, &[Variate::Student(0.0, 1.0, 3.0)]), ("b", 240, &[Variate::Student(7.0, 1.0, 3.0)])],
    ..EXACT
};

pub const REPAIRS: Simulation = Simulation {
    header: "hours,group",
    groups: &[("minor", 400, &[Variate::Gamma(2.5, 0.8)]), ("major", 200, &[Variate::Gamma(12.0, 1.0)])],
    ..EXACT
};

pub const CALLS: Simulation = Simulation {
    header: "seconds,group",
    groups: &[("burst", 400, &[Variate::Gamma(1.0, 5.0)]), ("lull", 300, &[Variate::Gamma(1.0, 40.0)])],
    ..EXACT
};

pub const VISITS: Simulation = Simulation {
    header: "visits,group",
    groups: &[
        ("casual", 500, &[Variate::NegativeBinomial(3.0, 3.0)]),
        ("regular", 300, &[Variate::NegativeBinomial(24.0, 12.0)]),
    ],
    decimals: 0,
    ..EXACT
};

pub const METHYLATION: Simulation = Simulation {
    header: "fraction,group",
    groups: &[("low", 350, &[Variate::Beta(2.0, 12.0)]), ("high", 250, &[Variate::Beta(9.0, 2.5)])],
    decimals: 4,
    ..EXACT
};

pub const WIND: Simulation = Simulation {
    header: "direction,group",
    groups: &[
        ("north", 360, &[Variate::Angle(355.0, 22.0)]),
        ("southwest", 240, &[Variate::Angle(230.0, 32.0)]),
    ],
    decimals: 0,
    ..EXACT
};

pub const PATIENTS: Simulation = Simulation {
    header: "age,pressure,smoker,activity,group",
    groups: &[
        (
            "low risk",
            240,
            &[
                Variate::Normal(42.0, 9.0),
                Variate::Normal(120.0, 10.0),
                Variate::Levels(&[("no", 0.85), ("yes", 0.15)]),
                Variate::Levels(&[("daily", 0.55), ("weekly", 0.35), ("rarely", 0.1)]),
            ],
        ),
        (
            "high risk",
            160,
            &[
                Variate::Normal(62.0, 8.0),
                Variate::Normal(145.0, 13.0),
                Variate::Levels(&[("no", 0.4), ("yes", 0.6)]),
                Variate::Levels(&[("daily", 0.1), ("weekly", 0.25), ("rarely", 0.65)]),
            ],
        ),
    ],
    decimals: 1,
    ..EXACT
};

pub const ASSAY: Simulation = Simulation {
    header: "level,group",
    groups: &[
        ("background", 400, &[Variate::Normal(1.5, 1.0)]),
        ("exposed", 200, &[Variate::Normal(6.0, 1.2)]),
    ],
    recording: Recording::CensoredBelow(1.0),
    decimals: 2,
};

pub const LIFETIMES: Simulation = Simulation {
    header: "months,group",
    groups: &[("defect", 200, &[Variate::Weibull(1.5, 8.0)]), ("wear", 400, &[Variate::Weibull(5.0, 55.0)])],
    recording: Recording::CensoredAbove(60.0),
    decimals: 2,
};

pub const FISH: Simulation = Simulation {
    header: "length,upper,count",
    groups: &[("young", 900, &[Variate::Normal(22.0, 4.0)]), ("adult", 600, &[Variate::Normal(40.0, 6.0)])],
    recording: Recording::Binned(4.0),
    decimals: 0,
};

pub const CLAIMS: Simulation = Simulation {
    header: "amount,group",
    groups: &[
        ("small", 900, &[Variate::Lognormal(6.5, 0.6)]),
        ("large", 300, &[Variate::Lognormal(8.8, 0.5)]),
    ],
    recording: Recording::TruncatedBelow(500.0),
    decimals: 2,
};
