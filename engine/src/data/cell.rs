//! What the text of one cell means: a number as people write them, a missing value, or a word.

use std::borrow::Cow;

/// The mark between a number's whole part and its fraction. The other one may group digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The side of its limit that a censored value is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CensoredSide {
    /// `<0.15`: left-censored.
    Below,
    /// `>3`: right-censored.
    Above,
}

/// The meaning of a cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    Number(f64),
    /// A limit in place of the value, such as `<0.15` or `≥ 3`.
    Censored {
        side: CensoredSide,
        limit: f64,
        is_inclusive: bool,
    },
    Missing,
    /// `Inf` or `-Inf`, which only a bound can use.
    Infinite {
        is_positive: bool,
    },
    /// Like `1,234`, when nothing says which mark is the decimal one.
    Ambiguous,
    Word,
}

impl Cell {
    /// Reads trimmed text. Without a known `decimal` mark, the cell has to speak for itself.
    pub fn read(text: &str, decimal: Option<Decimal>) -> Self {
        if decimal != Some(Decimal::Comma)
            && let Some(number) = plain(text)
        {
            return Self::Number(number);
        }
        if is_missing_number(text) {
            return Self::Missing;
        }
        let unsigned = text.strip_prefix(['+', '-', '−']).unwrap_or(text);
        if ["inf", "infinity", "∞"].iter().any(|spelling| unsigned.eq_ignore_ascii_case(spelling)) {
            return Self::Infinite { is_positive: !text.starts_with(['-', '−']) };
        }
        if let Some((side, is_inclusive, rest)) = split_comparison(text) {
            return match Self::read_number(rest, decimal) {
                Self::Number(limit) => Self::Censored { side, limit, is_inclusive },
                other => other,
            };
        }
        Self::read_number(text, decimal)
    }

    fn read_number(text: &str, decimal: Option<Decimal>) -> Self {
        match decimal {
            Some(mark) => spelled(text, mark).map_or(Self::Word, Self::Number),
            None => match (spelled(text, Decimal::Point), spelled(text, Decimal::Comma)) {
                (Some(point), Some(comma)) if point != comma && text.contains(',') => Self::Ambiguous,
                (point, comma) => point.or(comma).map_or(Self::Word, Self::Number),
            },
        }
    }

    pub fn is_finite(self) -> bool {
        self.is_numeric() && !matches!(self, Self::Infinite { .. })
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_) | Self::Censored { .. } | Self::Infinite { .. } | Self::Ambiguous)
    }
}

/// The comparison that `text` starts with, whether it allows equality, and the text after it.
fn split_comparison(text: &str) -> Option<(CensoredSide, bool, &str)> {
    let mut characters = text.chars();
    let operator = characters.next()?;
    let side = match operator {
        '<' | '≤' | '⩽' | '＜' => CensoredSide::Below,
        '>' | '≥' | '⩾' | '＞' => CensoredSide::Above,
        _ => return None,
    };
    let after_equals = characters.as_str().strip_prefix('=');
    let is_inclusive = after_equals.is_some() || "≤⩽≥⩾".contains(operator);
    Some((side, is_inclusive, after_equals.unwrap_or(characters.as_str()).trim_start()))
}

/// `1.234,50` as `1234.50`, if `text` is a number with a decimal comma. No digit changes.
pub fn with_decimal_point(text: &str, decimal: Option<Decimal>) -> Cow<'_, str> {
    if decimal == Some(Decimal::Comma)
        && text.contains([',', '.'])
        && Cell::read(text.trim(), decimal).is_numeric()
    {
        text.replace('.', "").replace(',', ".").into()
    } else {
        text.into()
    }
}

