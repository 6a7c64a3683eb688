//! The readable report: what was read, the model, a picture of it, and how far to trust it.

mod clusters;
mod components;
mod conditional;
mod confusion;
mod evidence;
mod groups;
mod inference;
mod k_table;
mod numbers;
mod page;
mod shape;

use ratatui::layout::Size;

pub use self::confusion::format_evaluation;
pub use self::groups::format_estimate;
use self::numbers::amount;
use self::page::BODY;
pub use self::page::Page;
use self::shape::shape_in_words;
use super::verdict::format_verdict;
use crate::analysis::{Analysis, Fit};
use crate::data::{Dataset, Features, UNKNOWN};
use crate::em::{Algorithm, Stop};
use crate::family::Scale;
use crate::figure::{Theme, fit_figure};
use crate::mixture::ModelSpec;
use crate::note::Note;
use crate::numeric::simd::has_nan;
use crate::text::{Precision, format_count, format_list};

const PLOT_HEIGHT: u16 = 16;

/// The report of a fit, in 80 columns.
pub fn summary(analysis: &Analysis, fit: &Fit, theme: Theme) -> String {
    let mut sheet = Page::new(theme);
    let page = &mut sheet;
    let (on_data, on_fit) = fit.notes.split_at(analysis.dataset.notes.len().min(fit.notes.len()));
    data(page, analysis, fit, on_data);
    model(page, analysis, fit);
    let description = analysis.describe_components(&fit.model);
    if let Some(description) = &description {
        clusters::write_groups(page, fit, description);
    }
    let replicate_count = analysis.settings.bootstrap.unwrap_or(0);
    match fit.model.response() {
        Some(_) => conditional::write_coefficients(page, fit, replicate_count),
        None => components::write(page, fit),
    }
    conditional::write_odds_ratios(page, fit);
    plot(page, analysis, fit);
    components::cut_offs(page, fit);
    if let Some(description) = description {
        groups::write_classification(page, &description.classification, analysis.dataset.rows());
        clusters::write_stability(page, fit);
        groups::write_description(page, &fit.model, &description);
    }
    inference::intervals(page, fit, replicate_count);
    inference::agreement(page, fit, analysis.dataset.truth.as_ref().map_or("", |truth| &truth.name));
    evidence::candidates(page, analysis, fit);
    inference::test_of_k(page, fit);
    evidence::search(page, fit, &analysis.settings);
    if !on_fit.is_empty() {
        page.heading("Notes");
        on_fit.iter().for_each(|note| page.item("- ", &note.message));
    }
    sheet.finish()
}

fn data(page: &mut Page, analysis: &Analysis, fit: &Fit, notes: &[Note]) {
    let (table, dataset, rows) = (&analysis.table, &analysis.dataset, amount(fit.rows));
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
        if dataset.weights.is_some() || !notes.is_empty() {
            page.gap();
        }
    }
    if dataset.weights.is_some() && !dataset.has_sampling_weights {
        page.paragraph(&format!(
            "The row count is the sum of the weights of the table's {}.",
            format_count(table.rows(), "row")
        ));
    }
    notes.iter().for_each(|note| page.paragraph(&note.message));
    let incomplete = count_incomplete_rows(dataset, &fit.model.product.spec);
    if incomplete > 0 {
        page.paragraph(&format!(
            "Missing cells in {} are marginalised, not filled in or dropped.",
            format_count(incomplete, "row")
        ));
    }
    if let Some(labels) = &dataset.labels {
        let known = labels.codes.iter().filter(|&&code| code != UNKNOWN).count();
        page.paragraph(&format!(
            "The class is known, from {}, for {}.",
            labels.name,
            format_count(known, "row")
        ));
    }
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

fn model(page: &mut Page, analysis: &Analysis, fit: &Fit) {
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
    if model.product.has_logarithms() {
        page.paragraph("log L is that of the data as given, so BIC compares with a Gaussian's.");
    }
}

/// Words and profiles are already in the table of components, and a photograph needs colour.
fn plot(page: &mut Page, analysis: &Analysis, fit: &Fit) {
    let has_scale = fit.model.product.get_scale(0) != Scale::Probability;
    if has_scale && (analysis.table.picture.is_none() || page.has_color()) {
        let available_size = Size::new(BODY as u16, PLOT_HEIGHT);
        let mut figure = fit_figure(analysis, fit, Some(available_size));
        figure.title.clear();
        page.figure(&figure, available_size);
    }
}
