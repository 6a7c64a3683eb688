//! The table of K and the description of the components, as CSV.

use std::io::{self, Write};

use super::Csv;
use crate::analysis::{Description, KTableRow};
use crate::mixture::Model;

/// A row for each K. `p_value` is a column only if K was tested, `smoothed_bic` only if the smoothed criterion
/// chose the model, and `lower_bound` only then or if a row is one.
pub fn write_k_table(rows: &[KTableRow], writer: &mut dyn Write) -> io::Result<()> {
    const NAMES: &str = "k family covariance parameters log_likelihood aic bic sabic icl entropy min_class_fraction \
                         min_average_posterior degenerate";
    let has_tests = rows.iter().any(|row| row.p_value.is_some());
    let has_smoothed = rows.iter().any(|row| row.smoothed.is_some());
    let has_bounds = has_smoothed || rows.iter().any(|row| row.is_lower_bound);
    let smoothed_names =
        [has_smoothed.then_some("smoothed_bic"), has_bounds.then_some("lower_bound")].into_iter().flatten();
    let mut csv = Csv::header(NAMES.split(' ').chain(has_tests.then_some("p_value")).chain(smoothed_names));
    for row in rows {
        let quality = &row.classification;
        csv.number(row.k as f64);
        csv.text(&row.family);
        csv.text(row.covariance.map_or("", |shape| shape.name()));
        let fit = [row.parameters as f64, row.log_likelihood, row.aic, row.bic, row.sabic, row.icl];
        let classification =
            [quality.entropy, quality.get_min_class_fraction(), quality.get_min_average_posterior()];
        fit.into_iter()
            .chain(classification)
            .chain([f64::from(!row.is_acceptable)])
            .for_each(|value| csv.number(value));
        if has_tests {
            csv.number(row.p_value.unwrap_or(f64::NAN));
        }
        if has_smoothed {
            csv.number(row.smoothed.unwrap_or(f64::NAN));
        }
        if has_bounds {
            csv.number(f64::from(row.is_lower_bound));
        }
        csv.end_line();
    }
    writer.write_all(csv.text.as_bytes())
}

/// A row for each column, each of its levels and each cluster. The noise is cluster 0.
pub fn write_description(
    model: &Model,
    description: Option<&Description>,
    writer: &mut dyn Write,
) -> io::Result<()> {
    let mut csv = Csv::header([
        "column",
        "association",
        "level",
        if model.clusters().is_some() { "cluster" } else { "component" },
        "estimate",
        "standard_error",
    ]);
    for column in description
        .iter()
        .flat_map(|description| description.columns.iter().chain(&description.fitted_columns))
    {
        for (level, estimates) in column.estimates.iter().enumerate() {
            for (component, estimate) in estimates.iter().enumerate() {
                csv.text(&column.name);
                csv.number(column.association);
                csv.text(column.levels.get(level).map_or("", String::as_str));
                csv.number(((component + 1) % (model.count_clusters() + 1)) as f64);
                csv.number(estimate.map_or(f64::NAN, |own| own.value));
                csv.number(estimate.map_or(f64::NAN, |own| own.standard_error));
                csv.end_line();
            }
        }
    }
    writer.write_all(csv.text.as_bytes())
}
