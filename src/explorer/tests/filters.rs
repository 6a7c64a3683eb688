//! Filtering and sorting the rows, and fitting inside a group.

use std::fs;
use std::io::Write;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::driver::{Driver, parse_request};
use super::reproduce::run_fit;
use crate::explorer::app::Opening;
use crate::explorer::state::command::build_command;
use crate::explorer::terminal::Key;

fn write_file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file
}

/// 120 rows near 0, and 60 each near 1000 and 1012. `plan` alternates.
fn write_nested_groups() -> NamedTempFile {
    let format_row = |row: usize| {
        let rank = (row * 37 % 240 + 1) as f64;
        let value = [0.0, 0.0, 1000.0, 1012.0][row / 60] + (rank / (241.0 - rank)).ln();
        format!("{},{value:.3},{}\n", ["basic", "pro"][row % 2], ["north", "south"][row / 120])
    };
    write_file(format!("plan,amount,region\n{}", (0..240).map(format_row).collect::<String>()))
}

impl Driver {
    fn open_file(file: &NamedTempFile, options: &str) -> Self {
        Self::open(&format!("{} {options}", file.path().display()))
    }

    /// The source numbers of the rows on screen.
    fn read_row_numbers(&mut self) -> Vec<usize> {
        let screen = self.read_screen();
        let lines = screen.lines().skip_while(|line| !line.contains(" group  ")).skip(1);
        lines.map_while(|line| line.split_whitespace().next()?.parse().ok()).collect()
    }

    #[track_caller]
    fn assert_command_reproduces_fit(&mut self) -> &mut Self {
        let command = build_command(self.controller()).text;
        let fit = run_fit(command.strip_prefix("emscope fit ").unwrap());
        assert!((fit.log_likelihood - self.log_likelihood()).abs() < 1e-6, "{command}");
        self
    }
}

#[test]
fn conditions_accumulate_and_clear_without_reading_the_file_again() {
    let file = write_nested_groups();
    let mut driver = Driver::open_file(&file, "-c amount --where plan=pro");
    driver.assert_shows("› plan=pro  120 of 240 rows").press("6 /");
    driver.fill("where amount>500").press("enter").assert_shows("› plan=pro › amount>500  60 of 240 rows");
    assert_eq!(driver.assert_command_reproduces_fit().read_row_numbers()[..3], [122, 124, 126]);
    file.close().unwrap();
    driver.run_command("seed 4").assert_shows("60 of 240 rows");
    driver.run_command("where default").assert_shows("  240 rows").press("u").assert_shows("60 of 240 rows");
    driver.press("Z").assert_shows("120 of 240 rows").press("Z").assert_shows("  240 rows");
    driver.press("Z").assert_shows("no filter to remove");
}

#[test]
fn a_bad_condition_names_the_values_and_changes_nothing() {
    let file = write_nested_groups();
    let mut driver = Driver::open_file(&file, "-c amount -k 2");
    let screen = driver.read_screen();
    for (condition, message) in [("plan=gold", "\"basic\""), ("tier=1", "region"), ("plan", "COL=VALUE")] {
        driver.run_command(&format!("where {condition}")).assert_shows(message);
        assert_eq!(driver.press("esc").read_screen(), screen);
    }
    driver.press("u").assert_shows("nothing to undo");
}

#[test]
fn a_group_is_listed_then_fitted_and_left() {
    let file = write_nested_groups();
    let mut driver = Driver::open_file(&file, "-c amount -k 2 --family gaussian");
    let outer_log_likelihood = driver.press("f z").assert_shows("no group is selected").log_likelihood();
    driver.press("enter ]").assert_shows("Enter rows").press("enter").assert_shows("of 120 in group 2");
    assert_eq!(driver.assert_shows("z fit inside").read_row_numbers()[..2], [121, 122]);
    driver.press("z").assert_shows("› group 2  120 of 240 rows").assert_command_reproduces_fit();
    assert!(driver.controller().dataset.selects_component_count());
    assert!((driver.component(0).mean[0] - 1000.0).abs() < 1.0);
    driver.press("] z").assert_shows("› group 2 › group 1  60 of 240 rows").assert_command_reproduces_fit();
    assert_eq!(
        driver.press("Z Z down").assert_shows("of 120 in group 2").log_likelihood(),
        outer_log_likelihood
    );
    driver.press("u").assert_shows("› group 2  120 of").press("u").assert_shows("60 of 240 rows");
}

#[test]
fn a_merged_group_is_entered_with_all_its_components() {
    let file = write_nested_groups();
    let mut driver = Driver::open_file(&file, "-c amount -k 3 --family gaussian");
    driver.press("f j 6 ] ]").assert_shows("of 120 in group 2").assert_shows("2a");
    driver.press("z").assert_shows("› group 2  120 of 240 rows");
}

