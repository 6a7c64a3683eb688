//! Which delimiter a file uses, told from its first lines.

use std::collections::BTreeSet;

use super::split::{Delimiter, Splitter};
use crate::data::cell::{Cell, Decimal, is_date};
use crate::data::limits;
use crate::data::read::record::{HEAD_RECORDS, Record, usual_width, without_remarks};
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::note::Note;
use crate::text::quote_text;

/// How many cells are looked at to choose a delimiter, and then to tell the layout.
const TRIAL_CELLS: usize = 2_000;
pub const LAYOUT_CELLS: usize = 12_000;

pub fn named_delimiter(name: &str) -> Result<Delimiter> {
    Ok(match name {
        "tab" | "\\t" => Delimiter::Byte(b'\t'),
        "space" | "spaces" | "whitespace" | " " => Delimiter::Spaces,
        "comma" => Delimiter::Byte(b','),
        "semicolon" => Delimiter::Byte(b';'),
        "pipe" => Delimiter::Byte(b'|'),
        "none" => Delimiter::Nothing,
        _ => match name.as_bytes() {
            &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(&byte) => {
                Delimiter::Byte(byte)
            }
            _ => {
                let expected = "one character such as ; or else tab, space or none";
                return Err(UsageError::out_of_range(Setting::Delimiter, quote_text(name), expected).into());
            }
        },
    })
}

/// The first records of `text`, without blank lines: about `budget` cells, but a few rows however wide.
pub fn records(text: &str, delimiter: Delimiter, first_line: usize, budget: usize) -> Vec<Record<'_>> {
    let mut splitter = Splitter::new(text, delimiter, first_line);
    let (mut records, mut cells) = (Vec::new(), 0);
    while !splitter.is_done() && cells < budget {
        let mut record = Record::default();
        splitter.next_record(&mut record);
        cells += match record.cells.len() {
            0 => continue,
            width if width > limits::COLUMNS => budget,
            width => width.clamp(budget / HEAD_RECORDS, budget / 20),
        };
        records.push(record);
    }
    records
}

/// How well a delimiter turns the lines into a table.
struct Trial {
    delimiter: Delimiter,
    width: usize,
    /// The share of the records that have that width, from the first that does.
    regularity: f64,
    /// Whether those are most of the records.
    prevails: bool,
    /// The share of their cells that are numbers.
    numeric: f64,
    /// Whether the line above the first numbers has that width too.
    headed: Option<bool>,
    /// Whether the records of that width are a date and a time.
    is_timestamp: bool,
}

impl Trial {
    fn of(text: &str, delimiter: Delimiter) -> Self {
        let all = records(text, delimiter, 1, TRIAL_CELLS);
        let mut records = without_remarks(&all);
        records.retain(|record| !record.is_rule());
        let width = usual_width(records.iter().copied());
        let regular = || records.iter().filter(|record| record.cells.len() == width);
        let cells = || regular().flat_map(|record| &record.cells).map(|cell| Cell::read(cell, None));
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let from_first = records.iter().skip_while(|record| record.cells.len() != width).count();
        let first_numbers =
            records.iter().position(|record| record.cells.len() == width && record.has_number());
        let above = first_numbers.and_then(|first| records[..first].last());
        Self {
            delimiter,
            width,
            regularity: share(regular().count(), from_first),
            prevails: 2 * regular().count() > records.len(),
            numeric: share(
                cells().filter(|cell| cell.is_numeric()).count(),
                cells().filter(|&cell| cell != Cell::Missing).count(),
            ),
            headed: above.map(|record| record.cells.len() == width),
            is_timestamp: width == 2 && regular().all(|record| record.filled().all(is_date)),
        }
    }

    /// Prose has commas and spaces too, so a table of words has to be more regular than one of numbers.
    fn is_table(&self) -> bool {
        self.width > 1
            && if self.numeric > 0.1 {
                self.regularity >= 0.4
            } else {
                self.regularity >= 0.9 && self.prevails
            }
    }

    fn score(&self) -> f64 {
        self.regularity + self.numeric
    }
}

/// The delimiter that a first line such as `sep=;` names, as Excel reads it.
pub fn parse_separator_line(head: &[u8]) -> Option<Delimiter> {
    let line = str::from_utf8(head.split(|byte| b"\r\n".contains(byte)).next()?).ok()?;
    let (key, name) = line.trim_matches('"').split_once('=')?;
    named_delimiter(name).ok().filter(|_| key.eq_ignore_ascii_case("sep"))
}

