//! The M-step for covariances of each [`Shape`] (Celeux and Govaert, 1995).
//!
//! Each minimises Σₖ nₖ (ln|Σₖ| + tr Σₖ⁻¹Sₖ) over the same sample covariances Sₖ. Five shapes have no closed
//! form; they take a few exact coordinate steps from the current covariances, which still raises Q.

use nalgebra::DMatrix;

use crate::family::floor::VarianceFloor;
use crate::family::shape::Shape;
use crate::family::shape::Sharing::{self, Equal, Identity, Varying};
use crate::numeric::{
    CovarianceMatrix, Moments, decompose_covariance, dot_product, rotate_both_sides, rotate_columns,
};

/// Rounds of coordinate steps in one M-step.
const ROUND_COUNT: usize = 3;

type Covariances = Vec<CovarianceMatrix>;

/// What an M-step for covariances starts from.
pub struct CovarianceStep<'a> {
    counts: Vec<f64>,
    samples: Covariances,
    current: &'a [&'a CovarianceMatrix],
    dimension: usize,
}

impl<'a> CovarianceStep<'a> {
    pub fn new(samples: &[Moments], current: &'a [&'a CovarianceMatrix]) -> Self {
        let (counts, samples) =
            samples.iter().map(|sample| (sample.weight, sample.covariance.clone())).unzip();
        Self { counts, samples, current, dimension: current[0].dimension() }
    }

    /// The best covariances of `shape`, and whether they are sure to be no worse than the current ones.
    pub fn fit(mut self, shape: Shape, floor: Option<&VarianceFloor>) -> (Covariances, bool) {
        let ([volume, form, orientation], d) = (shape.letters(), self.dimension);
        let clamp = |covariances: &mut Covariances| {
            covariances
                .iter_mut()
                .fold(false, |any, own| floor.is_some_and(|floor| floor.clamp_covariance(own)) | any)
        };
        for sample in self.samples.iter_mut().filter(|_| form == Identity) {
            *sample = CovarianceMatrix::Diagonal(vec![sample.variances().sum::<f64>() / d as f64; d]);
        }
        if d == 1 || form == Identity || (volume == form && [Identity, form].contains(&orientation)) {
            let mut fitted =
                if volume == Equal { vec![self.pool(&self.samples, |_| 1.0)] } else { self.samples };
            clamp(&mut fitted);
            while fitted.len() < self.counts.len() {
                fitted.push(fitted[0].clone());
            }
            return (fitted, true);
        }
        // The floor has no closed form under the other shapes, so it goes under their samples instead.
        let is_exact = !clamp(&mut self.samples);
        let fitted = match (form, orientation) {
            (Equal, Varying) => self.fit_own_axes(volume),
            (Varying, Equal) => self.fit_common_axes(volume),
            _ => self.constrain(&self.samples, volume, form),
        };
        (fitted, is_exact)
    }

    /// Σₖ nₖ·factorₖ·Sₖ / n.
    fn pool(&self, samples: &Covariances, get_factor: impl Fn(usize) -> f64) -> CovarianceMatrix {
        let (total, mut pooled) = (self.counts.iter().sum::<f64>(), samples[0].to_scaled(0.0));
        for (k, sample) in samples.iter().enumerate() {
            pooled.add_scaled(get_factor(k) * self.counts[k] / total, sample);
        }
        pooled
    }

    /// Imposes the volume and the form on covariances whose orientation is settled.
    fn constrain(&self, samples: &Covariances, volume: Sharing, form: Sharing) -> Covariances {
        let d = self.dimension as f64;
        match (volume, form) {
            (Equal, Equal) => vec![self.pool(samples, |_| 1.0); samples.len()],
            (Equal, _) => {
                let volumes: Vec<f64> = samples.iter().map(|own| (own.log_determinant() / d).exp()).collect();
                let common = dot_product(&volumes, &self.counts) / self.counts.iter().sum::<f64>();
                samples
                    .iter()
                    .zip(volumes)
                    .map(|(sample, volume)| sample.to_scaled(common / volume))
                    .collect()
            }
            (_, Equal) => {
                let mut volumes: Vec<f64> = self.current.iter().map(|own| own.variances().sum()).collect();
                let mut common = CovarianceMatrix::Diagonal(Vec::new());
                for _ in 0..ROUND_COUNT {
                    common = self.pool(samples, |k| volumes[k].recip());
                    let precision = common.invert();
                    volumes = samples.iter().map(|sample| precision.trace_product(sample) / d).collect();
                }
                volumes.into_iter().map(|volume| common.to_scaled(volume)).collect()
            }
            _ => samples.clone(),
        }
    }

    /// EEV and VEV: each component keeps its own axes, and the sorted variances along them are shared.
    fn fit_own_axes(&self, volume: Sharing) -> Covariances {
        let decompose = |sample: &CovarianceMatrix| {
            let (eigenvalues, eigenvectors) = decompose_covariance(sample.to_dense());
            let mut order: Vec<usize> = (0..self.dimension).collect();
            order.sort_by(|&a, &b| eigenvalues[a].total_cmp(&eigenvalues[b]));
            let min_eigenvalue = compute_min_eigenvalue(sample);
            let variances = order.iter().map(|&j| eigenvalues[j].max(min_eigenvalue)).collect();
            (eigenvectors.select_columns(&order), CovarianceMatrix::Diagonal(variances))
        };
        let (axes, variances): (Vec<_>, Covariances) = self.samples.iter().map(decompose).unzip();
        axes.iter()
            .zip(self.constrain(&variances, volume, Equal))
            .map(|(axes, own)| recompose(axes, &own))
            .collect()
    }

    /// EVE and VVE: common axes, improved by plane rotations as in Flury and Gautschi (1986).
    fn fit_common_axes(&self, volume: Sharing) -> Covariances {
        let d = self.dimension;
        // The current covariances share their axes, so any blend of them has those axes too.
        let blend = self.current.iter().enumerate().map(|(k, own)| own.to_dense() * (k as f64 + 2.0).sqrt());
        let (_, mut axes) = decompose_covariance(blend.fold(DMatrix::zeros(d, d), |sum, term| sum + term));
        let transposed = axes.transpose();
        let mut rotated: Vec<_> =
            self.samples.iter().map(|sample| &transposed * sample.to_dense() * &axes).collect();
        let variances = |rotated: &[DMatrix<f64>]| {
            let positive = |(rotated, sample): (&DMatrix<f64>, &CovarianceMatrix)| {
                let min_variance = compute_min_eigenvalue(sample);
                CovarianceMatrix::Diagonal((0..d).map(|j| rotated[(j, j)].max(min_variance)).collect())
            };
            self.constrain(&rotated.iter().zip(&self.samples).map(positive).collect(), volume, Varying)
        };
        for _ in 0..if d <= 8 { 2 } else { 1 } {
            let fitted = variances(&rotated);
            for (p, q) in (0..d).flat_map(|q| (0..q).map(move |p| (p, q))) {
                // Rotating by θ changes Σₖ nₖ tr Σₖ⁻¹Sₖ by a·cos 2θ + b·sin 2θ.
                let (mut a, mut b) = (0.0, 0.0);
                for ((sample, fitted), count) in rotated.iter().zip(&fitted).zip(&self.counts) {
                    let contrast = count * (fitted.get(p, p).recip() - fitted.get(q, q).recip());
                    a += contrast * (sample[(p, p)] - sample[(q, q)]) / 2.0;
                    b += contrast * sample[(p, q)];
                }
                let rotation = if b == 0.0 { (0.0, 1.0) } else { ((-b).atan2(-a) / 2.0).sin_cos() };
                rotate_columns(&mut axes, p, q, rotation);
                rotated.iter_mut().for_each(|sample| rotate_both_sides(sample, p, q, rotation));
            }
        }
        variances(&rotated).into_iter().map(|variances| recompose(&axes, &variances)).collect()
    }
}

/// Σₖ nₖ (ln|Σₖ| + tr Σₖ⁻¹Sₖ).
pub fn compute_loss<'a>(
    covariances: impl IntoIterator<Item = &'a CovarianceMatrix>,
    samples: &[Moments],
) -> f64 {
    let compute_term = |(own, sample): (&CovarianceMatrix, &Moments)| {
        sample.weight * (own.log_determinant() + own.invert().trace_product(&sample.covariance))
    };
    covariances.into_iter().zip(samples).map(compute_term).sum()
}

/// The rounding error of the smallest variance, below which an eigenvalue has no correct digit.
fn compute_min_eigenvalue(sample: &CovarianceMatrix) -> f64 {
    (sample.variances().fold(f64::MAX, f64::min) * f64::EPSILON).max(f64::MIN_POSITIVE)
}

/// The covariance with the diagonal `variances` along `axes`.
fn recompose(axes: &DMatrix<f64>, variances: &CovarianceMatrix) -> CovarianceMatrix {
    CovarianceMatrix::from_lower_triangle(axes * variances.to_dense() * axes.transpose())
}