#[test]
fn a_bundled_set_has_its_k_chosen_inside_a_group() {
    let mut driver = Driver::open("@faithful");
    driver.press("f ] z").assert_shows("97 of 272 rows").assert_command_reproduces_fit();
    assert!(driver.controller().dataset.selects_component_count());
}

#[test]
fn rows_sort_by_numbers_and_text_in_both_directions_with_missing_cells_last() {
    let file = write_file(
        "x,score,note\n1,10,a long common prefix b\n2,,zebra\n3,-2.5,\n4,9,a long common prefix a\n5,-30,NA\n6,9,b\n",
    );
    let mut driver = Driver::open_file(&file, "-c x -k 1 --family gaussian");
    assert_eq!(driver.press("e 6").click("score").read_row_numbers(), [5, 3, 4, 6, 1, 2]);
    assert_eq!(driver.press("v").assert_shows("descending score").read_row_numbers(), [1, 4, 6, 3, 5, 2]);
    assert_eq!(driver.press("right v").read_row_numbers(), [4, 1, 6, 2, 3, 5]);
    assert_eq!(driver.press("v").read_row_numbers(), [2, 6, 1, 4, 3, 5]);
    assert_eq!(driver.run_command("where x>2").read_row_numbers(), [6, 4, 3, 5]);
    assert_eq!(driver.press("v").read_row_numbers(), [3, 4, 5, 6]);
}

#[test]
fn rows_lead_with_the_columns_that_separate_the_groups() {
    let file = write_nested_groups();
    let headers = Driver::open_file(&file, "-c amount -k 2").press("f 6").read_words_after("γ2");
    assert_eq!(headers.iter().position(|header| header == "plan"), Some(2), "{headers:?}");
}

#[test]
fn a_within_file_is_never_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("outer.json");
    let model = run_fit("@faithful").to_json();
    fs::write(&path, &model).unwrap();
    let mut driver = Driver::open(&format!("@faithful --within 1:{}", path.display()));
    driver.assert_shows("97 of 272 rows").press("Z").assert_shows("  272 rows");
    driver.press("w").fill(&path).press("enter enter");
    assert_eq!(fs::read_to_string(&path).unwrap(), model);
}

#[test]
fn edited_data_keep_the_rows_that_a_filter_hides() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("edited.csv");
    let mut driver = Driver::open("@textbook");
    driver.press("T").fill("1 2 4 11 12 15 19").press("enter").run_command("where x>3");
    driver.press("I").fill("7").press("enter").assert_shows("filtered rows cannot be edited").press("esc");
    driver.press("w").fill(&path).press("enter").assert_shows("5 of 7 rows").assert_command_reproduces_fit();
    assert_eq!(fs::read_to_string(&path).unwrap().lines().count(), 8);
}

#[test]
fn a_followed_file_waits_for_matching_rows_and_survives_filter_changes() {
    let mut file = write_file("x\n1.5\n2.5\n3.1\n");
    let mut request = parse_request(&format!("{} -k 1 --where x>10", file.path().display()));
    request.follow = true;
    let mut driver = Driver::launch(Opening::Data(request.into()));
    let wait_until_shown = |driver: &mut Driver, text: &str| {
        let deadline = Instant::now() + Duration::from_secs(20);
        while !driver.read_screen().contains(text) && Instant::now() < deadline {
            _ = driver.events.recv_timeout(Duration::from_millis(50));
            driver.app.update();
        }
        driver.assert_shows(text);
    };
    wait_until_shown(&mut driver, "waiting for more rows");
    file.write_all(b"11.2\n12.9\n14.1\n17.3\n18.8\n").unwrap();
    wait_until_shown(&mut driver, "5 of 8 rows");
    driver.run_command("where x>99").press("esc").run_command("where x>12").assert_shows("4 of 8 rows");
    file.write_all(b"11.5\n19.5\n").unwrap();
    wait_until_shown(&mut driver, "5 of 10 rows");
}

#[test]
fn a_change_during_another_is_refused_and_undo_cancels_the_first() {
    let file = write_nested_groups();
    let mut driver = Driver::open_file(&file, "-k 2");
    for condition in ["plan=basic", "region=north"] {
        driver.app.handle_key(Key::Char('/'));
        driver.app.handle_paste(condition);
        driver.app.handle_key(Key::Enter);
    }
    assert!(driver.read_screen().contains("still being prepared"));
    driver.app.handle_key(Key::Escape);
    driver.app.handle_key(Key::Char('u'));
    assert_eq!(driver.wait_until_idle().controller().dataset.table().rows(), 240);
}
