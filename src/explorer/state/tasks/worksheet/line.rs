//! The lines of a worksheet, and the formatting of their numbers.

use crate::explorer::state::parameters::ParameterId;
use crate::mixture::MixtureParameters;

/// One quantity, for every component.
#[derive(Default)]
pub struct Line {
    /// Such as `αₖ`.
    pub symbol: String,
    /// The right-hand side that defines the symbol, if it has one.
    pub formula: String,
    pub meaning: String,
    /// One for each component, or none while its half step has not been done.
    pub cells: Vec<Cell>,
    /// The parameter that typing into the line sets.
    pub parameter: Option<ParameterId>,
}

pub struct Cell {
    pub value: String,
    /// The formula with the component's numbers in place of its symbols.
    pub substitution: String,
}

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub lines: Vec<Line>,
    /// The parameters that typing into one of the lines edits.
    pub edit_target: Option<MixtureParameters>,
    /// Whether the section is about one row, which its heading chooses.
    pub selects_row: bool,
}

impl Line {
    pub fn new(symbol: impl Into<String>, formula: impl Into<String>, meaning: impl Into<String>) -> Self {
        Self { symbol: symbol.into(), formula: formula.into(), meaning: meaning.into(), ..Self::default() }
    }

    /// The `values` that EM took for `symbol` in place of its formula's, for a `reason`.
    pub fn from_adjustment(
        symbol: &str,
        parameter: Option<ParameterId>,
        reason: &str,
        values: &[f64],
    ) -> Self {
        let meaning = format!("the value that EM takes, given {reason}");
        Self { parameter, ..Self::new(format!("{symbol} used"), "", meaning) }
            .with_cells(values.len(), |component| (format_number(values[component]), String::new()))
    }

    /// `compute_cell` gives a component's value and its substitution.
    pub fn with_cells(
        self,
        component_count: usize,
        compute_cell: impl Fn(usize) -> (String, String),
    ) -> Self {
        let cells =
            (0..component_count).map(compute_cell).map(|(value, substitution)| Cell { value, substitution });
        Self { cells: cells.collect(), ..self }
    }
}

/// Four decimals, of the mantissa if the number is huge or would otherwise read as zero.
pub fn format_number(number: f64) -> String {
    if number != 0.0 && !(5e-5..1e9).contains(&number.abs()) {
        format!("{number:.4e}")
    } else {
        format!("{number:.4}")
    }
}

/// A density from its logarithm, which does not underflow, with at least three significant digits.
pub fn format_density(log_density: f64) -> String {
    let log10 = log_density / std::f64::consts::LN_10;
    if (-2.0..9.0).contains(&log10) || !log10.is_finite() {
        return format!("{:.4}", log_density.exp());
    }
    // The offset keeps a mantissa from rounding up to 10.
    let exponent = (log10 + 2.2e-6).floor();
    format!("{:.4}e{exponent}", 10f64.powf(log10 - exponent))
}

/// A data value, without trailing zeros.
pub fn format_datum(value: f64) -> String {
    match format_number(value) {
        _ if value.is_nan() => "missing".to_owned(),
        text if text.contains('e') => text,
        text => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
    }
}

/// A negative number in parentheses, for use after an operator.
pub fn parenthesize(number: String) -> String {
    if number.starts_with('-') { format!("({number})") } else { number }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn densities_keep_their_digits_at_any_size() {
        let formatted =
            [0.25f64.ln(), 0.003_603_2f64.ln(), -2000.0, 0.000_999_999_9f64.ln(), f64::NEG_INFINITY]
                .map(format_density);
        assert_eq!(formatted, ["0.2500", "3.6032e-3", "2.5765e-869", "1.0000e-3", "0.0000"]);
    }
}
