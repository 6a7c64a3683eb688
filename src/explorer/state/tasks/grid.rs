//! The whole paths of a few runs from different starts, for stepping through them in lockstep.

use std::sync::Arc;

use super::distinct::{DistinctStarts, run_to_end};
use super::twins::Twins;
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

/// Which runs accompany the displayed one.
pub enum GridSource {
    /// Seeded starts, for this many runs in all.
    Seeds(usize),
    /// A start for each other optimum, from the best, for at most this many runs in all.
    Optima(usize),
    Twins(Arc<Twins>),
}

#[derive(Clone)]
pub enum PathStart {
    Displayed,
    Seeded(Start),
    /// Parameters that no seed gives on all the rows, with the name of their kind.
    Explicit(&'static str, MixtureParameters),
}

#[derive(Clone)]
pub struct RunPath {
    pub start: PathStart,
    /// Iteration numbers, ascending from 0, with their parameters.
    mixtures: Vec<(usize, MixtureParameters)>,
    /// The objective at every iteration.
    pub history: Vec<f64>,
    /// Where the run ends.
    pub optimum: CatalogEntry,
    /// The index of `optimum` in the catalog.
    pub optimum_index: usize,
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
    /// The first run is the displayed one. Seeded starts have the `--init` that was given, or else each kind in turn.
    pub fn run(
        dataset: &LoadedDataset,
        config: &RunConfig,
        source: &GridSource,
        catalog: &SharedCatalog,
        watch: &Watch,
    ) -> Result<Self> {
        let SampledSolver { solver, sample_size } =
            dataset.create_sampled_solver(&config.model, SURVEY_ITERATION_COST)?;
        let (seed, displayed) = (config.seeded_start.seed, config.create_start(dataset, watch)?);
        let mut starts = vec![PathStart::Displayed];
        match source {
            GridSource::Seeds(run_count) => {
                starts.extend((1..*run_count).map(|index| {
                    PathStart::Seeded(dataset.select_start(dataset.settings().init, seed, index))
                }))
            }
            GridSource::Optima(max_count) => {
                let (run, is_non_degenerate) = run_to_end(&solver, &displayed, watch)?;
                let displayed_optimum = catalog.record(&run, is_non_degenerate, watch)?;
                let distinct = DistinctStarts::find(dataset, &config.model, &solver, seed, catalog, watch)?;
                let others =
                    distinct.representatives.into_iter().filter(|other| other.optimum != displayed_optimum);
                starts.extend(others.take(max_count - 1).map(|other| match sample_size {
                    Some(_) => PathStart::Explicit(other.start.init.name(), other.mixture),
                    None => PathStart::Seeded(other.start),
                }));
            }
            GridSource::Twins(twins) => starts.push(PathStart::Explicit("twin", twins.starts[1].clone())),
        }
        let trace_run = |start: &PathStart| {
            let mixture = match start {
                PathStart::Displayed => displayed.clone(),
                PathStart::Seeded(start) => dataset.create_seeded_mixture(&config.model, *start, watch)?,
                PathStart::Explicit(_, mixture) => mixture.clone(),
            };
            let (run, mixtures) = record_path(&solver, &mixture, watch)?;
            Ok((start.clone(), mixtures, is_sound(&run, watch)?, run))
        };
        let runs: Vec<_> = try_map_parallel(starts.iter(), trace_run)?;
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
            optimum_index: index,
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
