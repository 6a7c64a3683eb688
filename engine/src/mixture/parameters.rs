//! The parameters that EM works on, and the ways to recombine components that need no family.

use std::sync::Arc;

use super::chain::Chain;
use crate::data::UNKNOWN;
use crate::family::GroupParameters;

/// The most components that a mixture may have.
pub const MAX_COMPONENTS: usize = 1000;

/// Mixing weights and each group's parameters. Clones are cheap. One component on its own, such as the result
/// of a merge, is a mixture with K = 1.
#[derive(Debug, Clone, PartialEq)]
pub struct MixtureParameters {
    /// For each component, then for the noise.
    pub weights: Vec<f64>,
    pub groups: Vec<GroupParameters>,
    /// The box over which the noise is uniform, if there is noise.
    pub noise_ranges: Option<Arc<[[f64; 2]]>>,
    /// For each component, what covariates add to the log of its weight: an intercept, then slopes. Any that are
    /// absent are zero.
    pub log_odds: Vec<Vec<f64>>,
    /// The known class of each component, or `UNKNOWN`. Without it, the first components are the classes in order.
    pub classes: Option<Arc<[u32]>>,
    /// In a hidden Markov model, whose weights are then only the fractions of the rows. A new set of components has none.
    pub chain: Option<Arc<Chain>>,
}

impl MixtureParameters {
    pub fn new(weights: Vec<f64>, groups: Vec<GroupParameters>) -> Self {
        Self { weights, groups, noise_ranges: None, log_odds: Vec::new(), classes: None, chain: None }
    }

    /// The number of components, not counting the noise.
    pub fn k(&self) -> usize {
        self.weights.len() - usize::from(self.noise_ranges.is_some())
    }

    /// The code of a component's known class, which may be beyond the last class.
    pub fn get_class(&self, component: usize) -> u32 {
        match &self.classes {
            Some(classes) => classes.get(component).copied().unwrap_or(UNKNOWN),
            None if component < self.k() => component as u32,
            None => UNKNOWN,
        }
    }

    /// The same weights and noise with other components.
    pub fn with_groups(&self, groups: Vec<GroupParameters>) -> Self {
        Self {
            weights: self.weights.clone(),
            groups,
            noise_ranges: self.noise_ranges.clone(),
            log_odds: self.log_odds.clone(),
            classes: self.classes.clone(),
            chain: self.chain.clone(),
        }
    }

    /// The log odds of the listed components, or none if the mixture has none.
    pub(super) fn select_log_odds(&self, indices: &[usize]) -> Vec<Vec<f64>> {
        let indices = indices.iter().filter(|_| !self.log_odds.is_empty());
        indices.map(|&index| self.log_odds.get(index).cloned().unwrap_or_default()).collect()
    }

    /// The listed components and the noise, with their weights as they are.
    pub fn select_components(&self, indices: &[usize]) -> Self {
        let weights =
            indices.iter().map(|&index| self.weights[index]).chain(self.weights.get(self.k()).copied());
        Self {
            weights: weights.collect(),
            log_odds: self.select_log_odds(indices),
            chain: self
                .chain
                .as_ref()
                .filter(|_| !indices.is_empty())
                .map(|chain| Arc::new(chain.select_states(indices))),
            classes: self
                .classes
                .as_ref()
                .map(|_| indices.iter().map(|&index| self.get_class(index)).collect()),
            ..self.with_groups(self.groups.iter().map(|group| group.select(indices)).collect())
        }
    }

    /// One component alone, with a weight of 1.
    pub fn extract_component(&self, index: usize) -> Self {
        self.select_components(&[index]).without_noise().normalize_weights(1.0)
    }

    pub fn without_noise(mut self) -> Self {
        self.weights.truncate(self.k());
        Self { noise_ranges: None, ..self }
    }

    /// These components, then those of `others`, then this mixture's noise.
    pub fn concatenate(&self, others: &[Self]) -> Self {
        let join = |(index, group): (usize, &GroupParameters)| {
            group.concatenate(others.iter().map(|other| &other.groups[index]))
        };
        let mut joined = self.with_groups(self.groups.iter().enumerate().map(join).collect());
        (joined.classes, joined.chain) = (None, None);
        joined
            .weights
            .splice(self.k()..self.k(), others.iter().flat_map(|other| &other.weights[..other.k()]).copied());
        let mut start = self.k();
        for other in others {
            if !other.log_odds.is_empty() {
                joined.log_odds.resize(start, Vec::new());
                joined.log_odds.extend_from_slice(&other.log_odds);
            }
            start += other.k();
        }
        joined
    }

    /// The mixture with the component at `index` replaced by the first of `replacement`, and the rest of those last.
    pub fn replace_component(&self, index: usize, replacement: Self) -> Self {
        let (k, added_count) = (self.k(), replacement.k());
        let order: Vec<usize> =
            (0..k).map(|own| if own == index { k } else { own }).chain(k + 1..k + added_count).collect();
        let chain = self.chain.clone().filter(|_| added_count == 1);
        Self { chain, ..self.concatenate(&[replacement]).select_components(&order) }
    }

    /// The mixture without one component, whose weight the others share in proportion.
    pub fn remove_component(&self, index: usize) -> Self {
        self.select_components(&(0..self.k()).filter(|&own| own != index).collect::<Vec<_>>())
            .normalize_weights(1.0)
    }

    /// For sequences that are cut at arbitrary rows, whose first states are like any others.
    pub fn with_stationary_start(&self) -> Self {
        Self {
            chain: self.chain.as_ref().map(|chain| Arc::new(chain.with_initial(&self.weights))),
            ..self.clone()
        }
    }

    /// Rescales the weights so that they add up to `total`. Weights that are all zero become equal.
    pub fn normalize_weights(mut self, total: f64) -> Self {
        let (sum, count) = (self.weights.iter().sum::<f64>(), self.weights.len() as f64);
        self.weights
            .iter_mut()
            .for_each(|weight| *weight = total * if sum > 0.0 { *weight / sum } else { 1.0 / count });
        self
    }
}
