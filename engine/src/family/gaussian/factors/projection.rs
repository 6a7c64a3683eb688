//! A start with factors of a given rank, from covariances of any kind.

use nalgebra::DMatrix;
use rand::RngExt;

use super::m_step::regress_on_factors;
use super::posterior::FactorPosterior;
use crate::family::floor::VarianceFloor;
use crate::family::gaussian::parameters::GaussianParameters;
use crate::family::traits::Constraints;
use crate::numeric::{CovarianceMatrix, LowRankMatrix, create_stream};

/// The iterations of factor analysis on a full covariance. Each is a step of the power method, or better.
const DENSE_ITERATION_COUNT: usize = 12;

/// The fraction of the noise that new factors take. EM cannot leave loadings of zero.
const NEW_FACTOR_FRACTION: f64 = 0.2;

pub fn project_onto_factors(
    parameters: &[GaussianParameters],
    weights: &[f64],
    rank: usize,
    constraints: &Constraints,
) -> Vec<GaussianParameters> {
    let floor = VarianceFloor::new(constraints.profile, constraints.shape);
    let convert = |covariance: &CovarianceMatrix| {
        CovarianceMatrix::LowRank(set_rank(to_low_rank(covariance, rank, &floor), rank, &floor))
    };
    let shared = (!constraints.shape.is_independent())
        .then(|| convert(&pool_covariances(parameters, weights, rank, &floor)));
    let project = |own: &GaussianParameters| GaussianParameters {
        mean: own.mean.clone(),
        covariance: shared.clone().unwrap_or_else(|| convert(&own.covariance)),
    };
    parameters.iter().map(project).collect()
}

/// About the weighted mean of the covariances, and exactly their common value if they have one.
fn pool_covariances(
    parameters: &[GaussianParameters],
    weights: &[f64],
    rank: usize,
    floor: &VarianceFloor,
) -> CovarianceMatrix {
    let first = &parameters[0].covariance;
    let (mut pooled, mut total) = (CovarianceMatrix::LowRank(to_low_rank(first, rank, floor)), weights[0]);
    let mut is_first_alone = true;
    for (own, &weight) in parameters.iter().zip(weights).skip(1).filter(|(_, weight)| **weight > 0.0) {
        total += weight;
        is_first_alone &= own.covariance == *first;
        if !is_first_alone {
            pooled.interpolate(&own.covariance, weight / total);
            // Without this the rank would grow with K, and the cost with its cube.
            pooled =
                CovarianceMatrix::LowRank(to_low_rank(&pooled, rank, floor).to_principal_factors(2 * rank));
        }
    }
    pooled
}

/// `covariance` as factors and noise above the floor. A full one gets `rank` factors.
fn to_low_rank(covariance: &CovarianceMatrix, rank: usize, floor: &VarianceFloor) -> LowRankMatrix {
    let mut result = match covariance {
        CovarianceMatrix::LowRank(matrix) => matrix.clone(),
        _ => LowRankMatrix::new(&covariance.variances().collect::<Vec<_>>(), &[]),
    };
    floor.clamp_variances(result.noise_mut());
    let CovarianceMatrix::Full(matrix) = covariance else { return result };
    let variances = result.noise().to_vec();
    (0..DENSE_ITERATION_COUNT).fold(set_rank(result, rank, floor), |current, _| {
        let FactorPosterior { regression, inverse_root, noise, .. } = FactorPosterior::new(&current);
        let projection =
            DMatrix::from_fn(noise.len(), rank, |j, i| regression[(i, j)] / noise[j]) * &inverse_root;
        let cross = matrix * &projection;
        let factor_covariance = projection.transpose() * &cross + inverse_root.transpose() * inverse_root;
        regress_on_factors(&variances, &cross, &factor_covariance, floor)
    })
}

/// Drops the weakest factors, or adds factors in fixed pseudo-random directions, which EM then turns.
fn set_rank(mut matrix: LowRankMatrix, rank: usize, floor: &VarianceFloor) -> LowRankMatrix {
    if matrix.rank() > rank {
        matrix = matrix.to_widest_factors(rank);
    }
    let added_count = rank - matrix.rank();
    if added_count > 0 {
        let rng = &mut create_stream(0, matrix.rank() as u64);
        let noise = matrix.noise().iter().cycle().take(added_count * matrix.dimension());
        let loadings: Vec<f64> =
            noise.map(|variance| (3.0 * variance).sqrt() * rng.random_range(-1.0..1.0)).collect();
        matrix.append_factors(NEW_FACTOR_FRACTION / added_count as f64, &loadings);
        matrix.noise_mut().iter_mut().for_each(|variance| *variance *= 1.0 - NEW_FACTOR_FRACTION);
        floor.clamp_variances(matrix.noise_mut());
    }
    matrix
}
