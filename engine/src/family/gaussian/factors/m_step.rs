//! The M-step for factors, with parameter expansion (Liu, Rubin and Wu, 1998).
//!
//! The factors are given a free mean and covariance, which are then absorbed into μ and Λ. That is still an exact
//! M-step, and takes a few iterations where the plain one takes thousands if the noise is small.

use nalgebra::DMatrix;

use crate::family::floor::VarianceFloor;
use crate::family::gaussian::parameters::GaussianParameters;
use crate::family::gaussian::statistics::GaussianStatistics;
use crate::family::traits::Constraints;
use crate::numeric::{CovarianceMatrix, LowRankMatrix};

pub fn fit_factors(
    statistics: &[GaussianStatistics],
    current: &[GaussianParameters],
    constraints: &Constraints,
) -> Vec<GaussianParameters> {
    let floor = VarianceFloor::new(constraints.profile, constraints.shape);
    let mut samples = statistics.to_vec();
    for (k, sample) in samples.iter_mut().enumerate().filter(|&(k, _)| constraints.fixed_means[k]) {
        sample.recenter(current[k].mean.clone());
    }
    let estimate = |sample: &GaussianStatistics| {
        let factors = sample.factors.as_ref()?;
        let variances = sample.moments.covariance.entries();
        Some(CovarianceMatrix::LowRank(regress_on_factors(
            variances,
            &factors.cross,
            &factors.covariance,
            &floor,
        )))
    };
    let shared = (!constraints.shape.is_independent()).then(|| estimate(&pool_covariances(&samples)));
    let assemble = |(k, sample): (usize, &GaussianStatistics)| {
        let fitted = if constraints.fixed_dispersions[k] {
            None
        } else {
            shared.clone().unwrap_or_else(|| estimate(sample))
        };
        let covariance = fitted.unwrap_or_else(|| current[k].covariance.clone());
        GaussianParameters { mean: sample.moments.mean.clone(), covariance }
    };
    samples.iter().enumerate().map(assemble).collect()
}

/// The moments within the components, averaged.
pub fn pool_covariances(samples: &[GaussianStatistics]) -> GaussianStatistics {
    let mut pooled = samples[0].clone();
    for sample in samples[1..].iter().filter(|sample| sample.moments.weight > 0.0) {
        pooled.moments.weight += sample.moments.weight;
        let fraction = sample.moments.weight / pooled.moments.weight;
        pooled.moments.covariance.interpolate(&sample.moments.covariance, fraction);
        if let Some((own, other)) = pooled.factors.as_mut().zip(sample.factors.as_ref()) {
            own.interpolate_covariances(other, fraction);
        }
    }
    pooled
}

/// Λ = cov(x, z) cov(z)^−½, and Ψ the part of the `variances` that it leaves.
pub fn regress_on_factors(
    variances: &[f64],
    cross: &DMatrix<f64>,
    factor_covariance: &DMatrix<f64>,
    floor: &VarianceFloor,
) -> LowRankMatrix {
    let loadings = cross * CovarianceMatrix::Full(factor_covariance.clone()).invert_root().0.transpose();
    let mut noise = variances.to_vec();
    for factor in loadings.as_slice().chunks_exact(variances.len()) {
        noise.iter_mut().zip(factor).for_each(|(noise, loading)| *noise -= loading * loading);
    }
    floor.clamp_variances(&mut noise);
    LowRankMatrix::new(&noise, loadings.as_slice())
}
