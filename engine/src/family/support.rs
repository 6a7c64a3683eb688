//! Values that a family cannot have produced.

use crate::data::NumberColumn;

#[derive(Debug, Clone, PartialEq)]
pub struct SupportError {
    pub column: String,
    pub row: usize,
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
    for NumberColumn { name, values, .. } in columns {
        // The fold is vectorised, and the search runs only when there is something to find.
        if values.iter().fold(false, |found, &value| found | is_outside(value))
            && let Some(row) = values.iter().position(|&value| is_outside(value))
        {
            return Err(SupportError { column: name.clone(), row, value: values[row], expected });
        }
    }
    Ok(())
}
