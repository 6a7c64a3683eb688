//! The Bound view: the E-step raises the ELBO until it touches log L, and the M-step moves to its maximum.

use ratatui::layout::Rect;

use super::view::{Response, View};
use crate::em::Bound;
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::export::{Animator, create_replay_animator};
use crate::explorer::state::parameters::format_component_number;
use crate::explorer::state::player::{FrameId, Phase};
use crate::explorer::state::tasks::bound::{BoundSlice, RECENT_ITERATION_COUNT, SliceAxis, SliceSpec};
use crate::explorer::widgets::format::format_gain;
use crate::explorer::widgets::layout::{split_side_panel, take_top};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::table::TextTable;
use crate::figure::{Animation, Axis, ColorRole, Figure, Mark, Marker, Plot, PlotData, Point, Stroke, Ticks};
use crate::mixture::Model;

const OBJECTIVE_COLOR: ColorRole = ColorRole::Series(0);
const BOUND_COLOR: ColorRole = ColorRole::Series(1);
const OLD_BOUND_COLOR: ColorRole = ColorRole::Muted;

#[derive(Default)]
pub struct BoundView {
    slice: AsyncCache<(FrameId, SliceSpec), BoundSlice>,
    axis_index: usize,
    zoom: i32,
}

/// The lines through the parameter space that are available for the selected component.
fn list_axes(controller: &RunController) -> Vec<SliceAxis> {
    let (dataset, model, component) =
        (&controller.dataset, &controller.config.model, controller.display.active_component());
    let column = controller
        .display
        .axes
        .map(|[x, _]| x)
        .filter(|&x| x < dataset.template.columns().len())
        .unwrap_or(0);
    // A regression's mean moves only in its response.
    let column = dataset.template.response().map_or(column, |_| dataset.family().count_entries() - 1);
    let mean = (!dataset.plot_data.projections.is_empty()).then_some(SliceAxis::Mean { component, column });
    let width = (dataset.has_dispersion() && dataset.template.response().is_none())
        .then_some(SliceAxis::Width(component));
    // A chain's weights are no parameters.
    let weight = (model.component_count > 1 && !dataset.family().spec.unit.is_markov)
        .then_some(SliceAxis::Weight(component));
    [Some(SliceAxis::Step), mean, width, weight].into_iter().flatten().collect()
}

/// Whether the E-step at the slice's parameters has been displayed.
fn is_after_e_step(controller: &RunController, slice: &BoundSlice) -> bool {
    let player = &controller.player;
    slice.is_converged
        || (player.phase != Phase::AfterMStep
            && player.frame_id().is_some_and(|id| id.iteration == slice.iteration))
}

fn select_terms(slice: &BoundSlice, is_after_e_step: bool) -> Option<Bound> {
    if is_after_e_step { Some(slice.terms_after_e_step) } else { slice.terms_after_m_step }
}

/// What a prior or labels add to log L, with rounding error as zero.
fn compute_extra_term(slice: &BoundSlice) -> f64 {
    let difference = slice.terms_after_e_step.target - slice.log_likelihood;
    if difference.abs() > 1e-9 * slice.log_likelihood.abs() { difference } else { 0.0 }
}

fn name_target(slice: &BoundSlice) -> &'static str {
    if slice.is_variational {
        "max F"
    } else if compute_extra_term(slice) == 0.0 {
        "log L"
    } else {
        "objective"
    }
}

/// An axis for objectives, and the offset to subtract from them: small differences are easier to read from zero.
fn build_value_axis(name: &str, values: impl Iterator<Item = f64>, current: f64) -> (Axis, f64) {
    let axis = Axis::from_values(name, values.map(|value| value - current)).with_padding(0.08);
    if axis.span() < (1e-9 * current.abs()).max(0.5) {
        (Axis { name: format!("{name}, from now"), ..axis }, current)
    } else {
        (Axis::new(name, axis.low + current, axis.high + current), 0.0)
    }
}

