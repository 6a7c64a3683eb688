//! What an E-step keeps of the rows for one Gaussian.

use nalgebra::{DMatrix, DVector};

use super::parameters::GaussianParameters;
use crate::family::traits::Statistics;
use crate::numeric::Moments;

#[derive(Debug, Clone)]
pub struct GaussianStatistics {
    /// With factors, only the diagonal of the covariance.
    pub moments: Moments,
    pub factors: Option<FactorMoments>,
}

/// The expected moments of the latent factors.
#[derive(Debug, Clone)]
pub struct FactorMoments {
    pub mean: DVector<f64>,
    pub covariance: DMatrix<f64>,
    /// The covariance of each column with each factor, as columns × rank.
    pub cross: DMatrix<f64>,
}

impl FactorMoments {
    /// Moves both covariances `fraction` of the way to those of `other`.
    pub fn interpolate_covariances(&mut self, other: &Self, fraction: f64) {
        for (own, other) in [(&mut self.covariance, &other.covariance), (&mut self.cross, &other.cross)] {
            let pairs = own.as_mut_slice().iter_mut().zip(other.as_slice());
            pairs.for_each(|(own, other)| *own += fraction * (other - *own));
        }
    }

    /// Adds `weight` times the scatter of a point that deviates by so much in the columns and in the factors.
    fn add_outer_product(&mut self, weight: f64, column_shift: Vec<f64>, factor_shift: &DVector<f64>) {
        self.covariance.ger(weight, factor_shift, factor_shift, 1.0);
        self.cross.ger(weight, &DVector::from_vec(column_shift), factor_shift, 1.0);
    }
}

impl GaussianStatistics {
    /// The statistics of `weight` rows that `parameters` fit best.
    pub fn from_parameters(parameters: &GaussianParameters, weight: f64) -> Self {
        let Some(matrix) = parameters.covariance.as_low_rank() else {
            return parameters.to_moments(weight).into();
        };
        let (rank, variances) = (matrix.rank(), parameters.covariance.variances().collect());
        Self {
            moments: Moments::from_variances(parameters.mean.clone(), variances).with_weight(weight),
            factors: Some(FactorMoments {
                mean: DVector::zeros(rank),
                covariance: DMatrix::identity(rank, rank),
                cross: matrix.to_loading_matrix(),
            }),
        }
    }

    /// Takes the scatter about `center` in the columns, and about zero in the factors.
    pub fn recenter(&mut self, center: Vec<f64>) {
        if let Some(factors) = &mut self.factors {
            let mean = std::mem::replace(&mut factors.mean, DVector::zeros(factors.cross.ncols()));
            factors.add_outer_product(1.0, self.moments.subtract_from_mean(&center), &mean);
        }
        self.moments.recenter(center);
    }
}

impl From<Moments> for GaussianStatistics {
    fn from(moments: Moments) -> Self {
        Self { moments, factors: None }
    }
}

impl Statistics for GaussianStatistics {
    fn get_count(&self) -> f64 {
        self.moments.weight
    }

    fn merge(&mut self, other: &Self) {
        if other.moments.weight <= 0.0 {
            return;
        }
        if self.moments.weight <= 0.0 {
            return self.clone_from(other);
        }
        if let Some((own, added)) = self.factors.as_mut().zip(other.factors.as_ref()) {
            let fraction = other.moments.weight / (self.moments.weight + other.moments.weight);
            let (column_shift, shift) =
                (other.moments.subtract_from_mean(&self.moments.mean), &added.mean - &own.mean);
            own.interpolate_covariances(added, fraction);
            own.add_outer_product(fraction * (1.0 - fraction), column_shift, &shift);
            own.mean += shift * fraction;
        }
        self.moments.merge(&other.moments);
    }

    fn flatten(&self, values: &mut Vec<f64>) {
        self.moments.flatten(values);
        if let Some(FactorMoments { mean, covariance, cross }) = &self.factors {
            for part in [mean.as_slice(), covariance.as_slice(), cross.as_slice()] {
                values.extend_from_slice(part);
            }
        }
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        let start = precisions.len();
        self.moments.list_precisions(precisions);
        if let Some(FactorMoments { mean, covariance, .. }) = &self.factors {
            // The factors have a variance of about 1, so their products with a column have that column's precision.
            precisions.extend(std::iter::repeat_n(self.moments.weight.sqrt(), mean.len() + covariance.len()));
            (0..mean.len())
                .for_each(|_| precisions.extend_from_within(start..start + self.moments.mean.len()));
        }
    }

    fn unflatten(&mut self, count: f64, values: &mut &[f64]) {
        self.moments.unflatten(count, values);
        if let Some(FactorMoments { mean, covariance, cross }) = &mut self.factors {
            for target in [mean.as_mut_slice(), covariance.as_mut_slice(), cross.as_mut_slice()] {
                target.copy_from_slice(&values[..target.len()]);
                *values = &values[target.len()..];
            }
        }
    }
}
