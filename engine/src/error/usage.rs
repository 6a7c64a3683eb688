//! Errors in the settings.

use std::fmt::{self, Display};

use super::remedy::Remedy;
use super::setting::{Setting, SettingNamer};
use crate::text::{format_unknown_name, quote_text};

/// How the settings contradict each other or the data.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum UsageError {
    /// A name is none of those on offer.
    UnknownChoice {
        /// What was being named, such as `family` or `sheet`.
        kind: &'static str,
        /// The name that was given.
        value: String,
        /// The valid names.
        choices: Vec<String>,
    },
    /// A setting names a column that the table lacks.
    UnknownColumn {
        /// The table's name.
        table: String,
        /// The name that was given.
        column: String,
        /// The table's columns.
        choices: Vec<String>,
    },
    /// A value is not among those that its setting accepts.
    OutOfRange {
        /// The setting.
        setting: Setting,
        /// The value that was given.
        value: String,
        /// The accepted values, such as `from 1 to 1000`.
        expected: String,
    },
    /// Two settings exclude each other.
    Conflict {
        /// One setting.
        setting: Setting,
        /// The other.
        other: Setting,
        /// Why they do.
        reason: String,
    },
    /// A setting has no meaning without another.
    Requires {
        /// The setting that was given.
        setting: Setting,
        /// The setting that is absent.
        required: Setting,
        /// Why it is needed.
        reason: String,
    },
    /// A setting does not apply to these data or this model.
    Unsupported {
        /// The setting.
        setting: Setting,
        /// Why it does not.
        reason: String,
    },
    /// The program was asked for something that it cannot do, apart from the settings of a fit.
    InvalidRequest {
        /// What is wrong.
        reason: String,
    },
    /// Another error, with what to try.
    WithRemedy {
        /// The error.
        cause: Box<Self>,
        /// What to try.
        remedy: Remedy,
    },
}

impl UsageError {
    #[doc(hidden)]
    pub fn unknown_choice<Choice: Display>(
        kind: &'static str,
        value: &str,
        choices: impl IntoIterator<Item = Choice>,
    ) -> Self {
        let choices = choices.into_iter().map(|choice| choice.to_string()).collect();
        Self::UnknownChoice { kind, value: value.to_owned(), choices }
    }

    pub(crate) fn out_of_range(setting: Setting, value: impl Display, expected: impl Into<String>) -> Self {
        Self::OutOfRange { setting, value: value.to_string(), expected: expected.into() }
    }

    pub(crate) fn conflict(setting: Setting, other: Setting, reason: impl Into<String>) -> Self {
        Self::Conflict { setting, other, reason: reason.into() }
    }

    pub(crate) fn requires(setting: Setting, required: Setting, reason: impl Into<String>) -> Self {
        Self::Requires { setting, required, reason: reason.into() }
    }

    pub(crate) fn unsupported(setting: Setting, reason: impl Into<String>) -> Self {
        Self::Unsupported { setting, reason: reason.into() }
    }

    #[doc(hidden)]
    pub fn invalid_request(reason: impl Into<String>) -> Self {
        Self::InvalidRequest { reason: reason.into() }
    }

    /// The error without its remedy, for matching on.
    pub fn root_cause(&self) -> &Self {
        if let Self::WithRemedy { cause, .. } = self { cause.root_cause() } else { self }
    }

    pub(super) fn format_with(&self, name: SettingNamer) -> String {
        match self {
            Self::UnknownChoice { kind, value, choices } => {
                format!("there is no {kind} {}; try one of {}", quote_text(value), choices.join(", "))
            }
            Self::UnknownColumn { table, column, choices } => {
                format!("{table} has no column {}", format_unknown_name(column, choices))
            }
            Self::OutOfRange { setting, value, expected } => {
                format!("{} must be {expected}, not {value}", name(*setting))
            }
            Self::Conflict { setting, other, reason } => {
                format!("{} conflicts with {}: {reason}", name(*setting), name(*other))
            }
            Self::Requires { setting, required, reason } => {
                format!("{} needs {}: {reason}", name(*setting), name(*required))
            }
            Self::Unsupported { setting, reason } => format!("cannot use {}: {reason}", name(*setting)),
            Self::InvalidRequest { reason } => reason.clone(),
            Self::WithRemedy { cause, remedy } => {
                format!("{}; {}", cause.format_with(name), remedy.format_with(name))
            }
        }
    }
}

impl Display for UsageError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.format_with(&Setting::field_name))
    }
}

impl std::error::Error for UsageError {}
