//! `predict` and `sample`, on models written by hand so that the answers can be worked out here.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Scratch, assert_near, column, numbers};

/// Unit variances with a correlation of a half, around (0, 0) and (10, 20).
const PAIR: &str = r#"{"format": 1, "family": "gaussian", "covariance": "full", "columns": ["x", "y"], "components": [
    {"weight": 0.25, "mean": [0, 0], "covariance": [[1, 0.5], [0.5, 1]]},
    {"weight": 0.75, "mean": [10, 20], "covariance": [[1, 0.5], [0.5, 1]]}]}"#;

fn with_pair(data: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("model.json", PAIR);
    scratch.write("data.csv", data);
    scratch
}

#[test]
fn every_row_and_column_is_kept_as_it_was() {
    let csv = with_pair("Y,zip,X,component\n0.0,007,0.00,a\n,=1+1,5,b\nNA,-1.50,,c\n")
        .stdout("predict model.json data.csv");
    assert!(csv.starts_with("Y,zip,X,input_component,component,p1,p2,log_density\n0.0,007,0.00,a,1,"));
    assert_eq!(column(&csv, "zip"), ["007", "'=1+1", "-1.50"]);
    let (first, log_density) = (numbers(&csv, "p1"), numbers(&csv, "log_density"));
    assert_near(log_density[0], (0.25 / (std::f64::consts::TAU * 0.75_f64.sqrt())).ln(), 1e-12);
    // Halfway between the means, and with nothing observed, only the weights speak.
    assert_near(log_density[1], -12.5 - 0.5 * std::f64::consts::TAU.ln(), 1e-12);
    assert_near(first[1], 0.25, 1e-12);
    assert_near(first[2], 0.25, 1e-12);
}

#[test]
fn missing_cells_get_their_conditional_means() {
    let csv = with_pair("x;y;other\n1,5;;\n;22;\n;;1\n").stdout("predict model.json data.csv --impute");
    for (actual, expected) in
        [numbers(&csv, "x"), numbers(&csv, "y")].concat().into_iter().zip([1.5, 11.0, 7.5, 0.75, 22.0, 15.0])
    {
        assert_near(actual, expected, 1e-9);
    }
    assert_eq!(column(&csv, "other"), ["", "", "1"]);
}

#[test]
fn a_missing_category_gets_its_likeliest_level() {
    let scratch = Scratch::new();
    scratch.write("data.csv", format!("a,b,c\n{}x,,p\n", "x,u,p\ny,v,q\n".repeat(20)));
    scratch.stdout("fit data.csv -k 2 --family categorical -o model.json");
    assert_eq!(column(&scratch.stdout("predict model.json data.csv --impute"), "b")[40], "u");
}

#[test]
fn a_table_that_does_not_match_is_refused_before_any_output() {
    assert!(with_pair("x,why\n1,2\n").refusal("predict model.json data.csv").contains("no column \"y\""));
    assert!(with_pair("x,y\n").refusal("predict model.json data.csv").contains("empty"));
}

#[test]
fn rows_come_out_while_the_input_is_still_open_and_a_closed_pipe_is_no_error() {
    let scratch = with_pair("");
    let mut command = scratch.command("predict model.json -");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let feeder = std::thread::spawn(move || {
        stdin.write_all(b"x,y\n").unwrap();
        while stdin.write_all("0.5,1.25\n".repeat(1000).as_bytes()).is_ok() {}
    });
    let line = BufReader::new(child.stdout.take().unwrap()).lines().nth(1000).unwrap().unwrap();
    assert!(line.starts_with("0.5,1.25,1,"));
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
    feeder.join().unwrap();
}

#[test]
fn samples_follow_the_model_whatever_the_threads() {
    let scratch = with_pair("");
    let csv = scratch.stdout("sample model.json -n 40000 --threads 1");
    assert!(csv == scratch.stdout("sample model.json -n 40000 --threads 3"));
    assert!(csv != scratch.stdout("sample model.json -n 40000 --seed 1"));
    let (x, y, component) = (numbers(&csv, "x"), numbers(&csv, "y"), numbers(&csv, "component"));
    let first: Vec<usize> = (0..x.len()).filter(|&row| component[row] == 1.0).collect();
    assert_near(first.len() as f64, 10_000.0, 350.0);
    assert_near(first.iter().map(|&row| x[row] * y[row]).sum::<f64>() / first.len() as f64, 0.5, 0.05);
    assert_eq!(scratch.stdout("sample model.json -n 0"), "x,y,component\n");
}

#[test]
fn drawn_documents_go_back_to_their_topics() {
    let scratch = Scratch::new();
    scratch.stdout("fit @topics -o model.json");
    scratch.stdout("sample model.json -n 200 -o drawn.csv");
    let csv = scratch.stdout("predict model.json drawn.csv");
    let same =
        column(&csv, "input_component").into_iter().zip(column(&csv, "component")).filter(|(a, b)| a == b);
    assert!(same.count() > 190);
}

#[test]
fn fit_and_predict_agree_on_which_cells_are_missing() {
    let values: String = (0..60).map(|row| format!("{}.5\n", -195 + row * 7 % 90)).collect();
    for (codes, options, row_count) in [
        ("-999\n-999999\n1e20\n9.969209968386869e36\n", "", 60),
        ("-999\n-3000.5\n", "", 62),
        ("-999\n-1\nBDL\nBDL\nBDL\n", "--na -1,BDL", 61),
    ] {
        let scratch = Scratch::new();
        scratch.write("data.csv", format!("x\n{values}{codes}"));
        let model = scratch.fit(&format!("data.csv -k 1 -o model.json {options}"));
        assert_eq!(model["fit"]["rows"], row_count, "{codes}");
        let total = numbers(&scratch.stdout("predict model.json data.csv"), "log_density").iter().sum();
        assert_near(total, model["fit"]["log_likelihood"].as_f64().unwrap(), 1e-6);
    }
}

#[test]
fn a_model_with_no_reading_key_takes_the_percentages_of_a_sheet_as_fractions() {
    let scratch = Scratch::new();
    scratch.write("data.xlsx", include_bytes!("../fixtures/formatted.xlsx"));
    for (reading, mean) in [("", 0.07), (r#""reading": {},"#, 7.0)] {
        let component = format!(r#"{{"weight": 1, "mean": [{mean}], "covariance": [[1]]}}"#);
        scratch.write("model.json", format!(r#"{{"format": 1, "family": "gaussian", "columns": ["rate"], {reading} "components": [{component}]}}"#));
        let log_densities = numbers(&scratch.stdout("predict model.json data.xlsx"), "log_density");
        assert_near(log_densities[0], -0.5 * std::f64::consts::TAU.ln(), 1e-12);
    }
}

#[test]
fn percentile_and_truth_score_the_rows() {
    let scratch = with_pair("x,y,kind,n\n0,0,a,1\n10,20,b,1\n10,,b,1\n14,16,b,1\n,,,1\n");
    let output = scratch.run("predict model.json data.csv --percentile --truth kind");
    let (csv, scores) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let percentiles = column(&csv, "density_percentile");
    for (cell, expected) in percentiles[1..].iter().zip([100.0, 100.0, 0.0]) {
        assert_near(cell.parse().unwrap(), expected, 0.1);
    }
    assert_eq!(percentiles[4], "");
    assert!(scores.contains("Agreement with kind: 1.000 on 4 rows"), "{scores}");
    assert!(scratch.refusal("predict model.json data.csv --truth kin").contains("kind"));
}
