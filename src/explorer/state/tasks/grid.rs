//! The whole paths of a few runs from different starts, for stepping through them in lockstep.

use crate::em::{EmSolver, Run};
use crate::error::Result;
use crate::explorer::state::dataset::{LoadedDataset, SampledSolver};
use crate::explorer::state::optima::{CatalogEntry, SURVEY_ITERATION_COST, SharedCatalog};
use crate::explorer::state::parameters::estimate_size_bytes;
use crate::explorer::state::run_config::RunConfig;
use crate::figure::name_objective;
use crate::mixture::MixtureParameters;
use crate::numeric::try_map_parallel;
use crate::search::{Start, is_sound};
use crate::watch::Watch;

/// A path keeps every iteration until it takes this much memory, and then ever fewer.
const DENSE_PATH_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub struct RunPath {
    /// `None` for the displayed run, whose start may be explicit.
    pub start: Option<Start>,
    /// Iteration numbers, ascending from 0, with their parameters.
    mixtures: Vec<(usize, MixtureParameters)>,
    /// The objective at every iteration.
    pub history: Vec<f64>,
    /// Where the run ends.
    pub optimum: CatalogEntry,
}

#[derive(Clone)]
pub struct RunGrid {
    pub paths: Vec<RunPath>,
    pub sample_size: Option<usize>,
    pub objective_name: &'static str,
}

impl RunPath {
    pub fn final_iteration(&self) -> usize {
        self.history.len() - 1
    }

    /// The parameters from the start up to `iteration`.
    pub fn list_mixtures(
        &self,
        iteration: usize,
    ) -> impl DoubleEndedIterator<Item = &MixtureParameters> + Clone {
        let count = self.mixtures.partition_point(|(stored, _)| *stored <= iteration);
        self.mixtures[..count].iter().map(|(_, mixture)| mixture)
    }
}

impl RunGrid {
    /// The first run is the displayed one. The others have the `--init` that was given, or else each kind in turn.
    pub fn run(
        dataset: &LoadedDataset,
        config: &RunConfig,
        run_count: usize,
        catalog: &SharedCatalog,
        watch: &Watch,
    ) -> Result<Self> {
        let SampledSolver { solver, sample_size } =
            dataset.create_sampled_solver(&config.model, SURVEY_ITERATION_COST)?;
        let trace_run = |index: usize| {
            let start = (index > 0)
                .then(|| dataset.select_start(dataset.settings().init, config.seeded_start.seed, index));
            let mixture = match start {
                Some(start) => dataset.create_seeded_mixture(&config.model, start, watch)?,
                None => config.create_start(dataset, watch)?,
            };
            let (run, mixtures) = record_path(&solver, &mixture, watch)?;
            Ok((start, mixtures, is_sound(&run, watch)?, run))
        };
        let runs: Vec<_> = try_map_parallel(0..run_count, trace_run)?;
        catalog.begin_survey();
        let indices: Vec<usize> = runs
            .iter()
            .map(|(.., is_non_degenerate, run)| catalog.record(run, *is_non_degenerate, watch))
            .collect::<Result<_>>()?;
        let (optima, objective_name) = (catalog.copy_entries(), name_objective(&runs[0].3));
        let paths = runs.into_iter().zip(indices).map(|((start, mixtures, _, run), index)| RunPath {
            start,
            mixtures,
            history: run.history().to_vec(),
            optimum: optima[index].clone(),
        });
        Ok(Self { paths: paths.collect(), sample_size, objective_name })
    }

    pub fn final_iteration(&self) -> usize {
        self.paths.iter().map(RunPath::final_iteration).max().unwrap_or(0)
    }
}

fn record_path(
    solver: &EmSolver,
    start: &MixtureParameters,
    watch: &Watch,
) -> Result<(Run, Vec<(usize, MixtureParameters)>)> {
    let mut run = Run::new(solver, start, watch)?;
    let dense_count = (DENSE_PATH_BYTES / estimate_size_bytes(solver.family(), start.k())).clamp(4, 500);
    let (mut mixtures, mut next_stored) = (vec![(0, run.get_parameters().clone())], 1);
    while run.stop().is_none() {
        run.step(watch)?;
        if run.iteration() >= next_stored || run.stop().is_some() {
            mixtures.push((run.iteration(), run.get_parameters().clone()));
            next_stored += 1 + run.iteration() / dense_count;
        }
    }
    Ok((run, mixtures))
}
