//! One run of EM from one start. Its caller owns the loop.

use std::sync::{Arc, OnceLock};

use super::acceleration::Accelerator;
use super::e_step::Expectation;
use super::options::{Algorithm, Assignment};
use super::precision::Precision;
use super::solver::{EmSolver, Stage};
use super::step_history::{MIN_STEP_COUNT, StepHistory, list_precisions};
use super::stopping::{Stop, Stopping, estimate_remaining_gain};
use super::variational::MIN_ACTIVE_ROWS;
use crate::error::Result;
use crate::mixture::{Mixture, MixtureParameters};
use crate::watch::Watch;

/// The steps that an extrapolation uses.
const MAX_STEP_COUNT: usize = 7;

/// An inexact M-step that lowers the objective is shortened by 4 at most this often.
const MAX_BACKTRACK_COUNT: i32 = 10;

/// A decrease under this is the noise of an ill-conditioned covariance, a tenth of the default tolerance.
const NEGLIGIBLE_DECREASE: f64 = 1e-6;
/// While two components are within this many standard deviations, the default tolerance is multiplied by the factor.
const SADDLE_SEPARATION: f64 = 0.1;
const SADDLE_TOLERANCE_FACTOR: f64 = 1e-3;

/// What an iteration did, judged by the objective as it was computed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StepOutcome {
    /// The objective rose, or changed only by rounding.
    Accepted,
    /// It fell, so the parameters were kept. That cannot happen in exact arithmetic.
    Rejected { decrease: f64 },
    /// It was not finite, so the parameters were kept.
    NonFinite,
}

/// What acceleration has learnt in a run. Unlike the run, it holds no rows.
#[derive(Clone)]
pub(super) struct Acceleration(StepHistory, Accelerator);

/// Parameters with the E-step at them.
struct State {
    parameters: MixtureParameters,
    expectation: Expectation,
    objective: f64,
    summary: OnceLock<Mixture>,
    /// In variational Bayes, where it takes a pass of its own.
    log_likelihood: OnceLock<f64>,
    removal_losses: OnceLock<Vec<f64>>,
}

impl State {
    fn evaluate_at(
        solver: &EmSolver,
        parameters: MixtureParameters,
        precision: Precision,
        watch: &Watch,
    ) -> Result<Self> {
        let (shape, assignment) = (solver.options.shape(), solver.options.algorithm.get_assignment());
        let expectation = solver.data.run_e_step(
            &solver.to_e_step_parameters(&parameters),
            shape,
            assignment,
            precision,
            watch,
        )?;
        let objective = expectation.objective + solver.compute_log_prior(&parameters);
        Ok(Self {
            parameters,
            expectation,
            objective,
            summary: OnceLock::new(),
            log_likelihood: OnceLock::new(),
            removal_losses: OnceLock::new(),
        })
    }
}

/// One run of EM. Each [`step`](Self::step) is an M-step and then the E-step at its result, so the
/// log-likelihood is always that of the current parameters. A clone is a cheap snapshot.
#[derive(Clone)]
pub struct Run {
    solver: EmSolver,
    precision: Precision,
    /// The parameters at iteration 0.
    start: MixtureParameters,
    state: Arc<State>,
    history: Vec<f64>,
    passes: usize,
    outcome: StepOutcome,
    was_extrapolated: bool,
    /// Whether the last steps show a maximum rather than a saddle point. It is tested only near a stop.
    is_confirmed: bool,
    is_on_plateau: bool,
    steps: StepHistory,
    accelerator: Accelerator,
    /// The two at iteration 0, if they were inherited, so that a replay takes the same steps.
    inherited: Option<Acceleration>,
}

impl Run {
    /// A run at iteration 0, from the parameters nearest to `start` that the solver allows.
    #[doc(hidden)]
    pub fn new(solver: &EmSolver, start: &MixtureParameters, watch: &Watch) -> Result<Self> {
        Self::with_precision(solver, start, Precision::Double, watch)
    }

    /// A run in single precision ranks optima and candidates. A reported fit is always in double precision.
    #[doc(hidden)]
    pub fn with_precision(
        solver: &EmSolver,
        start: &MixtureParameters,
        precision: Precision,
        watch: &Watch,
    ) -> Result<Self> {
        let start = solver.data.assign_classes(solver.project_parameters(start));
        let state = State::evaluate_at(solver, start, precision, watch)?;
        let mut run = Self {
            solver: solver.clone(),
            precision,
            start: state.parameters.clone(),
            history: vec![state.objective],
            state: Arc::new(state),
            passes: 1,
            outcome: StepOutcome::Accepted,
            was_extrapolated: false,
            is_confirmed: false,
            is_on_plateau: false,
            steps: StepHistory::default(),
            accelerator: Accelerator::default(),
            inherited: None,
        };
        run.record_step();
        Ok(run)
    }

