//! With more components than the rows support, the likelihood is nearly flat. EM then takes hundreds of passes to
//! shrink the spare components onto chance clusters of a few rows, which fits new rows no better.

use super::move_generator::{MoveGenerator, count_sampled_rows};
use crate::em::{EmSolver, Run};
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::numeric::create_stream;
use crate::watch::Watch;

pub struct PlateauDetector<'a> {
    solver: &'a EmSolver,
    is_enabled: bool,
}

impl<'a> PlateauDetector<'a> {
    pub fn new(solver: &'a EmSolver, is_enabled: bool) -> Self {
        Self { solver, is_enabled }
    }

    /// Whether each half of the last `iteration_count` iterations of `run` gained little, the second not much less than
    /// the first, and a component is not worth its penalty. `run` may be truncated.
    pub fn detect_plateau(&mut self, run: &Run, iteration_count: usize, watch: &Watch) -> Result<bool> {
        let (solver, parameters) = (self.solver, run.get_parameters());
        if !self.is_enabled || parameters.k() == 1 {
            return Ok(false);
        }
        let penalty = solver.compute_component_penalty(parameters.k());
        let later_gain = run.get_gain_over(iteration_count / 2);
        let earlier_gain = run.get_gain_over(iteration_count) - later_gain;
        if earlier_gain.max(later_gain) < penalty / 4.0 && later_gain > earlier_gain / 5.0 {
            // The merges are tested once: if every component is needed now, it is later too.
            self.is_enabled = false;
            let evaluate = |solver: &EmSolver, parameters: &MixtureParameters| {
                Run::with_precision(solver, parameters, solver.get_lowest_precision(), watch)
            };
            let (objective, rng) = (evaluate(solver, parameters)?.objective(), &mut create_stream(0, 10));
            // A generator on all the rows would also seek the worst-fitted ones, which a merge does not need.
            let sample =
                solver.with_data(solver.data.subsample(count_sampled_rows(solver, parameters.k()), rng));
            for merged in MoveGenerator::new(&evaluate(&sample, parameters)?, rng).propose_merges() {
                if objective - evaluate(solver, &merged)?.objective() < penalty {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
