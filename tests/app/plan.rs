//! `fit --dry-run` and `--exclude`.

use std::fmt::Write;

use serde_json::json;

use crate::support::Scratch;

fn create_survey() -> Scratch {
    let mut csv = format!("district,x,y,double_x,\u{1b}[2J{},w\n", "long".repeat(20));
    for row in 0..120_u32 {
        let (x, y) = (f64::from(row * row % 97) / 4.0, f64::from(row.pow(3) % 89) / 8.0);
        writeln!(csv, "{:07},{x},{y},{},text{row},{}", 400_000 + 30 * (row * row % 71), 2.0 * x, 1 + row % 2)
            .unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("survey.csv", csv);
    scratch
}

#[test]
fn a_dry_run_lists_every_column_and_fits_nothing() {
    let scratch = create_survey();
    let plan = scratch.stdout("fit survey.csv --dry-run --weights w -o model.json");
    let lines: Vec<String> =
        plan.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "district unused identifiers",
        "x fitted measurements by the criterion",
        "double_x unused redundant",
        "w weights given",
        "- double_x (redundant): A function of \"x\" in every row.",
    ] {
        assert!(lines.iter().any(|line| line == expected), "no {expected:?} in\n{plan}");
    }
    assert!(plan.contains("?[2Jlong") && plan.lines().all(|line| line.len() <= 80), "{plan}");
    assert_eq!(scratch.files(), ["survey.csv"]);

    let plan = scratch.stdout("fit survey.csv --dry-run -k 2 --family t");
    assert!(plan.contains("t (given)") && plan.contains("named in full"), "{plan}");
}

#[test]
fn exclude_changes_the_default_columns_and_ranges() {
    let scratch = create_survey();
    assert_eq!(scratch.fit("survey.csv -k 1 --exclude X")["columns"], json!(["y", "double_x"]));
    assert_eq!(scratch.fit("survey.csv -k 1 -c 2-4 --exclude x")["columns"], json!(["y", "double_x"]));
    assert_eq!(scratch.fit("@faithful -k 1 --exclude waiting")["columns"], json!(["eruptions"]));
    assert!(scratch.refusal("fit survey.csv --exclude distrct").contains("did you mean \"district\""));
}
