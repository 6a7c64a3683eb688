//! The Grid view: two to nine runs from different starts as small multiples, stepped in lockstep.
//!
//! The first run is the displayed one, and the player's iteration selects what every panel shows.

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};

use super::view::{Response, View};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::export::Animator;
use crate::explorer::state::list::move_clamped;
use crate::explorer::state::model_config::ModelConfig;
use crate::explorer::state::parameters::project_mean;
use crate::explorer::state::run_config::StartOrigin;
use crate::explorer::state::search::Merging;
use crate::explorer::state::tasks::grid::{GridSource, PathStart, RunGrid, RunPath};
use crate::explorer::widgets::format::{format_at_scale, format_gain, format_sample_suffix};
use crate::explorer::widgets::history::{build_curve, build_iteration_axis, locate_iteration};
use crate::explorer::widgets::layout::{split_side_panel, take_top};
use crate::explorer::widgets::optimum::draw_thumbnail;
use crate::explorer::widgets::surface::{Surface, highlight_if};
use crate::explorer::widgets::table::TextTable;
use crate::figure::{
    Align, Animation, Axis, ColorRole, Figure, Mark, Plot, PlotOptions, Stroke, find_next_frame,
};
use crate::text::format_count;

const RUN_COUNTS: std::ops::RangeInclusive<usize> = 2..=9;

pub struct GridView {
    /// Keyed by the displayed run's id, `run_count` and `shows_each_optimum`.
    grid: AsyncCache<(u64, usize, bool), RunGrid>,
    run_count: usize,
    /// Whether the starts are chosen to end at distinct optima.
    shows_each_optimum: bool,
    selected_index: usize,
    column_count: usize,
}

impl Default for GridView {
    fn default() -> Self {
        Self {
            grid: AsyncCache::default(),
            run_count: 4,
            shows_each_optimum: false,
            selected_index: 0,
            column_count: 2,
        }
    }
}

fn get_iteration(controller: &RunController) -> usize {
    controller.player.get_lockstep_iteration()
}

/// Runs are lettered in lower case, since numbers are components and capitals are optima.
fn name_run(index: usize) -> char {
    char::from(b'a' + index as u8)
}

/// What the panels need of the screen's state, in a form that an export's job can keep.
struct PanelContext {
    dataset: Arc<LoadedDataset>,
    config: ModelConfig,
    axes: Option<[usize; 2]>,
    /// The description of the displayed run's start.
    origin: &'static str,
    /// The clusters of the displayed run.
    merging: Option<Merging>,
}

impl PanelContext {
    fn capture(controller: &RunController) -> Self {
        let (dataset, config) = (controller.dataset.clone(), controller.config.model.clone());
        let axes = controller.display.axes.or(dataset.plot_data.plane());
        Self {
            dataset,
            config,
            axes,
            origin: controller.config.describe_origin(),
            merging: controller.config.merging.clone(),
        }
    }

    fn describe_start(&self, path: &RunPath) -> &'static str {
        match path.start {
            PathStart::Displayed => self.origin,
            PathStart::Seeded(start) => start.init.name(),
            PathStart::Explicit(name, _) => name,
        }
    }

    /// The panels and their objectives, for a file.
    fn build_figure(&self, grid: &RunGrid, iteration: usize, selected_index: usize) -> Figure {
        let panels = grid.paths.iter().enumerate().filter_map(|(index, path)| {
            let plot = build_panel(self, path, iteration, usize::MAX)?;
            let end = if iteration >= path.final_iteration() {
                format!(" → {}", path.optimum.name())
            } else {
                String::new()
            };
            let name = format!("{} {}{end}", name_run(index), self.describe_start(path));
            let name = if plot.y.name.is_empty() { name } else { format!("{name}: {}", plot.y.name) };
            Some(Plot {
                y: Axis { name, ..plot.y.clone() },
                heading_color: select_color(path, iteration),
                ..plot
            })
        });
        let plots = panels.chain([build_objective_plot(grid, iteration, selected_index)]).collect();
        let starts = format_count(grid.paths.len(), "start");
        let title = format!("{}: {starts} at iteration {iteration}", self.dataset.table().name);
        let caption = "The same data and model from different starts. A letter names the optimum where a run has ended.";
        Figure { caption: caption.to_owned(), ..Figure::new(title, plots) }
    }
}

/// A run has its optimum's color once it has arrived, so that the picture does not give the ending away.
fn select_color(path: &RunPath, iteration: usize) -> ColorRole {
    if iteration >= path.final_iteration() { path.optimum.color() } else { ColorRole::Plain }
}

