//! The table that papers print: the best model with each K, its criteria and its classification quality.

use std::sync::Arc;

use super::classification::{Classification, ModalAssignment};
use super::fit::Fit;
use super::prepared::Analysis;
use crate::em::Run;
use crate::error::Result;
use crate::family::Shape;
use crate::mixture::Model;
use crate::numeric::map_parallel;
use crate::search::{
    Candidate, Criterion, KTest, SearchConfig, has_tiny_component, run_k_test, search_alternative,
};
use crate::watch::Watch;

/// The best model with one K.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct KTableRow {
    /// The number of components.
    pub k: usize,
    /// The names of its families, as in `gaussian + poisson`.
    pub family: String,
    /// Its covariance type, if a family has one.
    pub covariance: Option<Shape>,
    /// The number of free parameters.
    pub parameters: usize,
    /// log L.
    pub log_likelihood: f64,
    /// See [`Criterion::Aic`].
    pub aic: f64,
    /// See [`Criterion::Bic`].
    pub bic: f64,
    /// The sample-size adjusted BIC (Sclove, 1987), which has (n + 2) / 24 in place of n.
    pub sabic: f64,
    /// See [`Criterion::Icl`].
    pub icl: f64,
    /// See [`Criterion::Smoothed`]; only if that chose the model.
    pub smoothed: Option<f64>,
    /// True if log L is a lower bound: the fit was not run to convergence on all the rows, or a higher one is known.
    pub is_lower_bound: bool,
    /// How cleanly it assigns the rows.
    pub classification: Classification,
    /// The p-value of K − 1 components against K, if K was tested.
    pub p_value: Option<f64>,
    /// False if every fit with this K was ruled out, for a degenerate component or one of too few rows.
    pub is_acceptable: bool,
}

impl Analysis {
    /// A row for each K that `fit` compared, in order. It scores up to 200,000 rows for each.
    pub fn tabulate_k(&self, fit: &Fit) -> Vec<KTableRow> {
        let own = [fit.to_candidate()];
        let candidates = if fit.candidates.is_empty() { &own } else { &fit.candidates[..] };
        self.tabulate_candidates(candidates, fit.criterion, &fit.k_tests)
    }

    #[doc(hidden)]
    pub fn tabulate_candidates(
        &self,
        candidates: &[Candidate],
        criterion: Criterion,
        tests: &[KTest],
    ) -> Vec<KTableRow> {
        let sabic_penalty = ((self.solver.data.count_observations() + 2.0) / 24.0).ln();
        let best = list_best_by_k(candidates, criterion);
        // One component fewer, or the test's own search, shows that the same model has a higher log L.
        let is_exceeded = |candidate: &Candidate| {
            let smaller = best
                .iter()
                .filter(|other| other.k < candidate.k && other.shape == candidate.shape && other.sound);
            let get_gain = |other: &Candidate| {
                tests.iter().find(|test| test.k == other.k).map_or(0.0, |test| test.statistic / 2.0)
            };
            smaller
                .map(|other| other.log_likelihood + get_gain(other))
                .any(|value| value > candidate.log_likelihood + SearchConfig::get().same_objective)
        };
        let create_row = |candidate: &Candidate| {
            let Candidate { k, parameters, log_likelihood, aic, bic, icl, .. } = *candidate;
            let has_covariance_type = candidate.product.any(|properties| properties.has_covariance_type);
            Some(KTableRow {
                k,
                family: candidate.product.spec.format_families(),
                covariance: has_covariance_type.then_some(candidate.shape),
                parameters,
                log_likelihood,
                aic,
                bic,
                sabic: parameters as f64 * sabic_penalty - 2.0 * log_likelihood,
                icl,
                smoothed: candidate.smoothed,
                is_lower_bound: candidate.is_lower_bound || is_exceeded(candidate),
                classification: ModalAssignment::new(&create_candidate_model(candidate), &self.dataset)?
                    .measure_quality(),
                p_value: tests.iter().find(|test| test.k + 1 == k).map(|test| test.p_value),
                is_acceptable: candidate.is_acceptable(),
            })
        };
        map_parallel(best.clone(), create_row).into_iter().flatten().collect()
    }

