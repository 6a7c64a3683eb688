//! The order in which models are fitted: a sweep over K, then a search among the neighbours of the leaders.

use std::collections::{BTreeMap, BTreeSet};

use super::ranks::search_ranks;
use super::space::ModelKey;
use super::table::CandidateTable;
use crate::em::Run;
use crate::error::Result;
use crate::family::Shape;
use crate::mixture::MixtureParameters;
use crate::numeric::{create_stream, map_parallel};
use crate::search::{
    Criterion, Effort, Init, Initializer, MoveGenerator, MultistartSearch, NO_PRUNING, SearchBudget,
    SearchConfig, SearchOptions, Trial,
};
use crate::watch::Watch;

/// The part of the progress that the sweep takes.
const SWEEP_PROGRESS: f64 = 0.6;

pub struct ModelSelector<'a> {
    pub table: CandidateTable<'a>,
    /// The searches that the leading models have had.
    pub searches: BTreeMap<ModelKey, MultistartSearch>,
    /// For each family.
    initializers: Vec<Initializer>,
    effort: Effort,
    options: &'a SearchOptions,
    watch: &'a Watch,
}

/// The K that a sweep must reach, given how the smaller ones did.
pub fn find_last_k(table: &CandidateTable) -> usize {
    let (space, config, leader) = (table.space, SearchConfig::get(), table.find_leader());
    // The components of common factors cost so little that a widened range would run on to groups of three rows.
    let max_k = if leader.is_some_and(|key| matches!(key.shape, Shape::CommonFactor(_))) {
        *space.ks.end()
    } else {
        space.max_k
    };
    let (solver, past_best) =
        (table.get_solver(0), leader.map_or(*space.ks.start(), |key| key.k) + config.k_lookahead);
    let is_costly =
        solver.data.is_text || solver.estimate_iteration_cost(past_best) > config.max_searched_iteration_cost;
    let is_open = space.max_k > *space.ks.end();
    max_k.min(if is_open && is_costly { past_best - 1 } else { past_best.max(*space.ks.end()) })
}

impl<'a> ModelSelector<'a> {
    pub fn new(table: CandidateTable<'a>, options: &'a SearchOptions, watch: &'a Watch) -> Self {
        let initializers = table
            .family_solvers
            .iter()
            .map(|family_solver| Initializer::new(&family_solver.solver))
            .collect();
        let config = SearchConfig::get();
        let effort = if table.space.criterion == Criterion::Smoothed {
            config.quick_effort
        } else {
            config.full_effort
        };
        Self { table, searches: BTreeMap::new(), initializers, effort, options, watch }
    }

    /// An interruption leaves the best so far in the table, and shows again when that is finished.
    pub fn run(&mut self) {
        _ = self.sweep().and_then(|()| self.refine_leaders());
    }

    fn create_initializer(&self, key: ModelKey) -> Initializer {
        self.initializers[key.family].with_solver(self.table.create_solver(key))
    }

    fn create_fresh_start(&self, key: ModelKey) -> Result<MixtureParameters> {
        let initializer = self.create_initializer(key);
        let init = self.options.init.or((!initializer.solver.data.is_text).then_some(Init::KMeans));
        initializer.create_parameters(
            key.k,
            initializer.get_start(init, self.options.seed, key.k),
            self.watch,
        )
    }

    fn sweep(&mut self) -> Result<()> {
        let (space, mut previous) = (self.table.space, None);
        let mut k = *space.ks.start();
        loop {
            self.watch.report(format!("K={k}: comparing models"));
            self.watch.report_fraction(
                SWEEP_PROGRESS * (k as f64 / find_last_k(&self.table) as f64).min(1.0).powi(2),
            );
            if self.effort.sweep_fraction > 0.0 {
                self.search_each_shape(k, previous)?;
            } else {
                self.fit_from_new_start(k)?;
            }
            let best = self.table.find_best(|key| key.k == k && key.family == 0);
            if let Some(key) = best {
                self.fit_other_families(key, previous)?;
            }
            if k >= find_last_k(&self.table)
                && !previous.is_some_and(|previous| self.can_catch_up(previous.k, k))
            {
                return Ok(());
            }
            (previous, k) = (best, space.get_next_k(k));
        }
    }

