//! A trial: a run that is pruned once it plainly cannot reach the objective that it has to beat, and ended once it stays spurious.

use super::config::SearchConfig;
use super::diagnostics::is_sound;
use super::optima::Rank;
use crate::em::{EmSolver, Precision, RoundsEnd, Run, Stop, Stopping, TruncatedRun, Truncation};
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::watch::Watch;

/// The `min_objective` of a trial that is never pruned.
pub const NO_PRUNING: f64 = f64::NEG_INFINITY;

const ROWS_PER_KEPT_PARAMETER: usize = 100;

/// A run, as far as a trial took it.
#[derive(Clone)]
pub struct Trial {
    pub run: Run,
    /// False if it was pruned or interrupted.
    pub is_finished: bool,
    /// Judged only for a finished run.
    pub is_sound: bool,
    /// The estimated nanoseconds of the EM before the run: truncated, or in single precision.
    pub earlier_cost: f64,
}

impl Trial {
    /// Only an interruption before the first pass is an error.
    pub fn run_from(
        solver: &EmSolver,
        start: &MixtureParameters,
        min_objective: f64,
        watch: &Watch,
    ) -> Result<Self> {
        let solver = solver.with_stopping(get_trial_stopping(solver, start.k()));
        if !solver.allows_truncation(start.k()) {
            let run = Run::with_precision(&solver, start, solver.choose_precision(), watch)?;
            return Ok(Self::resume(run, min_objective, watch));
        }
        let tolerance = solver.stopping.tolerance.max(SearchConfig::get().trial_tolerance * start.k() as f64);
        let coarse_solver = solver.with_stopping(Stopping { tolerance, ..solver.stopping });
        let (precision, min_round_gain) =
            (coarse_solver.choose_precision(), solver.compute_component_penalty(start.k()) / 2.0);
        let mut truncated = TruncatedRun::new(&coarse_solver, start);
        let is_done = &mut |round: &Run| Ok(round.get_gain_over(usize::MAX) < min_round_gain);
        let end = truncated.run_rounds(Truncation::Coarse, precision, is_done, watch)?;
        let mut run = truncated.to_untruncated_run(precision)?;
        run.set_stopping(solver.stopping);
        // What truncation leaves to gain is too little to reorder optima, so only the winner goes on exactly.
        let trial = if end != RoundsEnd::Unfinished {
            Self::judge(run, true, watch)
        } else {
            Self::resume(run, min_objective, watch)
        };
        Ok(Self { earlier_cost: trial.earlier_cost + truncated.cost, ..trial })
    }

    pub fn resume(mut run: Run, min_objective: f64, watch: &Watch) -> Self {
        let SearchConfig {
            lookahead_iterations: lookahead,
            spurious_trial_cost,
            min_spurious_iterations,
            ..
        } = *SearchConfig::get();
        let is_pruned = |run: &Run| {
            run.iteration() >= 3 && run.objective() + run.get_gain_over(2) / 2.0 * lookahead < min_objective
        };
        let affordable_iterations = spurious_trial_cost / run.solver().estimate_iteration_cost(run.k());
        let (mut next_check, mut spurious_count) = (
            run.iteration().saturating_add((affordable_iterations as usize).max(min_spurious_iterations)),
            0,
        );
        while run.stop().is_none() && spurious_count < 2 && !is_pruned(&run) && run.step(watch).is_ok() {
            if run.iteration() == next_check {
                spurious_count =
                    if matches!(is_sound(&run, watch), Ok(false)) { spurious_count + 1 } else { 0 };
                next_check *= 2;
            }
        }
        // The steps spare a winner some passes, and are kept where they are small beside the rows.
        if run.get_precision() == Precision::Double
            || ROWS_PER_KEPT_PARAMETER * run.parameters() > run.solver().data.len()
        {
            run.clear_step_history();
        }
        let has_ended = run.stop().is_some();
        if spurious_count == 2 {
            return Self { run, is_finished: true, is_sound: false, earlier_cost: 0.0 };
        }
        // Only a failure in double precision says something about the fit.
        if run.stop() == Some(Stop::Failed)
            && run.get_precision() == Precision::Single
            && let Ok(retry) = run.to_double_precision(watch)
        {
            let earlier_cost = run.passes() as f64 * run.solver().estimate_iteration_cost(run.k());
            return Self { earlier_cost, ..Self::resume(retry, min_objective, watch) };
        }
        Self::judge(run, has_ended, watch)
    }

    pub fn judge(run: Run, has_ended: bool, watch: &Watch) -> Self {
        let verdict = has_ended.then(|| is_sound(&run, watch).ok()).flatten();
        Self { run, is_finished: verdict.is_some(), is_sound: verdict == Some(true), earlier_cost: 0.0 }
    }

    pub fn get_rank(&self) -> Rank {
        Rank::new(self.is_sound, self.run.objective())
    }

    pub fn estimate_cost(&self) -> f64 {
        self.earlier_cost
            + (self.run.passes() + 2) as f64 * self.run.solver().estimate_iteration_cost(self.run.k())
    }
}

fn get_trial_stopping(solver: &EmSolver, k: usize) -> Stopping {
    let SearchConfig { trial_tolerance, trial_cost, min_trial_iterations, search_rows, .. } =
        *SearchConfig::get();
    let affordable_iterations =
        ((trial_cost / solver.estimate_iteration_cost(k)) as usize).max(min_trial_iterations);
    let tolerance = trial_tolerance * (solver.data.total_weight / (2 * search_rows) as f64).max(1.0);
    Stopping::new(
        solver.stopping.tolerance.max(tolerance),
        solver.stopping.max_iterations.min(affordable_iterations),
    )
}
