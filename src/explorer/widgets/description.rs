//! Each group's mean or commonest level in one column.

use ratatui::layout::Rect;

use super::format::format_at_scale;
use super::layout::{draw_rule, take_top};
use super::surface::Surface;
use super::table::TextTable;
use crate::analysis::{ColumnDescription, Description, Estimate};
use crate::figure::{ColorRole, Glyphs};
use crate::mixture::Model;
use crate::report::format_estimate;
use crate::text::{format_percent, shorten_label};

/// The index and the proportion of the group's commonest level, or index 0 and the mean of a column of numbers.
fn find_leading_estimate(column: &ColumnDescription, group: usize) -> Option<(usize, Estimate)> {
    let levels = column.estimates.iter().enumerate();
    let levels = levels.filter_map(|(level, estimates)| Some((level, (*estimates.get(group)?)?)));
    levels.max_by(|left, right| left.1.value.total_cmp(&right.1.value))
}

/// Such as `mean 5.1` or `70% yes`.
pub fn format_group_value(column: &ColumnDescription, group: usize) -> Option<String> {
    let (level, Estimate { value, .. }) = find_leading_estimate(column, group)?;
    Some(match column.levels.get(level) {
        Some(level) => format!("{} {level}", format_percent(value)),
        None => {
            format!("mean {}", format_at_scale(value, column.deviations.iter().copied().fold(0.0, f64::max)))
        }
    })
}

pub fn draw(description: &Description, name: &str, model: &Model, mut area: Rect, surface: &mut Surface) {
    let Some(column) = description.columns.iter().find(|column| column.name == name) else { return };
    let title = vec![surface.plain(shorten_label(name, 20))];
    draw_rule(take_top(&mut area, 1), title, surface);
    let plus_minus = if surface.theme.glyphs == Glyphs::Ascii { "+/-" } else { "±" };
    let mut table = TextTable::new(&[0, 1]);
    for (group, group_name) in model.list_cluster_names().into_iter().enumerate().take(model.count_clusters())
    {
        let Some((level, estimate)) = find_leading_estimate(column, group) else { continue };
        table.push(vec![
            surface.tag(group_name, ColorRole::Series(group), false),
            surface.plain(shorten_label(column.levels.get(level).map_or("mean", String::as_str), 12)),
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
