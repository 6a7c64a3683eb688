//! The rows of totals that end a spreadsheet. They parse as rows, so only arithmetic can remove them.

use std::ops::Range;

use crate::data::cell::Cell;
use crate::data::number_text::format_shortest;
use crate::data::table::Table;
use crate::note::Note;
use crate::text::{format_count, quote_text};

/// The most rows of summaries and remarks that are looked for.
const MAX_SUMMARY_ROWS: usize = 12;
/// A labelled total may miss the sum by this fraction, since the rows may be rounded.
const LABELLED_SUM_TOLERANCE: f64 = 0.02;
/// The significant digits that must agree with a labelled mean, and with a sum that has no label. Each makes
/// a coincidence ten times less likely.
const MIN_MEAN_DIGITS: usize = 3;
const MIN_UNLABELLED_DIGITS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Mean,
    Other,
}

/// The statistic that a cell such as `Total (all sites)` names.
pub fn parse_summary_label(cell: &str) -> Option<Statistic> {
    match cell.split([':', '(']).next()?.trim().to_ascii_lowercase().as_str() {
        "total" | "totals" | "grand total" | "subtotal" | "sum" => Some(Statistic::Sum),
        "mean" | "average" => Some(Statistic::Mean),
        "median" | "std" | "stdev" | "sd" | "min" | "max" | "count" => Some(Statistic::Other),
        _ => None,
    }
}

/// The sum and the counts of a column's numbers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    sum: f64,
    count: usize,
    nonzero_count: usize,
}

impl Totals {
    pub fn from_values(values: &[f64]) -> Self {
        let mut totals = Self::default();
        values.iter().filter(|value| !value.is_nan()).for_each(|&value| totals.add(value));
        totals
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        self.merge(Self { sum: value, count: 1, nonzero_count: usize::from(value != 0.0) });
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
        self.nonzero_count += other.nonzero_count;
    }

    fn subtract(self, value: f64) -> Self {
        Self {
            sum: self.sum - value,
            count: self.count.saturating_sub(1),
            nonzero_count: self.nonzero_count.saturating_sub(usize::from(value != 0.0)),
        }
    }
}

/// Removes the closing rows that summarise the others from a table, or from the last batch of one, with a note.
/// `streamed_totals` has those of each column over all batches, or is empty if `table` holds all the numbers.
pub fn remove_summary_rows(table: &mut Table, streamed_totals: &[Totals]) -> Option<Note> {
    let row_count = table.rows();
    let ending = Ending { table, streamed_totals };
    let has_numbers =
        |row: usize| (0..table.columns.len()).any(|column| ending.get_number(row, column).is_some());
    let closing_rows = (row_count.saturating_sub(MAX_SUMMARY_ROWS)..row_count).rev();
    let closing_rows = closing_rows.take_while(|&row| ending.get_label(row).is_some() || !has_numbers(row));
    let labelled: Vec<usize> = closing_rows.filter(|&row| ending.get_label(row).is_some()).collect();

    // From the longest block down, since a row named Max may come just before the total.
    let is_block = |&&first: &&usize| {
        labelled.iter().take_while(|&&row| row >= first).any(|&row| ending.is_statistic(row, first))
    };
    let is_anchor = |&&row: &&usize| ending.get_label(row) != Some(Statistic::Other);
    let first = match labelled.iter().filter(is_anchor).chain(&labelled).find(is_block) {
        Some(&first) => first,
        None if labelled.is_empty() => {
            let last = row_count.checked_sub(1)?;
            if ending.count_summed_digits(last)? < MIN_UNLABELLED_DIGITS {
                let message =
                    format!("Kept {} as a row, though it is the sum of those above it.", table.place(last));
                return Some(Note::new("possible-total", message));
            }
            last
        }
        None => {
            let &row = labelled.iter().find(|&&row| ending.get_label(row) != Some(Statistic::Other))?;
            let (location, label) = (table.place(row), quote_text(&table.columns[0].cell(row)));
            let message =
                format!("Kept {location}, {label}, as a row: it does not summarise those above it.");
            return Some(Note::new("possible-total", message));
        }
    };
    let (lines, location) = (format_count(row_count - first, "line"), table.place(first));
    let columns = std::mem::take(&mut table.columns).into_iter();
    table.columns = columns.map(|column| column.update_cells(|cells| cells.truncate(first))).collect();
    Some(Note::new(
        "lines-skipped",
        format!("Passed over the sums or means of the rows ({lines}), from {location}."),
    ))
}

