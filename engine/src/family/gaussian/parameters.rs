//! A Gaussian's parameters, their factorisation, and its sufficient statistics.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::OnceLock;

use nalgebra::DMatrix;

use super::whitener::Whitener;
use crate::family::traits::Statistics;
use crate::numeric::{CovarianceMatrix, Moments};

#[derive(Debug, Clone, PartialEq)]
pub struct GaussianParameters {
    pub mean: Vec<f64>,
    pub covariance: CovarianceMatrix,
}

impl GaussianParameters {
    pub fn to_moments(&self, weight: f64) -> Moments {
        Moments { weight, mean: self.mean.clone(), covariance: self.covariance.clone() }
    }
}

impl From<Moments> for GaussianParameters {
    fn from(Moments { mean, covariance, .. }: Moments) -> Self {
        Self { mean, covariance }
    }
}

impl AsRef<Self> for GaussianParameters {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// One component, prepared for a pass.
pub struct Factorization {
    pub whitener: Whitener,
    /// −½ ln|2πΣ|.
    pub log_normalizer: f64,
    /// The point that sums are taken about: the mean, unless that proved to be far from the rows.
    pub origin: Vec<f64>,
    /// The variances D of the noise that blurs each row, if any.
    pub smoothing: Vec<f64>,
    /// tr(Σ⁻¹D), which that noise adds to the expected squared distance of a row.
    pub smoothing_distance: f64,
    precision: OnceLock<DMatrix<f64>>,
}

impl Factorization {
    pub fn new(GaussianParameters { mean, covariance }: &GaussianParameters) -> Self {
        let d = mean.len();
        let (whitener, log_determinant) = if let CovarianceMatrix::Diagonal(variances) = covariance {
            (Whitener::from_variances(mean, variances), covariance.log_determinant())
        } else {
            let (inverse, log_determinant) = covariance.invert_root();
            (Whitener::from_triangle(mean, inverse), log_determinant)
        };
        let log_normalizer = -0.5 * (d as f64 * TAU.ln() + log_determinant);
        Self {
            whitener,
            log_normalizer,
            origin: mean.clone(),
            smoothing: Vec::new(),
            smoothing_distance: 0.0,
            precision: OnceLock::new(),
        }
    }

    pub fn with_smoothing(self, variances: &[f64]) -> Self {
        Self {
            smoothing_distance: self.whitener.compute_trace(variances),
            smoothing: variances.to_vec(),
            ..self
        }
    }

    /// Σ⁻¹, which only rows with missing cells need.
    pub fn get_precision(&self, covariance: &CovarianceMatrix) -> &DMatrix<f64> {
        self.precision.get_or_init(|| covariance.factorize().inverse())
    }

    /// Moves the origin to the rows' mean if that is over 100 standard deviations away, where the variance has
    /// lost four digits or more to cancellation. Returns whether it did.
    pub fn recenter(&mut self, moments: &Moments) -> bool {
        let shifts = moments.mean.iter().zip(&self.origin).map(|(mean, origin)| mean - origin);
        let is_distant = |(shift, variance): (f64, f64)| shift != 0.0 && shift * shift > 1e4 * variance;
        let has_cancelled =
            moments.weight > 0.0 && shifts.zip(moments.covariance.variances()).any(is_distant);
        if has_cancelled {
            self.origin.clone_from(&moments.mean);
        }
        has_cancelled
    }
}

impl Statistics for Moments {
    fn get_count(&self) -> f64 {
        self.weight
    }

    fn merge(&mut self, other: &Self) {
        Moments::merge(self, other);
    }

    fn flatten(&self, values: &mut Vec<f64>) {
        values.extend_from_slice(&self.mean);
        values.extend_from_slice(self.covariance.entries());
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        let (root, start, d) = (self.weight.sqrt(), precisions.len(), self.mean.len());
        let invert =
            |variance: f64| Some(variance.sqrt().recip()).filter(|own| own.is_finite()).unwrap_or(0.0);
        precisions.extend(self.covariance.variances().map(|variance| root * invert(variance)));
        let is_diagonal = self.covariance.is_diagonal();
        for (i, variance) in self.covariance.variances().enumerate() {
            let factor = invert(variance) * FRAC_1_SQRT_2;
            for j in if is_diagonal { i..i + 1 } else { 0..d } {
                precisions.push(factor * precisions[start + j]);
            }
        }
    }

    fn unflatten(&mut self, count: f64, values: &mut &[f64]) {
        self.weight = count;
        for target in [&mut self.mean[..], self.covariance.entries_mut()] {
            target.copy_from_slice(&values[..target.len()]);
            *values = &values[target.len()..];
        }
    }
}
