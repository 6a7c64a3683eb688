//! What the columns of measurements are like: their ranges, their resolution and their repeated values.
//! The rules against degenerate components rest on these, and so do not depend on units.

use super::dependence::{Dependences, FLAT_FLOOR_MULTIPLE};
use super::heaps::{Heap, find_heaps};
use super::layout::Scale;
use crate::data::Numbers;
use crate::numeric::{Moments, map_parallel, sample_evenly};

/// Resolution and ties are read from at most this many rows.
const SAMPLED_ROWS: usize = 8192;

/// No component's variance is under this fraction of its column's, however fine the values are.
const MIN_VARIANCE_FRACTION: f64 = 1e-24;

/// The same for collinear columns, where every covariance rests on the floor and must still factorise well.
const MIN_COLLINEAR_VARIANCE_FRACTION: f64 = 1e-9;

/// One column, on the scale that the family models.
#[derive(Debug, Clone)]
pub struct ColumnProfile {
    pub mean: f64,
    pub variance: f64,
    pub range: [f64; 2],
    /// The least variance of a component: h²/12 for values rounded to a step of h.
    pub floor: f64,
    /// Values that several rows fraction, with about their fraction of the rows.
    pub ties: Vec<(f64, f64)>,
    heaps: Vec<Heap>,
    /// For logarithms, h²/12 in the data's own units.
    rounding: Option<f64>,
}

/// All the columns. A discrete family has none.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    pub columns: Vec<ColumnProfile>,
    pub dependences: Dependences,
}

impl Profile {
    /// Profiles the rows of positive weight, or their logarithms.
    pub fn new(columns: &[Numbers], weights: Option<&[f64]>, get_scale: impl Fn(usize) -> Scale) -> Self {
        let scales: Vec<Scale> = (0..columns.len()).map(get_scale).collect();
        let mut profiles = map_parallel(columns.iter().zip(&scales), |(column, &scale)| {
            ColumnProfile::new(column, weights, scale)
        });
        let floors: Vec<_> =
            profiles.iter().map(|column| (!column.is_flat()).then_some(column.floor)).collect();
        let dependences = Dependences::find(columns, &floors, &scales);
        // A product of columns is a sum of their logarithms, even if it holds only in one component's rows.
        let may_be_collinear =
            |scale: Scale| dependences.exact || (scale == Scale::Logarithmic && columns.len() > 1);
        for (column, _) in profiles.iter_mut().zip(&scales).filter(|(_, scale)| may_be_collinear(**scale)) {
            column.floor = column.floor.max(MIN_COLLINEAR_VARIANCE_FRACTION * column.variance);
        }
        Self { columns: profiles, dependences }
    }

    /// The mean and the variance of each column.
    pub fn to_moments(&self) -> Moments {
        let (mean, variances) = self.columns.iter().map(|column| (column.mean, column.variance)).unzip();
        Moments::from_variances(mean, variances)
    }

    /// The columns that are themselves no wider than their resolution.
    pub fn count_flat_columns(&self) -> usize {
        self.columns.iter().filter(|column| column.is_flat()).count()
    }
}

impl ColumnProfile {
    pub(super) fn is_flat(&self) -> bool {
        self.variance < FLAT_FLOOR_MULTIPLE * self.floor
    }

    /// Whether nearly all the rows hold one of a handful of values.
    pub fn is_coarse(&self) -> bool {
        self.ties.len() <= 7 && self.ties.iter().map(|&(_, fraction)| fraction).sum::<f64>() > 0.9
    }

    /// The repeated value nearest to this one, if one is within the floor's reach.
    pub fn find_nearest_tie(&self, value: f64) -> f64 {
        let distance = |tied: &f64| (tied - value).abs();
        let near = self
            .ties
            .iter()
            .map(|tie| tie.0)
            .filter(|tied| distance(tied).powi(2) <= 9.0 * self.get_floor_at(value));
        near.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(value)
    }

    /// Whether a Gaussian with this fraction of the rows is narrow enough to tell one heap from the next, and owes
    /// much to the one that it sits on. From half their spacing up, heaps change its likelihood by under 1%.
    pub fn resolves_heap(&self, mean: f64, deviation: f64, fraction: f64) -> bool {
        // Heaping puts several heaps across the column, and a component on one is far narrower than that.
        let width = self.variance.sqrt();
        self.heaps.iter().filter(|heap| heap.spacing < 2.0 * width && deviation < 0.6 * width).any(|heap| {
            deviation < heap.spacing / 2.0
                && (heap.value - mean).abs() < 1.5 * deviation
                && heap.fraction > 0.1 * fraction
        })
    }

    /// The variance of rounding near a value. A step of h is a step of h/x in the logarithm of x.
    pub fn get_floor_at(&self, value: f64) -> f64 {
        self.rounding.map_or(self.floor, |variance| {
            self.floor.max((variance * (-2.0 * value).exp()).min(self.variance / 4.0))
        })
    }

    /// The same, where a habit of rounding to some values is coarser than the step between all of them.
    pub fn get_rounding_at(&self, value: f64) -> f64 {
        let spacing = self.heaps.iter().map(|heap| heap.spacing).reduce(f64::min).unwrap_or(0.0);
        self.get_floor_at(value).max((spacing * spacing / 12.0).min(self.variance / 4.0))
    }

