//! A run replayed from its start, as the frames of an animation.

use super::history::name_objective;
use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use crate::em::{Assignment, Run, Stop};
use crate::error::Result;
use crate::figure::{Animation, ColorRole, Figure};
use crate::mixture::Model;
use crate::watch::Watch;

/// Every iteration up to this one has a frame. After it the gap grows by one every `GAP_GROWTH_PERIOD` iterations,
/// so 1,000 iterations take about 175 frames.
const LAST_DENSE_ITERATION: usize = 100;
const GAP_GROWTH_PERIOD: usize = 16;

/// The iteration of the frame after the one at `iteration`.
pub fn find_next_frame(iteration: usize) -> usize {
    iteration + 1 + iteration.saturating_sub(LAST_DENSE_ITERATION) / GAP_GROWTH_PERIOD
}

/// A run as one frame shows it.
pub struct ReplayFrame {
    pub run: Run,
    /// The run one iteration earlier, whose responsibilities led to these parameters.
    pub previous: Option<Run>,
    /// Whether the E-step at these parameters is done. Otherwise the frame is halfway through an iteration.
    pub is_after_e_step: bool,
}

/// Steps `run` until `is_finished`. With `has_half_steps`, an iteration has a frame for its M-step and another
/// for the E-step that follows.
pub fn replay_run(
    mut run: Run,
    is_finished: impl Fn(&Run) -> bool,
    has_half_steps: bool,
    watch: &Watch,
) -> Result<Vec<ReplayFrame>> {
    let (mut frames, mut previous, mut next_iteration) = (Vec::new(), None, 0);
    loop {
        if run.iteration() >= next_iteration || is_finished(&run) {
            for &is_after_e_step in &[false, true][usize::from(!has_half_steps)..] {
                frames.push(ReplayFrame {
                    run: run.clone(),
                    previous: Option::clone(&previous),
                    is_after_e_step,
                });
            }
            next_iteration = find_next_frame(run.iteration());
        }
        if is_finished(&run) {
            return Ok(frames);
        }
        watch.report(format!("replaying iteration {}", run.iteration() + 1));
        previous = Some(run.clone());
        run.step(watch)?;
    }
}

impl ReplayFrame {
    /// Where the frame is in the run, as in `iteration 3, E-step`. Iteration 1 is the first E-step and M-step.
    pub fn describe_position(&self, has_half_steps: bool) -> String {
        match (self.run.iteration(), has_half_steps, self.is_after_e_step) {
            (0, true, false) => "the start".to_owned(),
            (iteration, true, false) => format!("iteration {iteration}, M-step"),
            (iteration, true, true) => format!("iteration {}, E-step", iteration + 1),
            (iteration, false, _) => format!("iteration {iteration}"),
        }
    }

    /// What has just happened, for a viewer who has not read about EM.
    pub fn build_caption(&self, has_half_steps: bool) -> String {
        let gain = self.previous.as_ref().map(|previous| self.run.objective() - previous.objective());
        match (gain, self.run.stop()) {
            (Some(_), Some(Stop::Converged)) if self.is_after_e_step => {
                "Converged: another iteration would change almost nothing. Another start may end elsewhere."
                    .to_owned()
            }
            _ if has_half_steps && self.is_after_e_step => {
                "E-step: each row is divided among the components, by how likely each makes it.".to_owned()
            }
            (None, _) => "The start: a guess, which each iteration improves.".to_owned(),
            (Some(gain), _) => {
                let action = if has_half_steps {
                    "M-step: each component is fitted to its part of the rows"
                } else {
                    "The rows are divided (E-step), and each component is fitted to its part (M-step)"
                };
                format!("{action}. Gain: {gain:.3}")
            }
        }
    }
}

impl PlotData {
    /// The frames on fixed `axes`. `create_model` numbers a run's components as the rest of the output does.
    pub fn animate_run(
        self,
        frames: Vec<ReplayFrame>,
        axes: Option<[usize; 2]>,
        create_model: impl Fn(&Run) -> Model + Send + Sync + 'static,
    ) -> Animation {
        let has_half_steps = frames.iter().any(|frame| !frame.is_after_e_step);
        Animation::new(frames.len(), move |index| {
            let ReplayFrame { run, previous, is_after_e_step } = &frames[index];
            let (model, previous_model) = (create_model(run), previous.as_ref().map(&create_model));
            let judge = if *is_after_e_step { Some(&model) } else { previous_model.as_ref() };
            let hard = run.solver().options.algorithm.get_assignment() == Assignment::Hard;
            let mut figure =
                self.figure(&PlotOptions { judge, axes, hard, ..self.create_plot_options(&model) });
            // The weights change, and a legend that wrapped differently would move the axes.
            let names = model.list_cluster_names();
            for (color, name) in &mut figure.legend {
                if let ColorRole::Series(group) = *color {
                    name.clone_from(&names[group]);
                }
            }
            let position = frames[index].describe_position(has_half_steps);
            let title = format!("{}: {position}, {} {:.2}", self.name, name_objective(run), run.objective());
            Ok(Figure { title, caption: frames[index].build_caption(has_half_steps), ..figure })
        })
    }
}
