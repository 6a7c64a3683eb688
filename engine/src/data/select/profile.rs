//! What a column seems to be, from its name and its values alone.

use std::collections::{BTreeMap, HashSet};

use super::convert::{distinct, is_yes_or_no};
use crate::data::cell::{is_date, is_missing};
use crate::data::column::Column;

/// Whole numbers with more distinct values than this are never codes.
const MAX_CODES: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub enum Profile {
    Empty,
    Text,
    Date,
    Identifier,
    /// Whole numbers that go up by one.
    RowNumber,
    /// Other equal steps, such as times or wavelengths.
    Steps,
    /// One value throughout, other than 0 or 1.
    Constant,
    /// Only 0 and 1, or yes and no.
    Binary {
        varies: bool,
    },
    /// Whole numbers that never repeat, although measurements in so narrow a range would.
    Catalogue,
    /// Two values other than 0 and 1. Text comes with its two words.
    TwoValued(Option<[String; 2]>),
    /// A few distinct whole numbers: counts, ratings or codes.
    Few(Few),
    Continuous,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Few {
    pub levels: usize,
    pub range: [i64; 2],
    /// Each value fills several rows; in a tiny table any column has few values.
    pub repeats: bool,
    /// Each value fills an eighth of the rows or more.
    pub is_even: bool,
    /// The values are 1, 2, 3... or 0, 1, 2..., and none is as rare as the tail of a count.
    pub like_classes: bool,
    /// Equal values sit together, as in a file written class by class.
    pub in_runs: bool,
}

impl Profile {
    /// `is_index` says that the column is the first, and the only one that the header leaves unnamed.
    pub fn of(column: &Column, is_index: bool) -> Self {
        match (column.numbers(), column.texts()) {
            _ if column.is_row_label() => Self::Identifier,
            _ if has_two_other_values(column) => Self::TwoValued(None),
            (Some(values), _)
                if column.invalid_cells().len() <= values.len() / 2 && column.censored_cells().is_empty() =>
            {
                Self::of_numbers(
                    &column.name,
                    is_index,
                    values.iter().copied().filter(|value| !value.is_nan()),
                )
            }
            // Censored, or nearly all ambiguous, which is for the user to settle.
            (_, None) => Self::Continuous,
            _ if is_yes_or_no(column) => Self::Binary { varies: true },
            (_, Some(texts)) => {
                let cells = texts.iter().map(str::trim).filter(|text| !is_missing(text)).take(20);
                match cells.map(is_date).reduce(|all, next| all && next) {
                    None => Self::Empty,
                    Some(true) => Self::Date,
                    Some(false) => match distinct(column, 2)
                        .and_then(|(levels, _)| <[String; 2]>::try_from(levels).ok())
                    {
                        Some(mut words) => {
                            words.sort();
                            Self::TwoValued(Some(words))
                        }
                        None => Self::Text,
                    },
                }
            }
        }
    }

    fn of_numbers(name: &str, is_index: bool, values: impl Values) -> Self {
        let Some(first) = values.clone().next() else { return Self::Empty };
        let all = |test: &dyn Fn(f64) -> bool| values.clone().all(test);
        let words = name_words(name);
        let is_whole = all(&|value| value.fract() == 0.0);
        let is_index = is_index || name.starts_with("Unnamed: 0");
        let step = common_step(values.clone());
        let has_rows = |least: usize| values.clone().nth(least - 1).is_some();
        // A short run has to start at 0 or 1, and a very short one has to be named as a numbering.
        let is_named_so =
            is_index || matches!(words.as_slice(), [word] if has_word("x n no row index obs column1", word));
        let least_run = if first != 0.0 && first != 1.0 {
            20
        } else if is_named_so {
            3
        } else {
            6
        };

        if all(&|value| value == 0.0 || value == 1.0) {
            Self::Binary { varies: !all(&|value| value == first) }
        } else if all(&|value| value == first) {
            Self::Constant
        } else if is_calendar(&words, is_whole, values.clone()) {
            Self::Date
        } else if is_whole && step == Some(1.0) && has_rows(least_run) {
            Self::RowNumber
        } else if is_whole && ((is_index && all(&|value| value >= 0.0)) || identifies(&words, values.clone()))
        {
            Self::Identifier
        } else if step.is_some() && has_rows(20) {
            Self::Steps
        } else if is_whole && is_catalogue(values.clone()) {
            Self::Catalogue
        } else {
            is_whole.then(|| Few::of(values)).flatten().map_or(Self::Continuous, Self::Few)
        }
    }
}

/// The values of a column that are not missing.
trait Values: Iterator<Item = f64> + Clone {}

impl<T: Iterator<Item = f64> + Clone> Values for T {}

impl Few {
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let (mut counts, mut runs, mut previous) = (BTreeMap::new(), 0, f64::NAN);
        for value in values {
            *counts.entry(value as i64).or_insert(0_usize) += 1;
            runs += usize::from(value != previous);
            previous = value;
            if counts.len() > MAX_CODES {
                return None;
            }
        }
        let (levels, rows) = (counts.len(), counts.values().sum::<usize>());
        let (&lowest, &highest) = (counts.keys().next()?, counts.keys().next_back()?);
        let is_numbering = (-1..=1).contains(&lowest) && highest == lowest + levels as i64 - 1;
        let rarest = *counts.values().min()?;
        let repeats = rows >= 5 * levels;
        Some(Self {
            levels,
            range: [lowest, highest],
            repeats,
            is_even: 8 * rarest >= rows,
            like_classes: is_numbering && rarest >= 5 && 20 * rarest * levels >= rows,
            in_runs: is_numbering && repeats && runs <= 2 * levels,
        })
    }
}

