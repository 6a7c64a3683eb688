//! The Columns view: the groups in words, over every column ranked by how well it separates them.

mod detail;
mod distribution;
mod table;

use ratatui::layout::Rect;

use self::table::{ColumnTable, format_values};
use super::view::{Response, View};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{find_visible_range, move_clamped};
use crate::explorer::state::tasks::columns::{TableStatistics, compute_statistics};
use crate::explorer::state::tasks::groups::{GroupSummary, GroupSummaryCache};
use crate::explorer::widgets::layout::{take_bottom, take_top};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::{groups, verdict};
use crate::plan::{ColumnPlan, Role};
use crate::text::quote_text;

/// The detail of one column is drawn only if the table keeps this many rows, or all of them.
const MIN_TABLE_ROWS: usize = 8;
const MAX_CAPTION_VALUES_WIDTH: usize = 44;

#[derive(Default)]
pub struct ColumnsView {
    /// Keyed by the dataset's id.
    statistics: AsyncCache<u64, TableStatistics>,
    groups: GroupSummaryCache,
    /// A name, so that the cursor follows its column when the ranking changes. `None` is the first row.
    cursor_name: Option<String>,
    /// The column that others are plotted against, if the user has chosen one.
    x_name: Option<String>,
    page_size: usize,
}

impl ColumnsView {
    /// `None` also for a single group, which no column separates.
    fn get_summary(&self) -> Option<&GroupSummary> {
        self.groups.get_summary().filter(|summary| summary.clauses.len() > 1)
    }

    /// The columns by descending association, and the cursor's index among them.
    fn rank_columns<'a>(&self, controller: &'a RunController) -> (Vec<&'a ColumnPlan>, usize) {
        let get_association = |column: &ColumnPlan| {
            self.get_summary()
                .and_then(|summary| summary.associations.get(&column.name))
                .map_or(-1.0, |&value| value)
        };
        let plan = controller.dataset.analysis.plan();
        let mut ranked: Vec<_> =
            plan.columns().iter().map(|column| (get_association(column), column)).collect();
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        let cursor = ranked.iter().position(|(_, column)| Some(&column.name) == self.cursor_name.as_ref());
        (ranked.into_iter().map(|(_, column)| column).collect(), cursor.unwrap_or(0))
    }

    /// Plots `name` against the chosen column or the first other of `names`. An unfitted column has no axis,
    /// so it colours the rows instead.
    fn plot_column(&self, name: &str, names: &[String], controller: &mut RunController) -> Response {
        if let Some(y) = controller.find_column_axis(name) {
            let mut candidates = self.x_name.iter().chain(names.iter().filter(|other| *other != name));
            let x = candidates.find_map(|other| controller.find_column_axis(other));
            (controller.display.axes, controller.display.coloring) = (Some([x.unwrap_or(y), y]), None);
        } else if let Some(index) = controller.dataset.colorings.iter().position(|column| column.name == name)
        {
            controller.display.coloring = Some(index);
        } else {
            controller.notify(format!("{} has no axis, and cannot colour the rows.", quote_text(name)));
            return Response::Handled;
        }
        Response::OpenedRun
    }
}

impl View for ColumnsView {
    fn request_work(&mut self, controller: &RunController) {
        let dataset = controller.dataset.clone();
        self.statistics
            .request_when_idle(dataset.id, &controller.jobs, move |_| Ok(compute_statistics(&dataset)));
        // The run before a selection's first candidate has an arbitrary K.
        if controller.is_selecting_model() && controller.get_leader_component_count().is_none() {
            self.groups = GroupSummaryCache::default();
        } else {
            self.groups.request_summary(controller);
        }
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.statistics, &mut self.groups]
    }

    fn is_tied_to_columns(&self) -> bool {
        false
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let (columns, cursor) = self.rank_columns(controller);
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let Some(name) = names.get(cursor) else { return Response::Ignored };
        let get_name_at = |step: isize| Some(names[move_clamped(cursor, step, names.len())].clone());
        self.cursor_name = match action {
            ViewAction::Move { up, .. } => get_name_at(-up),
            ViewAction::Page(count) => get_name_at(count.saturating_mul(self.page_size as isize)),
            ViewAction::SelectItem(index) if index != cursor => names.get(index).cloned(),
            ViewAction::CycleComponent(step) => {
                controller.cycle_selected_group(step);
                return Response::Handled;
            }
            ViewAction::Activate if controller.display.selected_component.is_some() => {
                return Response::Ignored;
            }
            ViewAction::Activate | ViewAction::SelectItem(_) => {
                controller.toggle_column(name);
                Some(name.clone())
            }
            ViewAction::CycleMode => {
                controller.toggle_logarithm(name);
                Some(name.clone())
            }
            ViewAction::CycleAxis { axis: 0, .. } if controller.find_column_axis(name).is_some() => {
                controller.notify(format!("Move to a column, and y plots it against {}.", quote_text(name)));
                self.x_name = Some(name.clone());
                Some(name.clone())
            }
            ViewAction::CycleAxis { .. } => return self.plot_column(name, &names, controller),
            _ => {
                // Esc has stopped the jobs, whose partial results are of no use here.
                self.list_work()
                    .into_iter()
                    .filter(|work| work.progress().is_none())
                    .for_each(BackgroundWork::discard_partial);
                return Response::Ignored;
            }
        };
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, mut area: Rect, surface: &mut Surface) {
        let (columns, cursor) = self.rank_columns(controller);
        let (statistics, summary) = (self.statistics.value.as_ref(), self.get_summary());
        let height = usize::from(area.height);
        verdict::draw_short(controller, take_top(&mut area, 1), surface);
        if let Some(summary) = summary {
            groups::draw(controller, summary, height / 2, &mut area, surface);
        }
        take_top(&mut area, usize::from(height >= 16));
        let min_height = 1 + columns.len().min(MIN_TABLE_ROWS);
        if let (Some(table), Some(summary), Some(column)) = (statistics, summary, columns.get(cursor))
            && usize::from(area.height) >= min_height + detail::measure_height(summary)
        {
            let detail_area = take_bottom(&mut area, detail::measure_height(summary));
            detail::draw(&column.name, table, summary, detail_area, surface);
        }
        let page_size = usize::from(area.height).saturating_sub(1);
        let visible = find_visible_range(columns.len(), cursor, page_size);
        ColumnTable { controller, statistics, summary, columns: &columns, cursor }
            .draw(visible, area, surface);
        self.page_size = page_size;
    }

    /// What the cursor's row abbreviates: the exact values, the role with its reason, and the artefacts.
    fn build_caption(&self, controller: &RunController) -> String {
        let (columns, cursor) = self.rank_columns(controller);
        let Some(column) = columns.get(cursor) else { return String::new() };
        let role =
            if column.role == Role::Unused { "not fitted".to_owned() } else { column.role.to_string() };
        let statistics = self.statistics.value.as_ref().and_then(|table| table.columns.get(&column.name));
        let values = statistics.map(|statistics| format_values(&statistics.values, MAX_CAPTION_VALUES_WIDTH));
        let artefacts = column.artefacts.iter().map(|artefact| artefact.reason.clone());
        let parts = values.into_iter().chain([format!("{role} ({})", column.role_reason)]).chain(artefacts);
        format!("{}: {}", column.name, parts.collect::<Vec<_>>().join("; "))
    }
}
