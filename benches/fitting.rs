//! Times one iteration, and whole fits with each feature, through the library.

mod support;

use emscope::{
    Algorithm, Analysis, Covariance, FamilyKind, Model, ReadOptions, Sample, Selection, Settings, Shape,
    Source, Table, Watch,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use support::{Design, Outcome, changed, heading, names, row, seconds, shown};

const SIZES: [usize; 2] = [500, 500_000];

fn settings(k: usize) -> Settings {
    let selection = Selection { truth: Some("component".to_owned()), ..Selection::default() };
    Settings { selection, k: Some(k.into()), ..Settings::default() }
}

fn shaped(k: usize, shape: Shape) -> Settings {
    Settings { covariance: Some(Covariance::Shape(shape)), ..settings(k) }
}

fn iterations() -> Outcome {
    heading(&["Rows × columns, K", "Shape", "Groups", "One iteration", "Per row and component"]);
    let (full, close) = (Shape::FULL, 2.0);
    for (rows, columns, k, shape, separation) in [
        (1_000_000, 1, 2, full, close),
        (500_000, 3, 8, full, close),
        (500_000, 3, 8, full, 30.0),
        (100_000, 3, 100, full, close),
        (200_000, 5, 8, full, close),
        (100_000, 13, 8, full, close),
        (100_000, 13, 8, Shape::TIED, close),
        (100_000, 13, 8, Shape::SPHERICAL, close),
        (20_000, 100, 8, full, close),
        (20_000, 100, 100, Shape::DIAGONAL, close),
        (1_000_000, 4, 6, full, close),
        (10_000_000, 4, 6, full, close),
    ] {
        let truth = Design { separation, ..Design::plain(columns, k) }.model(1)?;
        let table = truth.sample(rows, 1);
        let settings = Settings { start: Some(truth), algorithm: Some(Algorithm::Em), ..shaped(k, shape) };
        let mut run = Analysis::new(&table, &settings)?.run(&Watch::default())?;
        let each = seconds(|| Ok((0..5).try_for_each(|_| run.step(&Watch::default()))?))? / 5.0;
        let groups = if separation == close { "overlapping" } else { "far apart" };
        let unit = format!("{:.2} ns", each * 1e9 / (rows * k) as f64);
        row(&[format!("{rows} × {columns}, {k}"), shape.to_string(), groups.to_owned(), shown(each), unit]);
    }
    Ok(())
}

/// Times a whole fit at each size.
fn feature(name: &str, settings: &Settings, table: impl Fn(usize) -> Outcome<Table>) -> Outcome {
    let mut cells = vec![name.to_owned()];
    for rows in SIZES {
        let table = table(rows)?;
        cells.push(shown(seconds(|| Ok(Analysis::new(&table, settings)?.fit(&Watch::default())?))?));
    }
    row(&cells);
    Ok(())
}

fn gaussian_features() -> Outcome {
    let truth = Design::plain(4, 4).model(2)?;
    let rows = |rows| Ok(truth.sample(rows, 2));
    feature("K and the shape chosen", &Settings { k: None, ..settings(4) }, rows)?;
    for shape in Shape::ALL {
        feature(&format!("`--covariance {shape}`"), &shaped(4, shape), rows)?;
    }
    for &algorithm in Algorithm::ALL.iter().filter(|&&algorithm| algorithm != Algorithm::Accelerated) {
        feature(
            &format!("`--algorithm {algorithm}`"),
            &Settings { algorithm: Some(algorithm), ..settings(4) },
            rows,
        )?;
    }
    feature("`--starts 20`", &Settings { starts: Some(20), ..settings(4) }, rows)?;
    feature("`--prior`", &Settings { prior: Some(1.0), ..settings(4) }, rows)?;
    feature("`--noise`", &Settings { noise: true, ..settings(4) }, rows)?;
    feature("`--bootstrap 99`", &Settings { bootstrap: Some(99), ..settings(4) }, rows)?;
    feature("`--test-k 19`", &Settings { test_k: Some(19), ..settings(4) }, rows)?;
    let gappy =
        |name: &str, row: usize, value| if name == format!("x{}", row % 10) { f64::NAN } else { value };
    feature("a tenth of the cells missing", &settings(4), |count| changed(&rows(count)?, gappy))?;
    let selected = |selection| Settings { selection, ..settings(4) };
    let weighted = selected(Selection { weights: Some("component".to_owned()), ..Selection::default() });
    feature("`--weights`", &weighted, rows)?;
    let labelled = selected(Selection { labels: Some("component".to_owned()), ..Selection::default() });
    let hidden = |name: &str, row: usize, value| {
        if name == "component" && !row.is_multiple_of(10) { f64::NAN } else { value }
    };
    feature("`--labels`, a tenth known", &labelled, |count| changed(&rows(count)?, hidden))?;
    let positive = |name: &str, _, value: f64| if name == "component" { value } else { value.exp() };
    let lognormal = Settings { family: Some(FamilyKind::Lognormal), ..settings(4) };
    feature("lognormal", &lognormal, |count| changed(&rows(count)?, positive))
}

fn discrete_features() -> Outcome {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(3);
    let word = |index: usize| {
        [index / 676, index / 26 % 26, index % 26]
            .map(|letter| char::from(b'a' + letter as u8))
            .iter()
            .collect()
    };
    let vocabulary: Vec<String> = (0..5000).map(word).collect();
    // Each family's keys, the entries of its mean, and how many of them add up to one.
    for (name, family, mut file, width, group) in [
        ("Poisson, 6 columns", FamilyKind::Poisson, json!({"columns": names(6)}), 6, 0),
        ("Bernoulli, 30 columns", FamilyKind::Bernoulli, json!({"columns": names(30)}), 30, 0),
        (
            "categorical, 10 columns",
            FamilyKind::Categorical,
            json!({"columns": names(10), "levels": vec![["a", "b", "c"]; 10]}),
            30,
            3,
        ),
        (
            "multinomial, 10 columns",
            FamilyKind::Multinomial,
            json!({"columns": names(10), "trials": 20}),
            10,
            10,
        ),
        (
            "text, 40 words of 5,000",
            FamilyKind::Multinomial,
            json!({"columns": ["text"], "vocabulary": vocabulary, "trials": 40}),
            5000,
            5000,
        ),
    ] {
        let scale = if family == FamilyKind::Poisson { 12.0 } else { 1.0 };
        let component = |_| {
            let mut mean: Vec<f64> = (0..width).map(|_| scale * random.random::<f64>().powi(2)).collect();
            for shares in mean.chunks_mut(group.max(1)).filter(|_| group > 0) {
                let total: f64 = shares.iter().sum();
                shares.iter_mut().for_each(|share| *share /= total);
            }
            json!({"weight": 0.25, "mean": mean})
        };
        (file["format"], file["family"], file["components"]) =
            (json!(1), json!(family.name()), (0..4).map(component).collect());
        let truth = Model::from_json(&file.to_string())?;
        let mut settings = Settings { family: Some(family), ..settings(4) };
        match truth.columns() {
            [text] => settings.selection.text = Some(text.clone()),
            columns => settings.selection.columns = Some(columns.to_vec()),
        }
        feature(name, &settings, |rows| Ok(truth.sample(rows, 3)))?;
    }
    Ok(())
}

/// Regressions and covariates, on a million rows with five predictors and K=3.
fn conditional_models() -> Outcome {
    heading(&["1,000,000 rows, 5 predictors, K=3", "One iteration", "Whole fit"]);
    let predictors: Vec<_> =
        names(5).iter().map(|name| json!({"name": name, "mean": [0], "sd": [1]})).collect();
    let list_coefficients =
        |k: usize| (0..6).map(|j| ((k * (j + 1)) as f64 + j as f64).sin()).collect::<Vec<_>>();
    let (response, covariates) = (Some("y".to_owned()), names(5));
    for (name, family) in [
        ("Gaussian regression", "gaussian"),
        ("Poisson regression", "poisson"),
        ("logistic regression", "bernoulli"),
        ("covariates", "gaussian"),
    ] {
        let create_component = |k: usize| json!({"weight": 1.0 / 3.0, "coefficients": list_coefficients(k), "variance": 0.25, "log_odds": list_coefficients(k), "mean": [3 * k], "covariance": [[1]]});
        let mut file = json!({"format": 2, "family": family, "columns": ["y"], "components": (0..3).map(create_component).collect::<Vec<_>>()});
        let mut settings = Settings { family: Some(family.parse()?), ..settings(3) };
        if name == "covariates" {
            (file["covariates"], settings.covariates) = (json!(predictors), covariates.clone());
        } else {
            (file["predictors"], file["response"], settings.response) =
                (json!(predictors), json!(response), response.clone());
            file["columns"] = names(5).into_iter().chain(response.clone()).collect();
        }
        let table = Model::from_json(&file.to_string())?.sample(1_000_000, 1);
        let plain = Settings { algorithm: Some(Algorithm::Em), ..settings.clone() };
        let mut run = Analysis::new(&table, &plain)?.run(&Watch::default())?;
        let each = seconds(|| Ok((0..5).try_for_each(|_| run.step(&Watch::default()))?))? / 5.0;
        let whole = seconds(|| Ok(Analysis::new(&table, &settings)?.fit(&Watch::default())?))?;
        row(&[name.to_owned(), shown(each), shown(whole)]);
    }
    Ok(())
}

/// One iteration of each kind of model, on rows drawn from the fit of a bundled set.
fn time_families() -> Outcome {
    heading(&["200,000 rows drawn from the fit of", "Model", "K", "One iteration"]);
    let watch = &Watch::default();
    for (name, family, columns) in [
        ("tails", Some("gaussian"), None),
        ("tails", Some("t"), None),
        ("repairs", Some("gamma"), None),
        ("lifetimes", Some("weibull"), None),
        ("calls", Some("exponential"), None),
        ("methylation", Some("beta"), None),
        ("wind", Some("von-mises"), None),
        ("visits", Some("negative-binomial"), None),
        ("patients", None, Some("age,pressure")),
        ("patients", None, Some("smoker,activity")),
        ("patients", None, Some("age,pressure,smoker,activity")),
    ] {
        let source = Source::Sample(Sample::named(name)?);
        let selection = Selection {
            columns: columns.map(|list| list.split(',').map(str::to_owned).collect()),
            ..Selection::default()
        };
        let settings =
            Settings { selection, family: family.map(str::parse).transpose()?, ..Settings::default() };
        let model = Analysis::new(&Table::read(&source, &ReadOptions::default(), watch)?, &settings)?
            .fit(watch)?
            .model;
        let (table, k) = (model.sample(200_000, 1), model.components().len());
        let settings = Settings { start: Some(model), algorithm: Some(Algorithm::Em), ..Settings::default() };
        let mut run = Analysis::new(&table, &settings)?.run(watch)?;
        let each = seconds(|| Ok((0..5).try_for_each(|_| run.step(watch))?))? / 5.0;
        row(&[
            format!("`@{name}`"),
            family.or(columns).unwrap_or_default().to_owned(),
            k.to_string(),
            shown(each),
        ]);
    }
    Ok(())
}

fn main() -> Outcome {
    time_families()?;
    conditional_models()?;
    iterations()?;
    heading(&["Whole fit with K=4", "500 rows", "500,000 rows"]);
    gaussian_features()?;
    discrete_features()
}