/// The difference between neighbours, if it is the same throughout.
fn common_step(values: impl Values) -> Option<f64> {
    let mut steps = values.clone().zip(values.skip(1)).map(|(a, b)| b - a);
    steps.next().filter(|first| steps.all(|step| (step - first).abs() <= 1e-6 * first.abs()))
}

/// Years, months, days, timestamps, and dates such as 20240131.
fn is_calendar(words: &[String], is_whole: bool, values: impl Values) -> bool {
    let within = |low: f64, high: f64| values.clone().all(|value| (low..=high).contains(&value));
    let has = |names: &str| words.iter().any(|word| has_word(names, word));
    let is_called = |names: &str| words.len() == 1 && has(names);
    let is_day =
        |value: f64| (1.0..=31.0).contains(&(value % 100.0)) && (101.0..=1231.0).contains(&(value % 1e4));
    (has("date datetime timestamp") && within(1900.0, f64::MAX))
        || (has("time ts epoch created updated") && (within(9e8, 3e9) || within(9e11, 3e12)))
        || is_whole
            && ((has("year yr yyyy") && within(1000.0, 2200.0))
                || (is_called("month mon mm") && within(1.0, 12.0))
                || (is_called("day dd weekday hour") && within(0.0, 31.0))
                || (within(1.9e7, 2.1e7) && values.clone().all(is_day)))
}

/// Whether whole numbers name things: by the column's name, in some cases with their order, or by their length.
fn identifies(words: &[String], values: impl Values) -> bool {
    let is_named = |names: &str| words.last().is_some_and(|last| has_word(names, last));
    let is_numbering = || {
        values.clone().any(|value| value == 0.0 || value == 1.0) && values.clone().all(|value| value >= 0.0)
    };
    is_named("id ids uid uuid identifier zip zipcode postcode phone serial rownames")
        || (is_named("no nr number index key subject patient participant sample record case")
            && values.clone().is_sorted())
        || (words.len() == 1
            && is_named("index subject patient participant respondent trial run expt stratum replicate")
            && is_numbering())
        || is_shuffled_numbering(values.clone())
        || (values.clone().all(|value| (0.0..2e19).contains(&value))
            && values.clone().any(|value| value > 1e17))
}

/// Whether a column repeats exactly two numbers, which are not 0 and 1.
pub fn has_two_other_values(column: &Column) -> bool {
    let Some(numbers) = column.numbers().filter(|_| column.censored_cells().is_empty()) else { return false };
    let values = numbers.iter().copied().filter(|value| !value.is_nan());
    let Some(first) = values.clone().next() else { return false };
    values.clone().find(|&value| value != first).is_some_and(|second| {
        [first.min(second), first.max(second)] != [0.0, 1.0]
            && values.clone().all(|value| value == first || value == second)
            && values.count() >= 10
    })
}

pub fn are_distinct(mut values: impl Iterator<Item = f64>) -> bool {
    let mut seen = HashSet::new();
    values.all(|value| seen.insert(value.to_bits()))
}

/// Whether no value repeats, where even uniform draws from the same range would repeat ten times.
fn is_catalogue(values: impl Values) -> bool {
    let values = values.take(100_000);
    let range = values.clone().fold(f64::MIN, f64::max) - values.clone().fold(f64::MAX, f64::min);
    (values.clone().count() as f64).powi(2) >= 20.0 * range && are_distinct(values)
}

/// Whether twenty values or more are 1 to n, or 0 to n − 1, in some order.
fn is_shuffled_numbering(values: impl Values) -> bool {
    let mut seen = vec![false; values.clone().count() + 1];
    let is_new = |value: f64| {
        value >= 0.0 && seen.get_mut(value as usize).is_some_and(|seen| !std::mem::replace(seen, true))
    };
    values.clone().all(is_new) && seen.len() > 20
}

pub fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

/// The words of `customerID` or `body_mass_g`, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (c, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
