//! What one column holds, from its values.

use std::collections::{BTreeMap, HashSet};

use super::names::ColumnName;
use super::thresholds::*;
use crate::data::{Column, distinct, is_date, is_missing, is_yes_or_no};

#[derive(Debug, Clone, PartialEq)]
pub enum ColumnType {
    Empty,
    Text,
    Date,
    Identifier,
    /// Integers that look like identifiers, with no name or source to confirm it.
    Serial,
    /// Integers that rise by one, apart from gaps and restarts.
    Counter,
    /// Other equal steps, such as times or wavelengths.
    Grid,
    /// One value throughout, other than 0 or 1.
    Constant,
    /// Only 0 and 1, or yes and no.
    Binary {
        varies: bool,
    },
    /// Two numbers other than 0 and 1.
    TwoNumbers,
    TwoWords([String; 2]),
    /// Few distinct integers: counts, ratings or codes.
    Discrete(Levels),
    Continuous,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Levels {
    pub max: i64,
    /// An average value has `MIN_LEVEL_ROWS` rows.
    pub is_repeated: bool,
    /// The values are 1, 2, 3... or just three, and are about equally frequent.
    pub is_balanced: bool,
    /// The values are 1, 2, 3..., and equal ones are adjacent, as in a file written subject by subject.
    pub is_in_runs: bool,
}

/// The values of a column that are not missing.
pub trait Values: Iterator<Item = f64> + Clone {}

impl<T: Iterator<Item = f64> + Clone> Values for T {}

pub fn list_observed(values: &[f64]) -> impl Values {
    values.iter().copied().filter(|value| !value.is_nan())
}

impl ColumnType {
    /// `is_index` says that the column is the first, and the only one that the header leaves unnamed.
    pub fn detect(column: &Column, is_index: bool) -> Self {
        match column.numbers() {
            _ if column.is_row_label() => Self::Identifier,
            _ if has_two_numbers(column) => Self::TwoNumbers,
            // Censored, or mostly ambiguous, which is for the user to settle.
            Some(values)
                if column.invalid_cells().len() > values.len() / 2 || !column.censored_cells().is_empty() =>
            {
                Self::Continuous
            }
            Some(values) => Self::detect_numbers(column, is_index, list_observed(values)),
            None if is_yes_or_no(column) => Self::Binary { varies: true },
            None => Self::detect_text(column),
        }
    }

    fn detect_text(column: &Column) -> Self {
        let cells = (0..column.rows()).map(|row| column.cell(row)).filter(|cell| !is_missing(cell.trim()));
        match cells.take(MIN_PATTERN_LENGTH).map(|cell| is_date(cell.trim())).reduce(|a, b| a && b) {
            None => Self::Empty,
            Some(true) => Self::Date,
            Some(false) => match distinct(column, 2).map(|(levels, _)| <[String; 2]>::try_from(levels)) {
                Some(Ok([a, b])) => Self::TwoWords(if a < b { [a, b] } else { [b, a] }),
                _ => Self::Text,
            },
        }
    }

