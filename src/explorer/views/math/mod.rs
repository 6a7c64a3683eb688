//! The Math view: the E-step and the M-step with this iteration's numbers, as a worksheet or as a picture.

mod navigation;
mod table;

use ratatui::layout::Rect;
use ratatui::text::Line as TextLine;

use self::navigation::{find_nearest_row, find_row_in_direction};
use self::table::{Item, Table, list_items};
use super::view::{Prompt, Response, View};
use crate::error::{Result, UsageError};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{move_clamped, move_wrapping};
use crate::explorer::state::player::{FrameId, Phase};
use crate::explorer::state::tasks::worksheet::{Line, Picture, Worksheet, WorksheetSpec};
use crate::explorer::state::typed_data::parse_number;
use crate::explorer::terminal::Mouse;
use crate::explorer::widgets::layout::{draw_rule, take_bottom, take_top};
use crate::explorer::widgets::surface::Surface;
use crate::figure::{ColorRole, Figure, Viewport};
use crate::text::format_integer;

/// The rule and two lines under the worksheet, for the cursor's whole calculation. A long one takes more.
const MIN_DETAIL_HEIGHT: usize = 3;
/// The cells at the right of the detail's rule that say what is scrolled out of view.
const SCROLL_NOTE_WIDTH: usize = 28;
/// With more rows, the M-step's sums wait for a pause, since their passes would compete with the run and the keys.
const MAX_ROWS_SUMMED_WHILE_PLAYING: usize = 50_000;

pub struct MathView {
    worksheet: AsyncCache<(FrameId, WorksheetSpec), Worksheet>,
    row: usize,
    entries: [usize; 2],
    /// An index into `list_items`.
    cursor: usize,
    scroll: usize,
    shows_picture: bool,
    viewport: Option<Viewport>,
}

impl Default for MathView {
    fn default() -> Self {
        Self {
            worksheet: AsyncCache::default(),
            row: 0,
            entries: [0, 1],
            cursor: 1,
            scroll: 0,
            shows_picture: false,
            viewport: None,
        }
    }
}

fn are_sums_deferred(controller: &RunController) -> bool {
    controller.player.is_playing() && controller.dataset.table().rows() > MAX_ROWS_SUMMED_WHILE_PLAYING
}

