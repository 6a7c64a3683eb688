//! Twins, Grid's choice of starts, and the comparison of one end with another.

use super::driver::Driver;
use crate::figure::{ColorRole, Mark, Stroke};

/// The final objective of the Grid's run with this letter.
fn read_objective(driver: &mut Driver, letter: char) -> f64 {
    driver.read_number_after(&format!("│ {letter} "))
}

#[test]
fn twins_start_close_and_end_where_the_grid_says() {
    for arguments in ["@galaxies", "@iris -k 4", "@galaxies --family gamma -k 3"] {
        let mut driver = Driver::open(arguments);
        let distance = driver.press("W").assert_shows("b twin → ").read_number_after("\n Starts ");
        assert!(distance < 0.02, "{arguments}: {distance}");
        let ends = ['a', 'b'].map(|letter| read_objective(&mut driver, letter));
        assert!(ends[0] != ends[1] && (driver.log_likelihood() - ends[0]).abs() < 0.006, "{arguments}");
        let actual = driver.press("right enter space").log_likelihood();
        assert!((actual - ends[1]).abs() < 0.006, "{arguments}: {actual} is not {}", ends[1]);
    }
}

#[test]
fn a_single_optimum_has_no_twins() {
    Driver::open("@faithful -k 1").press("W").assert_shows("No twins").assert_hides("b twin");
}

#[test]
fn the_grid_chooses_one_start_for_each_optimum() {
    let mut driver = Driver::open("@galaxies -k 4");
    driver.press("9 O space").assert_shows("One start for each of 4 optima");
    let mut ends = ['a', 'b', 'c', 'd'].map(|letter| read_objective(&mut driver, letter));
    ends.sort_by(f64::total_cmp);
    assert!(ends.windows(2).all(|pair| pair[0] < pair[1]), "{ends:?}");
}

#[test]
fn the_grid_leaves_a_converged_run_at_its_last_iteration() {
    let mut driver = Driver::open("@galaxies");
    let expected = driver.press("space").run().iteration();
    let last: usize = driver.press("9 R").read_words_after("│ c ")[1].parse().unwrap();
    assert!(last > expected + 1);
    for (keys, reached) in [("b", last - 1), ("s", last), ("s s b", last - 1)] {
        assert_eq!(driver.press(keys).read_words_after("│ c ")[1], reached.to_string());
        assert_eq!(driver.run().iteration(), expected);
    }
    assert_eq!(driver.press("8 1").run().iteration(), expected);
    assert_eq!(driver.press("b").run().iteration(), expected - 1);
}

#[test]
fn a_reseed_keeps_the_previous_end_until_the_model_changes() {
    let mut driver = Driver::open("@galaxies");
    driver.press("r").assert_hides("previous log L");
    let expected = format!("previous log L {:.2}", driver.press("space").log_likelihood());
    driver.press("r").assert_shows(&expected).press("R").assert_shows(&expected);
    let figure = driver.controller().build_figure(Some(driver.area.as_size())).unwrap();
    let is_outline = |mark: &&Mark| matches!(mark, Mark::Line(_, ColorRole::Muted, Stroke::Outline));
    assert_eq!(figure.plots[0].marks.iter().filter(is_outline).count(), 3);
    driver.press("+").assert_hides("previous log L");
}

#[test]
fn optima_are_lettered_in_order_whichever_view_found_them_first() {
    let mut driver = Driver::open("@galaxies -k 4 --starts 100");
    let screen = driver.press("9 2").read_screen();
    let names: String = screen.lines().filter_map(|line| line.split_once("│ ● ")?.1.chars().next()).collect();
    assert!(names.len() >= 3 && names.chars().is_sorted(), "{screen}");
    let labels = screen.lines().filter_map(|line| line.rsplit_once(" │")?.0.chars().next_back());
    let labels: String = labels.filter(char::is_ascii_uppercase).collect();
    assert!(labels.len() >= 3 && labels.chars().is_sorted(), "{screen}");
}

#[test]
fn basins_draws_the_data_and_lists_the_largest_regions() {
    let mut driver = Driver::open("@galaxies -k 4");
    let omitted = driver.press("3").assert_shows("● data").assert_shows("•").read_words_after(" more: ");
    assert!(omitted[0].trim_matches(['<', '%']).parse::<u32>().unwrap() < 10, "{omitted:?}");
}
