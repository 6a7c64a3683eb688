//! The one error type. Every message is a line for the user: the cause, then what to try.

mod input;
mod remedy;
mod setting;
mod usage;

use std::fmt;

pub use self::input::InputError;
pub use self::remedy::Remedy;
pub use self::remedy::{RemedyPart, remedy};
pub use self::setting::{Setting, SettingNamer};
pub use self::usage::UsageError;

/// Why something could not be done.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The data or a model file cannot be used, or an output could not be written.
    Input(InputError),
    /// The settings contradict each other or the data.
    Usage(UsageError),
    /// The work was cancelled before it had any result.
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The message, with each setting named by `name_setting`. `Display` uses [`Setting::field_name`].
    pub fn format_with(&self, name_setting: SettingNamer) -> String {
        match self {
            Self::Input(error) => error.format_with(name_setting),
            Self::Usage(error) => error.format_with(name_setting),
            Self::Interrupted => "interrupted".to_owned(),
        }
    }

    /// Attributes an input error to the file `path`. Other errors do not depend on a file.
    #[doc(hidden)]
    pub fn in_file(self, path: impl Into<String>) -> Self {
        match self {
            Self::Input(cause) => InputError::InFile { path: path.into(), cause: cause.into() }.into(),
            other => other,
        }
    }
}

impl InputError {
    #[doc(hidden)]
    pub fn with_remedy(self, remedy: impl Into<Remedy>) -> Error {
        Self::WithRemedy { cause: self.into(), remedy: remedy.into() }.into()
    }
}

impl UsageError {
    #[doc(hidden)]
    pub fn with_remedy(self, remedy: impl Into<Remedy>) -> Error {
        Self::WithRemedy { cause: self.into(), remedy: remedy.into() }.into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.format_with(&Setting::field_name))
    }
}

impl std::error::Error for Error {}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl From<UsageError> for Error {
    fn from(error: UsageError) -> Self {
        Self::Usage(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_named_by_the_caller_and_user_text_is_not() {
        let cause = InputError::InvalidColumn { column: "family".into(), reason: "is empty".into() };
        let error = cause.clone().with_remedy(remedy!["try ", (Setting::Family, "poisson")]).in_file("a.csv");
        assert_eq!(error.to_string(), "a.csv: column \"family\" is empty; try family poisson");
        assert_eq!(error.format_with(&|_| "-f"), "a.csv: column \"family\" is empty; try -f poisson");
        assert!(matches!(error, Error::Input(error) if *error.root_cause() == cause));
    }

    #[test]
    fn display_uses_library_field_names() {
        let error = UsageError::out_of_range(Setting::MaxIterations, 7, "at most 5");
        assert_eq!(error.to_string(), "max_iterations must be at most 5, not 7");
    }
}
