//! Numbers as the explorer shows them.

use crate::text::{Precision, format_integer};

/// A value with about two digits of `scale`.
pub fn format_at_scale(value: f64, scale: f64) -> String {
    Precision::from_spreads([scale]).coarser().format(value)
}

/// A difference of log-likelihoods, however small.
pub fn format_gain(gain: f64) -> String {
    match gain.abs() {
        0.0 => "0".to_owned(),
        ..0.005 => format!("{gain:.0e}"),
        1000.0.. => format!("{gain:.0}"),
        _ => format!("{gain:.2}"),
    }
}

/// ` on 1,000 sampled rows`, or nothing if all the rows were used.
pub fn format_sample_suffix(sample_size: Option<usize>) -> String {
    sample_size.map_or_else(String::new, |size| format!(" on {} sampled rows", format_integer(size)))
}
