//! A mixture's parameters in one form for every family, as the library shows them.

use std::sync::Arc;

use nalgebra::DMatrix;

use crate::numeric::{CovarianceMatrix, LowRankMatrix, Moments, read_low_rank_entry};

/// One component of a mixture. [`Model::parameters`](crate::mixture::Model::parameters) has the parameters that are
/// particular to its family.
#[derive(Debug, Clone, PartialEq)]
pub struct Component {
    /// Its share of the rows.
    pub weight: f64,
    /// Its mean: for a discrete family, each column's rate or each level's or word's probability.
    pub mean: Vec<f64>,
    /// Its covariance: the whole matrix, only the diagonal when the rest is zero, or nothing for a family
    /// whose mean determines it. A factor-analytic one is the noise variances, then each factor's loadings.
    /// [`Self::covariance`] reads every form.
    pub spread: Vec<f64>,
}

/// A uniform component that takes the outliers.
#[derive(Debug, Clone, PartialEq)]
pub struct Noise {
    /// Its share of the rows.
    pub weight: f64,
    /// Its least and greatest value in each column.
    pub ranges: Arc<[[f64; 2]]>,
}

/// A weighted sum of components. The weights, with the noise's, add up to one.
#[derive(Debug, Clone, PartialEq)]
pub struct Mixture {
    /// The components.
    pub components: Vec<Component>,
    /// The uniform component, if there is one.
    pub noise: Option<Noise>,
}

impl Component {
    /// The covariance of two columns, or NaN if [`Self::spread`] does not hold it.
    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        let d = self.mean.len();
        match self.spread.len() {
            _ if i.max(j) >= d => f64::NAN,
            len if len == d * d => self.spread[i * d + j],
            len if len == d && i == j => self.spread[i],
            len if len == d => 0.0,
            len if len > d && len % d == 0 => read_low_rank_entry(&self.spread, d, i, j),
            _ => f64::NAN,
        }
    }

    /// The standard deviation of one column, or NaN if [`Self::spread`] does not hold it.
    pub fn deviation(&self, column: usize) -> f64 {
        self.covariance(column, column).sqrt()
    }

    /// This mean and covariance, with those of `template` in place of any that has the wrong length.
    pub(super) fn to_moments(&self, template: Moments) -> Moments {
        let d = template.mean.len();
        let covariance = match self.spread.len() {
            len if len == d => CovarianceMatrix::Diagonal(self.spread.clone()),
            len if len == d * d => CovarianceMatrix::Full(DMatrix::from_column_slice(d, d, &self.spread)),
            len if len > d && len % d == 0 => {
                CovarianceMatrix::LowRank(LowRankMatrix::new(&self.spread[..d], &self.spread[d..]))
            }
            _ => template.covariance,
        };
        Moments {
            weight: self.weight,
            mean: if self.mean.len() == d { self.mean.clone() } else { template.mean },
            covariance,
        }
    }
}

impl Mixture {
    /// The number of components, not counting the noise.
    pub fn k(&self) -> usize {
        self.components.len()
    }

    /// Every weight, with the noise's last.
    pub fn weights(&self) -> impl Iterator<Item = f64> {
        self.components
            .iter()
            .map(|component| component.weight)
            .chain(self.noise.iter().map(|noise| noise.weight))
    }
}
