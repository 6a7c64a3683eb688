//! One start for each distinct optimum that a series of seeded starts reaches.

use crate::em::{EmSolver, Run};
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::model_config::ModelConfig;
use crate::explorer::state::optima::{SharedCatalog, sort_by_rank};
use crate::mixture::MixtureParameters;
use crate::numeric::try_map_parallel;
use crate::search::{Start, is_sound};
use crate::watch::Watch;

/// One iteration of all the starts together costs about this many nanoseconds.
const TOTAL_ITERATION_COST: f64 = 3e6;
const MIN_START_COUNT: usize = 14;
const MAX_START_COUNT: usize = 200;

pub struct Representative {
    pub start: Start,
    /// The parameters that `start` gives on the solver's rows.
    pub mixture: MixtureParameters,
    /// An index into the catalog.
    pub optimum: usize,
}

pub struct DistinctStarts {
    /// From the best optimum.
    pub representatives: Vec<Representative>,
    /// How many starts were run.
    pub start_count: usize,
}

impl DistinctStarts {
    pub fn find(
        dataset: &LoadedDataset,
        config: &ModelConfig,
        solver: &EmSolver,
        seed: u64,
        catalog: &SharedCatalog,
        watch: &Watch,
    ) -> Result<Self> {
        let affordable_count = TOTAL_ITERATION_COST / solver.estimate_iteration_cost(config.component_count);
        let start_count = (affordable_count as usize).clamp(MIN_START_COUNT, MAX_START_COUNT);
        let initializer = dataset.create_initializer(solver.clone());
        let run_start = |index: usize| {
            let start = dataset.select_start(dataset.settings().init, seed, index);
            let mixture = initializer.create_parameters(config.component_count, start, watch)?;
            let mixture = dataset.sort_components(config, &mixture);
            Ok((start, run_to_end(solver, &mixture, watch)?, mixture))
        };
        let runs: Vec<_> = try_map_parallel(0..start_count, run_start)?;
        let mut representatives: Vec<Representative> = Vec::new();
        for (start, (run, is_non_degenerate), mixture) in runs {
            let optimum = catalog.record(&run, is_non_degenerate, watch)?;
            if representatives.iter().all(|known| known.optimum != optimum) {
                representatives.push(Representative { start, mixture, optimum });
            }
        }
        let mut ranking: Vec<usize> = representatives.iter().map(|known| known.optimum).collect();
        sort_by_rank(&mut ranking, &catalog.copy_entries());
        representatives.sort_by_key(|known| ranking.iter().position(|&optimum| optimum == known.optimum));
        Ok(Self { representatives, start_count })
    }
}

/// Returns the finished run, and whether it is non-degenerate.
pub fn run_to_end(solver: &EmSolver, start: &MixtureParameters, watch: &Watch) -> Result<(Run, bool)> {
    let mut run = Run::new(solver, start, watch)?;
    run.finish(watch)?;
    let is_non_degenerate = is_sound(&run, watch)?;
    Ok((run, is_non_degenerate))
}
