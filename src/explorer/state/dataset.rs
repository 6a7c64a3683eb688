//! The data being explored, prepared once for all runs and views.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::SeedableRng;

use super::model_config::ModelConfig;
use super::options::{OptionList, START_OPTIONS};
use super::parameters::sort_by_mean;
use super::request::Request;
use crate::analysis::{Analysis, Covariance, Settings};
use crate::data::{CategoryColumn, ColumnLimits, Predictors, Table};
use crate::em::{Algorithm, EmSolver, Fixed, Run, Stopping};
use crate::error::{Result, UsageError};
use crate::family::{Scale, Shape};
use crate::figure::{PlotData, Subject};
use crate::mixture::{GroupSpec, MAX_COMPONENTS, MixtureParameters, Model, ProductFamily};
use crate::numeric::{SeededRng, map_parallel};
use crate::plan::UnfittedColumn;
use crate::search::{Criterion, Init, Initializer, Start};
use crate::text::escape_controls;
use crate::watch::Watch;

/// From this many nanoseconds per iteration, a pass is split among the threads.
const PARALLEL_ITERATION_COST: f64 = 300_000.0;
/// One plot shows a table of up to this many columns well enough.
const MAX_NARROW_COLUMN_COUNT: usize = 4;

pub struct LoadedDataset {
    /// Unique in the process, so that cache keys need not compare the data.
    pub id: u64,
    pub request: Request,
    /// Every row that was read. [`Self::table`] has those that the filters keep.
    pub source_table: Table,
    pub analysis: Analysis,
    pub plot_data: PlotData,
    /// The columns that were not fitted, as classes to colour the rows by.
    pub colorings: Vec<CategoryColumn>,
    /// A model of these columns, with one component.
    pub template: Model,
    /// The parameters that the options start from, if any.
    pub start: Option<MixtureParameters>,
    initializer: Initializer,
    /// If this is another family's view of a dataset whose options leave the family open, that dataset.
    family_origin: Option<Arc<Self>>,
}

/// A solver for the many runs of a view, on a subsample if all the rows would be too slow.
pub struct SampledSolver {
    pub solver: EmSolver,
    pub sample_size: Option<usize>,
}

/// The columns that `--columns` names for a model: in a regression, the predictors.
pub fn list_selected_columns(model: &Model) -> Vec<String> {
    model.product.spec.get_predictors().map_or_else(|| model.columns().to_vec(), Predictors::list_names)
}

