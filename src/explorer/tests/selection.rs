//! What the explorer shows during and after the choice of a model.

use std::time::Duration;

use tempfile::NamedTempFile;

use super::driver::{Driver, parse_request};
use crate::data::Sample;
use crate::explorer::app::Opening;
use crate::explorer::state::command::build_command;

/// A bundled set has a default K, and a file does not.
fn write_sample(name: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, Sample::named(name).unwrap().contents()).unwrap();
    file
}

#[test]
fn the_best_model_so_far_is_shown_and_never_called_converged() {
    let file = write_sample("blobs");
    let mut driver = Driver::launch(Opening::Data(parse_request(file.path().to_str().unwrap()).into()));
    let mut has_shown_leader = false;
    loop {
        driver.app.update();
        assert_eq!(driver.app.fatal_error, None);
        if let Some(views) = &mut driver.app.views {
            views.controller.player.change_speed(isize::MAX);
            views.controller.player.set_playing(true);
            if views.controller.is_selecting_model() {
                let screen = driver.assert_shows("choosing").assert_hides("onverged").read_screen();
                if let Some(count) = driver.controller().get_leader_component_count() {
                    assert_eq!(driver.controller().config.model.component_count, count);
                    has_shown_leader |= screen.contains("%  Best so far: ");
                }
            }
        }
        if !driver.app.is_busy() {
            break;
        }
        _ = driver.events.recv_timeout(Duration::from_millis(50));
    }
    assert!(has_shown_leader);
    driver.wait_until_idle().assert_shows("converged").assert_hides("Choosing the model");
}

#[test]
fn the_verdict_is_shown_until_the_run_changes() {
    let file = write_sample("faithful");
    let mut driver = Driver::open(file.path().to_str().unwrap());
    driver.assert_shows("2 groups, separated by gaps in the density.");
    driver.press("5").assert_shows("Smoothed BIC prefers").assert_shows("~ log L is a lower bound");
    driver.press("v").assert_shows("BIC prefers").assert_hides("Smoothed BIC prefers").assert_shows("bounds");
    driver.press("v v v").assert_shows("Smoothed BIC prefers");
    driver.press("1 r").assert_hides("eparated");
}

#[test]
fn the_smoothed_criterion_is_offered_only_if_it_was_computed() {
    let mut driver = Driver::open("@faithful -k 1-3 --covariance full");
    driver
        .press("5 v v")
        .assert_shows("ICL prefers")
        .press("v")
        .assert_shows("BIC prefers")
        .assert_hides("moothed");
}

#[test]
fn widening_a_model_named_in_full_still_ignores_artefacts() {
    let file = NamedTempFile::new().unwrap();
    let rows: String = (0..90).map(|row| format!("{}\n", f64::from(row % 3 * row) * 0.37)).collect();
    std::fs::write(&file, format!("amount\n{rows}")).unwrap();
    let mut driver = Driver::open(&format!("{} -k 2 --covariance full", file.path().display()));
    assert!(!build_command(driver.controller()).text.contains("--artefacts"));
    assert!(build_command(driver.press("5 enter").controller()).text.contains("--artefacts ignore"));
}

#[test]
fn the_math_view_has_the_jacobian_of_the_logarithms_alone() {
    Driver::open("@faithful -k 2 --log waiting").press("7 e").assert_shows("/ e^y[2]");
}
