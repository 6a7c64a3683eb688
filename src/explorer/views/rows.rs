//! The Rows view: each row's responsibilities, and the confusion table against the true classes.
//! Only the visible rows are scored for a frame.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::view::{Response, View};
use crate::analysis::Agreement;
use crate::data::Column;
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{cycle_choice, move_clamped};
use crate::explorer::state::player::FrameId;
use crate::explorer::state::tasks::rows::{RowOrder, compare_with_truth, score_rows, sort_rows};
use crate::explorer::widgets::layout::{draw_rule, take_bottom};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::table::TextTable;
use crate::figure::{ColorRole, gauge, select_cluster_color};
use crate::mixture::{Model, Scores};
use crate::text::{format_count, format_integer};

/// With more components than this, only the two largest responsibilities are shown.
const MAX_RESPONSIBILITY_COLUMNS: usize = 5;

#[derive(Default)]
pub struct RowsView {
    order: RowOrder,
    /// Both caches are keyed by the iteration whose E-step gave the responsibilities.
    sorted_rows: AsyncCache<(FrameId, RowOrder), (RowOrder, Vec<u32>)>,
    agreement: AsyncCache<FrameId, Option<Agreement>>,
    /// The position in the order of the first visible row.
    scroll: usize,
    page_size: usize,
    hidden_column_count: usize,
}

fn select_color(model: &Model, component: usize) -> ColorRole {
    select_cluster_color(model, model.find_cluster(component))
}

fn list_score_headers(model: &Model) -> Vec<String> {
    let count = model.mixture.weights().count();
    let responsibilities: Vec<String> = if count <= MAX_RESPONSIBILITY_COLUMNS {
        (1..=count).map(|number| format!("γ{number}")).collect()
    } else {
        ["γ", "next", "γ"].map(str::to_owned).to_vec()
    };
    let cluster = model.clusters().map(|_| "cluster".to_owned());
    [vec!["in".to_owned()], Vec::from_iter(cluster), responsibilities, vec!["log p(x)".to_owned()]].concat()
}

/// A row's likeliest component with a gauge of its certainty, its responsibilities, and its log-density.
fn format_scores(
    model: &Model,
    scores: &Scores,
    index: usize,
    is_hard: bool,
    surface: &Surface,
) -> Vec<Span<'static>> {
    let (soft, likeliest) = (scores.responsibilities(index), scores.component(index));
    let get_responsibility =
        |component: usize| if is_hard { f64::from(component == likeliest) } else { soft[component] };
    let format_responsibility = |component: usize| {
        let value = get_responsibility(component);
        surface.span(
            format!("{value:.2}"),
            if value < 0.005 { ColorRole::Faint } else { select_color(model, component) },
        )
    };
    let assignment =
        format!("{} {:<4}", model.component_name(likeliest), gauge(4.0 * get_responsibility(likeliest)));
    let mut cells = vec![surface.span(assignment, select_color(model, likeliest))];
    if model.clusters().is_some() {
        let cluster = model.predict_cluster(scores, index);
        cells.push(
            surface
                .span(model.list_cluster_names().swap_remove(cluster), select_cluster_color(model, cluster)),
        );
    }
    if soft.len() <= MAX_RESPONSIBILITY_COLUMNS {
        cells.extend((0..soft.len()).map(format_responsibility));
    } else {
        let others = (0..soft.len()).filter(|&component| component != likeliest);
        let second = others.max_by(|&left, &right| soft[left].total_cmp(&soft[right])).unwrap_or(0);
        let second_name = surface.span(model.component_name(second), select_color(model, second));
        cells.extend([format_responsibility(likeliest), second_name, format_responsibility(second)]);
    }
    cells.push(surface.plain(format!("{:.2}", scores.log_density(index))));
    cells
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
    /// `None` while the rows are unsorted or being sorted.
    fn get_sorted_rows(&self, row_count: usize) -> Option<&[u32]> {
        let (order, rows) = self.sorted_rows.value.as_ref()?;
        (*order == self.order && rows.len() == row_count).then_some(rows)
    }
}