    /// The same run at iteration 0, in double precision.
    #[doc(hidden)]
    pub fn restart(&self, watch: &Watch) -> Result<Self> {
        let mut run = Self::new(&self.solver, &self.start, watch)?;
        self.inherited.iter().for_each(|inherited| run.adopt_acceleration(inherited.clone()));
        Ok(run)
    }

    /// Does one iteration, even if the run has stopped.
    ///
    /// # Errors
    /// [`Error::Interrupted`](crate::error::Error::Interrupted) if `watch` is cancelled. The run is then as it was.
    pub fn step(&mut self, watch: &Watch) -> Result<()> {
        let (mut accelerator, mut passes, mut next) = (self.accelerator, self.passes, None);
        let (solver, current) = (&self.solver.clone(), self.state.clone());
        let (statistics, precision) = (&current.expectation.statistics, self.precision);
        let mut evaluate = |parameters| {
            passes += 1;
            State::evaluate_at(solver, parameters, precision, watch)
        };
        if solver.options.algorithm == Algorithm::Accelerated
            && let Some(proposal) = accelerator.extrapolate(&self.steps, statistics, &solver.data)
        {
            let state = evaluate(solver.run_m_step(&proposal, self.get_parameters()))?;
            let is_accepted = state.objective > self.objective() + self.get_rounding_error();
            accelerator.record_outcome(is_accepted);
            next = is_accepted.then_some((state, proposal));
        }
        self.was_extrapolated = match next {
            Some((state, proposal)) => {
                self.steps.set_source(&proposal);
                self.accept_or_reject(state);
                true
            }
            None => {
                let mut state = evaluate(
                    self.list_stages()
                        .pop()
                        .map_or_else(|| self.get_parameters().clone(), |stage| stage.parameters),
                )?;
                let is_exact = solver.family().all(|own| own.has_exact_m_step) && statistics.gating.is_none();
                let backtrack_count = if is_exact { 0 } else { MAX_BACKTRACK_COUNT };
                for power in (1..=backtrack_count).map(|exponent| 4f64.powi(exponent)) {
                    if self.classify_step(state.objective) == StepOutcome::Accepted {
                        break;
                    }
                    let damped = solver.damp_statistics(statistics, self.get_parameters(), power - 1.0);
                    state = evaluate(solver.run_m_step(&damped, self.get_parameters()))?;
                    self.steps = StepHistory::default();
                }
                self.accept_or_reject(state);
                false
            }
        };
        (self.accelerator, self.passes) = (accelerator, passes);
        self.record_step();
        Ok(())
    }

    fn classify_step(&self, objective: f64) -> StepOutcome {
        match self.objective() - objective {
            _ if !objective.is_finite() => StepOutcome::NonFinite,
            decrease if decrease > 100.0 * self.get_rounding_error() => StepOutcome::Rejected { decrease },
            _ => StepOutcome::Accepted,
        }
    }

    fn accept_or_reject(&mut self, next: State) {
        self.outcome = self.classify_step(next.objective);
        if self.outcome == StepOutcome::Accepted {
            self.state = Arc::new(next);
        }
        self.history.push(self.objective());
    }

    /// Keeps the history of steps where it is needed, and tests it once the gains suggest a stop.
    fn record_step(&mut self) {
        let EmSolver { options, stopping, data } = &self.solver;
        let is_near_stop = self.get_gain_over(1) < 1e4 * stopping.tolerance;
        if options.algorithm.get_assignment() == Assignment::Hard
            || !(is_near_stop || options.algorithm == Algorithm::Accelerated)
        {
            (self.steps, self.is_confirmed) = (StepHistory::default(), false);
            return;
        }
        let statistics = &self.state.expectation.statistics;
        self.steps.record_step(statistics, |value_count| {
            // With more statistics than cells, as in text, a long history would cost more than the pass.
            let is_cheap = value_count < 2000
                || 20.0 * value_count as f64
                    <= data.len() as f64
                        * data.estimate_cost(statistics.counts.len(), crate::family::Shape::DIAGONAL).per_row;
            if is_cheap { MAX_STEP_COUNT } else { MIN_STEP_COUNT }
        });
        // Inherited steps are of another objective, and cannot confirm a stop alone.
        self.is_confirmed = self.estimate_gain_from_history() < stopping.tolerance
            && self.steps.steps.len().min(self.iteration()) >= MIN_STEP_COUNT
            && self.steps.is_contracting(&list_precisions(statistics));
    }