    fn detect_numbers(column: &Column, is_index: bool, values: impl Values) -> Self {
        let Some(first) = values.clone().next() else { return Self::Empty };
        let all = |predicate: &dyn Fn(f64) -> bool| values.clone().all(predicate);
        let has_length = |length: usize| values.clone().nth(length - 1).is_some();
        let name = ColumnName::parse(&column.name);
        let is_integer = all(&|value| value.fract() == 0.0);
        let is_index = is_index || column.name.starts_with("Unnamed: 0");
        let step = find_common_step(values.clone(), column.rows());
        let is_row_number = [0.0, 1.0].contains(&first)
            && (has_length(MIN_ROW_NUMBER_LENGTH) || is_index || name.is_any("x n no row index obs column1"));

        if all(&|value| value == 0.0 || value == 1.0) {
            Self::Binary { varies: !all(&|value| value == first) }
        } else if all(&|value| value == first) {
            Self::Constant
        } else if is_calendar(&name, is_integer, values.clone()) {
            Self::Date
        } else if is_integer && step == Some(1.0) && (has_length(MIN_PATTERN_LENGTH) || is_row_number) {
            Self::Counter
        } else if is_integer
            && all(&|value| value >= 0.0)
            && (is_index || is_identifier(&name, values.clone()))
        {
            Self::Identifier
        } else if step.is_some() && has_length(MIN_PATTERN_LENGTH) {
            Self::Grid
        } else if !is_integer {
            Self::Continuous
        } else if column.get_padded_width() >= MIN_PADDED_CODE_WIDTH || lacks_collisions(values.clone()) {
            Self::Serial
        } else {
            Levels::from_values(values).map_or(Self::Continuous, Self::Discrete)
        }
    }
}

impl Levels {
    fn from_values(values: impl Values) -> Option<Self> {
        let (mut counts, mut run_count, mut previous) = (BTreeMap::new(), 0, f64::NAN);
        for value in values {
            *counts.entry(value as i64).or_insert(0_usize) += 1;
            run_count += usize::from(value != previous);
            previous = value;
            // Subjects that are numbered in runs can be any number.
            if counts.len() > MAX_CLASS_LEVELS && run_count > counts.len() {
                return None;
            }
        }
        let (level_count, row_count) = (counts.len(), counts.values().sum::<usize>());
        let (&min, &max) = (counts.keys().next()?, counts.keys().next_back()?);
        let is_numbering = (-1..=1).contains(&min) && max == min + level_count as i64 - 1;
        let is_repeated = row_count >= MIN_LEVEL_ROWS * level_count;
        let min_count =
            (MIN_CLASS_BALANCE * row_count as f64 / level_count as f64).max(MIN_LEVEL_ROWS as f64);
        let is_balanced =
            (is_numbering || level_count == 3) && counts.values().all(|&count| count as f64 >= min_count);
        let is_in_runs = is_numbering && is_repeated && run_count <= 2 * level_count;
        (level_count <= MAX_CLASS_LEVELS || is_in_runs).then_some(Self {
            max,
            is_repeated,
            is_balanced,
            is_in_runs,
        })
    }
}

/// The first difference between neighbours, if nearly all the others equal it.
fn find_common_step(values: impl Values, row_count: usize) -> Option<f64> {
    let steps = values.clone().zip(values.skip(1)).map(|(a, b)| b - a);
    let first = steps.clone().next().filter(|&step| step != 0.0)?;
    // The tolerance is for a variance, and allows for steps that were stored in single precision.
    let exceptions = steps.clone().filter(|step| (step / first - 1.0).powi(2) > ARITHMETIC_TOLERANCE);
    let get_limit = |count: usize| (MAX_EXCEPTION_FRACTION * count as f64) as usize;
    let exception_count = exceptions.take(get_limit(row_count) + 1).count();
    (exception_count <= get_limit(row_count) && exception_count <= get_limit(steps.count())).then_some(first)
}

/// Dates such as 20240131, and values in the range of the calendar unit that the column is named after.
fn is_calendar(name: &ColumnName, is_integer: bool, values: impl Values) -> bool {
    let is_within = |min: f64, max: f64| values.clone().all(|value| (min..=max).contains(&value));
    let is_day =
        |value: f64| (1.0..=31.0).contains(&(value % 100.0)) && (101.0..=1231.0).contains(&(value % 1e4));
    (name.contains_any("date datetime timestamp") && is_within(1900.0, f64::MAX))
        || (name.contains_any("time ts epoch created updated")
            && (is_within(9e8, 3e9) || is_within(9e11, 3e12)))
        || is_integer
            && ((name.contains_any("year yr yyyy") && is_within(1500.0, 2200.0))
                || (name.is_any("month mon mm") && is_within(1.0, 12.0))
                || (name.is_any("day dd weekday hour") && is_within(0.0, 31.0))
                || (is_within(1.9e7, 2.1e7) && values.clone().all(is_day)))
}

/// Whether non-negative integers identify things. The vaguer the name, the more the values must show.
fn is_identifier(name: &ColumnName, values: impl Values) -> bool {
    const UNITS: &str = "index subject patient participant respondent trial run expt stratum replicate";
    name.ends_with_any("id ids uid uuid identifier zip zipcode postcode rownames")
        || (name.ends_with_any("phone serial") && are_distinct(values.clone()))
        || (name.ends_with_any("no nr number index key subject patient participant sample record case")
            && values.clone().is_sorted())
        || (name.is_any(UNITS) && values.clone().any(|value| value <= 1.0))
        // 64-bit keys have more digits than any measurement.
        || (values.clone().any(|value| value > 1e17) && values.clone().all(|value| value <= u64::MAX as f64))
}

/// Whether a column repeats exactly two numbers, which are not 0 and 1.
pub fn has_two_numbers(column: &Column) -> bool {
    let Some(numbers) = column.numbers().filter(|_| column.censored_cells().is_empty()) else { return false };
    let values = list_observed(numbers);
    let Some(first) = values.clone().next() else { return false };
    values.clone().find(|&value| value != first).is_some_and(|second| {
        [first.min(second), first.max(second)] != [0.0, 1.0]
            && values.clone().all(|value| value == first || value == second)
            && values.count() >= 2 * MIN_LEVEL_ROWS
    })
}

pub fn are_distinct(mut values: impl Values) -> bool {
    let mut seen = HashSet::new();
    values.all(|value| seen.insert(value.to_bits()))
}

/// Whether no value repeats, although measurements in so narrow a range would.
fn lacks_collisions(values: impl Values) -> bool {
    let range = values.clone().fold(f64::MIN, f64::max) - values.clone().fold(f64::MAX, f64::min);
    (values.clone().count() as f64).powi(2) / 2.0 >= MIN_EXPECTED_COLLISIONS * range && are_distinct(values)
}
