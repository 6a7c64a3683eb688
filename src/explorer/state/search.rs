//! Searches for the best fit. Each is `emscope fit` with a list of options, run through the same [`Analysis`].

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use super::dataset::LoadedDataset;
use super::model_config::ModelConfig;
use super::options::OptionList;
use crate::analysis::Analysis;
use crate::cluster::{MergeTree, Verdict};
use crate::error::Result;
use crate::explorer::jobs::JobContext;
use crate::family::Shape;
use crate::search::{Candidate, Criterion, SearchResult};

/// The options that limit a single run or a list of starts. The explorer's own searches use the defaults.
const LIMIT_OPTIONS: [&str; 4] = ["init", "starts", "tol", "max-iter"];

pub struct SearchOutcome {
    pub dataset_id: u64,
    /// `emscope fit` gives this very result with these options.
    pub options: OptionList,
    pub analysis: Analysis,
    pub result: SearchResult,
    /// The clusters that `fit` reports, if it merges any components.
    pub merging: Option<Merging>,
    /// If K was chosen, the verdict and the tree that it is on.
    pub verdict: Option<(Verdict, Arc<MergeTree>)>,
    /// Pairs of a component and an entry whose parameters no rows inform.
    pub uninformed_entries: BTreeSet<[usize; 2]>,
}

/// A tree of merges, cut into clusters.
#[derive(Clone)]
pub struct Merging {
    pub tree: Arc<MergeTree>,
    pub merge_count: usize,
    /// Whether the user chose `merge_count`.
    pub is_edited: bool,
}

impl Merging {
    pub fn list_clusters(&self) -> Vec<Vec<usize>> {
        self.tree.list_clusters(self.merge_count)
    }
}

/// A search's state, as its job posts it.
#[derive(Clone, Default)]
pub struct SearchProgress {
    /// The models compared so far, if K or the covariance type is being chosen.
    pub candidates: Vec<Candidate>,
    pub outcome: Option<Arc<SearchOutcome>>,
}

impl SearchOutcome {
    pub fn has_covariances(&self) -> bool {
        self.analysis.solver.family().any(|properties| properties.has_covariance_type)
    }

    pub fn covariance_type(&self) -> Shape {
        self.result.run.solver().options.shape()
    }

    pub fn is_answer(&self, candidate: &Candidate) -> bool {
        let run = &self.result.run;
        (run.k(), self.covariance_type(), &run.solver().family().spec)
            == (candidate.k, candidate.shape, &candidate.product.spec)
    }

    pub fn is_degenerate(&self) -> bool {
        self.result.optima.first().is_some_and(|best| !best.sound)
    }
}

impl From<Arc<SearchOutcome>> for SearchProgress {
    fn from(outcome: Arc<SearchOutcome>) -> Self {
        Self { candidates: outcome.result.candidates.clone(), outcome: Some(outcome) }
    }
}

/// The criterion's label at the start of a sentence.
pub fn capitalize_label(criterion: Criterion) -> String {
    let (first, rest) = criterion.get_label().split_at(1);
    first.to_uppercase() + rest
}

/// The options that find the best fit of one model.
pub fn build_best_fit_options(dataset: &LoadedDataset, config: &ModelConfig) -> OptionList {
    let options = dataset.build_model_options(config).without(&LIMIT_OPTIONS).without(&["test-k"]);
    options.with_optional("algorithm", config.search_algorithm())
}

/// The options that compare values of K: the user's own if they leave K open, and otherwise a range around theirs.
pub fn build_comparison_options(dataset: &LoadedDataset, config: &ModelConfig) -> OptionList {
    let (options, initial) = (dataset.base_options(), dataset.default_model_config());
    let has_same_objective = config.search_algorithm() == initial.search_algorithm();
    if dataset.selects_model() && dataset.selects_component_count() && has_same_objective {
        return options;
    }
    let range = dataset.comparison_range();
    let range = (!dataset.selects_component_count()).then(|| format!("{}-{}", range.start(), range.end()));
    let range = range.or(options.get("k").map(str::to_owned));
    let options = options
        .without(&LIMIT_OPTIONS)
        .with_optional("k", range)
        .with_optional("covariance", config.has_free_covariance_type().then_some("auto"))
        .with_optional("algorithm", config.search_algorithm())
        .with_optional("fix", Some(dataset.list_portable_fixed()).filter(|fixed| !fixed.is_empty()));
    dataset.keep_artefacts(options)
}

pub fn run_search(
    dataset: &LoadedDataset,
    options: OptionList,
    context: &JobContext<SearchProgress>,
) -> Result<SearchProgress> {
    let request = dataset.request.with_options(options)?;
    let analysis = dataset.analysis.with_settings(&request.settings)?;
    let progress = Mutex::new(SearchProgress::default());
    let post_candidate = |candidate: &Candidate| {
        let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
        progress.candidates.retain(|known| {
            (known.k, known.shape, &known.product) != (candidate.k, candidate.shape, &candidate.product)
        });
        progress.candidates.push(candidate.clone());
        context.post(progress.clone());
    };
    let result = rayon::scope(|_| analysis.find(&context.watch, &post_candidate))?;
    // Describing a fit cannot be cancelled.
    context.watch.check()?;
    let fit = analysis.describe(&result)?;
    let tree = fit.merge_tree.map(Arc::new);
    let merging = tree.clone().zip(fit.model.clusters()).map(|(tree, clusters)| Merging {
        tree,
        merge_count: result.run.k() - clusters.len(),
        is_edited: false,
    });
    Ok(Arc::new(SearchOutcome {
        dataset_id: dataset.id,
        options: request.options,
        analysis,
        result,
        merging,
        verdict: fit.verdict.zip(tree),
        uninformed_entries: fit.uninformed_entries,
    })
    .into())
}
