//! The structure of a model: which family describes which columns.

use crate::data::{
    Features, NumberColumn, Predictors, SamplingUnit, Schema, join_point_masses, split_point_masses,
};
use crate::family::{FamilyKind, GroupLayout};

/// One group of columns. Groups are independent given the component.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupSpec {
    pub family: FamilyKind,
    pub layout: GroupLayout,
}

impl GroupSpec {
    /// Whether the family takes [`GroupLayout::log_columns`].
    pub fn can_take_logarithms(&self) -> bool {
        matches!(self.family, FamilyKind::Gaussian | FamilyKind::StudentT)
            && !self.layout.is_incomplete()
            && self.layout.predictors.is_none()
    }

    /// Describes the logarithms of the columns at these ascending indices. A Gaussian of all of them is the lognormal.
    pub fn set_log_columns(&mut self, indices: Vec<usize>) {
        if self.family == FamilyKind::Gaussian && indices.len() == self.layout.schema.columns().len() {
            (self.family, self.layout.log_columns) = (FamilyKind::Lognormal, Vec::new());
        } else {
            self.layout.log_columns = indices;
        }
    }

    pub fn list_log_columns(&self) -> Vec<String> {
        self.layout.log_columns.iter().map(|&index| self.layout.schema.columns()[index].clone()).collect()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelSpec {
    /// At least one.
    pub groups: Vec<GroupSpec>,
    /// What the mixing weights depend on. Their terms follow the groups in a list of features or of rows.
    pub covariates: Option<Predictors>,
    /// With a subject, its numbers are the last of a list of features.
    pub unit: SamplingUnit,
}

impl ModelSpec {
    /// The index of the group of point-mass indicators, if there is one.
    pub fn find_point_mass_group(&self) -> Option<usize> {
        self.groups.iter().position(|group| group.layout.has_point_masses)
    }

    /// The groups that are read from a table: all but the indicators of point masses, which come last.
    pub fn list_column_groups(&self) -> impl Iterator<Item = &GroupSpec> {
        self.groups.iter().filter(|group| !group.layout.has_point_masses)
    }

    /// Completes the features of [`Self::list_column_groups`] with any indicators.
    pub fn add_indicators(&self, features: &mut Vec<Features>) {
        if let Some(index) = self.find_point_mass_group() {
            let indicators = split_point_masses(&mut features[..index], &self.groups[index].layout.schema);
            features.insert(index, indicators);
        }
    }

    /// Whether a row has no value in a group's column. A point mass is a value, although the density skips it.
    pub fn is_missing(&self, features: &[Features], (group, column): (usize, usize), row: usize) -> bool {
        let mut indicators = self.groups.iter().zip(features).filter(|(own, _)| own.layout.has_point_masses);
        features[group].is_missing(column, row)
            && indicators.all(|(own, indicators)| {
                let name = &self.groups[group].layout.schema.columns()[column];
                let position = own.layout.schema.columns().iter().position(|other| other == name);
                position.is_none_or(|position| indicators.is_missing(position, row))
            })
    }

    /// The inverse of [`Self::add_indicators`].
    pub fn remove_indicators(&self, features: &mut Vec<Features>) {
        if let Some(index) = self.find_point_mass_group() {
            let indicators = features.remove(index);
            join_point_masses(features, &indicators);
        }
    }

    /// The names of the table's columns that the groups describe.
    pub fn list_columns(&self) -> Vec<String> {
        self.list_column_groups().flat_map(|group| group.layout.schema.columns()).cloned().collect()
    }

    /// The columns whose logarithms are described beside others' values, or by a Student-t.
    pub fn list_log_columns(&self) -> Vec<String> {
        self.groups.iter().flat_map(GroupSpec::list_log_columns).collect()
    }

    pub fn get_subjects<'a>(&self, features: &'a [Features]) -> Option<&'a NumberColumn> {
        self.unit.subject.as_ref().and(features.last()?.number_columns().first())
    }

    pub fn is_truncated(&self) -> bool {
        self.groups.iter().any(|group| group.layout.observation.truncation.is_some())
    }

    pub fn is_smoothed(&self) -> bool {
        self.groups.iter().any(|group| !group.layout.smoothing.is_empty())
    }

    pub fn list_schemas(&self) -> Vec<Schema> {
        self.list_column_groups().map(|group| group.layout.get_source_schema()).collect()
    }

    /// The predictors of a mixture of regressions, which has one group.
    pub fn get_predictors(&self) -> Option<&Predictors> {
        self.groups[0].layout.predictors.as_ref()
    }

    /// The names of the families, each once, as in `gaussian + poisson`.
    pub fn format_families(&self) -> String {
        let mut names: Vec<&str> = Vec::new();
        for name in self.list_column_groups().map(|group| group.family.name()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names.join(" + ")
    }
}