impl LoadedDataset {
    /// `table` has the rows of `source_table` that the request's filters keep.
    pub fn new(request: Request, source_table: &Table, table: &Table) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let settings = Settings { conditions: Vec::new(), within: Vec::new(), ..request.settings.clone() };
        let analysis = Analysis::new(table, &settings)?;
        let (plot_data, (colorings, initializer)) = rayon::join(
            || PlotData::new(table, &analysis.dataset, analysis.solver.family()),
            || {
                (
                    map_parallel(analysis.list_unfitted_columns(), |column| {
                        UnfittedColumn::to_categories(&column)
                    }),
                    Initializer::new(&analysis.solver),
                )
            },
        );
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            request,
            source_table: source_table.clone(),
            plot_data,
            template: analysis
                .create_model(&analysis.solver, MixtureParameters::clone(&analysis.solver.data.overall)),
            initializer,
            start: analysis.convert_start()?,
            family_origin: None,
            colorings,
            analysis,
        })
    }

    /// The same rows, prepared for a model of another family that a comparison has found.
    pub fn with_family(self: &Arc<Self>, family: &ProductFamily, component_count: usize) -> Result<Self> {
        let origin = self.comparison_dataset();
        let options = origin.base_options().without(&["covariance"]).with("k", component_count);
        let options = origin.keep_artefacts(origin.name_family(origin.name_layouts(options, family), family));
        let dataset = Self::new(origin.request.with_options(options)?, &origin.source_table, origin.table())?;
        if !dataset.has_family(family) {
            return Err(UsageError::invalid_request("that model is for other columns").into());
        }
        Ok(Self { family_origin: Some(origin.clone()), ..dataset })
    }

    /// The dataset on which models are compared, so that opening one family does not rule out the others.
    pub fn comparison_dataset(self: &Arc<Self>) -> &Arc<Self> {
        self.family_origin.as_ref().unwrap_or(self)
    }

    /// The rows that the filters keep.
    pub fn table(&self) -> &Table {
        &self.analysis.table
    }

    pub fn settings(&self) -> &Settings {
        &self.request.settings
    }

    pub fn has_labels(&self) -> bool {
        self.template.label(0).is_some()
    }

    /// The name of the column of weights, which may be a bundled set's default.
    pub fn find_weights_column(&self) -> Option<String> {
        let bundled = self.table().sample.and_then(|sample| sample.weights).map(str::to_owned);
        self.settings()
            .selection
            .weights
            .clone()
            .or(bundled)
            .filter(|_| self.plot_data.dataset.weights.is_some())
    }

    pub fn has_prior(&self) -> bool {
        self.analysis.solver.options.priors.is_some()
    }

    pub fn is_text(&self) -> bool {
        self.analysis.solver.data.is_text
    }

    /// Whether these are the user's own rows of numbers or categories, and not a bundled set, images or documents.
    pub fn is_user_table(&self) -> bool {
        self.table().sample.is_none()
            && matches!(self.plot_data.subject, Subject::Measurements | Subject::Profiles)
    }

    pub fn is_wide_table(&self) -> bool {
        self.is_user_table() && self.table().columns().len() > MAX_NARROW_COLUMN_COUNT
    }

    /// The columns that are fitted on a logarithmic scale, by `--log` or by their family.
    pub fn list_log_columns(&self) -> Vec<String> {
        let entries = 0..self.plot_data.sample.column_count;
        let entries = entries.filter(|&entry| self.family().get_scale(entry) == Scale::Logarithmic);
        entries.map(|entry| self.template.get_entry_name(entry)).collect()
    }

    /// Whether a mixture for `other` is also one for this dataset.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        self.has_family(other.family()) && self.template.labels == other.template.labels
    }

    /// Whether `family` describes the same columns and levels with the same distributions.
    pub fn has_family(&self, family: &ProductFamily) -> bool {
        let (groups, other_groups) = (&self.family().spec.groups, &family.spec.groups);
        let list_covariates = |family: &ProductFamily| -> Vec<String> {
            family.gating.iter().flat_map(|gating| &gating.terms).map(|term| term.name.clone()).collect()
        };
        let describe_unit = |family: &ProductFamily| {
            let unit = &family.spec.unit;
            (unit.subject.as_ref().map(|subject| subject.column.clone()), unit.is_markov)
        };
        groups.len() == other_groups.len()
            && describe_unit(self.family()) == describe_unit(family)
            && list_covariates(self.family()) == list_covariates(family)
            && groups[0].layout.get_response() == other_groups[0].layout.get_response()
            && groups.iter().zip(other_groups).all(|(left, right)| {
                (left.family, &left.layout.schema) == (right.family, &right.layout.schema)
                    && left.layout.log_columns == right.layout.log_columns
                    && left.layout.is_incomplete() == right.layout.is_incomplete()
            })
    }

    pub fn family(&self) -> &ProductFamily {
        self.analysis.solver.family()
    }

    /// Whether components have a width that is a parameter of its own.
    pub fn has_dispersion(&self) -> bool {
        self.family().any(|properties| properties.has_dispersion)
    }

    /// The model that the explorer opens with. Where K is still to be chosen, it has two components.
    pub fn default_model_config(&self) -> ModelConfig {
        let (counts, solver) = (&self.analysis.space.ks, &self.analysis.solver);
        ModelConfig {
            component_count: 2.clamp(*counts.start(), *counts.end()),
            covariance_type: solver
                .family()
                .any(|properties| properties.has_covariance_type)
                .then_some(solver.options.shape),
            algorithm: self.settings().algorithm.unwrap_or(Algorithm::Em),
            fixed: self.settings().fixed.clone(),
        }
    }

    /// Whether the options leave K to the criterion.
    pub fn selects_component_count(&self) -> bool {
        *self.analysis.space.ks.start() < self.analysis.space.max_k
    }

    /// Whether the options leave K, the covariance type or the family to the criterion.
    pub fn selects_model(&self) -> bool {
        (self.analysis.leaves_choice() || self.settings().auto_family)
            && !self.settings().fixed.needs_values()
    }

    /// What the options fix, if that has a meaning for every K. Equal weights do, and values from a start do not.
    pub fn list_portable_fixed(&self) -> Fixed {
        Some(self.settings().fixed.clone()).filter(|fixed| !fixed.needs_values()).unwrap_or_default()
    }

    /// The values of K worth comparing with the one that the options give.
    pub fn comparison_range(&self) -> RangeInclusive<usize> {
        let given = self.analysis.space.max_k;
        let low = self.template.labels.len().max(given.saturating_sub(12)).max(1);
        low..=(given + 3).clamp(9, MAX_COMPONENTS)
    }

    /// The options with any explicit start replaced by the columns and the family that it implies.
    pub fn base_options(&self) -> OptionList {
        let options = self.request.options.clone().without(&START_OPTIONS);
        let Some(start) = &self.settings().start else { return options };
        let options = self
            .name_family(self.name_layouts(options, &start.product), &start.product)
            .with_flag("noise", self.analysis.solver.options.has_noise);
        let spec = &start.product.spec;
        let columns = list_selected_columns(start);
        let covariates = spec.covariates.as_ref().map(|own| self.format_column_list(&own.list_names()));
        let powers = spec.get_predictors().map(Predictors::list_powers).unwrap_or_default();
        let degree = powers.into_iter().flatten().map(|(_, power)| power).max().filter(|&degree| degree > 1);
        let options = options
            .with_optional("response", start.response())
            .with_optional("degree", degree)
            .with_optional("subject", self.template.subject())
            .with_flag("markov", self.family().spec.unit.is_markov);
        let options =
            covariates.into_iter().fold(options, |options, names| options.with("covariates", names));
        options.with(if self.is_text() { "text" } else { "columns" }, self.format_column_list(&columns))
    }

    /// The options of `config` alone, which leave neither K, the covariance type nor the family open.
    pub fn build_model_options(&self, config: &ModelConfig) -> OptionList {
        let options = config.apply_to(self.base_options());
        // The smoothed criterion makes its own starts, so it would refuse `--starts` and skip the search.
        let is_smoothed = self.settings().criterion == Some(Criterion::Smoothed);
        let options = if is_smoothed { options.without(&["criterion"]) } else { options };
        let is_family_open = options.0.iter().any(|(name, value)| {
            name == "family" && value.as_ref().is_some_and(|value| value.eq_ignore_ascii_case("auto"))
        });
        self.keep_artefacts(if is_family_open { self.name_family(options, self.family()) } else { options })
    }

    /// Makes `options` treat artefacts as this dataset does. By default a model named in full ignores them, and any
    /// other models them.
    pub fn keep_artefacts(&self, options: OptionList) -> OptionList {
        if self.analysis.has_artefacts() || self.family().spec.find_point_mass_group().is_some() {
            return options.with("artefacts", "model");
        }
        let is_ignored = self.analysis.plan().artefacts_ignored_reason.is_some();
        let is_named_in_full = options.get("k").is_some_and(|k| k.parse::<usize>().is_ok())
            && (options.contains("family") || options.contains("covariance"));
        let is_ignored_by_default = is_named_in_full
            || options.contains("response")
            || self.table().sample.is_some()
            || self.table().picture.is_some();
        if is_ignored && !is_ignored_by_default { options.with("artefacts", "ignore") } else { options }
    }

    /// Adds the constants and the incomplete observations of `family` that the options do not give.
    pub fn name_layouts(&self, mut options: OptionList, family: &ProductFamily) -> OptionList {
        let given = options.clone();
        for GroupSpec { layout, .. } in family.spec.list_column_groups() {
            let format_limits = |limits| {
                ColumnLimits { column: layout.schema.columns().first().cloned(), limits }.to_string()
            };
            let values = [
                ("df", layout.df.map(|df| df.to_string())),
                ("period", layout.period.map(|period| period.to_string())),
                ("censor", layout.observation.censoring.map(format_limits)),
                ("truncate", layout.observation.truncation.map(format_limits)),
                ("event", layout.observation.event.clone()),
                ("upper", layout.observation.upper.clone()),
            ];
            for (name, value) in
                values.into_iter().filter(|(name, value)| value.is_some() && !given.contains(name))
            {
                let option = (name.to_owned(), value);
                if !options.0.contains(&option) {
                    options.0.push(option);
                }
            }
        }
        options
    }

    /// Replaces `--family` by the values that give `family`.
    pub fn name_family(&self, options: OptionList, family: &ProductFamily) -> OptionList {
        let groups: Vec<&GroupSpec> = family.spec.list_column_groups().collect();
        let log_columns = Some(family.spec.list_log_columns()).filter(|names| !names.is_empty());
        let options = options.with_optional("log", log_columns.map(|names| self.format_column_list(&names)));
        if groups.iter().all(|group| group.family == groups[0].family) {
            return options.with("family", groups[0].family);
        }
        let mut options = options.without(&["family"]);
        options.0.extend(groups.iter().map(|group| {
            let columns = self.format_column_list(group.layout.schema.columns());
            ("family".to_owned(), Some(format!("{}:{columns}", group.family)))
        }));
        options
    }

    /// The value of `--columns`. A name with a comma or a control character is given by its position.
    pub fn format_column_list(&self, names: &[String]) -> String {
        let format_name = |name: &String| match self.table().position(name) {
            Some(index) if name.contains(',') || escape_controls(name) != *name => (index + 1).to_string(),
            _ => name.clone(),
        };
        names.iter().map(format_name).collect::<Vec<_>>().join(",")
    }

    /// On a wide table of the user's, the two columns in which the components of `mixture` differ most. The principal
    /// components, which are the default, can hide the groups.
    pub fn find_separating_axes(&self, mixture: &MixtureParameters) -> Option<[usize; 2]> {
        let applies = self.is_wide_table()
            && self.plot_data.usual_axes().is_some()
            && self.template.response().is_none()
            && mixture.k() > 1;
        let entries = applies.then(|| self.template.with_parameters(mixture.clone()).rank_entries())?;
        let mut columns = entries.into_iter().filter(|&entry| entry < self.plot_data.sample.column_count);
        Some([columns.next()?, columns.next()?])
    }

    /// For a family of probabilities, the entry of the mean whose overall probability is nearest to one half.
    pub fn find_most_variable_entry(&self) -> usize {
        let mean = &self.template.components()[0].mean;
        let distance = |entry: usize| ((mean[entry] - 0.5).abs() * 1e9) as u64;
        (0..mean.len()).min_by_key(|&entry| distance(entry)).unwrap_or(0)
    }

    pub fn create_model(&self, config: &ModelConfig, mixture: MixtureParameters) -> Model {
        let mut model = self.template.with_parameters(mixture);
        model.shape = if config.algorithm == Algorithm::KMeans {
            Shape::EII
        } else {
            config.covariance_type.unwrap_or(model.shape)
        };
        model
    }

    /// The settings that matter to a single run of `config`.
    fn build_settings(&self, config: &ModelConfig) -> Settings {
        let settings = self.settings();
        Settings {
            k: Some(config.component_count.into()),
            covariance: config
                .covariance_type
                .filter(|_| config.has_free_covariance_type())
                .map(Covariance::Shape),
            algorithm: Some(config.algorithm),
            fixed: config.fixed.clone(),
            noise: self.analysis.solver.options.has_noise,
            prior: settings.prior,
            tolerance: settings.tolerance,
            max_iterations: settings.max_iterations,
            ..Settings::default()
        }
    }

    /// Fails if the data or the family rule `config` out. It reads no rows, so the main thread may call it.
    pub fn validate_config(&self, config: &ModelConfig) -> Result<()> {
        self.analysis.with_settings(&Settings { prior: Some(0.0), ..self.build_settings(config) }).map(drop)
    }

    /// Scaling a prior costs a pass.
    fn create_solver(&self, config: &ModelConfig) -> Result<EmSolver> {
        Ok(self.analysis.with_settings(&self.build_settings(config))?.solver)
    }

    pub fn has_parallel_passes(&self, config: &ModelConfig) -> bool {
        let solver = &self.analysis.solver;
        let solver = solver.with_shape(config.covariance_type.unwrap_or(solver.options.shape));
        solver.estimate_iteration_cost(config.component_count) > PARALLEL_ITERATION_COST
    }

    /// A solver whose iterations take about `iteration_cost` nanoseconds, and which stops even under `--tol 0`.
    pub fn create_sampled_solver(&self, config: &ModelConfig, iteration_cost: f64) -> Result<SampledSolver> {
        let mut solver = self.create_solver(config)?;
        if solver.stopping.tolerance == 0.0 {
            solver.stopping = Stopping::default_for(solver.data.total_weight);
        }
        let (data, count) = (&solver.data, config.component_count);
        let min_size =
            if self.is_text() { 5000 } else { (5 * count * data.family.count_entries()).clamp(1000, 10_000) };
        let size = ((iteration_cost / data.estimate_cost(count, solver.options.shape()).per_row) as usize)
            .max(min_size)
            / 100
            * 100;
        if data.len() <= 2 * size {
            return Ok(SampledSolver { solver, sample_size: None });
        }
        let sample = data.subsample(size, &mut SeededRng::seed_from_u64(0));
        Ok(SampledSolver { solver: solver.with_data(sample), sample_size: Some(size) })
    }

    pub fn create_initializer(&self, solver: EmSolver) -> Initializer {
        self.initializer.with_solver(solver)
    }

    /// Start number `index` of the series with this seed. Without `init` the kinds take turns.
    pub fn select_start(&self, init: Option<Init>, seed: u64, index: usize) -> Start {
        self.initializer.get_start(init, seed, index)
    }

    /// The parameters that a seed gives, numbered as `fit` numbers its result.
    pub fn create_seeded_mixture(
        &self,
        config: &ModelConfig,
        start: Start,
        watch: &Watch,
    ) -> Result<MixtureParameters> {
        let initializer = self.create_initializer(self.create_solver(config)?);
        Ok(self
            .sort_components(config, &initializer.create_parameters(config.component_count, start, watch)?))
    }

    pub fn create_run(&self, config: &ModelConfig, start: &MixtureParameters, watch: &Watch) -> Result<Run> {
        Run::new(&self.create_solver(config)?, start, watch)
    }

    /// A mixture that was fitted to other rows, with its noise component spread over these.
    pub fn adapt_mixture(&self, mixture: &MixtureParameters) -> MixtureParameters {
        if mixture.noise_ranges.is_none() {
            return mixture.clone();
        }
        // Projection adds a noise component over the present ranges to a mixture that has none.
        let noise_ranges =
            self.analysis.solver.project_parameters(&self.analysis.solver.data.overall).noise_ranges;
        MixtureParameters { noise_ranges, ..mixture.clone() }
    }

    /// Sorts the components by mean, unless labels or fixed parameters refer to their numbers.
    pub fn sort_components(&self, config: &ModelConfig, mixture: &MixtureParameters) -> MixtureParameters {
        if self.has_labels() || config.fixed.needs_values() {
            mixture.clone()
        } else {
            sort_by_mean(self.family(), mixture)
        }
    }
}
