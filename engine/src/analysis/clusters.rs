//! Which merges a fit's settings call for, and how stable the resulting groups are.

use super::fit::Fit;
use super::prepared::Analysis;
use crate::cluster::{MergeTree, assess_stability};
use crate::em::{Run, Stop};
use crate::error::Result;
use crate::mixture::Model;
use crate::search::SearchResult;
use crate::settings::Clusters;
use crate::watch::Watch;

impl Analysis {
    /// Whether `result` answers the question of how many groups there are.
    pub(super) fn has_chosen_k(&self, result: &SearchResult) -> bool {
        *self.space.ks.start() < self.space.max_k
            && !result.candidates.is_empty()
            && self.dataset.labels.is_none()
            && self.table.picture.is_none()
            && self.solver.family().spec.unit.is_row()
    }

    fn count_merges(&self, tree: &MergeTree) -> usize {
        match self.settings.clusters {
            Some(Clusters::Count(count)) => (tree.merges.len() + 1).saturating_sub(count),
            Some(Clusters::None) => 0,
            Some(Clusters::Auto) | None => tree.supported_count,
        }
    }

    /// `model` with its clusters, and the tree that they are cut from if K was chosen or merging was asked for.
    #[doc(hidden)]
    pub fn merge_components(
        &self,
        model: Model,
        result: &SearchResult,
        order: &[usize],
    ) -> (Model, Option<MergeTree>) {
        let clusters = self.settings.clusters;
        if let (None, Some(clusters)) = (clusters, self.settings.start.as_ref().and_then(Model::clusters)) {
            return (model.with_clusters(clusters.to_vec()), None);
        }
        if !self.has_chosen_k(result) && matches!(clusters, None | Some(Clusters::None)) {
            return (model, None);
        }
        let tree = MergeTree::build(
            &result.run.solver().data,
            &result.run.get_parameters().select_components(order),
        );
        (model.with_clusters(tree.list_clusters(self.count_merges(&tree))), Some(tree))
    }

    /// Adds the stability of the groups to a fit that the default search found.
    pub(super) fn add_stability(&self, run: &Run, fit: &mut Fit, watch: &Watch) -> Result<()> {
        let has_ended = fit.stop == Stop::Converged
            || (fit.stop == Stop::MaxIter && self.settings.max_iterations.is_none());
        let is_searched = self.settings.start.is_none() && self.settings.starts.is_none() && has_ended;
        if is_searched
            && fit.model.count_clusters() > 1
            && self.dataset.labels.is_none()
            && !run.solver().options.is_variational()
            && run.solver().family().spec.unit.is_row()
        {
            let mut clusters = vec![Vec::new(); fit.model.count_clusters()];
            for (index, component) in self.order_components(run).into_iter().enumerate() {
                clusters[fit.model.find_cluster(index)].push(component);
            }
            fit.stability =
                assess_stability(run, &clusters, &|tree| self.count_merges(tree), self.settings.seed, watch)?;
        }
        Ok(())
    }
}
