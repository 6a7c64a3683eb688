//! The options of `emscope fit`, as text.
//!
//! The explorer changes its settings by editing this list and parsing it again. The command that it prints
//! is the same list, so no option can affect the screen and be missing from the command.

/// The options that give a start explicitly.
pub const START_OPTIONS: [&str; 4] = ["start", "means", "sds", "proportions"];

/// Long names without dashes, each with its value unless it is a flag. A name may repeat.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OptionList(pub Vec<(String, Option<String>)>);

/// An option's entry in the command palette.
#[derive(Debug, Clone)]
pub struct OptionSpec {
    pub name: String,
    pub description: String,
    pub is_flag: bool,
    /// Suggested values. Others may be valid too.
    pub choices: Vec<String>,
}

impl OptionList {
    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|(option, _)| option == name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(option, _)| option == name)?.1.as_deref()
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|(option, _)| !names.contains(&option.as_str()));
        self
    }

    /// Replaces the option's value.
    pub fn with(self, name: &str, value: impl ToString) -> Self {
        self.with_optional(name, Some(value))
    }

    /// Replaces the option's value, or removes the option if `value` is `None`.
    pub fn with_optional(self, name: &str, value: Option<impl ToString>) -> Self {
        let mut options = self.without(&[name]);
        options.0.extend(value.map(|value| (name.to_owned(), Some(value.to_string()))));
        options
    }

    /// Adds a value to a repeatable option.
    pub fn with_added(mut self, name: &str, value: impl ToString) -> Self {
        self.0.push((name.to_owned(), Some(value.to_string())));
        self
    }

    pub fn with_flag(self, name: &str, is_set: bool) -> Self {
        let mut options = self.without(&[name]);
        options.0.extend(is_set.then(|| (name.to_owned(), None)));
        options
    }

    pub fn to_arguments(&self) -> Vec<String> {
        let format_option = |(name, value): &(String, Option<String>)| {
            let flag = if name.len() == 1 { format!("-{name}") } else { format!("--{name}") };
            match value {
                Some(value) if value.starts_with('-') => vec![format!("{flag}={value}")],
                Some(value) => vec![flag, value.clone()],
                None => vec![flag],
            }
        };
        self.0.iter().flat_map(format_option).collect()
    }
}