/// `fixed_y` replaces the axis that suits this slice alone.
fn build_slice_plot(
    plot_data: &PlotData,
    model: Option<&Model>,
    slice: &BoundSlice,
    is_after_e_step: bool,
    fixed_y: Option<&Axis>,
) -> Plot {
    let name_column =
        |column: usize| plot_data.projections.get(column).map_or("", |direction| &direction.axis.name);
    let x_name = match slice.axis {
        SliceAxis::Step if slice.is_converged => "multiples of the last M-step".to_owned(),
        SliceAxis::Step => "along the M-step: 0 before it, 1 after".to_owned(),
        SliceAxis::Mean { component, column } => {
            format!("mean {} of {}", format_component_number(model, component), name_column(column))
        }
        SliceAxis::Width(component) => {
            format!("standard deviation {} of {}", format_component_number(model, component), name_column(0))
        }
        SliceAxis::Weight(component) => format!("weight {}", format_component_number(model, component)),
    };
    let current = slice.terms_after_e_step.target;
    // The scale is the same for both half steps, so that only the bound moves between them.
    let high = slice.objectives.iter().copied().fold(current, f64::max);
    let mut low = slice.objectives.iter().copied().fold(current, f64::min);
    if slice.is_converged {
        low = slice.bounds.last().into_iter().flat_map(|curve| &curve.values).copied().fold(low, f64::min);
    } else if slice.axis == SliceAxis::Step {
        let step_start = slice
            .recent_iterations
            .iter()
            .rev()
            .take(2)
            .map(|bounds| bounds.objective)
            .fold(current, f64::min);
        low = low.max(step_start - 0.6 * (high - step_start));
    }
    let values = [high, low, slice.terms_after_m_step.map_or(current, |terms| terms.f)];
    let (y, offset) =
        fixed_y.map_or_else(|| build_value_axis("", values.into_iter(), current), |y| (y.clone(), 0.0));
    let y = Axis { name: if offset == 0.0 { String::new() } else { "from now".to_owned() }, ..y };
    let mut plot = Plot::new(Axis::from_values(x_name, slice.positions.iter().copied()), y);
    let locate = |values: &[f64]| -> Vec<Point> {
        slice.positions.iter().zip(values).map(|(&x, y)| [x, y - offset]).collect()
    };

    plot.legend.push((OBJECTIVE_COLOR, name_target(slice).into()));
    let mut bounds = slice.bounds.iter().rev().skip(usize::from(!is_after_e_step));
    let (bound, old_bound) = (bounds.next(), bounds.next().filter(|_| !slice.is_converged));
    if let Some(curve) = old_bound {
        plot.add_line(locate(&curve.values), OLD_BOUND_COLOR, Stroke::Solid);
    }
    let bound = bound.zip(select_terms(slice, is_after_e_step));
    if let Some((curve, terms)) = bound {
        let gap = [terms.f, current].map(|value| [slice.current_position, value - offset]);
        plot.add_line(gap, ColorRole::Plain, Stroke::Solid);
        plot.add_line(locate(&curve.values), BOUND_COLOR, Stroke::Solid);
        plot.legend.push((BOUND_COLOR, format!("bound {}", curve.iteration + 1)));
    }
    plot.legend.extend(old_bound.map(|_| (OLD_BOUND_COLOR, "old bound".to_owned())));
    plot.add_line(locate(&slice.objectives), OBJECTIVE_COLOR, Stroke::Solid);
    if let Some((curve, terms)) = bound {
        // A cell has one color, so where the two curves coincide they alternate.
        for stretch in locate(&curve.values).chunks(2).step_by(2) {
            plot.add_line(stretch.iter().copied(), BOUND_COLOR, Stroke::Solid);
        }
        plot.marks.push(Mark::Markers(
            vec![[slice.current_position, terms.f - offset]],
            Marker::Circle,
            BOUND_COLOR,
        ));
    }
    plot.marks.push(Mark::Markers(
        vec![[slice.current_position, current - offset]],
        Marker::Circle,
        ColorRole::Plain,
    ));
    plot
}

