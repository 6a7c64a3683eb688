//! Changing which columns are fitted, on which scale, and which are plotted.

use super::RunController;
use crate::explorer::state::dataset::list_selected_columns;
use crate::text::quote_text;

/// Removes `name` from `names`, or adds it if it is absent.
fn toggle_name(mut names: Vec<String>, name: &str) -> Vec<String> {
    match names.iter().position(|other| other == name) {
        Some(index) => _ = names.remove(index),
        None => names.push(name.to_owned()),
    }
    names
}

impl RunController {
    /// Includes the column in the fit, or excludes it.
    pub fn toggle_column(&mut self, name: &str) {
        let mut names = toggle_name(list_selected_columns(&self.dataset.template), name);
        if names.is_empty() {
            return self.notify(format!("{} is the only fitted column.", quote_text(name)));
        }
        names.sort_by_cached_key(|name| self.dataset.table().position(name));
        self.requested_option = Some(("columns", Some(self.dataset.format_column_list(&names))));
    }

    pub fn toggle_logarithm(&mut self, name: &str) {
        let names = toggle_name(self.dataset.list_log_columns(), name);
        let value = (!names.is_empty()).then(|| self.dataset.format_column_list(&names));
        self.requested_option = Some(("log", value));
    }

    /// The index in the projections of a fitted column of numbers.
    pub fn find_column_axis(&self, name: &str) -> Option<usize> {
        let mut entries = 0..self.dataset.plot_data.sample.column_count;
        entries.find(|&entry| self.dataset.template.get_entry_name(entry) == name)
    }
}
