//! Users' text made safe to show, and the small pieces of wording that every message shares.

mod precision;

use std::borrow::Cow;

pub use precision::Precision;

/// The text without anything that a terminal would act on. Line breaks and tabs become spaces; other
/// control characters, and the marks that reorder a line, become `?`.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_active) {
        return Cow::Borrowed(text);
    }
    let replace = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        c if is_active(c) => '?',
        c => c,
    };
    Cow::Owned(text.chars().map(replace).collect())
}

fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{206f}' | '\u{fffe}' | '\u{ffff}')
}

/// A name or a cell for a message: printable, in quotes, and cut short if it is long.
pub fn quote_text(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("\"{}...\"", escape_controls(&text[..end])),
        None => format!("\"{}\"", escape_controls(text)),
    }
}

/// The text, printable and cut to a width in cells, with an ellipsis.
pub fn truncate_text(text: &str, width: usize) -> String {
    let text = escape_controls(text);
    let fits = take_prefix(&text, width).len() == text.len();
    if fits { text.into_owned() } else { format!("{}...", take_prefix(&text, width.saturating_sub(3))) }
}

/// [`truncate_text`] for a name, whose end is kept too: names often differ only there, as `x = 0` does from `x`.
pub fn shorten_label(text: &str, width: usize) -> String {
    let text = escape_controls(text);
    if take_prefix(&text, width).len() == text.len() || width < 8 {
        return truncate_text(&text, width);
    }
    let level_width =
        text.rfind(" = ").map_or(0, |index| unicode_width::UnicodeWidthStr::width(&text[index..]));
    let suffix_width = level_width.max((width - 1) / 2).min(width - 4);
    let suffix: String =
        take_prefix(&String::from_iter(text.chars().rev()), suffix_width).chars().rev().collect();
    format!("{}~{suffix}", take_prefix(&text, width - 1 - suffix_width))
}

/// As much of the text as fits a width in cells.
pub fn take_prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let end = text.find(|c: char| {
        used += unicode_width::UnicodeWidthChar::width(c).unwrap_or(0);
        used > width
    });
    &text[..end.unwrap_or(text.len())]
}

/// A share from 0 to 1, which is never rounded to all or to nothing.
pub fn format_percent(share: f64) -> String {
    match 100.0 * share {
        share if share > 0.0 && share < 1.0 => "<1%".to_owned(),
        share if share > 99.0 && share < 100.0 => ">99%".to_owned(),
        share => format!("{share:.0}%"),
    }
}

/// `1234567` as `1,234,567`.
pub fn format_integer(number: usize) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 row`, `2,000 rows`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_integer(count), if count == 1 { "" } else { "s" })
}

/// The first `shown` items as `a, b and c`, or as `a, b and 7 more`.
pub fn format_list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, shown: usize) -> String {
    let mut items = items.into_iter();
    let mut parts: Vec<String> =
        items.by_ref().take(shown).map(|item| escape_controls(item.as_ref()).into()).collect();
    match items.count() {
        0 => {}
        rest => parts.push(format!("{} more", format_integer(rest))),
    }
    match parts.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

/// A name that matches none of `choices`, followed by the nearest of them, or else by the first few.
pub fn format_unknown_name(name: &str, choices: &[String]) -> String {
    match find_nearest_choice(name, choices.iter().map(String::as_str)) {
        Some(choice) => format!("{}; did you mean {}?", quote_text(name), quote_text(choice)),
        None => format!("{}; it has {}", quote_text(name), format_list(choices, 12)),
    }
}

/// The choice that `typed` is most likely a slip for.
pub fn find_nearest_choice<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    choices
        .into_iter()
        .map(|choice| (strsim::jaro_winkler(&typed, &choice.to_lowercase()), choice))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| choice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_printable_moves_the_cursor() {
        assert_eq!(escape_controls("a\x1b[2J\u{9b}b\r\n\u{202e}米"), "a?[2J?b  ?米");
    }

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(format_count(1, "row"), "1 row");
        assert_eq!(format_count(1_234_567, "row"), "1,234,567 rows");
        assert_eq!(format_list(["a"], 3), "a");
        assert_eq!(format_list(["a", "b", "c"], 3), "a, b and c");
        assert_eq!(format_list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
