//! How cleanly the rows are classified, and what the components are in the columns that were not fitted.

use super::overview::select_levels;
use super::page::{Grid, Page};
use crate::analysis::{Classification, ColumnDescription, Description, Estimate, Fit, MAX_CLASSIFIED_ROWS};
use crate::mixture::Model;
use crate::text::{Precision, format_count, format_integer, format_percent};

pub fn write_classification(page: &mut Page, quality: &Classification, row_count: usize) {
    if quality.class_fractions.len() < 2 {
        return;
    }
    page.heading(&format!(
        "Classification into groups: entropy {:.3} (1 is certain, 0 is chance)",
        quality.entropy
    ));
    page.paragraph(&format!(
        "Smallest group {} of the rows; lowest average posterior probability {:.3}.",
        format_percent(quality.get_min_class_fraction()),
        quality.get_min_average_posterior()
    ));
    if row_count > MAX_CLASSIFIED_ROWS {
        page.paragraph(&format!(
            "Measured on at most {} evenly spaced rows.",
            format_integer(MAX_CLASSIFIED_ROWS)
        ));
    }
}

pub fn write_description(page: &mut Page, model: &Model, description: &Description) {
    if description.columns.is_empty() {
        return;
    }
    let mut grid = Grid::new([String::new()].into_iter().chain(model.list_cluster_names()));
    let plus_minus = page.symbol("±", "+/-");
    for column in &description.columns {
        select_levels(column, usize::MAX)
            .into_iter()
            .for_each(|level| grid.push(format_line(column, level, plus_minus)));
    }
    page.heading("Columns that were not fitted, with standard errors");
    page.grid(&grid);
    page.paragraph(&if description.is_corrected {
        format!("Estimate {plus_minus} standard error, corrected for classification error (BCH).")
    } else {
        format!("Estimate {plus_minus} standard error, not corrected for classification error: the components overlap too much.")
    });
}

fn format_line(column: &ColumnDescription, level: usize, plus_minus: &str) -> Vec<String> {
    let (estimates, level) = (&column.estimates[level], column.levels.get(level));
    let name = level
        .map_or_else(|| format!("mean {}", column.name), |level| Model::format_level(&column.name, level));
    [name]
        .into_iter()
        .chain(
            estimates
                .iter()
                .map(|own| own.map_or(".".to_owned(), |own| format_estimate(column, own, plus_minus))),
        )
        .collect()
}

/// An estimate of `column` with its standard error: a percentage, or a mean to the precision of its column.
pub fn format_estimate(column: &ColumnDescription, estimate: Estimate, plus_minus: &str) -> String {
    let Estimate { value, standard_error } = estimate;
    if !column.levels.is_empty() {
        return format!("{:.0}% {plus_minus} {:>2.0}", 100.0 * value, 100.0 * standard_error);
    }
    let precision =
        Precision::from_spreads(column.estimates[0].iter().flatten().map(|own| own.standard_error)).coarser();
    format!("{} {plus_minus} {}", precision.format(value), precision.format(standard_error))
}

pub fn write_stability(page: &mut Page, fit: &Fit) {
    let Some(stability) = fit.stability else { return };
    page.paragraph(&format!(
        "Stability {:.2}: the mean adjusted Rand index with fits to {}, each from new starts (1 is the same groups, 0 is chance).",
        stability.index,
        format_count(stability.replicates, "resample")
    ));
}
