//! What a terminal can show, as read from its environment.

use clap::ValueEnum;
use ratatui::style::{Color, Style};

use super::color::{ColorRole, index_to_rgb};

/// The characters that plots are drawn with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Glyphs {
    Braille,
    Blocks,
    Ascii,
}

/// How many colours there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColorDepth {
    None,
    Basic,
    Indexed,
    True,
}

/// The glyphs and colours to draw with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Theme {
    pub glyphs: Glyphs,
    pub color_depth: ColorDepth,
}

impl Theme {
    /// What the locale, `TERM`, `COLORTERM` and `NO_COLOR` allow.
    pub fn detect() -> Self {
        Self::from_variables(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let term = variable("TERM").unwrap_or_default();
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(&variable).unwrap_or_default();
        let unicode = cfg!(windows) || locale.to_lowercase().replace('-', "").contains("utf8");
        let is_dec_model =
            term.strip_prefix("vt").is_some_and(|model| model.starts_with(|c: char| c.is_ascii_digit()));
        let is_legacy = is_dec_model || term == "dumb";
        let glyphs = match term.as_str() {
            _ if !unicode || is_legacy => Glyphs::Ascii,
            // The kernel console's fonts have no braille.
            "linux" => Glyphs::Blocks,
            _ => Glyphs::Braille,
        };
        let modern = ["256color", "kitty", "alacritty", "ghostty", "wezterm", "foot"];
        let color_depth = if variable("NO_COLOR").is_some() || is_legacy {
            ColorDepth::None
        } else if matches!(variable("COLORTERM").as_deref(), Some("truecolor" | "24bit"))
            || term.ends_with("direct")
        {
            ColorDepth::True
        } else if cfg!(windows) || modern.iter().any(|name| term.contains(name)) {
            ColorDepth::Indexed
        } else {
            ColorDepth::Basic
        };
        Self { glyphs, color_depth }
    }

    pub fn has_color(self) -> bool {
        self.color_depth != ColorDepth::None
    }

    /// Whether there are greys, tints and shades.
    pub fn has_shades(self) -> bool {
        matches!(self.color_depth, ColorDepth::Indexed | ColorDepth::True)
    }

    pub fn color(self, color: ColorRole) -> Color {
        match (self.color_depth, color, color.to_xterm_index()) {
            (ColorDepth::None, ..) | (.., None) => Color::Reset,
            (ColorDepth::Basic, ..) => color.to_basic_index().map_or(Color::Reset, Color::Indexed),
            (ColorDepth::True, ColorRole::Rgb(rgb), Some(index)) if rgb != index_to_rgb(index) => {
                Color::Rgb(rgb[0], rgb[1], rgb[2])
            }
            (.., Some(index)) => Color::Indexed(index),
        }
    }

    pub fn style(self, color: ColorRole) -> Style {
        Style::new().fg(self.color(color))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_environment_sets_glyphs_and_colours() {
        for (environment, glyphs, color_depth) in [
            ("TERM=xterm-256color LANG=en_GB.UTF-8", Glyphs::Braille, ColorDepth::Indexed),
            ("TERM=xterm-256color LANG=en_GB.UTF-8 LC_ALL=C", Glyphs::Ascii, ColorDepth::Indexed),
            ("TERM=screen LANG=C.utf8 COLORTERM=truecolor", Glyphs::Braille, ColorDepth::True),
            ("TERM=xterm-256color LANG=C.UTF-8 NO_COLOR=1", Glyphs::Braille, ColorDepth::None),
            ("TERM=linux LANG=C.UTF-8", Glyphs::Blocks, ColorDepth::Basic),
            ("TERM=vte-256color LANG=C.UTF-8", Glyphs::Braille, ColorDepth::Indexed),
            ("TERM=vt100 LANG=C.UTF-8", Glyphs::Ascii, ColorDepth::None),
        ] {
            let variable = |name: &str| {
                environment
                    .split(' ')
                    .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
            };
            assert_eq!(Theme::from_variables(variable), Theme { glyphs, color_depth }, "{environment}");
        }
    }
}
