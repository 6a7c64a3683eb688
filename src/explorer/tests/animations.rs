//! The animations that `w` writes.

use std::fs;

use super::driver::Driver;

/// The SVG frames of the open view's animation. `choice` is the text of its line in the dialog.
fn export_frames(driver: &mut Driver, choice: &str) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    driver
        .press("w")
        .click(choice)
        .fill(directory.path().join("run.svg"))
        .press("enter")
        .assert_shows("Wrote");
    let read_frame =
        |index: usize| fs::read_to_string(directory.path().join(format!("run-{index:03}.svg"))).ok();
    (0..).map_while(read_frame).collect()
}

#[test]
fn run_grid_and_bound_are_animated_from_iteration_zero_to_the_end() {
    let mut driver = Driver::open("@heights --init random --algorithm em --max-iter 4 --paused");
    for (view_key, choice, expected_count, expected_ending) in [
        ("1", "view's animation", 5, "iteration 4, log-likelihood"),
        ("9", "view's animation", 5, "starts at iteration 4"),
        ("4", "in half steps", 10, "the bound, iteration 5, E-step"),
    ] {
        let mut frames = export_frames(driver.press(view_key), choice);
        assert!(frames[frames.len() - 1].contains(expected_ending), "view {view_key}");
        frames.dedup();
        assert_eq!(frames.len(), expected_count, "view {view_key}");
    }
}
