//! A univariate family's part of a pass, and the statistics that it leaves.

use fearless_simd::dispatch;

use super::distribution::{Distribution, Theta};
use crate::data::Numbers;
use crate::family::rows::Block;
use crate::family::traits::{Kernel, Statistics};
use crate::numeric::simd::{dot, get_simd_level, has_nan};
use crate::numeric::{BlockBuffer, QuadraticModel};

/// What one component keeps of one column.
#[derive(Debug, Clone)]
pub enum ColumnStatistics {
    /// The weight of the observed rows, and the sums of their transformed values.
    Sufficient { weight: f64, sums: [f64; 2] },
    /// Q near the current parameters.
    Local(QuadraticModel),
}

#[derive(Debug, Clone)]
pub struct UnivariateStatistics {
    pub count: f64,
    pub columns: Vec<ColumnStatistics>,
    /// The fraction of the M-step to take.
    pub step_fraction: f64,
}

fn find_newton_target(model: &QuadraticModel) -> [f64; 3] {
    model.take_step(model.origin, [true; 3], 1.0)
}

impl Statistics for UnivariateStatistics {
    fn get_count(&self) -> f64 {
        self.count
    }

    fn merge(&mut self, other: &Self) {
        let add =
            |own: &mut [f64], other: &[f64]| own.iter_mut().zip(other).for_each(|(own, other)| *own += other);
        self.count += other.count;
        for pair in self.columns.iter_mut().zip(&other.columns) {
            match pair {
                (
                    ColumnStatistics::Sufficient { weight, sums },
                    ColumnStatistics::Sufficient { weight: other_weight, sums: other_sums },
                ) => {
                    *weight += other_weight;
                    add(sums, other_sums);
                }
                (ColumnStatistics::Local(own), ColumnStatistics::Local(other)) => {
                    add(&mut own.values, &other.values)
                }
                _ => unreachable!("all the chunks of a pass keep one kind of statistics"),
            }
        }
    }

    /// A quadratic model stands for its maximum, and is moved whole when that is extrapolated.
    fn flatten(&self, values: &mut Vec<f64>) {
        for column in &self.columns {
            match column {
                ColumnStatistics::Sufficient { weight, sums } => {
                    values.extend(sums.map(|sum| sum / weight.max(f64::MIN_POSITIVE)))
                }
                ColumnStatistics::Local(model) => {
                    values.extend(&find_newton_target(model)[..model.coordinate_count])
                }
            }
        }
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        for column in &self.columns {
            match column {
                // Transformed values are logarithms, sines or cosines, of order one, or else a positive mean.
                ColumnStatistics::Sufficient { weight, sums } => {
                    precisions.extend(sums.map(|sum| weight.sqrt() / (sum / weight).abs().max(1.0)))
                }
                ColumnStatistics::Local(model) => precisions.extend(
                    model.scales[..model.coordinate_count].iter().map(|scale| self.count.sqrt() / scale),
                ),
            }
        }
    }

    fn unflatten(&mut self, count: f64, values: &mut &[f64]) {
        let mut take_value = || values.split_off_first().copied().unwrap_or(f64::NAN);
        self.count = count;
        for column in &mut self.columns {
            match column {
                ColumnStatistics::Sufficient { weight, sums } => sums.fill_with(|| take_value() * *weight),
                ColumnStatistics::Local(model) => {
                    let target = find_newton_target(model);
                    (0..model.coordinate_count).for_each(|j| model.origin[j] += take_value() - target[j]);
                }
            }
        }
    }
}

/// One component's parameters for one column: the current ones, then any others at which Q is summed. Each comes
/// with ln P(the range of truncation).
pub struct ColumnDensities {
    pub points: Vec<(Theta, f64)>,
    pub empty_statistics: ColumnStatistics,
}

/// One column of a block.
struct ColumnBlock {
    transformed: [BlockBuffer; 2],
    /// 1 for a value that is observed exactly and 0 otherwise, unless all are.
    mask: Option<Box<BlockBuffer>>,
    /// The index and the bounds of each value that is known only to lie between them.
    intervals: Vec<(usize, [f64; 2])>,
}

pub struct UnivariateKernel<'a, D> {
    distribution: &'a D,
    /// For each component and column.
    densities: &'a [Vec<ColumnDensities>],
    /// For each column its values, and in a group with intervals then its lower and upper bounds.
    columns: Vec<&'a [Numbers]>,
    blocks: Vec<ColumnBlock>,
    shared: BlockBuffer,
    scratch: BlockBuffer,
    statistics: Vec<UnivariateStatistics>,
}

impl<'a, D: Distribution> UnivariateKernel<'a, D> {
    pub fn new(
        distribution: &'a D,
        densities: &'a [Vec<ColumnDensities>],
        columns: &'a [Numbers],
        stride: usize,
    ) -> Self {
        let create_statistics = |own: &Vec<ColumnDensities>| UnivariateStatistics {
            count: 0.0,
            columns: own.iter().map(|column| column.empty_statistics.clone()).collect(),
            step_fraction: 1.0,
        };
        let create_block =
            |_| ColumnBlock { transformed: [BlockBuffer::ZERO; 2], mask: None, intervals: Vec::new() };
        Self {
            distribution,
            densities,
            columns: columns.chunks(stride).collect(),
            blocks: columns.chunks(stride).map(create_block).collect(),
            shared: BlockBuffer::ZERO,
            scratch: BlockBuffer::ZERO,
            statistics: densities.iter().map(create_statistics).collect(),
        }
    }

