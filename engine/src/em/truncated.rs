//! Truncated EM: with many components, a row has responsibility for only a few, and a pass can skip the rest.
//!
//! Such a pass gives a lower bound on log L, which EM raises as it does log L itself (Lücke and Forster, 2019).

use super::neighbourhoods::Truncation;
use super::precision::Precision;
use super::run::{Acceleration, Run};
use super::solver::EmSolver;
use super::stopping::Stop;
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::watch::Watch;

/// With fewer components, or a cheaper pass, the lists save less than they cost.
const MIN_COMPONENTS: usize = 16;
const MIN_PASS_COST: f64 = 4e6;

/// The lists are renewed once the passes over them have cost this many exact ones.
const PASSES_PER_RENEWAL: f64 = 8.0;

/// A component that no row lists keeps the weight of this many rows, since EM never raises a weight of 0.
const MIN_WEIGHT_ROWS: f64 = 1e-3;

/// Why truncated EM ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RoundsEnd {
    Converged,
    /// By its cost, its caller or another stop.
    Stopped,
    /// It was interrupted, its precision was too low, or the rows were near too many components. Exact EM has the work still to do.
    Unfinished,
}

/// Truncated EM from one start, in rounds that each have new lists.
pub struct TruncatedRun {
    solver: EmSolver,
    parameters: MixtureParameters,
    /// Of the last round.
    acceleration: Option<Acceleration>,
    /// In estimated nanoseconds.
    pub cost: f64,
    pub pass_count: usize,
}

impl EmSolver {
    /// Whether [`TruncatedRun`] applies, and is likely to save time.
    pub fn allows_truncation(&self, k: usize) -> bool {
        k >= MIN_COMPONENTS
            && self.estimate_iteration_cost(k) >= MIN_PASS_COST
            && self.has_plain_e_step()
            && self.family().all(|properties| properties.has_covariance_type)
            && self.data.row_costs[0].missing_per_row == 0.0
    }
}

impl TruncatedRun {
    pub fn new(solver: &EmSolver, start: &MixtureParameters) -> Self {
        let parameters = solver.project_parameters(start);
        Self { solver: solver.clone(), parameters, acceleration: None, cost: 0.0, pass_count: 0 }
    }

    /// Runs rounds until one stops, or all have cost as much as the solver's iterations. `is_done` can end them
    /// sooner, given the run of each round that used all its passes.
    ///
    /// Only an interruption before the end of the first round is an error.
    pub fn run_rounds(
        &mut self,
        truncation: Truncation,
        precision: Precision,
        is_done: &mut dyn FnMut(&Run) -> Result<bool>,
        watch: &Watch,
    ) -> Result<RoundsEnd> {
        let pass_cost = self.solver.estimate_iteration_cost(self.parameters.k());
        let max_cost = self.solver.stopping.max_iterations as f64 * pass_cost;
        let mut run_until_end = || {
            let mut exact_count = 0;
            loop {
                let Some(solver) = self.list_candidates(truncation, watch)? else {
                    if exact_count == truncation.get_max_exact_iterations() {
                        return Ok(RoundsEnd::Unfinished);
                    }
                    exact_count += 1;
                    self.run_round(&self.solver.clone(), precision, 2, watch)?;
                    continue;
                };
                let speedup = pass_cost / solver.estimate_iteration_cost(self.parameters.k());
                let max_passes = (PASSES_PER_RENEWAL * speedup) as usize;
                let run = self.run_round(&solver, precision, max_passes, watch)?;
                if run.stop() == Some(Stop::Failed) && precision == Precision::Single {
                    return Ok(RoundsEnd::Unfinished);
                }
                let is_over_budget = self.cost > max_cost;
                if run.stop() == Some(Stop::Converged) && !is_over_budget {
                    return Ok(RoundsEnd::Converged);
                }
                if run.stop().is_some() || is_over_budget || run.passes() >= max_passes && is_done(&run)? {
                    return Ok(RoundsEnd::Stopped);
                }
            }
        };
        run_until_end().or_else(|error| if self.cost > 0.0 { Ok(RoundsEnd::Unfinished) } else { Err(error) })
    }

    /// The solver on rows in cells with new lists, unless those are too long.
    fn list_candidates(&self, truncation: Truncation, watch: &Watch) -> Result<Option<EmSolver>> {
        let (solver, precision) = (&self.solver, self.solver.get_lowest_precision());
        let data = solver.data.list_neighbours(
            &self.parameters,
            solver.options.shape(),
            truncation,
            precision,
            watch,
        )?;
        Ok(data.map(|data| solver.with_data(data)))
    }

    fn run_round(
        &mut self,
        solver: &EmSolver,
        precision: Precision,
        max_passes: usize,
        watch: &Watch,
    ) -> Result<Run> {
        let mut run = Run::with_precision(solver, &self.parameters, precision, watch)?;
        self.acceleration.take().into_iter().for_each(|previous| run.inherit_acceleration(&previous));
        // Components that move far outgrow their lists, which shows as gains that are small beside the first.
        let is_stale =
            |run: &Run| run.iteration() > 1 && run.get_gain_over(1) < 1e-4 * run.get_gain_over(usize::MAX);
        while run.stop().is_none() && run.passes() < max_passes && !is_stale(&run) {
            run.step(watch)?;
        }
        let listing_cost = self.solver.estimate_iteration_cost(run.k()) / 2.0;
        self.cost += listing_cost + run.passes() as f64 * solver.estimate_iteration_cost(run.k());
        self.pass_count += run.passes();
        self.parameters = run.get_parameters().clone();
        let min_weight = MIN_WEIGHT_ROWS / solver.data.total_weight;
        self.parameters.weights.iter_mut().for_each(|weight| *weight = weight.max(min_weight));
        self.acceleration = Some(run.get_acceleration());
        Ok(run)
    }

    /// EM without truncation at iteration 0, from where the rounds ended. It cannot be interrupted, so that their work is kept.
    pub fn to_untruncated_run(&self, precision: Precision) -> Result<Run> {
        let start = self.parameters.clone().normalize_weights(1.0);
        Run::with_precision(&self.solver, &start, precision, &Watch::default())
    }

    /// The same in double precision, with the acceleration of the last round.
    pub fn continue_exactly(&self) -> Result<Run> {
        let mut run = self.to_untruncated_run(Precision::Double)?;
        self.acceleration.iter().for_each(|previous| run.inherit_acceleration(previous));
        Ok(run)
    }
}