impl MathView {
    fn get_cursor_item(&self) -> Option<Item<'_>> {
        list_items(&self.worksheet.value.as_ref()?.sections)
            .get(self.cursor)
            .copied()
            .filter(|_| !self.shows_picture)
    }

    fn get_picture(&self) -> Option<&Picture> {
        self.worksheet.value.as_ref()?.picture.as_ref().filter(|_| self.shows_picture)
    }

    /// The title and the paragraphs under the worksheet, within `width` cells.
    fn describe_cursor(&self, label: &str, selected: usize, width: u16) -> (String, Vec<String>) {
        let Some(Item::Line(line, _)) = self.get_cursor_item() else {
            let help = "Left and right choose another row, and Enter goes to one by its number.";
            return ("the row of the E-step".to_owned(), vec![help.to_owned()]);
        };
        let numbers = line.cells.get(selected).into_iter().flat_map(|cell| [&cell.substitution, &cell.value]);
        let terms = [&line.symbol, &line.formula].into_iter().chain(numbers).filter(|term| !term.is_empty());
        let equation = terms.map(String::as_str).collect::<Vec<_>>().join(" = ");
        let title = format!("k={label}: {}", line.meaning);
        if title.chars().count() + SCROLL_NOTE_WIDTH <= usize::from(width) {
            (title, vec![equation])
        } else {
            (format!("k={label}"), vec![line.meaning.clone(), equation])
        }
    }

    fn draw_worksheet(&mut self, selected: usize, mut area: Rect, surface: &mut Surface) {
        let Some(worksheet) = &self.worksheet.value else { return };
        let items = list_items(&worksheet.sections);
        self.cursor = self.cursor.min(items.len() - 1);
        let (title, paragraphs) = self.describe_cursor(&worksheet.labels[selected].0, selected, area.width);
        let detail: Vec<TextLine> = paragraphs
            .iter()
            .flat_map(|text| surface.wrap(text, area.width, ColorRole::Plain))
            .map(Into::into)
            .collect();
        let detail_height = if area.height >= 10 { MIN_DETAIL_HEIGHT.max(detail.len() + 1) } else { 0 };
        area.height = area.height.min((items.len() + detail_height + 1) as u16);
        let mut detail_area = take_bottom(&mut area, detail_height);
        // The first heading names the components, so it never scrolls.
        let page_size = usize::from(area.height).saturating_sub(1).max(1);
        self.scroll = self
            .scroll
            .min(self.cursor - 1)
            .max(self.cursor.saturating_sub(page_size))
            .min((items.len() - 1).saturating_sub(page_size));
        let table = Table::new(&items, &worksheet.labels, (Some(self.cursor), selected), area.width, surface);
        let visible =
            items.iter().copied().enumerate().filter(|&(index, _)| index == 0 || index > self.scroll);
        visible.zip(area.rows()).for_each(|(item, row_area)| table.draw_item(item, row_area, surface));
        let rule_area = take_top(&mut detail_area, 1);
        draw_rule(rule_area, vec![surface.muted(title)], surface);
        surface.draw_paragraph(detail_area, detail);
        let hidden_counts = [
            (items.len().saturating_sub(1 + self.scroll + page_size), "more below"),
            (table.count_hidden_components(), "more k"),
        ];
        let hidden: String = hidden_counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, text)| format!(" {count} {text} "))
            .collect();
        surface.draw_line(rule_area, 0, TextLine::from(surface.accent(hidden)).right_aligned());
    }

    /// Returns the plot's viewport, or `None` if there is no plot.
    fn draw_picture(&self, selected: usize, mut area: Rect, surface: &mut Surface) -> Option<Viewport> {
        let (worksheet, picture) = self.worksheet.value.as_ref().zip(self.get_picture())?;
        let items = list_items(std::slice::from_ref(&picture.section));
        let table_area = take_bottom(&mut area, items.len());
        let table = Table::new(&items, &worksheet.labels, (None, selected), table_area.width, surface);
        items
            .iter()
            .copied()
            .enumerate()
            .zip(table_area.rows())
            .for_each(|(item, row_area)| table.draw_item(item, row_area, surface));
        if picture.plot.is_none() {
            surface
                .draw_placeholder(area, "This column has no axis to draw its rows on. v shows the formulas.");
        }
        Some(surface.draw_plot(area, picture.plot.as_ref()?))
    }

    /// Arrows move among the drawn rows, except that in a histogram up and down choose the component.
    fn move_in_picture(&mut self, [right, up]: [isize; 2], controller: &mut RunController) {
        let Some(picture) = self.get_picture() else { return };
        if picture.is_histogram && right == 0 {
            let (selected, count) =
                (controller.display.active_component(), controller.config.model.component_count);
            controller.display.selected_component = Some(move_clamped(selected, -up, count));
        } else if picture.plot.is_some() {
            self.row = find_row_in_direction(picture, self.row, [right, up]).unwrap_or(self.row);
        } else {
            self.row = move_clamped(self.row, right - up, controller.dataset.table().rows());
        }
    }

    fn build_prompt(&self, controller: &RunController) -> Option<Prompt> {
        let component = controller.display.active_component();
        match self.get_cursor_item() {
            None | Some(Item::Heading(_)) => {
                let help =
                    format!("A row number from 1 to {}.", format_integer(controller.dataset.table().rows()));
                Some(Prompt { title: "Row for the E-step".to_owned(), help })
            }
            Some(Item::Line(line, target)) => {
                let (cell, _) = line.cells.get(component).zip(line.parameter.and(target))?;
                let help = format!(
                    "Now {}. A fraction such as 1/3 works too. The run starts again from here.",
                    cell.value
                );
                Some(Prompt {
                    title: format!(
                        "{} for k={}",
                        line.symbol.trim_end_matches(" used"),
                        self.worksheet.value.as_ref()?.labels.get(component)?.0
                    ),
                    help,
                })
            }
        }
    }
}

