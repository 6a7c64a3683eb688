//! The discrete families' part of a pass. Its cost follows the non-zero counts, with a component per SIMD lane.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x4};

use crate::data::SparseRows;
use crate::family::rows::{Block, Rows};
use crate::family::traits::{Kernel, Statistics};
use crate::numeric::simd::{BlockBuffer, get_simd_level};

/// Four components' values for one feature.
type Quad = [f64; 4];

/// Pairs of a feature and its count.
type Entries = [(u32, f32)];

/// The mean of each feature over a component's rows.
#[derive(Debug, Clone)]
pub struct FeatureMeans {
    pub count: f64,
    pub means: Vec<f64>,
}

impl Statistics for FeatureMeans {
    fn get_count(&self) -> f64 {
        self.count
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        let fraction = if other.count > 0.0 { other.count / self.count } else { 0.0 };
        self.means.iter_mut().zip(&other.means).for_each(|(mean, other)| *mean += fraction * (other - *mean));
    }

    fn flatten(&self, values: &mut Vec<f64>) {
        values.extend_from_slice(&self.means);
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        precisions.extend(self.means.iter().map(|mean| (self.count / (mean + 1e-3)).sqrt()));
    }

    fn unflatten(&mut self, count: f64, values: &mut &[f64]) {
        let (own, rest) = values.split_at(self.means.len());
        self.means.copy_from_slice(own);
        (self.count, *values) = (count, rest);
    }
}

/// Each component's log-density as an intercept and a slope for each feature.
pub struct LinearDensities {
    feature_count: usize,
    /// For each four components, their slopes feature by feature.
    slopes: Vec<Quad>,
    intercepts: Vec<Quad>,
}

impl LinearDensities {
    /// `linearize` writes one component's slopes and returns its intercept.
    pub fn new(
        parameters: &[Vec<f64>],
        feature_count: usize,
        mut linearize: impl FnMut(&[f64], &mut [f64]) -> f64,
    ) -> Self {
        let quad_count = parameters.len().div_ceil(4);
        let (mut slopes, mut intercepts) =
            (vec![[0.0; 4]; quad_count * feature_count], vec![[0.0; 4]; quad_count]);
        let mut own_slopes = vec![0.0; feature_count];
        for (k, means) in parameters.iter().enumerate() {
            intercepts[k / 4][k % 4] = linearize(means, &mut own_slopes);
            slopes[k / 4 * feature_count..]
                .iter_mut()
                .zip(&own_slopes)
                .for_each(|(quad, slope)| quad[k % 4] = *slope);
        }
        Self { feature_count, slopes, intercepts }
    }
}

/// A row's features, and then the markers of a multinomial row's missing cells.
///
/// Given their total n, the observed counts are multinomial in the observed shares, which add up to s. The
/// log-density gains −n ln s, and a missing cell with share p is expected to have held n·p/s.
#[inline(always)]
fn split_markers(row: &Entries, features: usize) -> (&Entries, &Entries) {
    row.split_at(row.len() - row.iter().rev().take_while(|entry| entry.0 as usize >= features).count())
}

/// The n and the s of [`split_markers`] under a component with these `means`.
fn measure_observed(means: &[f64], markers: &Entries) -> (f64, f64) {
    let missing: f64 = markers.iter().map(|marker| means[marker.0 as usize - means.len()]).sum();
    (f64::from(markers[0].1), (1.0 - missing).max(f64::EPSILON))
}

pub struct SparseKernel<'a> {
    parameters: &'a [Vec<f64>],
    linear: &'a LinearDensities,
    counts: &'a SparseRows,
    constants: &'a [f64],
    shared: BlockBuffer,
    /// Σ r·x, laid out as the slopes are. Scoring never needs it, so it is made on first use.
    sums: Vec<Quad>,
    /// Σ r.
    totals: Vec<Quad>,
}

impl<'a> SparseKernel<'a> {
    pub fn new(parameters: &'a [Vec<f64>], linear: &'a LinearDensities, rows: &'a Rows) -> Self {
        let Rows::Sparse { counts, constants } = rows else {
            unreachable!("the count families encode sparse rows")
        };
        let totals = vec![[0.0; 4]; linear.intercepts.len()];
        Self { parameters, linear, counts, constants, shared: BlockBuffer::ZERO, sums: Vec::new(), totals }
    }

