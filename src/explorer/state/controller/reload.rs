//! Replacing the dataset: by another source, by other options, or by new rows.

use std::sync::Arc;

use super::{DisplayOptions, RunController};
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::loader::ReloadMode;
use crate::explorer::state::options::START_OPTIONS;
use crate::explorer::state::request::Request;
use crate::explorer::state::run_config::{RunConfig, StartOrigin};
use crate::explorer::state::undo::UndoHistory;
use crate::family::FamilyKind;

/// The options that can change the family, and so invalidate the covariance type and the fixed parameters.
const SCHEMA_OPTIONS: [&str; 4] = ["family", "columns", "text", "start"];
/// The options after which a selected model is selected again.
const COLUMN_OPTIONS: [&str; 2] = ["columns", "log"];

impl RunController {
    /// The request for the current model with one option changed. A `value` of `None` toggles a flag, and
    /// restores any other option to its default.
    pub fn build_option_request(&self, name: &str, value: Option<&str>, is_flag: bool) -> Result<Request> {
        // The criterion chooses again for other columns, but would then be free to restore a removed logarithm.
        let is_selected = self.awaits_selection || self.config.search_outcome().is_some();
        let origin = self.dataset.comparison_dataset();
        let mut options = if is_selected
            && origin.selects_component_count()
            && value.is_some()
            && COLUMN_OPTIONS.contains(&name)
        {
            origin.base_options().without(&["names"])
        } else {
            self.dataset.build_model_options(&self.config.model)
        };
        // Typed starting values complement each other.
        if START_OPTIONS[1..].contains(&name) {
            let typed_start = self
                .dataset
                .request
                .options
                .0
                .iter()
                .filter(|(name, _)| START_OPTIONS[1..].contains(&&**name));
            options.0.extend(typed_start.cloned());
        }
        let conflicts: &[&str] = match name {
            "columns" => &["text"],
            "text" => &["columns", "family", "log"],
            "family" if value.is_some_and(|family| !["gaussian", "t"].contains(&family)) => &["log"],
            "log" if self.dataset.template.family == FamilyKind::Lognormal => &["family"],
            "prior" => &["prior-strength"],
            "start" => &["k", "columns", "text", "family", "log", "init", "starts"],
            "means" | "sds" | "proportions" => &["k", "init", "starts"],
            "algorithm" if value == Some("kmeans") => &["covariance"],
            _ => &[],
        };
        options = options.without(conflicts);
        if SCHEMA_OPTIONS.contains(&name) {
            options = options.without(&["covariance", "fix", "names"]);
        }
        // `fit` refuses the logarithm of a column that it does not fit.
        if let (Some(logged), Some(columns)) = (options.get("log"), value.filter(|_| name == "columns")) {
            let kept: Vec<&str> =
                logged.split(',').filter(|name| columns.split(',').any(|column| column == *name)).collect();
            let kept = (!kept.is_empty()).then(|| kept.join(","));
            options = options.with_optional("log", kept);
        }
        // A bundled set's family is a default, which naming the columns would lose.
        if name == "columns" && !options.contains("family") {
            options =
                options.with_optional("family", self.dataset.table().sample.and_then(|sample| sample.family));
        }
        self.dataset.request.with_options(match name {
            "prior" if self.dataset.has_prior() && self.dataset.is_text() => {
                options.without(&[name]).with("prior-strength", 0)
            }
            "prior" => options.with_flag(name, !self.dataset.has_prior()),
            _ if is_flag => options.clone().with_flag(name, !options.contains(name)),
            _ => options.with_optional(name, value),
        })
    }

    pub fn replace_dataset(&mut self, dataset: Arc<LoadedDataset>, mode: &ReloadMode) {
        let is_compatible = dataset.is_compatible_with(&self.dataset);
        let mut config = RunConfig::from_dataset(&dataset);
        match mode {
            ReloadMode::Open | ReloadMode::Filter => {}
            ReloadMode::SetOption(name) => self.carry_over_start(&mut config, name, is_compatible),
            ReloadMode::NewRows if is_compatible => {
                config = self.config.clone();
                if let Some(mixture) = self.latest_mixture() {
                    config.set_explicit_start(StartOrigin::PreviousFit, dataset.adapt_mixture(mixture));
                }
            }
            ReloadMode::NewRows => config.model.component_count = self.config.model.component_count,
        }
        config.detach_from_search();
        if dataset.validate_config(&config.model).is_err() {
            config = RunConfig::from_dataset(&dataset);
        }

        let parent = match mode {
            ReloadMode::Open => None,
            ReloadMode::Filter => self.capture_parent(&dataset.request),
            _ => self.parent.clone(),
        };
        let follows = self.dataset.request.follow || dataset.request.follow;
        if !follows {
            self.record_change();
        } else if *mode != ReloadMode::NewRows || !is_compatible {
            // The rows that a follower has replaced cannot be restored.
            self.history = UndoHistory::default();
        }
        self.parent = parent;
        self.awaits_selection = match mode {
            ReloadMode::Open | ReloadMode::Filter => dataset.selects_model(),
            ReloadMode::SetOption(name) if COLUMN_OPTIONS.contains(&&**name) => {
                dataset.selects_component_count()
            }
            ReloadMode::SetOption(name) => matches!(&**name, "k" | "covariance") && dataset.selects_model(),
            ReloadMode::NewRows => self.awaits_selection,
        };
        if matches!(mode, ReloadMode::Open | ReloadMode::Filter) || !is_compatible {
            self.display = DisplayOptions::from_dataset(&dataset);
        }
        self.set_dataset(dataset);
        self.config = config;
        self.restart_run();
    }

    /// Keeps as much of the current start in `config` as the option `name` does not replace.
    fn carry_over_start(&self, config: &mut RunConfig, name: &str, is_compatible: bool) {
        if name != "init" {
            config.seeded_start.init = self.config.seeded_start.init;
        }
        if name != "seed" {
            config.seeded_start.seed = self.config.seeded_start.seed;
        }
        if !is_compatible || ["k", "init", "seed"].contains(&name) || START_OPTIONS.contains(&name) {
            return;
        }
        // Keys may have changed the model while the job prepared the data.
        if !["covariance", "algorithm", "fix"].contains(&name) {
            config.model = self.config.model.clone();
        }
        config.model.component_count = self.config.model.component_count;
        config.explicit_start = self.config.explicit_start.clone();
    }

    pub(super) fn set_dataset(&mut self, dataset: Arc<LoadedDataset>) {
        if !dataset.is_compatible_with(&self.dataset) || dataset.request.source != self.dataset.request.source
        {
            self.generation += 1;
            self.player.clear_frames();
        }
        (self.dataset, self.pending_edit, self.pending_fit) = (dataset, None, None);
    }
}
