//! What the benchmarks share: generated mixtures, a stopwatch and a table.

#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::time::Instant;

use emscope::{Model, Table};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::json;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The kind of Gaussian mixture to make up.
#[derive(Debug, Clone, Copy)]
pub struct Design {
    pub columns: usize,
    pub k: usize,
    /// About the distance between neighbouring means, in standard deviations.
    pub separation: f64,
    /// The largest weight over the smallest.
    pub imbalance: f64,
    /// The widest component's standard deviation over the narrowest's.
    pub widths: f64,
    /// The largest column's unit over the smallest's.
    pub units: f64,
}

impl Design {
    pub const fn plain(columns: usize, k: usize) -> Self {
        Self { columns, k, separation: 4.0, imbalance: 2.0, widths: 1.5, units: 1.0 }
    }

    /// A model with random means and covariances, over columns `x0`, `x1`...
    pub fn model(&self, seed: u64) -> Outcome<Model> {
        let (random, d) = (&mut Xoshiro256PlusPlus::seed_from_u64(seed), self.columns);
        let step = |index: usize, count: usize| index as f64 / (count - 1).max(1) as f64;
        let unit = |j: usize| self.units.powf(step(j, d));
        let reach = self.separation * (self.k as f64).powf(1.0 / d as f64) / (2.0 * d as f64).sqrt();
        let total: f64 = (0..self.k).map(|k| self.imbalance.powf(step(k, self.k))).sum();
        let component = |k: usize| {
            let width = self.widths.powf(random.random::<f64>() - 0.5);
            let mut normal = || random.sample::<f64, _>(StandardNormal);
            let mean: Vec<f64> = (0..d).map(|j| unit(j) * reach * normal()).collect();
            let loading = |cell: usize| f64::from(cell / d == cell % d) + 0.3 * normal() / (d as f64).sqrt();
            let loadings: Vec<f64> = (0..d * d).map(loading).collect();
            let product =
                |i: usize, j: usize| (0..d).map(|l| loadings[i * d + l] * loadings[j * d + l]).sum::<f64>();
            let row = |i| (0..d).map(|j| width * width * unit(i) * unit(j) * product(i, j)).collect();
            let covariance: Vec<Vec<f64>> = (0..d).map(row).collect();
            json!({"weight": self.imbalance.powf(step(k, self.k)) / total, "mean": mean, "covariance": covariance})
        };
        let components: Vec<_> = (0..self.k).map(component).collect();
        let file = json!({"format": 1, "family": "gaussian", "columns": names(d), "components": components});
        Ok(Model::from_json(&file.to_string())?)
    }
}

pub fn names(columns: usize) -> Vec<String> {
    (0..columns).map(|j| format!("x{j}")).collect()
}

/// A table's columns of numbers, each cell passed through `change`.
pub fn changed(table: &Table, mut change: impl FnMut(&str, usize, f64) -> f64) -> Outcome<Table> {
    let columns = table.columns().iter().filter_map(|column| {
        let cells = column.numbers()?.iter().enumerate();
        Some((column.name.clone(), cells.map(|(row, &value)| change(&column.name, row, value)).collect()))
    });
    Ok(Table::from_columns(columns)?)
}

/// The least time that the work takes, in seconds: of three tries, or of one if it is slow.
pub fn seconds<T>(mut work: impl FnMut() -> Outcome<T>) -> Outcome<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let began = Instant::now();
        std::hint::black_box(work()?);
        least = least.min(began.elapsed().as_secs_f64());
        if least > 1.0 {
            break;
        }
    }
    Ok(least)
}

/// A time in the unit that suits it.
pub fn shown(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.2} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    }
}

/// Starts a Markdown table.
pub fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
