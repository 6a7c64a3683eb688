//! The choice of K and shape carried from a sample to more rows.
//!
//! More rows can pay for a freer shape, with fewer components, or for one more component on a group that was
//! too rare for the sample.

use super::ranks::raise_rank;
use super::space::SelectionSpace;
use super::table::{CandidateTable, Key};
use crate::em::{EmSolver, Run};
use crate::error::{Error, Result};
use crate::numeric::create_stream;
use crate::search::config::SearchConfig;
use crate::search::move_generator::MoveGenerator;
use crate::watch::Watch;

pub fn promote_candidates<'a>(
    lower: &CandidateTable<'a>,
    level: &EmSolver,
    space: &SelectionSpace,
    seed: u64,
    watch: &Watch,
) -> Result<CandidateTable<'a>> {
    let mut table = CandidateTable::new(level, space, &|_| {});
    let leader = lower.find_leader().ok_or(Error::Interrupted)?;
    watch.report(format!("refining on {:.0} rows", level.data.total_weight));
    let get_start = |key: &Key| (key.1, vec![lower.entries[key].candidate.fitted_parameters.clone()]);
    _ = (table.run_starts(vec![get_start(&leader)], watch))
        .and_then(|()| table.run_starts(list_rivals(lower, level).iter().map(get_start).collect(), watch))
        .and_then(|()| raise_rank(&mut table, space, watch))
        .and_then(|()| adjust_k(&mut table, space, seed, watch));

    // The best of each other K is scored on these rows too, so that the table of candidates is whole.
    // Even an interrupted search has its leader.
    let uncancelled = Watch::default();
    for key in lower.rank_keys() {
        if table.find_leader_at(key.0).is_none() && (table.entries.is_empty() || !watch.is_cancelled()) {
            let run = Run::new(
                &level.with_shape(key.1),
                &lower.entries[&key].candidate.fitted_parameters,
                &uncancelled,
            )?;
            table.record_run(run, &uncancelled)?;
        }
    }
    Ok(table)
}

/// The leaders on the sample, and those forecast to lead on more rows.
fn list_rivals(lower: &CandidateTable, level: &EmSolver) -> Vec<Key> {
    let ranking = lower.rank_keys();
    let forecast = |key: &Key| lower.criterion.forecast(&lower.entries[key].run, level.data.total_weight);
    let mut by_forecast: Vec<Key> =
        ranking.iter().copied().filter(|key| lower.entries[key].candidate.is_acceptable()).collect();
    by_forecast.sort_by(|a, b| forecast(a).total_cmp(&forecast(b)));
    let freest = ranking.iter().filter(|key| key.0 == ranking[0].0).max_by_key(|key| key.1);
    let mut rivals: Vec<Key> = ranking
        .iter()
        .take(SearchConfig::get().carried_optima + 1)
        .chain(by_forecast.iter().take(SearchConfig::get().carried_optima))
        .chain(freest)
        .copied()
        .collect();
    rivals.retain(|&key| key != ranking[0]);
    // Passes over wide data are expensive, and a sample misjudges a fit by no more than its parameters.
    if ranking[0].1.get_factor_count().is_some() {
        let growth = level.data.total_weight / lower.solver.data.total_weight;
        let margin = 2.0 * growth * lower.entries[&ranking[0]].candidate.parameters as f64;
        rivals.retain(|key| forecast(key) < forecast(&ranking[0]) + margin);
    }
    rivals.sort();
    rivals.dedup();
    rivals
}

/// Moves the leader to one component more or fewer for as long as that pays.
fn adjust_k(table: &mut CandidateTable, space: &SelectionSpace, seed: u64, watch: &Watch) -> Result<()> {
    let mut from = None;
    while let Some((k, shape)) = table.find_leader().filter(|&key| from != Some(key)) {
        watch.report(format!("K={k}: refining on {:.0} rows", table.solver.data.total_weight));
        let generator = MoveGenerator::new(&table.entries[&(k, shape)].run, &mut create_stream(seed, 7));
        let mut starts = Vec::new();
        if k < space.max_k {
            let (mixtures, mut shapes) =
                (generator.propose_additions(seed, watch)?, space.list_shapes(&table.solver, k + 1));
            if !shapes.contains(&shape) && space.allows(&table.solver, k + 1, shape) {
                shapes.insert(0, shape);
            }
            let tried = shapes.iter().filter(|&other| *other == shape || Some(other) == shapes.last());
            starts.extend(tried.map(|&shape| (shape, mixtures.clone())));
        }
        if space.allows(&table.solver, k - 1, shape) {
            starts.push((shape, generator.propose_merges().into_iter().take(1).collect()));
        }
        table.run_starts(starts, watch)?;
        from = Some((k, shape));
    }
    Ok(())
}
