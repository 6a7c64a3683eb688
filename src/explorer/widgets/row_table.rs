//! A page of the table's rows, whose columns scroll sideways.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::layout::take_left;
use super::surface::{Surface, highlight_if, truncate_span};
use crate::explorer::action::ViewAction;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::tasks::listing::{RowColumn, RowSort, ScoreColumn};
use crate::explorer::state::tasks::rows::score_rows;
use crate::figure::{ColorRole, select_cluster_color};
use crate::mixture::{Model, Scores};
use crate::text::format_integer;

/// The leading columns that do not scroll.
pub const FROZEN_COLUMN_COUNT: usize = 2;
const COLUMN_GAP: usize = 2;
/// The limit for a cell of text, as a fraction of the table's width.
const MAX_TEXT_FRACTION: f64 = 0.4;

pub struct RowTable<'a> {
    controller: &'a RunController,
    rows: Vec<usize>,
    sort: Option<&'a RowSort>,
    /// `None` before the first E-step.
    scores: Option<(Model, Scores)>,
}

struct FormattedColumn {
    /// The header, then a cell for each row.
    cells: Vec<Span<'static>>,
    width: usize,
    is_text: bool,
}

pub fn format_header(column: &RowColumn) -> String {
    match column {
        RowColumn::Number => "row".to_owned(),
        RowColumn::Score(ScoreColumn::Group) => "group".to_owned(),
        RowColumn::Score(ScoreColumn::Component) => "component".to_owned(),
        RowColumn::Score(ScoreColumn::Responsibility(group)) => format!("γ{}", group + 1),
        RowColumn::Score(ScoreColumn::MaxResponsibility) => "max γ".to_owned(),
        RowColumn::Score(ScoreColumn::LogDensity) => "log p(x)".to_owned(),
        RowColumn::Data(name) => name.clone(),
    }
}

impl<'a> RowTable<'a> {
    pub fn new(controller: &'a RunController, rows: Vec<usize>, sort: Option<&'a RowSort>) -> Self {
        let scores = controller.responsibility_model().and_then(|model| {
            score_rows(&controller.dataset, &model, rows.iter().copied()).map(|scores| (model, scores))
        });
        Self { controller, rows, sort, scores }
    }

    fn format_score(&self, column: ScoreColumn, index: usize, surface: &Surface) -> Span<'static> {
        let is_observed = self.controller.dataset.plot_data.dataset.observes(self.rows[index]);
        let Some((model, scores)) = self.scores.as_ref().filter(|_| is_observed) else {
            return surface.span("?", ColorRole::Faint);
        };
        let (value, group) =
            (column.compute_value(model, scores, index), model.predict_cluster(scores, index));
        let format_responsibility = |other: usize| {
            let is_hard = self.controller.config.model.has_hard_assignment();
            let value = if is_hard { f64::from(other == group) } else { value };
            let color = if value < 0.005 { ColorRole::Faint } else { select_cluster_color(model, other) };
            surface.span(format!("{value:.2}"), color)
        };
        let color = select_cluster_color(model, group);
        match column {
            ScoreColumn::Group => surface.tag(model.list_cluster_names().swap_remove(group), color, false),
            ScoreColumn::Component => surface.span(model.component_name(value as usize), color),
            ScoreColumn::Responsibility(other) => format_responsibility(other),
            ScoreColumn::MaxResponsibility => format_responsibility(group),
            ScoreColumn::LogDensity => surface.plain(format!("{value:.2}")),
        }
    }

    fn format_column(&self, column: &RowColumn, table_width: u16, surface: &Surface) -> FormattedColumn {
        let (table, rows) = (self.controller.dataset.table(), self.rows.iter().copied());
        let mut cells = vec![match self.sort.filter(|sort| sort.column == *column) {
            Some(sort) => surface.accent(format_header(column) + if sort.is_descending { "↓" } else { "↑" }),
            None => surface.muted(format_header(column)),
        }];
        let mut is_text = matches!(column, RowColumn::Score(ScoreColumn::Group | ScoreColumn::Component));
        match column {
            RowColumn::Number => {
                cells.extend(rows.map(|row| surface.muted(format_integer(table.get_source_row(row) + 1))))
            }
            RowColumn::Score(column) => {
                cells.extend((0..rows.len()).map(|index| self.format_score(*column, index, surface)))
            }
            RowColumn::Data(name) => {
                if let Ok(column) = table.column(name) {
                    is_text = column.numbers().is_none();
                    cells.extend(rows.map(|row| {
                        surface.plain(column.source_cell(row).chars().take(400).collect::<String>())
                    }));
                }
            }
        }
        let limit = (MAX_TEXT_FRACTION * f64::from(table_width)) as usize;
        // A truncated number would be another number.
        let measure_cell = |(line, cell): (usize, &Span)| {
            if is_text || line == 0 { cell.width().min(limit) } else { cell.width() }
        };
        FormattedColumn {
            width: cells.iter().enumerate().map(measure_cell).max().unwrap_or(0),
            cells,
            is_text,
        }
    }

    /// Draws the frozen columns and then those from `first_column`, or from wherever keeps `cursor` in view.
    /// Returns the range of the latter.
    pub fn draw(
        &self,
        columns: &[RowColumn],
        cursor: usize,
        first_column: usize,
        mut area: Rect,
        surface: &mut Surface,
    ) -> Range<usize> {
        let table_width = area.width;
        let draw_column = |index: usize, area: &mut Rect, surface: &mut Surface| {
            let FormattedColumn { cells, width, is_text } =
                self.format_column(&columns[index], table_width, surface);
            if width > usize::from(area.width) {
                return false;
            }
            let column_area = take_left(area, width);
            take_left(area, COLUMN_GAP);
            surface.add_click_target(
                Rect { height: area.height.min(1), ..column_area },
                ViewAction::SelectItem(index),
            );
            for (row, cell) in cells.iter().enumerate() {
                let line = Line::from(highlight_if(truncate_span(cell, width), row == 0 && index == cursor));
                surface.draw_line(column_area, row, if is_text { line } else { line.right_aligned() });
            }
            true
        };
        (0..FROZEN_COLUMN_COUNT).for_each(|index| _ = draw_column(index, &mut area, surface));

        let mut remaining = usize::from(area.width) + COLUMN_GAP;
        let has_room = |&index: &usize| {
            let width = self.format_column(&columns[index], table_width, surface).width + COLUMN_GAP;
            remaining.checked_sub(width).map(|rest| remaining = rest).is_some()
        };
        let earliest = first_column.min(cursor).max(FROZEN_COLUMN_COUNT);
        let first = (earliest..=cursor).rev().take_while(has_room).last().unwrap_or(cursor.max(earliest));
        first
            ..first
                + (first..columns.len()).take_while(|&index| draw_column(index, &mut area, surface)).count()
    }
}