/// The run on its data, with the trail of each mean. `None` for data that have no axes.
fn build_panel(
    context: &PanelContext,
    path: &RunPath,
    iteration: usize,
    max_point_count: usize,
) -> Option<Plot> {
    let (plot_data, mixtures) = (&context.dataset.plot_data, path.list_mixtures(iteration));
    let (axes, model) =
        (context.axes?, context.dataset.create_model(&context.config, mixtures.clone().next_back()?.clone()));
    let model = match (&context.merging, &path.start) {
        (Some(merging), PathStart::Displayed) => model.with_clusters(merging.list_clusters()),
        _ => model,
    };
    let mut plot = plot_data
        .build_cartesian_plot(&PlotOptions { judge: None, ..plot_data.create_plot_options(&model) }, axes);
    plot.strip.clear();
    // The rows recede, so that the components and their trails stand out in a small panel.
    for mark in &mut plot.marks {
        if let Mark::Preview(preview, _) = mark {
            *mark = (**preview).clone();
        }
        if let Mark::Points(points) = mark {
            let stride = points.len() / max_point_count.max(1) + 1;
            *points = points.iter().step_by(stride).map(|&(point, _)| (point, ColorRole::Faint)).collect();
        }
    }
    plot.marks.retain(
        |mark| !matches!(mark, Mark::Label(..) | Mark::Line(_, ColorRole::Plain, _) if axes[0] == axes[1]),
    );
    let [x, y] = axes.map(|axis| &plot_data.projections[axis]);
    for component in 0..model.mixture.k() {
        let locate = |(step, mixture)| {
            // On a histogram the trail falls from the top, with time as its second coordinate.
            let depth = locate_iteration(step) / locate_iteration(path.final_iteration().max(10));
            let height = if axes[0] == axes[1] {
                plot.y.denormalize(0.98 - 0.5 * depth)
            } else {
                project_mean(&model.product, mixture, component, y)
            };
            [project_mean(&model.product, mixture, component, x), height]
        };
        let trail: Vec<_> = mixtures.clone().enumerate().map(locate).collect();
        let (head, color) = (*trail.last()?, ColorRole::Series(model.find_cluster(component)));
        plot.add_line(trail, color, Stroke::Solid);
        plot.marks.retain(|mark| !matches!(mark, Mark::Label(_, _, label_color) if *label_color == color));
        plot.marks.push(Mark::Text(head, model.format_component_number(component), color, Align::Center));
    }
    Some(plot)
}

/// The objectives so far, on the scale of the whole runs.
fn build_objective_plot(grid: &RunGrid, iteration: usize, selected_index: usize) -> Plot {
    // A poor start is so far down that it would flatten the rest, so the scale begins at iteration 1.
    let values = grid.paths.iter().flat_map(|path| {
        [1, usize::MAX].map(|iteration| path.history[iteration.min(path.final_iteration())])
    });
    let y = Axis::from_values(grid.objective_name, values);
    let y = Axis { low: y.low.min(y.high - 1.0), ..y }.with_padding(0.08);
    let mut plot = Plot::new(Axis { name: String::new(), ..build_iteration_axis(grid.final_iteration()) }, y);
    let drawing_order =
        (0..grid.paths.len()).filter(|&index| index != selected_index).chain([selected_index]);
    for (index, path) in drawing_order.filter_map(|index| Some((index, grid.paths.get(index)?))) {
        let curve = build_curve(&path.history[..=iteration.min(path.final_iteration())]);
        let (head, color) = (curve[curve.len() - 1], select_color(path, iteration));
        let is_dimmed = color == ColorRole::Plain && index != selected_index;
        plot.add_line(curve, if is_dimmed { ColorRole::Muted } else { color }, Stroke::Solid);
        plot.add_label([head[0], head[1].max(plot.y.low)], name_run(index), color);
    }
    plot
}

fn describe_twins(distance: f64, grid: &RunGrid, iteration: usize) -> String {
    let distance = format_at_scale(distance, distance);
    match &grid.paths[..] {
        [left, right] if iteration >= grid.final_iteration() => format!(
            "Starts {distance} standard deviations apart end {} apart in {}{}.",
            format_gain(
                (left.history[left.final_iteration()] - right.history[right.final_iteration()]).abs()
            ),
            grid.objective_name,
            format_sample_suffix(grid.sample_size)
        ),
        _ => format!("Twins: no two means start more than {distance} standard deviations apart."),
    }
}

