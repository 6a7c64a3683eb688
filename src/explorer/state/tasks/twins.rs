//! Twins: two nearly identical starts that end at different optima.
//!
//! The segment between two starts of different optima crosses the boundary of a basin, which bisection locates.

use std::sync::Arc;

use super::distinct::{DistinctStarts, Representative, run_to_end};
use crate::em::EmSolver;
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::model_config::ModelConfig;
use crate::explorer::state::optima::{SURVEY_ITERATION_COST, SharedCatalog};
use crate::mixture::MixtureParameters;
use crate::watch::Watch;

/// More bisections would bring the twins so near a saddle point that EM stalls there.
const BISECTION_COUNT: usize = 9;
/// The most segments that are bisected in search of twins whose ends are both non-degenerate.
const MAX_SEGMENT_COUNT: usize = 4;

pub struct Twins {
    /// The first ends at the best optimum that was found.
    pub starts: [MixtureParameters; 2],
    /// The largest difference between corresponding means, in standard deviations of the data.
    pub distance: f64,
}

pub enum TwinSearchOutcome {
    Found(Arc<Twins>),
    SingleOptimum { start_count: usize },
}

pub fn find_twins(
    dataset: &LoadedDataset,
    config: &ModelConfig,
    seed: u64,
    watch: &Watch,
) -> Result<TwinSearchOutcome> {
    let solver = dataset.create_sampled_solver(config, SURVEY_ITERATION_COST)?.solver;
    // A private catalog, so that optima which no view shows take no letters.
    let catalog = SharedCatalog::default();
    let DistinctStarts { representatives, start_count } =
        DistinctStarts::find(dataset, config, &solver, seed, &catalog, watch)?;
    let mut found = None;
    for other in representatives.iter().skip(1).take(MAX_SEGMENT_COUNT) {
        let (starts, optimum) = bisect_segment(&solver, &representatives[0], other, &catalog, watch)?;
        let is_non_degenerate = catalog.copy_entries()[optimum].optimum.sound;
        if is_non_degenerate || found.is_none() {
            found = Some(Twins { distance: measure_standardized_distance(dataset, &starts), starts });
        }
        if is_non_degenerate {
            break;
        }
    }
    Ok(found.map(Arc::new).map_or(TwinSearchOutcome::SingleOptimum { start_count }, TwinSearchOutcome::Found))
}

/// Returns a start on each side of the boundary of `inside`'s basin, and the optimum of the outer one.
fn bisect_segment(
    solver: &EmSolver,
    inside: &Representative,
    outside: &Representative,
    catalog: &SharedCatalog,
    watch: &Watch,
) -> Result<([MixtureParameters; 2], usize)> {
    let (mut starts, mut outer_optimum) =
        ([inside.mixture.clone(), outside.mixture.clone()], outside.optimum);
    for _ in 0..BISECTION_COUNT {
        let midpoint = solver.family().interpolate_parameters(&starts[0], &starts[1], 0.5);
        let (run, is_non_degenerate) = run_to_end(solver, &midpoint, watch)?;
        match catalog.record(&run, is_non_degenerate, watch)? {
            optimum if optimum == inside.optimum => starts[0] = midpoint,
            optimum => (starts[1], outer_optimum) = (midpoint, optimum),
        }
    }
    Ok((starts, outer_optimum))
}

fn measure_standardized_distance(dataset: &LoadedDataset, [left, right]: &[MixtureParameters; 2]) -> f64 {
    let family = dataset.family();
    let overall = family.compute_moments(&dataset.analysis.solver.data.overall, 0);
    let offsets = (0..left.k()).flat_map(|component| {
        let right_mean = family.compute_moments(right, component).mean;
        family.compute_moments(left, component).subtract_from_mean(&right_mean).into_iter().enumerate()
    });
    let distances = offsets.map(|(entry, offset)| offset.abs() / overall.deviation(entry));
    distances.filter(|distance| distance.is_finite()).fold(0.0, f64::max)
}
