//! The table of K, under the Choose K view's plot.

use ratatui::layout::Rect;

use super::layout::{draw_rule, take_bottom, take_top};
use super::surface::{Surface, highlight_if};
use super::table::TextTable;
use crate::analysis::KTableRow;
use crate::explorer::action::ViewAction;
use crate::figure::ColorRole;
use crate::report::{format_k_table, format_k_table_key};
use crate::search::Criterion;

/// The lines that the plot keeps, with the rule and the header.
const RESERVED_LINES: usize = 14;

/// Takes its lines from the bottom of `area`. If not all rows fit, it shows those around `selected_k`.
pub fn draw(
    rows: &[KTableRow],
    [chosen_k, selected_k]: [usize; 2],
    criterion: Criterion,
    area: &mut Rect,
    surface: &mut Surface,
) {
    let height = usize::from(area.height);
    let row_count = rows.len().min(height.saturating_sub(RESERVED_LINES)).min(height / 3);
    if row_count == 0 {
        return;
    }
    let selected = rows.partition_point(|row| row.k < selected_k);
    let first = selected.saturating_sub(row_count / 2).min(rows.len() - row_count);
    let lines = format_k_table(rows, chosen_k, criterion, usize::from(area.width));
    let mut table = TextTable::new(&[0, 1]).with_header(&lines[0], surface);
    for (row, cells) in rows.iter().zip(&lines[1..]).skip(first).take(row_count) {
        let color = if row.k == selected_k { ColorRole::Plain } else { ColorRole::Muted };
        let cells = cells.iter().enumerate().map(|(column, cell)| {
            highlight_if(surface.span(cell, color), column == 0 && row.k == selected_k)
        });
        table.push_clickable(cells.collect(), ViewAction::SelectItem(row.k));
    }
    let mut bottom = take_bottom(area, row_count + 2);
    let title = vec![surface.muted(format_k_table_key(rows))];
    draw_rule(take_top(&mut bottom, 1), title, surface);
    table.draw(bottom, surface);
}
