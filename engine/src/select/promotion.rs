//! The choice by a criterion of all the rows, carried from a sample to more of them.
//!
//! More rows can pay for a freer covariance type, with fewer components, or for one more component on a group that was
//! too rare for the sample.

use std::collections::BTreeSet;

use super::families::{Families, FamilySolver};
use super::ranks::{fit_deferred_shapes, raise_rank};
use super::selector::ModelSelector;
use super::space::{ModelKey, ModelSpace};
use super::table::{CandidateTable, Listener};
use crate::em::Run;
use crate::error::{Error, Result};
use crate::numeric::{create_stream, try_map_parallel};
use crate::search::{
    Initializer, MoveGenerator, MultistartSearch, NO_PRUNING, SearchConfig, SearchOptions, SearchResult,
    Trial, list_sample_sizes,
};
use crate::watch::Watch;

pub fn select_on_growing_samples(
    families: &Families,
    space: &ModelSpace,
    options: &SearchOptions,
    watch: &Watch,
    listener: Listener,
) -> Result<SearchResult> {
    let mut sizes = list_sample_sizes(&families.family_solvers[0].solver, *space.ks.end());
    let sampled_rows = sizes.first().copied();
    sizes.push(usize::MAX);
    let mut selector = ModelSelector::new(
        CandidateTable::new(families.sample_rows(sizes[0]), space, listener),
        options,
        watch,
    );
    selector.run();
    let ModelSelector { mut table, mut searches, .. } = selector;
    for &size in &sizes[1..] {
        table = promote_candidates(&table, families.sample_rows(size), options.seed, watch)?;
    }
    _ = fit_deferred_shapes(&mut table, watch).and_then(|()| finish_each_k(&mut table, watch));
    let mut finished_keys = BTreeSet::new();
    // A leader can collapse on its way to convergence, and the next then replaces it.
    loop {
        let key = table.find_leader().ok_or(Error::Interrupted)?;
        let (solver, winner) =
            (table.create_solver(key), Trial::resume(table.entries[&key].run.clone(), NO_PRUNING, watch));
        let mut search = searches
            .remove(&key)
            .unwrap_or_else(|| MultistartSearch::new(Initializer::new(&solver), key.k, options));
        let mut start_count = 0;
        if sampled_rows.is_some() {
            // The starts that found the sample's best speak for the fit that grew out of it.
            start_count = search.optima.to_ranked().first().map_or(0, |best| best.starts);
            search = search.continue_on(&solver, start_count, sampled_rows);
        }
        search.record_trial(winner, start_count);
        let result = search.finish(watch)?;
        table.entries.remove(&key);
        table.record_run(key.family, result.run.clone(), &Watch::default())?;
        if result.is_interrupted || table.find_leader() == Some(key) || !finished_keys.insert(key) {
            return Ok(table.add_candidates(result, key));
        }
    }
}

fn promote_candidates<'a>(
    lower: &CandidateTable<'a>,
    family_solvers: Vec<FamilySolver>,
    seed: u64,
    watch: &Watch,
) -> Result<CandidateTable<'a>> {
    let mut table = CandidateTable::new(family_solvers, lower.space, &|_| {});
    let (leader, row_count) =
        (lower.find_leader().ok_or(Error::Interrupted)?, table.get_solver(0).data.total_weight);
    watch.report(format!("refining on {row_count:.0} rows"));
    let get_start = |key: ModelKey| (key, vec![lower.convert_entry(key, key.family)]);
    _ = (table.run_starts(vec![get_start(leader)], watch))
        .and_then(|()| {
            table.run_starts(list_alternatives(lower, row_count).into_iter().map(get_start).collect(), watch)
        })
        .and_then(|()| raise_rank(&mut table, watch))
        .and_then(|()| adjust_k(&mut table, seed, watch));

    // The best with each other K, and the best of the first family, are scored on these rows too, so that the table of
    // candidates is whole. Even an interrupted search has its leader.
    let (uncancelled, family) = (Watch::default(), table.find_leader().unwrap_or(leader).family);
    for key in lower.rank_keys().into_iter().filter(|key| [0, family].contains(&key.family)) {
        let is_covered = table
            .find_best(|other| other.family == key.family && (other.k == key.k || key.family != family))
            .is_some();
        if !is_covered && (table.entries.is_empty() || !watch.is_cancelled()) {
            let run =
                Run::new(&table.create_solver(key), &lower.convert_entry(key, key.family), &uncancelled)?;
            table.record_run(key.family, run, &uncancelled)?;
        }
    }
    Ok(table)
}

