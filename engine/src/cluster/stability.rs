//! Whether the same groups come back when the rows are resampled.

use super::tree::MergeTree;
use crate::em::Run;
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::numeric::{compute_adjusted_rand_index, create_stream, try_map_parallel};
use crate::search::{Init, Initializer, MultistartSearch, SearchBudget, SearchConfig, SearchOptions};
use crate::watch::Watch;

/// How well the groups of refitted resamples agree with the fit's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Stability {
    /// The mean adjusted Rand index: 1 if the groups always come back, and 0 for chance.
    pub index: f64,
    /// The number of bootstrap resamples.
    pub replicates: usize,
}

/// Fits the run's model to each resample from new starts, and lets `cluster` group its components. Neither sees the
/// run's parameters. `clusters` are the run's. `None` if that would cost too much.
pub fn assess_stability(
    run: &Run,
    clusters: &[Vec<usize>],
    count_merges: &(dyn Fn(&MergeTree) -> usize + Sync),
    seed: u64,
    watch: &Watch,
) -> Result<Option<Stability>> {
    let (config, k) = (SearchConfig::get(), run.k());
    let row_count = config.min_sample_rows;
    let data = run.solver().data.subsample(row_count, &mut create_stream(seed, 9));
    let solver = config.to_quick_solver(&run.solver().with_data(data));
    let ([replicates, start_count], data) = (config.stability_runs, &solver.data);
    let iteration_count = replicates * start_count * config.quick_iterations;
    if iteration_count as f64 * solver.estimate_iteration_cost(k) > config.budget_cost {
        return Ok(None);
    }
    let assign_rows = |parameters: &MixtureParameters, clusters: &[Vec<usize>]| -> Vec<usize> {
        let scores = data.score_rows(parameters, 0..data.len());
        let find_cluster =
            |component| clusters.iter().take_while(|members| !members.contains(&component)).count();
        (0..data.len()).map(|row| find_cluster(scores.component(row))).collect()
    };
    let original = assign_rows(run.get_parameters(), clusters);
    let compare_replicate = |replicate: usize| {
        let stream = 9 << 32 | replicate as u64;
        let resampled = solver.with_data(data.resample_rows(&mut create_stream(seed, stream)));
        let options = SearchOptions {
            init: (!data.is_text).then_some(Init::KMeans),
            starts: None,
            seed: seed ^ stream,
        };
        let mut search = MultistartSearch::new(Initializer::new(&resampled), k, &options);
        search
            .run_search(SearchBudget { start_count, max_failed_moves: 0, max_cost: 0.0 }, &watch.quiet())?;
        let Some(best) = search.best else { return Ok(0.0) };
        let parameters = best.run.get_parameters();
        let replicate_clusters = if clusters.len() < k {
            let tree = MergeTree::build(data, parameters);
            tree.list_clusters(count_merges(&tree))
        } else {
            (0..k).map(|component| vec![component]).collect()
        };
        // The noise is one more class on either side.
        let mut counts = vec![vec![0.0; clusters.len() + 1]; replicate_clusters.len() + 1];
        for (row, cluster) in assign_rows(parameters, &replicate_clusters).into_iter().enumerate() {
            counts[cluster][original[row]] += data.get_weight(row);
        }
        Ok(compute_adjusted_rand_index(&counts))
    };
    let indices = try_map_parallel(0..replicates, compare_replicate)?;
    Ok(Some(Stability { index: indices.iter().sum::<f64>() / replicates as f64, replicates }))
}
