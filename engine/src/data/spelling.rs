//! How the source wrote each cell of a column of numbers, so that an output can write it the same way.
//!
//! A program writes a column in one notation or a few, so this takes from nothing to two bytes a cell.
//! Only a cell that no notation reproduces, such as `05972` or `NA`, is stored as text.

use std::borrow::Cow;

use super::texts::SparseTexts;

/// A way to write a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// The fewest digits that read back as the same `f64`.
    Shortest,
    /// The fewest digits that read back as the same `f32`.
    ShortestSingle,
    /// C's `%.Nf`.
    Fixed(u8),
    /// C's `%.Ne`.
    Scientific(u8),
}

impl Notation {
    /// The notation in which `value` is written as `text`, which it was parsed from.
    pub fn detect(text: &str, value: f64) -> Option<Self> {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
        let digits = mantissa.strip_prefix('-').unwrap_or(mantissa);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let precision = u8::try_from(fraction.len()).ok()?;
        let is_plain = exponent.is_empty()
            && (whole == "0" || whole.starts_with(|c| matches!(c, '1'..='9')))
            && !digits.ends_with('.')
            && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        // So few digits always survive a round trip through f64, which spares formatting most cells.
        if is_plain && whole.len() + fraction.len() <= f64::DIGITS as usize {
            return Some(Self::Fixed(precision));
        }
        let padded = if exponent.is_empty() { Self::Fixed(precision) } else { Self::Scientific(precision) };
        [Self::Shortest, padded].into_iter().find(|notation| notation.format(value) == text)
    }

    pub fn format(self, value: f64) -> String {
        let trim = |digits: &str| digits.strip_suffix(".0").unwrap_or(digits).to_owned();
        match self {
            Self::Shortest => trim(zmij::Buffer::new().format(value)),
            Self::ShortestSingle => trim(zmij::Buffer::new().format(value as f32)),
            Self::Fixed(precision) => format!("{value:.*}", precision.into()),
            Self::Scientific(precision) => {
                let text = format!("{value:.*e}", precision.into());
                let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
                format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
            }
        }
    }
}

/// The spellings of one column's cells.
#[derive(Debug, Clone, Default)]
pub struct Spellings {
    /// The notation of the rows past the end of `notations`.
    default_notation: Option<Notation>,
    notations: Vec<Notation>,
    /// These take precedence over the notations.
    literals: SparseTexts,
}

impl Spellings {
    /// Rows must be set in rising order.
    #[inline]
    pub fn set_notation(&mut self, row: usize, notation: Notation) {
        let default_notation = *self.default_notation.get_or_insert(notation);
        if notation != default_notation {
            self.notations.resize(row, default_notation);
            self.notations.push(notation);
        }
    }

    /// Records that the cell whose value is `value`, or NaN, was written as `text`.
    pub fn set_text(&mut self, row: usize, text: &str, value: f64) {
        match (!value.is_nan()).then(|| Notation::detect(text, value)).flatten() {
            Some(notation) => self.set_notation(row, notation),
            None if text.is_empty() => {}
            None => self.literals.push(row, text),
        }
    }

    /// The cell's text, if it was recorded.
    pub fn get_text(&self, row: usize, value: f64) -> Option<Cow<'_, str>> {
        let format = || Some(self.get_notation(row).filter(|_| !value.is_nan())?.format(value).into());
        self.literals.get(row).map(Cow::Borrowed).or_else(format)
    }

    fn get_notation(&self, row: usize) -> Option<Notation> {
        self.notations.get(row).copied().or(self.default_notation)
    }

    /// Adds the `row_count` rows of `other`, whose row 0 is `row_offset` here.
    pub fn append(&mut self, other: &Self, row_offset: usize, row_count: usize) {
        self.literals.append(&other.literals, row_offset);
        if other.default_notation.is_some() {
            for row in 0..row_count {
                self.set_notation(row_offset + row, other.get_notation(row).unwrap_or(Notation::Shortest));
            }
        }
    }

    /// The spellings of the ascending `rows`.
    pub fn select_rows(&self, rows: &[u32]) -> Self {
        let notations = rows.iter().map_while(|&row| self.notations.get(row as usize).copied()).collect();
        Self { default_notation: self.default_notation, notations, literals: self.literals.select_rows(rows) }
    }

    pub fn truncate(&mut self, row_count: usize) {
        self.notations.truncate(row_count);
        self.literals.truncate(row_count);
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(self.notations.as_slice()) + self.literals.count_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record_spellings(texts: &[&str]) -> Spellings {
        let mut spellings = Spellings::default();
        let parse = |text: &str| text.parse().unwrap_or(f64::NAN);
        texts.iter().enumerate().for_each(|(row, text)| spellings.set_text(row, text, parse(text)));
        for (row, text) in texts.iter().enumerate() {
            assert_eq!(spellings.get_text(row, parse(text)).unwrap_or_default(), *text);
        }
        spellings
    }

    #[test]
    fn machine_written_numbers_take_at_most_two_bytes_a_cell() {
        assert_eq!(record_spellings(&["1.50", "-0.00", "", "123.25"]).count_bytes(), 0);
        let texts = ["3", "3.0", "0.30000000000000004", "1e-05", "3.600000000000000089e+00"];
        assert_eq!(record_spellings(&texts).count_bytes(), 2 * texts.len());
    }

    #[test]
    fn other_spellings_are_kept_as_text() {
        record_spellings(&["05972", "1234567890123456789", "+1", ".5", "5.", "1E3", "NA", "7"]);
    }
}
