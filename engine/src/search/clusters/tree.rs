//! The order in which components are merged, and how many of the merges the evidence supports.

use nalgebra::DMatrix;

use super::overlap::{MIN_CONTACT, Overlaps, is_spatial};
use crate::em::Run;
use crate::numeric::create_stream;
use crate::search::candidate::{Candidate, Criterion};
use crate::search::config::SearchConfig;
use crate::search::diagnostics::{ComponentDiagnostic, diagnose_components};
use crate::watch::Watch;

/// The components that earn this fraction of the criterion's gain over one component are groups. The rest only
/// correct their shapes.
const GROUP_GAIN_FRACTION: f64 = 0.9;
/// If only the last component completes this fraction, all are groups.
const ELBOW_GAIN_FRACTION: f64 = 0.95;

/// Surplus components are merged from this overlap, which is that of equal Gaussians 5 deviations apart...
const MIN_OVERLAP: f64 = 0.01;
/// ...and any are from this one, which is 2.3 deviations, where the valley between them has all but gone.
const STRONG_OVERLAP: f64 = 0.25;

/// This many components with no valley between them, and apart from all others, tile one flat group.
const MIN_TILE_COUNT: usize = 3;

/// One step of a [`MergeTree`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Merge {
    /// The first component of each of the two clusters, counted from 0.
    pub components: [usize; 2],
    /// The rows that the two confuse, as a fraction of the geometric mean of their sizes.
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
}

impl MergeTree {
    /// The tree of a run's components, renumbered by `order`. `candidates` are those that it was chosen from, if any.
    #[doc(hidden)]
    pub fn build(run: &Run, order: &[usize], candidates: &[Candidate], criterion: Criterion) -> Self {
        let (data, k) = (&run.solver().data, run.k());
        let sample = data.subsample(SearchConfig::get().search_rows, &mut create_stream(0, 8));
        let overlaps = Overlaps::measure(&sample, &run.get_parameters().select_components(order));
        let gains = GainCurve::new(run, candidates, criterion).filter(|_| is_spatial(&data.family));
        let has_surplus = gains
            .as_ref()
            .map_or(is_spatial(&data.family), |gains| gains.count_components(ELBOW_GAIN_FRACTION) < k);
        let group_count = gains.as_ref().map_or(k, |gains| gains.count_components(GROUP_GAIN_FRACTION));
        // The overlap that merges while there are more clusters than groups, and afterwards.
        let min_overlaps = match gains.is_some_and(|gains| gains.has_strong_last_component) {
            false if has_surplus && k > group_count + 1 => [MIN_OVERLAP, STRONG_OVERLAP],
            // A single surplus component is as often a small group.
            false if has_surplus => [STRONG_OVERLAP; 2],
            true if has_surplus && k >= 2 * group_count => [STRONG_OVERLAP; 2],
            _ => [f64::INFINITY; 2],
        };
        let tilings = if is_spatial(&data.family) { find_tilings(&overlaps) } else { vec![None; k] };

        let Overlaps { mut sizes, mut confused_rows, .. } = overlaps;
        let (mut tree, mut roots) = (Self::default(), Vec::from_iter(0..k));
        while roots.len() > 1 {
            // One cluster is never the answer: a single mode can hold real groups, such as heights by sex.
            let is_open = tree.supported_count == tree.merges.len() && roots.len() > 2;
            let min_overlap = min_overlaps[usize::from(roots.len() <= group_count)];
            let rate_pair = |[a, b]: [usize; 2]| {
                let overlap = confused_rows[(a, b)] / (sizes[a] * sizes[b]).sqrt();
                let is_supported =
                    overlap > min_overlap || (tilings[a].is_some() && tilings[a] == tilings[b]);
                (is_open && is_supported, Merge { components: [a, b], overlap })
            };
            let pairs =
                roots.iter().enumerate().flat_map(|(index, &b)| roots[..index].iter().map(move |&a| [a, b]));
            let best = pairs
                .map(rate_pair)
                .max_by(|left, right| left.0.cmp(&right.0).then(left.1.overlap.total_cmp(&right.1.overlap)));
            let Some((is_supported, merge @ Merge { components: [a, b], .. })) = best else { break };
            roots.retain(|&root| root != b);
            sizes[a] += sizes[b];
            for &root in &roots {
                confused_rows[(a, root)] += confused_rows[(b, root)];
                confused_rows[(root, a)] = confused_rows[(a, root)];
            }
            tree.merges.push(merge);
            tree.supported_count += usize::from(is_supported);
        }
        tree
    }

