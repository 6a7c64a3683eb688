//! The search for one K on data of any size: search a sample, carry the best few fits up to all the rows, and
//! there look for a group too rare for the sample to have held.

use super::config::SearchConfig;
use super::init::Initializer;
use super::move_generator::MoveGenerator;
use super::multistart::{MultistartSearch, SearchBudget};
use super::result::{SearchOptions, SearchResult};
use super::starts::find_best_start;
use super::trial::{NO_PRUNING, Trial};
use crate::em::{EmSolver, Run};
use crate::error::{Error, Result};
use crate::numeric::create_stream;
use crate::watch::Watch;

/// The best fit with `k` components of the solver's covariance type. If `watch` is cancelled, the best so far.
pub fn find_best_fit(
    solver: &EmSolver,
    k: usize,
    options: &SearchOptions,
    watch: &Watch,
) -> Result<SearchResult> {
    if let Some(count) = options.starts.or((k == 1 && !solver.options.has_noise).then_some(1)) {
        let result = find_best_start(&Initializer::new(solver), k, count, options, watch)?;
        return Ok(if options.starts.is_some() {
            result
        } else {
            SearchResult { inits: Vec::new(), ..result }
        });
    }
    let schedule = SubsampleSchedule::new(solver, k, options.seed);
    let mut search = MultistartSearch::new(Initializer::new(schedule.get_first()), k, options);
    // An interruption shows again at the finish.
    _ = search.run_search(SearchBudget::new(schedule.get_first(), k, 1.0), watch);
    for level in 0..schedule.get_later().len() {
        search = schedule.carry_search(search, level, watch)?;
    }
    search.finish(watch)
}

/// The sizes of the ever larger samples that lead to all the rows. A small table has none.
pub fn list_sample_sizes(solver: &EmSolver, k: usize) -> Vec<usize> {
    let config = SearchConfig::get();
    let rows_per_component = 10 * (solver.count_axes().max(1) + 10);
    let min_rows_per_component = if config.has_wide_rows(solver) { 200 } else { 0 };
    let min_rows = config.count_search_rows(solver).max(k * rows_per_component.max(min_rows_per_component));
    // A level is worth its runs only if it has at most 60%, or else 25%, of the rows.
    let levels = [(min_rows, 60), (10 * min_rows, 25)].into_iter();
    levels.filter(|(size, percent)| 100 * size < percent * solver.data.len()).map(|(size, _)| size).collect()
}

/// A solver for each of those samples, and then one for all the rows.
struct SubsampleSchedule(Vec<EmSolver>);

impl SubsampleSchedule {
    fn new(solver: &EmSolver, k: usize, seed: u64) -> Self {
        let sample = |size: usize| {
            solver.with_data(solver.data.subsample(size, &mut create_stream(seed, size as u64)))
        };
        Self(list_sample_sizes(solver, k).into_iter().map(sample).chain([solver.clone()]).collect())
    }

    fn get_first(&self) -> &EmSolver {
        &self.0[0]
    }

    fn get_later(&self) -> &[EmSolver] {
        &self.0[1..]
    }

    /// The size of the sample that is searched, unless that is all the rows.
    fn get_sampled_rows(&self) -> Option<usize> {
        (self.0.len() > 1).then(|| self.get_first().data.total_weight as usize)
    }

    /// Takes a search to the level at this index of [`Self::get_later`].
    fn carry_search(
        &self,
        mut search: MultistartSearch,
        level: usize,
        watch: &Watch,
    ) -> Result<MultistartSearch> {
        let (config, solver, k) = (SearchConfig::get(), &self.get_later()[level], search.k);
        let is_last = level + 1 == self.get_later().len();
        let is_expensive = solver.estimate_iteration_cost(k) > config.max_searched_iteration_cost;
        watch.report(format!("K={k}: refining on {:.0} rows", solver.data.total_weight));
        let best = search.best.take().ok_or(Error::Interrupted)?;
        // An optimum that the smaller sample already rejects beyond doubt is not worth a pass.
        let min_objective = best.run.objective() - 10.0 * (best.run.parameters() as f64).sqrt();
        let optima = search.optima.to_ranked().into_iter().take(
            if is_expensive && (level > 0 || solver.estimate_iteration_cost(k) > config.trial_cost) {
                1
            } else {
                config.carried_optima
            },
        );
        let carried: Vec<_> = optima
            .filter(|own| own.sound == best.is_sound && own.objective > min_objective)
            .map(|own| (own.parameters, own.starts))
            .collect();

        let mut next =
            search.continue_on(solver, carried.iter().map(|(_, count)| count).sum(), self.get_sampled_rows());
        let max_failed_moves = SearchBudget::new(solver, k, 1.0).max_failed_moves.min(12);
        _ = next.run_given_starts(&carried, watch).and_then(|()| {
            if !is_last || !is_expensive {
                next.run_search(
                    SearchBudget { start_count: 0, max_failed_moves, max_cost: config.budget_cost / 2.0 },
                    watch,
                )?;
            }
            // A group that is worth a component of a costly fit has rows in a sample of a tenth.
            let is_well_sampled = is_expensive && 10 * self.get_first().data.len() >= solver.data.len();
            if is_last && max_failed_moves > 0 && !is_well_sampled {
                find_rare_groups(&mut next, watch)
            } else {
                Ok(())
            }
        });
        if next.best.is_none() {
            // Interrupted: the best so far is still reported on these rows.
            let run = Run::new(solver, best.run.get_parameters(), &Watch::default())?;
            next.best = Some(Trial::judge(run, false, watch));
        }
        Ok(next)
    }
}

/// Swaps the least needed component for one on the worst-fitted rows, for as long as that pays.
fn find_rare_groups(search: &mut MultistartSearch, watch: &Watch) -> Result<()> {
    for round in 0.. {
        let Some(best) = &search.best else { break };
        let (solver, rng) = (best.run.solver(), &mut create_stream(search.options.seed, 2 << 32 | round));
        let generator = MoveGenerator::new(&best.run, rng);
        let insertion = generator.find_insertion(128, rng, watch)?;
        let Some(group) = insertion.filter(|group| group.gain > solver.data.total_weight.ln()) else { break };
        let run_merge = |start| Ok(Trial::run_from(&generator.solver, &start, NO_PRUNING, watch)?.run);
        let merged = generator.propose_merges().into_iter().map(run_merge).collect::<Result<Vec<Run>>>()?;
        let Some(rest) = merged.into_iter().max_by(|a, b| a.objective().total_cmp(&b.objective())) else {
            break;
        };
        // The sample says what the removed component was worth, to within its own noise.
        let loss = Run::new(&generator.solver, &generator.parameters, watch)?.objective() - rest.objective();
        if (loss - rest.parameters() as f64) * generator.total_weight / generator.solver.data.total_weight
            > 3.0 * group.gain
        {
            break;
        }
        let trial = Trial::run_from(
            solver,
            &rest.get_parameters().concatenate(&[group.components]),
            best.run.objective(),
            watch,
        )?;
        search.tally.moves += 1;
        if !(trial.is_finished && search.record_trial(trial, 0)) {
            break;
        }
        search.tally.improvements += 1;
    }
    watch.check()
}
