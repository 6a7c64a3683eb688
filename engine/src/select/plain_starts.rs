//! The choice of a model when each gets exactly so many independent starts, and no search.

use std::collections::VecDeque;

use super::ranks::find_best_of_kind;
use super::selector::find_last_k;
use super::space::ModelKey;
use super::table::CandidateTable;
use crate::error::{Error, Result};
use crate::search::{Initializer, SearchOptions, SearchResult, find_best_start};
use crate::watch::Watch;

pub fn select_by_plain_starts(
    mut table: CandidateTable,
    count: usize,
    options: &SearchOptions,
    watch: &Watch,
) -> Result<SearchResult> {
    let initializers: Vec<_> =
        table.family_solvers.iter().map(|family_solver| Initializer::new(&family_solver.solver)).collect();
    let (mut k, mut best) = (*table.space.ks.start(), None);
    while (best.is_none() || k <= find_last_k(&table)) && k <= table.space.max_k && !watch.is_cancelled() {
        let list_keys = |family| {
            table.space.list_shapes(table.get_solver(family), k).into_iter().map(move |shape| ModelKey {
                k,
                family,
                shape,
            })
        };
        let mut keys: VecDeque<ModelKey> = (0..initializers.len()).flat_map(list_keys).collect();
        while let Some(key) = keys.pop_front() {
            let initializer = initializers[key.family].with_solver(table.create_solver(key));
            let Ok(result) = find_best_start(&initializer, k, count, options, watch) else { break };
            table.record_run(key.family, result.run.clone(), &Watch::default())?;
            if table.find_leader() == Some(key) {
                best = Some((result, key));
            }
            let rank = key.shape.get_factor_count().filter(|_| find_best_of_kind(&table, key) == Some(key));
            keys.extend(rank.map(|rank| key.with_rank(rank + 1)).filter(|&next| table.allows(next)));
        }
        k += 1;
    }
    let (result, winner) = best.ok_or(Error::Interrupted)?;
    Ok(table.add_candidates(SearchResult { is_interrupted: watch.is_cancelled(), ..result }, winner))
}
