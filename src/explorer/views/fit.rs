//! The Fit view: the run on its data, where components can be moved by hand.

use ratatui::layout::{Constraint, Layout, Position, Rect, Size};

use super::view::{Response, View};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::BackgroundWork;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::parameters::project_mean;
use crate::explorer::state::tasks::groups::{GroupSummary, GroupSummaryCache};
use crate::explorer::state::tasks::series::SeriesCache;
use crate::explorer::terminal::Mouse;
use crate::explorer::widgets::layout::{split_side_panel, take_bottom, take_top};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::{
    chain, clusters, components, description, groups, history, narration, topics, verdict,
};
use crate::figure::{Point, Subject, Viewport};
use crate::mixture::Model;

/// The fraction of an axis by which an arrow key moves a mean.
const MOVE_STEP: f64 = 0.025;
/// The factor by which one key changes a standard deviation.
const WIDTH_STEP: f64 = 1.25;
/// The heading and the axis of the plot of categories.
const CATEGORY_FRAME_ROWS: usize = 3;
const MIN_HEIGHT_FOR_VERDICT: u16 = 8;

#[derive(Default)]
pub struct FitView {
    viewport: Option<Viewport>,
    /// Computed only for a searched fit, or while a column colours the rows.
    groups: GroupSummaryCache,
    series: SeriesCache,
}

impl FitView {
    fn locate(&self, position: Position, controller: &RunController) -> Option<Point> {
        let point = self.viewport.as_ref()?.point(position)?;
        Some(controller.create_plot_options(&controller.dataset.template, None).convert_to_axes(point))
    }
}

/// The component whose mean is nearest to `point` on screen.
fn find_nearest_component(controller: &RunController, point: Point) -> Option<usize> {
    let (axes, mixture) = (controller.display.axes?, controller.player.displayed_mixture()?);
    let period = controller.create_plot_options(&controller.dataset.template, None).get_rose_period();
    let measure_distance = |component: usize| {
        let [x, y] = [0, 1].map(|index| {
            let direction = &controller.dataset.plot_data.projections[axes[index]];
            let offset =
                project_mean(controller.dataset.family(), mixture, component, direction) - point[index];
            period.map_or(offset, |period| offset - period * (offset / period).round())
                / direction.axis.span()
        });
        if controller.display.is_histogram() { x.abs() } else { x.hypot(y) }
    };
    (0..mixture.k()).min_by(|&left, &right| measure_distance(left).total_cmp(&measure_distance(right)))
}

/// Whether the side panel leads with the groups in words, and not with the parameters.
fn shows_sentences(controller: &RunController) -> bool {
    let is_merging_by_hand = controller.config.merging.as_ref().is_some_and(|merging| merging.is_edited);
    controller.dataset.is_user_table() && controller.get_displayed_outcome().is_some() && !is_merging_by_hand
}

/// Draws the sentences and then any components that fit, and takes their rows from `area`.
fn draw_groups(controller: &RunController, summary: &GroupSummary, area: &mut Rect, surface: &mut Surface) {
    let (model, height) = (&summary.model, usize::from(area.height));
    let (is_selected, is_colored) =
        (controller.display.selected_component.is_some(), controller.get_coloring().is_some());
    groups::draw(
        controller,
        summary,
        if is_selected || is_colored { height / 2 } else { height },
        area,
        surface,
    );
    take_top(area, 1);
    let table_height = components::measure_height(model);
    // Merged components appear only on request.
    let fits_unmerged = model.clusters().is_none() && table_height <= usize::from(area.height);
    if !is_colored && (is_selected || fits_unmerged) {
        let table_area = Rect { height: area.height.min(table_height as u16), ..*area };
        take_top(area, 1 + components::draw(controller, model, Some(summary), table_area, surface));
    }
    // The rest is for a colouring column. Choose K has the models that the search compared.
    if !is_colored {
        area.height = 0;
    }
}

/// Draws the groups or the table of components, and returns the areas for the figure and for the history.
fn draw_table(
    controller: &RunController,
    model: &Model,
    summary: Option<&GroupSummary>,
    subject: Subject,
    mut area: Rect,
    surface: &mut Surface,
) -> [Rect; 2] {
    if !matches!(subject, Subject::Photograph(_) | Subject::Topics) {
        let [main, mut side] = split_side_panel(area, 0.39, surface);
        chain::draw(model, &mut side, surface);
        if let Some(summary) =
            summary.filter(|summary| shows_sentences(controller) && summary.clauses.len() > 1)
        {
            draw_groups(controller, summary, &mut side, surface);
            return [main, side];
        }
        if let Some(merging) = &controller.config.merging {
            clusters::draw(merging, model, &mut side, surface);
        }
        let row_count = components::draw(
            controller,
            model,
            summary,
            Rect { height: side.height * 3 / 5, ..side },
            surface,
        );
        take_top(&mut side, row_count + usize::from(area.height >= 18));
        return [main, side];
    }
    // Pictures and sentences need the whole width.
    let height = usize::from(area.height);
    let is_short = height < if subject == Subject::Topics { 26 } else { 16 };
    let bottom = take_bottom(&mut area, if is_short { 1 } else { (height * 3 / 10).max(6) });
    let table_percentage = if subject == Subject::Topics || is_short { 0 } else { 62 };
    let [table, history] =
        Layout::horizontal([Constraint::Percentage(table_percentage), Constraint::Fill(1)]).areas(bottom);
    components::draw(controller, model, summary, table, surface);
    [area, history]
}

