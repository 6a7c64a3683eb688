//! The command that the explorer prints gives the fit on screen.

use super::driver::{Driver, parse_request};
use crate::analysis::{Analysis, Fit};
use crate::data::Table;
use crate::explorer::state::command::build_command;
use crate::explorer::state::export::ExportSource;
use crate::watch::Watch;

pub fn run_fit(arguments: &str) -> Fit {
    let (request, watch) = (parse_request(arguments), Watch::default());
    let table = Table::read(&request.source, &request.read_options, &watch).unwrap();
    Analysis::new(&table, &request.settings).unwrap().fit(&watch).unwrap()
}

#[test]
fn the_command_reproduces_every_kind_of_run() {
    for (arguments, keys) in [
        ("@faithful", ""),
        ("@faithful", "+ r i c a s s s"),
        ("@faithful", "space s s s"),
        ("@faithful --tol 0.5", "+ space"),
        ("@galaxies", "f"),
        ("@galaxies", "f s s"),
        ("@galaxies", "f c space"),
        ("@galaxies", "] left ( F s p s"),
        ("@galaxies", "3 enter space"),
        ("@faithful", "5 down down enter"),
        ("@faithful --algorithm kmeans", "+ f"),
        ("@outliers --noise", "S s"),
        ("@iris -k 1-4 --seed 3 --criterion icl", ""),
        ("@iris --labels Species", "s s"),
        ("@coins", "S s"),
        ("@textbook --means=-30,30 --sds 20,20", "a s s"),
        ("@textbook --means=-30,30", "p left s"),
        ("@iris --covariance diagonal --prior", "c s"),
        ("@topics", "p s s"),
        ("@london_deaths", "right s"),
        ("@tails --df 5", "right s"),
        ("@wind --period 720", "s s"),
        ("@patients", "right s"),
        ("@patients -c age,pressure --family gamma:age", "right s"),
        ("@assay --censor :7", "r s s"),
        ("@fish", "right s"),
        ("@claims", "+ s s"),
        ("@faithful -k 2 --log waiting", "s s"),
        ("@faithful -k 2 --log waiting", "right s"),
        ("@faithful -k 1-3 --criterion smoothed", "r s"),
    ] {
        let mut driver = Driver::open(arguments);
        let command = build_command(driver.press(keys).controller());
        let fit = run_fit(command.text.strip_prefix("emscope fit ").unwrap());
        assert!((fit.log_likelihood - driver.log_likelihood()).abs() < 1e-6, "{keys}: {}", command.text);
        let difference = fit.model.components()[0].mean[0] - driver.component(0).mean[0];
        assert!(difference.abs() < 1e-6 || command.caveat.is_some(), "{keys}: {}", command.text);
    }
}

#[test]
fn a_winner_with_logarithms_of_some_columns_opens_and_is_reproduced() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let compute_quantile = |rank: i32| (f64::from(rank) / f64::from(101 - rank)).ln();
    let format_row =
        |rank: i32| format!("{:.3},{:.4}\n", compute_quantile(rank * 37 % 101), compute_quantile(rank).exp());
    std::fs::write(&file, format!("offset,amount\n{}", (1..=100).map(format_row).collect::<String>()))
        .unwrap();
    let mut driver = Driver::open(file.path().to_str().unwrap());
    driver.assert_shows("ln amount");
    for (keys, has_option) in [("", false), ("+ r s", true), ("right s", false)] {
        let command = build_command(driver.press(keys).controller());
        let fit = run_fit(command.text.strip_prefix("emscope fit ").unwrap());
        assert_eq!(fit.model.product.spec.list_log_columns(), ["amount"]);
        assert!((fit.log_likelihood - driver.log_likelihood()).abs() < 1e-6, "{}", command.text);
        assert_eq!(command.text.contains("--log amount"), has_option, "{}", command.text);
    }
}

#[test]
fn with_no_options_the_explorer_shows_and_exports_the_answer_of_fit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, crate::data::Sample::named("airquality").unwrap().contents()).unwrap();
    let path = file.path().to_str().unwrap();
    let (driver, expected) = (Driver::open(path), run_fit(path));
    assert_eq!(build_command(driver.controller()).text, format!("emscope fit {path}"));
    assert!((driver.log_likelihood() - expected.log_likelihood).abs() < 1e-6);
    let exported = ExportSource::capture(driver.controller()).unwrap().serialize_model().unwrap();
    assert_eq!(crate::mixture::Model::from_json(&exported).unwrap().mixture, expected.model.mixture);
}
