//! Typing, drawing and generating data.

use ratatui::layout::Position;

use super::driver::Driver;
use crate::explorer::app::Effect;
use crate::explorer::state::command::build_command;
use crate::explorer::terminal::{Key, Mouse};

fn read_last_row(driver: &Driver) -> Vec<String> {
    driver.controller().copy_cells().unwrap().rows.pop().unwrap()
}

#[test]
fn edits_leave_the_file_alone_and_can_be_saved_and_reproduced() {
    let directory = tempfile::tempdir().unwrap();
    let [source_path, saved_path] = ["data.txt", "saved.csv"].map(|name| directory.path().join(name));
    let source = "id;x\n007;1,5\n008;2\n009;2,5\n010;10\n011;11,5\n012;13\n";
    std::fs::write(&source_path, source).unwrap();
    let mut driver = Driver::open(&format!("{} -c x -k 2 --delimiter ';'", source_path.display()));
    driver.press("space I").fill("12 1/4").press("enter").assert_shows("8 rows").assert_shows("converged");
    assert_eq!(driver.press("q").assert_shows("not saved").app.effect, None);
    driver
        .press("w")
        .fill(&source_path)
        .press("enter")
        .assert_shows("it is an input")
        .fill(&saved_path)
        .press("enter");

    assert_eq!(std::fs::read_to_string(&source_path).unwrap(), source);
    let saved = "id,x\n007,1.5\n008,2\n009,2.5\n010,10\n011,11.5\n012,13\n,12\n,0.25\n";
    assert_eq!(std::fs::read_to_string(&saved_path).unwrap(), saved);
    let command = build_command(driver.controller()).text;
    let reopened =
        Driver::open(command.strip_prefix("emscope fit ").unwrap()).press("space").log_likelihood();
    assert!((reopened - driver.log_likelihood()).abs() < 1e-9, "{command}");
    assert_eq!(driver.press("q").app.effect, Some(Effect::Quit));
}

#[test]
fn em_continues_from_the_current_model_and_undo_restores_the_rows() {
    let mut driver = Driver::open("@faithful");
    let fit = driver.press("s s s").run().mixture().clone();
    assert_eq!(*driver.press("0 enter").assert_shows("273 rows").run().mixture(), fit);
    driver.press("S").assert_shows("281 rows").press("D").assert_shows("280 rows");
    driver.press("u u u").assert_shows("272 rows").assert_shows("iter 3 ").assert_hides("edited");
}

#[test]
fn a_point_is_added_where_the_caption_says_and_erased_by_the_mouse() {
    let mut driver = Driver::open("@faithful");
    driver.press("0").send_mouse(Mouse::Press(Position::new(10, 4))).assert_shows("273 rows");
    let cursor = driver.read_words_after("a point at ");
    for ((word, cell), tolerance) in cursor.iter().zip(read_last_row(&driver)).zip([0.01, 0.1]) {
        let shown: f64 = word.trim_matches(['(', ')', ',']).trim_end_matches(").").parse().unwrap();
        assert!((shown - cell.parse::<f64>().unwrap()).abs() <= tolerance, "{word} {cell}");
    }
    driver.click("Erase").send_mouse(Mouse::Press(Position::new(11, 4))).assert_shows("272 rows");
}

#[test]
fn edits_that_overtake_each_other_are_all_kept() {
    let mut driver = Driver::open("@london_deaths");
    driver.press("0");
    (0..5).for_each(|_| driver.app.handle_key(Key::Enter));
    let row = read_last_row(driver.wait_until_idle().assert_shows("15 rows"));
    assert!(row[0].parse::<u32>().is_ok() && row[1] == "1", "{row:?}");
}

#[test]
fn pasted_numbers_become_the_data() {
    let mut driver = Driver::open("@iris");
    driver.app.handle_paste("-67, -48, 6, 8, 14, 16, 23, 24, 28, 29, 41, 49, 56, 60, 75\n");
    driver.press("enter").assert_shows("15 rows").run_command("means -30,30").run_command("sds 20,20");
    let expected = Driver::open("@textbook --means=-30,30 --sds 20,20").press("space").log_likelihood();
    assert!((driver.press("space").log_likelihood() - expected).abs() < 1e-9);
    driver.press("T").fill("1 2 three").press("enter").assert_shows("\"three\" is not a number");
    driver.fill("5 5 5").press("enter").assert_shows("one distinct value").assert_shows("15 rows");
}

#[test]
fn the_generator_changes_separation_sizes_and_rows_live() {
    let mut driver = Driver::open("@heights");
    let measure_separation =
        |driver: &Driver| (driver.component(0).mean[0] - driver.component(1).mean[0]).abs();
    driver.press("0").click("Generate").press("enter space").assert_shows("300 rows");
    assert!((measure_separation(&driver) - 4.0).abs() < 0.4);
    assert!((measure_separation(driver.press("right right").assert_shows("continued")) - 6.0).abs() < 0.4);
    let weight = driver.press("down right right right").component(0).weight;
    assert!((weight.min(1.0 - weight) - 0.25).abs() < 0.02);
    driver.press("down down right").assert_shows("500 rows").press("down right").assert_shows("K=3");
}

#[test]
fn a_recorded_lesson_carries_its_edited_data() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("lesson.json");
    let mut driver = Driver::open("@faithful");
    let expected = driver.press("K").fill("Title").press("enter 0 up S S s").log_likelihood();
    driver.press("n").fill("Sprayed.").press("enter K").fill(&path).press("enter");
    let lesson = Driver::open_lesson(&path);
    assert_eq!(lesson.controller().dataset.table().rows(), 288);
    assert!((lesson.log_likelihood() - expected).abs() < 1e-9);
}

#[test]
fn a_point_is_added_to_mixed_binned_and_regression_data_but_not_without_its_covariates() {
    for (arguments, added_count) in
        [("@patients", 1), ("@fish", 1), ("@lines --response y", 1), ("@lines -c y --covariates x", 0)]
    {
        let mut driver = Driver::open(arguments);
        let row_count = driver.controller().dataset.table().rows();
        let actual = driver.press("0 enter").controller().dataset.table().rows();
        assert_eq!(actual, row_count + added_count, "{arguments}: {}", driver.read_screen());
    }
}