/// Draws the categories of a mixed model at the bottom of `area`, and takes their rows from it.
fn draw_categories(controller: &RunController, model: &Model, area: &mut Rect, surface: &mut Surface) {
    let row_count = (model.count_probabilities() + CATEGORY_FRAME_ROWS).min(usize::from(area.height) * 2 / 5);
    let plot_options = controller.create_plot_options(model, Some(Size::new(area.width, row_count as u16)));
    if row_count > CATEGORY_FRAME_ROWS
        && let Some(plot) = controller.dataset.plot_data.build_category_plot(&plot_options)
    {
        surface.draw_plot(take_bottom(area, row_count), &plot);
    }
}

fn edit_components(action: ViewAction, controller: &mut RunController) -> Response {
    match action {
        // A taller curve is a narrower one.
        ViewAction::Move { right: 0, up } if controller.display.is_histogram() => {
            controller.scale_selected_width(WIDTH_STEP.powi(-up as i32));
        }
        ViewAction::Move { right, up } if controller.display.axes.is_none() => {
            controller.handle_view_action(ViewAction::CycleComponent(right - up));
        }
        ViewAction::Move { right, up } => {
            controller.move_selected_mean(|index, axis, current| {
                current + MOVE_STEP * [right, up][index] as f64 * axis.span()
            });
        }
        ViewAction::CycleComponent(step) if shows_sentences(controller) => {
            controller.cycle_selected_group(step)
        }
        ViewAction::Widen(step) => controller.scale_selected_width(WIDTH_STEP.powi(step as i32)),
        ViewAction::CycleMode => controller.toggle_projection(),
        _ => return Response::Ignored,
    }
    Response::Handled
}

impl View for FitView {
    fn request_work(&mut self, controller: &RunController) {
        self.series.request_series(controller);
        if controller.get_coloring().is_some() || controller.get_displayed_outcome().is_some() {
            self.groups.request_summary(controller);
        } else {
            self.groups = GroupSummaryCache::default();
        }
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.groups, &mut self.series]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let (window, row_count) = (controller.get_series_window(), controller.dataset.table().rows());
        match (action, window) {
            (ViewAction::Move { right, up: 0 }, Some(window)) => {
                controller.display.series_window = window.pan(right, row_count)
            }
            (ViewAction::Move { up, .. }, Some(_)) if controller.display.is_histogram() => {
                controller
                    .move_selected_mean(|_, axis, current| current + MOVE_STEP * up as f64 * axis.span());
            }
            (ViewAction::Widen(step), Some(window)) => {
                controller.display.series_window = window.zoom(step, row_count)
            }
            _ => return edit_components(action, controller),
        }
        Response::Handled
    }

    fn handle_mouse(&mut self, mouse: Mouse, controller: &mut RunController) -> Response {
        match mouse {
            Mouse::Wheel(notches) if controller.get_series_window().is_some() => {
                return self.handle_action(ViewAction::Widen(notches), controller);
            }
            _ if controller.get_series_window().is_some() => return Response::Ignored,
            Mouse::Press(position) => {
                controller.display.selected_component = self
                    .locate(position, controller)
                    .and_then(|point| find_nearest_component(controller, point));
            }
            Mouse::Drag(position) => {
                self.locate(position, controller)
                    .into_iter()
                    .for_each(|point| controller.move_selected_mean(|index, _, _| point[index]));
            }
            Mouse::Wheel(notches) => controller.scale_selected_width(WIDTH_STEP.powi(notches as i32)),
        }
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, mut area: Rect, surface: &mut Surface) {
        let (Some(frame), Some(model)) = (controller.player.displayed_frame(), controller.displayed_model())
        else {
            return surface.draw_placeholder(area, "choosing a start...");
        };
        if shows_sentences(controller) {
            let row_count = usize::from(area.height >= MIN_HEIGHT_FOR_VERDICT);
            verdict::draw_short(controller, take_top(&mut area, row_count), surface);
        } else {
            verdict::draw(controller, &model, &mut area, surface);
        }
        let subject =
            controller.display.axes.map_or(controller.dataset.plot_data.subject, |_| Subject::Measurements);
        let summary = self.groups.get_summary();
        let [mut main, history_area] = draw_table(controller, &model, summary, subject, area, surface);
        draw_categories(controller, &model, &mut main, surface);
        if subject == Subject::Topics {
            topics::draw(controller, &model, main, surface);
        } else if controller.get_series_window().is_some() {
            self.series.value.iter().for_each(|figure| _ = surface.draw_figure(main, figure));
        } else if let Some(figure) = controller.build_figure(Some(main.as_size())) {
            let mut viewports = surface.draw_figure(main, &figure);
            if let Subject::Bitmaps(_) = subject {
                for (index, viewport) in viewports.iter().enumerate() {
                    surface.add_click_target(viewport.area, ViewAction::SelectComponent(index));
                }
            }
            self.viewport = viewports.pop();
        }
        match controller.get_coloring().zip(summary) {
            Some((column, summary)) => {
                description::draw(&summary.description, &column.name, &summary.model, history_area, surface)
            }
            None => history::draw(controller, &frame.run, history_area, surface),
        }
    }

    fn build_caption(&self, controller: &RunController) -> String {
        narration::describe_last_step(controller)
    }
}
