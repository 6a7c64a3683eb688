//! The displayed model's groups, each of which is one component or several merged ones.

use std::sync::Arc;

use super::RunController;
use crate::explorer::state::list::move_wrapping;
use crate::explorer::state::search::SearchOutcome;

impl RunController {
    /// The search whose answer is displayed, until the run takes a step from it.
    pub fn get_displayed_outcome(&self) -> Option<&Arc<SearchOutcome>> {
        self.config
            .search_outcome()
            .filter(|_| self.player.current_frame().is_some_and(|frame| frame.run.iteration() == 0))
    }

    pub fn cycle_selected_group(&mut self, step: isize) {
        let Some(model) = self.displayed_model() else { return };
        // Index `count` stands for no selection.
        let count = model.count_clusters();
        let group = move_wrapping(self.get_selected_group().unwrap_or(count), step, count + 1);
        self.display.selected_component = model.find_largest_component(group);
    }
}