/// The ELBO after each half step, as a staircase under the objective.
fn build_staircase_plot(slice: &BoundSlice, is_after_e_step: bool) -> Plot {
    let recent = &slice.recent_iterations;
    let (y, offset) = build_value_axis(
        "ELBO by half step",
        recent.iter().map(|bounds| bounds.objective),
        slice.terms_after_e_step.target,
    );
    let first = recent.first().map_or(0, |bounds| bounds.iteration) as f64;
    let x = Axis::new("", first, (slice.iteration as f64 + 0.5).max(first + 3.0))
        .with_padding(0.02)
        .with_ticks(Ticks::Whole);
    let mut plot = Plot::new(x, y);
    // Each value is a tread half an iteration wide: the M-step's before the iteration's tick, the E-step's after.
    let mut treads: Vec<(f64, f64)> = recent
        .iter()
        .flat_map(|bounds| {
            let iteration = bounds.iteration as f64;
            bounds.elbo.map(|elbo| (iteration - 0.5, elbo)).into_iter().chain([(iteration, bounds.objective)])
        })
        .collect();
    treads.truncate(treads.len() - usize::from(!is_after_e_step));
    let staircase = treads
        .into_iter()
        .flat_map(|(start, value)| [[start, value - offset], [start + 0.5, value - offset]]);
    plot.add_line(staircase, BOUND_COLOR, Stroke::Solid);
    plot
}

