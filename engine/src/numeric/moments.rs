//! The weight, mean and covariance of a set of rows or of a distribution.

use nalgebra::DMatrix;

use super::covariance::CovarianceMatrix;
use super::low_rank::LowRankMatrix;

/// A half of a split lies this many standard deviations from the whole.
const SPLIT_DISTANCE: f64 = 0.7;

/// Covariances of low rank are compared by each column's correlations with this many others.
const COMPARED_NEIGHBOURS: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Moments {
    pub weight: f64,
    pub mean: Vec<f64>,
    pub covariance: CovarianceMatrix,
}

impl Moments {
    /// The moments of independent columns, with a weight of 1.
    pub fn from_variances(mean: Vec<f64>, variances: Vec<f64>) -> Self {
        Self { weight: 1.0, mean, covariance: CovarianceMatrix::Diagonal(variances) }
    }

    /// The moments of independent groups of columns side by side, with the weight of the first.
    pub fn concatenate(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let mean: Vec<f64> = parts.iter().flat_map(|part| &part.mean).copied().collect();
        let covariance = if parts.iter().all(|part| part.covariance.is_diagonal()) {
            CovarianceMatrix::Diagonal(parts.iter().flat_map(|part| part.covariance.variances()).collect())
        } else if parts.iter().all(|part| !matches!(part.covariance, CovarianceMatrix::Full(_))) {
            let (mut noise, mut loadings) = (Vec::new(), Vec::new());
            for part in &parts {
                for factor in part.covariance.as_low_rank().into_iter().flat_map(LowRankMatrix::list_factors)
                {
                    let padded = std::iter::repeat_n(0.0, noise.len()).chain(factor.iter().copied());
                    loadings.extend(padded.chain(std::iter::repeat(0.0)).take(mean.len()));
                }
                noise.extend_from_slice(&part.covariance.entries()[..part.mean.len()]);
            }
            // The stored entries of a lower rank than this cannot be mistaken for those of a full matrix.
            let matrix = CovarianceMatrix::LowRank(LowRankMatrix::new(&noise, &loadings));
            if loadings.len() < mean.len() * (mean.len() - 1) { matrix } else { matrix.to_storage(false) }
        } else {
            let (mut matrix, mut offset) = (DMatrix::zeros(mean.len(), mean.len()), 0);
            for part in &parts {
                let size = part.mean.len();
                matrix.view_mut((offset, offset), (size, size)).copy_from(&part.covariance.to_dense());
                offset += size;
            }
            CovarianceMatrix::Full(matrix)
        };
        Self { weight: parts[0].weight, mean, covariance }
    }

    /// The marginal moments of some adjacent columns. Independent columns get diagonal storage.
    pub fn select_range(&self, range: std::ops::Range<usize>) -> Self {
        let covariance = match &self.covariance {
            whole if range.len() == self.mean.len() => whole.clone(),
            CovarianceMatrix::Diagonal(variances) => {
                CovarianceMatrix::Diagonal(variances[range.clone()].to_vec())
            }
            CovarianceMatrix::Full(matrix) => {
                let block = matrix.view_range(range.clone(), range.clone()).into_owned();
                let is_diagonal = block.iter().filter(|&&entry| entry != 0.0).count() <= range.len();
                CovarianceMatrix::Full(block).to_storage(is_diagonal)
            }
            CovarianceMatrix::LowRank(matrix) => {
                let (noise, factors) =
                    (&matrix.noise()[range.clone()], matrix.list_factors().map(|own| &own[range.clone()]));
                match factors
                    .filter(|own| own.iter().any(|&loading| loading != 0.0))
                    .collect::<Vec<_>>()
                    .concat()
                {
                    loadings if loadings.is_empty() => CovarianceMatrix::Diagonal(noise.to_vec()),
                    loadings => CovarianceMatrix::LowRank(LowRankMatrix::new(noise, &loadings)),
                }
            }
        };
        Self { weight: self.weight, mean: self.mean[range].to_vec(), covariance }
    }

    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// The standard deviation of one column.
    pub fn deviation(&self, column: usize) -> f64 {
        self.covariance.get(column, column).sqrt()
    }

    /// `self.mean − point`.
    pub fn subtract_from_mean(&self, point: &[f64]) -> Vec<f64> {
        self.mean.iter().zip(point).map(|(mean, point)| mean - point).collect()
    }

    /// Replaces the covariance by the scatter about `center`, and the mean by `center`.
    pub fn recenter(&mut self, center: Vec<f64>) {
        self.covariance.add_outer_product(1.0, &self.subtract_from_mean(&center));
        self.mean = center;
    }

