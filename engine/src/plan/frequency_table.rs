//! Tables that count values, such as a histogram or the output of `uniq -c`. Their rows are not observations.

use std::collections::HashSet;

use super::column_type::{ColumnType, are_distinct};
use super::names::ColumnName;
use super::thresholds::*;
use crate::data::{Column, Table, distinct, unnamed};
use crate::error::{InputError, Result, Setting, remedy};
use crate::text::quote_text;

const COUNT_NAMES: &str = "count counts freq frequency frequencies n tally occurrences";

/// Refuses a table of distinct values, bins or response patterns with their counts.
pub fn refuse_frequency_table(table: &Table) -> Result<()> {
    let is_count = |column: &Column| ColumnName::parse(&column.name).ends_with_any(COUNT_NAMES);
    let (values, upper, counts) = match table.columns() {
        [counts, values]
            if is_count(counts)
                || (counts.name == unnamed(0) && values.name == unnamed(1) && is_ascending(values)) =>
        {
            (values, None, counts)
        }
        [values, counts] if is_count(counts) || is_histogram(values, counts) => (values, None, counts),
        [lower, upper, counts] if is_count(counts) && are_adjacent_bins(lower, upper) => {
            (lower, Some(upper), counts)
        }
        _ => {
            return find_pattern_counts(table)
                .map_or(Ok(()), |counts| refuse(table, counts, "response pattern", None));
        }
    };
    if is_count(counts) && has_range_labels(values) {
        let reason = format!(
            "{} looks like a histogram, whose bins are the text in {}",
            table.name,
            quote_text(&values.name)
        );
        return Err(InputError::unusable_data(reason).with_remedy(remedy![
            "write the bounds as two columns of numbers, and pass ",
            Setting::Upper,
            " and ",
            (Setting::Weights, quote_text(&counts.name))
        ]));
    }
    let (Some(numbers), Some(frequencies)) = (values.numbers(), counts.numbers()) else { return Ok(()) };
    let is_table = numbers.len() > 2
        && are_frequencies(frequencies)
        && match ColumnType::detect(values, false) {
            ColumnType::Date | ColumnType::Identifier => false,
            ColumnType::Counter => {
                values.name != unnamed(0)
                    && compute_autocorrelation(frequencies) > MIN_HISTOGRAM_AUTOCORRELATION
            }
            _ => is_ascending(values) || (is_monotone(frequencies) && are_distinct(numbers.iter().copied())),
        };
    if is_table {
        refuse(table, counts, &format!("value of {}", quote_text(&values.name)), upper)
    } else {
        Ok(())
    }
}

fn refuse(table: &Table, counts: &Column, counted: &str, upper: Option<&Column>) -> Result<()> {
    let name = quote_text(&counts.name);
    let reason =
        format!("{} looks like a frequency table, in which {name} counts each {counted}", table.name);
    let (weights, alternative) = ((Setting::Weights, name), ", or name the columns of observations with ");
    Err(InputError::unusable_data(reason).with_remedy(match upper {
        Some(upper) => {
            remedy![
                "pass ",
                weights,
                " ",
                (Setting::Upper, quote_text(&upper.name)),
                alternative,
                Setting::Columns
            ]
        }
        None => remedy!["pass ", weights, alternative, Setting::Columns],
    }))
}

/// A column named as a count, beside answers whose combinations never repeat. Unless it is sorted, there must be
/// rows enough for observations to have repeated.
fn find_pattern_counts(table: &Table) -> Option<&Column> {
    let counts = table.columns().iter().find(|column| ColumnName::parse(&column.name).is_any(COUNT_NAMES))?;
    let frequencies = counts.numbers().filter(|values| are_frequencies(values))?;
    let is_answer = |column: &&Column| {
        column.name != counts.name && ColumnType::detect(column, false) != ColumnType::Counter
    };
    let answers = table.columns().iter().filter(is_answer);
    let answers: Vec<_> =
        answers.map(|column| distinct(column, MAX_RATING.min(table.rows() / 2))).collect::<Option<_>>()?;
    let pattern_count: f64 = answers.iter().map(|(levels, _)| levels.len() as f64).product();
    let mut seen = HashSet::new();
    let is_table = answers.len() > 1
        && (is_monotone(frequencies) || (table.rows() as f64).powi(2) >= pattern_count)
        && (0..table.rows())
            .all(|row| seen.insert(answers.iter().map(|(_, codes)| codes[row]).collect::<Vec<_>>()));
    is_table.then_some(counts)
}

fn is_monotone(values: &[f64]) -> bool {
    values.is_sorted() || values.iter().rev().is_sorted()
}

/// Integers, or fractions that add up to 1 or 100 after rounding to whole percentages.
fn are_frequencies(values: &[f64]) -> bool {
    let is_total = |total: f64| (values.iter().sum::<f64>() / total - 1.0).abs() < 0.01;
    values.iter().all(|value| *value >= 0.0)
        && (values.iter().all(|value| value.fract() == 0.0) || is_total(1.0) || is_total(100.0))
}

/// Whether `counts` rise and fall smoothly over a grid of values that is no numbering of the rows.
fn is_histogram(values: &Column, counts: &Column) -> bool {
    let is_grid = matches!(
        ColumnType::detect(values, false),
        ColumnType::Counter | ColumnType::Grid | ColumnType::Serial
    );
    values.numbers().zip(counts.numbers()).is_some_and(|(values, counts)| {
        let peak = counts.iter().copied().fold(0.0, f64::max);
        is_grid
            && ![0.0, 1.0].contains(&values[0])
            && counts[0].max(counts[counts.len() - 1]) < MAX_HISTOGRAM_TAIL * peak
            && compute_autocorrelation(counts) > 2.0 * MIN_HISTOGRAM_AUTOCORRELATION
    })
}

/// Whether nearly every cell is a range of its own, such as `10-19`.
fn has_range_labels(column: &Column) -> bool {
    let parse_range = |row: usize| {
        let cell = column.cell(row);
        let (low, high) = cell.split_once(['-', '–'])?;
        Some((low.trim().parse::<f64>().ok()?, high.trim().parse::<f64>().ok()?))
            .filter(|(low, high)| low < high)
    };
    let row_count = column.rows().min(MIN_PATTERN_LENGTH);
    // The first and the last bin may be open, as `80+` is.
    let lows: Vec<f64> = (0..row_count).filter_map(parse_range).map(|range| range.0).collect();
    lows.len() >= 3.max(row_count.saturating_sub(2)) && lows.is_sorted_by(|a, b| a < b)
}

fn is_ascending(column: &Column) -> bool {
    column.numbers().is_some_and(|values| values.is_sorted_by(|a, b| a < b))
}

fn are_adjacent_bins(lower: &Column, upper: &Column) -> bool {
    lower
        .numbers()
        .zip(upper.numbers())
        .is_some_and(|(lower, upper)| lower.iter().skip(1).zip(upper.iter()).all(|(a, b)| a == b))
}

fn compute_autocorrelation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.windows(2).map(|pair| (pair[0] - mean) * (pair[1] - mean)).sum::<f64>()
        / values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
}
