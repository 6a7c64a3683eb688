//! Fraley and Raftery's (2007) conjugate prior for Gaussians, scaled to the data.
//!
//! Each mean is N(m, Σ/κ) with m the data's mean and κ = 0.01. Each covariance is inverse Wishart with
//! ν = d + 2 and scale Λ = var(data)/K^(2/d), or inverse gamma where the shape is diagonal. For the M-step
//! that is an extra scatter and an extra count for each component.

use super::parameters::GaussianParameters;
use crate::family::shape::{Shape, Sharing};
use crate::family::traits::Prior;
use crate::numeric::{CovarianceMatrix, Moments};

const SHRINKAGE: f64 = 0.01;

pub struct ConjugatePrior<'a> {
    center: &'a [f64],
    /// κ: the pseudo-observations at the centre.
    shrinkage: f64,
    /// Λ, or one component's part of it when all share a covariance.
    scatter: CovarianceMatrix,
    /// The pseudo-observations that have that scatter.
    count: f64,
}

impl<'a> ConjugatePrior<'a> {
    pub fn new(
        prior @ Prior { strength, overall, .. }: &'a Prior,
        shape: Shape,
        component_count: usize,
    ) -> Self {
        let (d, k) = (overall.mean.len() as f64, component_count as f64);
        let mut scatter = prior.estimate_covariance(shape.is_diagonal(overall.mean.len()));
        if prior.is_variational {
            return Self { center: &overall.mean, shrinkage: 1.0, scatter, count: d };
        }
        let degrees_of_freedom = d + 2.0;
        let count = if shape.is_round() {
            let mean_variance = scatter.variances().sum::<f64>() / d;
            scatter.entries_mut().fill(mean_variance / d);
            (degrees_of_freedom + 2.0) / d
        } else if scatter.is_diagonal() {
            degrees_of_freedom + 2.0
        } else {
            degrees_of_freedom + d + 1.0
        };
        let is_shared = !shape.letters().contains(&Sharing::Varying);
        let own_strength = strength / if is_shared { k } else { 1.0 };
        scatter.scale(own_strength / k.powf(2.0 / d));
        // The mean's own prior holds one more |Σ|^−½.
        let count = own_strength * count + strength.min(1.0);
        Self { center: &overall.mean, shrinkage: SHRINKAGE * strength, scatter, count }
    }

    /// The posterior mode of the mean.
    pub fn compute_mean(&self, sample: &Moments) -> Vec<f64> {
        let fraction = self.shrinkage / (sample.weight + self.shrinkage);
        sample.mean.iter().zip(self.center).map(|(mean, center)| mean + fraction * (center - mean)).collect()
    }

    /// Λ + κ(μ − m)(μ − m)ᵀ.
    fn compute_scatter(&self, mean: &[f64]) -> CovarianceMatrix {
        let difference: Vec<f64> = mean.iter().zip(self.center).map(|(mean, center)| mean - center).collect();
        let mut scatter = self.scatter.clone();
        scatter.add_outer_product(self.shrinkage, &difference);
        scatter
    }

    /// Adds the prior to a sample whose covariance is taken about its `mean`.
    pub fn add_pseudo_observations(&self, sample: &mut Moments) {
        let count = sample.weight + self.count;
        sample.covariance.scale(sample.weight / count);
        sample.covariance.add_scaled(count.recip(), &self.compute_scatter(&sample.mean));
        sample.weight = count;
    }

    pub fn compute_log_density(&self, GaussianParameters { mean, covariance }: &GaussianParameters) -> f64 {
        -0.5 * (self.count * covariance.log_determinant()
            + covariance.invert().trace_product(&self.compute_scatter(mean)))
    }
}
