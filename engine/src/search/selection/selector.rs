//! The order in which candidates are fitted and searched.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::promotion::promote_candidates;
use super::ranks::{find_best_of_kind, fit_deferred_shapes, search_ranks};
use super::space::SelectionSpace;
use super::table::{CandidateTable, Key};
use crate::em::{EmSolver, Run};
use crate::error::{Error, Result};
use crate::family::Shape;
use crate::mixture::MixtureParameters;
use crate::numeric::{create_stream, map_parallel};
use crate::search::candidate::Candidate;
use crate::search::config::SearchConfig;
use crate::search::init::Initializer;
use crate::search::move_generator::MoveGenerator;
use crate::search::multistart::{MultistartSearch, SearchBudget};
use crate::search::result::{SearchOptions, SearchResult};
use crate::search::schedule::SubsampleSchedule;
use crate::search::starts::find_best_start;
use crate::search::trial::{NO_PRUNING, Trial};
use crate::watch::Watch;

/// The best model in `space`. `listener` hears of each candidate on the searched rows as it improves.
/// If `watch` is cancelled, the best so far.
pub fn select_model(
    solver: &EmSolver,
    space: &SelectionSpace,
    options: &SearchOptions,
    watch: &Watch,
    listener: &(dyn Fn(&Candidate) + Sync),
) -> Result<SearchResult> {
    if let Some(count) = options.starts {
        return select_by_plain_starts(
            CandidateTable::new(solver, space, listener),
            space,
            count,
            options,
            watch,
        );
    }
    let schedule = SubsampleSchedule::new(solver, *space.ks.end(), options.seed);
    let table = CandidateTable::new(schedule.get_first(), space, listener);
    let mut selector = ModelSelector {
        table,
        initializer: Initializer::new(schedule.get_first()),
        searches: BTreeMap::new(),
        space,
        options,
        watch,
    };
    // An interruption shows again at the finish.
    _ = selector.scout_each_k().and_then(|()| selector.refine_top_candidates());
    let ModelSelector { mut table, mut searches, .. } = selector;
    for level in schedule.get_later() {
        table = promote_candidates(&table, level, space, options.seed, watch)?;
    }
    _ = fit_deferred_shapes(&mut table, space, watch);

    let mut finished_keys = BTreeSet::new();
    // A leader can collapse on its way to convergence, and the next then replaces it.
    loop {
        let (k, shape) = table.find_leader().ok_or(Error::Interrupted)?;
        let winner = Trial::resume(table.entries[&(k, shape)].run.clone(), NO_PRUNING, watch);
        let fresh = || MultistartSearch::new(Initializer::new(&solver.with_shape(shape)), k, options);
        let mut search = searches.remove(&(k, shape)).unwrap_or_else(fresh);
        let mut starts = 0;
        if !schedule.get_later().is_empty() {
            // The starts that found the sample's best speak for the fit that grew out of it.
            starts = search.optima.to_ranked().first().map_or(0, |best| best.starts);
            search = search.continue_on(&solver.with_shape(shape), starts, schedule.get_sampled_rows());
        }
        search.record_trial(winner, starts);
        let result = search.finish(watch)?;
        table.entries.remove(&(k, shape));
        table.record_run(result.run.clone(), &Watch::default())?;
        if result.is_interrupted
            || table.find_leader() == Some((k, shape))
            || !finished_keys.insert((k, shape))
        {
            return Ok(with_candidates(result, &table));
        }
    }
}

fn with_candidates(result: SearchResult, table: &CandidateTable) -> SearchResult {
    let winner = (result.run.k(), result.run.solver().options.shape());
    let mut ranking = table.rank_keys();
    ranking.sort_by_key(|&key| key != winner);
    SearchResult {
        candidates: ranking.iter().map(|key| table.entries[key].candidate.clone()).collect(),
        ..result
    }
}