    /// Whether a model with `k` components, which improved on its fit with `previous_k`, would lead after a few more such
    /// steps. Tied covariances often overtake full ones only at a large K.
    fn can_catch_up(&self, previous_k: usize, k: usize) -> bool {
        let (table, step_count) = (&self.table, SearchConfig::get().k_lookahead as f64);
        let is_catching_up = |&key: &ModelKey| {
            let (previous, leader) = (ModelKey { k: previous_k, ..key }, table.find_leader().unwrap_or(key));
            table.entries.contains_key(&previous)
                && table.measure_gap(key, leader) < step_count * table.measure_gap(previous, key)
        };
        let is_open = table.space.criterion == Criterion::Smoothed && k < table.space.max_k;
        is_open && table.entries.keys().filter(|key| key.k == k).any(is_catching_up)
    }

    /// Fits the covariance types from one partition. The freest is dropped once it is well past its best K.
    fn fit_from_new_start(&mut self, k: usize) -> Result<()> {
        let shapes = self.table.space.list_shapes(self.table.get_solver(0), k);
        let mut keys: Vec<ModelKey> =
            shapes.into_iter().map(|shape| ModelKey { k, family: 0, shape }).collect();
        let Some(&freest) = keys.last() else { return Ok(()) };
        let start = self.create_fresh_start(freest)?;
        let best = self.table.find_best(|key| (key.family, key.shape) == (0, freest.shape));
        if keys.len() > 2 && best.is_some_and(|best| k > 2 * best.k + SearchConfig::get().k_lookahead) {
            keys.pop();
        }
        self.table.run_starts(keys.into_iter().map(|key| (key, vec![start.clone()])).collect(), self.watch)
    }

    /// A few covariance types get a light search, which also starts from `previous` with more components. Every other
    /// type starts from what they find.
    fn search_each_shape(&mut self, k: usize, previous: Option<ModelKey>) -> Result<()> {
        let (solver, watch) = (self.table.get_solver(0).clone(), self.watch);
        let shapes = self.table.space.list_shapes(&solver, k);
        let create_key = |shape| ModelKey { k, family: 0, shape };
        let seeds = previous.map_or(Ok(Vec::new()), |key| self.propose_additions(key, k - key.k))?;
        let first_shapes = [previous.map(|key| key.shape), shapes.last().copied(), Some(Shape::DIAGONAL)];
        let keys: BTreeSet<ModelKey> = first_shapes
            .into_iter()
            .flatten()
            .map(create_key)
            .filter(|&key| self.table.allows(key))
            .collect();
        let seeds: Vec<_> = seeds.into_iter().map(|seed| (seed, 0)).collect();
        let fraction = if solver.data.is_text {
            SearchConfig::get().text_sweep_fraction
        } else {
            self.effort.sweep_fraction
        };
        let search_lightly = |key: ModelKey| {
            let mut search = MultistartSearch::new(self.create_initializer(key), k, self.options);
            let budget = SearchBudget::new(&solver.with_shape(key.shape), k, fraction);
            _ = search.run_given_starts(&seeds, watch).and_then(|()| search.run_search(budget, watch));
            search.best.map(|best| best.run)
        };
        let runs: Vec<Run> = map_parallel(keys, search_lightly).into_iter().flatten().collect();
        let starts: Vec<MixtureParameters> = runs.iter().map(|run| run.get_parameters().clone()).collect();
        runs.into_iter().try_for_each(|run| self.table.record_run(0, run, &Watch::default()))?;
        // Factors come first, so that the types far behind them are pruned.
        search_ranks(&mut self.table, k, 0, watch)?;
        let shapes = self.keep_promising_shapes(shapes, k);
        let others =
            shapes.iter().filter(|_| shapes.len() > 1).map(|&shape| (create_key(shape), starts.clone()));
        self.table.run_starts(others.collect(), watch)
    }

    /// All of `shapes`, unless fits are very costly: then the freest, and those that did best with one component fewer.
    fn keep_promising_shapes(&self, mut shapes: Vec<Shape>, k: usize) -> Vec<Shape> {
        let cost = self.table.get_solver(0).estimate_iteration_cost(k);
        let affordable_count = (14.0 * SearchConfig::get().skipped_iteration_cost / cost) as usize;
        let earlier = self
            .table
            .rank_keys()
            .into_iter()
            .filter(|key| key.k + 1 == k && key.family == 0 && shapes.contains(&key.shape));
        let kept: Vec<Shape> = earlier
            .map(|key| key.shape)
            .take(affordable_count.max(3))
            .chain(shapes.last().copied())
            .collect();
        if k > 3 && kept.len() > 1 && affordable_count < shapes.len() {
            shapes.retain(|shape| kept.contains(shape));
        }
        shapes
    }

