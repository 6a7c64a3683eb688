//! The order in which components are merged, where the merging stops, and what the remaining valleys say.

use std::collections::BTreeMap;

use super::sample::{ComponentSample, has_only_scales};
use super::valley::{Cluster, Valley};
use crate::choice::declare_choice;
use crate::em::TrainingData;
use crate::family::Scale;
use crate::mixture::MixtureParameters;
use crate::numeric::map_parallel;
use crate::search::SearchConfig;

declare_choice! {
    /// What the rows say about groups.
    Verdict, "verdict" {
        /// Gaps in the density part the clusters, or some of them from the rest.
        Separated = "separated",
        /// Several components fit better than one, but no gap is evident, so this may be one population of another shape.
        Overlapping = "overlapping",
        /// One component is best.
        Single = "single",
    }
}

/// One step of a [`MergeTree`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Merge {
    /// The first component of each of the two clusters, counted from 0.
    pub components: [usize; 2],
    /// The least density between the two, over the lower of their peaks: 1 if there is no valley, and 0 for an empty one.
    pub overlap: f64,
}

/// The merges that lead from K components to one cluster.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MergeTree {
    /// The K − 1 merges, in order.
    pub merges: Vec<Merge>,
    /// How many of them, from the first, are made by default.
    pub supported_count: usize,
    /// Each pair of the default clusters that no gap parts, by their first components.
    ungapped_pairs: Vec<[usize; 2]>,
}

impl MergeTree {
    /// Merges the two clusters with the shallowest valley, again and again, and tests each merged cluster afresh.
    #[doc(hidden)]
    pub fn build(data: &TrainingData, parameters: &MixtureParameters) -> Self {
        let (config, sample) = (SearchConfig::get(), ComponentSample::new(data, parameters));
        let mut clusters: BTreeMap<usize, Cluster> =
            map_parallel(&sample.members, |points| Cluster::new(&sample, points))
                .into_iter()
                .enumerate()
                .collect();
        let total_weight: f64 = clusters.values().map(|cluster| cluster.weight).sum();
        // Latent classes and regressions overlap by design.
        let is_spatial = !data.is_text
            && has_only_scales(&data.family, |scale| {
                matches!(scale, Scale::Linear | Scale::Logarithmic | Scale::Count)
            });
        let (mut tree, mut valleys) = (Self::default(), BTreeMap::<[usize; 2], Valley>::new());
        while clusters.len() > 1 {
            let pairs = clusters.keys().flat_map(|&b| clusters.range(..b).map(move |(&a, _)| [a, b]));
            let measure =
                |pair: [usize; 2]| (pair, Valley::measure(&sample, pair.map(|index| &clusters[&index])));
            let measured = map_parallel(pairs.filter(|pair| !valleys.contains_key(pair)), measure);
            valleys.extend(measured);

            let is_open = tree.supported_count == tree.merges.len();
            let is_supported = |pair: &[usize; 2], valley: &Valley| {
                // One mode can hold real groups, such as heights by sex, so the last large division stays.
                let [a, b] = pair.map(|index| clusters[&index].weight / total_weight);
                let is_last_division =
                    a.min(b) > config.minor_fraction && a + b > 1.0 - config.minor_fraction;
                is_open && is_spatial && valley.depth < config.min_valley_depth && !is_last_division
            };
            let ranked = valleys.iter().map(|(pair, valley)| {
                (!is_supported(pair, valley), valley.depth.max(0.0), valley.distance, *pair)
            });
            let Some((is_unsupported, _, _, pair @ [a, b])) =
                ranked.reduce(|best, next| if next < best { next } else { best })
            else {
                break;
            };
            if is_open && is_unsupported {
                let ungapped = valleys.iter().filter(|(_, valley)| valley.depth < config.min_gap_depth);
                tree.ungapped_pairs = ungapped.map(|(pair, _)| *pair).collect();
            }
            tree.merges.push(Merge { components: pair, overlap: valleys[&pair].ratio });
            tree.supported_count += usize::from(!is_unsupported);
            valleys.retain(|other, _| !other.contains(&a) && !other.contains(&b));
            if let Some((removed, kept)) = clusters.remove(&b).zip(clusters.get_mut(&a)) {
                kept.merge(removed);
            }
        }
        tree
    }

    /// The components of each cluster after the first `merge_count` merges, in ascending order.
    pub fn list_clusters(&self, merge_count: usize) -> Vec<Vec<usize>> {
        self.connect_components(self.merges.iter().take(merge_count).map(|merge| merge.components))
    }

    /// The sets of components that gaps in the density part from each other.
    pub fn list_separated_sets(&self) -> Vec<Vec<usize>> {
        let supported = self.merges[..self.supported_count].iter().map(|merge| merge.components);
        self.connect_components(supported.chain(self.ungapped_pairs.iter().copied()))
    }

    /// The verdict on the default clusters, for a model that was chosen over one component.
    pub fn get_verdict(&self) -> Verdict {
        match self.list_separated_sets().len() {
            _ if self.merges.is_empty() => Verdict::Single,
            1 => Verdict::Overlapping,
            _ => Verdict::Separated,
        }
    }

    /// The connected components of the graph with these edges.
    fn connect_components(&self, edges: impl Iterator<Item = [usize; 2]>) -> Vec<Vec<usize>> {
        let mut roots = Vec::from_iter(0..=self.merges.len());
        for [a, b] in edges {
            let (kept, replaced) = (roots[a].min(roots[b]), roots[a].max(roots[b]));
            roots.iter_mut().filter(|root| **root == replaced).for_each(|root| *root = kept);
        }
        let mut sets = vec![Vec::new(); roots.len()];
        roots.into_iter().enumerate().for_each(|(component, root)| sets[root].push(component));
        sets.retain(|members| !members.is_empty());
        sets
    }
}

/// Whether a gap in the density parts `component` from every other.
pub fn is_isolated(data: &TrainingData, parameters: &MixtureParameters, component: usize) -> bool {
    let sample = ComponentSample::new(data, parameters);
    let cluster = Cluster::new(&sample, &sample.members[component]);
    let mut others =
        sample.members.iter().enumerate().filter(|(index, points)| *index != component && !points.is_empty());
    others.all(|(_, points)| {
        Valley::measure(&sample, [&cluster, &Cluster::new(&sample, points)]).depth
            >= SearchConfig::get().min_gap_depth
    })
}
