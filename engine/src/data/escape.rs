//! The two changes that a text cell undergoes on its way to CSV, and how to recognise it afterwards.

use std::borrow::Cow;

use super::cell::Cell;

/// The cell with `?` for each control character but tabs and line breaks, and with `'` before what a
/// spreadsheet would evaluate.
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    let text: Cow<str> =
        if text.contains(is_unsafe) { text.replace(is_unsafe, "?").into() } else { text.into() };
    if is_formula(&text) { format!("'{text}").into() } else { text }
}

/// Whether a spreadsheet would evaluate the cell. `-1.5`, `-inf`, `-01:30:00` and a bare `-` are only values.
pub fn is_formula(text: &str) -> bool {
    let text = text.trim();
    let is_negative_value = |size: &str| {
        size.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b':')) || size.parse::<f64>().is_ok()
    };
    text.starts_with(['=', '+', '-', '@'])
        && !text.strip_prefix('-').is_some_and(is_negative_value)
        && Cell::read(text, None) == Cell::Word
}

/// The index of the level that `text` is, as it stands or as [`escape_cell`] wrote it.
pub fn find_level(levels: &[String], text: &str) -> Option<usize> {
    let find_escaped = || levels.iter().position(|level| escape_cell(level) == text);
    levels.iter().position(|level| level == text).or_else(find_escaped)
}
