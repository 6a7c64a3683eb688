//! Subjects and hidden Markov models in the explorer.

use super::driver::Driver;
use super::reproduce::run_fit;
use crate::explorer::state::command::build_command;

const MODELS: [&str; 4] = [
    "@latency --markov",
    "@recovery --response score -c month --degree 2 --subject patient",
    "@recovery --markov --subject patient -k 2",
    "@patients --markov -c smoker,activity",
];

#[test]
fn every_view_and_edit_works_and_the_command_reproduces_the_run() {
    for arguments in MODELS {
        let mut driver = Driver::open(arguments);
        driver.press("e e 4 e e 6 7 v 9 0 C 1 v v t ( left + s - S D r s s");
        let command = build_command(driver.controller()).text;
        let fit = run_fit(command.strip_prefix("emscope fit ").unwrap());
        assert!((fit.log_likelihood - driver.log_likelihood()).abs() < 1e-6, "{command}");
    }
}

#[test]
fn a_series_zooms_and_pans() {
    let mut driver = Driver::open(MODELS[0]);
    driver.press("space").assert_shows("last row: state").assert_shows("lasts").assert_shows(" 100 ");
    assert!(!driver.press("( (").assert_shows(" 340 ").read_screen().contains(" 100 "));
    driver.press("left*12").assert_shows(" 20 ");
}

#[test]
fn the_shown_recursions_give_the_responsibilities() {
    let mut driver = Driver::open(MODELS[0]);
    driver.area.height = 50;
    driver.press("s s e 7");
    let (model, dataset) =
        (driver.controller().responsibility_model().unwrap(), driver.controller().dataset.clone());
    let scores = model.score(&dataset.plot_data.dataset.groups, [0]).unwrap();
    let mut read_pair = |symbol: &str| -> Vec<f64> {
        driver.read_cells(symbol).iter().map(|cell| cell.parse().unwrap()).collect()
    };
    let (responsibilities, first, second) =
        (read_pair("γₖ = αₖβₖ"), read_pair("ξ[k→1] ="), read_pair("ξ[k→2] ="));
    for (state, expected) in scores.responsibilities(0).iter().enumerate() {
        assert!((responsibilities[state] - expected).abs() < 1e-4);
        assert!((first[state] + second[state] - expected).abs() < 2e-4);
    }
}
