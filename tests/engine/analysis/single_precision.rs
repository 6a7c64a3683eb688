//! The E-step in single precision against the one in double precision, and what a search that uses it reports.

use super::{assert_climbs, assert_near, fit, groups, shaped, table};
use emscope_engine::analysis::{Analysis, Settings};
use emscope_engine::em::{EmSolver, Precision, Run};
use emscope_engine::family::{FamilyKind, Shape};
use emscope_engine::mixture::MixtureParameters;
use emscope_engine::search::{SearchOptions, find_best_fit};
use emscope_engine::watch::Watch;

fn transform(columns: &[Vec<f64>], map_value: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    columns.iter().map(|column| column.iter().copied().map(&map_value).collect()).collect()
}

fn add_weights(
    mut columns: Vec<Vec<f64>>,
    shape: Shape,
    get_weight: impl Fn(usize) -> f64,
) -> (Vec<Vec<f64>>, Settings) {
    let mut settings = shaped(3, shape);
    settings.selection.weights = Some(format!("x{}", columns.len()));
    columns.push((0..columns[0].len()).map(get_weight).collect());
    (columns, settings)
}

/// Three components on the first rows, after two steps.
fn create_start(solver: &EmSolver) -> MixtureParameters {
    let create_component =
        |index| solver.family().create_at_point(&solver.data.overall, 0, &solver.data.get_point(index));
    let start = create_component(0).concatenate(&[create_component(100), create_component(200)]);
    let mut run = Run::new(solver, &start.normalize_weights(1.0), &Watch::default()).unwrap();
    (0..2).for_each(|_| run.step(&Watch::default()).unwrap());
    run.get_parameters().clone()
}

fn evaluate_both(solver: &EmSolver, parameters: &MixtureParameters) -> [Run; 2] {
    [Precision::Single, Precision::Double]
        .map(|precision| Run::with_precision(solver, parameters, precision, &Watch::default()).unwrap())
}

#[test]
fn single_precision_gives_the_same_likelihood_and_step_within_its_rounding() {
    let narrow = groups(3001, 3, 3, 1);
    let mut incomplete = narrow.clone();
    incomplete[1][2000..2300].fill(f64::NAN);
    let full = shaped(3, Shape::FULL);
    let lognormal = Settings { family: Some(FamilyKind::Lognormal), ..full.clone() };
    for (name, (columns, settings)) in [
        ("one column", (groups(3001, 1, 3, 2), full.clone())),
        ("several tiles", (groups(3033, 11, 3, 3), full.clone())),
        ("sliced diagonal", (groups(3070, 19, 3, 4), shaped(3, Shape::DIAGONAL))),
        ("large offset", (transform(&narrow, |value| value + 1e8), full.clone())),
        ("small units", (transform(&narrow, |value| value * 1e-7), full.clone())),
        ("missing cells", (incomplete, full.clone())),
        ("lognormal", (transform(&narrow, f64::exp), lognormal)),
        ("weights", add_weights(narrow.clone(), Shape::FULL, |row| (1 + row % 3) as f64)),
    ] {
        let analysis = Analysis::new(&table(&columns), &settings).unwrap();
        assert_eq!(analysis.solver.get_lowest_precision(), Precision::Single, "{name}");
        let [single, double] = evaluate_both(&analysis.solver, &create_start(&analysis.solver));
        let error = (single.objective() - double.objective()).abs();
        assert!(error > 0.0 && error < analysis.solver.estimate_single_error(), "{name}: {error}");

        let [after_single, after_double] = [single, double].map(|mut run| {
            run.step(&Watch::default()).unwrap();
            run.to_double_precision(&Watch::default()).unwrap().objective()
        });
        assert_near(after_single, after_double, 1e-3);
    }
}

#[test]
fn components_that_single_precision_cannot_resolve_get_double_precision() {
    let columns = groups(1000, 2, 3, 5);
    let collinear =
        vec![columns[0].clone(), columns[0].iter().zip(&columns[1]).map(|(a, b)| a + 1e-3 * b).collect()];
    for columns in
        [collinear, transform(&columns, |value| value * 1e30), transform(&columns, |value| value * 1e-30)]
    {
        let analysis = Analysis::new(&table(&columns), &shaped(3, Shape::FULL)).unwrap();
        let [single, double] = evaluate_both(&analysis.solver, &create_start(&analysis.solver));
        assert_eq!(single.objective(), double.objective());
    }
}

#[test]
fn a_search_reports_a_whole_run_in_double_precision() {
    let analysis = Analysis::new(&table(&groups(2000, 2, 3, 6)), &shaped(3, Shape::FULL)).unwrap();
    let (solver, watch) = (&analysis.solver, &Watch::default());
    let run = find_best_fit(solver, 3, &SearchOptions::default(), watch).unwrap().run;
    assert_near(run.objective(), Run::new(solver, run.get_parameters(), watch).unwrap().objective(), 1e-8);
    assert_climbs(run.history(), "the winner");
    assert!(run.objective() - run.history()[0] > 1.0);
}

#[test]
fn rounding_lists_no_optimum_twice_whatever_the_weights() {
    for weight in [20.0, 1000.0, 50_000.0] {
        let (columns, settings) = add_weights(groups(1000, 2, 3, 7), Shape::DIAGONAL, |_| weight);
        let fit = fit(&table(&columns), &settings);
        assert_near(fit.optima[0].objective, fit.log_likelihood, 0.01);
    }
}
