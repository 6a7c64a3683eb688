//! A fit's parameters as a tidy table, with a row for each.

use std::io::{self, Write};
use std::ops::Range;

use super::Csv;
use crate::analysis::Fit;
use crate::family::Scale;
use crate::search::Interval;

/// With more columns the covariances between them would be most of the file, and are left to the model file.
const MAX_COVARIANCE_COLUMNS: usize = 200;

/// Components have the numbers that `predict` gives them. An estimate that no rows inform is empty.
pub fn write_parameters(fit: &Fit, writer: &mut dyn Write) -> io::Result<()> {
    let (model, parameters) = (&fit.model, fit.model.get_parameters());
    let mut csv = Csv::header([
        "component",
        "parameter",
        "column",
        "level",
        "estimate",
        "standard_error",
        "lower",
        "upper",
    ]);
    let locate_entry = |entry: usize| {
        let (group, index) = model.product.locate_entry(entry);
        let level = model.product.spec.groups[group].layout.schema.get_level(index);
        level.map_or_else(
            || [model.get_entry_name(entry), String::new()],
            |(column, level)| [column, level].map(str::to_owned),
        )
    };
    for (index, weight) in model.mixture.weights().enumerate() {
        let uncertainty = fit.uncertainty.get(index);
        let is_informed = |entry: usize| !fit.uninformed_entries.contains(&[index, entry]);
        let mut write_row =
            |name: &str, [column, level]: [String; 2], estimate: f64, interval: Option<Interval>| {
                csv.number(model.component_number(index) as f64);
                [name, &column, &level].into_iter().for_each(|cell| csv.text(cell));
                let spread = interval
                    .filter(|_| !estimate.is_nan())
                    .map_or([f64::NAN; 3], |interval| [interval.standard_error, interval.low, interval.high]);
                [estimate].into_iter().chain(spread).for_each(|value| csv.number(value));
                csv.end_line();
            };
        write_row("weight", Default::default(), weight, uncertainty.map(|uncertainty| uncertainty.weight));
        let Some(component) = model.components().get(index) else { continue };
        if model.clusters().is_some() {
            write_row("group", Default::default(), (model.find_cluster(index) + 1) as f64, None);
        }
        for (position, parameter) in model.product.list_parameters(&parameters, index).into_iter().enumerate()
        {
            let name = match parameter.entry.map(|entry| model.product.get_scale(entry)) {
                Some(Scale::Logarithmic) => format!("{}_of_log", parameter.name),
                Some(Scale::Probability) => "probability".to_owned(),
                _ => parameter.name.to_owned(),
            };
            let estimate = if parameter.entry.is_none_or(is_informed) { parameter.value } else { f64::NAN };
            let interval = uncertainty.map(|uncertainty| uncertainty.parameters[position]);
            write_row(&name, parameter.entry.map(locate_entry).unwrap_or_default(), estimate, interval);
        }
        let groups = model.product.groups.iter().filter(|group| group.properties.has_covariance_type);
        let is_listed = |entries: &Range<usize>| {
            entries.len() <= MAX_COVARIANCE_COLUMNS && !model.shape.is_diagonal(entries.len())
        };
        for entries in groups.map(|group| group.entries.clone()).filter(is_listed) {
            for (i, j) in entries.clone().flat_map(|i| (i + 1..entries.end).map(move |j| (i, j))) {
                let estimate =
                    if is_informed(i) && is_informed(j) { component.covariance(i, j) } else { f64::NAN };
                let is_logarithmic =
                    [i, j].iter().any(|&entry| model.product.get_scale(entry) == Scale::Logarithmic);
                let name = if is_logarithmic { "covariance_of_log" } else { "covariance" };
                write_row(name, [i, j].map(|entry| model.get_entry_name(entry)), estimate, None);
            }
        }
        if let Some(chain) = &parameters.chain {
            write_row("initial", Default::default(), chain.initial()[index], None);
            for (to, &probability) in chain.transitions(index).iter().enumerate() {
                write_row("transition", [String::new(), (to + 1).to_string()], probability, None);
            }
        }
        if let Some(gating) = model.product.gating.as_ref().filter(|_| index > 0) {
            let names = [String::new()].into_iter().chain(gating.terms.iter().map(|term| term.name.clone()));
            for (position, (name, estimate)) in
                names.zip(gating.compute_contrast(&parameters, index, 0)).enumerate()
            {
                write_row(
                    "log_odds",
                    [name, String::new()],
                    estimate,
                    uncertainty.map(|uncertainty| uncertainty.log_odds[position]),
                );
            }
        }
    }
    writer.write_all(csv.text.as_bytes())
}
