//! A table and settings, prepared for EM and for the search.

use std::sync::Arc;

use super::families::{apply_logarithms, list_family_options};
use super::filter::filter_rows;
use super::resolve::{prepare_training_data, remove_faded_components, resolve_options, resolve_space};
use super::typed_start::{create_typed_start, validate_typed_start};
use crate::data::{Dataset, Table};
use crate::em::{EmSolver, Run, Stopping, TrainingData};
use crate::error::{Result, Setting, UsageError};
use crate::family::Shape;
use crate::mixture::{MixtureParameters, Model, ModelSpec};
use crate::plan::{Plan, select_dataset};
use crate::search::{Candidate, Init, Initializer, SearchOptions, SearchResult, find_best_fit};
use crate::select::{FamilyOption, ModelSpace, select_model};
use crate::settings::Settings;
use crate::watch::Watch;

/// A table and settings that have been checked against each other, with the rows ready for EM.
/// Clones share the rows.
#[derive(Clone)]
pub struct Analysis {
    #[doc(hidden)]
    pub table: Table,
    #[doc(hidden)]
    pub settings: Settings,
    #[doc(hidden)]
    pub dataset: Dataset,
    pub(super) plan: Arc<Plan>,
    /// Where the shape is to be chosen, it has a likely one: full if the rows can support that.
    #[doc(hidden)]
    pub solver: EmSolver,
    #[doc(hidden)]
    pub space: ModelSpace,
}

impl Analysis {
    /// Chooses the columns and the family, and prepares the rows.
    ///
    /// # Errors
    /// If the settings contradict each other or the table, with a message that says what to try.
    pub fn new(table: &Table, settings: &Settings) -> Result<Self> {
        settings.check()?;
        validate_typed_start(settings)?;
        let table = &filter_rows(table, settings)?;
        let (ref settings, faded_note) = remove_faded_components(settings);
        let (mut dataset, mut spec, plan) = select_dataset(table, settings)?;
        dataset.notes.extend(faded_note);
        apply_logarithms(table, &dataset, &mut spec, &settings.log)?;
        let plan = Arc::new(plan);
        let data = prepare_training_data(table, &dataset, spec, settings)?;
        let Some(means) = &settings.means else {
            return Ok(Self { plan, ..Self::from_data(table, settings, dataset, Arc::new(data))? });
        };
        let parameters = create_typed_start(&data, means, settings)?;
        let settings = Settings {
            k: Some(means.len().into()),
            means: None,
            sds: None,
            proportions: None,
            ..settings.clone()
        };
        let analysis = Self { plan, ..Self::from_data(table, &settings, dataset, Arc::new(data))? };
        analysis.with_settings(&Settings {
            start: Some(analysis.create_model(&analysis.solver, parameters)),
            ..settings
        })
    }

    /// The same rows, columns and family under other settings. It reads no rows, unless there is a prior.
    #[doc(hidden)]
    pub fn with_settings(&self, settings: &Settings) -> Result<Self> {
        settings.check()?;
        let analysis =
            Self::from_data(&self.table, settings, self.dataset.clone(), self.solver.data.clone())?;
        Ok(Self { plan: self.plan.clone(), ..analysis })
    }

    pub(super) fn from_data(
        table: &Table,
        settings: &Settings,
        dataset: Dataset,
        data: Arc<TrainingData>,
    ) -> Result<Self> {
        let space = resolve_space(table, &dataset, &data, settings)?;
        let options = resolve_options(&data, &space, settings)?;
        let default = Stopping::default_for(data.total_weight);
        let stopping = Stopping {
            allows_plateau: settings.tolerance.is_none(),
            tolerance: settings.tolerance.unwrap_or(default.tolerance),
            max_iterations: settings.max_iterations.unwrap_or(default.max_iterations),
        };
        Ok(Self {
            table: table.clone(),
            settings: settings.clone(),
            dataset,
            plan: Arc::default(),
            solver: EmSolver { data, options, stopping },
            space,
        })
    }

    /// This analysis with another family for its columns.
    pub(super) fn with_spec(&self, spec: ModelSpec) -> Result<Self> {
        let data = prepare_training_data(&self.table, &self.dataset, spec, &self.settings)?;
        let covariance = self.settings.covariance.filter(|_| data.family.get_covariance_dimension() > 0);
        let settings = Settings { covariance, ..self.settings.clone() };
        Ok(Self {
            plan: self.plan.clone(),
            ..Self::from_data(&self.table, &settings, self.dataset.clone(), Arc::new(data))?
        })
    }