impl GridView {
    fn count_panels(&self) -> usize {
        self.grid.value.as_ref().map_or(self.run_count, |grid| grid.paths.len())
    }

    fn open_selected_run(&self, controller: &mut RunController) {
        match self
            .grid
            .value
            .as_ref()
            .and_then(|grid| grid.paths.get(self.selected_index))
            .map(|path| &path.start)
        {
            Some(PathStart::Seeded(start)) => controller.replay_start(*start),
            Some(PathStart::Explicit(_, mixture)) => {
                controller.start_from(StartOrigin::Manual, mixture.clone());
                controller.player.set_playing(false);
            }
            Some(PathStart::Displayed) | None => {}
        }
    }

    fn draw_panels(&mut self, controller: &RunController, area: Rect, surface: &mut Surface) {
        let (Some(grid), iteration) = (&self.grid.value, get_iteration(controller)) else { return };
        let context = PanelContext::capture(controller);
        // The layout whose panels come nearest to three cells across for each one down.
        let score_layout = |column_count: usize| {
            (usize::from(area.width) / column_count)
                .min(3 * usize::from(area.height) / grid.paths.len().div_ceil(column_count))
        };
        self.column_count = (1..=3).rev().max_by_key(|&column_count| score_layout(column_count)).unwrap_or(1);
        let rows = Layout::vertical(vec![Constraint::Fill(1); grid.paths.len().div_ceil(self.column_count)])
            .split(area);
        let columns = Layout::horizontal(vec![Constraint::Fill(1); self.column_count]).spacing(2);
        let panel_areas = rows.iter().flat_map(|&row| columns.split(row).to_vec());
        for ((index, path), mut panel_area) in grid.paths.iter().enumerate().zip(panel_areas) {
            surface.add_click_target(panel_area, ViewAction::SelectItem(index));
            let name = surface.accent(format!("{} {}", name_run(index), context.describe_start(path)));
            let mut title = vec![highlight_if(name, index == self.selected_index)];
            if iteration >= path.final_iteration() {
                title.push(surface.span(format!(" → {}", path.optimum.name()), path.optimum.color()));
            }
            surface.draw_line(take_top(&mut panel_area, 1), 0, title);
            if let Some(plot) = build_panel(&context, path, iteration, panel_area.area() as usize / 2) {
                let [x, y] = [&plot.x, &plot.y].map(|axis| Axis::hidden(axis.low, axis.high));
                surface.draw_plot(panel_area, &Plot { x, y, legend: Vec::new(), ..plot });
            } else if let Some(mixture) = path.list_mixtures(iteration).next_back() {
                draw_thumbnail(controller, mixture, None, panel_area, surface);
            }
        }
    }
}

