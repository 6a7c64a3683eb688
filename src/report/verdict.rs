//! Whether the rows have groups, in the sentences that open the report and the explorer.

use crate::cluster::{MergeTree, Verdict};
use crate::search::Candidate;
use crate::text::{format_count, format_list};

/// More sets of overlapping clusters than this are counted instead of listed.
const MAX_LISTED_SETS: usize = 2;
const MAX_LISTED_CLUSTERS: usize = 6;

/// The verdict is on the default clusters of `tree`. They are named by number only if `shown_cluster_count` is their
/// count, since another cut numbers them differently. `candidates` are the models that were compared.
pub fn format_verdict(
    verdict: Verdict,
    tree: &MergeTree,
    shown_cluster_count: usize,
    candidates: &[Candidate],
) -> String {
    let (clusters, component_count) = (tree.list_clusters(tree.supported_count), tree.merges.len() + 1);
    match verdict {
        Verdict::Single => "Single: one component fits best, so there is no evidence of groups.".to_owned(),
        Verdict::Overlapping => format_overlapping(
            component_count,
            clusters.len(),
            candidates.iter().any(|candidate| candidate.k == 1),
        ),
        _ => format_separated(&clusters, &tree.list_separated_sets(), shown_cluster_count == clusters.len()),
    }
}

fn format_overlapping(component_count: usize, cluster_count: usize, has_single_candidate: bool) -> String {
    let finding = if has_single_candidate {
        format!("{component_count} components fit better than one, but no gap is evident")
    } else {
        format!("no gap is evident between the {component_count} components")
    };
    let subject = if cluster_count == 1 { "They form one group, which" } else { "This" };
    format!("Overlapping: {finding}. {subject} may be one population of another shape.")
}

/// `clusters` and `separated_sets` hold component indices, and each set is a union of clusters.
fn format_separated(
    clusters: &[Vec<usize>],
    separated_sets: &[Vec<usize>],
    are_clusters_shown: bool,
) -> String {
    let subject = format_count(clusters.len(), "group");
    let subject =
        if are_clusters_shown { format!("the {subject}") } else { format!("the default {subject}") };
    if separated_sets.len() == clusters.len() {
        return format!("Separated: there are gaps in the density between {subject}.");
    }
    let list_numbers = |set: &Vec<usize>| -> Vec<usize> {
        (1..=clusters.len()).filter(|number| set.contains(&clusters[number - 1][0])).collect()
    };
    let overlapping: Vec<Vec<usize>> =
        separated_sets.iter().map(list_numbers).filter(|numbers| numbers.len() > 1).collect();
    let detail = if are_clusters_shown && overlapping.len() <= MAX_LISTED_SETS {
        let format_set =
            |numbers: &Vec<usize>| format_list(numbers.iter().map(usize::to_string), MAX_LISTED_CLUSTERS);
        let lists: Vec<String> = overlapping.iter().map(format_set).collect();
        format!("No gap is evident between groups {}.", lists.join(", or between "))
    } else {
        "Within a set, the groups overlap.".to_owned()
    };
    format!(
        "Separated in part: gaps in the density divide {subject} into {} sets. {detail}",
        separated_sets.len()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_clusters_are_named_as_the_tables_number_them() {
        let (clusters, sets) = ([vec![0, 1], vec![2], vec![3]], [vec![0, 1, 3], vec![2]]);
        assert_eq!(
            format_separated(&clusters, &sets, true),
            "Separated in part: gaps in the density divide the 3 groups into 2 sets. \
             No gap is evident between groups 1 and 3."
        );
        assert!(format_separated(&clusters, &sets, false).ends_with("Within a set, the groups overlap."));
        assert!(format_separated(&clusters, &clusters, true).ends_with("between the 3 groups."));
    }

    #[test]
    fn one_component_is_called_worse_only_if_it_was_compared() {
        assert!(
            format_overlapping(3, 1, true)
                .contains("fit better than one, but no gap is evident. They form one")
        );
        assert!(!format_overlapping(3, 2, false).contains("better"));
    }
}
