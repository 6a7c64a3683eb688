//! The floor under a covariance, at the resolution of the data.

use nalgebra::DMatrix;

use super::dependence::FLAT_FLOOR_MULTIPLE;
use super::profile::Profile;
use super::shape::Shape;
use crate::numeric::CovarianceMatrix;

/// A direction with less than this fraction of a component's own variances is lost in rounding.
const MIN_VARIANCE_FRACTION: f64 = 1e-13;

/// The least noise of a factor-analytic covariance, as a fraction of its column's variance. Its density is a
/// difference of squares, which loses this many digits.
const MIN_NOISE_FRACTION: f64 = 1e-6;

/// The least variance of each column. No covariance may be narrower than this in any direction.
pub struct VarianceFloor(Vec<f64>);

impl VarianceFloor {
    pub fn new(profile: &Profile, shape: Shape) -> Self {
        let fraction = if shape.is_diagonal(profile.columns.len()) {
            1.0
        } else {
            profile.dependences.get_floor_fraction()
        };
        let mut floors: Vec<f64> = profile.columns.iter().map(|column| fraction * column.floor).collect();
        for (floor, column) in
            floors.iter_mut().zip(&profile.columns).filter(|_| shape.get_factor_count().is_some())
        {
            *floor = floor.max(MIN_NOISE_FRACTION * column.variance);
        }
        if shape.is_round() {
            let mean = floors.iter().sum::<f64>() / floors.len() as f64;
            floors.fill(mean);
        }
        Self(floors)
    }

    /// The floor that a component with this mean is judged by, which for logarithms is higher at small values.
    pub fn at_mean(profile: &Profile, mean: &[f64]) -> Self {
        Self(profile.columns.iter().zip(mean).map(|(column, &mean)| column.get_floor_at(mean)).collect())
    }

    /// Whether the variance of one column is at the floor.
    pub fn is_flat(&self, column: usize, variance: f64) -> bool {
        variance < FLAT_FLOOR_MULTIPLE * self.0[column]
    }

    /// The floor's standard deviations, if `matrix` is under `multiple` times the floor in some direction.
    fn find_active_deviations(&self, matrix: &DMatrix<f64>, multiple: f64) -> Option<Vec<f64>> {
        if self.is_provably_inactive(matrix, multiple) {
            return None;
        }
        let floors =
            || self.0.iter().enumerate().map(|(j, floor)| floor.max(MIN_VARIANCE_FRACTION * matrix[(j, j)]));
        let mut excess = matrix.clone();
        floors().enumerate().for_each(|(j, floor)| excess[(j, j)] -= multiple * floor);
        // A factorisation settles the usual case at a fraction of the cost of eigenvalues.
        excess.cholesky().is_none().then(|| floors().map(f64::sqrt).collect())
    }

    /// A quick proof that `matrix` less `multiple` floors is positive definite. The least eigenvalue of a
    /// correlation matrix is at least 1 − √(2(d − 1)/d · Σᵢ<ⱼ rᵢⱼ²) (Wolkowicz and Styan, 1980).
    fn is_provably_inactive(&self, matrix: &DMatrix<f64>, multiple: f64) -> bool {
        let (d, entries) = (self.0.len(), matrix.as_slice());
        let excess = |j: usize| entries[j * (d + 1)] - multiple * self.0[j];
        let mut squares = 0.0;
        (0..d).all(|i| {
            let row = entries[i * d..][..i].iter().enumerate();
            squares += row.map(|(j, entry)| entry / excess(i) * entry / excess(j)).sum::<f64>();
            excess(i) > 0.0 && squares * 2.0 * (d - 1) as f64 <= 0.99 * d as f64
        })
    }

    /// Raises each of `variances` to the floor, and returns whether that changed any.
    pub fn clamp_variances(&self, variances: &mut [f64]) -> bool {
        let is_active = variances.iter().zip(&self.0).any(|(variance, floor)| variance < floor);
        variances.iter_mut().zip(&self.0).for_each(|(variance, floor)| *variance = variance.max(*floor));
        is_active
    }

    /// Raises `covariance` to the floor, and returns whether that changed it.
    ///
    /// Clamping eigenvalues is the exact constrained M-step, so EM stays monotone; adding a ridge is not.
    pub fn clamp_covariance(&self, covariance: &mut CovarianceMatrix) -> bool {
        match covariance {
            CovarianceMatrix::Diagonal(variances) => self.clamp_variances(variances),
            CovarianceMatrix::LowRank(matrix) => self.clamp_variances(matrix.noise_mut()),
            CovarianceMatrix::Full(matrix) => {
                let Some(units) = self.find_active_deviations(matrix, 1.0) else { return false };
                let mut eigen = standardize(matrix, &units).symmetric_eigen();
                eigen.eigenvalues.apply(|value| *value = value.max(1.0));
                let clamped = eigen.recompose().map_with_location(|i, j, entry| entry * units[i] * units[j]);
                *covariance = CovarianceMatrix::from_lower_triangle(clamped);
                true
            }
        }
    }

    /// In how many directions `covariance` is at the floor.
    pub fn count_flat_directions(&self, covariance: &CovarianceMatrix) -> usize {
        match covariance {
            CovarianceMatrix::Diagonal(variances) => {
                (0..variances.len()).filter(|&j| self.is_flat(j, variances[j])).count()
            }
            // Each factor can give a width to one column that has no noise.
            CovarianceMatrix::LowRank(matrix) => {
                let noise = matrix.noise();
                (0..noise.len()).filter(|&j| self.is_flat(j, noise[j])).count().saturating_sub(matrix.rank())
            }
            CovarianceMatrix::Full(matrix) => {
                self.find_active_deviations(matrix, FLAT_FLOOR_MULTIPLE).map_or(0, |units| {
                    let eigenvalues = standardize(matrix, &units).symmetric_eigenvalues();
                    eigenvalues.iter().filter(|&&value| value < FLAT_FLOOR_MULTIPLE).count()
                })
            }
        }
    }
}

fn standardize(matrix: &DMatrix<f64>, units: &[f64]) -> DMatrix<f64> {
    matrix.map_with_location(|i, j, entry| entry / (units[i] * units[j]))
}
