//! Each form of EM climbs, respects its constraints, and ends where the literature says.

use super::*;
use emscope_engine::data::Selection;
use emscope_engine::em::{Algorithm, Stop};
use emscope_engine::family::Sharing;
use emscope_engine::mixture::Model;
use emscope_engine::search::Init;

fn start(family: &str, columns: &str, components: &str) -> Option<Model> {
    let json = format!(
        r#"{{"format": 1, "family": "{family}", "columns": [{columns}], "components": [{components}]}}"#
    );
    Some(Model::from_json(&json).unwrap())
}

fn faithful_start() -> Settings {
    let one = |mean| format!(r#"{{"weight": 0.5, "mean": {mean}, "covariance": [[1, 0], [0, 100]]}}"#);
    let components = format!("{}, {}", one("[2.5, 60]"), one("[3.8, 75]"));
    Settings { start: start("gaussian", r#""eruptions", "waiting""#, &components), ..Settings::default() }
}

#[test]
fn every_algorithm_climbs_under_every_shape_and_its_bound_holds() {
    let (table, watch) = (table(&groups(200, 3, 3, 1)), &Watch::default());
    for (seed, (shape, &algorithm)) in (0..).zip(Shape::ALL.into_iter().flat_map(|shape| {
        Algorithm::ALL.iter().filter(|&&own| own != Algorithm::Variational).map(move |a| (shape, a))
    })) {
        let shape = if algorithm == Algorithm::KMeans { Shape::EII } else { shape };
        let settings = Settings {
            algorithm: Some(algorithm),
            init: Some(Init::ALL[seed as usize % Init::ALL.len()]),
            prior: (seed % 5 == 1).then_some(1.0),
            noise: seed % 7 == 2 && algorithm != Algorithm::KMeans,
            seed,
            ..shaped(3, shape)
        };
        let (mut run, what) =
            (Analysis::new(&table, &settings).unwrap().run(watch).unwrap(), format!("{algorithm} {shape}"));
        for _ in 0..8 {
            let here = compute_bound(&run, run.get_parameters());
            let is_hard = matches!(algorithm, Algorithm::Hard | Algorithm::KMeans);
            assert_near(if is_hard { here.h } else { here.kl }, 0.0, 1e-8);
            let mut climb = vec![here.f];
            for stage in run.list_stages() {
                let bound = compute_bound(&run, &stage.parameters);
                assert!(bound.f <= bound.target + 1e-8, "{what}: F is above log L");
                climb.push(bound.f);
            }
            assert_climbs(&climb, &what);
            assert_step_accepted(&mut run, &what);
            assert!(run.objective() >= climb[0] - 1e-8, "{what}");
        }
        assert_climbs(run.history(), &what);
    }
}

#[test]
fn each_shape_reaches_mclusts_fit_of_iris_and_keeps_its_constraints() {
    let mclust = [
        -401.802, -384.314, -361.426, -339.469, -340.086, -306.860, -256.354, -237.560, -234.140, -215.241,
        -214.850, -186.073, -205.536, -180.185,
    ];
    for (shape, mclust) in Shape::ALL.into_iter().zip(mclust) {
        let fit = fit(&bundled("iris"), &shaped(3, shape));
        assert!(fit.log_likelihood > mclust - 0.01, "{shape}: {}", fit.log_likelihood);
        let [volume, form, orientation] = shape.letters();
        let matrices: Vec<_> = fit.model.components().iter().map(get_matrix).collect();
        let size = |k: usize| matrices[k].determinant().powf(0.25);
        let outline = |k: usize| [1, 2, 3].map(|power| (&matrices[k] / size(k)).pow(power).trace());
        for k in 1..3 {
            assert_eq!((size(k) / size(0) - 1.0).abs() < 1e-8, volume == Sharing::Equal, "{shape}");
            let same_form = outline(k).iter().zip(outline(0)).all(|(a, b)| (a / b - 1.0).abs() < 1e-8);
            assert_eq!(same_form, form != Sharing::Varying, "{shape}");
            let commute = (&matrices[k] * &matrices[0] - &matrices[0] * &matrices[k]).norm() < 1e-10;
            assert_eq!(commute, orientation != Sharing::Varying, "{shape}");
        }
    }
}

#[test]
fn soft_algorithms_agree_and_a_generalised_step_gains_less() {
    let by =
        |algorithm| fit(&bundled("faithful"), &Settings { algorithm: Some(algorithm), ..faithful_start() });
    let [em, gem, ecm, accelerated] =
        [Algorithm::Em, Algorithm::Gem, Algorithm::Ecm, Algorithm::Accelerated].map(by);
    [&em, &gem, &ecm, &accelerated]
        .into_iter()
        .for_each(|fit| assert_near(fit.log_likelihood, -1130.264, 1e-3));
    assert!(gem.history[0] < gem.history[1] && gem.history[1] < em.history[1]);
}

#[test]
fn ecm_takes_the_variance_about_the_old_mean() {
    let start = start("gaussian", r#""x0""#, r#"{"weight": 1, "mean": [0], "covariance": [[1]]}"#);
    let settings =
        Settings { start, algorithm: Some(Algorithm::Ecm), max_iterations: Some(1), ..Settings::default() };
    let fit = fit(&table(&[vec![1.5, 2.0, 6.0]]), &settings);
    assert_near(fit.model.components()[0].spread[0], (2.25 + 4.0 + 36.0) / 3.0, 1e-12);
    assert_near(fit.model.components()[0].mean[0], 9.5 / 3.0, 1e-12);
    assert_eq!(fit.stop, Stop::MaxIter);
}

#[test]
fn k_means_finds_the_least_sum_of_squares_of_iris() {
    let fit = fit(&bundled("iris"), &Settings { algorithm: Some(Algorithm::KMeans), ..Settings::default() });
    assert_near(fit.sum_of_squares.unwrap(), 78.8514, 1e-3);
    assert_eq!((fit.sizes, fit.parameters), (vec![50.0, 62.0, 38.0], 13));
}

#[test]
fn the_prior_gives_mclusts_posterior_mode() {
    let fit =
        fit(&bundled("faithful"), &Settings { prior: Some(1.0), tolerance: Some(1e-9), ..faithful_start() });
    assert_near(fit.log_likelihood, -1130.509264, 1e-4);
    assert_near(fit.model.components()[0].covariance(1, 1), 32.06048, 1e-3);
}

#[test]
fn known_labels_give_each_class_its_own_estimates() {
    let selection = Selection { labels: Some("Species".to_owned()), ..Selection::default() };
    let model = fit(&bundled("iris"), &Settings { selection, ..Settings::default() }).model;
    assert_eq!(model.label(0), Some("setosa"));
    assert_near(model.components()[0].mean[0], 5.006, 1e-12);
    assert_near(model.components()[2].covariance(2, 2), 0.298496, 1e-9);
}

#[test]
fn fixed_parameters_stay_and_are_not_counted() {
    let fit = fit(
        &bundled("faithful"),
        &Settings { fixed: "weights,mean:2,covariance:1".parse().unwrap(), ..faithful_start() },
    );
    let [first, second] = fit.model.components() else { panic!("two components") };
    assert_eq!(
        (first.weight, &first.spread[..], &second.mean[..]),
        (0.5, &[1.0, 0.0, 0.0, 100.0][..], &[3.8, 75.0][..])
    );
    assert_eq!(fit.parameters, 5);
    assert!(first.mean[0] < 2.4);
}

#[test]
fn acceleration_crosses_the_plateau_of_london_deaths_and_plain_em_does_not_stop_on_it() {
    let start =
        start("poisson", r#""value""#, r#"{"weight": 0.3, "mean": [1]}, {"weight": 0.7, "mean": [2.5]}"#);
    let by = |algorithm| {
        fit(
            &bundled("london_deaths"),
            &Settings { start: start.clone(), algorithm: Some(algorithm), ..Settings::default() },
        )
    };
    let (plain, accelerated) = (by(Algorithm::Em), by(Algorithm::Accelerated));
    [&plain, &accelerated].into_iter().for_each(|fit| assert_near(fit.log_likelihood, -1989.94586, 1e-4));
    assert!(accelerated.passes * 10 < plain.passes, "{} against {}", accelerated.passes, plain.passes);
}

#[test]
fn the_two_coins_follow_do_and_batzoglou() {
    let start = start(
        "multinomial",
        r#""heads", "tails""#,
        r#"{"weight": 0.5, "mean": [0.6, 0.4]}, {"weight": 0.5, "mean": [0.5, 0.5]}"#,
    );
    let (fixed, algorithm) = ("weights".parse().unwrap(), Some(Algorithm::Em));
    let settings = Settings {
        start,
        fixed,
        algorithm,
        tolerance: Some(0.0),
        max_iterations: Some(10),
        ..Settings::default()
    };
    let model = fit(&bundled("coins"), &settings).model;
    assert_near(model.components()[0].mean[0], 0.796744, 1e-6);
    assert_near(model.components()[1].mean[0], 0.519659, 1e-6);
}
