//! The fit held against something else: resamples, true classes, or one component more.

use super::confusion::write_confusion_table;
use super::page::{Grid, Page};
use crate::analysis::Fit;
use crate::family::Scale;
use crate::search::Interval;
use crate::text::{Precision, format_count, format_integer};

/// The most entries of a mean that get an interval.
const MAX_ENTRIES: usize = 8;

pub fn intervals(page: &mut Page, fit: &Fit, replicates: usize) {
    // The table of a regression's coefficients has their standard errors.
    if fit.uncertainty.is_empty() || fit.model.response().is_some() {
        return;
    }
    let model = &fit.model;
    page.heading(&format!("Uncertainty, from {}", format_count(replicates, "bootstrap resample")));
    let entries = model.list_distinguishing_entries(MAX_ENTRIES);
    let mut grid = Grid::new(["", "", "estimate", "std. error", "2.5%", "97.5%"]).with_words_in(&[1]);
    for (index, (own, uncertainty)) in model.components().iter().zip(&fit.uncertainty).enumerate() {
        let mut name = model.component_name(index);
        let mut push = |what: String, estimate: f64, Interval { standard_error, low, high }| {
            let precision = Precision::from_spreads([standard_error.max(estimate.abs() * 1e-12)]).coarser();
            let precision = if standard_error <= 1e-12 * estimate.abs()
                || (standard_error < 1e-6 && !model.product.any(|own| own.scale.has_density()))
            {
                Precision::PROBABILITY
            } else {
                precision
            };
            let numbers = [estimate, standard_error, low, high].map(|number| precision.format(number));
            grid.push([std::mem::take(&mut name), what].into_iter().chain(numbers));
        };
        push("weight".to_owned(), own.weight, uncertainty.weight);
        let entries: Vec<usize> = entries
            .iter()
            .copied()
            .filter(|&entry| !fit.uninformed_entries.contains(&[index, entry]))
            .collect();
        for &entry in &entries {
            let (column, interval) = (model.get_entry_label(entry), uncertainty.mean[entry]);
            let scale = model.product.get_scale(entry);
            let (centre, spread) = match scale {
                Scale::Logarithmic => ("median ", "sd of log "),
                Scale::Probability => ("", ""),
                _ => ("mean ", "sd "),
            };
            let estimate = scale.to_data_units(own.mean[entry]);
            // The delta method carries a logarithm's standard error to the data's units.
            let slope = if scale == Scale::Logarithmic { estimate } else { 1.0 };
            let (low, high) = (scale.to_data_units(interval.low), scale.to_data_units(interval.high));
            push(
                format!("{centre}{column}"),
                estimate,
                Interval { standard_error: slope * interval.standard_error, low, high },
            );
            if let Some(&interval) = uncertainty.deviation.get(entry).filter(|_| scale != Scale::Probability)
            {
                push(format!("{spread}{column}"), own.deviation(entry), interval);
            }
        }
        let listed = model
            .product
            .list_parameters(&model.get_parameters(), index)
            .into_iter()
            .zip(&uncertainty.parameters);
        for (own, &interval) in listed
            .filter(|(own, _)| !own.is_moment() && own.entry.is_none_or(|entry| entries.contains(&entry)))
        {
            let column = own.entry.map(|entry| model.get_entry_label(entry)).unwrap_or_default();
            push(format!("{} {column}", own.name), own.value, interval);
        }
    }
    page.grid(&grid);
    if entries.len() < model.list_free_entries().len() {
        page.paragraph("--parameters writes the standard errors of the rest.");
    }
}

pub fn agreement(page: &mut Page, fit: &Fit, truth: &str) {
    let Some(agreement) = &fit.agreement else { return };
    let index = Precision::PROBABILITY.format(agreement.index);
    page.heading(&format!("Agreement with {truth}: {index} (adjusted Rand index; 0 is chance)"));

    let header = ["in group".to_owned()].into_iter().chain(fit.model.list_cluster_names()).collect();
    write_confusion_table(page, header, &agreement.classes, &agreement.counts);
}

pub fn test_of_k(page: &mut Page, fit: &Fit) {
    let Some(test) = fit.k_test else { return };
    let (k, more) = (test.k, test.k + 1);
    page.heading(&format!("Test of K={k} against K={more}: p = {:.3}", test.p_value));
    let least_p = 1.0 / (test.replicates + 1) as f64;
    let verdict = if test.p_value <= 0.05 {
        format!("That is evidence for more than {}.", format_count(k, "component"))
    } else if least_p > 0.05 {
        "So few tables cannot give p <= 0.05; ask for 199.".to_owned()
    } else {
        "That is no evidence for another component.".to_owned()
    };
    let has_types = fit.model.product.get_covariance_dimension() > 0
        && fit.candidates.iter().any(|candidate| candidate.shape != fit.model.shape);
    let of_type =
        if has_types { format!(" of the same covariance type ({})", fit.model.shape) } else { String::new() };
    let as_large = (test.p_value / least_p).round() as usize - 1;
    page.paragraph(&format!(
        "One more component{of_type} raises 2 log L by {:.2}. It gained as much in {} of {} drawn from this fit. {verdict}",
        test.statistic,
        format_integer(as_large),
        format_count(test.replicates, "table")
    ));
}