    /// Pools with `other` by Chan, Golub and LeVeque's update, which subtracts no large numbers.
    pub fn merge(&mut self, other: &Self) {
        if other.weight <= 0.0 {
            return;
        }
        if self.weight <= 0.0 {
            return self.clone_from(other);
        }
        // Starting from the heavier part keeps a negligible, distant part from costing the mean its digits.
        if other.weight > self.weight && self.covariance.is_diagonal() == other.covariance.is_diagonal() {
            let lighter = std::mem::replace(self, other.clone());
            return self.merge(&lighter);
        }
        self.weight += other.weight;
        let (fraction, difference) = (other.weight / self.weight, other.subtract_from_mean(&self.mean));
        self.covariance.interpolate(&other.covariance, fraction);
        self.covariance.add_outer_product(fraction * (1.0 - fraction), &difference);
        self.mean.iter_mut().zip(difference).for_each(|(mean, difference)| *mean += fraction * difference);
    }

    /// The largest standardised difference in a mean, a log standard deviation or a correlation.
    pub fn measure_separation(&self, other: &Self) -> f64 {
        measure_separation((&self.mean, &self.covariance), (&other.mean, &other.covariance))
    }

    /// Two halves along the first principal axis of the correlations, whose pooled moments are these.
    pub fn split(&self) -> [Self; 2] {
        let (step, covariance) = self.find_split();
        [-1.0, 1.0].map(|sign| {
            let mean = self.mean.iter().zip(&step).map(|(mean, step)| mean + sign * step).collect();
            Self { weight: self.weight / 2.0, mean, covariance: covariance.clone() }
        })
    }

    /// The step from the mean to that of one half, and the covariance of each half.
    fn find_split(&self) -> (Vec<f64>, CovarianceMatrix) {
        let d = self.mean.len();
        if let Some(matrix) = self.covariance.as_low_rank() {
            let mut rotated = matrix.to_principal_factors(matrix.rank());
            let mut step = vec![0.0; d];
            for (step, loading) in step.iter_mut().zip(&mut rotated.entries_mut()[d..]) {
                *step = SPLIT_DISTANCE * *loading;
                *loading *= (1.0 - SPLIT_DISTANCE * SPLIT_DISTANCE).sqrt();
            }
            return (step, CovarianceMatrix::LowRank(rotated));
        }
        let deviations: Vec<f64> = self.covariance.variances().map(f64::sqrt).collect();
        // Power iteration costs d² a step, where an eigendecomposition of a wide matrix takes seconds.
        let mut axis: Vec<f64> = (0..d).map(|j| if j == 0 { 1.0 } else { 0.0 }).collect();
        let mut eigenvalue = 1.0;
        if let CovarianceMatrix::Full(matrix) = &self.covariance {
            axis = (0..d).map(|j| 1.0 + (j as f64 + 2.0).recip()).collect();
            for _ in 0..50 {
                let scaled = nalgebra::DVector::from_fn(d, |j, _| axis[j] / deviations[j]);
                let product = (matrix * scaled).map_with_location(|j, _, value| value / deviations[j]);
                eigenvalue = product.norm();
                axis = (product / eigenvalue).data.into();
            }
        }
        let step: Vec<f64> =
            (0..d).map(|j| SPLIT_DISTANCE * eigenvalue.sqrt() * axis[j] * deviations[j]).collect();
        let mut covariance = self.covariance.clone();
        covariance.add_outer_product(-1.0, &step);
        (step, covariance)
    }
}

/// [`Moments::measure_separation`] for borrowed means and covariances.
pub fn measure_separation(
    (first_mean, first): (&[f64], &CovarianceMatrix),
    (second_mean, second): (&[f64], &CovarianceMatrix),
) -> f64 {
    let neighbour_count = match (first, second) {
        (CovarianceMatrix::Diagonal(_), CovarianceMatrix::Diagonal(_)) => 0,
        (CovarianceMatrix::Full(_), _) | (_, CovarianceMatrix::Full(_)) => first_mean.len(),
        _ => COMPARED_NEIGHBOURS,
    };
    let correlate =
        |own: &CovarianceMatrix, i, j| own.get(i, j) / (own.get(i, i).sqrt() * own.get(j, j).sqrt());
    let mut separation: f64 = 0.0;
    for i in 0..first_mean.len() {
        let (a, b) = (first.get(i, i).sqrt(), second.get(i, i).sqrt());
        separation = separation.max((first_mean[i] - second_mean[i]).abs() / (a * b).sqrt());
        separation = separation.max((a / b).ln().abs());
        for j in i.saturating_sub(neighbour_count)..i {
            separation = separation.max((correlate(first, i, j) - correlate(second, i, j)).abs());
        }
    }
    separation
}
