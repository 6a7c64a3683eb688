//! What to try after an error.

use std::fmt::Display;

use super::setting::{Setting, SettingNamer};

/// Advice in which settings stay symbolic, so that each front end can give them its own names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy(#[doc(hidden)] pub Vec<RemedyPart>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RemedyPart {
    Text(String),
    Setting(Setting, Option<String>),
}

/// Builds a [`Remedy`] from text, settings and `(setting, value)` pairs:
/// `remedy!["try ", (Setting::Family, "gaussian")]`.
#[macro_export]
macro_rules! remedy {
    ($($part:expr),+ $(,)?) => {
        $crate::error::Remedy(vec![$($crate::error::RemedyPart::from($part)),+])
    };
}

pub use remedy;

impl Remedy {
    /// The settings that it mentions, each with the value that it suggests, if any.
    pub fn list_settings(&self) -> impl Iterator<Item = (Setting, Option<&str>)> {
        self.0.iter().filter_map(|part| match part {
            RemedyPart::Text(_) => None,
            RemedyPart::Setting(setting, value) => Some((*setting, value.as_deref())),
        })
    }

    /// The advice, with each setting named by `name_setting`.
    pub fn format_with(&self, name_setting: SettingNamer) -> String {
        let format_part = |part: &RemedyPart| match part {
            RemedyPart::Text(text) => text.clone(),
            RemedyPart::Setting(setting, None) => name_setting(*setting).to_owned(),
            RemedyPart::Setting(setting, Some(value)) => format!("{} {value}", name_setting(*setting)),
        };
        self.0.iter().map(format_part).collect()
    }
}

impl From<&str> for Remedy {
    fn from(text: &str) -> Self {
        remedy![text]
    }
}

impl From<String> for Remedy {
    fn from(text: String) -> Self {
        remedy![text]
    }
}

impl From<&str> for RemedyPart {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for RemedyPart {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Setting> for RemedyPart {
    fn from(setting: Setting) -> Self {
        Self::Setting(setting, None)
    }
}

impl<Value: Display> From<(Setting, Value)> for RemedyPart {
    fn from((setting, value): (Setting, Value)) -> Self {
        Self::Setting(setting, Some(value.to_string()))
    }
}
