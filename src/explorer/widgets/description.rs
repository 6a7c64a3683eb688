//! Each component's mean or commonest level in one column that was not fitted.

use ratatui::layout::Rect;

use super::layout::{draw_rule, take_top};
use super::surface::Surface;
use super::table::TextTable;
use crate::analysis::Description;
use crate::figure::{ColorRole, Glyphs};
use crate::mixture::Model;
use crate::report::format_estimate;
use crate::text::truncate_text;

pub fn draw(description: &Description, name: &str, model: &Model, mut area: Rect, surface: &mut Surface) {
    let Some(column) = description.columns.iter().find(|column| column.name == name) else { return };
    let title = vec![surface.plain(truncate_text(name, 20))];
    draw_rule(take_top(&mut area, 1), title, surface);
    let plus_minus = if surface.theme.glyphs == Glyphs::Ascii { "+/-" } else { "±" };
    let mut table = TextTable::new(&[0, 1]);
    for component in 0..column.estimates[0].len().min(model.mixture.k()) {
        let levels =
            column.estimates.iter().enumerate().filter_map(|(level, own)| Some((level, own[component]?)));
        let Some((level, estimate)) = levels.max_by(|left, right| left.1.value.total_cmp(&right.1.value))
        else {
            continue;
        };
        table.push(vec![
            surface.tag(component + 1, ColorRole::Series(component), false),
            surface.plain(truncate_text(column.levels.get(level).map_or("mean", String::as_str), 12)),
            surface.plain(format_estimate(column, estimate, plus_minus)),
        ]);
    }
    table.draw(take_top(&mut area, table.height()), surface);
    let correction = if description.is_corrected { "BCH-corrected" } else { "not corrected" };
    let lines = [
        format!("{correction}, with its SE"),
        format!("association {:.2} (0 to 1)", column.association),
        format!("entropy {:.3}", description.classification.entropy),
    ];
    for (row, line) in lines.into_iter().enumerate() {
        surface.draw_line(area, row, surface.muted(line));
    }
}
