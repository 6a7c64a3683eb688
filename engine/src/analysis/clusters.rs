//! Which merges a fit's settings call for, and how stable the resulting groups are.

use super::fit::Fit;
use super::prepared::Analysis;
use super::settings::Clusters;
use crate::em::{Run, Stop};
use crate::error::Result;
use crate::mixture::Model;
use crate::search::{MergeTree, SearchResult, assess_stability};
use crate::watch::Watch;

impl Analysis {
    /// `model` with its clusters, and the tree that they are cut from unless no merging was asked for.
    #[doc(hidden)]
    pub fn merge_components(
        &self,
        model: Model,
        result: &SearchResult,
        order: &[usize],
    ) -> (Model, Option<MergeTree>) {
        if let (None, Some(clusters)) =
            (self.settings.clusters, self.settings.start.as_ref().and_then(Model::clusters))
        {
            return (model.with_clusters(clusters.to_vec()), None);
        }
        let is_k_chosen = *self.space.ks.start() < self.space.max_k && !result.candidates.is_empty();
        let is_default = is_k_chosen && self.dataset.labels.is_none() && self.table.picture.is_none();
        let (k, clusters) = (model.mixture.k(), self.settings.clusters);
        let clusters = clusters.unwrap_or(if is_default { Clusters::Auto } else { Clusters::None });
        if clusters == Clusters::None || k < 2 || (clusters == Clusters::Auto && k < 3) {
            return (model, None);
        }
        let tree = MergeTree::build(&result.run, order, &result.candidates, self.space.criterion);
        let merge_count = if let Clusters::Count(count) = clusters {
            k.saturating_sub(count)
        } else {
            tree.supported_count
        };
        (model.with_clusters(tree.list_clusters(merge_count)), Some(tree))
    }

    /// Adds the stability of the groups to a fit that the default search found.
    pub(super) fn add_stability(&self, run: &Run, fit: &mut Fit, watch: &Watch) -> Result<()> {
        let is_searched =
            self.settings.start.is_none() && self.settings.starts.is_none() && fit.stop == Stop::Converged;
        if is_searched
            && fit.model.count_clusters() > 1
            && self.dataset.labels.is_none()
            && !run.solver().options.is_variational()
        {
            let order = self.order_components(run);
            let find_cluster =
                |component| fit.model.find_cluster(order.iter().take_while(|&&own| own != component).count());
            let clusters: Vec<usize> = (0..run.get_parameters().weights.len()).map(find_cluster).collect();
            fit.stability = assess_stability(run, &clusters, self.settings.seed, watch)?;
        }
        Ok(())
    }
}
