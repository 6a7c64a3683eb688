//! Why EM works: it is coordinate ascent on the ELBO, F(q, θ) = Q(q, θ) + H(q) = log L(θ) − KL(q ‖ posterior at θ)
//! (Neal and Hinton, 1998). The E-step makes KL zero, and the M-step raises Q.

use super::options::Assignment;
use super::solver::EmSolver;
use crate::data::Units;
use crate::error::Result;
use crate::mixture::{Decoding, MixtureDensities, MixtureParameters};
use crate::numeric::{NEGLIGIBLE_LOG_RATIO, Posterior, try_map_parallel};
use crate::watch::Watch;

/// The terms of Jensen's bound at some parameters θ, for the responsibilities q of one E-step.
///
/// With a prior, its log-density is part of `q`, `f` and `target` alike.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bound {
    /// The expected complete-data log-likelihood, with the component as the latent variable.
    pub q: f64,
    /// The entropy of the responsibilities; zero under hard assignment.
    pub h: f64,
    /// Q + H.
    pub f: f64,
    /// `target` − F, which is never negative.
    pub kl: f64,
    /// What F bounds: log L, with the known labels and the prior if there are any.
    pub target: f64,
}

impl EmSolver {
    /// `result[i][j]` has the terms at `thetas[j]` for the E-step at `sources[i]`. It is one pass, which
    /// evaluates each mixture once. All must have the same K.
    pub fn compute_bounds(
        &self,
        sources: &[&MixtureParameters],
        thetas: &[&MixtureParameters],
        watch: &Watch,
    ) -> Result<Vec<Vec<Bound>>> {
        if let Some(units) = &self.data.units {
            return sources
                .iter()
                .map(|source| self.compute_unit_bounds(units, source, thetas, watch))
                .collect();
        }
        let (data, width, stride) = (&self.data, sources[0].weights.len(), sources.len() + 1);
        let mixtures: Vec<_> =
            sources.iter().chain(thetas).map(|own| self.to_e_step_parameters(own)).collect();
        let densities: Vec<_> = mixtures.iter().map(|own| MixtureDensities::new(&data.family, own)).collect();
        // For each mixture: Σ r ln(π f) under each source's responsibilities r, then its own objective.
        let sum_chunk = |indices| {
            let mut evaluators: Vec<_> =
                densities.iter().map(|own| own.create_evaluator(&data.rows)).collect();
            let mut responsibilities: Vec<Posterior> =
                sources.iter().map(|_| Posterior::new(width)).collect();
            let (mut joint, mut sums) = (Posterior::new(width), vec![0.0; densities.len() * stride]);
            data.for_each_block(indices, watch, |block, range, weights| {
                let padded_len = block.padded_len();
                for (number, (evaluator, sums)) in
                    evaluators.iter_mut().zip(sums.chunks_mut(stride)).enumerate()
                {
                    evaluator.write_log_densities(block, &mut joint.buffers);
                    let constant = evaluator.sum_shared_terms(weights, padded_len);
                    if let Some(own) = responsibilities.get_mut(number) {
                        own.buffers.clone_from(&joint.buffers);
                        data.apply_assignment(
                            own,
                            sources[0],
                            self.options.algorithm.get_assignment(),
                            range.clone(),
                            padded_len,
                        );
                        sums[stride - 1] +=
                            constant + own.normalize(weights, padded_len, NEGLIGIBLE_LOG_RATIO);
                        sums[number] += constant + own.compute_expectation(&joint.buffers, padded_len);
                        continue;
                    }
                    for (sum, own) in sums.iter_mut().zip(&responsibilities) {
                        *sum += constant + own.compute_expectation(&joint.buffers, padded_len);
                    }
                    data.apply_assignment(
                        &mut joint,
                        sources[0],
                        Assignment::Soft,
                        range.clone(),
                        padded_len,
                    );
                    sums[stride - 1] += constant + joint.normalize(weights, padded_len, NEGLIGIBLE_LOG_RATIO);
                }
            })?;
            Ok(sums)
        };
        let add =
            |low: Vec<f64>, high: Vec<f64>| low.iter().zip(high).map(|(low, high)| low + high).collect();
        let sums = data.reduce_chunks(width * densities.len(), self.options.shape(), &sum_chunk, &add)?;
        let (source_sums, theta_sums) = sums.split_at(sources.len() * stride);
        let log_priors: Vec<f64> = thetas.iter().map(|theta| self.compute_log_prior(theta)).collect();
        let list_bounds = |(source, own): (usize, &[f64])| {
            // An E-step leaves F equal to its objective, so H is the objective less Q.
            let h = own[stride - 1] - own[source];
            let create_bound = |(sums, log_prior): (&[f64], &f64)| {
                let (q, target) = (sums[source] + log_prior, sums[stride - 1] + log_prior);
                Bound { q, h, f: q + h, kl: target - q - h, target }
            };
            theta_sums.chunks(stride).zip(&log_priors).map(create_bound).collect()
        };
        Ok(source_sums.chunks(stride).enumerate().map(list_bounds).collect())
    }

