//! The lines of a worksheet as a table, with a column for each component.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line as TextLine;

use crate::explorer::action::ViewAction;
use crate::explorer::state::list::find_visible_range;
use crate::explorer::state::tasks::worksheet::{Line, Section};
use crate::explorer::widgets::layout::{draw_rule, take_left, take_right};
use crate::explorer::widgets::surface::{Surface, highlight_if, truncate_span};
use crate::figure::ColorRole;
use crate::mixture::MixtureParameters;

/// Fits `-1234.5678` and `1.2345e-10` with a space.
const MIN_CELL_WIDTH: usize = 11;
/// In fewer cells, the start of a substitution or a meaning says nothing.
const MIN_NOTE_WIDTH: usize = 12;

/// A row of the table.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Heading(&'a Section),
    /// With the parameters that typing into it edits.
    Line(&'a Line, Option<&'a MixtureParameters>),
}

pub fn list_items(sections: &[Section]) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for section in sections {
        items.push(Item::Heading(section));
        items.extend(section.lines.iter().map(|line| Item::Line(line, section.edit_target.as_ref())));
    }
    items
}

fn format_definition(line: &Line) -> String {
    if line.formula.is_empty() { line.symbol.clone() } else { format!("{} = {}", line.symbol, line.formula) }
}

pub struct Table<'a> {
    labels: &'a [(String, ColorRole)],
    /// The index of the item under the cursor, if the table has a cursor.
    cursor: Option<usize>,
    selected: usize,
    definition_width: usize,
    cell_width: usize,
    /// The components that fit.
    components: Range<usize>,
}

impl<'a> Table<'a> {
    pub fn new(
        items: &[Item],
        labels: &'a [(String, ColorRole)],
        (cursor, selected): (Option<usize>, usize),
        width: u16,
        surface: &Surface,
    ) -> Self {
        let lines = || {
            items.iter().filter_map(|item| if let Item::Line(line, _) = item { Some(*line) } else { None })
        };
        let definition_width =
            lines().map(|line| surface.plain(format_definition(line)).width() + 1).max().unwrap_or(0);
        let cell_width = lines()
            .flat_map(|line| &line.cells)
            .map(|cell| cell.value.len() + 1)
            .fold(MIN_CELL_WIDTH, usize::max);
        let cell_count = (usize::from(width).saturating_sub(definition_width) / cell_width).max(1);
        let components = find_visible_range(labels.len(), selected, cell_count);
        Self { labels, cursor, selected, definition_width, cell_width, components }
    }

    pub fn count_hidden_components(&self) -> usize {
        self.labels.len() - self.components.len()
    }

    pub fn draw_item(&self, (index, item): (usize, Item), mut area: Rect, surface: &mut Surface) {
        let is_at_cursor = self.cursor == Some(index);
        if self.cursor.is_some() {
            surface.add_click_target(area, ViewAction::SelectItem(index));
        }
        if let Item::Heading(section) = item {
            draw_rule(area, vec![highlight_if(surface.accent(&section.title).bold(), is_at_cursor)], surface);
            if index > 0 {
                return;
            }
        }
        let mut cells_area = take_right(&mut area, self.cell_width * self.components.len());
        for component in self.components.clone() {
            let (cell_area, (label, color)) =
                (take_left(&mut cells_area, self.cell_width), &self.labels[component]);
            let is_selected = component == self.selected;
            let span = match item {
                Item::Heading(_) => {
                    surface.tag(format!("k={label}"), *color, is_selected && self.cursor.is_none())
                }
                Item::Line(line, _) => line.cells.get(component).map_or_else(
                    || surface.span("?", ColorRole::Faint),
                    |cell| surface.span(&cell.value, *color),
                ),
            };
            surface.clear(cell_area);
            surface.draw_line(
                cell_area,
                0,
                TextLine::from(highlight_if(span, is_at_cursor && is_selected)).right_aligned(),
            );
            let action = match self.cursor {
                Some(_) => ViewAction::SelectCell { item: index, component },
                None => ViewAction::SelectComponent(component),
            };
            surface.add_click_target(cell_area, action);
        }
        if let Item::Line(line, _) = item {
            self.draw_definition(line, area, surface);
        }
    }

    /// The definition, then the selected component's substitution or else the meaning.
    fn draw_definition(&self, line: &Line, mut area: Rect, surface: &mut Surface) {
        let color = if line.cells.is_empty() { ColorRole::Muted } else { ColorRole::Plain };
        let definition = surface.span(format_definition(line), color);
        let substitution =
            line.cells.get(self.selected).map(|cell| &cell.substitution).filter(|text| !text.is_empty());
        let note = surface
            .muted(substitution.map_or_else(|| format!("  {}", line.meaning), |text| format!("= {text}")));
        // A note leaves its column and starts further left if it then fits whole.
        let whole_offset =
            usize::from(area.width).checked_sub(note.width()).filter(|&offset| offset > definition.width());
        let offset = whole_offset.map_or(self.definition_width, |offset| offset.min(self.definition_width));
        surface.draw_line(take_left(&mut area, offset), 0, definition);
        if usize::from(area.width) >= MIN_NOTE_WIDTH.min(note.width()) {
            surface.draw_line(area, 0, truncate_span(&note, usize::from(area.width)));
        }
    }
}
