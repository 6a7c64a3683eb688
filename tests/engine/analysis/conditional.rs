//! Regressions and covariates, against closed forms and plain scalar likelihoods.

use std::f64::consts::TAU;

use rand::RngExt;

use super::{assert_near, assert_step_accepted, fit, has_note, normals, random};
use emscope_engine::analysis::{Analysis, Settings};
use emscope_engine::data::{ReadOptions, Selection, Source, Table};
use emscope_engine::em::Algorithm;
use emscope_engine::family::FamilyKind;
use emscope_engine::mixture::Model;
use emscope_engine::watch::Watch;

const FAMILIES: [FamilyKind; 3] = [FamilyKind::Gaussian, FamilyKind::Poisson, FamilyKind::Bernoulli];

fn read_csv(text: &str) -> Table {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("rows.csv");
    std::fs::write(&path, text).unwrap();
    Table::read(&Source::Path(path), &ReadOptions::default(), &Watch::default()).unwrap()
}

fn create_settings(k: usize, family: FamilyKind, predictors: &[&str]) -> Settings {
    let columns = Some(predictors.iter().map(ToString::to_string).collect());
    Settings {
        k: Some(k.into()),
        family: Some(family),
        response: Some("y".to_owned()),
        selection: Selection { columns, ..Selection::default() },
        ..Settings::default()
    }
}

fn get_values(model: &Model, component: usize) -> Vec<f64> {
    model.parameters(component).into_iter().map(|(_, value)| value).collect()
}

/// Two crossing lines in x, far from its origin. The log odds of the falling one are 1.5 z.
fn simulate_lines(family: FamilyKind, row_count: usize) -> Table {
    let rng = &mut random(3);
    let [x, z, noise] = [(); 3].map(|()| normals(row_count, 0.0, 1.0, rng));
    let sample_response = |row: usize| {
        let is_falling = rng.random::<f64>() < 1.0 / (1.0 + (-1.5 * z[row]).exp());
        let linear = if is_falling { 2.0 - x[row] } else { 0.5 + x[row] };
        match family {
            FamilyKind::Gaussian => linear + 0.3 * noise[row],
            FamilyKind::Poisson => rng.sample(rand_distr::Poisson::new(linear.exp()).unwrap()),
            _ => f64::from(rng.random::<f64>() < 1.0 / (1.0 + (-linear).exp())),
        }
    };
    let y = (0..row_count).map(sample_response).collect();
    Table::from_columns([("x", x.iter().map(|x| x + 1000.0).collect()), ("z", z), ("y", y)]).unwrap()
}

#[test]
fn one_component_on_a_text_predictor_gives_the_links_of_the_level_means() {
    let table = read_csv("g,y\na,0\na,1\na,0\na,0\nb,1\nb,1\nb,0\nc,1\nc,0\n");
    let links: [fn(f64) -> f64; 3] = [|mean| mean, f64::ln, |mean| (mean / (1.0 - mean)).ln()];
    for (family, link) in FAMILIES.into_iter().zip(links) {
        let fit = fit(&table, &Settings { tolerance: Some(1e-12), ..create_settings(1, family, &["g"]) });
        let expected = [link(0.25), link(2.0 / 3.0) - link(0.25), link(0.5) - link(0.25)];
        get_values(&fit.model, 0)
            .into_iter()
            .zip(expected)
            .for_each(|(actual, expected)| assert_near(actual, expected, 1e-6));
        assert_eq!(fit.model.columns(), ["g=b", "g=c", "y"]);
        assert_eq!(fit.parameters, 3 + usize::from(family == FamilyKind::Gaussian));
    }
}

#[test]
fn no_step_lowers_the_objective() {
    for (family, covariates) in
        FAMILIES.into_iter().flat_map(|family| [(family, vec![]), (family, vec!["z".to_owned()])])
    {
        let table = simulate_lines(family, 700);
        for algorithm in
            [Algorithm::Em, Algorithm::Gem, Algorithm::Ecm, Algorithm::Hard, Algorithm::Accelerated]
        {
            let settings = Settings {
                algorithm: Some(algorithm),
                covariates: covariates.clone(),
                ..create_settings(3, family, &["x"])
            };
            let mut run = Analysis::new(&table, &settings).unwrap().run(&Watch::default()).unwrap();
            (0..25).for_each(|_| {
                assert_step_accepted(&mut run, &format!("{family} {algorithm} {covariates:?}"))
            });
            assert!(run.objective() > run.history()[0] + 1.0);
        }
    }
}