impl View for BoundView {
    fn request_work(&mut self, controller: &RunController) {
        let (Some(frame_id), axes) = (controller.player.frame_id(), list_axes(controller)) else { return };
        let (spec, frames) = (
            SliceSpec { axis: axes[self.axis_index % axes.len()], zoom: self.zoom },
            controller.player.frames(),
        );
        let frames = frames[frames.len().saturating_sub(RECENT_ITERATION_COUNT)..].to_vec();
        self.slice.request_when_idle((frame_id, spec), &controller.jobs, move |context| {
            BoundSlice::compute(&frames, spec, None, &context.watch)
        });
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.slice]
    }

    fn handle_action(&mut self, action: ViewAction, _: &mut RunController) -> Response {
        match action {
            ViewAction::CycleMode => self.axis_index += 1,
            ViewAction::Widen(step) => self.zoom = (self.zoom + step as i32).clamp(-4, 16),
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, area: Rect, surface: &mut Surface) {
        let Some(slice) = &self.slice.value else {
            return surface.draw_placeholder(area, &self.slice.placeholder_text("computing the bound..."));
        };
        let [main, mut side] = split_side_panel(area, 0.37, surface);
        surface.draw_plot(
            main,
            &build_slice_plot(
                &controller.dataset.plot_data,
                controller.displayed_model().as_ref(),
                slice,
                is_after_e_step(controller, slice),
                None,
            ),
        );
        let is_after_e_step = is_after_e_step(controller, slice);
        let terms = select_terms(slice, is_after_e_step);
        let given = compute_extra_term(slice);
        let given_name = if controller.dataset.has_prior() { "log prior" } else { "labels" };
        let mut rows = [
            ("  Q", terms.map(|terms| terms.q), "expected", ColorRole::Plain),
            ("+ H", terms.map(|terms| terms.h), "entropy", ColorRole::Plain),
            ("= F", terms.map(|terms| terms.f), "the ELBO", BOUND_COLOR),
            ("+ KL", terms.map(|terms| terms.kl.max(0.0)), "the gap", ColorRole::Plain),
            ("= log L", Some(slice.log_likelihood), "", OBJECTIVE_COLOR),
            ("  +", Some(given), given_name, OBJECTIVE_COLOR),
        ];
        if slice.is_variational {
            // Q includes −KL(posterior ‖ prior), so F is the complete ELBO, and log L is no bound on it.
            rows[0].2 = "with prior";
            rows[4] = ("= max F", Some(slice.terms_after_e_step.target), "", OBJECTIVE_COLOR);
            rows[5] = ("log L", Some(slice.log_likelihood), "at the mean", ColorRole::Muted);
        }
        let mut table = TextTable::new(&[0, 2]);
        for (name, value, meaning, color) in rows.into_iter().take(if given == 0.0 { 5 } else { 6 }) {
            let value = value.map_or_else(|| "-".to_owned(), |value| format!("{value:.2}"));
            table.push(vec![surface.span(name, color), surface.span(value, color), surface.muted(meaning)]);
        }
        table.draw(take_top(&mut side, table.height() + usize::from(area.height >= 16)), surface);
        surface.draw_plot(side, &build_staircase_plot(slice, is_after_e_step));
    }

    fn build_caption(&self, controller: &RunController) -> String {
        let Some(slice) = &self.slice.value else { return String::new() };
        let (target, gap) = (name_target(slice), slice.terms_after_e_step.kl);
        match (is_after_e_step(controller, slice), slice.terms_after_m_step) {
            (true, _) if gap > 1e-6 && controller.config.model.has_hard_assignment() => {
                format!("Hard E-step: the bound rises, but a gap of {} stays.", format_gain(gap))
            }
            _ if slice.is_converged => {
                format!("Converged: the bound touches {target} at its own maximum, so both are level.")
            }
            (true, Some(terms)) => format!(
                "E-step: the bound rises by {} and touches {target}. The gap is 0.",
                format_gain(terms.kl)
            ),
            (true, None) => format!("E-step: Jensen's inequality gives a bound that touches {target} here."),
            (false, Some(terms)) => {
                let previous =
                    slice.recent_iterations.iter().find(|bounds| bounds.iteration + 1 == slice.iteration);
                let gain = previous.map_or_else(String::new, |bounds| {
                    format!(" by {}", format_gain(terms.f - bounds.objective))
                });
                format!(
                    "M-step: the parameters raise the bound{gain}, and {target} is {} above it.",
                    format_gain(terms.kl)
                )
            }
            (false, None) => "There is no bound until the first E-step. Press e.".to_owned(),
        }
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        let slice = self.slice.value.as_ref()?;
        let subject = format!("the bound at iteration {}", slice.iteration);
        Some(controller.build_titled_figure(
            &subject,
            vec![build_slice_plot(
                &controller.dataset.plot_data,
                controller.displayed_model().as_ref(),
                slice,
                is_after_e_step(controller, slice),
                None,
            )],
        ))
    }

    fn create_animator(&self, controller: &RunController, has_half_steps: bool) -> Option<Animator> {
        // The line along a step differs at every iteration, so the next axis stands in for it.
        let axes = list_axes(controller);
        let spec = SliceSpec { axis: *axes.get((self.axis_index % axes.len()).max(1))?, zoom: self.zoom };
        let (dataset, model) = (controller.dataset.clone(), controller.displayed_model());
        create_replay_animator(controller, has_half_steps, move |frames, watch| {
            let slices = BoundSlice::compute_replay(&frames, spec, watch)?;
            let peaks = slices.iter().map(|slice| slice.objectives.iter().copied().fold(f64::MIN, f64::max));
            let y = Axis::from_values("", peaks.chain(frames.iter().map(|frame| frame.run.objective())))
                .with_padding(0.15);
            Ok(Animation::new(frames.len(), move |index| {
                let plot = build_slice_plot(
                    &dataset.plot_data,
                    model.as_ref(),
                    &slices[index],
                    frames[index].is_after_e_step,
                    Some(&y),
                );
                let position = frames[index].describe_position(has_half_steps);
                let title = format!("{}: the bound, {position}", dataset.table().name);
                let caption = "Each E-step makes the bound touch the curve, and each M-step climbs to the top of the bound.";
                Ok(Figure { caption: caption.to_owned(), ..Figure::new(title, vec![plot]) })
            }))
        })
    }
}
