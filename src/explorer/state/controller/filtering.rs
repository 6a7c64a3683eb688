//! Filtering the rows, fitting inside a group, and returning from either.

use std::sync::Arc;

use super::RunController;
use crate::error::{Result, UsageError};
use crate::explorer::state::filter::FilterChange;
use crate::explorer::state::options::OptionList;
use crate::explorer::state::request::Request;

/// The options that describe the outer mixture, and so do not apply inside one of its groups.
const OUTER_MODEL_OPTIONS: [&str; 7] = ["k", "covariance", "clusters", "fix", "names", "init", "starts"];
/// The default range of K, which must be given to override a bundled set's K.
const DEFAULT_K_RANGE: &str = "1-9";

impl RunController {
    /// The index of the selected component's group.
    pub fn get_selected_group(&self) -> Option<usize> {
        let component = self.display.selected_component?;
        match &self.config.merging {
            Some(merging) => merging.list_clusters().iter().position(|members| members.contains(&component)),
            None => Some(component),
        }
    }

    pub fn build_filter_request(&self, change: &FilterChange) -> Result<Request> {
        let options = match change {
            FilterChange::SetOption { name, value: Some(value) } => {
                self.build_refit_options().with_added(name, value)
            }
            FilterChange::SetOption { name, value: None } if self.dataset.request.options.contains(name) => {
                self.build_refit_options().without(&[name])
            }
            FilterChange::RemoveLast if self.dataset.request.options.has_filters() => {
                self.build_refit_options().without_last_filter()
            }
            FilterChange::EnterGroup => self.build_group_options()?,
            _ => return Err(UsageError::invalid_request("there is no filter to remove").into()),
        };
        self.dataset.request.with_options(options)
    }

    /// The options for other rows. A model that the criterion chose is chosen again, and the user's own is kept.
    fn build_refit_options(&self) -> OptionList {
        let origin = self.dataset.comparison_dataset();
        let is_chosen = self.awaits_selection
            || self.config.search_outcome().is_some_and(|outcome| outcome.options == origin.base_options());
        let options = if is_chosen {
            origin.base_options()
        } else {
            self.dataset.build_model_options(&self.config.model)
        };
        // Other rows have other groups.
        options.without(&["names"])
    }

    fn build_group_options(&self) -> Result<OptionList> {
        // Rows lists a group by this model, which lags the displayed one by an M-step during a run.
        let model = self.responsibility_model().or_else(|| self.displayed_model());
        let Some((group, model)) = self.get_selected_group().zip(model) else {
            return Err(UsageError::invalid_request("no group is selected").with_remedy("] selects one"));
        };
        let compact_model: serde_json::Value = serde_json::from_str(&model.to_json()).unwrap_or_default();
        let origin = self.dataset.comparison_dataset();
        let options = origin
            .base_options()
            .without(&OUTER_MODEL_OPTIONS)
            .with_optional("k", origin.table().sample.map(|_| DEFAULT_K_RANGE))
            .with_optional("algorithm", self.config.model.search_algorithm());
        Ok(options.with_added("within", format!("{}:{compact_model}", group + 1)))
    }

    /// The state to return to when the last of `request`'s filters is removed, if that is the current state.
    pub(super) fn capture_parent(&self, request: &Request) -> Option<Arc<super::Snapshot>> {
        let is_parent = request.options.clone().without_last_filter().list_filters()
            == self.dataset.request.options.list_filters();
        // A provisional model and a followed source's rows would be out of date by then.
        (is_parent && !self.awaits_selection && !request.follow).then(|| Arc::new(self.take_snapshot()))
    }

    /// Returns to the state before the last filter, as one undoable change. Returns false if that was not kept.
    pub fn restore_parent(&mut self) -> bool {
        let Some(parent) = self.parent.clone() else { return false };
        self.record_change();
        self.restore_snapshot(Arc::unwrap_or_clone(parent), "The last filter is removed. u restores it.");
        true
    }
}
