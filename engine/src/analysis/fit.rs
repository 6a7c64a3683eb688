//! The result of an analysis.

use std::collections::BTreeSet;

use super::agreement::Agreement;
use super::description::Description;
use crate::cluster::{MergeTree, Stability, Verdict};
use crate::em::{Algorithm, Stop};
use crate::mixture::Model;
use crate::note::Note;
use crate::search::{Candidate, Criterion, InitRecord, Interval, KTest, Optimum, Tally, Uncertainty};

/// A fitted model, with how well it fits and how it was found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fit {
    /// The model. Its components are sorted by the first column's mean, unless a start or labels gave an order.
    pub model: Model,
    /// The sum of the weights of the rows used.
    pub rows: f64,
    /// The total log L of the model, with all constants.
    pub log_likelihood: f64,
    /// The number of free parameters.
    pub parameters: usize,
    /// See [`Criterion::Bic`].
    pub bic: f64,
    /// See [`Criterion::Aic`].
    pub aic: f64,
    /// See [`Criterion::Icl`].
    pub icl: f64,
    /// The criterion that ranks `candidates`.
    pub criterion: Criterion,
    /// The algorithm of the winning run.
    pub algorithm: Algorithm,
    /// The winning run's objective, at its start and after each iteration.
    pub history: Vec<f64>,
    /// Its passes over the data.
    pub passes: usize,
    /// Why it ended.
    pub stop: Stop,
    /// The seed of the search.
    pub seed: u64,
    /// How many rows each component is the likeliest for, with the noise's last.
    pub sizes: Vec<f64>,
    /// Under k-means, the sum of squared distances from each row to its mean.
    pub sum_of_squares: Option<f64>,
    /// How the clusters line up with the true classes, if they were given.
    pub agreement: Option<Agreement>,
    /// Whether there are groups, if K was chosen. Text has none, since its topics part any documents.
    pub verdict: Option<Verdict>,
    /// The merges that the clusters are cut from, if merging was considered.
    pub merge_tree: Option<MergeTree>,
    /// Whether resamples give the same groups, if a search found them and that is cheap to test.
    pub stability: Option<Stability>,
    /// Pairs of a component and an entry of its mean that hardly any of its rows observe.
    pub uninformed_entries: BTreeSet<[usize; 2]>,
    /// Pairs of a component and a term of the covariates whose odds ratio has no finite estimate.
    pub separating_terms: BTreeSet<[usize; 2]>,
    /// The groups as their rows show them, in every column. [`Analysis::fit`](super::Analysis::fit) gives it.
    pub description: Option<Description>,
    /// What to know about the data and the fit.
    pub notes: Vec<Note>,
    /// The distinct ends that were reached with this K and shape, the winner first.
    pub optima: Vec<Optimum>,
    /// The work that the search did.
    pub tally: Tally,
    /// How each kind of start fared, if the number of starts was given.
    pub inits: Vec<InitRecord>,
    /// The models that were compared, the winner first, if K or the shape was chosen.
    pub candidates: Vec<Candidate>,
    /// For each component, if the bootstrap was asked for.
    pub uncertainty: Vec<Uncertainty>,
    /// Likewise, for each of [`Model::cut_offs`]. `None` for one that most resamples lack.
    pub cut_off_intervals: Vec<Option<Interval>>,
    /// If the test of K was asked for.
    pub k_test: Option<KTest>,
    /// Likewise, for the best candidate with each K but the largest.
    pub k_tests: Vec<KTest>,
}

impl Fit {
    /// The iterations of the winning run.
    pub fn iterations(&self) -> usize {
        self.history.len() - 1
    }
}
