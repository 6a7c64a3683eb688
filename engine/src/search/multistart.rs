//! The search for the best fit with one K and one covariance type: mixed starts, then moves from the best so far.
//!
//! Its effort follows the evidence and an estimate of cost, never the clock or the number of threads.

use rand::RngExt;

use super::config::SearchConfig;
use super::diagnostics::is_sound;
use super::finish::finish_run;
use super::init::{Init, Initializer};
use super::move_generator::MoveGenerator;
use super::optima::Optima;
use super::result::{SearchOptions, SearchResult, Tally};
use super::trial::{NO_PRUNING, Trial};
use crate::em::{EmSolver, Run};
use crate::error::{Error, Result};
use crate::mixture::MixtureParameters;
use crate::numeric::{create_stream, map_parallel};
use crate::watch::Watch;

/// Moves are tried in parallel batches of at most this many, and a generator serves two such batches.
const MAX_BATCH_SIZE: usize = 12;

/// From this K, a costly search relies on truncated EM and on exchanges.
const MANY_COMPONENTS: usize = 64;

#[derive(Debug, Clone, Copy)]
pub struct SearchBudget {
    pub start_count: usize,
    /// The moves in a row that may fail.
    pub max_failed_moves: usize,
    /// What those failures may cost.
    pub max_cost: f64,
}

impl SearchBudget {
    /// The budget of the default search, times `fraction`.
    pub fn new(solver: &EmSolver, k: usize, fraction: f64) -> Self {
        let (config, data, iteration_cost) =
            (SearchConfig::get(), &solver.data, solver.estimate_iteration_cost(k));
        let cost = (config.budget_iterations * iteration_cost).min(config.budget_cost);
        let max_cost =
            fraction * cost.max(config.max_budget_cost.min(config.min_budget_iterations * iteration_cost));
        let start_count = match data.is_text {
            _ if k == 1 => 1.0,
            true => config.text_starts * fraction,
            // A start takes about 30 iterations, and the starts get about a third of the budget.
            false => {
                let min_count = (config.budget_cost / (5.0 * iteration_cost)).clamp(1.0, 4.0).floor();
                (max_cost / (100.0 * iteration_cost)).max(min_count * fraction)
            }
        };
        // Text is frozen where it starts.
        let allows_moves = k > 1 && !data.is_text && solver.has_exchangeable_components();
        let move_count = if allows_moves {
            config.max_failed_moves[0] + config.max_failed_moves[1] * k as f64
        } else {
            0.0
        };
        Self {
            start_count: start_count.ceil() as usize,
            max_failed_moves: (fraction * move_count).ceil() as usize,
            max_cost,
        }
    }
}

/// A search under way. What it has found stays valid if it is interrupted.
pub struct MultistartSearch {
    initializer: Initializer,
    pub k: usize,
    pub options: SearchOptions,
    pub optima: Optima,
    pub tally: Tally,
    /// The best finished trial, or failing that the highest.
    pub best: Option<Trial>,
}

impl MultistartSearch {
    pub fn new(initializer: Initializer, k: usize, options: &SearchOptions) -> Self {
        Self {
            initializer,
            k,
            options: *options,
            optima: Optima::default(),
            tally: Tally::default(),
            best: None,
        }
    }

    /// A search of more rows that goes on from this one, to which `carried_count` of its starts are carried.
    pub fn continue_on(&self, solver: &EmSolver, carried_count: usize, sampled_rows: Option<usize>) -> Self {
        let tally = Tally { dropped: self.tally.starts - carried_count, sampled_rows, ..self.tally };
        Self { tally, ..Self::new(Initializer::new(solver), self.k, &self.options) }
    }

    fn has_many_components(&self) -> bool {
        self.k >= MANY_COMPONENTS && self.initializer.solver.allows_truncation(self.k)
    }

    /// The objective of the best sound fit so far.
    fn get_min_objective(&self) -> f64 {
        self.best.as_ref().filter(|best| best.is_sound).map_or(NO_PRUNING, |best| best.run.objective())
    }

    /// Records a trial made on behalf of `start_count` starts, and returns whether it is a real improvement.
    pub fn record_trial(&mut self, trial: Trial, start_count: usize) -> bool {
        if trial.is_finished {
            self.optima.record(&trial.run, trial.is_sound, start_count);
        } else {
            self.tally.dropped += start_count;
        }
        let beats_best = |margin: f64| {
            let key = (trial.is_finished, trial.get_rank());
            self.best.as_ref().is_none_or(|best| key > (best.is_finished, best.get_rank().add_margin(margin)))
        };
        let is_improvement = beats_best(SearchConfig::get().same_objective / 2.0);
        if beats_best(0.0) {
            self.best = Some(trial);
        }
        is_improvement
    }

    /// Runs from parameters found elsewhere, each standing for some starts.
    pub fn run_given_starts(&mut self, starts: &[(MixtureParameters, usize)], watch: &Watch) -> Result<()> {
        for (start, start_count) in starts {
            self.record_trial(
                Trial::run_from(&self.initializer.solver, start, self.get_min_objective(), watch)?,
                *start_count,
            );
        }
        watch.check()
    }

    pub fn run_search(&mut self, budget: SearchBudget, watch: &Watch) -> Result<()> {
        self.run_starts(budget, watch)?;
        self.run_moves(budget, watch)
    }

