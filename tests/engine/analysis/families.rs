//! The families that have a conjugate prior, on tables and on text. `properties` covers every family.

use super::*;
use emscope_engine::data::Selection;
use emscope_engine::em::Algorithm;
use emscope_engine::family::FamilyKind;
use emscope_engine::mixture::Model;

/// A model of each family, and one of text, with components in the order that a fit reports.
pub fn models() -> Vec<Model> {
    let file = |family: &str, keys: &str, first: &str, second: &str| {
        let components = format!(r#"[{{"weight": 0.3, {first}}}, {{"weight": 0.7, {second}}}]"#);
        Model::from_json(&format!(
            r#"{{"format": 1, "family": "{family}", {keys}, "components": {components}}}"#
        ))
        .unwrap()
    };
    let (two, five) = (r#""columns": ["a", "b"]"#, r#""columns": ["a", "b", "c", "d", "e"]"#);
    let bells = [
        r#""mean": [0, 1], "covariance": [[0.3, 0.1], [0.1, 0.2]]"#,
        r#""mean": [2, 0], "covariance": [[0.2, 0], [0, 0.4]]"#,
    ];
    let shares = [r#""mean": [0.05, 0.1, 0.15, 0.3, 0.4]"#, r#""mean": [0.4, 0.3, 0.2, 0.1, 0]"#];
    let levels = r#""columns": ["a", "b", "c"], "levels": [["no", "yes"], ["p", "q", "r"], ["x", "y"]]"#;
    let words = r#""columns": ["text"], "vocabulary": ["ant", "bee", "cat", "dog", "eel"], "trials": 12"#;
    vec![
        file("gaussian", two, bells[0], bells[1]),
        file("lognormal", two, bells[0], bells[1]),
        file("poisson", two, r#""mean": [0.5, 4]"#, r#""mean": [3, 1]"#),
        file("bernoulli", five, r#""mean": [0.1, 0.9, 0.2, 1, 0.8]"#, r#""mean": [0.8, 0.2, 0.7, 0.3, 0]"#),
        file(
            "categorical",
            levels,
            r#""mean": [0.1, 0.9, 0.7, 0.2, 0.1, 0.9, 0.1]"#,
            r#""mean": [0.9, 0.1, 0.1, 0.2, 0.7, 0.2, 0.8]"#,
        ),
        file("multinomial", &format!(r#"{five}, "trials": 12"#), shares[0], shares[1]),
        file("multinomial", words, shares[0], shares[1]),
    ]
}

pub fn settings_for(model: &Model) -> Settings {
    let mut selection = Selection { truth: Some("component".to_owned()), ..Selection::default() };
    match model.columns() {
        [text] => selection.text = Some(text.clone()),
        columns => selection.columns = Some(columns.to_vec()),
    }
    Settings { selection, family: Some(model.family), k: Some(2.into()), ..Settings::default() }
}

#[test]
fn a_model_is_recovered_from_its_own_samples_and_bic_finds_its_k() {
    for model in models() {
        let covariance = model.family.is_continuous().then_some(Covariance::Shape(Shape::FULL));
        let fit = fit(
            &model.sample(6000, 1),
            &Settings {
                k: "1-4".parse().ok(),
                criterion: "bic".parse().ok(),
                covariance,
                ..settings_for(&model)
            },
        );
        assert_eq!(fit.model.mixture.k(), 2, "{}", model.family);
        for (index, (found, truth)) in fit.model.components().iter().zip(model.components()).enumerate() {
            assert_near(found.weight, truth.weight, 0.03);
            assert!(
                model.product.measure_separation(
                    (&fit.model.get_parameters(), index),
                    (&model.get_parameters(), index)
                ) < 0.15,
                "{}: {found:?}",
                model.family
            );
        }
    }
}

#[test]
fn the_objective_never_falls_and_the_bound_stays_under_it() {
    let watch = &Watch::default();
    for model in models() {
        let mut table = model.sample(300, 2);
        if table.columns()[0].numbers().is_some() {
            let random = &mut random(3);
            let mut gappy = |values: &[f64]| {
                values.iter().map(|&x| if random.random_bool(0.1) { f64::NAN } else { x }).collect()
            };
            table = Table::from_columns(
                table.columns().iter().map(|own| (own.name.clone(), gappy(own.numbers().unwrap()))),
            )
            .unwrap();
        }
        for &algorithm in
            Algorithm::ALL.iter().filter(|&&own| ![Algorithm::KMeans, Algorithm::Variational].contains(&own))
        {
            for prior in [None, Some(2.0)] {
                let settings =
                    Settings { algorithm: Some(algorithm), prior, k: Some(3.into()), ..settings_for(&model) };
                let mut run = Analysis::new(&table, &settings).unwrap().run(watch).unwrap();
                let what = format!("{} {algorithm} {prior:?}", model.family);
                for _ in 0..15 {
                    let bound = compute_bound(&run, &run.list_stages().pop().unwrap().parameters);
                    assert_climbs(&[run.objective(), bound.f, bound.target], &what);
                    assert_step_accepted(&mut run, &what);
                }
                assert_climbs(run.history(), &what);
            }
        }
    }
}

#[test]
fn the_log_likelihood_is_the_sum_of_the_rows_log_densities() {
    for model in models() {
        let table = model.sample(400, 4);
        let fit = fit(&table, &settings_for(&model));
        let scores = fit.model.predict(&table).unwrap();
        assert_near((0..400).map(|row| scores.log_density(row)).sum(), fit.log_likelihood, 1e-8);
    }
}

#[test]
fn densities_have_all_their_constants() {
    use statrs::distribution::{Continuous, Discrete, LogNormal, Poisson};
    let log_density = |family: FamilyKind, row: &[f64]| {
        let model = models().into_iter().find(|model| model.family == family).unwrap();
        let table =
            Table::from_columns(model.columns().iter().cloned().zip(row.iter().map(|&x| vec![x]))).unwrap();
        model.predict(&table).unwrap().log_density(0)
    };
    let mixed = |first: f64, second: f64| (0.3 * first + 0.7 * second).ln();
    let poisson = |rate, count| Poisson::new(rate).unwrap().pmf(count);
    let lognormal = |mean, variance: f64| LogNormal::new(mean, variance.sqrt()).unwrap().pdf(3.0);
    let nan = f64::NAN;
    let cases = [
        (
            FamilyKind::Poisson,
            vec![2.0, 5.0],
            mixed(poisson(0.5, 2) * poisson(4.0, 5), poisson(3.0, 2) * poisson(1.0, 5)),
        ),
        (FamilyKind::Poisson, vec![nan, 5.0], mixed(poisson(4.0, 5), poisson(1.0, 5))),
        (FamilyKind::Lognormal, vec![3.0, nan], mixed(lognormal(0.0, 0.3), lognormal(2.0, 0.2))),
        (FamilyKind::Bernoulli, vec![1.0, 0.0, nan, 1.0, 0.0], mixed(0.1 * 0.1 * 0.2, 0.8 * 0.8 * 0.3)),
        (FamilyKind::Multinomial, vec![2.0, 0.0, 0.0, 1.0, 0.0], mixed(3.0 * 0.0025 * 0.3, 3.0 * 0.16 * 0.1)),
    ];
    cases
        .into_iter()
        .for_each(|(family, row, expected)| assert_near(log_density(family, &row), expected, 1e-12));
}

#[test]
fn the_topics_of_the_bundled_corpus_are_found() {
    assert!(fit(&bundled("topics"), &Settings::default()).agreement.unwrap().index > 0.9);
}

#[test]
fn a_missing_multinomial_count_is_not_a_zero() {
    let columns = [vec![4.0, f64::NAN], vec![2.0, 3.0], vec![2.0, 3.0]];
    let settings = Settings {
        family: Some(FamilyKind::Multinomial),
        k: Some(1.into()),
        tolerance: Some(1e-12),
        ..Settings::default()
    };
    let selection = Selection { columns: Some(vec!["1-3".to_owned()]), ..Selection::default() };
    let fit = fit(&table(&columns), &Settings { selection, ..settings });
    assert_near(fit.model.components()[0].mean[0], 0.5, 1e-5);
    assert_near(fit.log_likelihood, (420.0 / 4096.0 * 20.0 / 64.0f64).ln(), 1e-9);
    let features = fit.model.features_in(&table(&columns), &mut Vec::new()).unwrap();
    assert_near(fit.model.impute(&features, &[1]).unwrap()[0][0], 6.0, 1e-3);
}

#[test]
fn a_missing_code_means_the_same_whatever_rows_are_beside_it() {
    let model = &models()[0];
    let score = |beside: f64| {
        let table = Table::from_columns([("a", vec![-999.0, beside]), ("b", vec![1.0, 1.0])]).unwrap();
        model.predict(&table).unwrap().log_density(0)
    };
    assert!(score(0.0) == score(-500.0) && score(0.0) > -2.0);
}

#[test]
fn a_missing_lognormal_cell_gets_its_mean_and_not_its_median() {
    let model = &models()[1];
    let table = Table::from_columns([("a", vec![f64::NAN]), ("b", vec![f64::NAN])]).unwrap();
    let filled = model.impute(&model.features_in(&table, &mut Vec::new()).unwrap(), &[0]).unwrap();
    assert_near(filled[0][1], 0.3 * 1.1f64.exp() + 0.7 * 0.2f64.exp(), 1e-12);
}
