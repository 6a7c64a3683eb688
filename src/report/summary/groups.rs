//! How cleanly the rows are classified, and what the components are in the columns that were not fitted.

use super::page::{Grid, Page};
use crate::analysis::{Classification, ColumnDescription, Description, Estimate, MAX_CLASSIFIED_ROWS};
use crate::mixture::Model;
use crate::text::{Precision, format_integer, format_list, format_percent, truncate_text};

const MAX_DESCRIPTION_LINES: usize = 12;
const MAX_LEVELS: usize = 6;
/// More components than this would need several blocks of columns.
const MAX_COMPONENTS: usize = 12;
/// Below Cohen's "small" effect, a column is only named.
const MIN_ASSOCIATION: f64 = 0.1;

pub fn write_classification(page: &mut Page, quality: &Classification, row_count: usize) {
    if quality.class_fractions.len() < 2 {
        return;
    }
    page.heading(&format!("Classification: entropy {:.3} (1 is certain, 0 is chance)", quality.entropy));
    page.paragraph(&format!(
        "Smallest class {}; lowest average posterior probability {:.3}.",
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
    let names = model.list_cluster_names();
    let (class_count, plus_minus) = (names.len(), page.symbol("±", "+/-"));
    let mut grid = Grid::new([String::new()].into_iter().chain(names));
    let (mut shown_count, mut line_count, mut is_truncated) = (0, 0, false);
    for column in description.columns.iter().take_while(|own| own.association >= MIN_ASSOCIATION) {
        let levels = select_levels(column);
        line_count += levels.len();
        if line_count > MAX_DESCRIPTION_LINES || class_count > MAX_COMPONENTS {
            break;
        }
        is_truncated |= column.levels.len() > MAX_LEVELS;
        levels.into_iter().for_each(|level| grid.push(format_line(column, level, plus_minus)));
        shown_count += 1;
    }
    page.heading("Columns that were not fitted, strongest association first");
    if shown_count > 0 {
        page.grid(&grid);
        page.paragraph(&if description.is_corrected {
            format!("Estimate {plus_minus} standard error, corrected for classification error (BCH).")
        } else {
            format!("Estimate {plus_minus} standard error, not corrected for classification error: the components overlap too much.")
        });
    }
    let associations = description
        .columns
        .iter()
        .map(|own| format!("{} {:.2}", truncate_text(&own.name, 24), own.association));
    let is_truncated = is_truncated || shown_count < description.columns.len();
    let hint = if is_truncated { " --describe writes every estimate." } else { "" };
    page.paragraph(&format!("Association, from 0 to 1: {}.{hint}", format_list(associations, 6)));
}

/// The indices in `column.estimates` to show: the second of two levels, or those that differ most.
fn select_levels(column: &ColumnDescription) -> Vec<usize> {
    let measure_range = |level: usize| {
        let values = || column.estimates[level].iter().flatten().map(|estimate| estimate.value);
        values().fold(0.0, f64::max) - values().fold(1.0, f64::min)
    };
    let mut levels: Vec<usize> = (usize::from(column.levels.len() == 2)..column.estimates.len()).collect();
    levels.sort_by(|&left, &right| measure_range(right).total_cmp(&measure_range(left)));
    levels.truncate(MAX_LEVELS);
    levels.sort_unstable();
    levels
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
