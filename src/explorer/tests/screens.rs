//! Whole screens, at every size.

use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use ratatui::layout::{Position, Rect};

use super::driver::Driver;
use crate::explorer::action::{Action, ViewId};
use crate::explorer::keymap::{list_palette_commands, list_tabs};
use crate::explorer::terminal::{Event, Key, Mouse};

#[test]
fn screens_match_their_snapshots() {
    for (name, arguments, keys) in [
        ("histogram", "@heights --init quantiles", "s s"),
        ("scatter", "@faithful --init quantiles", "s s ]"),
        ("bound", "@heights --init quantiles", "4 s s"),
        ("rows", "@iris --init quantiles", "s s 6"),
        ("math", "@textbook --means=-30,30 --sds 20,20", "7 s"),
        ("help", "@heights --init quantiles", "?"),
    ] {
        insta::assert_snapshot!(name, Driver::open(arguments).press(keys).read_screen());
    }
}

#[test]
fn every_view_of_every_family_shows_the_tabs_and_the_whole_status() {
    for arguments in [
        "@galaxies",
        "@outliers --noise",
        "@london_deaths",
        "@digits_binary -k 3",
        "@topics",
        "@iris --family lognormal",
    ] {
        let mut driver = Driver::open(&format!("{arguments} --starts 8 --max-iter 3 --tol 1e-9"));
        let status = format!("iter 1  log L {:.2}", driver.press("s").log_likelihood());
        for (key, view) in list_tabs().into_iter().filter(|(_, view)| *view != ViewId::ChooseK) {
            driver
                .press(&key.to_string())
                .assert_shows("K=")
                .assert_shows("seed 0")
                .assert_shows(&status)
                .assert_shows("paused");
            driver.assert_shows(&format!("{key} {}", view.name()));
        }
    }
}

#[test]
fn no_input_at_any_size_panics() {
    let is_safe = |action: Action| action.is_scriptable() || action == Action::CycleGlyphs;
    let commands = list_palette_commands().filter(|command| is_safe(command.action));
    let keys: Vec<Key> = commands.map(|command| command.key).chain("N?".chars().map(Key::Char)).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    for arguments in [
        "@textbook",
        "@airquality",
        "@coins",
        "@topics",
        "@london_deaths",
        "@outliers --noise",
        "@chelsea -k 2",
    ] {
        let mut driver = Driver::open(&format!("{arguments} --max-iter 20"));
        for _ in 0..500 {
            driver.app.handle_key(*keys.choose(&mut random).unwrap());
            let position = Position::new(random.random_range(0..80), random.random_range(2..20));
            driver.app.handle_mouse(Mouse::Drag(position));
            driver.app.update();
            let max_width = *[4, 30, 140].choose(&mut random).unwrap();
            let area =
                Rect::new(0, 0, random.random_range(1..max_width), random.random_range(1..max_width / 2));
            assert_eq!(driver.app.draw(area).0.area, area);
            assert_ne!(driver.events.recv_timeout(Duration::from_millis(1)), Ok(Event::JobPanicked));
        }
    }
}

#[test]
fn wide_characters_keep_a_table_aligned() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows: String =
        (0..30).map(|row| format!("{},{}\n", row % 7 + row / 15 * 20, ["男性", "f"][row / 15])).collect();
    std::fs::write(&file, format!("身高,性别\n{rows}")).unwrap();
    let screen = Driver::open(&format!("{} --labels 性别", file.path().display())).press("s").read_screen();
    let table_lines = screen.lines().skip_while(|line| !line.contains("weight")).take(3);
    let widths: Vec<usize> = table_lines.map(unicode_width::UnicodeWidthStr::width).collect();
    assert_eq!(widths, [widths[0]; 3], "{screen}");
}