    /// Steps until the run stops.
    ///
    /// # Errors
    /// [`Error::Interrupted`](crate::error::Error::Interrupted) if `watch` is cancelled. The steps so far are kept.
    pub fn finish(&mut self, watch: &Watch) -> Result<()> {
        while self.stop().is_none() {
            self.step(watch)?;
        }
        Ok(())
    }

    /// Why the run has ended, or `None` if it has further to go.
    pub fn stop(&self) -> Option<Stop> {
        if self.has_failed() {
            Some(Stop::Failed)
        } else if self.is_within_tolerance() {
            Some(if self.has_close_components(1e-10) { Stop::Stationary } else { Stop::Converged })
        } else if self.is_on_plateau {
            Some(Stop::Plateau)
        } else {
            (self.iteration() >= self.solver.stopping.max_iterations).then_some(Stop::MaxIter)
        }
    }

    fn has_failed(&self) -> bool {
        match self.outcome {
            StepOutcome::Accepted => false,
            StepOutcome::Rejected { decrease } => {
                decrease > NEGLIGIBLE_DECREASE.max(1e-10 * self.objective().abs())
            }
            StepOutcome::NonFinite => true,
        }
    }

    /// Two close components are near a saddle point, which EM leaves too slowly for the default tolerance to notice.
    fn is_within_tolerance(&self) -> bool {
        let (gain, Stopping { tolerance, allows_plateau: is_default, .. }) =
            (self.remaining_gain(), self.solver.stopping);
        gain < tolerance
            && (gain < SADDLE_TOLERANCE_FACTOR * tolerance
                || !is_default
                || !self.has_close_components(SADDLE_SEPARATION))
    }

    /// Identical components get identical updates, so their symmetry stops the run whatever the curvature.
    fn has_close_components(&self, max_separation: f64) -> bool {
        let is_occupied = |index: usize| self.get_counts()[index] > 0.0 && !self.is_faded(index);
        let pairs = self.solver.family().list_close_pairs(self.get_parameters(), max_separation);
        !self.solver.data.has_labels() && pairs.into_iter().any(|pair| pair.into_iter().all(is_occupied))
    }

    /// An estimate of how much further the objective will rise; infinite while there is no telling.
    pub fn remaining_gain(&self) -> f64 {
        if self.has_failed() {
            f64::INFINITY
        } else if self.iteration() > 0 && self.get_gain_over(1) <= self.get_rounding_error() {
            0.0
        } else {
            Some(self.estimate_gain_from_history())
                .filter(|&gain| self.is_confirmed || gain >= self.solver.stopping.tolerance)
                .unwrap_or(f64::INFINITY)
        }
    }

    fn estimate_gain_from_history(&self) -> f64 {
        match self.accelerator.max_accepted_length {
            0.0 => estimate_remaining_gain(&self.history),
            // Extrapolations gain unevenly, and a plain step between them sees only a part of the slowest mode.
            length => {
                self.get_gain_over(3)
                    + self.get_gain_over(1) * if self.was_extrapolated { 10.0 } else { length.max(10.0) }
            }
        }
    }

    /// What the last few iterations gained together.
    pub(crate) fn get_gain_over(&self, iterations: usize) -> f64 {
        self.objective() - self.history[self.iteration().saturating_sub(iterations)]
    }

    /// A change in the objective that may be only rounding.
    fn get_rounding_error(&self) -> f64 {
        match self.precision {
            Precision::Double => 4e-15 * (self.objective().abs() + self.solver.data.total_weight),
            Precision::Single => self.solver.estimate_single_error(),
        }
    }

    /// The current parameters.
    pub fn mixture(&self) -> &Mixture {
        self.state.summary.get_or_init(|| self.solver.family().summarize(self.get_parameters()))
    }

    /// The iterations done.
    pub fn iteration(&self) -> usize {
        self.history.len() - 1
    }

    /// The passes over the data so far: one an iteration, one for the start, and one for each discarded proposal.
    pub fn passes(&self) -> usize {
        self.passes
    }