    fn create_candidate_run(&self, candidate: &Candidate, watch: &Watch) -> Result<Run> {
        let solver = if Arc::ptr_eq(&self.solver.data.family, &candidate.product) {
            self.solver.clone()
        } else {
            self.with_spec(candidate.product.spec.clone())?.solver
        };
        Run::new(&solver.with_shape(candidate.shape), &candidate.fitted_parameters, watch)
    }

    /// Replaces each candidate by any better fit that the test of one component fewer finds, so that the table of K
    /// agrees with the tests. The winner stays first.
    pub(super) fn improve_candidates(
        &self,
        candidates: &mut [Candidate],
        criterion: Criterion,
        watch: &Watch,
    ) -> Result<()> {
        for k in 1..candidates.iter().map(|candidate| candidate.k).max().unwrap_or(0) {
            let Some(null) = list_best_by_k(candidates, criterion)
                .into_iter()
                .find(|candidate| candidate.k == k && candidate.sound)
            else {
                continue;
            };
            let is_alternative = |other: &Candidate| {
                (other.k, other.shape) == (k + 1, null.shape) && other.product == null.product
            };
            let Some(index) = candidates.iter().position(is_alternative).filter(|&index| index > 0) else {
                continue;
            };
            let Some(run) = search_alternative(
                &self.create_candidate_run(null, watch)?,
                candidates,
                self.settings.seed,
                watch,
            )?
            else {
                continue;
            };
            let Candidate { smoothed, score_offset, log_likelihood, .. } = candidates[index];
            let improved = Candidate {
                smoothed,
                score_offset,
                ..Candidate::from_run(&run, true, !has_tiny_component(&run), watch)?
            };
            if improved.log_likelihood > log_likelihood
                && improved.is_acceptable()
                && improved.compare(&candidates[0], criterion).is_gt()
            {
                candidates[index] = improved;
            }
        }
        candidates.get_mut(1..).unwrap_or_default().sort_by(|left, right| left.compare(right, criterion));
        Ok(())
    }

    /// Tests the best candidate with each K but the largest against one more component, if the settings ask for
    /// the test. Those in `known_tests` are not repeated.
    #[doc(hidden)]
    pub fn test_each_k(
        &self,
        candidates: &[Candidate],
        criterion: Criterion,
        known_tests: &[KTest],
        watch: &Watch,
    ) -> Result<Vec<KTest>> {
        let Some(replicate_count) = self.settings.test_k else { return Ok(Vec::new()) };
        let best = list_best_by_k(candidates, criterion);
        let test_candidate = |candidate: &&Candidate| {
            if let Some(known) = known_tests.iter().find(|test| test.k == candidate.k) {
                return Ok(*known);
            }
            let run = self.create_candidate_run(candidate, watch)?;
            run_k_test(
                &run,
                &create_candidate_model(candidate),
                candidates,
                replicate_count,
                self.settings.seed,
                watch,
            )
        };
        // A degenerate fit is no null hypothesis to draw tables from.
        best[..best.len().saturating_sub(1)].iter().filter(|own| own.sound).map(test_candidate).collect()
    }
}

impl Fit {
    fn to_candidate(&self) -> Candidate {
        let Self { log_likelihood, parameters, bic, aic, icl, ref model, .. } = *self;
        Candidate {
            k: model.mixture.k(),
            shape: model.shape,
            log_likelihood,
            parameters,
            bic,
            aic,
            icl,
            sound: self.optima.first().is_none_or(|best| best.sound),
            eligible: true,
            smoothed: None,
            is_lower_bound: false,
            score_offset: 0.0,
            mixture: model.mixture.clone(),
            family: model.family,
            product: model.product.clone(),
            fitted_parameters: model.get_parameters().into_owned(),
        }
    }
}

/// Only the family of the first candidate is listed, so that each row is one step from the last.
fn list_best_by_k(candidates: &[Candidate], criterion: Criterion) -> Vec<&Candidate> {
    let mut best: Vec<&Candidate> =
        candidates.iter().filter(|own| own.product.spec == candidates[0].product.spec).collect();
    best.sort_by(|left, right| left.k.cmp(&right.k).then(left.compare(right, criterion)));
    best.dedup_by_key(|candidate| candidate.k);
    best
}

fn create_candidate_model(candidate: &Candidate) -> Model {
    Model::new(candidate.product.clone(), candidate.shape, candidate.fitted_parameters.clone())
}
