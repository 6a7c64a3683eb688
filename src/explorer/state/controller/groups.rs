//! The displayed model's groups, each of which is one component or several merged ones.

use std::sync::Arc;

use super::RunController;
use crate::explorer::state::list::move_wrapping;
use crate::explorer::state::search::SearchOutcome;
use crate::mixture::Model;

/// The component that stands for `group` in a selection. The noise has none.
pub fn find_largest_component(model: &Model, group: usize) -> Option<usize> {
    let components = model.components();
    let members = (0..components.len()).filter(|&component| model.find_cluster(component) == group);
    members.max_by(|&left, &right| components[left].weight.total_cmp(&components[right].weight))
}

impl RunController {
    /// The search whose answer is displayed, until the run takes a step from it.
    pub fn get_displayed_outcome(&self) -> Option<&Arc<SearchOutcome>> {
        self.config
            .search_outcome()
            .filter(|_| self.player.current_frame().is_some_and(|frame| frame.run.iteration() == 0))
    }

    pub fn get_selected_group(&self, model: &Model) -> Option<usize> {
        self.display.selected_component.map(|component| model.find_cluster(component))
    }

    pub fn cycle_selected_group(&mut self, step: isize) {
        let Some(model) = self.displayed_model() else { return };
        // Index `count` stands for no selection.
        let count = model.count_clusters();
        let group = move_wrapping(self.get_selected_group(&model).unwrap_or(count), step, count + 1);
        self.display.selected_component = find_largest_component(&model, group);
    }
}
