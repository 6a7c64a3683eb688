//! Recolours cells for a light background.

use ratatui::buffer::Buffer;
use ratatui::style::Color;

use crate::figure::color::{ColorRole, count_series_colors};

const PALE_FILL: Color = Color::Indexed(253);
const PALE_RULE: Color = Color::Indexed(248);

/// Gives a frame pale fills and rules, with dark lines over them.
pub fn adapt_to_light_background(buffer: &mut Buffer) {
    let to_color = |role: ColorRole| role.to_xterm_index().map_or(Color::Reset, Color::Indexed);
    let (fill, faint) = (to_color(ColorRole::Fill), to_color(ColorRole::Faint));
    for cell in &mut buffer.content {
        if cell.bg == fill && cell.fg != cell.bg && cell.symbol() != " " {
            let series =
                (0..count_series_colors()).find(|&series| cell.fg == to_color(ColorRole::Shade(series, 0)));
            cell.fg = series.map_or(Color::Reset, |series| to_color(ColorRole::Shade(series, 2)));
        }
        cell.bg = if cell.bg == fill { PALE_FILL } else { cell.bg };
        cell.fg = match cell.fg {
            color if color == fill => PALE_FILL,
            color if color == faint => PALE_RULE,
            color => color,
        };
    }
}
