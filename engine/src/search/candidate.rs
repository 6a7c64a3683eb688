//! The models that a choice of K and shape compares, and the criteria that it compares them by.

use std::sync::Arc;

use super::optima::Rank;
use crate::choice::declare_choice;
use crate::em::{Assignment, Expectation, Precision, Run};
use crate::error::Result;
use crate::family::{FamilyKind, Shape};
use crate::mixture::{Mixture, MixtureParameters, ProductFamily};
use crate::watch::Watch;

declare_choice! {
    /// A trade between fit and parameters. Lower is better.
    Criterion, "criterion" {
        /// parameters × ln rows − 2 log L.
        Bic = "bic",
        /// 2 × parameters − 2 log L, which favours more components.
        Aic = "aic",
        /// BIC with each row given to its likeliest component, which favours components that do not overlap.
        Icl = "icl",
        /// BIC on a sample whose rows are blurred by noise, so that neither thin shapes nor more rows add components.
        Smoothed = "smoothed",
    }
}

impl Criterion {
    /// Its name in a sentence or a heading.
    #[doc(hidden)]
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Bic => "BIC",
            Self::Aic => "AIC",
            Self::Icl => "ICL",
            Self::Smoothed => "smoothed BIC",
        }
    }

    /// What one more parameter costs.
    pub(crate) fn get_penalty(self, rows: f64) -> f64 {
        if self == Self::Aic { 2.0 } else { rows.ln() }
    }

    /// The value that a fit to a sample is expected to have on `rows` rows. A sample's log L flatters a fit by
    /// about its number of parameters, and that part does not grow with the rows.
    pub(crate) fn forecast(self, run: &Run, rows: f64) -> f64 {
        let growth = rows / run.solver().data.total_weight;
        run.parameters() as f64
            * (self.get_penalty(growth * run.solver().data.count_observations()) + 2.0 * (growth - 1.0))
            - 2.0 * growth * run.log_likelihood()
    }
}

/// The best fit found for one K and shape.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Candidate {
    /// The number of components.
    pub k: usize,
    /// The constraint on the covariances.
    pub shape: Shape,
    /// log L, on all the rows.
    pub log_likelihood: f64,
    /// The number of free parameters.
    pub parameters: usize,
    /// See [`Criterion::Bic`].
    pub bic: f64,
    /// See [`Criterion::Aic`].
    pub aic: f64,
    /// See [`Criterion::Icl`].
    pub icl: f64,
    /// See [`Criterion::Smoothed`]; only if that chose the model.
    pub smoothed: Option<f64>,
    /// True if it was not run to convergence on all the rows, so that its model can reach a higher log L.
    pub is_lower_bound: bool,
    /// What is added to its score, so that it compares with those of other families.
    pub(crate) score_offset: f64,
    /// False if only spurious fits were found, which puts it behind every sound candidate.
    pub sound: bool,
    /// False if it is sound, but has a component of a row or two that is no reason to choose its K.
    pub eligible: bool,
    /// The fit.
    pub mixture: Mixture,
    /// The family; in a model of several, that of the first columns.
    pub family: FamilyKind,
    #[doc(hidden)]
    pub product: Arc<ProductFamily>,
    #[doc(hidden)]
    pub fitted_parameters: MixtureParameters,
}

impl Candidate {
    /// It costs a pass, for ICL.
    pub(crate) fn from_run(run: &Run, sound: bool, eligible: bool, watch: &Watch) -> Result<Self> {
        Ok(Self { sound, eligible, ..Self::from_hard_e_step(run, &run_hard_e_step(run, watch)?) })
    }

    /// A sound candidate, given the result of [`run_hard_e_step`].
    pub(crate) fn from_hard_e_step(run: &Run, hard: &Expectation) -> Self {
        let product = run.solver().data.family.clone();
        Self {
            k: run.k(),
            shape: run.solver().options.shape(),
            log_likelihood: run.log_likelihood(),
            parameters: run.parameters(),
            bic: run.bic(),
            aic: 2.0 * (run.parameters() as f64 - run.log_likelihood()),
            icl: run.bic() + 2.0 * (hard.log_likelihood - hard.objective),
            smoothed: None,
            is_lower_bound: false,
            score_offset: 0.0,
            sound: true,
            eligible: true,
            mixture: run.mixture().clone(),
            family: product.spec.groups[0].family,
            product,
            fitted_parameters: run.get_parameters().clone(),
        }
    }

    /// Whether it can win against candidates that are sound and eligible.
    #[doc(hidden)]
    pub fn is_acceptable(&self) -> bool {
        self.sound && self.eligible
    }

    /// Its value under a criterion.
    pub fn score(&self, criterion: Criterion) -> f64 {
        match criterion {
            Criterion::Bic => self.bic,
            Criterion::Aic => self.aic,
            Criterion::Icl => self.icl,
            Criterion::Smoothed => self.smoothed.unwrap_or(self.bic),
        }
    }

    /// Orders candidates from the best. Each parameter counts for a trifle more than the criterion says,
    /// so that a tie, to within what stopping leaves, goes to the simpler model.
    #[doc(hidden)]
    pub fn compare(&self, other: &Self, criterion: Criterion) -> std::cmp::Ordering {
        let get_rank = |own: &Self| {
            Rank::new(
                own.is_acceptable(),
                -own.score(criterion) - own.score_offset - 1e-3 * own.parameters as f64,
            )
        };
        get_rank(self).compare_descending(&get_rank(other))
    }
}

/// The E-step at a run's parameters that gives each row to its likeliest component, whatever its label.
pub fn run_hard_e_step(run: &Run, watch: &Watch) -> Result<Expectation> {
    if run.get_parameters().weights.len() == 1 && !run.solver().options.is_variational() {
        return Ok(run.get_expectation().clone());
    }
    run.solver().data.without_labels().run_e_step(
        run.get_parameters(),
        run.solver().options.shape(),
        Assignment::Hard,
        Precision::Double,
        watch,
    )
}
