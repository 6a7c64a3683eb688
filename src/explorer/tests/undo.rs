//! Undo and redo.

use ratatui::layout::Position;

use super::driver::Driver;
use crate::explorer::terminal::Mouse;

#[test]
fn every_kind_of_change_is_undone_and_redone_exactly() {
    let mut driver = Driver::open("@faithful -k 3");
    let describe =
        |driver: &mut Driver| (driver.run().history().to_vec(), driver.read_words_after("K=").join(" "));
    let mut states = vec![describe(driver.press("s s"))];
    for keys in
        ["+ s", "r", "i s s", "a", "c", "p", "left", "S", "D", "f", "5 down enter", "o down down enter"]
    {
        states.push(describe(driver.press(keys)));
    }
    states.push(describe(driver.run_command("family lognormal")));
    for expected in states.iter().rev().skip(1) {
        assert_eq!(&describe(driver.press("u")), expected);
    }
    driver.press("u").assert_shows("nothing to undo");
    for expected in &states[1..] {
        assert_eq!(&describe(driver.press("U")), expected);
    }
    driver.press("u r U").assert_shows("nothing to redo");
}

#[test]
fn a_drag_is_one_change() {
    let mut driver = Driver::open("@faithful");
    let before = driver.press("space").run().get_parameters().clone();
    driver.send_mouse(Mouse::Press(Position::new(40, 5)));
    for column in [30, 20, 10] {
        driver.send_mouse(Mouse::Drag(Position::new(column, 5)));
    }
    assert_ne!(*driver.run().get_parameters(), before);
    assert_eq!(*driver.press("u").assert_shows("converged").run().get_parameters(), before);
}

#[test]
fn a_restored_run_steps_back_through_iterations_that_were_not_kept() {
    let mut driver = Driver::open("@overlap");
    let expected = driver.press("s*3").run().get_parameters().clone();
    assert_eq!(*driver.press("s*17 r u b*17").run().get_parameters(), expected);
}
