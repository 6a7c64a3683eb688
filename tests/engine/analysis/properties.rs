//! One set of properties over every family, and over censored, truncated and mixed models.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use super::families::models;
use super::*;
use emscope_engine::analysis::FamilyGroup;
use emscope_engine::data::{CategoryColumn, ColumnLimits, Features, Limits, Schema, Selection};
use emscope_engine::em::Algorithm;
use emscope_engine::family::FamilyKind;
use emscope_engine::mixture::{GroupSpec, Model};

const NODE_COUNT: u32 = 300;

/// A model with weights of 0.3 and 0.7, whose components are in the order that a fit reports.
fn parse_model(keys: &str, [first, second]: [&str; 2]) -> Model {
    let components = format!(r#"[{{"weight": 0.3, {first}}}, {{"weight": 0.7, {second}}}]"#);
    Model::from_json(&format!(r#"{{"format": 2, {keys}, "components": {components}}}"#)).unwrap()
}

fn create_model(family: FamilyKind) -> Model {
    use FamilyKind::*;
    let components = match family {
        Gaussian | Lognormal | Poisson | Bernoulli | Categorical | Multinomial => {
            return models().into_iter().find(|model| model.family == family).unwrap();
        }
        StudentT => [
            r#""mean": [0, 1], "scale": [[0.3, 0.1], [0.1, 0.2]], "df": 4"#,
            r#""mean": [4, 0], "scale": [[0.2, 0], [0, 0.4]], "df": 9"#,
        ],
        Gamma => [r#""shape": [2, 5], "scale": [0.5, 2]"#, r#""shape": [12, 3], "scale": [0.6, 1]"#],
        Weibull => [r#""shape": [1.5, 4], "scale": [1, 9]"#, r#""shape": [5, 2], "scale": [7, 3]"#],
        Exponential => [r#""rate": [4, 0.1]"#, r#""rate": [0.2, 2]"#],
        NegativeBinomial => [r#""mean": [2, 20], "size": [3, 10]"#, r#""mean": [18, 4], "size": [9, 2]"#],
        Beta => [r#""alpha": [2, 6], "beta": [9, 3]"#, r#""alpha": [8, 2], "beta": [3, 4]"#],
        VonMises => {
            [r#""mean": [40, 300], "concentration": [5, 2]"#, r#""mean": [200, 90], "concentration": [3, 8]"#]
        }
        _ => panic!("add test parameters for the {family} family"),
    };
    parse_model(&format!(r#""family": "{family}", "columns": ["a", "b"]"#), components)
}

fn list_models() -> Vec<Model> {
    let normals = [r#""mean": [0], "covariance": [[1]]"#, r#""mean": [6], "covariance": [[2]]"#];
    let gammas = [r#""shape": [4], "scale": [0.5]"#, r#""shape": [25], "scale": [0.5]"#];
    let mixed = r#""family": "mixed", "columns": ["a", "b", "c"], "groups": [{"family": "gaussian", "columns": ["a"]},
        {"family": "poisson", "columns": ["b"]}, {"family": "categorical", "columns": ["c"], "levels": [["p", "q", "r"]]}]"#;
    let groups = [
        r#""groups": [{"mean": [0], "covariance": [[1]]}, {"mean": [6]}, {"mean": [0.6, 0.3, 0.1]}]"#,
        r#""groups": [{"mean": [3], "covariance": [[2]]}, {"mean": [1]}, {"mean": [0.1, 0.2, 0.7]}]"#,
    ];
    let others = [
        parse_model(r#""family": "gaussian", "columns": ["a"], "censor": {"low": -0.5, "high": 7}"#, normals),
        parse_model(
            r#""family": "gaussian", "columns": ["a"], "truncate": {"low": -1.5, "high": 8}"#,
            normals,
        ),
        parse_model(r#""family": "gamma", "columns": ["a"], "censor": {"low": 1, "high": 14}"#, gammas),
        parse_model(mixed, groups),
    ];
    FamilyKind::ALL.iter().copied().map(create_model).chain(others).collect()
}

/// The settings that fit the structure of `model`, and none of its parameters.
fn create_settings(model: &Model) -> Settings {
    let groups = &model.product.spec.groups;
    let list_limits =
        |limits: Option<Limits>| Vec::from_iter(limits.map(|limits| ColumnLimits { column: None, limits }));
    let name_group = |group: &GroupSpec| FamilyGroup {
        family: group.family,
        columns: group.layout.schema.columns().to_vec(),
    };
    Settings {
        selection: Selection { columns: Some(model.columns().to_vec()), ..Selection::default() },
        family: (groups.len() == 1).then_some(model.family),
        family_groups: if groups.len() == 1 { Vec::new() } else { groups.iter().map(name_group).collect() },
        censor: list_limits(groups[0].layout.observation.censoring),
        truncate: list_limits(groups[0].layout.observation.truncation),
        k: Some(2.into()),
        starts: Some(4),
        ..Settings::default()
    }
}

fn describe_model(model: &Model) -> String {
    format!("{} {:?}", model.product.spec.format_families(), model.product.spec.groups[0].layout.observation)
}

fn compute_log_likelihood(model: &Model, table: &Table) -> f64 {
    let scores = model.predict(table).unwrap();
    (0..table.rows()).map(|row| scores.log_density(row)).sum()
}

/// The values and the measures of a quadrature rule over all that one column of a group can hold.
fn list_nodes(GroupSpec { family, layout }: &GroupSpec, column: usize) -> Vec<(f64, f64)> {
    let list_whole = |count: usize| (0..count).map(|value| (value as f64, 1.0)).collect();
    // The midpoint rule in u, where `substitute` gives x and dx/du.
    let list_midpoints = |[low, high]: [f64; 2], substitute: fn(f64) -> (f64, f64)| -> Vec<(f64, f64)> {
        let step = (high - low) / f64::from(NODE_COUNT);
        let nodes = (0..NODE_COUNT).map(|index| substitute(low + step * (f64::from(index) + 0.5)));
        nodes.map(|(value, slope)| (value, slope * step)).collect()
    };
    if let Some(limits) = layout.observation.censoring.or(layout.observation.truncation) {
        let tails = limits.to_range().map(|limit| (limit, f64::from(layout.observation.censoring.is_some())));
        return [list_midpoints(limits.to_range(), |u| (u, 1.0)), tails.to_vec()].concat();
    }
    match (family, &layout.schema) {
        (_, Schema::Categories { levels, .. }) => list_whole(levels[column].len()),
        (FamilyKind::Bernoulli, _) => list_whole(2),
        (FamilyKind::Multinomial, _) => list_whole(layout.trials.unwrap() as usize + 1),
        _ if !family.is_continuous() => list_whole(120),
        (FamilyKind::VonMises, _) => list_midpoints([0.0, 360.0], |u| (u, 1.0)),
        (FamilyKind::Beta, _) => list_midpoints([0.0, 1.0], |u| (u, 1.0)),
        (FamilyKind::Gaussian | FamilyKind::StudentT, _) => {
            list_midpoints([-FRAC_PI_2, FRAC_PI_2], |u| (3.0 * u.tan(), 3.0 / u.cos().powi(2)))
        }
        _ => list_midpoints([-14.0, 6.0], |u| (u.exp(), u.exp())),
    }
}

/// The product of the columns' quadrature rules, as a table and the measure of each row.
fn create_grid(model: &Model) -> (Table, Vec<f64>) {
    let groups = &model.product.spec.groups;
    let mut rows = vec![(Vec::new(), 1.0)];
    for group in groups {
        for column in 0..group.layout.schema.columns().len() {
            let nodes = list_nodes(group, column);
            let extend_row = |(row, measure): &(Vec<f64>, f64)| -> Vec<(Vec<f64>, f64)> {
                nodes.iter().map(|&(value, own)| ([&row[..], &[value]].concat(), measure * own)).collect()
            };
            rows = rows.iter().flat_map(extend_row).collect();
        }
    }
    // A multinomial's probabilities are given the row's total.
    rows.retain(|(row, _)| {
        groups[0].layout.trials.is_none_or(|trials| row.iter().sum::<f64>() == trials as f64)
    });
    let mut columns =
        (0..model.columns().len()).map(|column| rows.iter().map(|row| row.0[column]).collect::<Vec<f64>>());
    let create_features = |group: &GroupSpec| match &group.layout.schema {
        Schema::Categories { columns: names, levels } => {
            let create_column = |(name, levels): (&String, &Vec<String>)| CategoryColumn {
                name: name.clone(),
                levels: levels.clone(),
                codes: Arc::new(columns.next().unwrap().into_iter().map(|code| code as u32).collect()),
            };
            Features::Categories(names.iter().zip(levels).map(create_column).collect())
        }
        schema => {
            Features::from_numbers(schema.columns(), columns.by_ref().take(schema.columns().len()).collect())
        }
    };
    let features: Vec<Features> = groups.iter().map(create_features).collect();
    (Table::from_features(&features), rows.iter().map(|row| row.1).collect())
}

#[test]
fn density_integrates_to_one() {
    for model in list_models() {
        let (table, measures) = create_grid(&model);
        let scores = model.predict(&table).unwrap();
        let total: f64 =
            measures.iter().enumerate().map(|(row, measure)| measure * scores.log_density(row).exp()).sum();
        assert!((total - 1.0).abs() < 1e-3, "{}: {total}", describe_model(&model));
    }
}

#[test]
fn log_likelihood_never_falls() {
    let watch = &Watch::default();
    for model in list_models() {
        let table = model.sample(300, 2);
        for algorithm in [Algorithm::Em, Algorithm::Gem, Algorithm::Ecm, Algorithm::Accelerated] {
            let settings =
                Settings { algorithm: Some(algorithm), k: Some(3.into()), ..create_settings(&model) };
            let analysis = Analysis::new(&table, &settings).unwrap();
            let (mut run, mut history) = (analysis.run(watch).unwrap(), Vec::new());
            for _ in 0..12 {
                // The run's own record could hide a fall, so the rows are scored again.
                history.push(compute_log_likelihood(&analysis.model(&run), &table));
                assert_near(history[history.len() - 1], run.log_likelihood(), 1e-6);
                run.step(watch).unwrap();
            }
            let is_rising =
                history.windows(2).all(|pair| pair[1] > pair[0] - 1e-6) && history[11] > history[0];
            assert!(is_rising, "{} {algorithm}: {history:?}", describe_model(&model));
        }
    }
}

#[test]
fn model_is_recovered_from_its_samples() {
    for model in list_models() {
        let (table, description) = (model.sample(4000, 1), describe_model(&model));
        let fit = fit(&table, &create_settings(&model));
        // Twice the gain over the truth is chi-squared, with a degree of freedom for each parameter.
        let gain = fit.log_likelihood - compute_log_likelihood(&model, &table);
        assert!((-0.01..10.0 + fit.parameters as f64).contains(&gain), "{description}: {gain}");
        for (index, (actual, expected)) in
            fit.model.list_moments().iter().zip(model.list_moments()).enumerate()
        {
            // A probability of 0 or 1 has no variance to measure a separation by.
            let is_near = if model.product.get_scale(0) == emscope_engine::family::Scale::Probability {
                actual.subtract_from_mean(&expected.mean).iter().all(|difference| difference.abs() < 0.05)
            } else {
                actual.measure_separation(&expected) < 0.3
            };
            assert!(is_near, "{description}: {actual:?}, expected {expected:?}");
            assert_near(fit.model.components()[index].weight, model.components()[index].weight, 0.04);
        }
    }
}

#[test]
fn model_file_round_trips() {
    for model in list_models() {
        let table = model.sample(300, 3);
        let fit = fit(&table, &create_settings(&model));
        let read = Model::from_json(&fit.to_json()).unwrap();
        assert_near(compute_log_likelihood(&read, &table), fit.log_likelihood, 1e-7);
        for index in 0..2 {
            assert_eq!(read.parameters(index), fit.model.parameters(index), "{}", describe_model(&model));
            assert_near(read.components()[index].weight, fit.model.components()[index].weight, 1e-12);
        }
    }
}

/// Both components have most of their rows within 20 degrees of zero.
fn create_northerly_model() -> Model {
    let components = [r#""mean": [20], "concentration": [200]"#, r#""mean": [340], "concentration": [200]"#];
    parse_model(r#""family": "von-mises", "columns": ["a"]"#, components)
}

#[test]
fn missing_angle_is_imputed_by_the_circular_mean() {
    let (model, table) =
        (create_northerly_model(), Table::from_columns([("a", vec![f64::NAN, 1.0])]).unwrap());
    let imputed = model.impute(&model.features_in(&table, &mut Vec::new()).unwrap(), &[0]).unwrap();
    assert_near(imputed[0][0], 360.0 - (0.4 * 20f64.to_radians().tan()).atan().to_degrees(), 1e-9);
}

#[test]
fn bootstrap_of_a_mean_direction_ignores_the_wrap_at_zero() {
    let angles = (-50..=50).map(|angle| f64::from(angle).rem_euclid(360.0)).collect();
    let settings =
        Settings { k: Some(1.into()), bootstrap: Some(50), ..create_settings(&create_northerly_model()) };
    let fit = fit(&Table::from_columns([("a", angles)]).unwrap(), &settings);
    assert_near(fit.uncertainty[0].mean[0].standard_error, 3.0, 1.5);
}

#[test]
fn bootstrap_weights_are_those_before_truncation() {
    let fit =
        fit(&bundled("claims"), &Settings { bootstrap: Some(40), starts: Some(3), ..Settings::default() });
    let interval = fit.uncertainty[0].weight;
    assert!((interval.low..interval.high).contains(&fit.model.components()[0].weight), "{interval:?}");
}
