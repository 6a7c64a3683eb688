//! Missing-value codes that only the scale of a column reveals, such as 99 among ratings of 1 to 5.

use super::column_type::list_observed;
use super::thresholds::{MAX_RATING, MIN_LEVEL_ROWS};
use crate::data::{Column, ReadingRecord, Table};
use crate::numeric::map_parallel;

/// The record of the table's fill values, and of the rating codes in the columns for which `is_eligible` holds.
pub fn detect_reading(
    table: &Table,
    weights: Option<&Column>,
    is_eligible: impl Fn(&str) -> bool,
) -> ReadingRecord {
    let mut reading = ReadingRecord::detect(table, weights);
    if reading.na.is_none() && table.picture.is_none() && table.sample.is_none() {
        let columns = table.columns().iter().filter(|column| is_eligible(&column.name));
        let find_codes = |column: &Column| Some((column.name.clone(), find_rating_codes(column.numbers()?)?));
        reading.codes = map_parallel(columns, find_codes).into_iter().flatten().collect();
    }
    reading
}

/// The runs of nines in a column whose other values are all ratings, if it has both.
fn find_rating_codes(values: &[f64]) -> Option<Vec<f64>> {
    let (mut codes, mut ratings, mut rating_count) = (Vec::new(), Vec::new(), 0);
    for value in list_observed(values) {
        let is_rating = value.abs() <= MAX_RATING as f64;
        let seen = if is_rating { &mut ratings } else { &mut codes };
        if !seen.contains(&value) {
            let is_nines = (2..10).any(|digits| value.abs() + 1.0 == 10_f64.powi(digits));
            (value.fract() == 0.0 && (is_rating || is_nines)).then(|| seen.push(value))?;
        }
        rating_count += usize::from(is_rating);
    }
    (!codes.is_empty() && ratings.len() > 1 && rating_count >= MIN_LEVEL_ROWS * ratings.len())
        .then_some(codes)
}
