//! The keys that describe a model. They are all that reading needs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::{Observation, Predictors, ReadingRecord, Schema, Subject};
use crate::family::{DEGREES_OF_FREEDOM, FamilyKind, GroupLayout, Keys, check_range};
use crate::mixture::GroupSpec;

/// A change that an earlier reader would misread raises this.
pub const LATEST_FORMAT: u64 = 3;

/// The `family` of a model of several groups.
pub const MIXED_FAMILY: &str = "mixed";

#[derive(Serialize, Deserialize)]
pub struct ModelKeys {
    pub format: u64,
    /// The only group, or else the name `mixed` and all the columns.
    #[serde(flatten)]
    pub group: GroupKeys,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupKeys>,
    /// With these, each component has `log_odds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariates: Option<Predictors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<Subject>,
    /// With `transitions`, in a hidden Markov model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transitions: Option<Vec<Vec<f64>>>,
    /// Each has `weight`, any `label`, and the keys of its family, or `groups` with those of each.
    pub components: Vec<Keys>,
    /// The component numbers, from 1, of each cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<Vec<Vec<usize>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_weight: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_range: Option<Vec<[f64; 2]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<ReadingRecord>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct GroupKeys {
    pub family: String,
    /// The covariance type of the whole model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance: Option<String>,
    pub columns: Vec<String>,
    /// In a regression, whose `columns` are the terms of `predictors` and then this.
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    predictors: Option<Predictors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    levels: Option<Vec<Vec<String>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vocabulary: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trials: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed_df: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    period: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    point_masses: bool,
    /// The columns whose parameters are those of their logarithms.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    log: Vec<String>,
    #[serde(flatten)]
    observation: Observation,
}

impl GroupKeys {
    pub fn from_spec(spec @ GroupSpec { family, layout }: &GroupSpec) -> Self {
        let mut keys = Self {
            response: layout.get_response().map(str::to_owned),
            predictors: layout.predictors.clone(),
            trials: layout.trials,
            fixed_df: layout.df,
            period: layout.period,
            point_masses: layout.has_point_masses,
            log: spec.list_log_columns(),
            observation: layout.observation.clone(),
            ..Self::new(family.name(), layout.schema.columns())
        };
        match &layout.schema {
            Schema::Numbers { .. } => {}
            Schema::Categories { levels, .. } => keys.levels = Some(levels.clone()),
            Schema::Documents { vocabulary, .. } => keys.vocabulary = Some(vocabulary.to_vec()),
        }
        keys
    }

    pub fn new(family: &str, columns: &[String]) -> Self {
        Self { family: family.to_owned(), columns: columns.to_vec(), ..Self::default() }
    }

    pub fn to_spec(&self) -> Result<GroupSpec, String> {
        let family: FamilyKind =
            self.family.parse().map_err(|error: crate::error::Error| error.to_string())?;
        check_distinct(&self.columns, "columns")?;
        if self.response.is_some() || self.predictors.is_some() {
            let (response, predictors) = self
                .response
                .as_ref()
                .zip(self.predictors.as_ref())
                .ok_or("a regression needs both response and predictors")?;
            predictors.validate()?;
            let expected =
                predictors.list_terms().into_iter().map(|term| term.name).chain([response.clone()]);
            if !expected.eq(self.columns.iter().cloned()) || self.vocabulary.is_some() {
                return Err(
                    "its columns must be the terms of its predictors, and then its response".to_owned()
                );
            }
        }
        let columns = self.columns.clone();
        let schema = match (&self.levels, &self.vocabulary) {
            (Some(levels), _)
                if family.get_column_kind() == crate::data::Kind::Categories
                    && levels.len() == columns.len() =>
            {
                levels.iter().try_for_each(|levels| check_distinct(levels, "levels"))?;
                Schema::Categories { columns, levels: levels.clone() }
            }
            (_, Some(vocabulary)) if columns.len() == 1 => {
                check_distinct(vocabulary, "words")?;
                Schema::Documents { column: columns[0].clone(), vocabulary: Arc::new(vocabulary.clone()) }
            }
            (_, Some(_)) => return Err("a vocabulary needs exactly one column".to_owned()),
            _ => Schema::Numbers { columns },
        };
        let Observation { censoring, truncation, .. } = self.observation;
        if [censoring, truncation].into_iter().flatten().any(|limits| !limits.is_valid()) {
            return Err("its censor or truncate needs a low below its high".to_owned());
        }
        check_range(self.fixed_df.as_slice(), "fixed_df", DEGREES_OF_FREEDOM[0]..=DEGREES_OF_FREEDOM[1])
            .and(check_range(self.period.as_slice(), "period", 1e-9..=1e15))
            .map_err(|fault| format!("it {fault}"))?;
        if self.trials > Some(1 << 40) {
            return Err("its trials are too many".to_owned());
        }
        let log_columns: Vec<usize> =
            (0..self.columns.len()).filter(|&index| self.log.contains(&self.columns[index])).collect();
        if log_columns.len() < self.log.len() {
            return Err("its log must name some of its columns, each once".to_owned());
        }
        Ok(GroupSpec {
            family,
            layout: GroupLayout {
                predictors: self.predictors.clone(),
                trials: self.trials,
                df: self.fixed_df,
                period: self.period,
                has_point_masses: self.point_masses,
                log_columns,
                observation: self.observation.clone(),
                ..GroupLayout::new(schema)
            },
        })
    }
}

pub fn check_distinct(names: &[String], description: &str) -> Result<(), String> {
    let mut seen = std::collections::HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(format!("its {description} have {} twice", crate::text::quote_text(name))),
        None if names.is_empty() => Err(format!("its list of {description} is empty")),
        None => Ok(()),
    }
}
