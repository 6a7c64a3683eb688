//! A model's clusters: sets of components that together describe one group.

use super::model::Model;
use super::product::RowError;
use super::score::Scores;
use crate::data::Features;

impl Model {
    /// The components of each cluster, counted from 0, if any were merged.
    pub fn clusters(&self) -> Option<&[Vec<usize>]> {
        // A caller may have added or removed components since.
        self.clusters
            .as_deref()
            .filter(|clusters| clusters.iter().map(Vec::len).sum::<usize>() == self.mixture.k())
    }

    /// The index, from 0, of the cluster with the largest total responsibility for a row of `scores`. If no
    /// components were merged, each is a cluster. The noise's index follows the last cluster's.
    pub fn predict_cluster(&self, scores: &Scores, row: usize) -> usize {
        let Some(clusters) = self.clusters() else { return scores.component(row) };
        let responsibilities = scores.responsibilities(row);
        let totals = sum_by_cluster(clusters, responsibilities, self.mixture.k());
        totals
            .enumerate()
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .map_or(0, |best| best.0)
    }

    /// The same model with these clusters, which must hold each component once.
    #[doc(hidden)]
    pub fn with_clusters(mut self, clusters: Vec<Vec<usize>>) -> Self {
        self.clusters = (clusters.len() < self.mixture.k()).then_some(clusters);
        self
    }

    /// The number of clusters, without the noise.
    #[doc(hidden)]
    pub fn count_clusters(&self) -> usize {
        self.clusters().map_or(self.mixture.k(), <[_]>::len)
    }

    /// The number of clusters, with any noise as one more.
    #[doc(hidden)]
    pub fn count_classes(&self) -> usize {
        self.count_clusters() + usize::from(self.mixture.noise.is_some())
    }

    /// The cluster of a component, or of the noise after the last.
    #[doc(hidden)]
    pub fn find_cluster(&self, component: usize) -> usize {
        let find = |clusters: &[Vec<usize>]| {
            clusters.iter().take_while(|members| !members.contains(&component)).count()
        };
        self.clusters().map_or(component, find)
    }

    /// The component with the most weight in a cluster. The noise has none.
    #[doc(hidden)]
    pub fn find_largest_component(&self, cluster: usize) -> Option<usize> {
        let members = (0..self.mixture.k()).filter(|&component| self.find_cluster(component) == cluster);
        members.max_by(|&left, &right| {
            self.components()[left].weight.total_cmp(&self.components()[right].weight)
        })
    }

    /// The sums by cluster of a value for each component, then the value of any noise.
    #[doc(hidden)]
    pub fn sum_by_cluster(&self, values: &[f64]) -> Vec<f64> {
        let sum = |clusters| sum_by_cluster(clusters, values, self.mixture.k()).collect();
        self.clusters().map_or_else(|| values.to_vec(), sum)
    }

    /// The weight of each cluster, then of any noise.
    #[doc(hidden)]
    pub fn list_cluster_weights(&self) -> Vec<f64> {
        self.sum_by_cluster(&Vec::from_iter(self.mixture.weights()))
    }

    /// The number and any name of each cluster, then of any noise.
    #[doc(hidden)]
    pub fn list_cluster_names(&self) -> Vec<String> {
        (0..self.count_classes())
            .map(|cluster| self.add_group_name((cluster + 1).to_string(), cluster))
            .collect()
    }

    /// [`Self::score`], with the responsibilities of each cluster in place of its components'.
    pub(crate) fn score_clusters(
        &self,
        features: &[Features],
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<Scores, RowError> {
        let scores = self.score(features, rows)?;
        let Some(clusters) = self.clusters() else { return Ok(scores) };
        let k = self.mixture.k();
        Ok(scores.map_rows(k - clusters.len(), |values| sum_by_cluster(clusters, values, k)))
    }
}

/// Sums the first `k` of `values` by cluster, and passes on the rest.
fn sum_by_cluster<'a>(
    clusters: &'a [Vec<usize>],
    values: &'a [f64],
    k: usize,
) -> impl Iterator<Item = f64> + 'a {
    clusters
        .iter()
        .map(|members| members.iter().map(|&member| values[member]).sum())
        .chain(values[k..].iter().copied())
}
