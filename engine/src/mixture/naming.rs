//! A model's parts as users are shown them: their names, and which are worth the space.

use super::model::Model;
use crate::data::Schema;
use crate::family::Scale;
use crate::numeric::Moments;
use crate::text::{escape_controls, truncate_text};

const MAX_NAME_WIDTH: usize = 28;

impl Model {
    /// A component's number on screen: its cluster's, with a letter if the cluster has several, as in `2b`.
    #[doc(hidden)]
    pub fn format_component_number(&self, index: usize) -> String {
        let cluster = self.find_cluster(index);
        let members =
            self.clusters().and_then(|clusters| clusters.get(cluster)).filter(|members| members.len() > 1);
        match members.and_then(|members| members.iter().position(|&member| member == index)) {
            Some(position @ 0..26) => format!("{}{}", cluster + 1, char::from(b'a' + position as u8)),
            Some(position) => format!("{}.{}", cluster + 1, position + 1),
            None => (cluster + 1).to_string(),
        }
    }

    /// The name that the user gave a cluster, or else its known class.
    #[doc(hidden)]
    pub fn get_group_name(&self, cluster: usize) -> Option<&str> {
        let given = self.group_names[..self.group_names.len().min(self.count_clusters())].get(cluster);
        given
            .map(String::as_str)
            .filter(|name| !name.is_empty())
            .or_else(|| self.label(cluster).filter(|_| self.clusters().is_none()))
    }

    /// [`Self::format_component_number`], with any name of its cluster; or `noise`.
    #[doc(hidden)]
    pub fn component_name(&self, index: usize) -> String {
        self.add_group_name(self.format_component_number(index), self.find_cluster(index))
    }

    pub(super) fn add_group_name(&self, number: String, cluster: usize) -> String {
        match self.get_group_name(cluster) {
            _ if cluster == self.count_clusters() => "noise".to_owned(),
            Some(name) => format!("{number} {}", truncate_text(name, MAX_NAME_WIDTH)),
            None => number,
        }
    }

    /// [`Self::get_entry_name`], with spaces around the `=` of a level.
    #[doc(hidden)]
    pub fn get_entry_label(&self, entry: usize) -> String {
        let (group, own_entry) = self.product.locate_entry(entry);
        let Some((column, level)) = self.product.spec.groups[group].layout.schema.get_level(own_entry) else {
            return self.get_entry_name(entry);
        };
        Self::format_level(column, level)
    }

    /// `column = level`. It is never cut, since the level is what tells it from the column.
    #[doc(hidden)]
    pub fn format_level(column: &str, level: &str) -> String {
        escape_controls(&format!("{column} = {level}")).into_owned()
    }

    /// The centre and any spread of one entry, in the data's units: a mean and a standard deviation, or on a
    /// logarithmic scale a median and a geometric standard deviation. `moments` is from `list_moments`.
    #[doc(hidden)]
    pub fn summarize_entry(&self, moments: &Moments, entry: usize) -> (f64, Option<f64>) {
        let properties = self.product.groups[self.product.locate_entry(entry).0].properties;
        let to_data_units = |position| self.product.get_scale(entry).to_data_units(position);
        (
            to_data_units(moments.mean[entry]),
            properties.has_dispersion.then(|| to_data_units(moments.deviation(entry))),
        )
    }

    /// The family and any covariance type, as in `gaussian mixture, K=3, full covariance`.
    #[doc(hidden)]
    pub fn format_title(&self) -> String {
        let has_shape = self.product.any(|properties| properties.has_covariance_type);
        let shape = if has_shape { format!(", {} covariance", self.shape) } else { String::new() };
        format!("{}, K={}{shape}", self.format_kind(), self.mixture.k())
    }

    /// Such as `gaussian mixture` or `poisson regression mixture`.
    #[doc(hidden)]
    pub fn format_kind(&self) -> String {
        format!(
            "{} {}{}",
            self.product.spec.format_families(),
            if self.response().is_some() { "regression " } else { "" },
            if self.product.spec.unit.is_markov { "hidden Markov model" } else { "mixture" }
        )
    }

    /// The entries of a mean, without the first of two levels, which only mirrors the second, and
    /// without the last level of a point-mass indicator.
    #[doc(hidden)]
    pub fn list_free_entries(&self) -> Vec<usize> {
        let mut entries = Vec::new();
        for (group, spec) in self.product.groups.iter().zip(&self.product.spec.groups) {
            let is_categorical = matches!(spec.layout.schema, Schema::Categories { .. });
            for range in spec.layout.schema.list_entry_ranges() {
                let range = range.start..range.end - usize::from(spec.layout.has_point_masses);
                let skipped_count =
                    usize::from(is_categorical && range.len() == 2 && !spec.layout.has_point_masses);
                entries.extend(range.skip(skipped_count).map(|entry| entry + group.entries.start));
            }
        }
        entries
    }

    /// The number of free entries that are probabilities.
    #[doc(hidden)]
    pub fn count_probabilities(&self) -> usize {
        self.list_free_entries()
            .into_iter()
            .filter(|&entry| self.product.get_scale(entry) == Scale::Probability)
            .count()
    }

    /// The free entries, from the one whose means differ most against its variance.
    #[doc(hidden)]
    pub fn rank_entries(&self) -> Vec<usize> {
        let components = self.list_moments();
        let compute_contrast = |entry: usize| {
            let average = |get_value: &dyn Fn(&Moments) -> f64| {
                components.iter().map(|own| own.weight * get_value(own)).sum::<f64>()
            };
            let center = average(&|own| own.mean[entry]);
            let between = average(&|own| (own.mean[entry] - center).powi(2));
            between / (between + average(&|own| own.covariance.get(entry, entry))).max(f64::MIN_POSITIVE)
        };
        let mut ranked: Vec<(f64, usize)> =
            self.list_free_entries().into_iter().map(|entry| (compute_contrast(entry), entry)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, entry)| entry).collect()
    }

    /// The first `max_count` of [`Self::rank_entries`], in their own order.
    #[doc(hidden)]
    pub fn list_distinguishing_entries(&self, max_count: usize) -> Vec<usize> {
        let mut entries = self.rank_entries();
        entries.truncate(max_count);
        entries.sort_unstable();
        entries
    }
}
