//! A model's parts as users are shown them: their names, and which are worth the space.

use super::model::Model;
use crate::data::Schema;
use crate::family::Scale;
use crate::numeric::Moments;
use crate::text::truncate_text;

impl Model {
    /// A component's number, with its known class if it has one; or `noise`.
    #[doc(hidden)]
    pub fn component_name(&self, index: usize) -> String {
        match self.label(index) {
            _ if index == self.mixture.k() => "noise".to_owned(),
            Some(label) => format!("{} {}", index + 1, truncate_text(label, 16)),
            None => (index + 1).to_string(),
        }
    }

    /// [`Self::get_entry_name`], with a long column and a long level both shortened.
    #[doc(hidden)]
    pub fn get_entry_label(&self, entry: usize) -> String {
        let (group, own_entry) = self.product.locate_entry(entry);
        let Some((column, level)) = self.product.spec.groups[group].layout.schema.get_level(own_entry) else {
            return self.get_entry_name(entry);
        };
        Self::format_level(column, level)
    }

    /// `column = level`, in at most 29 cells.
    #[doc(hidden)]
    pub fn format_level(column: &str, level: &str) -> String {
        let level = truncate_text(level, 14);
        format!("{} = {level}", truncate_text(column, 26 - level.chars().count().min(14)))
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
            "{} {}mixture",
            self.product.spec.format_families(),
            if self.response().is_some() { "regression " } else { "" }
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
