//! Everything about a run but its start, and the M-step. Every variant of EM but hard assignment lives here.

use std::borrow::Cow;
use std::sync::Arc;

use super::options::{Algorithm, EmOptions, Part};
use super::stopping::Stopping;
use super::training_data::TrainingData;
use super::variational::{self, VariationalPosterior};
use crate::family::{Constraints, Shape};
use crate::mixture::{Chain, MixtureParameters, MixtureStatistics, ProductFamily};

/// The mixing weight that a new noise component starts with.
const INITIAL_NOISE_WEIGHT: f64 = 0.05;

#[derive(Clone)]
pub struct EmSolver {
    pub data: Arc<TrainingData>,
    pub options: EmOptions,
    pub stopping: Stopping,
}

/// The parameters part of the way through an M-step.
#[derive(Debug, Clone)]
pub struct Stage {
    /// The blocks that this stage updated.
    pub parts: &'static [Part],
    pub parameters: MixtureParameters,
}

impl EmSolver {
    pub fn with_data(&self, data: TrainingData) -> Self {
        Self { data: Arc::new(data), ..self.clone() }
    }

    pub fn with_shape(&self, shape: Shape) -> Self {
        Self { options: EmOptions { shape, ..self.options.clone() }, ..self.clone() }
    }

    pub fn with_stopping(&self, stopping: Stopping) -> Self {
        Self { stopping, ..self.clone() }
    }

    pub fn family(&self) -> &ProductFamily {
        &self.data.family
    }

    /// Whether components have no covariances off the diagonal.
    pub fn is_diagonal(&self) -> bool {
        self.options.shape().is_diagonal(self.family().get_covariance_dimension().max(1))
    }

    /// See [`Shape::count_axes`].
    pub fn count_axes(&self) -> usize {
        self.options.shape().count_axes(self.family().get_covariance_dimension().max(1))
    }

    /// Whether a covariance is stored as columns² numbers.
    pub fn is_dense(&self) -> bool {
        self.options.shape().is_dense(self.family().get_covariance_dimension().max(1))
    }

    /// About how many nanoseconds one core needs for an iteration with `k` components.
    pub fn estimate_iteration_cost(&self, k: usize) -> f64 {
        let cost = self.data.estimate_cost(k, self.options.shape());
        cost.per_iteration + self.data.len() as f64 * cost.per_row
    }

    pub fn count_parameters(&self, k: usize) -> usize {
        self.options.count_parameters(self.family(), k)
    }

    /// The gain in log L that BIC asks of the last of `k` components.
    pub fn compute_component_penalty(&self, k: usize) -> f64 {
        let parameter_count = self.count_parameters(k).saturating_sub(self.count_parameters(k - 1));
        parameter_count as f64 / 2.0 * self.data.count_observations().ln()
    }

    /// False if labels or fixed parameters tie components to their indices.
    pub fn has_exchangeable_components(&self) -> bool {
        !self.data.has_labels() && self.options.fixed.is_empty()
    }

    /// The stages of one M-step, of which the last is its result. Only ECM has more than one.
    pub(super) fn list_stages(
        &self,
        statistics: &MixtureStatistics,
        current: &MixtureParameters,
    ) -> Vec<Stage> {
        let create_stage =
            |statistics| vec![Stage { parts: Part::ALL, parameters: self.run_m_step(statistics, current) }];
        match self.options.algorithm {
            Algorithm::Ecm => {
                let mut stages: Vec<Stage> = Vec::new();
                for parts in [&[Part::Weight], &[Part::Covariance], &[Part::Mean]] {
                    if parts[0] != Part::Covariance
                        || self.family().any(|properties| properties.has_dispersion)
                    {
                        let previous = stages.last().map_or(current, |stage| &stage.parameters);
                        stages.push(Stage {
                            parts,
                            parameters: self.update_parts(statistics, previous, parts),
                        });
                    }
                }
                stages
            }
            Algorithm::Gem => create_stage(&self.damp_statistics(statistics, current, 1.0)),
            _ => create_stage(statistics),
        }
    }

    /// The parameters that maximise Q, and the prior if there is one.
    pub fn run_m_step(
        &self,
        statistics: &MixtureStatistics,
        current: &MixtureParameters,
    ) -> MixtureParameters {
        self.update_parts(statistics, current, Part::ALL)
    }

    fn update_parts(
        &self,
        statistics: &MixtureStatistics,
        current: &MixtureParameters,
        parts: &[Part],
    ) -> MixtureParameters {
        let list_fixed = |part| {
            (0..current.k())
                .map(|index| !parts.contains(&part) || self.options.fixed.holds(part, index))
                .collect()
        };
        let (fixed_means, fixed_dispersions): (Vec<bool>, Vec<bool>) =
            (list_fixed(Part::Mean), list_fixed(Part::Covariance));
        let groups = self.family().groups.iter().enumerate().map(|(index, group)| {
            let constraints = Constraints {
                fixed_means: &fixed_means,
                fixed_dispersions: &fixed_dispersions,
                ..self.get_constraints(index)
            };
            group.family.update_parameters(&statistics.groups[index], &current.groups[index], &constraints)
        });
        let mut next = current.with_groups(groups.collect());
        if parts.contains(&Part::Weight) {
            let MixtureStatistics { counts, unit_counts, .. } = statistics;
            self.update_weights(
                if unit_counts.len() == counts.len() { unit_counts } else { counts },
                &mut next.weights,
            );
            if unit_counts.len() > counts.len() {
                next.chain = Some(Arc::new(Chain::from_counts(unit_counts.clone(), counts.len())));
            }
            if let Some((gating, system)) = self.family().gating.as_ref().zip(statistics.gating.as_ref()) {
                gating.update_parameters(system, &mut next);
            }
        }
        next
    }

