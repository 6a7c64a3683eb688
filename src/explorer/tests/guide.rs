//! The guide, the help of each view, and the glossary.

use unicode_width::UnicodeWidthStr;

use super::driver::{Driver, parse_request};
use crate::explorer::action::ViewId;
use crate::explorer::app::Opening;
use crate::explorer::keymap::list_tabs;

fn open_guide() -> Driver {
    let mut driver = Driver::launch(Opening::Guide(parse_request("@heights").into()));
    driver.wait_until_idle().press("space");
    driver
}

/// Presses the first key on the guide's last line, and returns its name.
fn press_suggested_key(driver: &mut Driver) -> String {
    let screen = driver.read_screen();
    let key = screen.lines().nth(20).unwrap().split_whitespace().next().unwrap().to_owned();
    driver.press(&key);
    key
}

#[test]
fn the_suggested_keys_lead_through_a_worse_optimum_to_the_lessons() {
    let mut driver = open_guide();
    driver.assert_shows("hidden groups in these 200 heights.").assert_shows("lessons");
    let (mut keys, mut log_likelihoods) = (Vec::new(), Vec::new());
    for expected in
        ["is a responsibility.", "log L, rose by", "Does every start?", "local optimum", "● A", "Two coins"]
    {
        keys.push(press_suggested_key(&mut driver));
        log_likelihoods.push(driver.assert_shows(expected).log_likelihood());
    }
    assert_eq!(keys, ["e", "e", "n", "r", "3", "l"]);
    assert!(log_likelihoods[1] > log_likelihoods[0] + 10.0, "the first half step must rewind");
    let gap = driver.press("esc 1").read_number_after("local optimum, ");
    assert!(gap > 10.0 && (gap - (log_likelihoods[2] - log_likelihoods[3])).abs() < 0.5, "{gap}");
}

#[test]
fn the_guide_follows_the_state_after_other_keys() {
    let mut driver = open_guide();
    driver.press("e e b").assert_shows("is a guess").press("7").assert_shows("explains this view");
    driver.press("n r").assert_shows("stuck").press("f").assert_hides("stuck").assert_shows("best fit known");
    driver.press("n").assert_hides("lists the lessons");
}

#[test]
fn the_guide_is_absent_from_named_data_and_from_lessons() {
    Driver::open("@heights").assert_hides("lists the lessons");
    open_guide()
        .run_command("open @iris")
        .assert_hides("lists the lessons")
        .press("n")
        .assert_shows("No lesson");
    open_guide()
        .run_command("lesson heights")
        .assert_hides("lists the lessons")
        .press("n")
        .assert_shows("2 of 6");
}

#[test]
fn the_help_explains_the_view_and_lists_the_other_keys_on_a_second_page() {
    let mut driver = Driver::open("@faithful --starts 5");
    driver.press("?").assert_shows("Each dot is a row").assert_shows("half a step").assert_hides("suspend");
    driver.press("?").assert_shows("suspend").press("esc x ?").assert_shows("The bars count").press("esc");
    for (_, view) in list_tabs() {
        // Without an update, the views start no work.
        driver.app.views.as_mut().unwrap().active = view;
        driver.app.handle_key(crate::explorer::terminal::Key::Char('?'));
        driver.assert_shows(&format!("The {} view", view.name())).assert_shows("quit, as Ctrl-C does");
        assert_eq!(driver.read_screen().contains("map of starts"), view == ViewId::Basins);
        driver.app.handle_key(crate::explorer::terminal::Key::Escape);
    }
}

#[test]
fn the_palette_defines_english_and_chinese_terms_in_aligned_columns() {
    let mut driver = Driver::open("@faithful");
    driver.press(":").fill("responsibility").assert_shows("given the row");
    driver.fill("似然").assert_shows("log L 对数似然").assert_shows("under given parameters");
    let screen = driver.fill("glossary").read_screen();
    let offsets: Vec<usize> =
        screen.lines().filter_map(|line| Some(line.split_once(" term ")?.0.width())).collect();
    assert!(offsets.len() > 10 && offsets.iter().all(|&offset| offset == offsets[0]), "{screen}");
    driver.fill("隐变量").press("enter").assert_shows("the data lack").assert_hides("Commands");
}