    /// Starts each other family from `source`, with its covariance type where that applies. A sweep passes the
    /// `previous` K's model, and leaves out the families that were far behind it.
    fn fit_other_families(&mut self, source: ModelKey, previous: Option<ModelKey>) -> Result<()> {
        let mut starts = Vec::new();
        for family in (0..self.table.family_solvers.len()).filter(|&family| family != source.family) {
            let is_contending = |previous: ModelKey| {
                let best = self.table.find_best(|key| (key.k, key.family) == (previous.k, family));
                best.is_some_and(|best| {
                    self.table.measure_gap(best, previous) < SearchConfig::get().contender_margin
                })
            };
            if source.k > SearchConfig::get().k_lookahead
                && previous.is_some_and(|previous| !is_contending(previous))
            {
                continue;
            }
            let shapes = self.table.space.list_shapes(self.table.get_solver(family), source.k);
            let keys = [source.shape].into_iter().chain(shapes.last().copied()).map(|shape| ModelKey {
                family,
                shape,
                ..source
            });
            let Some(key) = keys.into_iter().find(|&key| self.table.allows(key)) else { continue };
            let mut family_starts = vec![self.table.convert_entry(source, family)];
            // A family that leads has optima of its own, which the first family's need not be near.
            if previous.is_some() && self.table.find_leader().is_some_and(|leader| leader.family == family) {
                family_starts.push(self.create_fresh_start(key)?);
            }
            starts.push((key, family_starts));
        }
        self.table.run_starts(starts, self.watch)
    }

    /// Searches the models near the lead, best first, and passes what each finds to its neighbours.
    fn refine_leaders(&mut self) -> Result<()> {
        loop {
            let ranking = self.table.rank_keys();
            let Some(&leader) = ranking.first() else { return Ok(()) };
            let is_waiting = |key: &&ModelKey| {
                !self.searches.contains_key(key)
                    && self.table.measure_gap(**key, leader) < SearchConfig::get().contender_margin
            };
            let contender_count =
                if self.searches.len() < self.effort.max_contenders { usize::MAX } else { 1 };
            let Some(&key) = ranking.iter().take(contender_count).find(is_waiting) else { return Ok(()) };
            self.watch
                .report_fraction(1.0 - (1.0 - SWEEP_PROGRESS) / (1.0 + self.searches.len() as f64 / 4.0));
            let known = self.table.entries[&key].run.clone();
            let (objective, fraction) =
                (known.objective(), self.effort.search_fractions[usize::from(key != leader)]);
            let budget = SearchBudget::new(known.solver(), key.k, fraction);
            let mut search = MultistartSearch::new(self.create_initializer(key), key.k, self.options);
            search.record_trial(Trial::resume(known, NO_PRUNING, self.watch), 0);
            let outcome = search.run_search(budget, self.watch);
            let best = search.best.as_ref().map(|best| best.run.clone());
            self.searches.insert(key, search);
            let Some(best) = best else { continue };
            let is_improved = best.objective() > objective + 0.1;
            self.table.record_run(key.family, best, &Watch::default())?;
            outcome?;
            if key == leader || is_improved {
                self.fit_neighbours(key)?;
            }
        }
    }

    /// Starts from `key` each model that differs from it in one respect: covariance type, K, family or rank.
    fn fit_neighbours(&mut self, key: ModelKey) -> Result<()> {
        let run = &self.table.entries[&key].run;
        let shapes = self.table.space.list_shapes(self.table.get_solver(key.family), key.k);
        let others =
            self.keep_promising_shapes(shapes, key.k).into_iter().filter(|&shape| shape != key.shape);
        let mut starts: Vec<_> =
            others.map(|shape| (ModelKey { shape, ..key }, vec![run.get_parameters().clone()])).collect();
        let [fewer, more] = [key.k - 1, key.k + 1].map(|k| ModelKey { k, ..key });
        if self.table.allows(fewer) {
            starts.push((
                fewer,
                MoveGenerator::new(run, &mut create_stream(self.options.seed, 5)).propose_merges(),
            ));
        }
        if self.table.allows(more) {
            starts.push((more, self.propose_additions(key, 1)?));
        }
        self.table.run_starts(starts, self.watch)?;
        self.fit_other_families(key, None)?;
        search_ranks(&mut self.table, key.k, key.family, self.watch)
    }

    fn propose_additions(&self, key: ModelKey, count: usize) -> Result<Vec<MixtureParameters>> {
        let seed = self.options.seed;
        MoveGenerator::new(&self.table.entries[&key].run, &mut create_stream(seed, 4))
            .propose_additions(count, seed, self.watch)
    }
}