/// Whether `k` is worth fitting, given how the smaller ones did.
fn is_worth_fitting(table: &CandidateTable, space: &SelectionSpace, k: usize) -> bool {
    let best = table.find_leader().map_or(k, |(best, _)| best);
    let is_open = space.max_k > *space.ks.end();
    let is_expensive = is_open
        && (table.solver.data.is_text
            || table.solver.estimate_iteration_cost(k) > 10.0 * SearchConfig::get().skipped_iteration_cost);
    let is_common = matches!(table.find_leader(), Some((_, Shape::CommonFactor(_))));
    k <= if is_common { *space.ks.end() } else { space.max_k }
        && (k <= best + SearchConfig::get().k_lookahead - usize::from(is_expensive)
            || (k <= *space.ks.end() && !is_expensive))
}

fn select_by_plain_starts(
    mut table: CandidateTable,
    space: &SelectionSpace,
    count: usize,
    options: &SearchOptions,
    watch: &Watch,
) -> Result<SearchResult> {
    let initializer = Initializer::new(&table.solver);
    let (mut k, mut best) = (*space.ks.start(), None);
    while is_worth_fitting(&table, space, k) && !watch.is_cancelled() {
        let mut shapes = VecDeque::from(space.list_shapes(&table.solver, k));
        while let Some(shape) = shapes.pop_front() {
            let Ok(result) = find_best_start(
                &initializer.with_solver(table.solver.with_shape(shape)),
                k,
                count,
                options,
                watch,
            ) else {
                break;
            };
            table.record_run(result.run.clone(), &Watch::default())?;
            if table.find_leader() == Some((k, result.run.solver().options.shape())) {
                best = Some(result);
            }
            let next_rank =
                shape.get_factor_count().filter(|_| find_best_of_kind(&table, k, shape) == Some((k, shape)));
            let next = next_rank.map(|rank| shape.with_rank(rank + 1));
            shapes.extend(next.filter(|&next| space.allows(&table.solver, k, next)));
        }
        k += 1;
    }
    let best = best.ok_or(Error::Interrupted)?;
    Ok(with_candidates(SearchResult { is_interrupted: watch.is_cancelled(), ..best }, &table))
}

/// The selection on the searched rows.
struct ModelSelector<'a> {
    table: CandidateTable<'a>,
    initializer: Initializer,
    /// The searches that contenders have had.
    searches: BTreeMap<Key, MultistartSearch>,
    space: &'a SelectionSpace,
    options: &'a SearchOptions,
    watch: &'a Watch,
}

