//! A block of complete rows in single precision, which has twice the lanes. Sums over blocks stay in double precision.

use super::parameters::{Factorization, GaussianParameters};
use super::scatter::ScatterWorkspace;
use super::whitener::Whitener;
use crate::family::profile::Profile;
use crate::family::rows::Block;
use crate::numeric::RowBuffer;

/// Rounding errors grow with a component's width and its distance from the center, in units of its standard
/// deviation given the earlier columns. At this ratio, rounding a value moves it by 2 × 10⁻⁵ of that unit.
const MAX_CONDITION: f64 = 300.0;

/// Between the reciprocal of this and itself, a column's weighted squares are normal numbers.
const MAX_DEVIATION: f64 = 1e9;

pub struct SingleComponent {
    pub whitener: Whitener<f32>,
    pub origin: Vec<f32>,
    /// Less [`SinglePrecisionPass::shared_term`].
    pub log_normalizer: f64,
}

pub struct SinglePrecisionPass {
    /// The mean of each column, which is subtracted before rounding. It is fixed, so that a row rounds alike in every pass.
    centers: Vec<f64>,
    pub x: Vec<RowBuffer<f32>>,
    pub components: Vec<SingleComponent>,
    pub workspace: ScatterWorkspace<f32>,
    /// The part of every log-density that depends on the columns' units. It would cost digits.
    pub shared_term: f64,
}

impl SinglePrecisionPass {
    /// `None` if single precision would lose too many digits.
    pub fn new<'a>(
        components: impl Iterator<Item = (&'a GaussianParameters, &'a Factorization)>,
        profile: &Profile,
        is_diagonal: bool,
    ) -> Option<Self> {
        let deviations = profile.columns.iter().map(|column| column.variance.sqrt());
        if !deviations.clone().all(|deviation| (MAX_DEVIATION.recip()..MAX_DEVIATION).contains(&deviation)) {
            return None;
        }
        let shared_term = -deviations.map(f64::ln).sum::<f64>();
        let centers: Vec<f64> = profile.columns.iter().map(|column| column.mean).collect();
        let round_point = |point: &[f64]| -> Vec<f32> {
            point.iter().zip(&centers).map(|(value, center)| (value - center) as f32).collect()
        };
        let round_component = |(parameters, factorization): (&GaussianParameters, &Factorization)| {
            let mean = round_point(&parameters.mean);
            let extents = (mean.iter().zip(parameters.covariance.variances()))
                .map(|(&distance, variance)| f64::from(distance.abs()) + variance.sqrt());
            let is_conditioned = extents
                .zip(factorization.whitener.list_diagonal())
                .all(|(extent, scale)| extent * scale < MAX_CONDITION);
            is_conditioned.then(|| {
                let (whitener, rounding) = factorization.whitener.to_single_precision(mean);
                let log_normalizer = factorization.log_normalizer - factorization.smoothing_distance / 2.0
                    + rounding
                    - shared_term;
                SingleComponent { whitener, origin: round_point(&factorization.origin), log_normalizer }
            })
        };
        Some(Self {
            components: components.map(round_component).collect::<Option<_>>()?,
            x: vec![RowBuffer::ZERO; centers.len()],
            workspace: ScatterWorkspace::new(centers.len(), is_diagonal),
            centers,
            shared_term,
        })
    }

    /// Reads a block of `columns`, and returns whether no cell is missing.
    pub fn load_block<'a>(&mut self, block: &Block, columns: impl Iterator<Item = &'a [f64]>) -> bool {
        let mut targets = self.x.iter_mut().zip(&self.centers).zip(columns);
        targets.all(|((buffer, &center), column)| block.gather_rounded(column, center, buffer))
    }
}
