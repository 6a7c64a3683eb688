//! Everything that determines the displayed run, so that it can be created again.

use std::path::PathBuf;
use std::sync::Arc;

use super::dataset::LoadedDataset;
use super::model_config::{ModelConfig, SearchCacheKey};
use super::search::{Merging, SearchOutcome};
use super::tasks::twins::Twins;
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::search::Start;
use crate::watch::Watch;

/// Where an explicit start came from.
#[derive(Clone)]
pub enum StartOrigin {
    File(PathBuf),
    /// Typed, or placed with the keys or the mouse.
    Manual,
    BasinMap,
    /// The first of the twins that were found for this model and these data.
    Twin(SearchCacheKey, Arc<Twins>),
    /// The answer of `emscope fit`, which is displayed without further iterations.
    Search(Arc<SearchOutcome>),
    /// The fit of another model, or of the data before they changed.
    PreviousFit,
}

#[derive(Clone)]
pub struct ExplicitStart {
    pub origin: StartOrigin,
    pub mixture: Arc<MixtureParameters>,
}

#[derive(Clone)]
pub struct RunConfig {
    pub model: ModelConfig,
    pub seeded_start: Start,
    /// Overrides `seeded_start`.
    pub explicit_start: Option<ExplicitStart>,
    /// The clusters of this run. Another start discards them.
    pub merging: Option<Merging>,
}

impl RunConfig {
    pub fn from_dataset(dataset: &LoadedDataset) -> Self {
        let seeded_start =
            dataset.select_start(dataset.analysis.get_single_init(), dataset.settings().seed, 0);
        let mut config =
            Self { model: dataset.default_model_config(), seeded_start, explicit_start: None, merging: None };
        if let Some(start) = &dataset.start {
            let origin = dataset.request.start_path().map_or(StartOrigin::Manual, StartOrigin::File);
            config.set_explicit_start(origin, start.clone());
        }
        config
    }

    pub fn set_explicit_start(&mut self, origin: StartOrigin, mixture: MixtureParameters) {
        self.model.component_count = mixture.k();
        self.merging =
            if let StartOrigin::Search(outcome) = &origin { outcome.merging.clone() } else { None };
        self.explicit_start = Some(ExplicitStart { origin, mixture: Arc::new(mixture) });
    }

    pub fn set_seeded_start(&mut self, start: Start) {
        (self.seeded_start, self.explicit_start, self.merging) = (start, None, None);
    }

    pub fn create_start(&self, dataset: &LoadedDataset, watch: &Watch) -> Result<MixtureParameters> {
        match &self.explicit_start {
            Some(start) => Ok(MixtureParameters::clone(&start.mixture)),
            None => dataset.create_seeded_mixture(&self.model, self.seeded_start, watch),
        }
    }

    pub fn origin(&self) -> Option<&StartOrigin> {
        self.explicit_start.as_ref().map(|start| &start.origin)
    }

    pub fn search_outcome(&self) -> Option<&Arc<SearchOutcome>> {
        if let StartOrigin::Search(outcome) = self.origin()? { Some(outcome) } else { None }
    }

    /// Keeps a search's answer as a plain start, once the model or the data are no longer those it was for.
    pub fn detach_from_search(&mut self) {
        if let Some(ExplicitStart { origin: origin @ StartOrigin::Search(_), .. }) = &mut self.explicit_start
        {
            *origin = StartOrigin::PreviousFit;
        }
    }

    /// Records that the explicit start has been saved, so that the command can name the file.
    pub fn set_start_path(&mut self, path: PathBuf) {
        if self.search_outcome().is_none()
            && let Some(start) = &mut self.explicit_start
        {
            start.origin = StartOrigin::File(path);
        }
    }

    pub fn starts_from_fit(&self) -> bool {
        matches!(self.origin(), Some(StartOrigin::Search(_) | StartOrigin::PreviousFit))
    }

    /// Whether other starts would fix the same values as this one, which holds only for equal weights.
    pub fn is_comparable_with_other_starts(&self) -> bool {
        let has_equal_weights = |start: &ExplicitStart| {
            start.mixture.weights[..start.mixture.k()].windows(2).all(|pair| pair[0] == pair[1])
        };
        let fixed = &self.model.fixed;
        fixed.is_empty()
            || (!fixed.needs_values() && self.explicit_start.as_ref().is_none_or(has_equal_weights))
    }

    /// The kind of start, for the status line.
    pub fn describe_origin(&self) -> &'static str {
        match self.origin() {
            None => self.seeded_start.init.name(),
            Some(StartOrigin::File(_)) => "from file",
            Some(StartOrigin::Manual) => "by hand",
            Some(StartOrigin::BasinMap) => "from map",
            Some(StartOrigin::Twin(..)) => "twin",
            Some(StartOrigin::Search(_)) => "searched",
            Some(StartOrigin::PreviousFit) => "continued",
        }
    }
}
