//! A table whose columns are as wide as their cells.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::surface::{Surface, truncate_span};
use crate::explorer::action::ClickTarget;
use crate::text::shorten_label;

/// The limit for every column but the last.
const MAX_COLUMN_WIDTH: usize = 22;

#[derive(Default)]
pub struct TextTable {
    /// The first row is the header, if there is one.
    pub rows: Vec<Vec<Span<'static>>>,
    /// The columns of text. The others hold numbers, and are right-aligned.
    text_columns: Vec<usize>,
    click_targets: Vec<(usize, ClickTarget)>,
}

impl TextTable {
    pub fn new(text_columns: &[usize]) -> Self {
        Self { text_columns: text_columns.to_vec(), ..Self::default() }
    }

    pub fn with_header<T: AsRef<str>>(
        mut self,
        names: impl IntoIterator<Item = T>,
        surface: &Surface,
    ) -> Self {
        self.push(names.into_iter().map(|name| surface.muted(name)).collect());
        self
    }

    pub fn push(&mut self, row: Vec<Span<'static>>) {
        self.rows.push(row);
    }

    pub fn push_clickable(&mut self, row: Vec<Span<'static>>, target: impl Into<ClickTarget>) {
        self.click_targets.push((self.rows.len(), target.into()));
        self.push(row);
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn column_count(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Draws as many columns as fit, and returns their number.
    pub fn draw(&self, area: Rect, surface: &mut Surface) -> usize {
        for &(row, target) in &self.click_targets {
            area.rows().nth(row).into_iter().for_each(|row_area| surface.add_click_target(row_area, target));
        }
        let widths: Vec<u16> =
            (0..self.column_count()).map(|column| self.measure_column(column, area.width)).collect();
        let spaced_width: usize = widths.iter().map(|&width| usize::from(width) + 2).sum();
        let gap = if spaced_width <= usize::from(area.width) + 2 { 2 } else { 1 };
        let mut x = area.x;
        for (column, &width) in widths.iter().enumerate() {
            let (available, is_text) = (area.right().saturating_sub(x), self.text_columns.contains(&column));
            // Text can be truncated, but a truncated number would be another number.
            if available == 0 || (width > available && !is_text) {
                return column;
            }
            let column_area = Rect { x, width: available.min(width), ..area };
            for (row, cell) in
                self.rows.iter().enumerate().filter_map(|(row, cells)| Some((row, cells.get(column)?)))
            {
                // Names of columns often differ only at their ends.
                let shorten_header = |width| Span::styled(shorten_label(&cell.content, width), cell.style);
                let cell_width = usize::from(column_area.width);
                let line = Line::from(if row == 0 && !is_text {
                    shorten_header(cell_width)
                } else {
                    truncate_span(cell, cell_width)
                });
                surface.draw_line(column_area, row, if is_text { line } else { line.right_aligned() });
            }
            x = x.saturating_add(width + gap);
        }
        widths.len()
    }

    fn measure_column(&self, column: usize, table_width: u16) -> u16 {
        let mut widths = self.rows.iter().map(|row| row.get(column).map_or(0, Span::width));
        // A long header is truncated, so that it does not push out the next column.
        let header_width = widths.next().unwrap_or(0).min(if table_width < 40 { 10 } else { 16 });
        let limit = if column + 1 < self.column_count() { MAX_COLUMN_WIDTH } else { 1000 };
        widths.fold(header_width, usize::max).min(limit) as u16
    }
}
