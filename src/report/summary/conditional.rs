//! The coefficients of a mixture of regressions, and the odds ratios of covariates.

use super::numbers::{amount, format_weight};
use super::page::{Grid, Page};
use crate::analysis::Fit;
use crate::text::{Precision, format_count};

/// An estimate to the precision of its standard error, or else to about four digits.
fn format_estimate(value: f64, standard_error: Option<f64>) -> String {
    let precision = Precision::from_spreads([standard_error.unwrap_or(value.abs()).max(1e-9 * value.abs())]);
    match standard_error {
        Some(error) => {
            format!("{} ({})", precision.coarser().format(value), precision.coarser().format(error))
        }
        None => precision.format(value),
    }
}

/// The table of components, for a regression.
pub fn write_coefficients(page: &mut Page, fit: &Fit, replicate_count: usize) {
    let (model, parameters) = (&fit.model, fit.model.get_parameters());
    let components = 0..parameters.k();
    page.heading(&format!("Components: {}", model.product.groups[0].properties.heading));
    let mut grid = Grid::new(
        [String::new()].into_iter().chain(components.clone().map(|index| model.component_name(index))),
    );
    let format_weight_cell = |index: usize| match fit.uncertainty.get(index) {
        Some(own) => format!(
            "{} ({})",
            format_weight(parameters.weights[index], parameters.k()),
            format_weight(own.weight.standard_error, parameters.k())
        ),
        None => format_weight(parameters.weights[index], parameters.k()),
    };
    grid.push(["weight".to_owned()].into_iter().chain(components.clone().map(format_weight_cell)));
    grid.push(["rows".to_owned()].into_iter().chain(fit.sizes.iter().map(|&rows| amount(rows))));
    let lists: Vec<_> =
        components.clone().map(|index| model.product.list_parameters(&parameters, index)).collect();
    for (row, first) in lists[0].iter().enumerate() {
        let name =
            first.entry.map_or_else(|| first.name.replace('_', " "), |entry| model.get_entry_name(entry));
        let get_error = |index: usize| Some(fit.uncertainty.get(index)?.parameters[row].standard_error);
        grid.push([name].into_iter().chain(
            components.clone().map(|index| format_estimate(lists[index][row].value, get_error(index))),
        ));
    }
    page.grid(&grid);
    page.paragraph(&if fit.uncertainty.is_empty() {
        "For standard errors, add --bootstrap 200.".to_owned()
    } else {
        format!("In brackets: standard errors from {}.", format_count(replicate_count, "bootstrap resample"))
    });
}

pub fn write_odds_ratios(page: &mut Page, fit: &Fit) {
    let model = &fit.model;
    if model.product.gating.is_none() || model.mixture.k() == 1 {
        return;
    }

    page.heading(&format!(
        "Covariates: odds ratios against component {}, for one unit",
        model.component_name(0)
    ));
    let header = ["", "", "odds ratio", "2.5%", "97.5%"];
    let mut grid = Grid::new(&header[..if fit.uncertainty.is_empty() { 3 } else { 5 }]).with_words_in(&[1]);
    let format_ratio = |ratio: f64| match ratio {
        1e-4..1e6 => {
            Precision::from_spreads([ratio.min(ratio.ln().abs().max(1e-4) * 10.0 * ratio)]).format(ratio)
        }
        _ => format!("{ratio:.1e}"),
    };
    for index in 1..model.mixture.k() {
        let mut name = model.component_name(index);
        for (term, (term_name, ratio)) in model.odds_ratios(index).into_iter().enumerate() {
            let limits = fit
                .uncertainty
                .get(index)
                .map(|own| [own.log_odds[term + 1].low, own.log_odds[term + 1].high]);
            let mut numbers: Vec<String> = [ratio]
                .into_iter()
                .chain(limits.into_iter().flatten().map(f64::exp))
                .map(format_ratio)
                .collect();
            // Under separation the digits only say when the run stopped.
            if fit.separating_terms.contains(&[index, term]) {
                numbers.fill(String::new());
                numbers[0] = if ratio > 1.0 { "unbounded" } else { "near 0" }.to_owned();
            }
            grid.push([std::mem::take(&mut name), term_name].into_iter().chain(numbers));
        }
    }
    page.grid(&grid);
    page.paragraph("Each component's weight is its mean over the rows.");
}