    /// log L of the current parameters, with all constants.
    pub fn log_likelihood(&self) -> f64 {
        let EmSolver { data, options, .. } = &self.solver;
        if !options.is_variational() {
            return self.state.expectation.log_likelihood;
        }
        *get_or_compute(&self.state.log_likelihood, || {
            let (parameters, watch) = (self.get_parameters(), &Watch::default());
            let expectation =
                data.run_e_step(parameters, options.shape(), Assignment::Soft, Precision::Double, watch);
            expectation.map_or(f64::NAN, |own| own.log_likelihood)
        })
    }

    /// The log L that is lost without each component. `compute` takes a pass, so its result is kept.
    pub(crate) fn get_removal_losses(&self, compute: impl FnOnce() -> Vec<f64>) -> &[f64] {
        get_or_compute(&self.state.removal_losses, compute).as_slice()
    }

    /// What this run maximises: log L, changed by labels or hard assignment, plus the log of any prior.
    pub fn objective(&self) -> f64 {
        self.state.objective
    }

    /// The objective at the start and after each iteration.
    pub fn history(&self) -> &[f64] {
        &self.history
    }

    /// The number of free parameters.
    pub fn parameters(&self) -> usize {
        self.solver.count_parameters((0..self.k()).filter(|&index| !self.is_faded(index)).count())
    }

    /// Whether variational Bayes has left a component at its prior.
    pub(crate) fn is_faded(&self, index: usize) -> bool {
        self.solver.options.is_variational() && self.get_counts()[index] < MIN_ACTIVE_ROWS
    }

    /// parameters × ln rows − 2 log L, with subjects in place of the rows that share a component. Lower is better.
    pub fn bic(&self) -> f64 {
        self.parameters() as f64 * self.solver.data.count_observations().ln() - 2.0 * self.log_likelihood()
    }

    #[doc(hidden)]
    pub fn k(&self) -> usize {
        self.get_parameters().k()
    }

    #[doc(hidden)]
    pub fn solver(&self) -> &EmSolver {
        &self.solver
    }

    #[doc(hidden)]
    pub fn get_parameters(&self) -> &MixtureParameters {
        &self.state.parameters
    }

    pub(crate) fn get_expectation(&self) -> &Expectation {
        &self.state.expectation
    }

    /// Nₖ: the expected rows of each component, then of the noise.
    #[doc(hidden)]
    pub fn get_counts(&self) -> &[f64] {
        &self.state.expectation.statistics.counts
    }

    #[doc(hidden)]
    pub fn get_last_outcome(&self) -> StepOutcome {
        self.outcome
    }

    /// The stages of the coming M-step, without doing it. An accelerated run may go beyond the last.
    #[doc(hidden)]
    pub fn list_stages(&self) -> Vec<Stage> {
        self.solver.list_stages(&self.state.expectation.statistics, self.get_parameters())
    }

    pub(super) fn get_acceleration(&self) -> Acceleration {
        Acceleration(self.steps.clone(), self.accelerator)
    }

    /// Takes over the steps of a run that ended at these parameters, on nearly the same objective.
    pub(super) fn inherit_acceleration(&mut self, previous: &Acceleration) {
        let mut steps = self.steps.clone();
        steps.continue_from(&previous.0);
        self.adopt_acceleration(Acceleration(steps, previous.1));
    }

    fn adopt_acceleration(&mut self, inherited: Acceleration) {
        Acceleration(self.steps, self.accelerator) = inherited.clone();
        self.inherited = Some(inherited);
    }

    pub(crate) fn get_precision(&self) -> Precision {
        self.precision
    }

    /// This run if it is in double precision, or else one that is, at iteration 0 from the current parameters.
    #[doc(hidden)]
    pub fn to_double_precision(&self, watch: &Watch) -> Result<Self> {
        match self.precision {
            Precision::Double => Ok(self.clone()),
            Precision::Single => {
                let mut run = Self::new(&self.solver, self.get_parameters(), watch)?;
                run.inherit_acceleration(&self.get_acceleration());
                Ok(run)
            }
        }
    }

    /// Ends the run here, with [`Stop::Plateau`].
    pub(crate) fn stop_on_plateau(&mut self) {
        self.is_on_plateau = true;
    }

    /// Goes on under other limits.
    pub(crate) fn set_stopping(&mut self, stopping: Stopping) {
        self.solver.stopping = stopping;
    }

    /// Frees the history of steps, which a run that is stored need not hold.
    pub(crate) fn clear_step_history(&mut self) {
        self.steps.steps.clear();
    }
}

/// `compute` runs outside the lock: a thread that waits in the pool may take up a task that asks for the same value.
fn get_or_compute<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}
