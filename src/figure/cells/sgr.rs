//! Cells to escape sequences, with only the SGR parameters that differ from the previous cell.

use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};

/// The colours and attributes that a terminal is now writing with.
#[derive(Debug, Default, PartialEq)]
pub struct SgrState {
    foreground: Color,
    background: Color,
    attributes: Modifier,
}

const ATTRIBUTES: [(Modifier, &str, &str); 3] =
    [(Modifier::BOLD, "1", "22"), (Modifier::UNDERLINED, "4", "24"), (Modifier::REVERSED, "7", "27")];

/// The parameter that sets a colour; `base` is 30 for the foreground and 40 for the background.
fn format_color(color: Color, base: u8) -> String {
    match color {
        Color::Indexed(index @ 0..8) => (base + index).to_string(),
        Color::Indexed(index @ 8..16) => (base + 52 + index).to_string(),
        Color::Indexed(index) => format!("{};5;{index}", base + 8),
        Color::Rgb(red, green, blue) => format!("{};2;{red};{green};{blue}", base + 8),
        _ => (base + 9).to_string(),
    }
}

impl SgrState {
    pub fn write(&mut self, cell: &Cell, out: &mut String) {
        let is_foreground_visible = cell.symbol() != " " || cell.modifier.intersects(!Modifier::BOLD);
        let mut codes = Vec::new();
        for (attribute, on, off) in ATTRIBUTES {
            let is_set = cell.modifier.contains(attribute);
            if is_set != self.attributes.contains(attribute)
                && (is_foreground_visible || attribute != Modifier::BOLD)
            {
                codes.push(if is_set { on } else { off }.to_owned());
                self.attributes.set(attribute, is_set);
            }
        }
        if is_foreground_visible && cell.fg != self.foreground {
            codes.push(format_color(cell.fg, 30));
            self.foreground = cell.fg;
        }
        if cell.bg != self.background {
            codes.push(format_color(cell.bg, 40));
            self.background = cell.bg;
        }
        if !codes.is_empty() {
            out.extend(["\x1b[", &codes.join(";"), "m"]);
        }
        out.push_str(cell.symbol());
    }

    pub fn reset(&mut self, out: &mut String) {
        if std::mem::take(self) != Self::default() {
            out.push_str("\x1b[m");
        }
    }
}