    /// Gives the free weights what the fixed ones leave, in proportion to the expected counts.
    fn update_weights(&self, counts: &[f64], weights: &mut [f64]) {
        if self.options.is_variational() {
            return variational::update_weights(counts, weights);
        }
        let list_free = || (0..counts.len()).filter(|&index| !self.options.is_weight_fixed(index));
        let fixed_total: f64 = (0..counts.len())
            .filter(|&index| self.options.is_weight_fixed(index))
            .map(|index| weights[index])
            .sum();
        let free_count: f64 = list_free().map(|index| counts[index]).sum();
        for index in list_free().filter(|_| free_count > 0.0) {
            weights[index] = (1.0 - fixed_total).max(0.0) * counts[index] / free_count;
        }
    }

    /// The statistics with `multiple` times as many pseudo-observations, which `current` fits best. The M-step
    /// then goes about 1 / (1 + `multiple`) of the way, and still cannot lower Q.
    pub(super) fn damp_statistics(
        &self,
        statistics: &MixtureStatistics,
        current: &MixtureParameters,
        multiple: f64,
    ) -> MixtureStatistics {
        let counts: Vec<f64> = current.weights.iter().map(|weight| weight * self.data.total_weight).collect();
        let mut damped = statistics.clone();
        damped.gating.iter_mut().for_each(|system| system.step_fraction /= 1.0 + multiple);
        damped.counts.iter_mut().zip(&counts).for_each(|(count, added)| *count += multiple * added);
        for ((group, statistics), current) in
            self.family().groups.iter().zip(&mut damped.groups).zip(&current.groups)
        {
            group.family.damp_statistics(statistics, current, multiple, &counts);
        }
        damped
    }

    /// The parameters nearest to `start` that the options allow.
    pub fn project_parameters(&self, start: &MixtureParameters) -> MixtureParameters {
        let mut start = if self.options.has_noise { start.clone() } else { start.clone().without_noise() };
        if self.options.has_noise && start.noise_ranges.is_none() {
            start.weights.push(
                start.weights.iter().sum::<f64>() * INITIAL_NOISE_WEIGHT / (1.0 - INITIAL_NOISE_WEIGHT),
            );
            start.noise_ranges = Some(
                self.data
                    .profiles
                    .iter()
                    .flat_map(|profile| &profile.columns)
                    .map(|column| column.range)
                    .collect(),
            );
        }
        if self.options.algorithm == Algorithm::KMeans {
            start.weights.fill(0.0);
        }
        if (start.weights.iter().sum::<f64>() - 1.0).abs() > 1e-12 {
            start = start.normalize_weights(1.0);
        }
        self.family().complete_chain(&mut start);
        let groups = self.family().groups.iter().enumerate();
        start.with_groups(
            groups
                .map(|(index, group)| {
                    group.family.project_parameters(
                        &start.groups[index],
                        &start.weights,
                        &self.get_constraints(index),
                    )
                })
                .collect(),
        )
    }

    fn get_constraints(&self, group: usize) -> Constraints<'_> {
        let prior = self.options.priors.as_ref().map(|priors| &priors[group]);
        Constraints {
            shape: self.options.shape(),
            profile: &self.data.profiles[group],
            prior,
            fixed_means: &[],
            fixed_dispersions: &[],
        }
    }

    fn get_posterior<'a>(&'a self, parameters: &'a MixtureParameters) -> Option<VariationalPosterior<'a>> {
        self.options.is_variational().then(|| {
            VariationalPosterior::new(self.family(), parameters, self.data.total_weight, self.is_diagonal())
        })
    }

    /// The mixture whose densities give the responsibilities: `parameters` themselves, except in variational Bayes.
    pub fn to_e_step_parameters<'a>(&self, parameters: &'a MixtureParameters) -> Cow<'a, MixtureParameters> {
        self.get_posterior(parameters)
            .map_or(Cow::Borrowed(parameters), |posterior| Cow::Owned(posterior.to_expected_parameters()))
    }

    /// The log of the prior's density, up to a constant; zero without a prior. In variational Bayes, −KL(posterior ‖ prior).
    pub fn compute_log_prior(&self, parameters: &MixtureParameters) -> f64 {
        if let Some((posterior, priors)) = self.get_posterior(parameters).zip(self.options.priors.as_ref()) {
            return -posterior.compute_divergence(&priors[0]);
        }
        let priors = self.options.priors.iter().flat_map(|priors| priors.iter());
        let groups = self.family().groups.iter().zip(&parameters.groups).zip(priors);
        groups.fold(0.0, |sum, ((group, own), prior)| {
            sum + group.family.compute_log_prior(own, self.options.shape(), prior)
        })
    }
}
