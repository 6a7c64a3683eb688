//! The readable report.

use unicode_width::UnicodeWidthStr;

use crate::support::{Scratch, assert_near, column, numbers};

#[track_caller]
fn assert_has(report: &str, parts: &[&str]) {
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(words.contains(part), "no {part:?} in\n{report}");
    }
    assert!(report.lines().all(|line| line.width() <= 80 && line == line.trim_end()), "{report}");
}

#[test]
fn it_gives_the_published_fit_of_old_faithful() {
    let report = Scratch::new().stdout("fit @faithful --covariance full --verbose");
    assert_has(
        &report,
        &[
            "272 rows of eruptions and waiting",
            "log L -1130.26 BIC 2322.19",
            "1 0.356 97 2.036 ± 0.263 54.48 ± 5.80",
            "starts ended here",
        ],
    );
}

#[test]
fn every_family_and_every_section_fits_80_columns() {
    let scratch = Scratch::new();
    for (arguments, parts) in [
        (
            "@galaxies --starts 40",
            &["optimum log L from best", "1 -769.62 best", "kmeans++", "Cut-offs in velocity"][..],
        ),
        (
            "@galaxies --family lognormal -k 2-4",
            &["geometric standard deviation", "Chosen by the lowest BIC"],
        ),
        (
            "@heights --bootstrap 20 --test-k 19",
            &["20 bootstrap resamples", "mean height", "Test of K=2 against K=3", "Agreement with sex"],
        ),
        ("@penguins --covariance VEE", &["equal shape and orientation", "line 5 and line 273", "Adelie"]),
        ("@penguins --family categorical -k 2", &["island = Biscoe", "sex = male"]),
        ("@airquality --starts 2", &["Missing cells in 42 rows"]),
        ("@iris --labels Species", &["1 setosa"]),
        ("@outliers --noise", &["K=2 with noise"]),
        ("@london_deaths", &["1,096 rows", "1.26", "2.66"]),
        ("@digits_binary --starts 1", &["64 columns", "pixel_7_7"]),
        ("@coins", &["high tails"]),
        ("@topics", &["160 documents", "butter", "telescope"]),
    ] {
        assert_has(&scratch.stdout(&format!("fit {arguments} --verbose")), parts);
    }
}

#[test]
fn equal_weights_and_widths_put_the_cut_off_halfway() {
    let scratch = Scratch::new();
    let rows: String =
        (0..200).map(|row| format!("{}\n", f64::from(row % 2 * 50) + f64::from(row / 2) / 10.0)).collect();
    scratch.write("data.csv", format!("身高{}\n{rows}", "很".repeat(60)));
    let report = scratch.stdout("fit data.csv -k 2");
    assert_has(&report, &[]);
    let cut_off = report.split_once("  At ").unwrap().1.split_once(", group 1 gives way to 2").unwrap().0;
    assert_near(cut_off.parse().unwrap(), 29.95, 0.01);
}

#[test]
fn a_plain_locale_gets_ascii() {
    let output = Scratch::new().command("fit @faithful").env("LC_ALL", "C").output().unwrap();
    assert!(output.status.success() && output.stdout.is_ascii() && !output.stdout.contains(&0x1b));
}

#[test]
fn tables_are_written_and_classification_precedes_the_search() {
    let scratch = Scratch::new();
    let report = scratch
        .stdout("fit @penguins -k 1-4 --covariance full --table k.csv --describe groups.csv --verbose");
    assert_has(&report, &["species = Adelie", "island = Biscoe", "3* full", "min APP"]);
    assert!(report.find("Classification into groups: entropy").unwrap() < report.find("Chosen by").unwrap());
    assert_eq!(column(&scratch.read("k.csv"), "k"), ["1", "2", "3", "4"]);
    assert!(scratch.read("groups.csv").lines().nth(1).unwrap().starts_with("species,0.9"));
}

#[test]
fn the_verdict_follows_the_title_if_k_was_chosen() {
    let scratch = Scratch::new();
    for name in ["faithful", "heights"] {
        scratch.write(&format!("{name}.csv"), scratch.stdout(&format!("samples {name}")));
    }
    // Quantiles of the logistic distribution, which has one mode.
    let rows: String =
        (1..100).map(|row| format!("{:.3}\n", (f64::from(row) / f64::from(100 - row)).ln())).collect();
    scratch.write("single.csv", format!("x\n{rows}"));
    for (arguments, expected) in [
        ("faithful.csv", "  Separated: there are gaps"),
        ("heights.csv -k 2-3", "  Overlapping: no gap is evident"),
        ("single.csv", "  Single: one component"),
    ] {
        let report = scratch.stdout(&format!("fit {arguments}"));
        assert!(report.lines().nth(1).unwrap().starts_with(expected), "{report}");
    }
    assert!(!scratch.stdout("fit faithful.csv -k 2").contains("Separated"));
}

#[test]
fn the_smoothed_criterion_is_tabulated_and_counts_no_starts() {
    let scratch = Scratch::new();
    scratch.write("data.csv", scratch.stdout("samples faithful"));
    let report = scratch.stdout("fit data.csv --table k.csv --verbose");
    assert_has(
        &report,
        &["model smoothed BIC", "1~", "~ log L is a lower bound", "Stability ", "No seed affects"],
    );
    assert!(!report.contains("ended here") && !report.contains("stable"), "{report}");
    let table = scratch.read("k.csv");
    assert!(table.lines().next().unwrap().ends_with("degenerate,smoothed_bic,lower_bound"));
    let scores = numbers(&table, "smoothed_bic");
    let min_score = scores.iter().copied().fold(f64::INFINITY, f64::min);
    let expected: Vec<f64> = scores.iter().map(|&score| f64::from(score > min_score)).collect();
    assert_eq!(numbers(&table, "lower_bound"), expected);
}

#[test]
fn logarithms_of_some_columns_are_named_and_have_their_own_heading() {
    let scratch = Scratch::new();
    assert_has(
        &scratch.stdout("fit @faithful -k 2 --log waiting --verbose"),
        &["logarithmic scale: waiting.", "mean ± standard deviation; median ×/ geometric standard deviation"],
    );
    for (columns, expected_count) in [("waiting", 1), ("eruptions,waiting", 2)] {
        let plan = scratch.stdout(&format!("fit @faithful -k 2 --log {columns} --dry-run"));
        assert_eq!(plan.matches("log scale").count(), expected_count, "{plan}");
    }
}
