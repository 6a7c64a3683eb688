//! The choice of the number of factors for one K, by a pattern search that starts each rank from the best so far.

use std::collections::BTreeSet;

use super::space::SelectionSpace;
use super::table::{CandidateTable, Key};
use crate::error::Result;
use crate::family::Shape;
use crate::search::config::SearchConfig;
use crate::watch::Watch;

/// Fits each kind of factor-analytic covariance with `k` components, and keeps the best rank of each.
pub fn search_ranks(
    table: &mut CandidateTable,
    space: &SelectionSpace,
    k: usize,
    watch: &Watch,
) -> Result<()> {
    for kind in Shape::FACTOR_KINDS {
        let max_rank = space.get_max_rank(&table.solver, k, kind);
        if max_rank > 0 {
            let outcome = search_kind(table, k, kind, max_rank, watch);
            let best = find_best_of_kind(table, k, kind);
            table.entries.retain(|&key, _| key.0 != k || key.1.with_rank(1) != kind || Some(key) == best);
            outcome?;
        }
    }
    Ok(())
}

/// Gives the leader one more factor for as long as that pays, as it can on more rows than the search had.
pub fn raise_rank(table: &mut CandidateTable, space: &SelectionSpace, watch: &Watch) -> Result<()> {
    while let Some(leader @ (k, shape)) = table.find_leader() {
        let raised = shape.with_rank(get_rank(leader) + 1);
        if raised == shape || !space.allows(&table.solver, k, raised) {
            break;
        }
        let start = table.entries[&leader].run.get_parameters().clone();
        table.run_starts(vec![(raised, vec![start])], watch)?;
        if table.find_leader() != Some((k, raised)) {
            break;
        }
    }
    Ok(())
}

/// The best rank so far among the shapes that differ from `kind` only in their rank.
pub fn find_best_of_kind(table: &CandidateTable, k: usize, kind: Shape) -> Option<Key> {
    table.rank_keys().into_iter().find(|key| key.0 == k && key.1.with_rank(1) == kind.with_rank(1))
}

fn get_rank((_, shape): Key) -> usize {
    shape.get_factor_count().unwrap_or(0)
}

fn search_kind(
    table: &mut CandidateTable,
    k: usize,
    kind: Shape,
    max_rank: usize,
    watch: &Watch,
) -> Result<()> {
    let fit_ranks = |table: &mut CandidateTable, source: Key, ranks: &[usize]| {
        let start = table.entries[&source].run.get_parameters().clone();
        table.run_starts(
            ranks.iter().map(|&rank| (kind.with_rank(rank), vec![start.clone()])).collect(),
            watch,
        )
    };
    let Some(leader) = table.find_leader_at(k) else { return Ok(()) };
    let known = find_best_of_kind(table, k, kind);
    let first_rank =
        known.or_else(|| find_best_of_kind(table, k - 1, kind)).map_or(1, get_rank).min(max_rank);
    if known.is_none() {
        fit_ranks(table, leader, &[first_rank])?;
    }
    // Factors of their own can hide a wrong partition, which a diagonal fit has to get right.
    if !kind.is_independent()
        && leader.1 != Shape::DIAGONAL
        && table.entries.contains_key(&(k, Shape::DIAGONAL))
    {
        fit_ranks(table, (k, Shape::DIAGONAL), &[first_rank])?;
    }
    let (mut tried, mut step) = (BTreeSet::new(), 1);
    // The step doubles until it first fails, and from then on only shrinks.
    let mut is_growing = true;
    while let Some(best) = find_best_of_kind(table, k, kind).filter(|_| step > 0) {
        let rank = get_rank(best);
        watch.report(format!("K={k}: choosing the rank, best {}", best.1));
        tried.insert(rank);
        let mut ranks = vec![rank.saturating_sub(step).max(1), (rank + step).min(max_rank)];
        ranks.retain(|&rank| tried.insert(rank));
        fit_ranks(table, best, &ranks)?;
        match find_best_of_kind(table, k, kind).filter(|&next| next != best) {
            Some(next) if !can_take_lead(table, best, next, max_rank) => break,
            Some(_) if is_growing => step *= 2,
            _ => (step, is_growing) = (step / 2, false),
        }
    }
    Ok(())
}

/// Whether `next` could reach the leader of its K, were every further change of rank to gain as much as that from
/// `previous`. Factors come in the order of their strength, so later ones gain less.
fn can_take_lead(table: &CandidateTable, previous: Key, next: Key, max_rank: usize) -> bool {
    let (from, to) = (get_rank(previous), get_rank(next));
    let remaining = if to > from { max_rank.saturating_sub(to) } else { to };
    let possible_gain = table.measure_gap(previous, next) * (remaining + 1) as f64 / from.abs_diff(to) as f64;
    let gap = table.find_leader_at(next.0).map_or(0.0, |leader| table.measure_gap(next, leader));
    gap <= possible_gain + SearchConfig::get().contender_margin
}

/// Starts the tied and full covariances that were too expensive to search from the leader, if they are affordable
/// once or if its factors ran out before its criterion stopped improving.
pub fn fit_deferred_shapes(table: &mut CandidateTable, space: &SelectionSpace, watch: &Watch) -> Result<()> {
    let Some(leader @ (k, shape)) = table.find_leader() else { return Ok(()) };
    let is_rank_exhausted = shape.get_factor_count() >= Some(space.get_max_rank(&table.solver, k, shape));
    let is_worth_fitting = |shape: &Shape| {
        is_rank_exhausted
            || table.solver.with_shape(*shape).estimate_iteration_cost(k) < SearchConfig::get().trial_cost
    };
    let start = table.entries[&leader].run.get_parameters();
    let shapes = space.list_deferred_shapes(&table.solver, k).into_iter().filter(is_worth_fitting);
    let starts = shapes.map(|shape| (shape, vec![start.clone()])).collect();
    table.run_starts(starts, watch)
}
