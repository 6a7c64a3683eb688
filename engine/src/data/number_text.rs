//! A number as the shortest text that reads back as it.

/// Empty for NaN.
pub fn format_shortest(number: f64) -> String {
    let mut text = String::new();
    push_number(&mut text, number);
    text
}

/// Appends [`format_shortest`] without allocating.
pub fn push_number(text: &mut String, number: f64) {
    if !number.is_nan() {
        let mut buffer = zmij::Buffer::new();
        // Adding zero turns -0 into 0.
        let digits = buffer.format(number + 0.0);
        text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
    }
}