    fn run_starts(&mut self, budget: SearchBudget, watch: &Watch) -> Result<()> {
        let (mut cost, end) = (0.0, self.tally.starts + budget.start_count);
        // Only k-means starts many components narrow enough for truncated EM.
        let init = self.options.init.or(self.has_many_components().then_some(Init::KMeans));
        while self.tally.starts < end {
            // While they are cheap, starts run to their ends, so that the count of each optimum is fair.
            let min_objective =
                if cost < budget.max_cost / 4.0 { NO_PRUNING } else { self.get_min_objective() };
            let batch = self.tally.starts..end.min(self.tally.starts + self.tally.starts.clamp(2, 16));
            let run_trial = |index| {
                let start = self.initializer.get_start(init, self.options.seed, index);
                Trial::run_from(
                    &self.initializer.solver,
                    &self.initializer.create_parameters(self.k, start, watch)?,
                    min_objective,
                    watch,
                )
            };
            let trials: Vec<Result<Trial>> = map_parallel(batch, run_trial);
            for trial in trials.into_iter().flatten() {
                cost += trial.estimate_cost();
                self.tally.starts += 1;
                self.record_trial(trial, 1);
            }
            self.report_progress(watch)?;
        }
        Ok(())
    }

    fn run_moves(&mut self, budget: SearchBudget, watch: &Watch) -> Result<()> {
        let (mut failure_count, mut cost, mut generator_age) = (0, 0.0, usize::MAX);
        let (mut generator, mut cost_of_small_gains) = (None, 0.0);
        // Where every start agreed, there is less reason to expect a better optimum.
        while failure_count < budget.max_failed_moves / if self.optima.all().len() == 1 { 2 } else { 1 }
            && cost < budget.max_cost
            && cost + cost_of_small_gains < SearchConfig::get().small_gain_budgets * budget.max_cost
        {
            let Some(best) = &self.best else { break };
            let earlier_objective = best.run.objective();
            let rng = &mut create_stream(self.options.seed, 1 << 32 | self.tally.moves as u64);
            if generator_age >= 2 * MAX_BATCH_SIZE {
                // Its responsibilities are as large as the next one's.
                drop(generator.take());
                let fresh = MoveGenerator::new(&best.run, rng);
                let splits = fresh.fit_splits(if failure_count == 0 { 0 } else { rng.random() }, watch)?;
                cost += fresh.estimate_cost();
                (generator, generator_age) = (Some((fresh, splits)), 0);
            }
            let Some((generator, splits)) = &generator else { break };
            let (min_objective, seed) = (self.get_min_objective(), rng.random());
            let run_trial = |attempt: usize| {
                let proposal = generator
                    .propose_move(splits, attempt, &mut create_stream(seed, attempt as u64), watch)
                    .ok()??;
                Trial::run_from(&self.initializer.solver, &proposal, min_objective, watch).ok()
            };
            // Improvements come in runs, and only one of a batch is kept, so batches grow only with failure.
            let batch_size =
                if self.has_many_components() { 1 } else { failure_count.clamp(2, MAX_BATCH_SIZE) };

            let trials: Vec<Option<Trial>> =
                map_parallel(failure_count..failure_count + batch_size, run_trial);
            (failure_count, generator_age) = (failure_count + batch_size, generator_age + batch_size);
            self.tally.moves += batch_size;
            let mut is_improved = false;
            for trial in trials.into_iter().flatten() {
                cost += trial.estimate_cost();
                is_improved |= trial.is_finished && self.record_trial(trial, 0);
            }
            if is_improved {
                let penalty = self.initializer.solver.compute_component_penalty(self.k);
                let gain = self.best.as_ref().map_or(0.0, |best| best.run.objective() - earlier_objective);
                let is_small = gain < penalty / 2.0 * (self.k as f64 / 100.0).max(1.0);
                cost_of_small_gains = if is_small { cost_of_small_gains + cost } else { 0.0 };
                self.tally.improvements += 1;
                (failure_count, cost, generator_age) = (0, 0.0, usize::MAX);
            }
            self.report_progress(watch)?;
        }
        Ok(())
    }

    fn report_progress(&self, watch: &Watch) -> Result<()> {
        let (Tally { starts, moves, .. }, k) = (self.tally, self.k);
        let best = self.best.as_ref().map_or(f64::NAN, |best| best.run.log_likelihood());
        let row_count = self.initializer.solver.data.total_weight;
        watch.report(format!(
            "K={k}: {starts} starts, {moves} moves, best log L {best:.2} on {row_count:.0} rows"
        ));
        watch.check()
    }

    /// Takes the winner to the real tolerance. Should it degenerate on the way, the next best replaces it.
    fn finish_best(&mut self, watch: &Watch) -> Result<()> {
        let solver = &self.initializer.solver;
        while let (Some(best), Some(index)) = (&mut self.best, self.optima.find_best_index()) {
            finish_run(&mut best.run, solver, watch)?;
            let was_sound = std::mem::replace(&mut best.is_sound, is_sound(&best.run, watch)?);
            let index = self.optima.supersede(index, &best.run, best.is_sound);
            let Some(next) =
                self.optima.find_best_index().filter(|&next| was_sound && !best.is_sound && next != index)
            else {
                break;
            };
            let next = &self.optima.all()[next];
            (best.run, best.is_sound) = (Run::new(solver, &next.parameters, watch)?, next.sound);
        }
        Ok(())
    }

    /// The result, finished unless the search was interrupted.
    pub fn finish(mut self, watch: &Watch) -> Result<SearchResult> {
        let is_interrupted = watch.check().and_then(|()| self.finish_best(watch)).is_err();
        let run = self.best.ok_or(Error::Interrupted)?.run.to_double_precision(&Watch::default())?;
        Ok(SearchResult {
            is_interrupted,
            optima: self.optima.to_ranked(),
            tally: self.tally,
            ..SearchResult::from_run(run)
        })
    }
}
