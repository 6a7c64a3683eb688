//! Gaussian EM as the textbook writes it, a row and a matrix at a time, as the oracle for the vector pass.

use nalgebra::{DMatrix, DVector};

use super::*;
use emscope_engine::em::Algorithm;
use emscope_engine::mixture::{Component, Mixture};

/// What one component makes of one row.
struct View {
    density: f64,
    /// The row with its missing cells at their conditional means.
    filled: DVector<f64>,
    /// Their conditional covariance, and zero elsewhere.
    doubt: DMatrix<f64>,
}

fn view(component: &Component, row: &[f64]) -> View {
    let seen: Vec<usize> = (0..row.len()).filter(|&j| !row[j].is_nan()).collect();
    let (covariance, mean) = (get_matrix(component), DVector::from_vec(component.mean.clone()));
    let own = covariance.select_rows(&seen).select_columns(&seen);
    let offset = DVector::from_iterator(seen.len(), seen.iter().map(|&j| row[j] - mean[j]));
    let inverse = own.clone().try_inverse().unwrap();
    let height = (std::f64::consts::TAU.powi(seen.len() as i32) * own.determinant()).sqrt().recip();
    let regression = covariance.select_columns(&seen) * &inverse;
    View {
        density: component.weight * height * (-0.5 * offset.dot(&(&inverse * &offset))).exp(),
        filled: mean + &regression * offset,
        doubt: &covariance - regression * covariance.select_rows(&seen),
    }
}

/// log L and the entropy of the responsibilities at `mixture`, and the mixture after one step with full covariances.
fn step(mixture: &Mixture, columns: &[Vec<f64>]) -> (f64, f64, Vec<Component>) {
    let row = |i: usize| columns.iter().map(|column| column[i]).collect::<Vec<f64>>();
    let rows: Vec<Vec<f64>> =
        (0..columns[0].len()).map(row).filter(|row| row.iter().any(|x| !x.is_nan())).collect();
    let views: Vec<Vec<View>> =
        rows.iter().map(|row| mixture.components.iter().map(|own| view(own, row)).collect()).collect();
    let totals: Vec<f64> = views.iter().map(|row| row.iter().map(|view| view.density).sum()).collect();
    let shares =
        |k: usize| views.iter().zip(&totals).map(move |(row, total)| (row[k].density / total, &row[k]));
    let maximise = |k: usize| {
        let count: f64 = shares(k).map(|(share, _)| share).sum();
        let mean = shares(k).map(|(share, view)| &view.filled * share).sum::<DVector<f64>>() / count;
        let scatter = |view: &View| (&view.filled - &mean) * (&view.filled - &mean).transpose() + &view.doubt;
        let covariance = shares(k).map(|(share, view)| scatter(view) * share).sum::<DMatrix<f64>>() / count;
        Component {
            weight: count / rows.len() as f64,
            mean: mean.data.into(),
            spread: covariance.data.into(),
        }
    };
    let entropy = (0..mixture.k())
        .flat_map(shares)
        .filter(|(share, _)| *share > 0.0)
        .map(|(share, _)| -share * share.ln());
    (totals.iter().map(|total| total.ln()).sum(), entropy.sum(), (0..mixture.k()).map(maximise).collect())
}

fn assert_same_steps(columns: &[Vec<f64>], k: usize, shape: Shape) {
    let (settings, watch) =
        (Settings { algorithm: Some(Algorithm::Em), ..shaped(k, shape) }, &Watch::default());
    let mut run = Analysis::new(&table(columns), &settings).unwrap().run(watch).unwrap();
    for _ in 0..2 {
        let (log_likelihood, entropy, expected) = step(run.mixture(), columns);
        assert_near(run.log_likelihood(), log_likelihood, 1e-11 * log_likelihood.abs());
        assert_near(compute_bound(&run, run.get_parameters()).h, entropy, 1e-7);
        run.step(watch).unwrap();
        for (found, expected) in run.mixture().components.iter().zip(&expected) {
            assert_near(found.weight, expected.weight, 1e-11);
            found.mean.iter().zip(&expected.mean).for_each(|(a, b)| assert_near(*a, *b, 1e-9));
            let (actual, expected) = (get_matrix(found), get_matrix(expected));
            let expected =
                if shape == Shape::FULL { expected } else { DMatrix::from_diagonal(&expected.diagonal()) };
            assert_near((actual - expected).amax(), 0.0, 1e-9);
        }
    }
}

#[test]
fn the_pass_takes_the_twins_steps_at_sizes_that_fill_no_vector_or_tile() {
    for (rows, d, k) in [
        (31, 1, 2),
        (257, 2, 3),
        (300, 3, 1),
        (513, 4, 2),
        (700, 5, 3),
        (900, 7, 2),
        (999, 14, 2),
        (9001, 2, 9),
    ] {
        for shape in [Shape::FULL, Shape::DIAGONAL] {
            assert_same_steps(&groups(rows, d, k, rows as u64), k, shape);
        }
    }
}

#[test]
fn missing_cells_are_marginalised_as_the_twin_does() {
    for (rows, d, missing) in [(400, 2, 0.2), (600, 5, 0.1), (900, 10, 0.45)] {
        let (mut columns, random) = (groups(rows, d, 2, 5), &mut random(6));
        columns
            .iter_mut()
            .flatten()
            .filter(|_| random.random_bool(missing))
            .for_each(|cell| *cell = f64::NAN);
        for shape in [Shape::FULL, Shape::DIAGONAL] {
            assert_same_steps(&columns, 2, shape);
        }
    }
}

#[test]
fn a_large_table_that_is_read_in_place_takes_the_same_steps() {
    let mut columns = groups(100_100, 2, 2, 7);
    (0..100_100).step_by(97).for_each(|row| columns[row % 2][row] = f64::NAN);
    assert_same_steps(&columns, 2, Shape::FULL);
}

#[test]
fn imputed_cells_are_the_twins_conditional_means() {
    let mut columns = groups(300, 3, 2, 8);
    let model = fit(&table(&columns), &shaped(2, Shape::FULL)).model;
    (columns[0][0], columns[2][0]) = (f64::NAN, f64::NAN);
    let views: Vec<View> =
        model.components().iter().map(|own| view(own, &[f64::NAN, columns[1][0], f64::NAN])).collect();
    let expected = views.iter().map(|view| &view.filled * view.density).sum::<DVector<f64>>()
        / views.iter().map(|view| view.density).sum::<f64>();
    let found = model.impute(&model.features_in(&table(&columns), &mut Vec::new()).unwrap(), &[0]).unwrap();
    found[0].iter().zip(&expected).for_each(|(a, b)| assert_near(*a, *b, 1e-10));
}
