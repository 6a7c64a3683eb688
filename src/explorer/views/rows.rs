//! The Rows view: the table's rows with their groups, and the confusion table against the true classes.
//! Only the visible rows are scored for a frame.

use ratatui::layout::Rect;

use super::view::{Response, View};
use crate::analysis::Agreement;
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{move_clamped, move_wrapping};
use crate::explorer::state::player::FrameId;
use crate::explorer::state::tasks::listing::{
    RowColumn, RowQuery, RowSort, ScoreColumn, list_rows, rank_column_names,
};
use crate::explorer::state::tasks::rows::compare_with_truth;
use crate::explorer::widgets::layout::{draw_rule, take_bottom};
use crate::explorer::widgets::row_table::{FROZEN_COLUMN_COUNT, RowTable, format_header};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::table::TextTable;
use crate::figure::{ColorRole, select_cluster_color};
use crate::mixture::Model;
use crate::text::{format_count, format_integer};

/// With more groups than this, their responsibilities follow the table's columns instead of leading them.
const MAX_LEADING_RESPONSIBILITIES: usize = 3;

/// The iteration whose E-step gave the responsibilities, and the number of groups that they are merged into.
type ModelKey = (FrameId, usize);
/// A dataset's id, and a query of its rows.
type ListingKey = (u64, RowQuery);

#[derive(Default)]
pub struct RowsView {
    sort: Option<RowSort>,
    /// `None` stands for the first of the table's columns.
    cursor: Option<RowColumn>,
    listing: AsyncCache<(ListingKey, Option<ModelKey>), (ListingKey, Vec<u32>)>,
    /// The table's column names in display order, with the dataset's id.
    ranking: AsyncCache<ModelKey, (u64, Vec<String>)>,
    agreement: AsyncCache<ModelKey, Option<Agreement>>,
    /// The dataset's id and the group that `scroll` is for.
    scope: (u64, Option<usize>),
    /// The position in the listing of the first visible row.
    scroll: usize,
    /// The index of the first visible column after the frozen ones.
    first_column: usize,
    page_size: usize,
    hidden_column_count: usize,
}

fn draw_agreement(agreement: &Agreement, model: &Model, area: &mut Rect, surface: &mut Surface) {
    let class_count = agreement.classes.len().min(usize::from(area.height / 2).saturating_sub(2));
    if class_count == 0 {
        return;
    }
    let mut table = TextTable::new(&[0]);
    let names = model.list_cluster_names().into_iter().enumerate().take(agreement.counts[0].len());
    let tags = names.map(|(index, name)| surface.tag(name, select_cluster_color(model, index), false));
    table.push(std::iter::once(surface.muted("true class")).chain(tags).collect());
    for (class, counts) in agreement.classes.iter().zip(&agreement.counts).take(class_count) {
        let format_count = |&count: &f64| {
            if count > 0.0 {
                surface.plain(format_integer(count.round() as usize))
            } else {
                surface.span("·", ColorRole::Faint)
            }
        };
        table.push(std::iter::once(surface.plain(class)).chain(counts.iter().map(format_count)).collect());
    }
    table.draw(take_bottom(area, table.height()), surface);
    let title = surface.muted(format!("agreement {:.3} (adjusted Rand index)", agreement.index));
    draw_rule(take_bottom(area, 1), vec![title], surface);
}

impl RowsView {
    fn build_query(&self, controller: &RunController) -> RowQuery {
        let has_column = |sort: &RowSort| match &sort.column {
            RowColumn::Data(name) => controller.dataset.table().position(name).is_some(),
            _ => true,
        };
        let group = controller.player.responsibility_run().and(controller.get_selected_group());
        RowQuery { group, sort: self.sort.clone().filter(has_column) }
    }

    /// The listed rows and their query, whose order may be the previous one. `None` if nothing needs listing, or
    /// the job has not yet listed these rows.
    fn get_listing(&self, controller: &RunController) -> Option<(&RowQuery, &[u32])> {
        let ((dataset_id, query), rows) = self.listing.value.as_ref()?;
        let scope = (controller.dataset.id, self.build_query(controller).group);
        ((*dataset_id, query.group) == scope).then_some((query, rows))
    }