    /// The parameters of the settings' start, in the form of this solver's family, which censored rows change.
    #[doc(hidden)]
    pub fn convert_start(&self) -> Result<Option<MixtureParameters>> {
        let Some(start) = &self.settings.start else { return Ok(None) };
        if *start.product == *self.solver.data.family {
            return Ok(Some(start.get_parameters().into_owned()));
        }
        let reason = "a censored or truncated column must be independent of the others in it";
        let converted = start
            .convert_to(self.solver.family().spec.clone())
            .ok_or_else(|| UsageError::unsupported(Setting::Start, reason))?;
        Ok(Some(converted.get_parameters().into_owned()))
    }

    /// One run at iteration 0, for the caller to step: from the settings' start, or else from their seed's
    /// first start with the least K that they allow.
    ///
    /// # Errors
    /// [`Error::Interrupted`](crate::error::Error::Interrupted) if `watch` is cancelled.
    pub fn run(&self, watch: &Watch) -> Result<Run> {
        if let Some(start) = self.convert_start()? {
            return Run::new(&self.solver, &start, watch);
        }
        let initializer = Initializer::new(&self.solver);
        initializer.create_run(
            *self.space.ks.start(),
            initializer.get_start(self.get_single_init(), self.settings.seed, 0),
            watch,
        )
    }

    /// The search behind [`Self::fit`]. `listener` hears of each candidate as it improves.
    #[doc(hidden)]
    pub fn find(&self, watch: &Watch, listener: &(dyn Fn(&Candidate) + Sync)) -> Result<SearchResult> {
        let options = self.get_search_options();
        if self.settings.start.is_some() {
            let mut run = self.run(watch)?;
            while run.stop().is_none() && run.step(watch).is_ok() {
                watch.report(format!("iteration {}, log L {:.2}", run.iteration(), run.log_likelihood()));
            }
            return Ok(SearchResult { is_interrupted: run.stop().is_none(), ..SearchResult::from_run(run) });
        }
        if self.settings.fixed.needs_values() && options.starts != Some(1) {
            return Err(UsageError::requires(
                Setting::Fixed,
                Setting::Start,
                "a model file gives the values to hold",
            )
            .into());
        }
        let space = &ModelSpace { families: self.list_families(), ..self.space.clone() };
        if self.leaves_choice() || !space.families.is_empty() {
            return select_model(&self.dataset, &self.solver, space, &options, watch, listener);
        }
        let result = find_best_fit(&self.solver, space.max_k, &options, watch)?;
        let is_spurious = result.optima.first().is_some_and(|best| !best.sound);
        let is_shape_free = self.settings.covariance.is_none() && self.solver.options.shape() == Shape::FULL;
        if is_spurious && is_shape_free && options.starts.is_none() && !result.is_interrupted {
            // The rows turned out not to support full covariances.
            return select_model(
                &self.dataset,
                &self.solver,
                &ModelSpace { shape: None, ..space.clone() },
                &options,
                watch,
                listener,
            )
            .or(Ok(result));
        }
        Ok(result)
    }

    #[doc(hidden)]
    pub fn has_artefacts(&self) -> bool {
        self.plan.has_artefacts()
    }

    /// The role, the family and the artefacts of every column of the table, each with its reason.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether the criterion may replace the Gaussian family of the plan.
    #[doc(hidden)]
    pub fn chooses_family(&self) -> bool {
        !self.list_families().is_empty()
    }

    /// Whether K or the shape is left for the criterion to choose.
    #[doc(hidden)]
    pub fn leaves_choice(&self) -> bool {
        self.space.shape.is_none() || *self.space.ks.start() < self.space.max_k
    }

    fn list_families(&self) -> Vec<FamilyOption> {
        let is_open = self.table.picture.is_none() || self.settings.auto_family;
        if is_open {
            list_family_options(&self.dataset, &self.solver.data, &self.space, &self.settings)
        } else {
            Vec::new()
        }
    }

    pub(crate) fn get_search_options(&self) -> SearchOptions {
        let init = if self.settings.starts == Some(1) { self.get_single_init() } else { self.settings.init };
        SearchOptions { init, starts: self.settings.starts, seed: self.settings.seed }
    }

    /// The kind of start for a single run, if the settings or a bundled set name one.
    #[doc(hidden)]
    pub fn get_single_init(&self) -> Option<Init> {
        self.settings.init.or_else(|| self.table.sample?.init?.parse().ok())
    }

    /// The model at a run's current parameters, with its components in the run's order.
    pub fn model(&self, run: &Run) -> Model {
        self.create_model(run.solver(), run.get_parameters().clone())
    }

    /// A model of the solver's family and shape, with this analysis's labels.
    #[doc(hidden)]
    pub fn create_model(&self, solver: &EmSolver, parameters: MixtureParameters) -> Model {
        let mut model = Model::new(solver.data.family.clone(), solver.options.shape(), parameters);
        model.labels = self.dataset.labels.as_ref().map(|labels| labels.levels.clone()).unwrap_or_default();
        model.group_names.clone_from(&self.settings.names);
        model.reading = Some(self.dataset.reading.clone().into());
        model
    }
}
