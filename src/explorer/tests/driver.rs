//! An explorer that starts paused, plays at unlimited speed, and finishes all its work after every key.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ratatui::layout::{Position, Rect};
use unicode_width::UnicodeWidthStr;

use crate::cli::ClapOptionParser;
use crate::em::Run;
use crate::explorer::app::{App, LessonState, Opening, Preferences};
use crate::explorer::jobs::JobSpawner;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::frame::Frame;
use crate::explorer::state::lesson::{Lesson, parse_keys};
use crate::explorer::state::request::{OptionParser, Request};
use crate::explorer::terminal::{Event, Key, Mouse};
use crate::figure::{ColorDepth, Glyphs, Theme, buffer_to_lines};
use crate::mixture::Component;

const THEME: Theme = Theme { glyphs: Glyphs::Braille, color_depth: ColorDepth::Indexed };

pub struct Driver {
    pub app: App,
    pub events: Receiver<Event>,
    pub area: Rect,
}

pub fn parse_request(arguments: &str) -> Request {
    let (source, options) = ClapOptionParser.split_arguments(&shlex::split(arguments).unwrap()).unwrap();
    Request::new(source, options, &ClapOptionParser).unwrap()
}

impl Driver {
    /// Does not wait for any work.
    pub fn launch(opening: Opening) -> Self {
        let (sender, events) = mpsc::channel();
        let preferences = Preferences {
            graphics: crate::explorer::GraphicsMode::None,
            theme: THEME,
            starts_paused: true,
            frames_per_second: 30,
            parser: &ClapOptionParser,
        };
        Self {
            app: App::new(opening, preferences, JobSpawner(sender)),
            events,
            area: Rect::new(0, 0, 80, 24),
        }
    }

    pub fn open(arguments: &str) -> Self {
        let mut driver = Self::launch(Opening::Data(parse_request(arguments).into()));
        driver.wait_until_idle();
        driver
    }

    pub fn open_lesson(name: impl AsRef<Path>) -> Self {
        let lesson = LessonState::new(Lesson::find(name.as_ref()).unwrap(), &ClapOptionParser).unwrap();
        let mut driver = Self::launch(Opening::Lesson(lesson));
        driver.wait_until_idle();
        driver
    }

    pub fn wait_until_idle(&mut self) -> &mut Self {
        loop {
            self.app.update();
            assert_eq!(self.app.fatal_error, None);
            if let Some(views) = &mut self.app.views {
                views.controller.player.change_speed(isize::MAX);
            }
            // A view learns its size by being drawn.
            if !self.app.is_busy() {
                self.app.draw(self.area);
                self.app.update();
                if !self.app.is_busy() {
                    return self;
                }
            }
            assert_ne!(self.events.recv_timeout(Duration::from_millis(50)), Ok(Event::JobPanicked));
        }
    }

    /// `keys` are written as in a lesson file.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in parse_keys(keys).unwrap() {
            self.app.handle_key(key);
            self.wait_until_idle();
        }
        self
    }

    /// Replaces the text of a dialog's field.
    pub fn fill(&mut self, text: impl AsRef<std::ffi::OsStr>) -> &mut Self {
        let characters = text.as_ref().to_str().unwrap().chars().map(Key::Char);
        std::iter::once(Key::Control('u')).chain(characters).for_each(|key| self.app.handle_key(key));
        self
    }

    pub fn run_command(&mut self, query: &str) -> &mut Self {
        self.press(":").fill(query).press("enter")
    }

    pub fn send_mouse(&mut self, mouse: Mouse) -> &mut Self {
        self.app.handle_mouse(mouse);
        self.wait_until_idle()
    }

    /// Clicks the first occurrence of `text` on the screen.
    #[track_caller]
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.assert_shows(text).read_screen();
        let (row, offset, line) =
            screen.lines().enumerate().find_map(|(row, line)| Some((row, line.find(text)?, line))).unwrap();
        self.send_mouse(Mouse::Press(Position::new(line[..offset].width() as u16, row as u16)))
    }

    pub fn read_screen(&mut self) -> String {
        let (mut buffer, _) = self.app.draw(self.area);
        buffer.set_style(self.area, ratatui::style::Style::reset());
        buffer_to_lines(buffer, THEME).join("\n")
    }

    #[track_caller]
    pub fn assert_shows(&mut self, text: &str) -> &mut Self {
        let screen = self.read_screen();
        assert!(screen.contains(text), "{text:?} is not in\n{screen}");
        self
    }

    #[track_caller]
    pub fn assert_hides(&mut self, text: &str) -> &mut Self {
        let screen = self.read_screen();
        assert!(!screen.contains(text), "{text:?} is in\n{screen}");
        self
    }

    /// The words that follow the first occurrence of `text` on its line.
    #[track_caller]
    pub fn read_words_after(&mut self, text: &str) -> Vec<String> {
        let screen = self.assert_shows(text).read_screen();
        screen
            .split_once(text)
            .unwrap()
            .1
            .lines()
            .next()
            .unwrap_or("")
            .split_whitespace()
            .map(str::to_owned)
            .collect()
    }

    #[track_caller]
    pub fn read_number_after(&mut self, text: &str) -> f64 {
        self.read_words_after(text)[0].replace(',', "").parse().unwrap()
    }

    pub fn controller(&self) -> &RunController {
        &self.app.views.as_ref().unwrap().controller
    }

    pub fn frame(&self) -> &Frame {
        self.controller().player.current_frame().unwrap()
    }

    pub fn run(&self) -> &Run {
        &self.frame().run
    }

    pub fn log_likelihood(&self) -> f64 {
        self.run().log_likelihood()
    }

    pub fn component(&self, index: usize) -> Component {
        self.controller().displayed_model().unwrap().components()[index].clone()
    }
}
