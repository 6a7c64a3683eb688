//! A column that identifies subjects with several rows each.

use super::names::ColumnName;
use crate::data::{Column, Table, UNKNOWN, Units, distinct};

const SUBJECT_WORDS: &str = "id subject participant patient person respondent";
/// With fewer values, a column is one of groups.
const MIN_SUBJECTS: usize = 10;
/// Only the first rows, and only tables of up to so many columns, are searched.
const MAX_ROWS: usize = 5000;
const MAX_COLUMNS: usize = 100;

/// The name of a column whose values repeat, and that is named as an identifier is or has a schedule of visits in
/// another column. A column that the rows are merely sorted by has neither.
pub fn find_repeated_identifier(table: &Table) -> Option<String> {
    let rows = Vec::from_iter(0..table.rows().min(MAX_ROWS) as u32);
    let table = (table.columns().len() <= MAX_COLUMNS).then(|| table.select_rows(&rows))?;
    let is_identifier = |column: &&Column| {
        let is_whole = column
            .numbers()
            .is_none_or(|values| values.iter().all(|value| value.is_nan() || value.fract() == 0.0));
        let Some((levels, codes)) = is_whole.then(|| distinct(column, rows.len() / 2)).flatten() else {
            return false;
        };
        let runs = Units::from_keys(&codes);
        let is_visited = |other: &Column| other.name != column.name && is_schedule(other, &runs);
        levels.len() >= MIN_SUBJECTS
            && codes.iter().filter(|&&code| code != UNKNOWN).count() >= 2 * levels.len()
            && (ColumnName::parse(&column.name).ends_with_any(SUBJECT_WORDS)
                || (runs.len() == levels.len() && table.columns().iter().any(is_visited)))
    };
    table.columns().iter().find(is_identifier).map(|column| column.name.clone())
}

/// Whether `column` rises strictly within each of `runs`, through values that the runs share.
fn is_schedule(column: &Column, runs: &Units) -> bool {
    let rises = |values: &[f64]| {
        runs.list_ranges().all(|range| values[range].is_sorted_by(|earlier, later| earlier < later))
    };
    column.numbers().is_some_and(|values| rises(values) && distinct(column, values.len() / 4).is_some())
}
