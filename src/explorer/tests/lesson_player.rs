//! Lesson files, moving between steps, and recording.

use ratatui::layout::Position;

use super::driver::Driver;
use crate::cli::ClapOptionParser;
use crate::explorer::app::LessonState;
use crate::explorer::state::lesson::Lesson;
use crate::explorer::terminal::Mouse;

#[test]
fn every_step_looks_the_same_however_it_is_reached() {
    for name in ["heights", "bound", "symmetry", "collapse", "coins"] {
        let step_count = Lesson::find(name.as_ref()).unwrap().steps.len();
        let mut driver = Driver::open_lesson(name);
        let screens: Vec<String> = (0..step_count)
            .map(|index| driver.press(if index > 0 { "n" } else { "" }).read_screen())
            .collect();
        for expected in screens.iter().rev().skip(1) {
            assert_eq!(&driver.press("P").read_screen(), expected);
        }
        for expected in &screens[1..] {
            driver.press("+ r s 4 v").assert_shows("changed by you");
            assert_eq!(&driver.press("n").read_screen(), expected);
            assert_eq!(&driver.press("- s Backspace").read_screen(), expected);
        }
    }
}

#[test]
fn then_is_added_to_the_caption_when_the_run_ends() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("my data.csv"), "x\n1\n2\n2.5\n3\n10\n11\n11.5\n13\n").unwrap();
    let steps = r#"[{"open": "'my data.csv' -k 2", "caption": "One.", "then": "Never."},
                    {"keys": "space", "caption": "Two.", "then": "Ended."}]"#;
    let path = directory.path().join("mine.json");
    std::fs::write(&path, format!(r#"{{"title": "Mine", "steps": {steps}}}"#)).unwrap();
    let mut driver = Driver::open_lesson(&path);
    driver.assert_shows("One.").press("space").assert_hides("Never.");
    driver.press("n").assert_shows("Two.").assert_shows("Ended.").press("n").assert_hides("Mine");
}

#[test]
fn a_scripted_key_leaves_no_prompt_open() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        r#"{"title": "Mine", "steps": [{"open": "@textbook", "keys": "7 enter", "caption": "a"}]}"#,
    )
    .unwrap();
    Driver::open_lesson(file.path()).assert_shows("Parameters at").assert_hides("Enter accept");
}

#[test]
fn a_faulty_lesson_is_refused_with_its_step_and_cause() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (steps, cause) in [
        ("[]", "first step"),
        (r#"[{"caption": "a"}]"#, "first step"),
        (r#"[{"open": "@iris", "captoin": "a"}]"#, "captoin"),
        (r#"[{"open": "@iris -k 0", "caption": "a"}]"#, "step 1: -k"),
        (
            r#"[{"open": "@iris", "caption": "a"}, {"keys": "spcae", "caption": "b"}]"#,
            "step 2: there is no key \"spcae\"",
        ),
        (r#"[{"open": "@iris", "keys": "w enter", "caption": "a"}]"#, "cannot press w"),
    ] {
        std::fs::write(&file, format!(r#"{{"title": "Mine", "steps": {steps}}}"#)).unwrap();
        let error = Lesson::find(file.path())
            .and_then(|lesson| LessonState::new(lesson, &ClapOptionParser))
            .err()
            .unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_recorded_lesson_plays_back_what_was_on_screen() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("recorded.json");
    let mut driver = Driver::open("@iris");
    let describe = |driver: &Driver| {
        let (controller, view) = (driver.controller(), driver.app.views.as_ref().unwrap().active);
        (
            format!("{:.6}", driver.log_likelihood()),
            driver.run().iteration(),
            controller.player.phase,
            controller.display.axes,
            view,
        )
    };
    driver.press("r s s x y K").fill("My lesson").press("enter");
    let mut expected = Vec::new();
    let changes: [fn(&mut Driver) -> &mut Driver; 5] = [
        |driver| driver.press("e"),
        |driver| driver.press("+ space 4"),
        |driver| {
            driver
                .press("1")
                .send_mouse(Mouse::Press(Position::new(20, 8)))
                .send_mouse(Mouse::Drag(Position::new(30, 9)))
                .press("s 6")
        },
        |driver| driver.run_command("covariance tied").press("s"),
        |driver| driver.press("r u"),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        expected.push(describe(change(&mut driver)));
        driver.press("n").fill(format!("Caption {index}. // Then {index}.")).press("enter");
    }
    assert_eq!(driver.press("q").assert_shows("not saved").app.effect, None);
    driver.press("K").fill(&path).press("enter").assert_shows("Saved");

    driver.run_command(&format!("lesson {}", path.display()));
    for (index, expected) in expected.into_iter().enumerate() {
        assert_eq!(describe(driver.assert_shows(&format!("Caption {index}."))), expected, "step {index}");
        driver.press("n");
    }
}

#[test]
fn a_recorded_run_is_played_from_its_start() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("recorded.json");
    let mut driver = Driver::open("@faithful");
    driver.press("space K").fill("My lesson").press("enter r n").fill("It runs.").press("enter");
    let expected = driver.press("K").fill(&path).press("enter").run().iteration();
    assert_eq!(Lesson::find(&path).unwrap().steps[0].keys, "r space");
    assert_eq!(Driver::open_lesson(&path).run().iteration(), expected);
}
