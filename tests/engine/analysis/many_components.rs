//! Truncated EM, against exact EM.

use super::{fit, normals, random, shaped, table};
use emscope_engine::analysis::Analysis;
use emscope_engine::em::{EmSolver, Precision, RoundsEnd, Run, Stop, TruncatedRun, Truncation};
use emscope_engine::family::{FamilyKind, Shape};
use emscope_engine::mixture::MixtureParameters;
use emscope_engine::search::{SearchConfig, finish_run, is_sound};
use emscope_engine::watch::Watch;

/// Groups on a square grid, six standard deviations apart, and a third column of noise.
fn draw_grid(side: usize, rows_per_group: usize) -> Vec<Vec<f64>> {
    let (row_count, rng) = (side * side * rows_per_group, &mut random(1));
    let mut columns = [(); 3].map(|()| normals(row_count, 0.0, 1.0, rng));
    for (column, stride) in columns.iter_mut().zip([1, side]) {
        column.iter_mut().enumerate().for_each(|(row, value)| *value += 6.0 * (row / stride % side) as f64);
    }
    columns.into()
}

/// A component near each group of [`draw_grid`].
fn create_grid_start(solver: &EmSolver, side: usize) -> MixtureParameters {
    let family = solver.family();
    let template = family.scale_dispersion(&solver.data.overall, 0, 0.01).without_noise();
    let create_component = |index: usize| {
        let point = [6.0 * (index % side) as f64 + 0.7, 6.0 * (index / side) as f64 - 0.5, 0.3];
        family.create_at_point(&template, 0, &point)
    };
    create_component(0)
        .concatenate(&(1..side * side).map(create_component).collect::<Vec<_>>())
        .normalize_weights(1.0)
}

fn run_truncated(solver: &EmSolver, start: &MixtureParameters, watch: &Watch) -> TruncatedRun {
    assert!(solver.allows_truncation(start.k()));
    let mut truncated = TruncatedRun::new(solver, start);
    let end = truncated.run_rounds(Truncation::Fine, Precision::Double, &mut |_| Ok(false), watch);
    assert_eq!(end.unwrap(), RoundsEnd::Converged);
    truncated
}

#[test]
fn truncated_em_ends_where_exact_em_does_at_less_cost() {
    let diagonal = shaped(100, Shape::DIAGONAL);
    let mut incomplete = draw_grid(10, 500);
    incomplete[2][1001..1006].fill(f64::NAN);
    let mut weighted = draw_grid(10, 500);
    weighted.push((0..50_000).map(|row| f64::from(1 + row % 3)).collect());
    let mut with_weights = diagonal.clone();
    with_weights.selection.weights = Some(table(&weighted).columns()[3].name.clone());
    let mut student = diagonal.clone();
    (student.family, student.df) = (Some(FamilyKind::StudentT), Some(200.0));
    for (name, side, columns, settings) in [
        ("full", 5, draw_grid(5, 5000), shaped(25, Shape::FULL)),
        ("diagonal", 10, draw_grid(10, 500), diagonal.clone()),
        ("missing cells", 10, incomplete, diagonal.clone()),
        ("weights", 10, weighted, with_weights),
        ("t", 10, draw_grid(10, 500), student),
    ] {
        let (analysis, watch) = (Analysis::new(&table(&columns), &settings).unwrap(), &Watch::default());
        let (solver, start) = (&analysis.solver, create_grid_start(&analysis.solver, side));
        let mut exact = Run::new(solver, &start, watch).unwrap();
        exact.finish(watch).unwrap();

        let truncated = run_truncated(solver, &start, watch);
        let shortfall = exact.objective() - truncated.continue_exactly().unwrap().objective();
        assert!((-1e-3..0.01).contains(&shortfall), "{name}: {shortfall}");
        assert!(
            truncated.cost < exact.passes() as f64 * solver.estimate_iteration_cost(side * side),
            "{name}"
        );
    }
}

#[test]
fn slow_truncated_em_leaves_few_exact_passes() {
    let (mut columns, rng) = (draw_grid(10, 500), &mut random(2));
    for column in &mut columns[..2] {
        column.iter_mut().zip(normals(50_000, 0.0, 1.3, rng)).for_each(|(value, noise)| *value += noise);
    }
    let (analysis, watch) =
        (Analysis::new(&table(&columns), &shaped(100, Shape::DIAGONAL)).unwrap(), &Watch::default());
    let (solver, start) = (&analysis.solver, create_grid_start(&analysis.solver, 10));
    let mut run = Run::new(solver, &start, watch).unwrap();
    finish_run(&mut run, solver, watch).unwrap();
    assert!(run.stop() == Some(Stop::Converged) && run.passes() <= 6, "{} passes", run.passes());
    let mut replay = run.restart(watch).unwrap();
    replay.finish(watch).unwrap();
    assert_eq!(replay.history(), run.history());

    let objective = run.objective();
    (0..30).for_each(|_| run.step(watch).unwrap());
    assert!(run.objective() - objective < 1e-3, "{}", run.objective() - objective);
}