    fn new(column: &[f64], weights: Option<&[f64]>, scale: Scale) -> Self {
        let cell = |row: usize| (scale.to_position(column[row]), weights.map_or(1.0, |weights| weights[row]));
        let observed = |&(value, weight): &(f64, f64)| !value.is_nan() && weight > 0.0;
        let mut sample: Vec<_> =
            sample_evenly(column.len(), SAMPLED_ROWS).map(cell).filter(observed).collect();
        sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let cells = || (0..column.len()).map(cell).filter(observed);
        let center =
            sample.get(sample.len() / 2).copied().or_else(|| cells().next()).map_or(0.0, |cell| cell.0);
        let (mut count, mut sum, mut squares, mut range) = (0.0, 0.0, 0.0, [center; 2]);
        for (value, weight) in cells() {
            count += weight;
            sum += weight * (value - center);
            squares += weight * (value - center) * (value - center);
            if value < range[0] || value > range[1] {
                range = [range[0].min(value), range[1].max(value)];
            }
        }
        let variance = (squares / count - (sum / count).powi(2)).max(0.0);

        // Gaps of a few units in the last place come from arithmetic, as in 0.1 + 0.2, and not from measuring.
        let same = |a: &(f64, f64), b: &(f64, f64)| b.0 - a.0 <= 4.0 * f64::EPSILON * a.0.abs();
        let gaps =
            sample.windows(2).filter(|pair| !same(&pair[0], &pair[1])).map(|pair| pair[1].0 - pair[0].0);
        let step = gaps.fold(range[1] - range[0], f64::min);
        // One wild value must not lift the floor above the width of the real groups.
        let core_range =
            sample.get(sample.len() * 9 / 10).map_or(0.0, |high| high.0 - sample[sample.len() / 10].0);
        let core_variance = if core_range > 0.0 { variance.min(core_range * core_range) } else { variance };
        let inverse_total = 1.0 / sample.iter().map(|cell| cell.1).sum::<f64>();
        let counts = |tied: &[(f64, f64)]| (tied[0].0, tied.iter().map(|cell| cell.1).sum::<f64>());
        let values: Vec<(f64, f64)> = sample.chunk_by(same).map(counts).collect();
        let step = find_typical_step(&values).clamp(step, 2.0 * step);
        let own_steps = values.windows(2).map(|pair| pair[1].0.exp() - pair[0].0.exp());
        let rounding = (scale == Scale::Logarithmic)
            .then(|| own_steps.reduce(f64::min))
            .flatten()
            .map(|step| step * step / 12.0);
        Self {
            mean: center + sum / count,
            variance,
            range,
            floor: (step * step / 12.0).min(variance / 2.0).max(MIN_VARIANCE_FRACTION * core_variance),
            ties: values
                .iter()
                .filter(|tie| tie.1 > 1.0)
                .map(|&(value, rows)| (value, rows * inverse_total))
                .collect(),
            heaps: find_heaps(&values),
            rounding,
        }
    }
}

/// The median gap between repeated values, or 0 unless most rows repeat. Values that were rounded, converted to
/// other units and rounded again lie up to twice their smallest gap apart.
fn find_typical_step(values: &[(f64, f64)]) -> f64 {
    let pairs = values.windows(2).filter(|pair| pair[0].1.min(pair[1].1) >= 5.0);
    let mut gaps: Vec<f64> = pairs.map(|pair| pair[1].0 - pair[0].0).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    if gaps.len() >= 5.max(values.len() / 2) { gaps[gaps.len() / 2] } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn profile(columns: Vec<Vec<f64>>) -> Profile {
        Profile::new(&columns.into_iter().map(Arc::new).collect::<Vec<_>>(), None, |_| Scale::Linear)
    }

    #[test]
    fn the_floor_is_the_variance_of_rounding() {
        let found = profile(vec![vec![0.1 + 0.2, 0.3, 0.4, 0.9, f64::NAN, 2.0]]);
        assert!((found.columns[0].floor - 0.01 / 12.0).abs() < 1e-15);
        assert_eq!(found.columns[0].range, [0.3, 2.0]);
    }

    #[test]
    fn far_groups_and_a_wild_value_are_no_dependence() {
        let wave =
            |speed: f64| (0..200).map(move |i| (speed * f64::from(i * i)).sin() + 1e8 * f64::from(i % 2));
        let (mut a, b): (Vec<f64>, Vec<f64>) = (wave(1.0).collect(), wave(1.7).collect());
        assert_eq!(profile(vec![a.clone(), b.clone()]).dependences.count, 0);
        a[7] = 1e15;
        assert_eq!(profile(vec![a, b]).dependences.count, 0);
    }

    #[test]
    fn a_column_that_sums_two_others_is_a_flat_direction() {
        let a: Vec<f64> = (0..50).map(|i| f64::from(i).sin()).collect();
        let b: Vec<f64> = (0..50).map(|i| f64::from(i * i).cos()).collect();
        let total = a.iter().zip(&b).map(|(a, b)| a + b).collect();
        assert_eq!(profile(vec![a.clone(), b.clone()]).dependences.count, 0);
        assert_eq!(profile(vec![a, b, total]).dependences.count, 1);
    }
}
