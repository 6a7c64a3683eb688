//! `emscope [DATA]`: the explorer, or the report where there is no terminal for it.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use clap::{Args, Parser, ValueEnum};

use super::fit::{self, Outputs};
use super::option_parser::{ClapOptionParser, RawOptions};
use super::options::FitOptions;

use crate::data::{Source, samples};
use crate::error::{Result, UsageError};
use crate::explorer::{GraphicsMode, Opening, Preferences, Request, explore};
use crate::figure::{ColorDepth, Glyphs, Theme};

#[derive(Debug, Parser)]
pub struct Arguments {
    /// A file, a folder of documents, - for stdin, or @name for a bundled set [default: a pipe, or @heights]
    data: Option<OsString>,
    /// Keep reading as the file or the pipe grows, and go on fitting from the current model
    #[arg(long, help_heading = "Explorer")]
    follow: bool,
    /// Wait at iteration 0
    #[arg(long, help_heading = "Explorer")]
    paused: bool,
    #[command(flatten)]
    screen: ScreenOptions,
    #[command(flatten)]
    raw_options: RawOptions,
    #[command(flatten)]
    options: FitOptions,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum ColorOption {
    Auto,
    Never,
    #[value(name = "16")]
    Basic,
    #[value(name = "256")]
    Indexed,
    True,
}

#[derive(Debug, Args)]
pub struct ScreenOptions {
    /// What plots are drawn with [default: by the locale and TERM]
    #[arg(long, help_heading = "Explorer")]
    glyphs: Option<Glyphs>,
    /// Pixel graphics; auto asks the terminal, unless --glyphs is given
    #[arg(long, value_name = "PROTOCOL", default_value = "auto", help_heading = "Explorer")]
    graphics: GraphicsMode,
    /// How many colours to use; auto reads TERM, COLORTERM and NO_COLOR
    #[arg(long, value_name = "COLORS", default_value = "auto", help_heading = "Explorer")]
    color: ColorOption,
    /// The most frames in a second
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=240), help_heading = "Explorer")]
    fps: u32,
}

impl ScreenOptions {
    /// Runs the explorer, and leaves its summary in the scrollback.
    pub fn explore(&self, opening: Opening, starts_paused: bool) -> Result<()> {
        let detected = Theme::detect();
        let color_depth = match self.color {
            ColorOption::Auto => detected.color_depth,
            ColorOption::Never => ColorDepth::None,
            ColorOption::Basic => ColorDepth::Basic,
            ColorOption::Indexed => ColorDepth::Indexed,
            ColorOption::True => ColorDepth::True,
        };
        let theme = Theme { glyphs: self.glyphs.unwrap_or(detected.glyphs), color_depth };
        let prefers_cells = self.glyphs.is_some()
            || theme.glyphs != Glyphs::Braille
            || !theme.has_color()
            || matches!(self.color, ColorOption::Basic);
        let graphics = if self.graphics == GraphicsMode::Auto && prefers_cells {
            GraphicsMode::None
        } else {
            self.graphics
        };
        explore(
            opening,
            Preferences {
                theme,
                starts_paused,
                frames_per_second: self.fps,
                graphics,
                parser: &ClapOptionParser,
            },
        )
    }
}

/// Whether there is a terminal that can show the explorer.
pub fn has_screen() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

impl Arguments {
    fn resolve_source(&self) -> Result<Source> {
        match &self.data {
            Some(data) => Source::parse(data),
            None if is_piped() => Ok(Source::Stdin),
            None => Ok(Source::Sample(&samples()[0])),
        }
    }

    fn build_request(&self) -> Result<Request> {
        let source = self.resolve_source()?;
        if source == Source::Stdin && io::stdin().is_terminal() {
            return Err(UsageError::invalid_request("stdin is the keyboard, which the explorer needs")
                .with_remedy("pipe the data in, or name a file"));
        }
        let mut request = Request::new(source, self.raw_options.0.clone(), &ClapOptionParser)?;
        request.follow = self.follow;
        Ok(request)
    }
}

/// Whether stdin may bring data, which a terminal or `/dev/null` does not.
fn is_piped() -> bool {
    #[cfg(unix)]
    if std::fs::metadata("/dev/stdin")
        .is_ok_and(|stdin| std::os::unix::fs::FileTypeExt::is_char_device(&stdin.file_type()))
    {
        return false;
    }
    !io::stdin().is_terminal()
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if has_screen() {
        let request = Box::new(arguments.build_request()?);
        let is_guided =
            arguments.data.is_none() && request.source != Source::Stdin && request.options.0.is_empty();
        let opening = if is_guided { Opening::Guide(request) } else { Opening::Data(request) };
        arguments.screen.explore(opening, arguments.paused)
    } else if arguments.follow {
        Err(UsageError::invalid_request("--follow needs a terminal").with_remedy("over SSH, try ssh -t"))
    } else {
        fit::fit(&arguments.resolve_source()?, &arguments.options, &Outputs::default())
    }
}
