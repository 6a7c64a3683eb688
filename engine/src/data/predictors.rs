//! Columns that a model is conditional on: a regression's predictors, or the covariates of the mixing weights.
//!
//! A *term* is one column of the design matrix: a power of a numeric column, or the indicator of a level after the first.

use std::hash::BuildHasher;
use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::dataset::{CategoryColumn, Features, NumberColumn, Schema, UNKNOWN};

/// A Newton step solves a system of this size for each component.
pub const MAX_TERMS: usize = 200;

/// One column of the table, with the moments of its terms over the fitted rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predictor {
    pub name: String,
    /// Empty for a numeric column. The first is the reference level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The highest power of a numeric column.
    #[serde(default = "get_default_degree", skip_serializing_if = "is_default_degree")]
    pub degree: usize,
    #[serde(rename = "mean")]
    pub means: Vec<f64>,
    #[serde(rename = "sd")]
    pub deviations: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predictors(pub Vec<Predictor>);

#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// The column's name, `column^2` or `column=level`.
    pub name: String,
    pub mean: f64,
    pub deviation: f64,
}

impl Term {
    /// Whether the moments are those of zeros and ones.
    pub fn is_indicator(&self) -> bool {
        (self.mean * (1.0 - self.mean) / self.deviation.powi(2) - 1.0).abs() < 1e-6
    }
}

fn get_default_degree() -> usize {
    1
}

fn is_default_degree(degree: &usize) -> bool {
    *degree == get_default_degree()
}

impl Predictor {
    pub fn count_terms(&self) -> usize {
        self.levels.len().checked_sub(1).unwrap_or(self.degree)
    }

    fn list_term_names(&self) -> Vec<String> {
        match &self.levels[..] {
            [] => (1..=self.degree)
                .map(|power| if power == 1 { self.name.clone() } else { format!("{}^{power}", self.name) })
                .collect(),
            [_, others @ ..] => others.iter().map(|level| format!("{}={level}", self.name)).collect(),
        }
    }

    pub(super) fn to_schema(&self) -> Schema {
        let columns = vec![self.name.clone()];
        if self.levels.is_empty() {
            Schema::Numbers { columns }
        } else {
            Schema::Categories { columns, levels: vec![self.levels.clone()] }
        }
    }

    /// The terms of this column's `features`, with NaN for a missing cell.
    pub(super) fn encode_terms(&self, features: &Features) -> Vec<NumberColumn> {
        let Features::Categories(columns) = features else {
            let base = &features.number_columns()[0];
            let create_power = |(power, name): (i32, String)| {
                NumberColumn::new(
                    &name,
                    Arc::new(base.values.iter().map(|value| value.powi(power)).collect()),
                )
            };
            return [base.clone()]
                .into_iter()
                .chain((1..).zip(self.list_term_names()).skip(1).map(create_power))
                .collect();
        };
        let create_indicator = |(level, name): (u32, String)| {
            let encode = |&code: &u32| if code == UNKNOWN { f64::NAN } else { f64::from(code == level) };
            NumberColumn::new(&name, Arc::new(columns[0].codes.iter().map(encode).collect()))
        };
        (1..).zip(self.list_term_names()).map(create_indicator).collect()
    }

    fn sample_column(&self, row_count: usize, seed: u64) -> Features {
        let seed = foldhash::fast::FixedState::default().hash_one((seed, &self.name));
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let rows = 0..row_count;
        if self.levels.is_empty() {
            let term = Term { name: self.name.clone(), mean: self.means[0], deviation: self.deviations[0] };
            let is_indicator = term.is_indicator();
            let sample_value = |_| match is_indicator {
                true => f64::from(rng.random::<f64>() < term.mean),
                false => term.mean + term.deviation * rng.sample::<f64, _>(StandardNormal),
            };
            return Features::from_numbers(
                std::slice::from_ref(&self.name),
                vec![rows.map(sample_value).collect()],
            );
        }
        let sample_code = |_| {
            let mut remainder = rng.random::<f64>();
            let index = self.means.iter().position(|fraction| {
                remainder -= fraction;
                remainder < 0.0
            });
            index.map_or(0, |index| index as u32 + 1)
        };
        let codes = Arc::new(rows.map(sample_code).collect());
        Features::Categories(vec![CategoryColumn {
            name: self.name.clone(),
            levels: self.levels.clone(),
            codes,
        }])
    }
}

impl Predictors {
    pub fn list_names(&self) -> Vec<String> {
        self.0.iter().map(|predictor| predictor.name.clone()).collect()
    }

    pub fn list_terms(&self) -> Vec<Term> {
        let terms = self.0.iter().flat_map(|predictor| {
            let moments = predictor.means.iter().zip(&predictor.deviations);
            predictor.list_term_names().into_iter().zip(moments)
        });
        terms.map(|(name, (&mean, &deviation))| Term { name, mean, deviation }).collect()
    }

    /// For each term, the index of its column's first term if it is a power of a numeric column, and that power.
    pub fn list_powers(&self) -> Vec<Option<(usize, i32)>> {
        let mut powers = Vec::new();
        for predictor in &self.0 {
            let first = powers.len();
            powers.extend(
                (1..=predictor.count_terms() as i32)
                    .map(|power| predictor.levels.is_empty().then_some((first, power))),
            );
        }
        powers
    }

    pub fn has_polynomials(&self) -> bool {
        self.0.iter().any(|predictor| predictor.degree > 1)
    }

    /// Why the predictors of a model file are unusable.
    pub fn validate(&self) -> Result<(), String> {
        let is_valid = |predictor: &Predictor| {
            let term_count = predictor.count_terms();
            [predictor.means.len(), predictor.deviations.len()] == [term_count.max(1); 2]
                && term_count > 0
                && predictor.means.iter().all(|mean| mean.abs() <= 1e140)
                && predictor.deviations.iter().all(|deviation| (1e-140..=1e140).contains(deviation))
        };
        if let Some(invalid) = self.0.iter().find(|predictor| !is_valid(predictor)) {
            let name = crate::text::quote_text(&invalid.name);
            return Err(format!("its column {name} needs a mean and a positive sd for each of its terms"));
        }
        if !(1..=MAX_TERMS).contains(&self.list_terms().len()) {
            return Err(format!("its predictors and covariates each need from 1 to {MAX_TERMS} terms"));
        }
        Ok(())
    }

    /// Independent draws with the fitted rows' moments. A column's draws depend only on `seed` and its name, so
    /// one that is both a predictor and a covariate has the same values in both roles.
    pub fn sample_terms(&self, row_count: usize, seed: u64) -> Vec<NumberColumn> {
        self.0.iter().flat_map(|own| own.encode_terms(&own.sample_column(row_count, seed))).collect()
    }

    /// The table's columns for the first of `terms`, which have no missing cell.
    pub fn decode_terms(&self, mut terms: &[NumberColumn]) -> Vec<Features> {
        let decode_column = |predictor: &Predictor| {
            let own;
            (own, terms) = terms.split_at(predictor.means.len());
            if predictor.levels.is_empty() {
                return Features::Numbers(own[..1].to_vec());
            }
            let find_code = |row: usize| (1..).zip(own).find(|(_, term)| term.values[row] == 1.0);
            let codes = (0..own[0].values.len()).map(|row| find_code(row).map_or(0, |(code, _)| code));
            let (name, levels) = (predictor.name.clone(), predictor.levels.clone());
            Features::Categories(vec![CategoryColumn { name, levels, codes: Arc::new(codes.collect()) }])
        };
        self.0.iter().map(decode_column).collect()
    }
}