/// The delimiter, and a note if the lines could also be read as one column.
pub fn detect_delimiter(text: &str, decimal: Option<Decimal>) -> Result<(Delimiter, Option<Note>)> {
    let delimiter = find_best_delimiter(text);
    let evidence = if delimiter == Delimiter::Byte(b',') { weigh_decimal_commas(text) } else { None };
    Ok(match (evidence, decimal) {
        (None, _) | (_, Some(Decimal::Point)) => (delimiter, None),
        (Some(Evidence::Strong), _) | (_, Some(Decimal::Comma)) => (Delimiter::Nothing, None),
        (Some(Evidence::Ambiguous), None) => {
            let reason = "it has no header, and each line may be one number with a decimal comma, or two";
            let remedy = remedy![
                "pass ",
                (Setting::Decimal, ","),
                " for one column, or ",
                (Setting::Delimiter, ","),
                " for two"
            ];
            return Err(InputError::unusable_data(reason).with_remedy(remedy));
        }
        (Some(Evidence::Weak), None) => {
            let message = "Read two columns. If they are one, with decimal commas, pass --decimal comma.";
            (delimiter, Some(Note::new("decimal", message)))
        }
    })
}

enum Evidence {
    Weak,
    Ambiguous,
    Strong,
}

/// The evidence that lines such as `3,6` are one column, if all of them can be read so.
fn weigh_decimal_commas(text: &str) -> Option<Evidence> {
    /// One in ten whole numbers ends in 0, so a run of this many without one has a chance of 1.5%.
    const MIN_UNPADDED_FRACTIONS: usize = 40;
    let all = records(text, Delimiter::Nothing, 1, LAYOUT_CELLS);
    let lines = without_remarks(&all).into_iter().map(|record| record.cell(0));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut fractions, mut has_negative_zero) = (Vec::new(), false);
    for line in lines.filter(|line| Cell::read(line, None) != Cell::Missing) {
        let (whole, fraction) =
            line.split_once(',').map_or((line, None), |(whole, rest)| (whole, Some(rest)));
        if !is_digits(whole.strip_prefix('-').unwrap_or(whole)) || !fraction.is_none_or(is_digits) {
            return None;
        }
        fractions.extend(fraction);
        has_negative_zero |= whole == "-0";
    }
    let long_fractions = || fractions.iter().filter(|fraction| fraction.len() > 1);
    // No program writes a whole number as 05 or -0 unless it is a code.
    if has_negative_zero || long_fractions().any(|fraction| fraction.starts_with('0')) {
        return Some(Evidence::Strong);
    }
    let are_like_fractions = match long_fractions().count() {
        // One decimal place takes nearly every digit, in no order.
        0 => {
            fractions.len() >= 20
                && !fractions.is_sorted()
                && fractions.iter().collect::<BTreeSet<_>>().len() >= 9
        }
        count => count >= MIN_UNPADDED_FRACTIONS && !long_fractions().any(|fraction| fraction.ends_with('0')),
    };
    Some(if are_like_fractions { Evidence::Ambiguous } else { Evidence::Weak })
}

fn find_best_delimiter(text: &str) -> Delimiter {
    let occurs = |delimiter: &&Delimiter| match delimiter {
        Delimiter::Byte(byte) => text.as_bytes().contains(byte),
        _ => text.contains(' ') || text.contains('\t'),
    };
    let best = |delimiters: &[Delimiter]| {
        let trials = delimiters.iter().filter(occurs).map(|&delimiter| Trial::of(text, delimiter));
        trials
            .filter(Trial::is_table)
            .reduce(|best, next| if next.score() > best.score() + 0.01 { next } else { best })
    };
    let marked = best(&[b'\t', b';', b'|', b','].map(Delimiter::Byte));
    if let Some(trial) = marked.as_ref().filter(|trial| trial.delimiter != Delimiter::Byte(b',')) {
        return trial.delimiter;
    }
    // Commas and spaces also occur inside numbers: `1 234,5`.
    let is_one_column = |split: &Trial| {
        (split.is_timestamp && !matches!(split.delimiter, Delimiter::Byte(_)))
            || (split.headed.map_or(split.regularity < 0.9, |headed| !headed)
                && Trial::of(text, Delimiter::Nothing).numeric > 0.5)
    };
    let spaced = best(&[Delimiter::Spaces, Delimiter::Gaps]);
    let spaces_do_better = |commas: &Trial, spaces: &Trial| {
        commas.headed != Some(true) && spaces.numeric > 0.5 && spaces.score() > commas.score()
    };
    let chosen = match (marked, spaced) {
        (Some(commas), Some(spaces)) if spaces_do_better(&commas, &spaces) => Some(spaces),
        (commas, spaces) => commas.or(spaces),
    };
    chosen.filter(|trial| !is_one_column(trial)).map_or(Delimiter::Nothing, |trial| trial.delimiter)
}