impl ModelSelector<'_> {
    fn create_search(&self, (k, shape): Key) -> MultistartSearch {
        MultistartSearch::new(
            self.initializer.with_solver(self.table.solver.with_shape(shape)),
            k,
            self.options,
        )
    }

    /// Fits each K in turn. A few shapes scout with a light search, and all shapes start from what they find.
    fn scout_each_k(&mut self) -> Result<()> {
        let mut k = *self.space.ks.start();
        while is_worth_fitting(&self.table, self.space, k) {
            let shapes = self.list_promising_shapes(k);
            let previous = self.table.find_leader_at(k - 1);
            let seeds = previous.map_or(Ok(Vec::new()), |key| {
                propose_additions(&self.table, key, self.options.seed, self.watch)
            })?;
            let seeds: Vec<(MixtureParameters, usize)> =
                seeds.into_iter().map(|mixture| (mixture, 0)).collect();
            let mut scouts = vec![previous.map(|key| key.1), shapes.last().copied(), Some(Shape::DIAGONAL)];
            let is_allowed = |shape: Shape| match shape.get_factor_count() {
                Some(_) => self.space.allows(&self.table.solver, k, shape),
                None => shapes.contains(&shape),
            };
            scouts.retain(|shape| shape.is_some_and(is_allowed));
            scouts.sort();
            scouts.dedup();
            let scout = |shape: Shape| {
                let mut search = self.create_search((k, shape));
                let fraction =
                    SearchConfig::get().scout_fraction[usize::from(self.table.solver.data.is_text)];
                let budget = SearchBudget::new(&self.table.solver.with_shape(shape), k, fraction);
                _ = search
                    .run_given_starts(&seeds, self.watch)
                    .and_then(|()| search.run_search(budget, self.watch));
                search.best.map(|best| best.run)
            };
            let scouted: Vec<Run> =
                map_parallel(scouts.into_iter().flatten(), scout).into_iter().flatten().collect();
            let mixtures: Vec<MixtureParameters> =
                scouted.iter().map(|run| run.get_parameters().clone()).collect();
            scouted.into_iter().try_for_each(|run| self.table.record_run(run, &Watch::default()))?;
            // Factors come first, so that shapes far behind them are pruned.
            search_ranks(&mut self.table, self.space, k, self.watch)?;
            if shapes.len() > 1 {
                self.table.run_starts(
                    shapes.into_iter().map(|shape| (shape, mixtures.clone())).collect(),
                    self.watch,
                )?;
            }
            self.watch.check()?;
            k += 1;
        }
        Ok(())
    }

    /// Every shape, unless fits are very expensive: then the freest, and those that did best with one component fewer.
    fn list_promising_shapes(&self, k: usize) -> Vec<Shape> {
        let mut shapes = self.space.list_shapes(&self.table.solver, k);
        let before =
            self.table.rank_keys().into_iter().filter(|key| key.0 + 1 == k && shapes.contains(&key.1));
        let affordable = (14.0 * SearchConfig::get().skipped_iteration_cost
            / self.table.solver.estimate_iteration_cost(k)) as usize;
        let kept: Vec<Shape> =
            before.map(|key| key.1).take(affordable.max(3)).chain(shapes.last().copied()).collect();
        if k > 3 && kept.len() > 1 && affordable < shapes.len() {
            shapes.retain(|shape| kept.contains(shape));
        }
        shapes
    }

    /// Searches the candidates near the lead, best first, and passes what each finds to its neighbours.
    fn refine_top_candidates(&mut self) -> Result<()> {
        let config = SearchConfig::get();
        loop {
            let ranking = self.table.rank_keys();
            let Some(&leader) = ranking.first() else { return Ok(()) };
            let is_waiting = |key: &&Key| {
                !self.searches.contains_key(key)
                    && self.table.measure_gap(**key, leader) < config.contender_margin
            };
            let affordable = self.searches.len() < config.max_contenders;
            let Some(&key) = ranking.iter().take(if affordable { usize::MAX } else { 1 }).find(is_waiting)
            else {
                return Ok(());
            };

            let (k, shape) = key;
            let known = self.table.entries[&key].run.clone();
            let objective = known.objective();
            let budget = SearchBudget::new(known.solver(), k, if key == leader { 0.5 } else { 0.2 });
            let mut search = self.create_search(key);
            search.record_trial(Trial::resume(known, NO_PRUNING, self.watch), 0);
            let outcome = search.run_search(budget, self.watch);
            let best = search.best.as_ref().map(|best| best.run.clone());
            self.searches.insert(key, search);
            let Some(best) = best else { continue };
            self.table.record_run(best.clone(), &Watch::default())?;
            outcome?;
            if key == leader || best.objective() > objective + 0.1 {
                seed_neighbours(&mut self.table, (k, shape), self.space, self.options.seed, self.watch)?;
            }
        }
    }
}

fn propose_additions(
    table: &CandidateTable,
    key: Key,
    seed: u64,
    watch: &Watch,
) -> Result<Vec<MixtureParameters>> {
    MoveGenerator::new(&table.entries[&key].run, &mut create_stream(seed, 4)).propose_additions(seed, watch)
}

/// Starts the other shapes with this K, and this shape with one component more and fewer, from one candidate.
fn seed_neighbours(
    table: &mut CandidateTable,
    (k, shape): Key,
    space: &SelectionSpace,
    seed: u64,
    watch: &Watch,
) -> Result<()> {
    let run = table.entries[&(k, shape)].run.clone();
    let others = table.entries.keys().filter(|key| key.0 == k && key.1 != shape);
    let mut starts: Vec<_> = others.map(|key| (key.1, vec![run.get_parameters().clone()])).collect();
    let generator = MoveGenerator::new(&run, &mut create_stream(seed, 5));
    if space.allows(&table.solver, k - 1, shape) {
        starts.push((shape, generator.propose_merges()));
    }
    if space.allows(&table.solver, k + 1, shape) {
        starts.push((shape, generator.propose_additions(seed, watch)?));
    }
    table.run_starts(starts, watch)?;
    search_ranks(table, space, k, watch)
}