/// The only decimal mark under which the text is a number, if there is just one.
pub fn decimal_shown_by(text: &str) -> Option<Decimal> {
    let text = split_comparison(text).map_or(text, |(_, _, limit)| limit);
    if plain(text).is_some() {
        let (whole, fraction) = text.trim_start_matches(['-', '+']).split_once('.')?;
        return (!well_grouped([whole, fraction].into_iter())).then_some(Decimal::Point);
    }
    match (spelled(text, Decimal::Point), spelled(text, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Whether a cell is missing even among words, where `none` and `-` may well be answers.
pub fn is_missing(text: &str) -> bool {
    const SPELLINGS: [&str; 10] = ["", "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n", "n.a."];
    // Na is sodium.
    text != "Na" && SPELLINGS.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
}

fn is_missing_number(text: &str) -> bool {
    const SPELLINGS: [&str; 9] = ["none", "nil", "missing", "unknown", "-nan", "nd", "n.d.", "n.a", "(null)"];
    const SPREADSHEET_ERRORS: [&str; 8] =
        ["#SPILL!", "#DATA!", "#DIV/0!", "#VALUE!", "#NULL!", "#NUM!", "#REF!", "#NAME?"];
    is_missing(text)
        || text.chars().all(|c| matches!(c, '-' | '*' | '.' | '–' | '—' | '…'))
        || SPELLINGS.iter().chain(&SPREADSHEET_ERRORS).any(|spelling| text.eq_ignore_ascii_case(spelling))
}

/// 1 for `TRUE` or `yes`, and 0 for `FALSE` or `no`.
pub fn yes_or_no(text: &str) -> Option<f64> {
    let among = |words: [&str; 4]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if among(["true", "yes", "t", "y"]) { Some(1.0) } else { among(["false", "no", "f", "n"]).then_some(0.0) }
}

/// Whether the text starts as a comment does. So do a colour and a hashtag.
pub fn has_comment_marker(text: &str) -> bool {
    text.starts_with(['#', '%']) || text.starts_with("//")
}

/// Whether the text is a common unit of measurement.
pub fn is_unit(text: &str) -> bool {
    const UNITS: &str = "mm cm m km um nm in ft mg g kg lb lbs s ms sec min mins minutes h hours days years ml l \
                         degc degf c k hz khz v mv ma pa kpa bar ppm usd eur count counts unit units \
                         meters metres grams seconds degrees celsius percent dbar mbar hpa psu ohm volts";
    let is_simple = |part: &str| {
        part.starts_with(['°', 'µ']) || UNITS.split(' ').any(|unit| part.eq_ignore_ascii_case(unit))
    };
    text.split('/').next().is_some_and(is_simple) && text.len() < 12
}

/// Whether the text starts like a date or a time of day: `2024-03-01`, `1/3/24`, `12:30`.
pub fn is_date(text: &str) -> bool {
    let start = text.split([' ', 'T']).next().unwrap_or_default();
    // A time may go on with a fraction or a zone.
    let start = if start.contains(':') {
        start.split(['.', '+', '-', 'Z']).next().unwrap_or_default()
    } else {
        start
    };
    let parts = |mark: char| {
        let short_number =
            |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
        if start.split(mark).all(short_number) { start.split(mark).count() } else { 0 }
    };
    ['-', '/', '.'].into_iter().any(|mark| parts(mark) == 3) || parts(':') >= 2
}

fn plain(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|number: &f64| number.is_finite())
}

/// A number with grouped digits, a currency or per cent sign, a footnote mark, a typeset minus, an
/// accountant's brackets or a Fortran exponent.
fn spelled(text: &str, decimal: Decimal) -> Option<f64> {
    const LONGEST: usize = 64;
    if !text.is_ascii() && text.contains(|c| ('０'..='９').contains(&c)) {
        // Full-width forms mirror ASCII.
        let narrow =
            |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c };
        return spelled(&text.chars().map(narrow).collect::<String>(), decimal);
    }
    let is_currency = |c: char| matches!(c, '$' | '€' | '£' | '¥' | '₹') || c.is_whitespace();
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let text = bracketed.unwrap_or(text).trim_start_matches(|c| is_currency(c) || c == '\'');
    let text = text.trim_end_matches(|c| is_currency(c) || matches!(c, '%' | '*' | '#' | '\''));
    let unsigned = text.strip_prefix(['-', '−', '–']);
    let digits = unsigned.or(text.strip_prefix('+')).unwrap_or(text).trim_start_matches(is_currency);
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if digits.len() > LONGEST || !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }

    let is_grouping =
        |c: char| c == other || matches!(c, ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}');
    let end = digits.find(|c: char| !c.is_ascii_digit() && !is_grouping(c)).unwrap_or(digits.len());
    let (whole, rest) = digits.split_at(end);
    if rest.contains(other) || (whole.contains(is_grouping) && !well_grouped(whole.split(is_grouping))) {
        return None;
    }
    let rest = rest.bytes().map(|byte| match byte {
        b',' => b'.',
        b'D' | b'd' if rest.contains(['+', '-']) => b'e',
        byte => byte,
    });
    let (mut buffer, mut length) = ([0; LONGEST], 0);
    for byte in whole.bytes().filter(u8::is_ascii_digit).chain(rest) {
        buffer[length] = byte;
        length += 1;
    }
    let size = plain(str::from_utf8(&buffer[..length]).ok()?)?;
    Some(if unsigned.is_some() || bracketed.is_some() { -size } else { size })
}

