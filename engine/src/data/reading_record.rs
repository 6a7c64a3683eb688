//! How the cells of the fitted columns were interpreted, so that `predict` interprets them the same way.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Which cells are missing, and in which units the others are. A model file holds it under `reading`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadingRecord {
    /// The codes of [`super::ReadOptions::na`], which apply to every column in place of the fill values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) na: Option<Vec<String>>,
    /// The range of each numeric column without its fill values. A fill value far outside it is missing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) ranges: BTreeMap<String, [f64; 2]>,
    /// Further values that are missing in one column, such as 99 among ratings.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) codes: BTreeMap<String, Vec<f64>>,
    /// The columns in which a censored cell, such as `<0.15`, is read as its limit.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) substituted: BTreeSet<String>,
    /// A sheet's percentages are fractions and 16-bit colour runs to 255, as in model files with no record.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) unscaled: bool,
}

impl ReadingRecord {
    /// The record for a model file that has none, given the lowest value that it expects in each column.
    pub fn from_lower_bounds(bounds: impl IntoIterator<Item = (String, f64)>) -> Self {
        let ranges = bounds.into_iter().map(|(name, lowest)| (name, [lowest, f64::MAX])).collect();
        Self { ranges, unscaled: true, ..Self::default() }
    }

    /// The record of these columns alone.
    pub fn restrict_to(mut self, names: &[String]) -> Self {
        self.ranges = names.iter().filter_map(|name| self.ranges.remove_entry(name)).collect();
        self.codes = names.iter().filter_map(|name| self.codes.remove_entry(name)).collect();
        self
    }
}
