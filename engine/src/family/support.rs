//! Values that a family cannot have produced.

use crate::data::NumberColumn;

/// [`SupportError::expected`] for a value outside the limits of truncation.
pub const INSIDE_TRUNCATION: &str = "values inside the range of truncation";

#[derive(Debug, Clone, PartialEq)]
pub struct SupportError {
    pub column: String,
    /// Every row of the column that is outside, of which there is at least one.
    pub rows: Vec<usize>,
    /// The value of the first.
    pub value: f64,
    /// The values that the family takes, such as "positive values".
    pub expected: &'static str,
}

/// Checks that every value of `columns` that is not missing satisfies `is_supported`.
pub fn check_support(
    columns: &[NumberColumn],
    expected: &'static str,
    is_supported: impl Fn(f64) -> bool,
) -> Result<(), SupportError> {
    let is_outside = |value: f64| !(is_supported(value) | value.is_nan());
    for column in columns {
        // The fold is vectorised, and the search runs only when there is something to find.
        if column.values.iter().fold(false, |found, &value| found | is_outside(value)) {
            return check_rows(column, expected, |row| is_outside(column.values[row]));
        }
    }
    Ok(())
}

/// Checks that no row of `column` satisfies `is_outside`.
pub fn check_rows(
    column: &NumberColumn,
    expected: &'static str,
    is_outside: impl Fn(usize) -> bool,
) -> Result<(), SupportError> {
    let rows: Vec<usize> = (0..column.values.len()).filter(|&row| is_outside(row)).collect();
    let Some(&first) = rows.first() else { return Ok(()) };
    Err(SupportError { column: column.name.clone(), value: column.values[first], rows, expected })
}
