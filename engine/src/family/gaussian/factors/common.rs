//! Common factors: the components share their covariance, and their means differ only along its loadings, so
//! μₖ = m + Λaₖ (Baek, McLachlan and Flack, 2010). A component then costs `rank` parameters and not one for each
//! column, which lets a few rows pay for several components.

use nalgebra::{DMatrix, DVector};

use super::m_step::{pool_covariances, regress_on_factors};
use crate::family::floor::VarianceFloor;
use crate::family::gaussian::parameters::GaussianParameters;
use crate::family::gaussian::statistics::GaussianStatistics;
use crate::family::traits::Statistics;
use crate::numeric::{CovarianceMatrix, LowRankMatrix};

/// A mean within this many standard deviations of the loadings' span lies in it.
const SPAN_TOLERANCE: f64 = 1e-6;

/// (ΛᵀΨ⁻¹Λ)⁻¹ΛᵀΨ⁻¹, which takes a vector to its coordinates along the loadings, and (ΛᵀΨ⁻¹Λ)⁻¹.
fn compute_coordinate_map(matrix: &LowRankMatrix) -> (DMatrix<f64>, DMatrix<f64>) {
    let inverse = CovarianceMatrix::Full(matrix.compute_information()).factorize().inverse();
    let (d, loadings) = (matrix.dimension(), matrix.loadings());
    let weighted = DMatrix::from_fn(matrix.rank(), d, |i, j| loadings[i * d + j] / matrix.noise()[j]);
    (&inverse * weighted, inverse)
}

fn subtract_origin(mean: &[f64], origin: &[f64]) -> DVector<f64> {
    DVector::from_fn(mean.len(), |j, _| mean[j] - origin[j])
}

/// The components whose factors have these means and one `factor_covariance`, for x = `origin` + `basis`·z + noise.
fn assemble_components(
    origin: &[f64],
    basis: &LowRankMatrix,
    factor_covariance: DMatrix<f64>,
    factor_means: impl Iterator<Item = DVector<f64>>,
) -> Vec<GaussianParameters> {
    let axes = basis.to_loading_matrix();
    let loadings = &axes * CovarianceMatrix::Full(factor_covariance).factorize().unpack();
    let covariance = CovarianceMatrix::LowRank(LowRankMatrix::new(basis.noise(), loadings.as_slice()));
    let assemble = |factor_mean: DVector<f64>| GaussianParameters {
        mean: (&axes * factor_mean).iter().zip(origin).map(|(shift, origin)| origin + shift).collect(),
        covariance: covariance.clone(),
    };
    factor_means.map(assemble).collect()
}

/// The M-step: one regression of all the rows on their factors, each counted from its component's aₖ.
pub fn fit_common_factors(
    statistics: &[GaussianStatistics],
    current: &[GaussianParameters],
    floor: &VarianceFloor,
) -> Option<Vec<GaussianParameters>> {
    let (to_coordinates, _) = compute_coordinate_map(current[0].covariance.as_low_rank()?);
    let mut samples = statistics.to_vec();
    for (sample, own) in samples.iter_mut().zip(current) {
        sample.factors.as_mut()?.mean += &to_coordinates * subtract_origin(&own.mean, &current[0].mean);
    }
    let mut total = samples[0].clone();
    samples[1..].iter().for_each(|sample| total.merge(sample));
    let (factors, within) = (total.factors?, pool_covariances(&samples).factors?.covariance);
    let basis =
        regress_on_factors(total.moments.covariance.entries(), &factors.cross, &factors.covariance, floor);
    // The basis is for factors that are standardised over all the rows.
    let (standardize, _) = CovarianceMatrix::Full(factors.covariance).invert_root();
    let means =
        samples.iter().flat_map(|own| &own.factors).map(|own| &standardize * (&own.mean - &factors.mean));
    let within = &standardize * within * standardize.transpose();
    Some(assemble_components(&total.moments.mean, &basis, within, means))
}

/// Moves components that share a covariance of low rank onto the strongest factors of the whole mixture.
pub fn project_onto_common_factors(
    tied: Vec<GaussianParameters>,
    weights: &[f64],
) -> Vec<GaussianParameters> {
    let Some(within) = tied[0].covariance.as_low_rank() else { return tied };
    let (to_coordinates, loadings) = (compute_coordinate_map(within).0, within.to_loading_matrix());
    let is_in_span = |own: &GaussianParameters| {
        let shift = subtract_origin(&own.mean, &tied[0].mean);
        let residual = &shift - &loadings * (&to_coordinates * &shift);
        residual
            .iter()
            .zip(within.noise())
            .all(|(residual, noise)| residual.abs() <= SPAN_TOLERANCE * noise.sqrt())
    };
    if tied.iter().all(is_in_span) {
        return tied;
    }
    let total_weight = weights[..tied.len()].iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let average =
        |j: usize| tied.iter().zip(weights).map(|(own, weight)| weight / total_weight * own.mean[j]).sum();
    let (origin, mut total): (Vec<f64>, _) = ((0..within.dimension()).map(average).collect(), within.clone());
    for (own, weight) in tied.iter().zip(weights) {
        total.append_factors(weight / total_weight, subtract_origin(&own.mean, &origin).as_slice());
        total = total.to_principal_factors(2 * within.rank());
    }
    let basis = total.to_principal_factors(within.rank());
    if basis.rank() < within.rank() {
        return tied;
    }
    // The noise's own part keeps a direction that only the means vary in from having no loading.
    let (to_coordinates, noise_covariance) = compute_coordinate_map(&basis);
    let root = &to_coordinates * loadings;
    let means = tied.iter().map(|own| &to_coordinates * subtract_origin(&own.mean, &origin));
    assemble_components(&origin, &basis, &root * root.transpose() + noise_covariance, means)
}