impl View for RowsView {
    fn request_work(&mut self, controller: &RunController) {
        let (Some(frame_id), Some(run), Some(model)) = (
            controller.player.frame_id(),
            controller.player.responsibility_run(),
            controller.responsibility_model(),
        ) else {
            return self.agreement = AsyncCache::default();
        };
        let (key, order, dataset) =
            (FrameId { iteration: run.iteration(), ..frame_id }, self.order, controller.dataset.clone());
        if order != RowOrder::AsRead {
            let (dataset, model) = (dataset.clone(), model.clone());
            self.sorted_rows.request_when_idle((key, order), &controller.jobs, move |context| {
                Ok((order, sort_rows(&dataset, &model, order, &context.watch)?))
            });
        }
        self.agreement
            .request_when_idle(key, &controller.jobs, move |_| Ok(compare_with_truth(&dataset, &model)));
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.sorted_rows, &mut self.agreement]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let scroll_count = (controller.dataset.table().rows() + 1).saturating_sub(self.page_size);
        let step = match action {
            ViewAction::Move { right, up } => right * (scroll_count as isize / 20).max(1) - up,
            ViewAction::Page(pages) => pages.saturating_mul(self.page_size as isize),
            ViewAction::CycleMode => {
                self.order = cycle_choice(
                    &[RowOrder::AsRead, RowOrder::LeastCertain, RowOrder::LeastLikely],
                    self.order,
                );
                isize::MIN
            }
            _ => return Response::Ignored,
        };
        self.scroll = move_clamped(self.scroll, step, scroll_count);
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, mut area: Rect, surface: &mut Surface) {
        let (Some(model), dataset) = (controller.displayed_model(), &controller.dataset) else { return };
        if let Some(Some(agreement)) = &self.agreement.value {
            draw_agreement(agreement, &model, &mut area, surface);
        }
        let row_count = dataset.table().rows();
        self.page_size = usize::from(area.height).saturating_sub(1);
        self.scroll = self.scroll.min(row_count.saturating_sub(self.page_size));
        let get_row = |position: usize| {
            self.get_sorted_rows(row_count).map_or(position, |rows| rows[position] as usize)
        };
        let rows: Vec<usize> =
            (self.scroll..row_count.min(self.scroll + self.page_size)).map(get_row).collect();
        let scores = controller
            .responsibility_model()
            .and_then(|model| score_rows(dataset, &model, rows.iter().copied()));

        let (score_headers, truth) = (list_score_headers(&model), &dataset.plot_data.dataset.truth);
        let mut headers = [vec!["row".to_owned()], score_headers.clone()].concat();
        let mut text_columns = vec![1];
        let truth_column = truth.as_ref().and_then(|truth| dataset.table().column(&truth.name).ok());
        let fitted = model
            .columns()
            .iter()
            .take(usize::from(area.width / 3))
            .filter_map(|name| dataset.table().column(name).ok());
        let columns: Vec<Column> = truth_column.into_iter().chain(fitted).collect();
        for column in &columns {
            text_columns.extend(column.numbers().is_none().then_some(headers.len()));
            headers.push(column.name.clone());
        }
        let mut table = TextTable::new(&text_columns).with_header(headers, surface);
        for (index, &row) in rows.iter().enumerate() {
            let mut cells = vec![surface.muted(format_integer(row + 1))];
            cells.extend(match &scores {
                Some(scores) => format_scores(
                    &model,
                    scores,
                    index,
                    controller.config.model.has_hard_assignment(),
                    surface,
                ),
                None => vec![surface.span("?", ColorRole::Faint); score_headers.len()],
            });
            cells.extend(
                columns.iter().map(|column| {
                    surface.plain(column.source_cell(row).chars().take(400).collect::<String>())
                }),
            );
            table.push(cells);
        }
        let total_column_count =
            1 + score_headers.len() + usize::from(truth.is_some()) + model.columns().len();
        self.hidden_column_count = total_column_count.saturating_sub(table.draw(area, surface));
    }

    fn build_caption(&self, controller: &RunController) -> String {
        if controller.player.responsibility_run().is_none() {
            return "There are no responsibilities γ until the first E-step. Press e.".to_owned();
        }
        let row_count = controller.dataset.table().rows();
        let order = match (self.order, self.get_sorted_rows(row_count)) {
            (RowOrder::AsRead, _) => "with responsibilities γ",
            (_, None) => "being sorted",
            (RowOrder::LeastCertain, _) => "from the least certain",
            (RowOrder::LeastLikely, _) => "from the lowest density",
        };
        let hidden = match self.hidden_column_count {
            0 => String::new(),
            count => format!("; {} not shown", format_count(count, "column")),
        };
        let [first, last, total] =
            [self.scroll + 1, row_count.min(self.scroll + self.page_size), row_count].map(format_integer);
        format!("Rows {first} to {last} of {total}, {order}{hidden}.")
    }
}