/// Converges the best model with each K, since the table of K prints them. One that is costly stays a lower bound.
fn finish_each_k(table: &mut CandidateTable, watch: &Watch) -> Result<()> {
    let Some(ModelKey { family, .. }) = table.find_leader() else { return Ok(()) };
    let counts: BTreeSet<usize> = table.entries.keys().map(|key| key.k).collect();
    let best = counts.into_iter().filter_map(|k| table.find_best(|key| (key.k, key.family) == (k, family)));
    let is_pending = |key: &ModelKey| {
        table.entries[key].candidate.is_lower_bound
            && table.create_solver(*key).estimate_iteration_cost(key.k)
                <= SearchConfig::get().costly_iteration_cost
    };
    let finish = |key: ModelKey| {
        Trial::run_from(
            &table.create_solver(key),
            table.entries[&key].run.get_parameters(),
            NO_PRUNING,
            watch,
        )
        .map(|trial| (key, trial))
    };
    for (key, trial) in try_map_parallel(best.filter(is_pending).collect::<Vec<_>>(), finish)? {
        if trial.is_sound || !table.entries[&key].candidate.sound {
            table.entries.remove(&key);
            table.record_run(family, trial.run, &Watch::default())?;
        }
    }
    watch.check()
}

/// The runners-up on the sample, and the models that are forecast to lead on `row_count` rows.
fn list_alternatives(lower: &CandidateTable, row_count: f64) -> Vec<ModelKey> {
    let (ranking, count) = (lower.rank_keys(), SearchConfig::get().carried_optima);
    let leader = ranking[0];
    let forecast = |key: &ModelKey| lower.space.criterion.forecast(&lower.entries[key].run, row_count);
    let mut by_forecast: Vec<ModelKey> =
        ranking.iter().copied().filter(|key| lower.entries[key].candidate.is_acceptable()).collect();
    by_forecast.sort_by(|a, b| forecast(a).total_cmp(&forecast(b)));
    let freest = ranking
        .iter()
        .filter(|key| (key.k, key.family) == (leader.k, leader.family))
        .max_by_key(|key| key.shape);
    let keys = ranking.iter().take(count + 1).chain(by_forecast.iter().take(count)).chain(freest);
    let mut keys: BTreeSet<ModelKey> = keys.copied().filter(|&key| key != leader).collect();
    // Passes over wide data are expensive, and a sample misjudges a fit by no more than its parameters.
    if leader.shape.get_factor_count().is_some() {
        let growth = row_count / lower.get_solver(0).data.total_weight;
        let margin = 2.0 * growth * lower.entries[&leader].candidate.parameters as f64;
        keys.retain(|key| forecast(key) < forecast(&leader) + margin);
    }
    keys.into_iter().collect()
}

/// Moves the leader to one component more or fewer for as long as that pays.
fn adjust_k(table: &mut CandidateTable, seed: u64, watch: &Watch) -> Result<()> {
    let mut previous = None;
    while let Some(key) = table.find_leader().filter(|&key| previous != Some(key)) {
        let solver = table.get_solver(key.family);
        watch.report(format!("K={}: refining on {:.0} rows", key.k, solver.data.total_weight));
        let generator = MoveGenerator::new(&table.entries[&key].run, &mut create_stream(seed, 7));
        let ([fewer, more], mut starts) = ([key.k - 1, key.k + 1].map(|k| ModelKey { k, ..key }), Vec::new());
        if key.k < table.space.max_k {
            let additions = generator.propose_additions(1, seed, watch)?;
            let freest =
                table.space.list_shapes(solver, more.k).last().map(|&shape| ModelKey { shape, ..more });
            let keys: BTreeSet<ModelKey> =
                freest.into_iter().chain([more]).filter(|&key| table.allows(key)).collect();
            starts.extend(keys.into_iter().map(|key| (key, additions.clone())));
        }
        if table.allows(fewer) {
            starts.push((fewer, generator.propose_merges().into_iter().take(1).collect()));
        }
        table.run_starts(starts, watch)?;
        previous = Some(key);
    }
    Ok(())
}