    /// `None` while a group's rows are being listed.
    fn count_rows(&self, controller: &RunController) -> Option<usize> {
        match self.build_query(controller).group {
            Some(_) => self.get_listing(controller).map(|(_, rows)| rows.len()),
            None => Some(controller.dataset.table().rows()),
        }
    }

    /// The columns in display order, and the index of the cursor among them.
    fn list_columns(&self, controller: &RunController, model: &Model) -> (Vec<RowColumn>, usize) {
        let names = match &self.ranking.value {
            Some((dataset_id, names)) if *dataset_id == controller.dataset.id => names.clone(),
            _ => rank_column_names(&controller.dataset, None),
        };
        let mut leading = vec![ScoreColumn::MaxResponsibility];
        let mut trailing: Vec<_> = (0..model.count_classes()).map(ScoreColumn::Responsibility).collect();
        if trailing.len() <= MAX_LEADING_RESPONSIBILITIES && controller.display.selected_component.is_none() {
            std::mem::swap(&mut leading, &mut trailing);
        }
        trailing.insert(0, ScoreColumn::LogDensity);
        trailing.extend(model.clusters().map(|_| ScoreColumn::Component));

        let mut columns = vec![RowColumn::Number, RowColumn::Score(ScoreColumn::Group)];
        columns.extend(leading.into_iter().map(RowColumn::Score));
        let first_data_index = columns.len();
        columns
            .extend(names.into_iter().map(RowColumn::Data).chain(trailing.into_iter().map(RowColumn::Score)));
        let cursor = columns.iter().position(|column| Some(column) == self.cursor.as_ref());
        (columns, cursor.unwrap_or(first_data_index))
    }

    /// Sorts by `column` ascending, then descending, then not at all.
    fn cycle_sort(&mut self, column: RowColumn) {
        self.sort = match self.sort.take().filter(|sort| sort.column == column) {
            None => Some(RowSort { column: column.clone(), is_descending: false }),
            Some(sort) => (!sort.is_descending).then_some(RowSort { is_descending: true, ..sort }),
        };
        (self.cursor, self.scroll) = (Some(column), 0);
    }

    fn request_listing(&mut self, controller: &RunController, model: Option<&(ModelKey, Model)>) {
        let (dataset, query) = (controller.dataset.clone(), self.build_query(controller));
        if query == RowQuery::default() {
            return self.listing = AsyncCache::default();
        }
        let (model_key, model) = model.filter(|_| query.needs_model()).cloned().unzip();
        let key = (dataset.id, query);
        // The job for another query is cancelled, but not that for an earlier iteration, which might never finish.
        if self.listing.key().is_some_and(|(running_key, _)| *running_key != key) {
            let value = self.listing.value.take();
            self.listing = AsyncCache::default();
            self.listing.value = value;
        }
        self.listing.request_when_idle((key.clone(), model_key), &controller.jobs, move |context| {
            list_rows(&dataset, model.as_ref(), &key.1, &context.watch).map(|rows| (key, rows))
        });
    }
}

