//! From the winner of the smoothed criterion to a maximum of the true likelihood of all the rows.

use super::families::FamilySolver;
use super::space::ModelKey;
use super::table::CandidateTable;
use crate::cluster::is_isolated;
use crate::em::{EmSolver, Run};
use crate::error::{Error, Result};
use crate::mixture::MixtureParameters;
use crate::numeric::{create_stream, try_map_parallel};
use crate::search::{
    Candidate, Initializer, MoveGenerator, MultistartSearch, NO_PRUNING, SearchConfig, SearchOptions,
    SearchResult, Trial, list_sample_sizes,
};
use crate::watch::Watch;

/// The neighbourhoods of badly fitted rows that are tried for each rare group.
const INSERTION_ATTEMPTS: usize = 64;

/// `family_solvers` are those of `table`, on all the rows and without smoothing.
pub fn finish_smoothed(
    table: &CandidateTable,
    family_solvers: &[FamilySolver],
    watch: &Watch,
) -> Result<SearchResult> {
    let convert_to_all_rows = |key: ModelKey| {
        Ok((family_solvers[key.family].solver.with_shape(key.shape), table.convert_entry(key, key.family)))
    };
    let (solver, start) = convert_to_all_rows(table.find_leader().ok_or(Error::Interrupted)?)?;
    finish_winner(table, &solver, start, &convert_to_all_rows, watch)
}

/// Converges from `start`, which stands for the leader of `table`. `convert_to_all_rows` gives the solver and the parameters that
/// stand for another of its entries.
pub fn finish_winner(
    table: &CandidateTable,
    solver: &EmSolver,
    mut start: MixtureParameters,
    convert_to_all_rows: &(dyn Fn(ModelKey) -> Result<(EmSolver, MixtureParameters)> + Sync),
    watch: &Watch,
) -> Result<SearchResult> {
    let leader = table.find_leader().ok_or(Error::Interrupted)?;
    let sample = &table.get_solver(0).data;
    let is_sampled = sample.total_weight < solver.data.total_weight - 0.5;
    watch.report(format!("K={}: finishing on {:.0} rows", start.k(), solver.data.total_weight));
    for size in list_sample_sizes(solver, start.k()) {
        let level = solver.with_data(solver.data.subsample(size, &mut create_stream(0, size as u64)));
        start = Trial::run_from(&level, &start, NO_PRUNING, watch)
            .map_or(start, |trial| trial.run.get_parameters().clone());
    }
    // A component of one sample's outliers can have no rows in the next sample.
    let occupied: Vec<usize> =
        (0..start.k()).filter(|&index| start.weights[index] * solver.data.total_weight >= 0.5).collect();
    if is_sampled
        && (*table.space.ks.start()..start.k()).contains(&occupied.len())
        && solver.has_exchangeable_components()
    {
        start = start.select_components(&occupied).normalize_weights(1.0);
    }
    while is_sampled
        && start.k() < table.space.max_k
        && let Ok(Some(extended)) = add_rare_group(solver, &start, watch)
    {
        // The new component takes its whole group before the next is sought.
        start = Trial::run_from(solver, &extended, NO_PRUNING, watch)
            .map_or(extended, |trial| trial.run.get_parameters().clone());
    }
    // A component that observes a column in a row or two has no maximum short of the floor, and EM crawls towards that.
    let mut stopping = solver.stopping;
    if table.space.has_default_iterations {
        stopping.max_iterations = SearchConfig::get().finish_iterations;
    }
    let solver = &solver.with_stopping(stopping);
    let mut search = MultistartSearch::new(Initializer::new(solver), start.k(), &SearchOptions::default());
    search.tally.sampled_rows =
        (sample.len() < solver.data.len()).then_some(sample.total_weight.round() as usize);
    // An interrupted search is still scored on all the rows.
    let uncancelled = Watch::default();
    let trial = Trial::run_from(solver, &start, NO_PRUNING, watch)
        .or_else(|_| Run::new(solver, &start, &uncancelled).map(|run| Trial::judge(run, false, watch)))?;
    search.record_trial(trial, 0);
    let result = search.finish(watch)?;

    let rescore = |key: ModelKey, run: &Run| -> Result<Candidate> {
        let Candidate { smoothed, score_offset, sound, eligible, .. } = table.entries[&key].candidate;
        Ok(Candidate { smoothed, score_offset, ..Candidate::from_run(run, sound, eligible, &uncancelled)? })
    };
    let is_listed = |&key: &ModelKey| {
        let best = table.find_best(|other| {
            other.family == key.family && (other.k == key.k || key.family != leader.family)
        });
        let is_winner = key.family == leader.family && key.k == result.run.k();
        best == Some(key) && !is_winner && !(result.is_interrupted && is_sampled)
    };
    let mut candidates = try_map_parallel(table.rank_keys().into_iter().filter(is_listed), |key| {
        let (solver, parameters) = convert_to_all_rows(key)?;
        Ok(Candidate {
            is_lower_bound: true,
            ..rescore(key, &Run::new(&solver, &parameters, &uncancelled)?)?
        })
    })?;
    candidates.insert(0, rescore(leader, &result.run)?);
    Ok(SearchResult { candidates, ..result })
}

/// `parameters` with a component on some of the worst-fitted rows, if it improves BIC and a gap in the density separates
/// it from the rest. Without that test, more rows would always add components.
fn add_rare_group(
    solver: &EmSolver,
    parameters: &MixtureParameters,
    watch: &Watch,
) -> Result<Option<MixtureParameters>> {
    let (k, rng) = (parameters.k(), &mut create_stream(0, 2 << 32 | parameters.k() as u64));
    let generator = MoveGenerator::new(&Run::new(solver, parameters, watch)?, rng);
    let insertion = generator.find_insertion(INSERTION_ATTEMPTS, rng, watch)?;
    let insertion = insertion.filter(|insertion| insertion.gain > solver.compute_component_penalty(k + 1));
    let extended =
        insertion.map(|insertion| parameters.concatenate(&[insertion.components]).normalize_weights(1.0));
    Ok(extended.filter(|extended| is_isolated(&solver.data, extended, k)))
}