/// Groups of three digits, or of two before the last as in India.
fn well_grouped<'a>(mut groups: impl DoubleEndedIterator<Item = &'a str>) -> bool {
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.next_back().is_some_and(|last| last.len() == 3)
        && groups.all(|group| matches!(group.len(), 2 | 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_as_people_write_them() {
        for (text, number) in [
            ("-.30", -0.3),
            ("3,6", 3.6),
            ("0,125", 0.125),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1 234 567", 1_234_567.0),
            ("12,34,567", 1_234_567.0),
            ("1'234.5", 1234.5),
            ("−2.5", -2.5),
            ("-$1,200.50", -1200.5),
            ("(7.5)", -7.5),
            ("12.5 %", 12.5),
            ("143.9#", 143.9),
            ("３．６", 3.6),
            ("1.5D+02", 150.0),
            ("1,5E-1", 0.15),
        ] {
            assert_eq!(Cell::read(text, None), Cell::Number(number), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_number_is_never_read_as_one() {
        for text in
            ["14.6 9", "1.2.3", "1e999", "<=50K", "<<1", "2024-03-01", "01.02.2024", "1,2,3", "3d6", "--1"]
        {
            assert_eq!(Cell::read(text, None), Cell::Word, "{text}");
        }
        for text in ["", "NA", "nan", "***", "---", ".", "#N/A", "None"] {
            assert_eq!(Cell::read(text, None), Cell::Missing, "{text}");
        }
    }

    #[test]
    fn censored_cells_have_a_side_and_a_limit() {
        for (text, side, limit, is_inclusive) in [
            ("<0.15", CensoredSide::Below, 0.15, false),
            ("> -3", CensoredSide::Above, -3.0, false),
            ("<= 2", CensoredSide::Below, 2.0, true),
            ("≥0,5", CensoredSide::Above, 0.5, true),
        ] {
            assert_eq!(Cell::read(text, None), Cell::Censored { side, limit, is_inclusive }, "{text}");
        }
    }

    #[test]
    fn one_comma_before_three_digits_needs_a_known_mark() {
        assert_eq!(Cell::read("1,234", None), Cell::Ambiguous);
        assert_eq!(Cell::read("1,234", Some(Decimal::Point)), Cell::Number(1234.0));
        assert_eq!(Cell::read("1,234", Some(Decimal::Comma)), Cell::Number(1.234));
        assert_eq!(Cell::read("1.234", Some(Decimal::Comma)), Cell::Number(1234.0));
    }
}
