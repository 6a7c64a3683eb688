//! Factor-analytic covariances, against the equivalent full ones and against the models that drew the rows.

use serde_json::json;

use super::*;
use emscope_engine::em::Algorithm;
use emscope_engine::family::FamilyKind;
use emscope_engine::mixture::Model;

/// A model of `k` components whose means, loadings and noise are drawn at random.
fn create_model(family: &str, d: usize, k: usize, shape: Shape) -> Model {
    let (rank, rng) = (shape.get_factor_count().unwrap(), &mut random(1));
    let create_component = |index: usize| {
        let covariance_rng = &mut random(if shape.is_independent() { 2 + index as u64 } else { 2 });
        let loadings: Vec<_> = (0..rank).map(|_| normals(d, 0.0, 0.6, covariance_rng)).collect();
        let noise: Vec<f64> = (0..d).map(|_| covariance_rng.random_range(0.2..0.5)).collect();
        let mean = normals(d, 0.0, 1.0, rng);
        json!({"weight": 1.0 / k as f64, "mean": mean, "loadings": loadings, "noise_variances": noise})
    };
    let components: Vec<_> = (0..k).map(create_component).collect();
    let columns: Vec<String> = (0..d).map(|j| format!("x{j}")).collect();
    let file = json!({"format": 2, "family": family, "covariance": shape.name(), "columns": columns, "components": components});
    Model::from_json(&file.to_string()).unwrap()
}

/// Rows of `model`, with each cell missing at random with probability `missing_fraction`.
fn sample_table(model: &Model, row_count: usize, missing_fraction: f64) -> Table {
    let (features, rng) =
        (model.features_in(&model.sample(row_count, 3), &mut Vec::new()).unwrap(), &mut random(4));
    let mut mask = |&value: &f64| if rng.random_bool(missing_fraction) { f64::NAN } else { value };
    let columns: Vec<Vec<f64>> = features[0]
        .number_columns()
        .iter()
        .map(|column| column.values.iter().map(&mut mask).collect())
        .collect();
    table(&columns)
}

#[test]
fn densities_and_imputed_cells_equal_those_of_the_full_covariance() {
    for (family, shape, missing_fraction) in [
        ("gaussian", Shape::Factor(5), 0.0),
        ("gaussian", Shape::Factor(1), 0.2),
        ("gaussian", Shape::TiedFactor(3), 0.0),
        ("lognormal", Shape::TiedFactor(6), 0.2),
    ] {
        let model = create_model(family, 13, 3, shape);
        let full = Model::from_json(&model.to_json().replace(shape.name(), "full")).unwrap();
        assert_eq!(full.components()[0].spread.len(), 13 * 13);
        let table = sample_table(&model, 300, missing_fraction);
        let [actual, expected] = [&model, &full].map(|own| own.predict(&table).unwrap());
        (0..300).for_each(|row| assert_near(actual.log_density(row), expected.log_density(row), 1e-9));
        let [actual, expected] = [&model, &full].map(|own| {
            own.impute(&own.features_in(&table, &mut Vec::new()).unwrap(), &[0, 1, 2, 3]).unwrap().concat()
        });
        for (actual, expected) in actual.into_iter().zip(expected) {
            assert_near(actual, expected, 1e-8 * (1.0 + expected.abs()));
        }
    }
}

#[test]
fn no_algorithm_lowers_the_objective() {
    let model = create_model("gaussian", 12, 2, Shape::Factor(2));
    for shape in [Shape::Factor(3), Shape::TiedFactor(2), Shape::CommonFactor(3)] {
        for missing_fraction in [0.0, 0.15] {
            let table = sample_table(&model, 600, missing_fraction);
            for algorithm in [Algorithm::Accelerated, Algorithm::Ecm, Algorithm::Gem, Algorithm::Hard] {
                if algorithm == Algorithm::Ecm && shape == Shape::CommonFactor(3) {
                    continue;
                }
                let settings = Settings { algorithm: Some(algorithm), ..shaped(3, shape) };
                let mut run = Analysis::new(&table, &settings).unwrap().run(&Watch::default()).unwrap();
                (0..25).for_each(|_| assert_step_accepted(&mut run, &format!("{algorithm} {shape}")));
                assert!(run.objective() > run.history()[0] + 100.0);
            }
        }
    }
}

