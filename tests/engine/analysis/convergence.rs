//! `converged` means that further iterations gain nothing.

use super::*;
use emscope_engine::em::{Algorithm, Stop};
use emscope_engine::mixture::Model;

fn create_start(components: &[(f64, f64)]) -> Option<Model> {
    let weight = (components.len() as f64).recip();
    let to_json = |(mean, variance): &(f64, f64)| serde_json::json!({"weight": weight, "mean": [mean], "covariance": [[variance]]});
    let components: Vec<_> = components.iter().map(to_json).collect();
    let file =
        serde_json::json!({"format": 1, "family": "gaussian", "columns": ["x0"], "components": components});
    Model::from_json(&file.to_string()).ok()
}

#[test]
fn no_start_on_galaxies_stops_at_a_saddle_point() {
    let (table, watch) = (bundled("galaxies"), &Watch::default());
    for algorithm in [Algorithm::Em, Algorithm::Accelerated] {
        for seed in 700..760 {
            let settings = Settings { algorithm: Some(algorithm), seed, ..shaped(3, Shape::FULL) };
            let mut run = Analysis::new(&table, &settings).unwrap().run(watch).unwrap();
            run.finish(watch).unwrap();
            let stopped_at = run.log_likelihood();
            (0..300).for_each(|_| run.step(watch).unwrap());
            assert!(
                run.log_likelihood() - stopped_at < 0.01,
                "{algorithm}, seed {seed}: stopped at {stopped_at}"
            );
        }
    }
}

#[test]
fn a_distant_start_reaches_the_closed_form_in_one_step() {
    for seed in 0..10 {
        let values = normals(300, 1.7e9, 1.0, &mut random(seed));
        let mean = 1.7e9 + values.iter().map(|value| value - 1.7e9).sum::<f64>() / 300.0;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 300.0;
        let settings =
            Settings { start: create_start(&[(0.0, 1e18)]), max_iterations: Some(1), ..Settings::default() };
        let expected = -150.0 * ((std::f64::consts::TAU * variance).ln() + 1.0);
        assert_near(fit(&table(&[values]), &settings).log_likelihood, expected, 1e-6);
    }
}

#[test]
fn one_extreme_value_leaves_both_groups_and_no_step_falls() {
    for outlier in [99_999_999_999.0, 1e12, 1e18] {
        let rng = &mut random(1);
        let table =
            table(&[[normals(150, 10.0, 1.0, rng), normals(150, 20.0, 1.0, rng), vec![outlier]].concat()]);
        for seed in 0..10 {
            let settings = Settings { algorithm: Some(Algorithm::Em), seed, ..shaped(3, Shape::FULL) };
            let mut run = Analysis::new(&table, &settings).unwrap().run(&Watch::default()).unwrap();
            (0..30).for_each(|_| assert_step_accepted(&mut run, &format!("{outlier}, seed {seed}")));
        }
    }
}

#[test]
fn a_fit_at_the_variance_floor_restarts_at_its_own_log_likelihood() {
    let mut columns = groups(180, 2, 3, 3);
    columns.push([vec![1.25; 179], vec![7.5]].concat());
    let selection =
        emscope_engine::data::Selection { columns: Some(vec!["1-3".to_owned()]), ..Default::default() };
    for shape in Shape::ALL {
        let first = fit(&table(&columns), &Settings { selection: selection.clone(), ..shaped(3, shape) });
        let restarted = fit(&table(&columns), &Settings { start: Some(first.model), ..Settings::default() });
        assert!((restarted.history[0] - first.log_likelihood).abs() < 1e-6, "{shape}");
    }
}

#[test]
fn identical_components_are_a_stationary_point() {
    let settings = Settings { start: create_start(&[(0.5, 1.0), (0.5, 1.0)]), ..Settings::default() };
    assert_eq!(fit(&table(&groups(50, 1, 2, 1)), &settings).stop, Stop::Stationary);
}

#[test]
fn a_candidate_is_sound_whatever_the_range_of_k() {
    let bulk = (0..60).map(|row| f64::from(row * row)).map(|angle| angle.sin() + 0.5 * (1.7 * angle).sin());
    let table = table(&[bulk.chain([2.6, 2.65]).collect()]);
    let candidates = fit(&table, &Settings { k: "1-4".parse().ok(), ..shaped(1, Shape::TIED) }).candidates;
    assert!(candidates.iter().any(|candidate| !candidate.eligible));
    assert!(candidates.iter().all(|candidate| candidate.sound));
}

#[test]
fn a_change_to_the_public_mixture_changes_the_model() {
    let mut model = create_start(&[(0.0, 1.0)]).unwrap();
    model.mixture.components[0].mean[0] = 3.0;
    let log_density = model.predict(&table(&[vec![3.0]])).unwrap().log_density(0);
    assert_near(log_density, -0.5 * std::f64::consts::TAU.ln(), 1e-12);
}
