//! How textbooks write each family. These are only the formulas' text: the densities come from the family.

use super::line::{format_datum, format_number, parenthesize};
use crate::family::FamilyKind;
use crate::mixture::ProductFamily;
use crate::numeric::Moments;

/// A product over more entries than this ends in an ellipsis.
pub const MAX_FACTOR_COUNT: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Normal,
    Poisson,
    Bernoulli,
    Categorical,
    Multinomial,
    /// A family that derives its own equations.
    Other,
}

impl Notation {
    pub fn from_entry(family: &ProductFamily, entry: usize) -> Self {
        let group = &family.spec.groups[family.locate_entry(entry).0];
        if group.layout.predictors.is_some() || group.layout.is_incomplete() {
            return Self::Other;
        }
        [
            (FamilyKind::Gaussian, Self::Normal),
            (FamilyKind::Lognormal, Self::Normal),
            (FamilyKind::Poisson, Self::Poisson),
            (FamilyKind::Bernoulli, Self::Bernoulli),
            (FamilyKind::Categorical, Self::Categorical),
            (FamilyKind::Multinomial, Self::Multinomial),
        ]
        .into_iter()
        .find(|(kind, _)| *kind == group.family)
        .map_or(Self::Other, |(_, notation)| notation)
    }

    /// The symbol for a component's mean, and the word for it.
    pub fn name_mean(self) -> (&'static str, &'static str) {
        match self {
            Self::Normal | Self::Other => ("μₖ", "mean"),
            Self::Poisson => ("λₖ", "rate"),
            Self::Bernoulli | Self::Categorical | Self::Multinomial => ("θₖ", "probability"),
        }
    }

    pub fn format_density(self, entry_count: usize) -> String {
        let product = if entry_count > 1 { "Π " } else { "" };
        match self {
            Self::Normal if entry_count == 1 => "N(y | μₖ, σ²ₖ)".to_owned(),
            Self::Normal => "N(y | μₖ, Σₖ)".to_owned(),
            Self::Poisson => format!("{product}λₖ^y e^-λₖ / y!"),
            Self::Bernoulli => format!("{product}θₖ^y (1-θₖ)^(1-y)"),
            Self::Categorical => "Π θₖ^y".to_owned(),
            Self::Multinomial => "n! Π θₖ^y / y!".to_owned(),
            Self::Other => "p(y | component k)".to_owned(),
        }
    }

    /// The density of `row` under `component`, with numbers in place of the symbols.
    pub fn substitute_density(self, row: &[f64], component: &Moments) -> String {
        let observed = row.iter().zip(&component.mean).filter(|(value, _)| !value.is_nan());
        let format_factor = |(&value, &mean): (&f64, &f64)| {
            let (y, parameter) = (format_datum(value), format_number(mean));
            match self {
                Self::Poisson => Some(format!("{parameter}^{y} e^-{parameter} / {y}!")),
                Self::Bernoulli if value == 0.0 => Some(format!("(1 - {parameter})")),
                Self::Bernoulli | Self::Categorical => (value > 0.0).then_some(parameter),
                _ => (value > 0.0).then(|| format!("{parameter}^{y}/{y}!")),
            }
        };
        let product = || join_truncated(observed.clone().filter_map(format_factor), " × ");
        match (self, row) {
            (Self::Other, _) => String::new(),
            (Self::Normal, [value]) => {
                let (mean, variance) = (
                    parenthesize(format_number(component.mean[0])),
                    format_number(component.covariance.get(0, 0)),
                );
                format!("exp(-({} - {mean})² / (2 × {variance})) / √(2π × {variance})", format_datum(*value))
            }
            (Self::Normal, _) => {
                let offsets = join_truncated(observed.map(|(value, mean)| format_number(value - mean)), ", ");
                format!("exp(-d'Σₖ^-1 d / 2) / √det(2πΣₖ), with d = y - μₖ = ({offsets})")
            }
            (Self::Multinomial, _) => {
                format!("{}! × {}", format_datum(observed.clone().map(|(value, _)| value).sum()), product())
            }
            _ => product(),
        }
    }
}

pub fn join_truncated(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items: Vec<String> = items.take(MAX_FACTOR_COUNT + 1).collect();
    items.get_mut(MAX_FACTOR_COUNT).into_iter().for_each(|item| *item = "...".to_owned());
    items.join(separator)
}
