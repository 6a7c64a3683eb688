//! Errors in the data, in a model file, and in input and output.

use std::fmt::{self, Display};

use super::remedy::Remedy;
use super::setting::{Setting, SettingNamer};
use crate::text::{escape_controls, format_integer, format_unknown_name, quote_text};

/// Why the data or a model file cannot be used, or an output could not be written.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum InputError {
    /// The operating system or a library reported a failure.
    OperationFailed {
        /// What was attempted, such as `write out.csv`.
        operation: String,
        /// What was reported.
        reason: String,
    },
    /// A file is not what its format specifies.
    InvalidFormat {
        /// The format, such as `Parquet`.
        format: &'static str,
        /// What is wrong.
        reason: String,
    },
    /// A line of a file is not a row of its table.
    InvalidLine {
        /// Its number, from 1.
        line: usize,
        /// What is wrong, as a predicate: `is not UTF-8`.
        reason: String,
    },
    /// A column cannot be used as it was asked to be.
    InvalidColumn {
        /// Its name.
        column: String,
        /// What is wrong, as a predicate: `is empty`.
        reason: String,
    },
    /// A model's column is absent from the table that it is applied to.
    MissingColumn {
        /// The table's name.
        table: String,
        /// The model's column.
        column: String,
        /// The table's columns.
        choices: Vec<String>,
    },
    /// A value that the family cannot have produced.
    OutsideSupport {
        /// The column's name.
        column: String,
        /// Where the row is, such as `line 12`.
        location: String,
        /// The value, which is never NaN.
        value: f64,
        /// The family's name.
        family: &'static str,
        /// The family's support, such as `positive values`.
        expected: &'static str,
    },
    /// The source as a whole holds nothing that can be read or fitted.
    UnusableData {
        /// What is wrong.
        reason: String,
    },
    /// A model file does not describe a mixture.
    InvalidModelFile {
        /// The key at fault, such as `components[0].mean`, if it is one key.
        key: Option<String>,
        /// What is wrong.
        reason: String,
    },
    /// The input is larger than emscope accepts.
    LimitExceeded {
        /// What is too large, such as `line 12`.
        subject: String,
        /// The largest accepted size.
        limit: usize,
        /// The unit of `limit`, such as `MB`.
        unit: &'static str,
    },
    /// A file that was being followed has been rotated, truncated or rewritten.
    Replaced,
    /// Another error, with the file that it is in.
    InFile {
        /// The file, as it was named.
        path: String,
        /// The error.
        cause: Box<Self>,
    },
    /// Another error, with what to try.
    WithRemedy {
        /// The error.
        cause: Box<Self>,
        /// What to try.
        remedy: Remedy,
    },
}

/// The only float, in `OutsideSupport`, is never NaN: that is a missing cell, which every family accepts.
impl Eq for InputError {}

impl InputError {
    #[doc(hidden)]
    pub fn operation_failed(operation: impl Into<String>, reason: impl Display) -> Self {
        Self::OperationFailed { operation: operation.into(), reason: reason.to_string() }
    }

    #[doc(hidden)]
    pub fn invalid_format(format: &'static str, reason: impl Display) -> Self {
        Self::InvalidFormat { format, reason: reason.to_string() }
    }

    pub(crate) fn invalid_line(line: usize, reason: impl Into<String>) -> Self {
        Self::InvalidLine { line, reason: reason.into() }
    }

    #[doc(hidden)]
    pub fn invalid_column(column: &str, reason: impl Into<String>) -> Self {
        Self::InvalidColumn { column: column.to_owned(), reason: reason.into() }
    }

    #[doc(hidden)]
    pub fn unusable_data(reason: impl Into<String>) -> Self {
        Self::UnusableData { reason: reason.into() }
    }

    pub(crate) fn limit_exceeded(subject: impl Into<String>, limit: usize, unit: &'static str) -> Self {
        Self::LimitExceeded { subject: subject.into(), limit, unit }
    }

    /// The error without its file and its remedy, for matching on.
    pub fn root_cause(&self) -> &Self {
        match self {
            Self::InFile { cause, .. } | Self::WithRemedy { cause, .. } => cause.root_cause(),
            _ => self,
        }
    }

    pub(super) fn format_with(&self, name: SettingNamer) -> String {
        let message = match self {
            Self::OperationFailed { operation, reason } => format!("cannot {operation}: {reason}"),
            Self::InvalidFormat { format, reason } => format!("it cannot be read as {format} ({reason})"),
            Self::InvalidLine { line, reason } => format!("line {line} {reason}"),
            Self::InvalidColumn { column, reason } => format!("column {} {reason}", quote_text(column)),
            Self::MissingColumn { table, column, choices } => format!(
                "the model does not match: {table} has no column {}",
                format_unknown_name(column, choices)
            ),
            Self::OutsideSupport { column, location, value, family, expected } => {
                let value = if value.abs() < 1e15 { format!("{value}") } else { format!("{value:e}") };
                let column = quote_text(column);
                format!(
                    "column {column} has {value} at {location}, but the {family} family takes only {expected}"
                )
            }
            Self::UnusableData { reason } => reason.clone(),
            Self::InvalidModelFile { key: None, reason } => format!("cannot use the model: {reason}"),
            Self::InvalidModelFile { key: Some(key), reason } => {
                format!("cannot use the model: {key} {reason}")
            }
            Self::LimitExceeded { subject, limit, unit } => {
                format!("{subject} is over the limit of {} {unit}", format_integer(*limit))
            }
            Self::Replaced => "it has been replaced".to_owned(),
            Self::InFile { path, cause } => format!("{path}: {}", cause.format_with(name)),
            Self::WithRemedy { cause, remedy } => {
                format!("{}; {}", cause.format_with(name), remedy.format_with(name))
            }
        };
        escape_controls(&message).into_owned()
    }
}

impl Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.format_with(&Setting::field_name))
    }
}

impl std::error::Error for InputError {}