    /// The components of each cluster after the first `merge_count` merges, in ascending order.
    pub fn list_clusters(&self, merge_count: usize) -> Vec<Vec<usize>> {
        let mut clusters: Vec<Vec<usize>> =
            (0..=self.merges.len()).map(|component| vec![component]).collect();
        for &Merge { components: [a, b], .. } in self.merges.iter().take(merge_count) {
            let members = std::mem::take(&mut clusters[b]);
            clusters[a].extend(members);
            clusters[a].sort_unstable();
        }
        clusters.retain(|members| !members.is_empty());
        clusters
    }
}

/// The criterion's gain over one ordinary component, for each K up to the chosen one.
struct GainCurve {
    gains: Vec<(usize, f64)>,
    /// Whether the last component earns twice its penalty, as one that only corrects a shape seldom does.
    has_strong_last_component: bool,
}

impl GainCurve {
    /// `None` unless the candidates begin at so few components.
    fn new(run: &Run, candidates: &[Candidate], criterion: Criterion) -> Option<Self> {
        let (winner, k) = (candidates.first()?, run.k());
        let find_score = |k: usize| {
            let rivals =
                candidates.iter().filter(|own| own.k == k && own.sound && own.family == winner.family);
            rivals.map(|own| own.score(criterion)).reduce(f64::min)
        };
        // The gain of a point mass or an outlier dwarfs that of any group, and would make them all look slight.
        let diagnostics = diagnose_components(run, &Watch::default()).ok()?;
        let is_exceptional = |&index: &usize| {
            run.get_counts()[index] < SearchConfig::get().min_component_rows
                || diagnostics.iter().any(|own| matches!(*own, ComponentDiagnostic::PointMass { component, .. } if component == index))
        };
        let min_k = k.min(1 + (0..k).filter(is_exceptional).count());
        let (baseline, solver) = ((1..=min_k).rev().find_map(find_score)?, run.solver());
        let parameter_count = run.parameters().saturating_sub(solver.count_parameters(k.max(2) - 1));
        let penalty = parameter_count as f64 * criterion.get_penalty(solver.data.total_weight);
        Some(Self {
            gains: (min_k..=k).filter_map(|k| Some((k, baseline - find_score(k)?))).collect(),
            has_strong_last_component: find_score(k - 1)
                .is_some_and(|score| score - winner.score(criterion) > penalty),
        })
    }

    /// The least K that earns `fraction` of the whole gain.
    fn count_components(&self, fraction: f64) -> usize {
        let (k, total) = self.gains[self.gains.len() - 1];
        self.gains.iter().find(|(_, gain)| *gain >= fraction * total).map_or(k, |own| own.0)
    }
}

/// For each component that is a tile of a flat group, the first component of that group.
fn find_tilings(overlaps: &Overlaps) -> Vec<Option<usize>> {
    let sizes = &overlaps.sizes;
    let islands = label_connected(
        &overlaps
            .confused_rows
            .map_with_location(|a, b, rows| rows > MIN_CONTACT * (sizes[a] * sizes[b]).sqrt()),
    );
    let plateaus = label_connected(&overlaps.is_plateau);
    let is_tiling = |&island: &usize| {
        let mut members = (0..sizes.len()).filter(|&component| islands[component] == island);
        (MIN_TILE_COUNT..sizes.len()).contains(&members.clone().count())
            && members.all(|component| plateaus[component] == island)
    };
    islands.iter().map(|&island| Some(island).filter(is_tiling)).collect()
}

/// For each node of a graph, the first node of its connected component.
fn label_connected(adjacency: &DMatrix<bool>) -> Vec<usize> {
    let mut labels: Vec<usize> = (0..adjacency.nrows()).collect();
    for (a, b) in
        (0..adjacency.nrows()).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|&pair| adjacency[pair])
    {
        let (kept, replaced) = (labels[a].min(labels[b]), labels[a].max(labels[b]));
        labels.iter_mut().filter(|label| **label == replaced).for_each(|label| *label = kept);
    }
    labels
}
