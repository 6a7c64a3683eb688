//! The objective and its lower bounds (the ELBO) along one line through the parameter space.

use std::sync::Arc;

use crate::em::{Bound, Run, Stop};
use crate::error::Result;
use crate::explorer::state::frame::Frame;
use crate::explorer::state::parameters::{scale_width, set_mean, set_weight};
use crate::figure::{Axis, ReplayFrame};
use crate::mixture::{MixtureParameters, ProductFamily};
use crate::watch::Watch;

const POINT_COUNT: usize = 41;
/// How many recent iterations the staircase shows.
pub const RECENT_ITERATION_COUNT: usize = 6;
/// At convergence the slice is widened until the bound falls by this much, so that the maximum is visible.
/// On the scale of the last step, which is tiny, log L would look like a steep line.
const MIN_CONVERGED_DROP: f64 = 0.5;

/// A line through the parameter space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SliceAxis {
    /// Along the last M-step, or the next one at iteration 0. Position 0 is before it and 1 after.
    Step,
    Mean {
        component: usize,
        column: usize,
    },
    /// A factor on all of a component's standard deviations, labelled by the first column's.
    Width(usize),
    Weight(usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SliceSpec {
    pub axis: SliceAxis,
    /// The base 2 logarithm of the factor on the range.
    pub zoom: i32,
}

/// The ELBO under the responsibilities of one E-step.
pub struct BoundCurve {
    pub iteration: usize,
    pub values: Vec<f64>,
}

pub struct IterationBounds {
    pub iteration: usize,
    /// The ELBO after the M-step that led to this iteration. There is none at iteration 0.
    pub elbo: Option<f64>,
    pub objective: f64,
}

pub struct BoundSlice {
    pub axis: SliceAxis,
    pub iteration: usize,
    pub is_converged: bool,
    pub is_variational: bool,
    pub positions: Vec<f64>,
    /// The objective at each position.
    pub objectives: Vec<f64>,
    /// By ascending iteration, ending with the E-step at the current parameters.
    pub bounds: Vec<BoundCurve>,
    pub current_position: f64,
    pub log_likelihood: f64,
    /// The terms at the current parameters, before and after their E-step.
    pub terms_after_m_step: Option<Bound>,
    pub terms_after_e_step: Bound,
    pub recent_iterations: Vec<IterationBounds>,
}

impl SliceAxis {
    fn get_position(self, family: &ProductFamily, mixture: &MixtureParameters) -> f64 {
        match self {
            Self::Step => 0.0,
            Self::Mean { component, column } => family.compute_moments(mixture, component).mean[column],
            Self::Width(component) => family.compute_moments(mixture, component).deviation(0),
            Self::Weight(component) => mixture.weights[component],
        }
    }

    /// The mixture at `position` on the line through `from`, if that is valid. Only a step uses `to`.
    fn create_mixture(
        self,
        family: &ProductFamily,
        [from, to]: [&MixtureParameters; 2],
        position: f64,
    ) -> Option<MixtureParameters> {
        let mixture = match self {
            Self::Step => family.interpolate_parameters(from, to, position),
            Self::Mean { component, column } => set_mean(family, from, component, column, position),
            Self::Width(component) => {
                scale_width(family, from, component, position / self.get_position(family, from))
            }
            Self::Weight(component) => set_weight(from, component, position),
        };
        // A family clamps a mean that is out of its range.
        let is_clamped = matches!(self, Self::Mean { .. })
            && (self.get_position(family, &mixture) - position).abs() > 1e-9 * position.abs();
        (family.is_valid(&mixture) && !is_clamped).then_some(mixture)
    }
}

impl BoundSlice {
    /// The slice through each of a replay's frames, all over one range that holds every position of the run.
    pub fn compute_replay(frames: &[ReplayFrame], spec: SliceSpec, watch: &Watch) -> Result<Vec<Self>> {
        let get_position = |frame: &ReplayFrame| {
            spec.axis.get_position(frame.run.solver().family(), frame.run.get_parameters())
        };
        let range =
            Axis::from_values("", frames.iter().map(get_position)).with_padding(0.5 * 2f64.powi(spec.zoom));
        let compute = |ReplayFrame { run, previous, .. }: &ReplayFrame| {
            watch.report(format!("computing the bound of iteration {}", run.iteration()));
            let frame = Arc::new(Frame { stop: None, ..Frame::transient(run.clone(), previous.clone()) });
            Self::compute(&[frame], SliceSpec { zoom: 0, ..spec }, Some(&range), watch)
        };
        frames.iter().map(compute).collect()
    }

    /// The slice through the last of `frames`, over `fixed_range` or else around the current step.
    pub fn compute(
        frames: &[Arc<Frame>],
        SliceSpec { axis, zoom }: SliceSpec,
        fixed_range: Option<&Axis>,
        watch: &Watch,
    ) -> Result<Self> {
        let Frame { run, previous, stop, .. } = &*frames[frames.len() - 1];
        let (solver, family, current) = (run.solver(), run.solver().family(), run.get_parameters());
        let next = run.list_stages().pop().map_or_else(|| current.clone(), |stage| stage.parameters);
        let (ends, current_position, mut range) = match (axis, previous) {
            (SliceAxis::Step, Some(previous)) => {
                ([previous.get_parameters(), current], 1.0, Axis::new("", -0.5, 2.7))
            }
            (SliceAxis::Step, None) => ([current, &next], 0.0, Axis::new("", -0.8, 2.4)),
            _ => {
                let position = axis.get_position(family, current);
                let margin = 1e-4 * position.abs().max(1e-6);
                let neighbors = [&next, previous.as_ref().map_or(current, Run::get_parameters)]
                    .map(|mixture| axis.get_position(family, mixture));
                let range = Axis::from_values(
                    "",
                    neighbors.into_iter().chain([position - margin, position + margin]),
                );
                ([current; 2], position, range.with_padding(1.2))
            }
        };
        let create_mixture = |position: f64| axis.create_mixture(family, ends, position);
        let is_converged = matches!(stop, Some(Stop::Converged | Stop::Stationary));
        if is_converged {
            let radius = widen_radius(
                run,
                range.span() / 2.0,
                |offset| create_mixture(current_position + offset),
                watch,
            )?;
            range = Axis::new("", current_position - radius, current_position + radius);
        }
        let range = fixed_range.unwrap_or(&range);
        let zoom_position = |index: usize| {
            current_position
                + 2f64.powi(zoom)
                    * (range.denormalize(index as f64 / (POINT_COUNT - 1) as f64) - current_position)
        };
        let (positions, mixtures): (Vec<f64>, Vec<MixtureParameters>) = (0..POINT_COUNT)
            .map(zoom_position)
            .filter_map(|position| Some((position, create_mixture(position)?)))
            .unzip();

        let earlier =
            frames[frames.len().saturating_sub(2)..].iter().filter_map(|frame| frame.previous.as_ref());
        let runs: Vec<&Run> = earlier.chain([run]).collect();
        let sources: Vec<_> = runs.iter().map(|run| run.get_parameters()).collect();
        // The last column has the terms at the current parameters.
        let terms =
            solver.compute_bounds(&sources, &mixtures.iter().chain([current]).collect::<Vec<_>>(), watch)?;
        let (point_count, last) = (positions.len(), runs.len() - 1);
        let build_curve = |(run, terms): (&&Run, &Vec<Bound>)| BoundCurve {
            iteration: run.iteration(),
            values: terms[..point_count].iter().map(|terms| terms.f).collect(),
        };
        Ok(Self {
            axis,
            iteration: run.iteration(),
            is_converged,
            positions,
            objectives: terms[last][..point_count].iter().map(|terms| terms.target).collect(),
            bounds: runs.iter().zip(&terms).map(build_curve).collect(),
            current_position,
            log_likelihood: run.log_likelihood(),
            is_variational: solver.options.is_variational(),
            terms_after_m_step: previous.as_ref().map(|_| terms[last - 1][point_count]),
            terms_after_e_step: terms[last][point_count],
            recent_iterations: frames
                .iter()
                .map(|frame| IterationBounds::from_frame(frame, watch))
                .collect::<Result<_>>()?,
        })
    }
}

impl IterationBounds {
    fn from_frame(Frame { run, previous, .. }: &Frame, watch: &Watch) -> Result<Self> {
        let terms = previous.as_ref().map(|previous| {
            run.solver().compute_bound(previous.get_parameters(), run.get_parameters(), watch)
        });
        Ok(Self {
            iteration: run.iteration(),
            elbo: terms.transpose()?.map(|terms| terms.f),
            objective: run.objective(),
        })
    }
}

/// The radius at which the bound, taken to be quadratic, has fallen by `MIN_CONVERGED_DROP`, or less if the
/// parameters become invalid first.
fn widen_radius(
    run: &Run,
    radius: f64,
    create_mixture: impl Fn(f64) -> Option<MixtureParameters>,
    watch: &Watch,
) -> Result<f64> {
    let (Some(left), Some(right)) = (create_mixture(-radius), create_mixture(radius)) else {
        return Ok(radius);
    };
    let terms = run
        .solver()
        .compute_bounds(&[run.get_parameters()], &[&left, run.get_parameters(), &right], watch)?
        .remove(0);
    let drop = terms[1].f - (terms[0].f + terms[2].f) / 2.0;
    let widest = radius * (MIN_CONVERGED_DROP / drop).sqrt();
    let mut radii = std::iter::successors(Some(widest), |radius| Some(radius / 2.0))
        .take_while(|wider| wider.is_finite() && *wider > radius);
    Ok(radii.find(|&wider| create_mixture(-wider).and(create_mixture(wider)).is_some()).unwrap_or(radius))
}
