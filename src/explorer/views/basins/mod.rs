//! The Basins view: a map of starts, each colored by the optimum that EM reaches from it.

mod regions;
mod surface_map;

use ratatui::layout::Rect;

use super::view::{Response, View};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::model_config::SearchCacheKey;
use crate::explorer::state::run_config::StartOrigin;
use crate::explorer::state::tasks::basins::{BasinSurvey, CellOutcome, MapSpec};
use crate::explorer::state::tasks::plane::Plane;
use crate::explorer::terminal::Mouse;
use crate::explorer::widgets::format::{format_at_scale, format_sample_suffix};
use crate::explorer::widgets::layout::split_side_panel;
use crate::explorer::widgets::surface::Surface;
use crate::figure::{ColorRole, Figure, Mark, Plot, Point, Viewport};
use crate::mixture::MixtureParameters;
use crate::search::{Grid, Start};
use crate::text::format_count;

/// A larger screen gets larger cells rather than more of them.
const MAX_GRID_SIZE: [usize; 2] = [300, 180];
/// More rows would hide the basins behind them.
const MAX_DRAWN_ROW_COUNT: usize = 150;

pub struct BasinsView {
    basins: AsyncCache<MapSpec, BasinSurvey>,
    objectives: AsyncCache<MapSpec, Grid<f64>>,
    spec: Option<MapSpec>,
    /// The id of the run that was opened from this map, and the map's base, which that run does not change.
    opened_run: Option<(u64, MixtureParameters)>,
    /// The base when the run starts from a fit, whose components are too narrow to be moved usefully.
    seeded_base: AsyncCache<(SearchCacheKey, Start), MixtureParameters>,
    shows_objective: bool,
    /// The visible range of each axis, as fractions of its extent.
    crop: [[f64; 2]; 2],
    /// As fractions of the map, from the bottom left.
    cursor: Point,
    viewport: Option<Viewport>,
    starts_per_cell: [usize; 2],
}

impl Default for BasinsView {
    fn default() -> Self {
        Self {
            basins: AsyncCache::default(),
            objectives: AsyncCache::default(),
            spec: None,
            opened_run: None,
            seeded_base: AsyncCache::default(),
            shows_objective: false,
            crop: [[0.0, 1.0]; 2],
            cursor: [0.3, 0.7],
            viewport: None,
            starts_per_cell: [1, 2],
        }
    }
}

impl BasinsView {
    /// `None` until the run exists and the view has been laid out.
    fn build_spec(&self, controller: &RunController) -> Option<MapSpec> {
        let base = match &self.opened_run {
            Some((run_id, base)) if *run_id == controller.player.run_id => base,
            _ if controller.config.starts_from_fit() => self.seeded_base.value.as_ref()?,
            _ => controller.player.frames().first()?.run.get_parameters(),
        };
        let area = self.viewport.as_ref().map(|viewport| viewport.area).filter(|area| !area.is_empty())?;
        let size = [(0, area.width), (1, area.height)].map(|(axis, cell_count)| {
            (self.starts_per_cell[axis] * usize::from(cell_count)).min(MAX_GRID_SIZE[axis])
        });
        let plane = Plane::from_controller(controller).ok()?.crop(self.crop);
        Some(MapSpec { key: controller.cache_key(), plane, base: base.clone(), size })
    }

    /// The map, unless it is left over from another specification.
    fn current_map(&self) -> Option<(&MapSpec, &BasinSurvey)> {
        self.spec.as_ref().filter(|spec| self.basins.has_key(spec)).zip(self.basins.value.as_ref())
    }

    fn find_cursor_outcome(&self) -> Option<CellOutcome> {
        let (spec, survey) = self.current_map()?;
        let locate = |fraction: f64, count: usize| ((fraction * count as f64) as usize).min(count - 1);
        survey
            .find_outcome([locate(self.cursor[0], spec.size[0]), locate(1.0 - self.cursor[1], spec.size[1])])
    }

    /// Scales the visible ranges about the cursor.
    fn zoom(&mut self, step: isize) {
        for ([low, high], cursor) in self.crop.iter_mut().zip(&mut self.cursor) {
            let center = *low + *cursor * (*high - *low);
            let span = (2f64.powi(step as i32) * (*high - *low)).clamp(1e-6, 1.0);
            *low = (center - span / 2.0).clamp(0.0, 1.0 - span);
            (*high, *cursor) = (*low + span, (center - *low) / span);
        }
    }

    fn build_plot(&self, controller: &RunController, plane: &Plane) -> Plot {
        let [x, y] = plane.projections.clone().map(|direction| direction.axis);
        let mut plot = Plot::new(x, y);
        if self.shows_objective {
            plot.marks.extend(self.objectives.value.as_ref().map(surface_map::build_raster));
            surface_map::add_path(&mut plot, plane, &controller.player);
        } else if let Some(survey) = &self.basins.value {
            regions::add_regions(&mut plot, plane, survey);
            let rows = plane.locate_rows(&controller.dataset.plot_data, MAX_DRAWN_ROW_COUNT);
            plot.legend.extend((!rows.is_empty()).then(|| (ColorRole::Plain, "data".to_owned())));
            plot.marks.push(Mark::Points(rows.into_iter().map(|row| (row, ColorRole::Plain)).collect()));
        }
        plot
    }
}