impl View for MathView {
    fn request_work(&mut self, controller: &RunController) {
        let (Some(frame_id), Some(frame)) =
            (controller.player.frame_id(), controller.player.current_frame().cloned())
        else {
            return;
        };
        let (dataset, config) = (controller.dataset.clone(), controller.config.model.clone());
        self.row = self.row.min(dataset.table().rows() - 1);
        self.entries = self.entries.map(|entry| entry.min(dataset.family().count_entries() - 1));
        let spec = WorksheetSpec {
            phase: controller.player.phase,
            row: self.row,
            entries: self.entries,
            has_sums: !are_sums_deferred(controller),
            has_picture: self.shows_picture,
            clusters: controller
                .config
                .merging
                .as_ref()
                .and_then(|_| Some(controller.displayed_model()?.clusters()?.to_vec())),
        };
        let has_same_totals = self.worksheet.key().is_some_and(|(cached_id, cached)| {
            (*cached_id, cached.phase, cached.entries) == (frame_id, spec.phase, spec.entries)
        });
        let totals =
            self.worksheet.final_value().filter(|_| has_same_totals).and_then(|sheet| sheet.totals.clone());
        self.worksheet.request_when_idle((frame_id, spec.clone()), &controller.jobs, move |context| {
            Worksheet::compute(&dataset, &config, &frame, &spec, totals, &context.watch)
        });
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.worksheet]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let items =
            self.worksheet.value.as_ref().map(|sheet| list_items(&sheet.sections)).unwrap_or_default();
        let is_selectable = |index: &usize| match items.get(*index) {
            Some(Item::Heading(section)) => section.selects_row,
            item => item.is_some(),
        };
        let (selected, row_count) =
            (controller.display.active_component(), controller.dataset.table().rows());
        match action {
            ViewAction::CycleMode => self.shows_picture ^= true,
            ViewAction::Move { right, up } if self.shows_picture => {
                self.move_in_picture([right, up], controller)
            }
            ViewAction::Move { right: 0, up } => {
                let mut candidates =
                    (1..=2).filter_map(|distance| self.cursor.checked_add_signed(-up * distance));
                self.cursor = candidates.find(is_selectable).unwrap_or(self.cursor);
            }
            ViewAction::Move { right, .. } if matches!(items.get(self.cursor), Some(Item::Heading(_))) => {
                self.row = move_clamped(self.row, right, row_count)
            }
            ViewAction::Move { right, .. } => {
                controller.display.selected_component =
                    Some(move_clamped(selected, right, controller.config.model.component_count));
            }
            ViewAction::Page(step) => self.row = move_clamped(self.row, step, row_count),
            ViewAction::CycleAxis { axis, step } => {
                self.entries[axis] =
                    move_wrapping(self.entries[axis], step, controller.dataset.family().count_entries())
            }
            ViewAction::SelectCell { item, component } if (item, component) != (self.cursor, selected) => {
                self.cursor = Some(item).filter(is_selectable).unwrap_or(self.cursor);
                controller.handle_view_action(ViewAction::SelectComponent(component));
            }
            ViewAction::SelectItem(item) if item != self.cursor => {
                self.cursor = Some(item).filter(is_selectable).unwrap_or(self.cursor)
            }
            ViewAction::Activate | ViewAction::SelectItem(_) | ViewAction::SelectCell { .. } => {
                match self.build_prompt(controller) {
                    Some(prompt) => return Response::Prompt(prompt),
                    None => controller.notify("That value is computed. Only a parameter can be typed in."),
                }
            }
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn handle_text(&mut self, text: &str, controller: &mut RunController) -> Result<()> {
        if let Some(Item::Line(&Line { parameter: Some(id), .. }, Some(parameters))) = self.get_cursor_item()
        {
            let component = controller.display.active_component().min(parameters.k() - 1);
            controller.apply_edit(id.set(
                controller.dataset.family(),
                parameters,
                component,
                parse_number(text)?,
            )?);
            return Ok(());
        }
        let row_count = controller.dataset.table().rows();
        let number = text.replace(',', "").parse().ok().filter(|number| (1..=row_count).contains(number));
        self.row = number.ok_or_else(|| {
            UsageError::invalid_request(format!(
                "the rows are numbered from 1 to {}",
                format_integer(row_count)
            ))
        })? - 1;
        Ok(())
    }

    fn handle_mouse(&mut self, mouse: Mouse, controller: &mut RunController) -> Response {
        match mouse {
            Mouse::Wheel(notches) => {
                return self.handle_action(ViewAction::Move { right: 0, up: -notches }, controller);
            }
            Mouse::Press(position) | Mouse::Drag(position) => {
                let point = self.viewport.as_ref().and_then(|viewport| viewport.point(position));
                let Some((picture, point)) = self.get_picture().zip(point) else { return Response::Ignored };
                self.row = find_nearest_row(picture, point).unwrap_or(self.row);
            }
        }
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, area: Rect, surface: &mut Surface) {
        let Some(worksheet) = &self.worksheet.value else {
            return surface.draw_placeholder(area, &self.worksheet.placeholder_text("working it out..."));
        };
        // The worksheet may still be that of a run with fewer components.
        let selected = controller.display.active_component().min(worksheet.labels.len() - 1);
        if self.get_picture().is_some() {
            self.viewport = self.draw_picture(selected, area, surface);
        } else {
            self.draw_worksheet(selected, area, surface);
        }
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        match self.get_picture().and_then(|picture| picture.plot.clone()) {
            Some(plot) => Some(controller.build_titled_figure("one EM step", vec![plot])),
            None => controller.build_figure(None),
        }
    }

    fn build_caption(&self, controller: &RunController) -> String {
        if are_sums_deferred(controller) {
            return "With this many rows, the M-step's sums are shown once the run is paused.".to_owned();
        }
        let has_pulls = self.get_picture().is_some_and(|picture| picture.has_pulls);
        let step = match (controller.player.phase, controller.player.frame_id()) {
            (Phase::AfterMStep, Some(FrameId { iteration: 0, .. })) if self.shows_picture => {
                "Arrows choose a row. e divides the rows among the components."
            }
            (Phase::AfterMStep, Some(FrameId { iteration: 0, .. })) => {
                "e does the E-step, and Enter types in a parameter."
            }
            (Phase::AfterMStep, _) if has_pulls => {
                "M-step: each mean moves to ▲, where its pulls balance if nothing constrains it."
            }
            (Phase::AfterMStep, _) => "The M-step is done. e goes on to the next E-step.",
            _ if has_pulls => {
                "E-step: γ is the row's share, and sets its pull. e: the M-step moves the means."
            }
            _ => "The E-step is done. e does the M-step.",
        };
        let has_more_entries = controller.dataset.family().count_entries() > 2 && !self.shows_picture;
        format!("{step}{}", if has_more_entries { " x y: other columns." } else { "" })
    }
}
