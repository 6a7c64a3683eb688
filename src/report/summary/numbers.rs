//! Weights and row counts as the report writes them.

use crate::text::format_integer;

/// The weight of one of `k` components, with at least two digits of their mean weight.
pub fn format_weight(weight: f64, k: usize) -> String {
    let decimals = (k.max(1).ilog10() as usize + 2).max(3);
    if weight > 0.0 && weight < 10_f64.powi(decimals as i32).recip() {
        format!("{weight:.1e}")
    } else {
        format!("{weight:.decimals$}")
    }
}

/// A number of rows, which weights may make fractional.
pub fn amount(rows: f64) -> String {
    if (rows - rows.round()).abs() < 1e-6 || rows > 1000.0 {
        format_integer(rows.round() as usize)
    } else {
        format!("{rows:.2}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_components_get_more_decimals() {
        let cases = [(0.356, 2), (9e-4, 2), (0.0104, 100), (9e-4, 1000), (7.8e-13, 1000)];
        assert_eq!(
            cases.map(|(weight, k)| format_weight(weight, k)),
            ["0.356", "9.0e-4", "0.0104", "0.00090", "7.8e-13"]
        );
    }
}
