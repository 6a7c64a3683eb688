//! What was read, and the model that was fitted to it.

use crate::analysis::{Analysis, Fit};
use crate::data::{Dataset, Features, UNKNOWN};
use crate::em::{Algorithm, Stop};
use crate::mixture::ModelSpec;
use crate::numeric::simd::has_nan;
use crate::report::verdict::format_verdict;
use crate::text::{Precision, format_count, format_list};

use super::numbers::amount;
use super::page::{BODY, Page};
use super::shape::shape_in_words;

pub fn write_opening(page: &mut Page, analysis: &Analysis, fit: &Fit) {
    let (table, dataset) = (&analysis.table, &analysis.dataset);
    let count_sampled = || (0..dataset.rows()).filter(|&row| dataset.is_fitted(row)).count() as f64;
    let rows = amount(if dataset.has_sampling_weights { count_sampled() } else { fit.rows });
    let noun = |noun: &str| format!("{rows} {noun}{}", if fit.rows == 1.0 { "" } else { "s" });
    let columns = fit.model.columns();
    let names = Some(format_list(columns, 6))
        .filter(|names| columns.len() <= 6 && names.len() + table.name.len() < 60);
    let names = names.unwrap_or_else(|| format_count(columns.len(), "column"));
    let extent = match (fit.model.get_vocabulary(), table.picture) {
        (Some(vocabulary), _) => {
            format!("{}, {}", noun("document"), format_count(vocabulary.len(), "distinct word"))
        }
        (_, Some((width, height))) => format!("{width} x {height} pixels of {names}"),
        _ => format!("{} of {names}", noun("row")),
    };
    page.heading(&format!("{}: {extent}", table.name));
    if let Some((verdict, tree)) = fit.verdict.zip(fit.merge_tree.as_ref()) {
        page.paragraph(&format_verdict(verdict, tree, fit.model.count_clusters(), &fit.candidates));
    }
}

/// What was left out of the table or assumed about it.
pub fn list_data_remarks(analysis: &Analysis, fit: &Fit) -> Vec<String> {
    let dataset = &analysis.dataset;
    let mut remarks: Vec<String> = dataset.notes.iter().map(|note| note.message.clone()).collect();
    if dataset.weights.is_some() && !dataset.has_sampling_weights {
        remarks.push(format!(
            "The row count is the sum of the weights of the table's {}.",
            format_count(analysis.table.rows(), "row")
        ));
    }
    let incomplete = count_incomplete_rows(dataset, &fit.model.product.spec);
    if incomplete > 0 {
        remarks.push(format!(
            "Missing cells in {} are marginalised, not filled in or dropped.",
            format_count(incomplete, "row")
        ));
    }
    if let Some(labels) = &dataset.labels {
        let known = labels.codes.iter().filter(|&&code| code != UNKNOWN).count();
        remarks.push(format!(
            "The class is known, from {}, for {}.",
            labels.name,
            format_count(known, "row")
        ));
    }
    remarks
}

fn count_incomplete_rows(dataset: &Dataset, spec: &ModelSpec) -> usize {
    let may_have_missing_cells = |&(group, column): &(usize, usize)| match &dataset.groups[group] {
        Features::Numbers(columns) => has_nan(&columns[column].values),
        _ => true,
    };
    let list_columns =
        |group: usize| (0..dataset.groups[group].schema().columns().len()).map(move |column| (group, column));
    let columns: Vec<_> = (0..spec.list_column_groups().count())
        .flat_map(list_columns)
        .filter(may_have_missing_cells)
        .collect();
    let is_incomplete = |&row: &usize| {
        columns.iter().any(|&column| spec.is_missing(&dataset.groups, column, row)) && dataset.observes(row)
    };
    (0..dataset.rows()).filter(is_incomplete).count()
}

pub fn write_model(page: &mut Page, analysis: &Analysis, fit: &Fit, is_verbose: bool) {
    let model = &fit.model;
    let family = model.format_kind();
    let mut title = format!("{}{}, K={}", family[..1].to_uppercase(), &family[1..], model.mixture.k());
    if model.mixture.noise.is_some() {
        title += " with noise";
    }
    let dimension = model.product.get_covariance_dimension();
    let has_shape = dimension > 1 || (dimension == 1 && model.mixture.k() > 1);
    if has_shape {
        title += &format!(", {}", shape_in_words(model));
    }
    if fit.stop == Stop::Interrupted {
        title += " (interrupted: the best so far)";
    } else if fit.stop == Stop::Plateau {
        title += " (K is too large: see the note)";
    }
    page.heading(&title);
    let Fit { log_likelihood, bic, aic, icl, .. } = fit;
    let (scores, parameters) =
        (format!("BIC {bic:.2}   AIC {aic:.2}   ICL {icl:.2}"), format_count(fit.parameters, "parameter"));
    let line = format!("log L {log_likelihood:.2}   {scores}   {parameters}");
    if line.len() <= BODY {
        page.paragraph(&line);
    } else {
        page.paragraph(&format!("log L {log_likelihood:.2}   {parameters}"));
        page.paragraph(&scores);
    }
    if let Some(squares) = fit.sum_of_squares {
        page.paragraph(&format!(
            "k-means: the sum of squared distances to the means is {}.",
            Precision::from_spreads([squares / 1000.0]).format(squares)
        ));
    }
    if let Some(response) = model.response() {
        page.paragraph(&format!("log L is that of {response} given the predictors."));
    }
    if let Some(subject) = &model.product.spec.unit.subject {
        let count = format_count((fit.rows / subject.mean_rows).round() as usize, "value");
        let meaning = if model.chain().is_some() {
            "is a sequence of its own"
        } else {
            "has one component, and BIC counts those"
        };
        page.paragraph(&format!("Each of the {count} of {} {meaning}.", subject.column));
    }
    if let Some(elbo) = fit.history.last().filter(|_| fit.algorithm == Algorithm::Variational) {
        page.paragraph(&format!("ELBO {elbo:.2}. The parameters summarise the variational posterior."));
    }
    if analysis.settings.prior > Some(0.0) {
        page.paragraph("These are the posterior mode's parameters, under a conjugate prior.");
    }
    let log_columns = model.product.spec.list_log_columns();
    if !log_columns.is_empty() {
        page.paragraph(&format!("Fitted on a logarithmic scale: {}.", format_list(&log_columns, 6)));
    }
    if is_verbose && model.product.has_logarithms() {
        page.paragraph("log L is that of the data as given, so BIC compares with a Gaussian's.");
    }
}
