//! Tables that count values, such as a histogram or the output of `uniq -c`. Their rows are not observations.

use super::profile::{Profile, has_word, name_words};
use crate::data::column::Column;
use crate::data::table::{Table, unnamed};
use crate::error::{InputError, Result, Setting, remedy};
use crate::text::quote_text;

const COUNT_NAMES: &str = "count counts freq frequency frequencies n tally occurrences";

/// Neighbouring bins of a histogram have similar counts, and consecutive observations do not.
const MIN_AUTOCORRELATION: f64 = 0.3;

impl Table {
    /// Refuses a table of distinct values and their counts, or of bins and their counts.
    pub(super) fn refuse_frequency_table(&self) -> Result<()> {
        let is_named_count =
            |column: &Column| name_words(&column.name).last().is_some_and(|word| has_word(COUNT_NAMES, word));
        let (values, upper, counts) = match &self.columns[..] {
            [counts, values]
                if is_named_count(counts)
                    || (counts.name == unnamed(0) && values.name == unnamed(1) && is_ascending(values)) =>
            {
                (values, None, counts)
            }
            [values, counts] if is_named_count(counts) || is_histogram(values, counts) => {
                (values, None, counts)
            }
            [lower, upper, counts] if is_named_count(counts) && are_adjacent_bins(lower, upper) => {
                (lower, Some(upper), counts)
            }
            _ => return Ok(()),
        };
        if is_named_count(counts) && has_range_labels(values) {
            let reason = format!(
                "{} looks like a histogram, whose bins are the text in {}",
                self.name,
                quote_text(&values.name)
            );
            let remedy = remedy![
                "write the bounds as two columns of numbers, and pass ",
                Setting::Upper,
                " and ",
                (Setting::Weights, quote_text(&counts.name))
            ];
            return Err(InputError::unusable_data(reason).with_remedy(remedy));
        }
        let (Some(numbers), Some(frequencies)) = (values.numbers(), counts.numbers()) else { return Ok(()) };
        let is_sorted_by_count = || frequencies.is_sorted() || frequencies.iter().rev().is_sorted();
        let is_table = numbers.len() >= 3
            && are_frequencies(frequencies)
            && match Profile::of(values, false) {
                Profile::Date | Profile::Identifier => false,
                Profile::RowNumber => {
                    values.name != unnamed(0) && compute_autocorrelation(frequencies) > MIN_AUTOCORRELATION
                }
                _ => {
                    is_ascending(values)
                        || (is_sorted_by_count() && super::profile::are_distinct(numbers.iter().copied()))
                }
            };
        if !is_table {
            return Ok(());
        }
        let reason = format!(
            "{} looks like a frequency table, in which {} counts each value of {}",
            self.name,
            quote_text(&counts.name),
            quote_text(&values.name)
        );
        let (weights, columns) = ((Setting::Weights, quote_text(&counts.name)), Setting::Columns);
        Err(InputError::unusable_data(reason).with_remedy(match upper {
            Some(upper) => remedy![
                "pass ",
                weights,
                " ",
                (Setting::Upper, quote_text(&upper.name)),
                ", or name the columns of observations with ",
                columns
            ],
            None => remedy!["pass ", weights, ", or name the columns of observations with ", columns],
        }))
    }
}

/// Whole numbers, or shares that add up to 1 or 100.
fn are_frequencies(values: &[f64]) -> bool {
    let is_total = |total: f64| (values.iter().sum::<f64>() / total - 1.0).abs() < 0.01;
    values.iter().all(|value| *value >= 0.0)
        && (values.iter().all(|value| value.fract() == 0.0) || is_total(1.0) || is_total(100.0))
}

/// Whether `counts` rise and fall smoothly over a grid of values that is no numbering of the rows.
fn is_histogram(values: &Column, counts: &Column) -> bool {
    let is_grid =
        matches!(Profile::of(values, false), Profile::RowNumber | Profile::Steps | Profile::Catalogue);
    values.numbers().zip(counts.numbers()).is_some_and(|(values, counts)| {
        let peak = counts.iter().copied().fold(0.0, f64::max);
        is_grid
            && ![0.0, 1.0].contains(&values[0])
            && counts[0].max(counts[counts.len() - 1]) < peak / 4.0
            && compute_autocorrelation(counts) > 2.0 * MIN_AUTOCORRELATION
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
    let lows: Vec<f64> = (0..column.rows().min(100)).filter_map(parse_range).map(|range| range.0).collect();
    lows.len() >= 3.max(column.rows().min(100).saturating_sub(2)) && lows.is_sorted_by(|a, b| a < b)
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
