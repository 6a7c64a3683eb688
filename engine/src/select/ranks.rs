//! The choice of the number of factors for one K, by a pattern search that starts each rank from the best so far.

use std::collections::BTreeSet;

use super::space::ModelKey;
use super::table::CandidateTable;
use crate::error::Result;
use crate::family::Shape;
use crate::search::SearchConfig;
use crate::watch::Watch;

/// Fits each kind of factor-analytic covariance with `k` components, and keeps the best rank of each.
pub fn search_ranks(table: &mut CandidateTable, k: usize, family: usize, watch: &Watch) -> Result<()> {
    for kind in Shape::FACTOR_KINDS.map(|shape| ModelKey { k, family, shape }) {
        let max_rank = table.space.get_max_rank(table.get_solver(family), k, kind.shape);
        if max_rank > 0 {
            let outcome = search_kind(table, kind, max_rank, watch);
            let best = find_best_of_kind(table, kind);
            table.entries.retain(|&key, _| key.with_rank(1) != kind || Some(key) == best);
            outcome?;
        }
    }
    Ok(())
}

/// Gives the leader one more factor for as long as that pays, as it can on more rows than the search had.
pub fn raise_rank(table: &mut CandidateTable, watch: &Watch) -> Result<()> {
    while let Some(leader) = table.find_leader() {
        let raised = leader.with_rank(leader.get_rank() + 1);
        if raised == leader || !table.allows(raised) {
            break;
        }
        table.run_starts(vec![(raised, vec![table.convert_entry(leader, leader.family)])], watch)?;
        if table.find_leader() != Some(raised) {
            break;
        }
    }
    Ok(())
}

/// The best so far among the models that differ from `kind` only in their rank.
pub fn find_best_of_kind(table: &CandidateTable, kind: ModelKey) -> Option<ModelKey> {
    table.find_best(|key| key.with_rank(1) == kind.with_rank(1))
}

fn search_kind(table: &mut CandidateTable, kind: ModelKey, max_rank: usize, watch: &Watch) -> Result<()> {
    let fit_ranks = |table: &mut CandidateTable, source: ModelKey, ranks: &[usize]| {
        let start = table.convert_entry(source, kind.family);
        table.run_starts(
            ranks.iter().map(|&rank| (kind.with_rank(rank), vec![start.clone()])).collect(),
            watch,
        )
    };
    let Some(leader) = table.find_best(|key| (key.k, key.family) == (kind.k, kind.family)) else {
        return Ok(());
    };
    let known = find_best_of_kind(table, kind);
    let nearest = known.or_else(|| find_best_of_kind(table, ModelKey { k: kind.k - 1, ..kind }));
    let first_rank = nearest.map_or(1, ModelKey::get_rank).min(max_rank);
    if known.is_none() {
        fit_ranks(table, leader, &[first_rank])?;
    }
    // Shared factors can hide a wrong partition, which a diagonal fit has to get right.
    let diagonal = ModelKey { shape: Shape::DIAGONAL, ..kind };
    if !kind.shape.is_independent() && leader != diagonal && table.entries.contains_key(&diagonal) {
        fit_ranks(table, diagonal, &[first_rank])?;
    }
    let (mut tried, mut step) = (BTreeSet::new(), 1);
    // The step doubles until it first fails, and from then on only shrinks.
    let mut is_growing = true;
    while let Some(best) = find_best_of_kind(table, kind).filter(|_| step > 0) {
        let rank = best.get_rank();
        watch.report(format!("K={}: choosing the rank, best {}", kind.k, best.shape));
        tried.insert(rank);
        let mut ranks = vec![rank.saturating_sub(step).max(1), (rank + step).min(max_rank)];
        ranks.retain(|&rank| tried.insert(rank));
        fit_ranks(table, best, &ranks)?;
        match find_best_of_kind(table, kind).filter(|&next| next != best) {
            Some(next) if !can_take_lead(table, best, next, max_rank) => break,
            Some(_) if is_growing => step *= 2,
            _ => (step, is_growing) = (step / 2, false),
        }
    }
    Ok(())
}

/// Whether `next` could reach the leader of its K, were every further change of rank to gain as much as that from
/// `previous`. Factors come in the order of their strength, so later ones gain less.
fn can_take_lead(table: &CandidateTable, previous: ModelKey, next: ModelKey, max_rank: usize) -> bool {
    let (from, to) = (previous.get_rank(), next.get_rank());
    let remaining = if to > from { max_rank.saturating_sub(to) } else { to };
    let possible_gain = table.measure_gap(previous, next) * (remaining + 1) as f64 / from.abs_diff(to) as f64;
    let gap = table.find_best(|key| key.k == next.k).map_or(0.0, |leader| table.measure_gap(next, leader));
    gap <= possible_gain + SearchConfig::get().contender_margin
}

/// Starts the tied and full covariances that were too expensive to search from the leader, if they are affordable
/// once or if its factors ran out before its criterion stopped improving.
pub fn fit_deferred_shapes(table: &mut CandidateTable, watch: &Watch) -> Result<()> {
    let Some(leader) = table.find_leader() else { return Ok(()) };
    let solver = table.get_solver(leader.family);
    let is_rank_exhausted =
        leader.shape.get_factor_count() >= Some(table.space.get_max_rank(solver, leader.k, leader.shape));
    let is_worth_fitting = |shape: &Shape| {
        is_rank_exhausted
            || solver.with_shape(*shape).estimate_iteration_cost(leader.k) < SearchConfig::get().trial_cost
    };
    let shapes = table.space.list_deferred_shapes(solver, leader.k).into_iter().filter(is_worth_fitting);
    let starts = shapes
        .map(|shape| (ModelKey { shape, ..leader }, vec![table.convert_entry(leader, leader.family)]))
        .collect();
    table.run_starts(starts, watch)
}