    #[inline(always)]
    fn evaluate<S: Simd>(&self, simd: S, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        let tables = self.linear.slopes.chunks_exact(self.linear.feature_count).zip(&self.linear.intercepts);
        for (quad, (buffers, (slopes, intercepts))) in out.chunks_mut(4).zip(tables).enumerate() {
            let intercepts: &Quad =
                &std::array::from_fn(|k| intercepts[k] + offsets.get(4 * quad + k).unwrap_or(&0.0));
            for index in 0..block.len() {
                // Two sums, so that one need not wait for the last addition to the other.
                let (mut sum, mut other) = (f64x4::load_array_ref(simd, intercepts), f64x4::splat(simd, 0.0));
                let (row, markers) = split_markers(self.counts.row(block.get_row(index)), slopes.len());
                for &(feature, count) in row {
                    let slopes = f64x4::load_array_ref(simd, &slopes[feature as usize]);
                    (sum, other) = (other, slopes.mul_add(f64::from(count), sum));
                }
                buffers
                    .iter_mut()
                    .zip((sum + other).to_array())
                    .for_each(|(buffer, value)| buffer[index] = value);
                for k in 0..if markers.is_empty() { 0 } else { buffers.len() } {
                    let (total, probability) = measure_observed(&self.parameters[4 * quad + k], markers);
                    buffers[k][index] -= total * probability.ln();
                }
            }
            buffers.iter_mut().for_each(|buffer| buffer[block.len()..block.padded_len()].fill(0.0));
        }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, block: &Block, responsibilities: &[BlockBuffer], active: &[bool]) {
        let tables = self.sums.chunks_exact_mut(self.linear.feature_count).zip(&mut self.totals);
        for (quad, ((buffers, active), (sums, totals))) in
            responsibilities.chunks(4).zip(active.chunks(4)).zip(tables).enumerate()
        {
            let mut total = f64x4::load_array_ref(simd, totals);
            for index in 0..block.len() {
                let get_responsibility =
                    |k: usize| if k < buffers.len() && active[k] { buffers[k][index] } else { 0.0 };
                let weights = f64x4::load_array(
                    simd,
                    [
                        get_responsibility(0),
                        get_responsibility(1),
                        get_responsibility(2),
                        get_responsibility(3),
                    ],
                );
                if weights.simd_eq(0.0).all_true() {
                    continue;
                }
                total += weights;
                let (row, markers) = split_markers(self.counts.row(block.get_row(index)), sums.len());
                for &(marker, _) in markers {
                    let entry = marker as usize - sums.len();
                    for (k, sum) in sums[entry].iter_mut().enumerate().take(buffers.len()) {
                        let (count, observed) = measure_observed(&self.parameters[4 * quad + k], markers);
                        *sum +=
                            get_responsibility(k) * count * self.parameters[4 * quad + k][entry] / observed;
                    }
                }
                for &(feature, count) in row {
                    let sum = &mut sums[feature as usize];
                    weights.mul_add(f64::from(count), f64x4::load_array_ref(simd, sum)).store_array(sum);
                }
            }
            total.store_array(totals);
        }
    }
}

impl Kernel for SparseKernel<'_> {
    type Statistics = FeatureMeans;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        dispatch!(get_simd_level(), simd => self.evaluate(simd, block, offsets, out));
        block.gather(self.constants, 0.0, &mut self.shared);
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        Some(&self.shared)
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        self.sums.resize(self.linear.slopes.len(), [0.0; 4]);
        dispatch!(get_simd_level(), simd => self.add(simd, block, responsibilities, is_active));
    }

    fn finish(mut self) -> Vec<FeatureMeans> {
        self.sums.resize(self.linear.slopes.len(), [0.0; 4]);
        let feature_count = self.linear.feature_count;
        let compute_means = |k: usize| {
            let total = self.totals[k / 4][k % 4];
            let (count, scale) = if total > f64::MIN_POSITIVE { (total, total.recip()) } else { (0.0, 0.0) };
            let sums = &self.sums[k / 4 * feature_count..][..feature_count];
            FeatureMeans { count, means: sums.iter().map(|sums| sums[k % 4] * scale).collect() }
        };
        (0..self.parameters.len()).map(compute_means).collect()
    }
}
