//! Variational Bayes for Gaussian mixtures (Attias, 2000; Bishop, 2006, section 10.2).
//!
//! The priors are π ~ Dirichlet(1/K), Λₖ ~ Wishart(S⁻¹, d) and μₖ ~ N(m, Λₖ⁻¹), where m and S are the data's mean
//! and covariance. Ordinary parameters determine the whole posterior: a weight is E[πₖ], which gives the count
//! Nₖ; a mean is E[μₖ]; and a covariance is E[Λₖ]⁻¹. The E-step is then EM's with other mixing weights, and the
//! ELBO is its objective less KL(posterior ‖ prior). A diagonal covariance is d such models of one column.

use std::f64::consts::LN_2;

use statrs::function::gamma::{digamma, ln_gamma};

use crate::family::Prior;
use crate::mixture::{MixtureParameters, ProductFamily};

/// A component with fewer expected rows than this has faded to its prior.
pub const MIN_ACTIVE_ROWS: f64 = 0.5;

pub struct VariationalPosterior<'a> {
    family: &'a ProductFamily,
    parameters: &'a MixtureParameters,
    /// Nₖ, the expected rows that each component's posterior has seen.
    counts: Vec<f64>,
    dimension: usize,
    /// The size of each Wishart: `dimension`, or 1 for a diagonal covariance.
    wishart_size: usize,
}

/// The components that have not faded, given the `weights` of a fit to `row_count` rows.
pub fn list_active_components(weights: &[f64], row_count: f64) -> Vec<usize> {
    let counts = list_counts(weights, row_count);
    (0..weights.len()).filter(|&index| counts[index] >= MIN_ACTIVE_ROWS).collect()
}

/// The inverse of [`update_weights`].
fn list_counts(weights: &[f64], row_count: f64) -> Vec<f64> {
    let concentration = (weights.len() as f64).recip();
    weights.iter().map(|weight| (weight * (row_count + 1.0) - concentration).max(0.0)).collect()
}

/// Sets the weights to E[πₖ] for these expected counts.
pub fn update_weights(counts: &[f64], weights: &mut [f64]) {
    let (concentration, total) = ((counts.len() as f64).recip(), counts.iter().sum::<f64>() + 1.0);
    weights.iter_mut().zip(counts).for_each(|(weight, count)| *weight = (concentration + count) / total);
}

impl<'a> VariationalPosterior<'a> {
    pub fn new(
        family: &'a ProductFamily,
        parameters: &'a MixtureParameters,
        total_weight: f64,
        is_diagonal: bool,
    ) -> Self {
        let dimension = family.count_entries();
        Self {
            family,
            parameters,
            counts: list_counts(&parameters.weights, total_weight),
            dimension,
            wishart_size: if is_diagonal { 1 } else { dimension },
        }
    }

    fn get_concentration(&self) -> f64 {
        (self.counts.len() as f64).recip()
    }

    /// E[ln πₖ] for each component.
    fn list_expected_log_weights(&self) -> impl Iterator<Item = f64> {
        let total = digamma(self.counts.iter().sum::<f64>() + 1.0);
        self.counts.iter().map(move |count| digamma(self.get_concentration() + count) - total)
    }

    /// Σ f((ν − i) / 2) over the rows i of every Wishart, as in the multivariate gamma and digamma functions.
    fn sum_over_rows(&self, degrees_of_freedom: f64, function: fn(f64) -> f64) -> f64 {
        let sum: f64 =
            (0..self.wishart_size).map(|row| function((degrees_of_freedom - row as f64) / 2.0)).sum();
        sum * (self.dimension / self.wishart_size) as f64
    }

    /// The parameters whose weight × density is exp E[ln πₖ N(x | μₖ, Λₖ⁻¹)]. The weights add up to less than 1.
    pub fn to_expected_parameters(&self) -> MixtureParameters {
        let d = self.dimension as f64;
        let compute_weight = |(log_weight, count): (f64, &f64)| {
            let log_determinant_gap = self.sum_over_rows(d + count, digamma) + d * (LN_2 - (d + count).ln());
            (log_weight + 0.5 * (log_determinant_gap - d / (1.0 + count))).exp()
        };
        let weights = self.list_expected_log_weights().zip(&self.counts).map(compute_weight).collect();
        MixtureParameters { weights, ..self.parameters.clone() }
    }

    /// KL(q(π, μ, Λ) ‖ prior), with all constants.
    pub fn compute_divergence(&self, prior: &Prior) -> f64 {
        let (d, concentration) = (self.dimension as f64, self.get_concentration());
        let prior_scatter = prior.estimate_covariance(self.wishart_size == 1);
        let prior_log_determinant = prior_scatter.log_determinant();
        let mut divergence = ln_gamma(self.counts.iter().sum::<f64>() + 1.0);
        for (index, (log_weight, &count)) in self.list_expected_log_weights().zip(&self.counts).enumerate() {
            divergence += ln_gamma(concentration) - ln_gamma(concentration + count) + count * log_weight;

            let (moments, degrees_of_freedom) =
                (self.family.compute_moments(self.parameters, index), d + count);
            let mut scatter = prior_scatter.clone();
            scatter.add_outer_product(1.0, &moments.subtract_from_mean(&prior.overall.mean));
            let trace = moments.covariance.invert().trace_product(&scatter);
            let log_determinant = moments.covariance.log_determinant() + d * degrees_of_freedom.ln();
            divergence += 0.5 * d * ((1.0 + count).recip() - 1.0 + count.ln_1p());
            divergence +=
                0.5 * (d * (log_determinant - prior_log_determinant) + trace - degrees_of_freedom * d);
            divergence += self.sum_over_rows(d, ln_gamma) - self.sum_over_rows(degrees_of_freedom, ln_gamma)
                + 0.5 * count * self.sum_over_rows(degrees_of_freedom, digamma);
        }
        divergence
    }
}