#[test]
fn fit_recovers_the_lines_and_the_odds_ratio_and_its_file_gives_the_scalar_likelihood() {
    for family in [FamilyKind::Gaussian, FamilyKind::Poisson] {
        let table = simulate_lines(family, 2000);
        let fit =
            fit(&table, &Settings { covariates: vec!["z".to_owned()], ..create_settings(2, family, &["x"]) });
        let components = [0, 1].map(|index| get_values(&fit.model, index));
        assert_near(components[0][1], 1.0, 0.08);
        assert_near(components[1][1], -1.0, 0.08);
        assert_near(fit.model.odds_ratios(1)[0].1.ln(), 1.5, 0.25);
        assert_eq!(fit.parameters, 2 * components[0].len() + 2);

        let file: serde_json::Value = serde_json::from_str(&fit.to_json()).unwrap();
        let [intercept, slope] = [0, 1].map(|j| file["components"][1]["log_odds"][j].as_f64().unwrap());
        let [x, z, y] = ["x", "z", "y"].map(|name| table.column(name).unwrap().numbers().unwrap().clone());
        let loaded = Model::from_json(&fit.to_json()).unwrap();
        let (scores, predictions) =
            (loaded.predict(&table).unwrap(), loaded.predict_response(&table).unwrap());
        let (mut log_likelihood, mut mean_weight) = (0.0, 0.0);
        for row in 0..table.rows() {
            let weight = 1.0 / (1.0 + (-intercept - slope * z[row]).exp());
            let [first, second] =
                components.each_ref().map(|own| match (own[0] + own[1] * x[row], own.get(2)) {
                    (mean, Some(sd)) => {
                        (mean, (-0.5 * ((y[row] - mean) / sd).powi(2)).exp() / (sd * TAU.sqrt()))
                    }
                    (linear, None) => (
                        linear.exp(),
                        (y[row] * linear - linear.exp() - statrs::function::gamma::ln_gamma(y[row] + 1.0))
                            .exp(),
                    ),
                });
            let log_density = ((1.0 - weight) * first.1 + weight * second.1).ln();
            assert_near(scores.log_density(row), log_density, 1e-8);
            assert_near(
                predictions[row].as_ref().unwrap()[2],
                (1.0 - weight) * first.0 + weight * second.0,
                1e-7,
            );
            (log_likelihood, mean_weight) = (log_likelihood + log_density, mean_weight + weight / 2000.0);
        }
        assert_near(fit.log_likelihood, log_likelihood, 1e-6);
        assert_near(fit.model.components()[1].weight, mean_weight, 1e-4);

        // Rows drawn from the model lead back to it.
        let refit =
            super::fit(&loaded.sample(4000, 1), &Settings { start: Some(loaded), ..Settings::default() });
        assert_near(get_values(&refit.model, 1)[1], components[1][1], 0.05);
        assert_near(refit.model.odds_ratios(1)[0].1.ln(), slope, 0.2);
    }
}

#[test]
fn three_known_classes_give_the_odds_ratios_of_the_contingency_table() {
    let cells =
        [("a", "no", 10), ("a", "yes", 5), ("b", "no", 4), ("b", "yes", 12), ("c", "no", 9), ("c", "yes", 3)];
    let rows = cells
        .iter()
        .flat_map(|&(class, z, count)| (0..count).map(move |index| format!("{class},{z},{index}\n")));
    let table = read_csv(&format!("class,z,x\n{}", rows.collect::<String>()));
    let selection = Selection {
        columns: Some(vec!["x".to_owned()]),
        labels: Some("class".to_owned()),
        ..Selection::default()
    };
    let (covariates, family) = (vec!["z".to_owned()], Some(FamilyKind::Poisson));
    let fit = fit(
        &table,
        &Settings {
            selection,
            covariates,
            family,
            k: Some(3.into()),
            tolerance: Some(1e-12),
            ..Settings::default()
        },
    );
    assert_near(fit.model.odds_ratios(1)[0].1, (12.0 / 4.0) / (5.0 / 10.0), 1e-5);
    assert_near(fit.model.odds_ratios(2)[0].1, (3.0 / 9.0) / (5.0 / 10.0), 1e-5);
}

#[test]
fn bootstrap_standard_error_of_a_slope_is_near_the_least_squares_formula() {
    let rng = &mut random(5);
    let [x, y] = [2.0, 3.0].map(|deviation| normals(900, 0.0, deviation, rng));
    let table = Table::from_columns([("x", x), ("y", y)]).unwrap();
    let fit =
        fit(&table, &Settings { bootstrap: Some(300), ..create_settings(1, FamilyKind::Gaussian, &["x"]) });
    assert_near(fit.uncertainty[0].parameters[1].standard_error, 3.0 / (2.0 * 30.0), 0.008);
}

#[test]
fn a_few_rows_that_line_up_by_chance_are_no_third_line() {
    let settings = Settings {
        k: Some(emscope_engine::analysis::K(1..=4)),
        ..create_settings(1, FamilyKind::Gaussian, &["x"])
    };
    assert_eq!(fit(&super::bundled("lines"), &settings).model.mixture.k(), 2);
}

#[test]
fn collinearity_separation_and_missing_cells_name_their_columns() {
    let rows = (0..40).map(|i| {
        let (a, b) = (f64::from(i).sin(), f64::from(i * i).cos());
        format!(
            "{a},{b},{},{},{}\n",
            a - 2.0 * b,
            if i == 7 { String::new() } else { (i % 5).to_string() },
            u8::from(a > 0.0)
        )
    });
    let table = read_csv(&format!("a,b,total,gap,y\n{}", rows.collect::<String>()));
    let settings = create_settings(1, FamilyKind::Gaussian, &["a", "gap", "b", "total"]);
    let message = Analysis::new(&table, &settings).err().unwrap().to_string();
    assert!(
        ["collinear", "\"a\"", "\"b\"", "\"total\""].iter().all(|word| message.contains(word))
            && !message.contains("gap"),
        "{message}"
    );

    let separated = fit(&table, &create_settings(1, FamilyKind::Bernoulli, &["a"]));
    assert!(separated.notes.iter().any(|note| note.kind == "separation" && note.message.contains("\"a\"")));
    assert!((-0.01..=0.0).contains(&separated.log_likelihood));
    assert!(!has_note(&fit(&table, &create_settings(1, FamilyKind::Bernoulli, &["b"])), "separation"));

    let incomplete = fit(
        &table,
        &Settings { covariates: vec!["gap".to_owned()], ..create_settings(2, FamilyKind::Gaussian, &["a"]) },
    );
    assert_eq!(incomplete.rows, 39.0);
    assert!(
        incomplete.notes.iter().any(|note| note.kind == "rows-left-out" && note.message.contains("\"gap\""))
    );
    let scores = incomplete.model.predict(&table).unwrap();
    assert!(
        scores.log_density(7).is_finite() && scores.notes.iter().any(|note| note.message.contains("\"gap\""))
    );
}
