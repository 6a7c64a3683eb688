//! The engine as a whole, against closed forms, published fits and a plain scalar twin.

mod algorithms;
mod conditional;
mod convergence;
mod degeneracy;
mod factors;
mod families;
mod many_components;
mod merging;
mod model_file;
mod plan;
mod properties;
mod real_groups;
mod reporting;
mod search;
mod selection;
mod single_precision;
mod twin;
mod units;
mod variational;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use emscope_engine::analysis::{Analysis, Covariance, Fit, Settings};
use emscope_engine::data::{ReadOptions, Sample, Source, Table};
use emscope_engine::em::{Bound, Run, StepOutcome};
use emscope_engine::family::Shape;
use emscope_engine::mixture::{Component, MixtureParameters};
use emscope_engine::numeric::SeededRng as Random;
use emscope_engine::watch::Watch;

fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

fn normals(count: usize, mean: f64, deviation: f64, random: &mut Random) -> Vec<f64> {
    (0..count).map(|_| mean + deviation * random.sample::<f64, _>(StandardNormal)).collect()
}

/// Columns of rows from `k` overlapping, correlated groups.
fn groups(rows: usize, d: usize, k: usize, seed: u64) -> Vec<Vec<f64>> {
    let random = &mut random(seed);
    let centres: Vec<Vec<f64>> = (0..k).map(|_| normals(d, 0.0, 3.0 / (d as f64).sqrt(), random)).collect();
    let mut columns = vec![Vec::new(); d];
    for _ in 0..rows {
        let (group, own) = (random.random_range(0..k), normals(d + 1, 0.0, 1.0, random));
        (0..d).for_each(|j| columns[j].push(centres[group][j] + own[j] + 0.3 * group as f64 * own[d]));
    }
    columns
}

fn table(columns: &[Vec<f64>]) -> Table {
    Table::from_columns(columns.iter().enumerate().map(|(j, column)| (format!("x{j}"), column.clone())))
        .unwrap()
}

fn bundled(name: &str) -> Table {
    Table::read(&Source::Sample(Sample::named(name).unwrap()), &ReadOptions::default(), &Watch::default())
        .unwrap()
}

fn shaped(k: usize, shape: Shape) -> Settings {
    Settings { k: Some(k.into()), covariance: Some(Covariance::Shape(shape)), ..Settings::default() }
}

fn fit(table: &Table, settings: &Settings) -> Fit {
    Analysis::new(table, settings).unwrap().fit(&Watch::default()).unwrap()
}

fn has_note(fit: &Fit, kind: &str) -> bool {
    fit.notes.iter().any(|note| note.kind == kind)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_climbs(history: &[f64], what: &str) {
    for pair in history.windows(2) {
        assert!(pair[1] >= pair[0] - 1e-11 * pair[0].abs(), "{what}: fell from {} to {}", pair[0], pair[1]);
    }
}

/// Does an iteration, and fails if the objective fell, even though the run would then keep its parameters.
#[track_caller]
fn assert_step_accepted(run: &mut Run, description: &str) {
    run.step(&Watch::default()).unwrap();
    assert_eq!(run.get_last_outcome(), StepOutcome::Accepted, "{description}, iteration {}", run.iteration());
}

/// The bound of the run's last E-step at `theta`.
fn compute_bound(run: &Run, theta: &MixtureParameters) -> Bound {
    run.solver().compute_bound(run.get_parameters(), theta, &Watch::default()).unwrap()
}

fn get_matrix(component: &Component) -> DMatrix<f64> {
    DMatrix::from_fn(component.mean.len(), component.mean.len(), |i, j| component.covariance(i, j))
}
