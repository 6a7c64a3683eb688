//! The column under the cursor in each group.

use ratatui::layout::Rect;

use super::distribution::Distribution;
use crate::explorer::state::tasks::columns::{MAX_BIN_COUNT, TableStatistics};
use crate::explorer::state::tasks::groups::GroupSummary;
use crate::explorer::widgets::description::format_group_value;
use crate::explorer::widgets::groups::build_labels;
use crate::explorer::widgets::layout::{draw_rule, take_left, take_top};
use crate::explorer::widgets::surface::{Surface, truncate_span};

pub fn measure_height(summary: &GroupSummary) -> usize {
    1 + summary.clauses.len()
}

pub fn draw(
    name: &str,
    table: &TableStatistics,
    summary: &GroupSummary,
    mut area: Rect,
    surface: &mut Surface,
) {
    let Some(statistics) = table.columns.get(name) else { return };
    draw_rule(take_top(&mut area, 1), vec![surface.plain(name), surface.muted(" in each group")], surface);
    let distribution = Distribution::new(table, statistics, Some(summary));
    let description = summary.description.rank_columns().into_iter().find(|column| column.name == name);
    let width = MAX_BIN_COUNT * (usize::from(area.width) / 2 / MAX_BIN_COUNT).max(1);
    for (group, label) in build_labels(&summary.model, None, surface).into_iter().enumerate() {
        let mut row_area = take_top(&mut area, 1);
        surface.draw_line(take_left(&mut row_area, label.width()), 0, label);
        let bars = distribution.build_line(Some(group), width, surface);
        surface.draw_line(take_left(&mut row_area, width + 2), 0, bars);
        let value = description.and_then(|column| format_group_value(column, group)).unwrap_or_default();
        surface.draw_line(row_area, 0, truncate_span(&surface.plain(value), usize::from(row_area.width)));
    }
}
