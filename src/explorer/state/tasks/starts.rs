//! Many seeded starts, each run to its end.

use std::sync::Arc;

use crate::em::Run;
use crate::error::Result;
use crate::explorer::jobs::{JobContext, Throttle};
use crate::explorer::state::dataset::{LoadedDataset, SampledSolver};
use crate::explorer::state::model_config::ModelConfig;
use crate::explorer::state::optima::{CatalogEntry, SURVEY_ITERATION_COST, SharedCatalog, sort_by_rank};
use crate::figure::name_objective;
use crate::search::{FinishedStart, InitRecord, Start, run_starts};

/// One iteration of all the starts together costs about this many nanoseconds.
const TOTAL_ITERATION_COST: f64 = 3e7;
const MIN_START_COUNT: usize = 28;
const MAX_START_COUNT: usize = 1000;
/// More curves than this for one optimum would only thicken its bundle.
const MAX_HISTORIES_PER_OPTIMUM: usize = 100;

#[derive(Clone)]
pub struct StartOutcome {
    pub start: Start,
    /// An index into the survey's `optima`.
    pub optimum: usize,
    pub iteration_count: usize,
    /// The objective at each iteration. Empty if the optimum already has enough curves.
    pub history: Arc<[f64]>,
}

#[derive(Clone, Default)]
pub struct StartSurvey {
    pub starts: Vec<StartOutcome>,
    pub planned_count: usize,
    pub sample_size: Option<usize>,
    pub objective_name: &'static str,
    /// The shared catalog, which may include optima that no start here reached.
    pub optima: Vec<CatalogEntry>,
    /// How many starts reached each optimum.
    pub counts: Vec<usize>,
}

impl StartSurvey {
    pub fn run(
        dataset: &LoadedDataset,
        config: &ModelConfig,
        catalog: &SharedCatalog,
        context: &JobContext<Self>,
    ) -> Result<Self> {
        let SampledSolver { solver, sample_size } =
            dataset.create_sampled_solver(config, SURVEY_ITERATION_COST)?;
        let (settings, component_count) = (dataset.settings(), config.component_count);
        let affordable_count =
            (TOTAL_ITERATION_COST / solver.estimate_iteration_cost(component_count)) as usize;
        let planned_count =
            settings.starts.unwrap_or(affordable_count.clamp(MIN_START_COUNT, MAX_START_COUNT));
        let (mut survey, mut throttle) =
            (Self { planned_count, sample_size, ..Self::default() }, Throttle::start());
        let starts =
            (0..planned_count).map(|index| dataset.select_start(settings.init, settings.seed, index));
        run_starts(
            &dataset.create_initializer(solver),
            component_count,
            starts,
            &context.watch,
            |FinishedStart { start, run, is_sound }| {
                if run.stop().is_some()
                    && let Ok(optimum) = catalog.record(&run, is_sound, &context.watch)
                {
                    survey.record(start, &run, optimum);
                }
                if throttle.is_due() {
                    context.post(Self { optima: catalog.copy_entries(), ..survey.clone() });
                }
            },
        )?;
        Ok(Self { optima: catalog.copy_entries(), ..survey })
    }

    fn record(&mut self, start: Start, run: &Run, optimum: usize) {
        self.counts.resize(self.counts.len().max(optimum + 1), 0);
        self.counts[optimum] += 1;
        let history = if self.counts[optimum] <= MAX_HISTORIES_PER_OPTIMUM {
            run.history().into()
        } else {
            Arc::default()
        };
        self.starts.push(StartOutcome { start, optimum, iteration_count: run.iteration(), history });
        self.objective_name = name_objective(run);
    }

    /// The indices of the optima that were reached, from the best.
    pub fn rank_optima(&self) -> Vec<usize> {
        let mut indices: Vec<usize> =
            (0..self.counts.len()).filter(|&index| self.counts[index] > 0).collect();
        sort_by_rank(&mut indices, &self.optima);
        indices
    }

    /// The fraction of the starts that reached an optimum.
    pub fn compute_fraction(&self, optimum: usize) -> f64 {
        self.counts[optimum] as f64 / self.starts.len() as f64
    }

    pub fn summarize_inits(&self) -> Vec<InitRecord> {
        let best = self.rank_optima().first().copied();
        let outcomes = self
            .starts
            .iter()
            .map(|start| (start.start.init, start.iteration_count, Some(start.optimum) == best));
        InitRecord::tabulate(outcomes)
    }
}