#[test]
fn a_component_that_no_row_lists_keeps_some_weight() {
    let analysis = Analysis::new(&table(&draw_grid(10, 500)), &shaped(101, Shape::DIAGONAL)).unwrap();
    let (solver, near) = (&analysis.solver, create_grid_start(&analysis.solver, 10));
    let start = near.concatenate(&[solver.family().create_at_point(&near, 0, &[0.0, 0.0, 50.0])]);
    let truncated = run_truncated(solver, &start.normalize_weights(1.0), &Watch::default());
    assert!(truncated.continue_exactly().unwrap().get_parameters().weights[100] > 0.0);
}

#[test]
fn interrupted_truncated_em_keeps_its_finished_rounds() {
    let analysis = Analysis::new(&table(&draw_grid(5, 5000)), &shaped(30, Shape::FULL)).unwrap();
    let (solver, watch) = (&analysis.solver, &Watch::default());
    let split = |parameters, index| solver.family().split_component(&parameters, index);
    let start = (0..5).fold(create_grid_start(solver, 5), split);
    let mut cancel = |_: &Run| {
        watch.cancel();
        Ok(false)
    };
    let start_objective = Run::new(solver, &start, watch).unwrap().objective();
    let mut truncated = TruncatedRun::new(solver, &start);
    let end = truncated.run_rounds(Truncation::Fine, Precision::Double, &mut cancel, watch).unwrap();
    assert!(watch.is_cancelled() && end == RoundsEnd::Unfinished);
    assert!(truncated.continue_exactly().unwrap().objective() > start_objective + 1000.0);
}

#[test]
fn a_costly_finish_replaces_a_collapsed_component() {
    let columns = draw_grid(5, 20_000);
    let analysis = Analysis::new(&table(&columns), &shaped(26, Shape::FULL)).unwrap();
    let (solver, watch, near) = (&analysis.solver, &Watch::default(), create_grid_start(&analysis.solver, 5));
    let on_row = solver.family().create_at_point(&near, 0, &[columns[0][0], columns[1][0], columns[2][0]]);
    let start = near.concatenate(&[solver.family().scale_dispersion(&on_row, 0, 1e-6)]);
    let mut run = Run::new(solver, &start.normalize_weights(1.0), watch).unwrap();
    (0..3).for_each(|_| run.step(watch).unwrap());
    assert!(!is_sound(&run, watch).unwrap());
    assert!(solver.estimate_iteration_cost(26) > SearchConfig::get().costly_iteration_cost);
    finish_run(&mut run, solver, watch).unwrap();
    assert!(run.k() == 26 && is_sound(&run, watch).unwrap());
}

#[test]
fn the_search_finds_a_hundred_groups_and_reports_their_exact_likelihood() {
    let table = table(&draw_grid(10, 500));
    let fit = fit(&table, &shaped(100, Shape::DIAGONAL));
    assert_eq!(fit.stop, Stop::Converged);
    assert!(fit.sizes.iter().all(|size| (480.0..520.0).contains(size)), "{:?}", fit.sizes);
    let scores = fit.model.predict(&table).unwrap();
    let log_likelihood: f64 = (0..table.rows()).map(|row| scores.log_density(row)).sum();
    assert!((log_likelihood - fit.log_likelihood).abs() < 1e-6);
}

#[test]
fn spare_components_stop_on_a_plateau_unless_a_tolerance_is_given() {
    let table = table(&super::groups(500_000, 4, 2, 3));
    let truth = fit(&table, &shaped(2, Shape::FULL));
    assert_eq!(truth.stop, Stop::Converged);
    let overfitted = fit(&table, &shaped(12, Shape::FULL));
    assert!(
        overfitted.stop == Stop::Plateau && overfitted.notes.iter().any(|note| note.kind == "not-converged")
    );
    assert!(overfitted.log_likelihood > truth.log_likelihood);

    let limited = emscope_engine::analysis::Settings {
        tolerance: Some(0.0),
        max_iterations: Some(50),
        ..shaped(12, Shape::FULL)
    };
    assert_eq!(fit(&table, &limited).stop, Stop::MaxIter);
}
