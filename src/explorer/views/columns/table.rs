//! The table with a row for each column of the data.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::distribution::Distribution;
use crate::explorer::action::ViewAction;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::tasks::columns::{MAX_BIN_COUNT, TableStatistics, ValueSummary};
use crate::explorer::state::tasks::groups::GroupSummary;
use crate::explorer::widgets::layout::take_left;
use crate::explorer::widgets::surface::{Surface, highlight_if, truncate_span};
use crate::figure::ColorRole;
use crate::plan::{ColumnPlan, Role};
use crate::report::sentences::MIN_ASSOCIATION;
use crate::text::{format_count, format_integer, shorten_label};

const MIN_NAME_WIDTH: usize = 20;
const MAX_NAME_WIDTH: usize = 40;
const MAX_ROLE_WIDTH: usize = 15;
const MAX_VALUES_WIDTH: usize = 16;
/// From this width of the view, the distributions and the values take twice their width.
const WIDE_VIEW_WIDTH: u16 = 130;

pub struct ColumnTable<'a> {
    pub controller: &'a RunController,
    pub statistics: Option<&'a TableStatistics>,
    pub summary: Option<&'a GroupSummary>,
    pub columns: &'a [&'a ColumnPlan],
    pub cursor: usize,
}

/// The exact values if they fit in `max_width`, and otherwise a rounded range after `≈` or a count of levels.
pub fn format_values(values: &ValueSummary, max_width: usize) -> String {
    let fits = |text: &String| Span::raw(text).width() <= max_width;
    match values {
        ValueSummary::Empty => "none".to_owned(),
        ValueSummary::Levels { count, names } => {
            let list = Some(names.join(", ")).filter(|list| names.len() == *count && fits(list));
            list.unwrap_or_else(|| format_count(*count, "value"))
        }
        ValueSummary::Range(range) => {
            let format_range = |digit_count: usize| {
                let rounded =
                    range.map(|value| format!("{value:.*e}", digit_count - 1).parse().unwrap_or(value));
                let prefix = if rounded == *range { "" } else { "≈" };
                format!("{prefix}{}", rounded.map(format_number).join(" to "))
            };
            (3..=17).rev().map(format_range).find(fits).unwrap_or_else(|| format_range(2))
        }
    }
}

fn format_number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e15).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

fn build_role(column: &ColumnPlan, log_columns: &[String], surface: &Surface) -> Span<'static> {
    match column.role {
        Role::Unused => surface.muted(format!("no: {}", column.role_reason)),
        Role::Fitted if log_columns.contains(&column.name) => surface.plain("yes, as log"),
        Role::Fitted => surface.plain("yes"),
        role => surface.plain(role.to_string()),
    }
}

impl ColumnTable<'_> {
    /// Draws the header and the `visible` rows.
    pub fn draw(&self, visible: Range<usize>, mut area: Rect, surface: &mut Surface) {
        let scale = if area.width >= WIDE_VIEW_WIDTH { 2 } else { 1 };
        let visible_columns = &self.columns[visible.clone()];
        let log_columns = self.controller.dataset.list_log_columns();
        let selected_group = self.summary.and(self.controller.get_selected_group());
        let header =
            ["assoc", "distribution", "values", "miss", "fitted"].map(|name| Line::from(surface.muted(name)));
        let build_row = |column: &&ColumnPlan| {
            let association = match self.summary.and_then(|summary| summary.associations.get(&column.name)) {
                Some(&value) if value >= MIN_ASSOCIATION => surface.plain(format!("{value:5.2}")),
                Some(value) => surface.muted(format!("{value:5.2}")),
                None => Span::default(),
            };
            let role = truncate_span(&build_role(column, &log_columns, surface), scale * MAX_ROLE_WIDTH);
            let mut row =
                [association.into(), Line::default(), Line::default(), Line::default(), role.into()];
            if let Some((table, statistics)) =
                self.statistics.and_then(|table| Some((table, table.columns.get(&column.name)?)))
            {
                let distribution = Distribution::new(table, statistics, self.summary);
                row[1] = distribution.build_line(selected_group, scale * MAX_BIN_COUNT, surface);
                row[2] = surface.plain(format_values(&statistics.values, scale * MAX_VALUES_WIDTH)).into();
                let color = if statistics.missing_count > 0 { ColorRole::Plain } else { ColorRole::Faint };
                row[3] =
                    Line::from(surface.span(format_integer(statistics.missing_count), color)).right_aligned();
            }
            row
        };
        let rows: Vec<[Line; 5]> =
            std::iter::once(header).chain(visible_columns.iter().map(build_row)).collect();
        let mut widths =
            [0, 1, 2, 3, 4].map(|index| rows.iter().map(|row| row[index].width()).max().unwrap_or(0));
        widths[1] = scale * MAX_BIN_COUNT;

        let heading = match visible.len() {
            count if count == self.columns.len() => "column".to_owned(),
            _ => format!("{}-{} of {}", visible.start + 1, visible.end, format_integer(self.columns.len())),
        };
        let longest_name = visible_columns.iter().map(|column| surface.plain(&column.name).width()).max();
        let full_name_width = longest_name.unwrap_or(0).max(heading.len()).min(MAX_NAME_WIDTH);
        let spare_width = usize::from(area.width).saturating_sub(widths.iter().sum());
        let gap = if spare_width >= full_name_width + 2 * widths.len() { 2 } else { 1 };
        let name_width = full_name_width.min(spare_width.saturating_sub(widths.len()).max(MIN_NAME_WIDTH));
        for (row_area, index) in area.rows().skip(1).zip(visible.clone()) {
            surface.add_click_target(row_area, ViewAction::SelectItem(index));
        }
        let name_area = take_left(&mut area, name_width);
        surface.draw_line(name_area, 0, surface.muted(heading));
        for (row, index) in visible.enumerate() {
            let name = surface.plain(shorten_label(&self.columns[index].name, name_width));
            surface.draw_line(name_area, row + 1, highlight_if(name, index == self.cursor));
        }
        for (index, width) in widths.into_iter().enumerate() {
            // A truncated number would be another number, but the role's first word is enough.
            let width = if index == 4 {
                width.min(usize::from(area.width).saturating_sub(gap).max(3))
            } else {
                width
            };
            if gap + width > usize::from(area.width) {
                break;
            }
            take_left(&mut area, gap);
            let cell_area = take_left(&mut area, width);
            rows.iter()
                .enumerate()
                .for_each(|(row, cells)| surface.draw_line(cell_area, row, cells[index].clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_marked_only_if_it_is_rounded() {
        let range = ValueSummary::Range([-27.01854, 1250.0]);
        assert_eq!(format_values(&range, 17), "-27.01854 to 1250");
        assert_eq!(format_values(&range, 15), "≈-27.02 to 1250");
    }
}
