//! A condition on one column, and the rows that satisfy it.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::cell::{Cell, CensoredSide, is_missing};
use super::column::Column;
use super::number_text::format_shortest;
use super::select::distinct;
use crate::error::{Error, Result, UsageError};
use crate::text::{format_list, quote_text};

/// Each operator with the orders of a cell against the value that satisfy it. The longer ones come first.
const OPERATORS: [(&str, &[Ordering]); 7] = {
    use Ordering::{Equal, Greater, Less};
    [
        ("!=", &[Less, Greater]),
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("==", &[Equal]),
        ("=", &[Equal]),
        ("<", &[Less]),
        (">", &[Greater]),
    ]
};
const MAX_LISTED_LEVELS: usize = 12;

/// A comparison of a column with a value. It parses from `COL=VALUE`, or the same with `!=`, `<`, `<=`, `>` or `>=`.
/// A missing cell satisfies only `COL=`, which has an empty value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Condition {
    /// The column's name or position.
    pub column: String,
    operator: (&'static str, &'static [Ordering]),
    value: String,
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let split_at = |(index, _): (usize, char)| {
            let operator = OPERATORS.into_iter().find(|operator| text[index..].starts_with(operator.0))?;
            let value = text[index + operator.0.len()..].trim();
            let unquoted =
                ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
            Some(Self {
                column: text[..index].trim().to_owned(),
                operator,
                value: unquoted.unwrap_or(value).to_owned(),
            })
        };
        let reason = "a condition is COL=VALUE, or the same with !=, <, <=, > or >=";
        // `<>`, `=>` and `=<` would otherwise compare with a value that starts with the second sign.
        let has_one_operator = |condition: &Self| {
            !["<>", "=>", "=<"]
                .iter()
                .any(|signs| text[condition.column.len()..].trim_start().starts_with(signs))
        };
        text.char_indices()
            .skip(1)
            .find_map(split_at)
            .filter(has_one_operator)
            .ok_or_else(|| UsageError::invalid_request(reason).into())
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}{}", self.column, self.operator.0, self.value)
    }
}

impl Condition {
    /// Keeps those of `rows` whose cell of `column` satisfies the condition. Text compares by its characters, which
    /// orders ISO dates.
    pub(crate) fn retain_rows(&self, column: &Column, rows: &mut Vec<u32>) -> Result<()> {
        let accepts = |order: Option<Ordering>| order.is_some_and(|order| self.operator.1.contains(&order));
        let (earlier_rows, mut is_known) = (rows.clone(), true);
        let mut retain = |predicate: &dyn Fn(usize) -> bool| rows.retain(|&row| predicate(row as usize));
        match (column.numbers(), Cell::read(&self.value, None)) {
            _ if self.value.is_empty() => {
                retain(&|row| {
                    accepts(Some(if is_missing(column.cell(row).trim()) {
                        Ordering::Equal
                    } else {
                        Ordering::Greater
                    }))
                });
            }
            (Some(values), Cell::Number(value)) => retain(&|row| {
                accepts(
                    values[row].partial_cmp(&value).or_else(|| compare_inexact(column.read_cell(row), value)),
                )
            }),
            (Some(_), _) => is_known = false,
            (None, _) => {
                let is_equality = self.operator.1 == [Ordering::Equal];
                is_known =
                    !is_equality || (0..column.rows()).any(|row| column.cell(row).trim() == self.value);
                retain(&|row| {
                    let cell = column.cell(row);
                    accepts(Some(cell.trim().cmp(&self.value))) && !is_missing(cell.trim())
                });
            }
        }
        if is_known && !rows.is_empty() {
            return Ok(());
        }
        let problem = if is_known { "no row satisfies" } else { "no cell compares with the value of" };
        let scope =
            if is_known && earlier_rows.len() < column.rows() { " in the rows that are left" } else { "" };
        let values =
            describe_values(&if is_known { column.select_rows(&earlier_rows) } else { column.clone() });
        let (condition, name) = (quote_text(&self.to_string()), quote_text(&column.name));
        Err(UsageError::invalid_request(format!("{problem} {condition}: column {name} has {values}{scope}"))
            .into())
    }
}

/// The order of a censored or infinite cell against `value`, if all that the cell could be are on one side.
fn compare_inexact(cell: Cell, value: f64) -> Option<Ordering> {
    match cell {
        Cell::Censored { side: CensoredSide::Below, limit, .. } if limit <= value => Some(Ordering::Less),
        Cell::Censored { side: CensoredSide::Above, limit, .. } if limit >= value => Some(Ordering::Greater),
        Cell::Infinite { is_positive } => Some(if is_positive { Ordering::Greater } else { Ordering::Less }),
        _ => None,
    }
}

fn describe_values(column: &Column) -> String {
    if let Some(values) = column.numbers() {
        let [low, high] = [f64::min, f64::max].map(|select| values.iter().copied().fold(f64::NAN, select));
        return if low.is_nan() {
            "no number".to_owned()
        } else {
            format!("numbers from {} to {}", format_shortest(low), format_shortest(high))
        };
    }
    let (mut levels, _) = distinct(column, usize::MAX).unwrap_or_default();
    levels.sort_unstable();
    if levels.is_empty() {
        "no value".to_owned()
    } else {
        format_list(levels.iter().map(|level| quote_text(level)), MAX_LISTED_LEVELS)
    }
}
