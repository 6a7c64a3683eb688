//! Whether the same groups come back when the rows are resampled.

use crate::em::Run;
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::numeric::{compute_adjusted_rand_index, create_stream, try_map_parallel};
use crate::search::bootstrap::resample_rows;
use crate::search::init::Initializer;
use crate::search::trial::{NO_PRUNING, Trial};
use crate::watch::Watch;

const SAMPLED_ROWS: usize = 4096;
const REPLICATE_COUNTS: [usize; 2] = [5, 10];

/// The fewest replicates may cost the second of these many nanoseconds, and more the first.
const MAX_COSTS: [f64; 2] = [3e7, 1e8];
const ITERATIONS_PER_REPLICATE: f64 = 60.0;

/// How well the groups of refitted resamples agree with the fit's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Stability {
    /// The mean adjusted Rand index: 1 if the groups always come back, and 0 for chance.
    pub index: f64,
    /// The number of bootstrap resamples.
    pub replicates: usize,
}

/// Refits each resample from the run and from one new start. `clusters` gives the cluster of each of the run's
/// components, then of any noise. `None` if even a few replicates would cost too much.
pub fn assess_stability(
    run: &Run,
    clusters: &[usize],
    seed: u64,
    watch: &Watch,
) -> Result<Option<Stability>> {
    let solver =
        run.solver().with_data(run.solver().data.subsample(SAMPLED_ROWS, &mut create_stream(seed, 9)));
    let replicate_cost = ITERATIONS_PER_REPLICATE * solver.estimate_iteration_cost(run.k());
    let replicates =
        ((MAX_COSTS[0] / replicate_cost) as usize).clamp(REPLICATE_COUNTS[0], REPLICATE_COUNTS[1]);
    if replicates as f64 * replicate_cost > MAX_COSTS[1] {
        return Ok(None);
    }
    let (data, cluster_count) = (&solver.data, clusters.iter().max().map_or(0, |last| last + 1));
    let assign_rows = |parameters: &MixtureParameters| {
        let scores = data.score_rows(parameters, 0..data.len());
        (0..data.len()).map(move |row| scores.component(row))
    };
    let original: Vec<usize> =
        assign_rows(run.get_parameters()).map(|component| clusters[component]).collect();
    let initializer = Initializer::new(&solver);
    let compare_replicate = |replicate: usize| {
        let resampled =
            solver.with_data(resample_rows(data, &mut create_stream(seed, 9 << 32 | replicate as u64)));
        let known = Trial::run_from(&resampled, run.get_parameters(), NO_PRUNING, watch)?;
        let start =
            initializer.create_parameters(run.k(), initializer.get_start(None, seed, replicate), watch)?;
        let fresh = Trial::run_from(&resampled, &start, known.run.objective(), watch)?;
        let best = if fresh.is_sound && fresh.get_rank() > known.get_rank() { fresh } else { known };
        let mut counts = vec![vec![0.0; cluster_count]; clusters.len()];
        for (row, component) in assign_rows(best.run.get_parameters()).enumerate() {
            counts[component][original[row]] += data.get_weight(row);
        }
        Ok(compute_adjusted_rand_index(&if cluster_count < clusters.len() {
            merge_by_majority(counts)
        } else {
            counts
        }))
    };
    let indices = try_map_parallel(0..replicates, compare_replicate)?;
    Ok(Some(Stability { index: indices.iter().sum::<f64>() / replicates as f64, replicates }))
}

/// Adds each row of a contingency table to that of its largest column.
fn merge_by_majority(counts: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let mut merged = vec![vec![0.0; counts[0].len()]; counts[0].len()];
    for row in counts {
        let largest = (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0);
        merged[largest].iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
    }
    merged
}