struct Ending<'a> {
    table: &'a Table,
    streamed_totals: &'a [Totals],
}

impl Ending<'_> {
    fn get_label(&self, row: usize) -> Option<Statistic> {
        parse_summary_label(&self.table.columns.first()?.cell(row))
    }

    fn get_number(&self, row: usize, column: usize) -> Option<f64> {
        let cells = &self.table.columns[column];
        let is_numeric =
            self.streamed_totals.get(column).map_or(cells.numbers().is_some(), |totals| totals.count > 0);
        if let (true, Cell::Number(number)) = (is_numeric, cells.read_cell(row)) {
            Some(number)
        } else {
            None
        }
    }

    /// Each number of `row`, with the totals of its column without the `excluded` rows.
    fn compare(&self, row: usize, excluded: Range<usize>) -> impl Iterator<Item = (f64, Totals)> {
        (0..self.table.columns.len()).filter_map(move |column| {
            let value = self.get_number(row, column)?;
            let all = self.streamed_totals.get(column).copied();
            let all = all.or_else(|| Some(Totals::from_values(self.table.columns[column].numbers()?)))?;
            Some((
                value,
                excluded.clone().filter_map(|row| self.get_number(row, column)).fold(all, Totals::subtract),
            ))
        })
    }

    /// Whether `row` holds what its label says of the rows before `first`. One column can show it, because a
    /// row of totals often has averages or shares in the others.
    fn is_statistic(&self, row: usize, first: usize) -> bool {
        let mut cells =
            self.compare(row, first..self.table.rows()).filter(|(_, totals)| totals.nonzero_count > 1);
        match self.get_label(row) {
            Some(Statistic::Sum) => {
                cells.any(|(value, totals)| (value - totals.sum).abs() < LABELLED_SUM_TOLERANCE * value.abs())
            }
            Some(Statistic::Mean) => {
                let is_mean = |(value, totals): &(f64, Totals)| {
                    is_rounded_from(*value, totals.sum / totals.count as f64)
                };
                cells.filter(is_mean).map(|(value, _)| count_digits(value)).sum::<usize>() >= MIN_MEAN_DIGITS
            }
            _ => false,
        }
    }

    /// The significant digits of the last row, if each of its numbers is the sum of those above it.
    fn count_summed_digits(&self, last: usize) -> Option<usize> {
        let count = |(value, totals): (f64, Totals)| {
            let is_sum = (value - totals.sum).abs() <= 1e-9 * value.abs();
            is_sum.then(|| if totals.nonzero_count > 2 { count_digits(value) } else { 0 })
        };
        self.compare(last, last..last + 1).map(count).sum::<Option<usize>>().filter(|&digits| digits > 0)
    }
}

fn count_digits(value: f64) -> usize {
    let text = format_shortest(value);
    text.split('e').next().unwrap_or_default().trim_start_matches(['-', '0', '.']).replace('.', "").len()
}

/// Whether `exact` rounds to `value` at the last decimal that `value` has.
fn is_rounded_from(value: f64, exact: f64) -> bool {
    let decimal_count = format_shortest(value).split_once('.').map_or(0, |(_, fraction)| fraction.len());
    (value - exact).abs() <= (0.5 * 0.1_f64.powi(decimal_count as i32)).max(1e-9 * value.abs())
}
