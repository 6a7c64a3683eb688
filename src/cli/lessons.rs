//! `emscope lessons`: the list of lessons, or one of them in the explorer.

use std::path::PathBuf;

use clap::Args;

use super::explore::{ScreenOptions, has_screen};
use super::option_parser::ClapOptionParser;
use super::output::to_stdout;
use crate::error::{Result, UsageError};
use crate::explorer::{Lesson, LessonState, Opening};

#[derive(Debug, Args)]
pub struct Arguments {
    /// A lesson's name or number, or your own lesson file
    name: Option<PathBuf>,
    #[command(flatten)]
    screen: ScreenOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(name) = &arguments.name else { return print_list() };
    let lesson = LessonState::new(Lesson::find(name)?, &ClapOptionParser)?;
    if !has_screen() {
        return Err(
            UsageError::invalid_request("a lesson needs a terminal").with_remedy("over SSH, try ssh -t")
        );
    }
    arguments.screen.explore(Opening::Lesson(lesson), true)
}

fn print_list() -> Result<()> {
    let lessons = Lesson::list_bundled()?;
    to_stdout(|stdout| {
        for (number, lesson) in (1..).zip(&lessons) {
            writeln!(stdout, "{number:>2}  {:<11} {}", lesson.name, lesson.title)?;
        }
        writeln!(stdout, "\nOpen one by name or number, as in: emscope lessons heights")
    })
}
