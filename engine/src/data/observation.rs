//! Incomplete observations of one column: values that are known only to lie in an interval, and values that
//! were never recorded.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, UsageError};

/// A lower and an upper limit, of which either may be open. It parses from `0.5:10`, `0.5:` or `:10`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The lower limit.
    pub low: Option<f64>,
    /// The upper limit.
    pub high: Option<f64>,
}

impl Limits {
    /// The limits, with an infinity for one that is open.
    #[doc(hidden)]
    pub fn to_range(self) -> [f64; 2] {
        [self.low.unwrap_or(f64::NEG_INFINITY), self.high.unwrap_or(f64::INFINITY)]
    }

    /// Whether there is a limit, and the lower is below the upper.
    pub(crate) fn is_valid(self) -> bool {
        let [low, high] = self.to_range();
        self != Self::default() && low < high
    }
}

/// [`Limits`] for one column, or for every column of numbers. It parses from `LOW:HIGH` or `COL=LOW:HIGH`.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnLimits {
    /// The column's name or position.
    pub column: Option<String>,
    /// The limits.
    pub limits: Limits,
}

impl FromStr for ColumnLimits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (column, range) =
            text.rsplit_once('=').map_or((None, text), |(column, range)| (Some(column.to_owned()), range));
        let parse_limit = |limit: &str| {
            if limit.trim().is_empty() {
                Some(None)
            } else {
                limit.trim().parse().ok().filter(|value: &f64| value.is_finite()).map(Some)
            }
        };
        let limits = range
            .split_once(':')
            .and_then(|(low, high)| Some(Limits { low: parse_limit(low)?, high: parse_limit(high)? }));
        let reason =
            "limits are LOW:HIGH, with LOW below HIGH and either one optional, as in 0.5: or price=:50";
        Ok(Self {
            column,
            limits: limits
                .filter(|limits| limits.is_valid())
                .ok_or_else(|| UsageError::invalid_request(reason))?,
        })
    }
}

impl fmt::Display for ColumnLimits {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [low, high] = [self.limits.low, self.limits.high]
            .map(|limit| limit.map(|value| value.to_string()).unwrap_or_default());
        write!(
            formatter,
            "{}{low}:{high}",
            self.column.as_ref().map(|column| format!("{column}=")).unwrap_or_default()
        )
    }
}

/// How the cells of one column are observed. A model file holds these keys beside its `family`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// Values at or beyond a limit are censored at it.
    #[serde(rename = "censor", skip_serializing_if = "Option::is_none")]
    pub censoring: Option<Limits>,
    /// The column that has 1 for an observed value and 0 for a right-censored one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// The column of upper bounds, for a column of lower bounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper: Option<String>,
    /// Values outside were never recorded.
    #[serde(rename = "truncate", skip_serializing_if = "Option::is_none")]
    pub truncation: Option<Limits>,
}
