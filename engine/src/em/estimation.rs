//! One component fitted to all of some rows, for starts, moves and the prior.

use std::sync::Arc;

use super::options::Assignment;
use super::precision::Precision;
use super::training_data::TrainingData;
use crate::data::Dataset;
use crate::error::Result;
use crate::family::{Constraints, Prior, Shape};
use crate::mixture::{MixtureParameters, ProductFamily, RowError};
use crate::numeric::Moments;
use crate::watch::Watch;

impl TrainingData {
    /// Prepares the rows that have a positive weight and something observed.
    pub fn new(dataset: &Dataset, family: Arc<ProductFamily>) -> std::result::Result<Self, RowError> {
        let data = Self::from_dataset(dataset, family)?;
        // A profile already holds the moments of measurements, which saves a pass over a large table.
        let is_known =
            data.family.all(|own| own.has_dispersion && own.scale.has_density()) || data.len() == 0;
        Ok(if is_known { data } else { data.with_own_overall(&Watch::default()).unwrap_or(data) })
    }

    /// The same rows, with `overall` fitted to them rather than to the whole table.
    pub fn with_own_overall(&self, watch: &Watch) -> Result<Self> {
        Ok(Self {
            overall: Arc::new(self.estimate_component(&self.overall, Shape::DIAGONAL, watch)?),
            ..self.clone()
        })
    }

    /// One component of a free `shape`, by a step of EM from `guess`, which fills in any missing cells.
    pub fn estimate_component(
        &self,
        guess: &MixtureParameters,
        shape: Shape,
        watch: &Watch,
    ) -> Result<MixtureParameters> {
        let get_constraints = |group: usize| Constraints {
            shape,
            profile: &self.profiles[group],
            prior: None,
            fixed_means: &[false],
            fixed_dispersions: &[false],
        };
        let mut guess = guess.clone().normalize_weights(1.0);
        // One inexact step from a distant guess would stop far short.
        if !self.family.all(|properties| properties.has_exact_m_step) {
            guess = self.family.create_from_moments(&guess, 0, &self.compute_point_moments(&guess));
        }
        let groups = || self.family.groups.iter().enumerate();
        guess.groups = groups()
            .map(|(index, group)| {
                group.family.project_parameters(&guess.groups[index], &[1.0], &get_constraints(index))
            })
            .collect();
        let statistics = self
            .without_labels()
            .run_e_step(&guess, shape, Assignment::Soft, Precision::Double, watch)?
            .statistics;
        let updated = groups().map(|(index, group)| {
            group.family.update_parameters(
                &statistics.groups[index],
                &guess.groups[index],
                &get_constraints(index),
            )
        });
        Ok(guess.with_groups(updated.collect()))
    }

    /// The means and variances of up to 2,048 rows, with one more row that has the variances of `guess`.
    fn compute_point_moments(&self, guess: &MixtureParameters) -> Moments {
        let guess = self.family.compute_moments(guess, 0);
        let d = guess.mean.len();
        let mut moments = Moments::from_variances(guess.mean.clone(), vec![0.0; d]).with_weight(0.0);
        for index in crate::numeric::sample_evenly(self.len(), 2048) {
            let point = crate::family::fill_missing(self.get_point(index), &moments.mean);
            moments.merge(&Moments::from_variances(point, vec![0.0; d]).with_weight(self.get_weight(index)));
        }
        moments.covariance.interpolate(&guess.covariance, (moments.weight + 1.0).recip());
        moments.with_weight(1.0)
    }

    /// The standard prior of each group, times `strength`.
    pub fn create_priors(
        &self,
        strength: f64,
        shape: Shape,
        is_variational: bool,
    ) -> Result<Arc<Vec<Prior>>> {
        let overall = self.estimate_component(&self.overall, shape, &Watch::default())?;
        let groups = self.family.groups.iter().zip(&overall.groups);
        let create_prior = |moments: Moments| Prior {
            strength,
            is_variational,
            overall: moments.with_weight(self.total_weight),
        };
        Ok(Arc::new(
            groups.map(|(group, own)| create_prior(group.family.compute_moments((own, 0)))).collect(),
        ))
    }
}
