//! Undo and redo.

use std::sync::Arc;

use super::{RunController, Snapshot};
use crate::explorer::state::parameters::estimate_size_bytes;

/// The memory that the undo history may hold in tables and parameters that are no longer displayed.
const MAX_HISTORY_BYTES: usize = 256 << 20;

impl RunController {
    /// Call before any change that the user makes to the run or the data.
    pub(super) fn record_change(&mut self) {
        self.awaits_selection = false;
        if self.merges_undo_entries {
            return;
        }
        let mut previous_id = self.dataset.id;
        let estimate_cost = |snapshot: &Snapshot| {
            let (dataset, start) = (&snapshot.dataset, snapshot.config.explicit_start.as_ref());
            let is_shared = std::mem::replace(&mut previous_id, dataset.id) == dataset.id;
            let table_bytes =
                if is_shared { 0 } else { 8 * dataset.table().rows() * dataset.table().columns().len() };
            let frame_bytes = snapshot.player.as_ref().map_or(0, |player| player.size_bytes());
            table_bytes
                + frame_bytes
                + start.map_or(0, |start| estimate_size_bytes(dataset.family(), start.mixture.k()))
        };
        self.history.push(self.take_snapshot(), MAX_HISTORY_BYTES, estimate_cost);
    }

    pub fn undo(&mut self) {
        match self.history.undo(self.take_snapshot()) {
            Some(snapshot) => self.restore_snapshot(snapshot, "Undone. U redoes it."),
            None => self.notify("There is nothing to undo."),
        }
    }

    pub fn redo(&mut self) {
        match self.history.redo(self.take_snapshot()) {
            Some(snapshot) => self.restore_snapshot(snapshot, "Redone."),
            None => self.notify("There is nothing to redo."),
        }
    }

    pub(super) fn take_snapshot(&self) -> Snapshot {
        let (dataset, config) = (self.dataset.clone(), self.config.clone());
        Snapshot {
            dataset,
            config,
            display: self.display,
            player: self.player.take_snapshot(),
            parent: self.parent.clone(),
        }
    }

    pub(super) fn restore_snapshot(&mut self, mut snapshot: Snapshot, notice: &str) {
        // A followed source has grown since, and its earlier rows must not be shown as current.
        if self.dataset.request.follow && !Arc::ptr_eq(&snapshot.dataset, &self.dataset) {
            (snapshot.dataset, snapshot.player) = (self.dataset.clone(), None);
            snapshot.config.detach_from_search();
        }
        self.set_dataset(snapshot.dataset);
        self.parent = snapshot.parent;
        (self.config, self.display, self.awaits_selection) = (snapshot.config, snapshot.display, false);
        match snapshot.player {
            Some(player) => {
                self.player.restore_snapshot(player);
                self.discard_stale_state();
            }
            None => self.restart_run(),
        }
        self.notify(notice);
    }
}
