//! The options that filter rows, in the order in which they were added.

use std::path::PathBuf;

use super::options::OptionList;

pub const FILTER_OPTIONS: [&str; 2] = ["where", "within"];

/// A change to the filters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FilterChange {
    /// Sets one of [`FILTER_OPTIONS`]. A value is added to the earlier ones, and `None` removes them all.
    SetOption {
        name: String,
        value: Option<String>,
    },
    /// Keeps the rows of the selected group, and chooses a model for them.
    EnterGroup,
    RemoveLast,
}

impl OptionList {
    /// The name and the value of each filter.
    pub fn list_filters(&self) -> Vec<(&str, &str)> {
        let filters = self.0.iter().filter(|(name, _)| FILTER_OPTIONS.contains(&&**name));
        filters.filter_map(|(name, value)| Some((&**name, value.as_deref()?))).collect()
    }

    pub fn without_last_filter(mut self) -> Self {
        if let Some(index) = self.0.iter().rposition(|(name, _)| FILTER_OPTIONS.contains(&&**name)) {
            self.0.remove(index);
        }
        self
    }

    /// The files that `--within` names. Its other values hold the model as JSON text.
    pub fn list_within_paths(&self) -> Vec<PathBuf> {
        let values = self.list_filters().into_iter().filter(|&(name, _)| name == "within");
        let models = values.filter_map(|(_, value)| Some(value.split_once(':')?.1));
        models.filter(|model| !model.starts_with('{')).map(PathBuf::from).collect()
    }

    pub fn has_filters(&self) -> bool {
        !self.list_filters().is_empty()
    }

    /// A label for each filter, such as `plan=basic` or `group 2`.
    pub fn list_filter_labels(&self) -> Vec<String> {
        let format_label = |(name, value): (&str, &str)| match value.split_once(':') {
            Some((group, _)) if name == "within" => format!("group {group}"),
            _ => value.to_owned(),
        };
        self.list_filters().into_iter().map(format_label).collect()
    }
}
