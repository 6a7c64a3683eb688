//! Bundled sets that are drawn from known Gaussians, so that a fit can be held against the truth.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// One true component of a generated set, in one or two columns.
#[derive(Debug, PartialEq)]
pub struct Group {
    /// Its class in the truth column.
    pub label: &'static str,
    /// How many rows were drawn from it.
    pub rows: usize,
    /// The mean of each column.
    pub mean: &'static [f64],
    /// The standard deviation of each column.
    pub deviation: &'static [f64],
    /// The correlation between the two columns.
    pub correlation: f64,
}

impl Group {
    /// The covariance matrix, row by row.
    pub fn covariance(&self) -> Vec<Vec<f64>> {
        let entry = |i: usize, j: usize| {
            self.deviation[i] * self.deviation[j] * if i == j { 1.0 } else { self.correlation }
        };
        (0..self.mean.len()).map(|i| (0..self.mean.len()).map(|j| entry(i, j)).collect()).collect()
    }

    fn draw(&self, random: &mut Xoshiro256PlusPlus) -> Vec<f64> {
        let [first, other]: [f64; 2] = std::array::from_fn(|_| random.sample(StandardNormal));
        let second = self.correlation * first + (1.0 - self.correlation.powi(2)).sqrt() * other;
        self.mean
            .iter()
            .zip(self.deviation)
            .zip([first, second])
            .map(|((mean, deviation), z)| mean + deviation * z)
            .collect()
    }
}

#[derive(Debug, PartialEq)]
pub struct Recipe {
    pub header: &'static str,
    pub groups: &'static [Group],
    /// Further rows, uniform on a square of this half-width around the origin.
    pub outliers: (usize, f64),
    pub decimals: usize,
    pub seed: u64,
}

impl Recipe {
    pub fn csv(&self) -> String {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut rows = Vec::new();
        for group in self.groups {
            rows.extend((0..group.rows).map(|_| (group.draw(&mut random), group.label)));
        }
        let (count, reach) = self.outliers;
        rows.extend(
            (0..count).map(|_| ((0..2).map(|_| random.random_range(-reach..reach)).collect(), "outlier")),
        );
        rows.shuffle(&mut random);
        rows.iter().fold(format!("{}\n", self.header), |mut text, (values, label)| {
            let cells: String = values.iter().map(|value| format!("{value:.*},", self.decimals)).collect();
            let _ = writeln!(text, "{cells}{label}");
            text
        })
    }
}

const fn group(
    label: &'static str,
    rows: usize,
    mean: &'static [f64],
    deviation: &'static [f64],
    correlation: f64,
) -> Group {
    Group { label, rows, mean, deviation, correlation }
}

const PLANE: Recipe = Recipe { header: "x,y,group", groups: &[], outliers: (0, 0.0), decimals: 3, seed: 1 };

pub const HEIGHTS: Recipe = Recipe {
    header: "height,sex",
    groups: &[group("female", 100, &[162.0], &[5.5], 0.0), group("male", 100, &[178.0], &[6.0], 0.0)],
    decimals: 1,
    ..PLANE
};

pub const OVERLAP: Recipe = Recipe {
    header: "x,group",
    groups: &[group("a", 600, &[0.0], &[1.0], 0.0), group("b", 400, &[2.0], &[1.0], 0.0)],
    ..PLANE
};

pub const MOUSE: Recipe = Recipe {
    groups: &[
        group("left ear", 100, &[-2.6, 2.9], &[0.4, 0.4], 0.0),
        group("head", 400, &[0.0, 0.0], &[1.3, 1.3], 0.0),
        group("right ear", 100, &[2.6, 2.9], &[0.4, 0.4], 0.0),
    ],
    ..PLANE
};

pub const BLOBS: Recipe = Recipe {
    groups: &[
        group("a", 140, &[-5.0, -2.0], &[1.0, 1.2], 0.6),
        group("b", 90, &[-3.0, 4.0], &[1.2, 0.6], 0.0),
        group("c", 120, &[1.0, -0.5], &[0.8, 1.4], -0.5),
        group("d", 60, &[3.5, 4.5], &[0.6, 0.6], 0.0),
        group("e", 90, &[6.0, -1.5], &[1.1, 1.0], 0.7),
    ],
    ..PLANE
};

pub const LINES: Recipe = Recipe {
    groups: &[
        group("rising", 120, &[5.0, 10.0], &[2.5, 4.0], 0.97),
        group("falling", 80, &[5.0, 11.0], &[2.5, 3.0], -0.95),
    ],
    decimals: 2,
    ..PLANE
};

pub const OUTLIERS: Recipe = Recipe {
    groups: &[
        group("a", 200, &[-3.0, -1.0], &[1.0, 1.0], 0.5),
        group("b", 200, &[3.0, 1.0], &[1.0, 1.3], -0.4),
    ],
    outliers: (50, 15.0),
    ..PLANE
};