    fn load_block(&mut self, block: &Block) {
        let ([min, max], padded_len) = (self.distribution.describe().support.0, block.padded_len());
        // Any value inside the support can stand in for one that is masked.
        let filler = if max < 1.5 { 0.5 } else { min.max(1.0) };
        self.shared.fill(0.0);
        for (own, columns) in self.blocks.iter_mut().zip(&self.columns) {
            let [first, second] = &mut own.transformed;
            block.gather(&columns[0], filler, first);
            own.intervals.clear();
            if let [_, lower, upper] = columns {
                let bounds = (0..block.len())
                    .map(|index| (index, [lower, upper].map(|bound| bound[block.get_row(index)])));
                own.intervals.extend(bounds.filter(|(_, [low, high])| low < high));
                own.intervals.iter().for_each(|&(index, _)| first[index] = f64::NAN);
            }
            own.mask = has_nan(&first[..padded_len]).then(|| {
                let mut mask = Box::new(BlockBuffer::ZERO);
                for (value, mask) in first[..padded_len].iter_mut().zip(mask.iter_mut()) {
                    (*value, *mask) = if value.is_nan() { (filler, 0.0) } else { (*value, 1.0) };
                }
                mask
            });
            second.clone_from(first);
            self.scratch.fill(0.0);
            self.distribution.transform_values(
                &mut first[..padded_len],
                &mut second[..padded_len],
                &mut self.scratch[..padded_len],
            );
            for buffer in [first, second, &mut self.scratch] {
                own.mask.iter().for_each(|mask| apply_mask(&mut buffer[..padded_len], mask));
            }
            self.shared.iter_mut().zip(&self.scratch[..padded_len]).for_each(|(sum, term)| *sum += term);
        }
    }
}

fn apply_mask(values: &mut [f64], mask: &BlockBuffer) {
    values
        .iter_mut()
        .zip(mask.iter())
        .for_each(|(value, &mask)| *value = if mask > 0.0 { *value } else { 0.0 });
}

impl ColumnBlock {
    /// Writes each row's log-density or log-probability, with 0 for a missing cell.
    fn evaluate(
        &self,
        distribution: &impl Distribution,
        (theta, log_retained): (Theta, f64),
        out: &mut [f64],
    ) {
        let values = self.transformed.each_ref().map(|buffer| &buffer[..out.len()]);
        // Inside `dispatch!`, plain loops are compiled for the widest vectors.
        dispatch!(get_simd_level(), _ => {
            distribution.write_log_densities(theta, values, out);
            // The bound keeps 0 × the log-density of an impossible row at 0.
            out.iter_mut().for_each(|value| *value = if *value > -1e200 { *value - log_retained } else { -1e200 });
            self.mask.iter().for_each(|mask| apply_mask(out, mask));
        });
        let mut previous = ([f64::NAN; 2], 0.0);
        for &(index, bounds) in &self.intervals {
            if bounds != previous.0 {
                previous = (bounds, distribution.compute_log_probability(theta, bounds) - log_retained);
            }
            out[index] = previous.1;
        }
    }
}

impl<D: Distribution> Kernel for UnivariateKernel<'_, D> {
    type Statistics = UnivariateStatistics;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        self.load_block(block);
        let padded_len = block.padded_len();
        for ((densities, out), &offset) in self.densities.iter().zip(out).zip(offsets) {
            out[..padded_len].fill(offset);
            for (column, densities) in self.blocks.iter().zip(densities) {
                column.evaluate(self.distribution, densities.points[0], &mut self.scratch[..padded_len]);
                crate::numeric::simd::add_buffer(out, &self.scratch, padded_len);
            }
        }
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        Some(&self.shared)
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        let padded_len = block.padded_len();
        for (k, statistics) in self.statistics.iter_mut().enumerate().filter(|&(k, _)| is_active[k]) {
            let (weights, count) =
                (&responsibilities[k], dot(&responsibilities[k], &BlockBuffer::ONE, padded_len));
            statistics.count += count;
            for ((column, densities), statistics) in
                self.blocks.iter().zip(&self.densities[k]).zip(&mut statistics.columns)
            {
                match statistics {
                    ColumnStatistics::Sufficient { weight, sums } => {
                        *weight += column.mask.as_ref().map_or(count, |mask| dot(weights, mask, padded_len));
                        sums.iter_mut()
                            .zip(&column.transformed)
                            .for_each(|(sum, values)| *sum += dot(weights, values, padded_len));
                    }
                    ColumnStatistics::Local(model) => {
                        for (sum, &point) in model.values.iter_mut().zip(&densities.points) {
                            column.evaluate(self.distribution, point, &mut self.scratch[..padded_len]);
                            *sum += dot(weights, &self.scratch, padded_len);
                        }
                    }
                }
            }
        }
    }

    fn finish(self) -> Vec<UnivariateStatistics> {
        self.statistics
    }
}
