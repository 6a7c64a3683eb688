//! Model files round-trip, earlier ones keep opening, and broken ones are refused with their cause.

use std::path::Path;

use super::families::{models, settings_for};
use super::*;
use emscope_engine::mixture::Model;

#[test]
fn every_familys_fit_reads_back_exactly() {
    for model in models() {
        let fit = fit(
            &model.sample(200, 1),
            &Settings { noise: model.family.is_continuous(), ..settings_for(&model) },
        );
        let read = Model::from_json(&fit.to_json()).unwrap();
        assert_eq!(read.to_json(), fit.model.to_json());
        assert!(read.mixture.weights().eq(fit.model.mixture.weights()));
    }
}

#[test]
fn wide_diagonal_models_are_written_without_their_zeros() {
    for (column_count, format, key) in [(200, 1, "covariance"), (5000, 2, "covariance_diagonal")] {
        let settings = Settings { starts: Some(1), ..shaped(2, Shape::DIAGONAL) };
        let model = fit(&table(&groups(40, column_count, 2, 1)), &settings).model;
        let text = model.to_json();
        let file: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert_eq!(file["format"], format);
        assert_eq!(file["components"][1][key].as_array().unwrap().len(), column_count);
        assert!(text.len() < 1_000_000, "{} bytes", text.len());
        assert_eq!(Model::from_json(&text).unwrap().mixture, model.mixture);
    }
}

/// These files are never regenerated: each release must read them whole.
#[test]
fn files_of_format_1_open_whole() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/models/format-1");
    let files: Vec<_> = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 7);
    for path in files {
        let saved: serde_json::Value =
            serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let again: serde_json::Value = serde_json::from_str(&Model::load(&path).unwrap().to_json()).unwrap();
        for (key, value) in saved.as_object().unwrap().iter().take_while(|(key, _)| *key != "fit") {
            assert_eq!(&again[key], value, "{key} in {}", path.display());
        }
    }
}

/// These files are never regenerated either. Beside each model are rows with the scores that it first gave them.
#[test]
fn files_of_format_2_give_their_pinned_predictions() {
    for name in ["t", "mixed", "censored", "truncated", "von-mises", "regression", "covariates"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/models/format-2").join(name);
        let source = Source::Path(path.with_extension("csv"));
        let table = Table::read(&source, &ReadOptions::default(), &Watch::default()).unwrap();
        let scores = Model::load(path.with_extension("json")).unwrap().predict(&table).unwrap();
        let get_expected = |column: &str, row: usize| table.column(column).unwrap().numbers().unwrap()[row];
        assert_eq!(table.rows(), 8, "{name}");
        for row in 0..table.rows() {
            assert_near(scores.log_density(row), get_expected("log_density", row), 1e-9);
            assert_near(scores.responsibilities(row)[0], get_expected("p1", row), 1e-9);
        }
    }
}

#[test]
fn a_broken_model_is_refused_with_its_cause() {
    let good = r#"{"format": 1, "family": "gaussian", "columns": ["a", "b"],
        "components": [{"weight": 1, "mean": [0, 0], "covariance": [[1, 0.5], [0.5, 1]]}]}"#;
    assert!(Model::from_json(good).is_ok());
    for (from, to, cause) in [
        (r#""format": 1"#, r#""format": 4"#, "upgrade emscope"),
        ("gaussian", "cauchy", "no family \"cauchy\""),
        ("0.5", "5", "not positive definite"),
        ("[0.5, 1]", "[0.4, 1]", "not symmetric"),
        ("[0, 0]", "[0]", "needs 2 numbers"),
        (r#""weight": 1"#, r#""weight": 0.5"#, "add up to 0.5"),
        (r#""b""#, r#""a""#, "twice"),
        (r#""columns""#, r#""covariance": "diagonal", "columns""#, "0.5 in row 2, column 1"),
        ("]}]}", "", "not a model file"),
    ] {
        let message = Model::from_json(&good.replace(from, to)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