    /// The same for rows in units, whose latent variable is a subject's component or a whole path.
    fn compute_unit_bounds(
        &self,
        units: &Units,
        source: &MixtureParameters,
        thetas: &[&MixtureParameters],
        watch: &Watch,
    ) -> Result<Vec<Bound>> {
        let (data, k) = (&self.data, source.k());
        let decoding = if self.options.algorithm.get_assignment() == Assignment::Hard {
            Decoding::Likeliest
        } else {
            Decoding::Smoothed
        };
        let complete = |parameters: &MixtureParameters| {
            let mut parameters = parameters.clone();
            data.family.complete_chain(&mut parameters);
            parameters
        };
        let source = complete(source);
        let posterior = data
            .create_unit_pass(units, &MixtureDensities::for_emissions(&data.family, &source))
            .compute_posterior(decoding, false);
        let sum_products = |probabilities: &[f64], logarithms: &[f64]| {
            probabilities
                .iter()
                .zip(logarithms)
                .filter(|(probability, _)| **probability > 0.0)
                .map(|(probability, logarithm)| probability * logarithm)
                .sum::<f64>()
        };
        // Q and log L, without the prior.
        let evaluate = |theta: &MixtureParameters| {
            let densities = MixtureDensities::for_emissions(&data.family, theta);
            let pass = data.create_unit_pass(units, &densities);
            let emissions = pass.compute_emissions(false);
            let rows = posterior
                .values
                .chunks_exact(k + 1)
                .zip(emissions.chunks_exact(k + 1))
                .zip(data.list_weights());
            let q: f64 = rows
                .map(|((responsibilities, row), weight)| {
                    weight * (row[k] + sum_products(&responsibilities[..k], row))
                })
                .sum();
            (
                q + sum_products(&posterior.counts, &pass.list_log_probabilities()),
                pass.compute_posterior(Decoding::Filtered, false).log_likelihood,
            )
        };
        let h = posterior.log_likelihood - evaluate(&source).0;
        let create_bound = |theta: &&MixtureParameters| {
            watch.check()?;
            let ((q, log_likelihood), log_prior) =
                (evaluate(&complete(theta)), self.compute_log_prior(theta));
            let (q, target) = (q + log_prior, log_likelihood + log_prior);
            Ok(Bound { q, h, f: q + h, kl: target - q - h, target })
        };
        try_map_parallel(thetas, create_bound)
    }

    /// The terms at `theta` for the E-step at `source`.
    pub fn compute_bound(
        &self,
        source: &MixtureParameters,
        theta: &MixtureParameters,
        watch: &Watch,
    ) -> Result<Bound> {
        Ok(self.compute_bounds(&[source], &[theta], watch)?[0][0])
    }
}
