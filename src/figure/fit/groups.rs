//! A model as the groups that figures show: its clusters, or its components if none were merged.

use crate::mixture::Model;
use crate::text::format_percent;

/// The components of each group.
pub fn list_groups(model: &Model) -> Vec<Vec<usize>> {
    let list_singletons = || (0..model.mixture.k()).map(|component| vec![component]).collect();
    model.clusters().map_or_else(list_singletons, <[_]>::to_vec)
}

/// The number, any name and the weight of each group, then of the noise.
pub fn list_group_captions(model: &Model) -> Vec<String> {
    let format_caption = |(group, (short_name, weight)): (usize, (String, f64))| {
        let full_name = model.get_group_name(group).map(|name| format!("{} {name}", group + 1));
        format!("{} · {}", full_name.unwrap_or(short_name), format_percent(weight))
    };
    model
        .list_cluster_names()
        .into_iter()
        .zip(model.list_cluster_weights())
        .enumerate()
        .map(format_caption)
        .collect()
}

/// The probability of `entry` in each group: the mean over its components, by their weights.
pub fn list_group_probabilities(model: &Model, entry: usize) -> Vec<f64> {
    let average = |members: &Vec<usize>| {
        let components = members.iter().map(|&member| &model.components()[member]);
        let weights = components.clone().map(|component| component.weight.max(f64::MIN_POSITIVE));
        let total_weight: f64 = weights.clone().sum();
        components.zip(weights).map(|(component, weight)| weight / total_weight * component.mean[entry]).sum()
    };
    list_groups(model).iter().map(average).collect()
}