/// At a maximum of factor analysis, Σ has the diagonal of the sample covariance S, and SΣ⁻¹Λ = Λ.
#[test]
fn one_component_solves_the_likelihood_equations() {
    let table = sample_table(&create_model("gaussian", 12, 1, Shape::Factor(2)), 2000, 0.0);
    let settings = Settings { tolerance: Some(1e-9), ..shaped(1, Shape::Factor(2)) };
    let (model, full) = (fit(&table, &settings).model, fit(&table, &shaped(1, Shape::FULL)).model);
    let [fitted, sample] = [&model, &full].map(|own| get_matrix(&own.components()[0]));
    let loadings = DMatrix::from_column_slice(12, 2, &model.components()[0].spread[12..]);
    assert!((fitted.diagonal() - sample.diagonal()).amax() < 1e-4);
    assert!((sample * fitted.try_inverse().unwrap() * &loadings - &loadings).amax() < 1e-4);
}

#[test]
fn samples_have_the_covariance_of_the_model() {
    let model = create_model("gaussian", 8, 1, Shape::Factor(2));
    let sample = fit(&sample_table(&model, 100_000, 0.0), &shaped(1, Shape::FULL)).model;
    assert!((get_matrix(&sample.components()[0]) - get_matrix(&model.components()[0])).amax() < 0.08);
}

#[test]
fn the_default_finds_the_kind_and_the_rank_on_wide_data() {
    for shape in [Shape::Factor(3), Shape::TiedFactor(5)] {
        let table = sample_table(&create_model("gaussian", 60, 3, shape), 900, 0.0);
        let fit = fit(&table, &Settings { k: Some(3.into()), ..Settings::default() });
        assert_eq!(fit.model.shape, shape);
    }
}

#[test]
fn common_factors_keep_the_means_in_the_span_of_the_loadings() {
    let table = sample_table(&create_model("gaussian", 20, 4, Shape::TiedFactor(1)), 400, 0.0);
    let fit = fit(&table, &shaped(4, Shape::CommonFactor(2)));
    assert_eq!(fit.parameters, 3 + (20 + 3 * 2) + (2 * 20 - 1 + 20));
    let components = fit.model.components();
    let shifts =
        components[1..].iter().flat_map(|own| own.mean.iter().zip(&components[0].mean).map(|(a, b)| a - b));
    let span = DMatrix::from_iterator(20, 5, components[0].spread[20..].iter().copied().chain(shifts));
    assert_eq!(span.rank(1e-6), 2);
}

#[test]
fn a_wide_model_reads_back_exactly_without_its_matrices() {
    let model = create_model("gaussian", 201, 2, Shape::Factor(2));
    let file: serde_json::Value = serde_json::from_str(&model.to_json()).unwrap();
    assert_eq!(file["format"], 2);
    assert!(file["components"][0].get("covariance").is_none());
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
    let message = Model::from_json(&model.to_json().replace("factor:2", "factor:3")).unwrap_err().to_string();
    assert!(message.contains("3 rows of 201 numbers in its loadings"), "{message}");
}

#[test]
fn unsupported_factors_are_refused_with_their_cause() {
    let table = table(&groups(100, 10, 2, 1));
    for (settings, cause) in [
        (shaped(2, Shape::Factor(6)), "a rank from 1 to 5"),
        (
            Settings { family: Some(FamilyKind::StudentT), ..shaped(2, Shape::Factor(1)) },
            "gaussian or lognormal",
        ),
        (Settings { prior: Some(1.0), ..shaped(2, Shape::TiedFactor(1)) }, "no conjugate prior"),
    ] {
        let message = Analysis::new(&table, &settings).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