impl View for RowsView {
    fn request_work(&mut self, controller: &RunController) {
        let (player, dataset) = (&controller.player, controller.dataset.clone());
        let scope = (dataset.id, controller.get_selected_group());
        if std::mem::replace(&mut self.scope, scope) != scope {
            self.scroll = 0;
        }
        let model = controller.responsibility_model().and_then(|model| {
            let frame_id =
                FrameId { iteration: player.responsibility_run()?.iteration(), ..player.frame_id()? };
            Some(((frame_id, model.count_clusters()), model))
        });
        if model.is_some() || !self.build_query(controller).needs_model() {
            self.request_listing(controller, model.as_ref());
        }
        let Some((key, model)) = model else { return self.agreement = AsyncCache::default() };
        let (ranked_dataset, ranked_model) = (dataset.clone(), model.clone());
        self.ranking.request_when_idle(key, &controller.jobs, move |_| {
            Ok((ranked_dataset.id, rank_column_names(&ranked_dataset, Some(&ranked_model))))
        });
        self.agreement
            .request_when_idle(key, &controller.jobs, move |_| Ok(compare_with_truth(&dataset, &model)));
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.listing, &mut self.ranking, &mut self.agreement]
    }

    /// The cursor and the sort refer to columns by name, so they outlast a filter or another family.
    fn is_tied_to_columns(&self) -> bool {
        false
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let Some(model) = controller.displayed_model() else { return Response::Ignored };
        let (mut columns, cursor) = self.list_columns(controller, &model);
        let scroll_count = (self.count_rows(controller).unwrap_or(0) + 1).saturating_sub(self.page_size);
        match action {
            ViewAction::Move { right: 0, up } => self.scroll = move_clamped(self.scroll, -up, scroll_count),
            ViewAction::Move { right, .. } => {
                self.cursor = columns.get(move_wrapping(cursor, right, columns.len())).cloned()
            }
            ViewAction::Page(pages) => {
                let step = pages.saturating_mul(self.page_size as isize);
                self.scroll = move_clamped(self.scroll, step, scroll_count);
            }
            ViewAction::CycleMode => self.cycle_sort(columns.swap_remove(cursor)),
            ViewAction::SelectItem(index) if index < columns.len() => {
                self.cycle_sort(columns.swap_remove(index))
            }
            ViewAction::CycleComponent(step) => controller.cycle_selected_group(step),
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, mut area: Rect, surface: &mut Surface) {
        let Some(model) = controller.displayed_model() else { return };
        // The confusion table is of all the groups.
        if let Some(Some(agreement)) = &self.agreement.value
            && controller.display.selected_component.is_none()
        {
            draw_agreement(agreement, &model, &mut area, surface);
        }
        let Some(row_count) = self.count_rows(controller) else {
            return surface.draw_placeholder(area, &self.listing.placeholder_text("listing the rows..."));
        };
        self.page_size = usize::from(area.height).saturating_sub(1);
        self.scroll = self.scroll.min(row_count.saturating_sub(self.page_size));
        let listing = self.get_listing(controller);
        let get_row = |position: usize| listing.map_or(position, |(_, rows)| rows[position] as usize);
        let rows = (self.scroll..row_count.min(self.scroll + self.page_size)).map(get_row).collect();
        let (columns, cursor) = self.list_columns(controller, &model);
        let table = RowTable::new(controller, rows, listing.and_then(|(query, _)| query.sort.as_ref()));
        let visible = table.draw(&columns, cursor, self.first_column, area, surface);
        self.hidden_column_count = columns.len() - FROZEN_COLUMN_COUNT - visible.len();
        self.first_column = visible.start;
    }

    fn build_caption(&self, controller: &RunController) -> String {
        let (query, listing) = (self.build_query(controller), self.get_listing(controller));
        let Some(model) = controller.responsibility_model() else {
            return "There are no responsibilities γ until the first E-step. Press e.".to_owned();
        };
        let Some(row_count) = self.count_rows(controller) else { return String::new() };
        let group = query.group.and_then(|group| model.list_cluster_names().into_iter().nth(group));
        let group = group.map(|name| format!(" in group {name}")).unwrap_or_default();
        if row_count == 0 {
            return format!("No row is{group}.");
        }
        let order = match &query.sort {
            None => "with responsibilities γ".to_owned(),
            Some(_) if listing.is_none_or(|(listed, _)| *listed != query) => "being sorted".to_owned(),
            Some(RowSort { column, is_descending }) => {
                format!(
                    "by {} {}",
                    if *is_descending { "descending" } else { "ascending" },
                    format_header(column)
                )
            }
        };
        let hidden = match self.hidden_column_count {
            0 => String::new(),
            count => format!("; {}", format_count(count, "more column")),
        };
        let [first, last, total] =
            [self.scroll + 1, row_count.min(self.scroll + self.page_size), row_count].map(format_integer);
        format!("Rows {first} to {last} of {total}{group}, {order}{hidden}.")
    }
}