impl View for GridView {
    fn request_work(&mut self, controller: &RunController) {
        if !controller.config.is_comparable_with_other_starts() || controller.is_finding_twins() {
            self.shows_each_optimum = false;
            return self.grid = AsyncCache::default();
        }
        let (dataset, config, catalog) =
            (controller.dataset.clone(), controller.config.clone(), controller.catalog().clone());
        let source = match controller.get_twins() {
            _ if self.shows_each_optimum => GridSource::Optima(self.run_count),
            Some(twins) => GridSource::Twins(twins.clone()),
            None => GridSource::Seeds(self.run_count),
        };
        let key = (controller.player.run_id, self.run_count, self.shows_each_optimum);
        self.grid.request(key, &controller.jobs, move |context| {
            RunGrid::run(&dataset, &config, &source, &catalog, &context.watch)
        });
        let paths = self.grid.value.iter_mut().flat_map(|grid| &mut grid.paths);
        controller.catalog().refresh_names(paths.map(|path| (path.optimum_index, &mut path.optimum)));
        self.selected_index = self.selected_index.min(self.count_panels() - 1);
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.grid]
    }

    fn min_final_iteration(&self) -> usize {
        self.grid.value.as_ref().map_or(0, RunGrid::final_iteration)
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let mut step = 0;
        match action {
            ViewAction::Move { right, up } => step = right - up * self.column_count as isize,
            ViewAction::Widen(change) => {
                self.run_count =
                    self.run_count.saturating_add_signed(change).clamp(*RUN_COUNTS.start(), *RUN_COUNTS.end())
            }
            ViewAction::CycleMode => {
                self.run_count = [4, 6, 9].into_iter().find(|&count| count > self.run_count).unwrap_or(2)
            }
            ViewAction::ToggleDistinctOptima => self.shows_each_optimum ^= true,
            ViewAction::SelectItem(index) if index != self.selected_index => self.selected_index = index,
            ViewAction::Activate | ViewAction::SelectItem(_) => {
                self.open_selected_run(controller);
                self.selected_index = 0;
                return Response::OpenedRun;
            }
            _ => return Response::Ignored,
        }
        self.selected_index = move_clamped(self.selected_index, step, self.count_panels());
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, area: Rect, surface: &mut Surface) {
        if !controller.config.is_comparable_with_other_starts() {
            return surface
                .draw_placeholder(area, "Other starts would hold other values fixed. F frees them.");
        }
        if controller.is_finding_twins() {
            return surface.draw_placeholder(area, "searching for two close starts with different ends...");
        }
        let Some(grid) = &self.grid.value else {
            return surface.draw_placeholder(area, &self.grid.placeholder_text("running the starts..."));
        };
        let ([main, mut side], iteration) =
            (split_side_panel(area, 0.31, surface), get_iteration(controller));
        let mut table = TextTable::new(&[0, 3]).with_header(["", "objective", "iter"], surface);
        for (index, path) in grid.paths.iter().enumerate() {
            let (reached, color) = (iteration.min(path.final_iteration()), select_color(path, iteration));
            let row = vec![
                highlight_if(surface.accent(name_run(index).to_string()), index == self.selected_index),
                surface.span(format!("{:.2}", path.history[reached]), color),
                surface.muted(reached.to_string()),
                surface.span(
                    if reached == path.final_iteration() { path.optimum.name() } else { String::new() },
                    color,
                ),
            ];
            table.push_clickable(row, ViewAction::SelectItem(index));
        }
        table.draw(take_top(&mut side, table.height() + usize::from(table.height() < 8)), surface);
        surface.draw_plot(side, &build_objective_plot(grid, iteration, self.selected_index));
        self.draw_panels(controller, main, surface);
    }

    fn build_caption(&self, controller: &RunController) -> String {
        let Some(grid) = &self.grid.value else { return String::new() };
        if let Some(twins) = controller.get_twins().filter(|_| !self.shows_each_optimum) {
            return describe_twins(twins.distance, grid, get_iteration(controller));
        }
        if self.shows_each_optimum {
            let sample = format_sample_suffix(grid.sample_size);
            return match grid.paths.len() {
                1 => format!("No start{sample} reaches another optimum. + adds a component."),
                count if count == self.run_count && count < *RUN_COUNTS.end() => {
                    format!("One start for each of {count} optima{sample}. ) shows any more.")
                }
                count => format!("One start for each of {count} optima{sample}. R replays them."),
            };
        }
        let starts =
            format!("{}{}", format_count(grid.paths.len(), "start"), format_sample_suffix(grid.sample_size));
        let finished = grid.paths.iter().filter(|path| get_iteration(controller) >= path.final_iteration());
        let mut optima: Vec<usize> = finished.map(|path| path.optimum.name_index).collect();
        if optima.len() < grid.paths.len() {
            return format!("{starts} in lockstep, with the trail of each mean. {} converged.", optima.len());
        }
        optima.sort_unstable();
        optima.dedup();
        match optima.len() {
            1 if grid.paths[0].optimum.is_ridge => {
                format!("{starts} end on one ridge: the parameters are not identifiable.")
            }
            1 => format!("{starts} all reach the same optimum. r tries others."),
            count => format!("{starts} reach {count} different local optima. O shows a start for each."),
        }
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        let grid = self.grid.value.as_ref()?;
        Some(PanelContext::capture(controller).build_figure(
            grid,
            get_iteration(controller),
            self.selected_index,
        ))
    }

    /// The panels do not show responsibilities, so there are no half steps.
    fn create_animator(&self, controller: &RunController, _: bool) -> Option<Animator> {
        let (context, grid, selected_index) =
            (PanelContext::capture(controller), self.grid.value.clone()?, self.selected_index);
        let last = grid.final_iteration();
        let next_frame =
            |&iteration: &usize| (iteration < last).then(|| find_next_frame(iteration).min(last));
        let iterations: Vec<usize> = std::iter::successors(Some(0), next_frame).collect();
        let animation = Animation::new(iterations.len(), move |index| {
            Ok(context.build_figure(&grid, iterations[index], selected_index))
        });
        Some(Box::new(|_| Ok(animation)))
    }
}