impl View for BasinsView {
    fn request_work(&mut self, controller: &RunController) {
        if controller.config.starts_from_fit() {
            let (dataset, config, start) =
                (controller.dataset.clone(), controller.config.model.clone(), controller.config.seeded_start);
            let create_base = move |context: &crate::explorer::jobs::JobContext<_>| {
                dataset.create_seeded_mixture(&config, start, &context.watch)
            };
            self.seeded_base.request((controller.cache_key(), start), &controller.jobs, create_base);
        }
        if let Some(survey) = &mut self.basins.value {
            controller.catalog().refresh_names(survey.optima.iter_mut().enumerate());
        }
        self.spec = self.build_spec(controller);
        let (Some(mut spec), dataset) = (self.spec.clone(), controller.dataset.clone()) else { return };
        if !self.shows_objective {
            let catalog = controller.catalog().clone();
            self.basins.request(spec.clone(), &controller.jobs, move |context| {
                spec.map_basins(&dataset, &catalog, context)
            });
        } else if let Some(frame) = controller.player.current_frame() {
            spec.base = frame.run.get_parameters().clone();
            self.objectives.request_when_idle(spec.clone(), &controller.jobs, move |context| {
                spec.map_objective(&dataset, &context.watch)
            });
        }
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.basins, &mut self.objectives, &mut self.seeded_base]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let (Some(spec), Some(viewport)) = (&self.spec, &self.viewport) else { return Response::Ignored };
        match action {
            ViewAction::Move { right, up } => {
                let steps = [
                    right as f64 / f64::from(viewport.area.width),
                    up as f64 / f64::from(viewport.area.height),
                ];
                self.cursor = [0, 1].map(|index| (self.cursor[index] + steps[index]).clamp(0.001, 0.999));
            }
            ViewAction::Widen(step) => self.zoom(step),
            ViewAction::CycleMode => self.shows_objective ^= true,
            ViewAction::SelectItem(optimum) => {
                let cell = self.current_map().and_then(|(_, survey)| survey.find_interior_cell(optimum));
                self.cursor = cell.map_or(self.cursor, |cell| {
                    spec.plane.normalize(spec.plane.locate_cell(cell, spec.size))
                });
            }
            ViewAction::Activate => {
                let start = match self.find_cursor_outcome() {
                    Some(outcome) => spec.create_start(outcome.cell),
                    None => spec.plane.create_mixture(&spec.base, spec.plane.denormalize(self.cursor)),
                };
                controller.start_from(StartOrigin::BasinMap, start);
                controller.player.set_playing(self.shows_objective);
                self.opened_run = Some((controller.player.run_id, spec.base.clone()));
                return if self.shows_objective { Response::Handled } else { Response::OpenedRun };
            }
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn handle_mouse(&mut self, mouse: Mouse, _: &mut RunController) -> Response {
        match (mouse, &self.spec, &self.viewport) {
            (Mouse::Wheel(notches), ..) => self.zoom(notches),
            (Mouse::Press(position) | Mouse::Drag(position), Some(spec), Some(viewport)) => {
                self.cursor =
                    viewport.point(position).map_or(self.cursor, |point| spec.plane.normalize(point));
            }
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, area: Rect, surface: &mut Surface) {
        let plane = match Plane::from_controller(controller) {
            Ok(plane) => plane.crop(self.crop),
            Err(reason) => return surface.draw_placeholder(area, reason),
        };
        let [main, side] = split_side_panel(area, 0.33, surface);
        let mut plot = self.build_plot(controller, &plane);
        plot.marks.push(Mark::Badge(plane.denormalize(self.cursor), "+".into(), ColorRole::Plain));
        self.viewport = Some(surface.draw_plot(main, &plot));
        self.starts_per_cell = if surface.cell_size.is_some() { [2, 4] } else { [1, 2] };
        match (self.current_map().zip(self.find_cursor_outcome()), &self.objectives.value) {
            (_, Some(objectives)) if self.shows_objective => {
                surface_map::draw_scale(objectives, side, surface)
            }
            (Some(((spec, survey), outcome)), _) if !self.shows_objective => {
                regions::draw_side_panel(controller, spec, survey, outcome, side, surface);
            }
            _ => surface.draw_placeholder(side, &self.basins.placeholder_text("mapping...")),
        }
    }

    fn build_caption(&self, _: &RunController) -> String {
        if self.shows_objective {
            return "The objective as these two vary and the rest stay. Enter runs from the cursor."
                .to_owned();
        }
        let Some(((spec, survey), outcome)) = self.current_map().zip(self.find_cursor_outcome()) else {
            return String::new();
        };
        let point = spec.plane.locate_cell(outcome.cell, spec.size);
        let [x, y] = [0, 1]
            .map(|index| format_at_scale(point[index], spec.plane.projections[index].axis.span() / 10.0));
        let (name, iterations) =
            (survey.optima[outcome.optimum].name(), format_count(outcome.iteration_count, "iteration"));
        format!(
            "From ({x}, {y}) it reaches {name} in {iterations}{}.",
            format_sample_suffix(survey.sample_size)
        )
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        let mut plot = self.build_plot(controller, &self.spec.as_ref()?.plane);
        if self.shows_objective {
            return Some(controller.build_titled_figure("the objective's surface", vec![plot]));
        }
        plot.legend = regions::build_legend(self.basins.value.as_ref()?);
        Some(controller.build_titled_figure("basins of attraction", vec![plot]))
    }
}
