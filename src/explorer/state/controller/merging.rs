//! Merging the displayed run's components into clusters, one step of the tree at a time.

use std::sync::Arc;

use super::RunController;
use crate::cluster::MergeTree;
use crate::explorer::state::search::Merging;
use crate::mixture::{MixtureParameters, Model};
use crate::text::format_count;

impl RunController {
    /// A model of the displayed run, with its clusters.
    pub fn create_clustered_model(&self, mixture: &MixtureParameters) -> Model {
        let model = self.create_model(mixture);
        match &self.config.merging {
            Some(merging) => model.with_clusters(merging.list_clusters()),
            None => model,
        }
    }

    /// Makes or undoes `step` merges. The first call for a run only starts the job that builds its tree.
    pub(super) fn change_merge_count(&mut self, step: isize) {
        let Some(merging) = self.config.merging.clone() else { return self.request_merge_tree(step) };
        let (merges, old_count) = (&merging.tree.merges, merging.merge_count);
        let merge_count = old_count.saturating_add_signed(step).min(merges.len());
        let change = if merge_count == old_count {
            if step > 0 { "Nothing is left to merge" } else { "Nothing is merged" }.to_owned()
        } else {
            self.record_change();
            let merge = merges[merge_count.min(old_count)];
            let groups = merging.tree.list_clusters(merge_count.min(old_count));
            let [first, second] = merge.components.map(|component| {
                1 + groups.iter().take_while(|members| !members.contains(&component)).count()
            });
            let verb = if step > 0 { "Merged" } else { "Unmerged" };
            format!("{verb} groups {first} and {second}, which overlap by {:.2}", merge.overlap)
        };
        self.notify(format!("{change}: {}.", format_count(merges.len() + 1 - merge_count, "group")));
        self.config.merging = Some(Merging { merge_count, is_edited: true, ..merging });
    }

    fn request_merge_tree(&mut self, step: isize) {
        let Some(run) = self.player.current_frame().map(|frame| frame.run.clone()) else { return };
        if run.k() < 2 {
            return self.notify("One component has nothing to merge with.");
        }
        self.player.set_playing(false);
        let job = self.jobs.spawn(move |_| Ok(MergeTree::build(&run.solver().data, run.get_parameters())));
        self.pending_merge = Some((step, job));
    }

    pub(super) fn poll_merge_tree(&mut self) {
        let Some(result) = self.pending_merge.as_ref().and_then(|(_, job)| job.take_result()) else { return };
        if let (Ok(tree), Some((step, _))) = (result, self.pending_merge.take()) {
            self.config.merging = Some(Merging { tree: Arc::new(tree), merge_count: 0, is_edited: false });
            self.change_merge_count(step);
        }
    }
}
