//! The run at one iteration, with everything about it that is too expensive to compute while drawing.

use super::parameters::estimate_size_bytes;
use crate::em::{Algorithm, Part, Run, Stop};
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::search::{ComponentDiagnostic, diagnose_components};
use crate::watch::Watch;

/// Q costs a pass, which is skipped above this many nanoseconds so that a step is not slowed down.
const MAX_Q_COST: f64 = 1e6;

pub struct Frame {
    pub run: Run,
    /// The run one iteration earlier, whose responsibilities led to these parameters.
    pub previous: Option<Run>,
    pub stop: Option<Stop>,
    /// Empty until the run has stopped, since finding them costs passes.
    pub diagnostics: Vec<ComponentDiagnostic>,
    /// The increase of Q in the M-step that led here. Not computed while playing.
    pub q_gain: Option<f64>,
    /// Under ECM, every conditional step of the next M-step but the last. Not computed while playing.
    pub conditional_steps: Vec<ConditionalStep>,
}

/// The parameters after one block of an ECM step.
pub struct ConditionalStep {
    pub part: Part,
    pub mixture: MixtureParameters,
    /// The increase of Q since the E-step.
    pub q_gain: Option<f64>,
}

impl Frame {
    /// A frame that playback passes through.
    pub fn transient(run: Run, previous: Option<Run>) -> Self {
        Self {
            stop: run.stop(),
            run,
            previous,
            diagnostics: Vec::new(),
            q_gain: None,
            conditional_steps: Vec::new(),
        }
    }

    /// A frame that playback rests at.
    pub fn analyze(run: Run, previous: Option<Run>, stop: Option<Stop>, watch: &Watch) -> Result<Self> {
        let solver = run.solver();
        let compute_q_gain = |source: &MixtureParameters, target: &MixtureParameters| {
            let is_affordable = solver.estimate_iteration_cost(run.k()) <= MAX_Q_COST;
            let bounds =
                is_affordable.then(|| solver.compute_bounds(&[source], &[source, target], watch)).transpose();
            bounds.map(|bounds| bounds.map(|bounds| bounds[0][1].q - bounds[0][0].q))
        };
        let mut stages =
            if solver.options.algorithm == Algorithm::Ecm { run.list_stages() } else { Vec::new() };
        stages.pop();
        let conditional_steps = stages.into_iter().map(|stage| {
            let q_gain = compute_q_gain(run.get_parameters(), &stage.parameters)?;
            Ok(ConditionalStep { part: stage.parts[0], q_gain, mixture: stage.parameters })
        });
        Ok(Self {
            conditional_steps: conditional_steps.collect::<Result<_>>()?,
            diagnostics: if stop.is_some() { diagnose_components(&run, watch)? } else { Vec::new() },
            q_gain: previous.as_ref().map_or(Ok(None), |previous| {
                compute_q_gain(previous.get_parameters(), run.get_parameters())
            })?,
            stop,
            ..Self::transient(run, previous)
        })
    }

    pub fn is_degenerate(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| matches!(diagnostic, ComponentDiagnostic::Degenerate(_)))
    }

    pub fn tolerance(&self) -> f64 {
        self.run.solver().stopping.tolerance
    }

    /// An estimate of the memory that the frame holds.
    pub fn size_bytes(&self) -> usize {
        4 * estimate_size_bytes(self.run.solver().family(), self.run.k()) + 16 * self.run.history().len()
    }
}

/// Whether a run can take no further step, even by hand.
pub fn is_exhausted(run: &Run) -> bool {
    matches!(run.stop(), Some(Stop::MaxIter | Stop::Failed))
}
