//! Coefficients of a logit that grow without bound, because a term separates the rows.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use crate::data::{Dataset, Term};
use crate::family::FamilyKind;
use crate::family::design::standardize_coefficients;
use crate::mixture::Model;
use crate::note::Note;
use crate::text::{format_list, quote_text};

/// Runs stop at log odds of about 12 for an indicator that separates the rows, and of over 11 for a standard deviation
/// of any other such term.
const MIN_SEPARATING_EFFECT: f64 = 8.0;

/// One logit of a model.
struct Logit {
    /// The index in the dataset of the group that starts with its terms.
    group: usize,
    terms: Vec<Term>,
    coefficients: Vec<f64>,
    /// The components whose rows it describes.
    components: Vec<usize>,
}

impl Logit {
    /// The indices of the terms whose slope is steep, and smaller than its standard error. A finite estimate that is
    /// as steep, as an outlying covariate gives, is many standard errors from zero.
    fn list_separating_terms(&self, model: &Model, dataset: &Dataset) -> Vec<usize> {
        let standardized = DVector::from_vec(standardize_coefficients(&self.terms, &self.coefficients));
        let get_effect = |index: usize| {
            if self.terms[index].is_indicator() {
                self.coefficients[index + 1]
            } else {
                standardized[index + 1]
            }
        };
        let mut steep: Vec<usize> =
            (0..self.terms.len()).filter(|&index| get_effect(index).abs() > MIN_SEPARATING_EFFECT).collect();
        if !steep.is_empty()
            && let Some(covariance) = self.compute_information(model, dataset, &standardized).try_inverse()
        {
            steep.retain(|&index| covariance[(index + 1, index + 1)].abs() > standardized[index + 1].powi(2));
        }
        steep
    }

    /// The Fisher information of the `standardized` coefficients, given the responsibilities.
    fn compute_information(
        &self,
        model: &Model,
        dataset: &Dataset,
        standardized: &DVector<f64>,
    ) -> DMatrix<f64> {
        let (size, columns) = (standardized.len(), dataset.groups[self.group].number_columns());
        let chunks = model.map_chunks(dataset.rows(), |range| {
            let rows: Vec<usize> = range.filter(|&row| dataset.is_fitted(row)).collect();
            let scores = model.score(&dataset.groups, rows.iter().copied()).unwrap_or_default();
            let mut information = DMatrix::zeros(size, size);
            for (index, &row) in rows.iter().enumerate().take(scores.rows()) {
                let values = self
                    .terms
                    .iter()
                    .zip(columns)
                    .map(|(term, column)| (column.values[row] - term.mean) / term.deviation);
                let design = DVector::from_iterator(size, [1.0].into_iter().chain(values));
                let odds = (-design.dot(standardized).abs()).exp();
                let responsibility: f64 =
                    self.components.iter().map(|&component| scores.responsibilities(index)[component]).sum();
                information.ger(
                    dataset.get_weight(row) * responsibility * odds / (1.0 + odds).powi(2),
                    &design,
                    &design,
                    1.0,
                );
            }
            information
        });
        chunks.fold(DMatrix::zeros(size, size), |sum, information| sum + information)
    }
}

/// The pairs of a component and a term of the covariates whose odds ratio has no finite estimate, and a note for each
/// logit of `model` that has such a slope.
pub fn find_separation(model: &Model, dataset: &Dataset) -> (BTreeSet<[usize; 2]>, Vec<Note>) {
    let (product, parameters) = (&model.product, model.get_parameters());
    let (mut covariate_terms, mut notes) = (BTreeSet::new(), Vec::new());
    let mut test_logit = |logit: Logit, subject: String| {
        let indices = logit.list_separating_terms(model, dataset);
        let message = format!(
            "Separation by {}: the log odds of {subject} have no finite estimate. Leave the column out, merge its rare levels, or try a smaller K.",
            format_list(indices.iter().map(|&index| quote_text(&logit.terms[index].name)), 6)
        );
        notes.extend((!indices.is_empty()).then(|| Note::new("separation", message)));
        indices
    };
    for index in (0..parameters.k()).filter(|&index| parameters.weights[index] > 1e-6) {
        if let Some(predictors) =
            product.spec.get_predictors().filter(|_| model.family == FamilyKind::Bernoulli)
        {
            let (terms, coefficients) =
                (predictors.list_terms(), product.list_coefficients(&parameters, index));
            test_logit(
                Logit { group: 0, terms, coefficients, components: vec![index] },
                format!("the response in component {}", model.format_component_number(index)),
            );
        }
        if let Some(gating) = &product.gating {
            let (terms, coefficients) =
                (gating.terms.clone(), gating.compute_contrast(&parameters, index, 0));
            let logit =
                Logit { group: product.groups.len(), terms, coefficients, components: vec![0, index] };
            let indices = test_logit(
                logit,
                format!(
                    "component {} against component {}",
                    model.format_component_number(index),
                    model.format_component_number(0)
                ),
            );
            covariate_terms.extend(indices.into_iter().map(|term| [index, term]));
        }
    }
    (covariate_terms, notes)
}
