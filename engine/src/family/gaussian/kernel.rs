//! The Gaussian's part of a pass: log-densities and moments of a block of rows.

use std::ops::Range;

use super::missing::{Conditional, MissingMask};
use super::parameters::{Factorization, GaussianParameters};
use super::scatter::{ScatterWorkspace, WeightedBlock};
use super::single_precision::SinglePrecisionPass;
use crate::data::Numbers;
use crate::family::layout::Scale;
use crate::family::profile::Profile;
use crate::family::rows::{Block, Rows};
use crate::family::traits::{Kernel, SinglePrecisionBlock};
use crate::numeric::simd::take_logarithms;
use crate::numeric::{BlockBuffer, CovarianceMatrix, Moments, Real, RowBuffer};

const COLUMNS_IN_CACHE: usize = 8;
const ROWS_IN_CACHE: usize = 64;

const UNLOADED_BLOCK: &str = "only load_in_single_precision returns a SinglePrecisionBlock";

/// `P` is a Gaussian's parameters, or those of a family that extends them.
pub struct GaussianKernel<'a, P> {
    parameters: &'a [P],
    factorizations: &'a [Factorization],
    columns: &'a [Numbers],
    pub(super) scales: &'a [Scale],
    /// The block, with a buffer for each column.
    pub(super) x: Vec<BlockBuffer>,
    /// −Σ ln x, which makes a lognormal likelihood that of the data as given.
    jacobian: Option<Box<BlockBuffer>>,
    pub mask: MissingMask,
    /// For each component, once a block has had missing cells.
    conditionals: Vec<Conditional>,
    /// The components that are evaluated.
    pub candidates: Vec<usize>,
    is_diagonal: bool,
    workspace: ScatterWorkspace,
    /// Sums about each component's origin, which cancel far less than sums about zero.
    sums: Vec<Moments>,
    /// Made for the first block that asks for it, and `Some(None)` if the components do not allow it.
    single: Option<Option<SinglePrecisionPass>>,
}

/// `0..len` cut into ranges of at most `size`.
pub(super) fn split_range(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

impl<'a, P: AsRef<GaussianParameters>> GaussianKernel<'a, P> {
    pub fn new(
        parameters: &'a [P],
        factorizations: &'a [Factorization],
        rows: &'a Rows,
        scales: &'a [Scale],
    ) -> Self {
        let columns = rows.columns();
        let is_diagonal = parameters.iter().all(|own| own.as_ref().covariance.is_diagonal());
        Self {
            parameters,
            factorizations,
            columns,
            scales,
            x: vec![BlockBuffer::ZERO; columns.len()],
            jacobian: scales.contains(&Scale::Logarithmic).then(|| Box::new(BlockBuffer::ZERO)),
            mask: MissingMask::default(),
            conditionals: Vec::new(),
            candidates: (0..parameters.len()).collect(),
            is_diagonal,
            workspace: ScatterWorkspace::new(columns.len(), is_diagonal),
            sums: Vec::new(),
            single: None,
        }
    }

    /// Diagonal components do so little with each cell that a wide block must be taken in slices that stay in
    /// the L1 cache while all the components read them.
    fn is_sliced(&self) -> bool {
        self.is_diagonal && self.x.len() > COLUMNS_IN_CACHE && self.mask.is_empty()
    }

    fn list_row_slices(&self, padded_len: usize) -> impl Iterator<Item = Range<usize>> + use<P> {
        split_range(padded_len, if self.is_sliced() { ROWS_IN_CACHE } else { padded_len })
    }

    fn list_column_slices(&self) -> impl Iterator<Item = Range<usize>> + use<P> {
        split_range(self.x.len(), if self.is_sliced() { COLUMNS_IN_CACHE } else { self.x.len() })
    }

    fn load_block(&mut self, block: &Block) {
        for (buffer, column) in self.x.iter_mut().zip(self.columns) {
            let first = column[block.get_row(0)];
            block.gather(column, if first.is_nan() { 1.0 } else { first }, buffer);
        }
        if let Some(jacobian) = &mut self.jacobian {
            jacobian.fill(0.0);
            for (buffer, _) in
                self.x.iter_mut().zip(self.scales).filter(|(_, scale)| **scale == Scale::Logarithmic)
            {
                let values = &mut buffer[..block.padded_len()];
                take_logarithms(values, f64::MIN_POSITIVE);
                jacobian
                    .iter_mut()
                    .zip(values)
                    .for_each(|(sum, log)| *sum -= if log.is_nan() { 0.0 } else { *log });
            }
        }
        self.mask.find_missing_cells(&self.x, block.len());
    }

    /// Writes `get_constant(k)` − ½ δ to `out[k]`, where δ is the squared Mahalanobis distance of the observed cells.
    pub fn write_distances(
        &mut self,
        block: &Block,
        get_constant: impl Fn(usize) -> f64,
        out: &mut [BlockBuffer],
    ) {
        self.load_block(block);
        let padded_len = block.padded_len();
        if !self.mask.is_empty() {
            self.conditionals.resize_with(self.parameters.len(), Conditional::default);
        }
        for rows in self.list_row_slices(padded_len) {
            for &k in &self.candidates {
                let (parameters, factorization) = (self.parameters[k].as_ref(), &self.factorizations[k]);
                if !self.mask.is_empty() {
                    self.mask.condition(parameters, factorization, &mut self.x, &mut self.conditionals[k]);
                }
                factorization.whitener.write_log_densities(
                    &self.x,
                    get_constant(k) - factorization.smoothing_distance / 2.0,
                    rows.clone(),
                    &mut out[k],
                );
            }
        }
    }

    /// Corrects the normalising constants of rows with missing cells.
    pub fn marginalize(&self, out: &mut [BlockBuffer]) {
        self.conditionals
            .iter()
            .zip(out)
            .for_each(|(conditional, out)| self.mask.marginalize(conditional, out));
    }

    /// Adds the block to the sums, with each row counted `weights` times. The conditional covariance of its
    /// missing cells is counted `responsibilities` times.
    pub fn accumulate_weighted(
        &mut self,
        block: &Block,
        weights: &[BlockBuffer],
        responsibilities: &[BlockBuffer],
        is_active: &[bool],
    ) {
        self.allocate_sums();
        let padded_len = block.padded_len();
        for columns in self.list_column_slices() {
            for &k in self.candidates.iter().filter(|&&k| is_active[k]) {
                let sums = &mut self.sums[k];
                if !self.mask.is_empty() {
                    self.mask.fill_means(&self.conditionals[k], &mut self.x);
                    self.mask.add_conditional_scatter(
                        &self.conditionals[k],
                        &responsibilities[k],
                        &mut sums.covariance,
                    );
                }
                let weighted = WeightedBlock {
                    x: &self.x,
                    weights: &weights[k],
                    origin: &self.factorizations[k].origin,
                    padded_len,
                };
                self.workspace.add_block(weighted, columns.clone(), sums);
            }
        }
    }

    /// Scoring needs no sums, so they are made on first use.
    fn allocate_sums(&mut self) {
        let create_zeros = |own: &P| {
            let GaussianParameters { mean, covariance } = own.as_ref();
            let mut covariance = covariance.to_storage(covariance.is_diagonal());
            covariance.scale(0.0);
            Moments { weight: 0.0, mean: vec![0.0; mean.len()], covariance }
        };
        if self.sums.is_empty() {
            self.sums = self.parameters.iter().map(create_zeros).collect();
        }
    }

    /// For each row, the first component's mean of each column given the observed cells.
    pub fn impute_rows(mut self, block: &Block) -> Vec<Vec<f64>> {
        self.write_distances(block, |_| 0.0, &mut [BlockBuffer::ZERO]);
        for conditional in &self.conditionals {
            self.mask.add_half_variances(conditional, self.scales, &mut self.x);
        }
        self.list_rows_in_data_units(block)
    }

    pub(super) fn list_rows_in_data_units(&self, block: &Block) -> Vec<Vec<f64>> {
        let get_row = |row: usize| {
            self.x.iter().zip(self.scales).map(move |(buffer, scale)| scale.to_data_units(buffer[row]))
        };
        (0..block.len()).map(|row| get_row(row).collect()).collect()
    }
}

impl<P: AsRef<GaussianParameters>> Kernel for GaussianKernel<'_, P> {
    type Statistics = Moments;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        let factorizations = self.factorizations;
        self.write_distances(block, |k| offsets[k] + factorizations[k].log_normalizer, out);
        self.marginalize(out);
    }

    fn restrict_to(&mut self, components: &[u16]) {
        self.candidates.clear();
        self.candidates
            .extend(components.iter().map(|&k| usize::from(k)).filter(|&k| k < self.parameters.len()));
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        self.jacobian.as_deref()
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        self.accumulate_weighted(block, responsibilities, responsibilities, is_active);
    }

    fn load_in_single_precision(
        &mut self,
        block: &Block,
        profile: &Profile,
    ) -> Option<&mut dyn SinglePrecisionBlock> {
        let components = self.parameters.iter().map(AsRef::as_ref).zip(self.factorizations);
        self.single
            .get_or_insert_with(|| SinglePrecisionPass::new(components, profile, self.is_diagonal))
            .as_ref()?;
        let is_complete = if self.jacobian.is_some() {
            self.load_block(block);
            let logarithms = self.x.iter().map(|buffer| &buffer[..]);
            self.single.as_mut()?.as_mut()?.load_block(&Block::Adjacent(0..block.len()), logarithms)
        } else {
            self.single.as_mut()?.as_mut()?.load_block(block, self.columns.iter().map(|column| &column[..]))
        };
        is_complete.then_some(self)
    }

    fn finish(mut self) -> Vec<Moments> {
        self.allocate_sums();
        for ((sums, parameters), factorization) in
            self.sums.iter_mut().zip(self.parameters).zip(self.factorizations)
        {
            if sums.weight <= f64::MIN_POSITIVE {
                *sums = parameters.as_ref().to_moments(0.0);
                continue;
            }
            if let CovarianceMatrix::Full(matrix) = &mut sums.covariance {
                matrix.fill_lower_triangle_with_upper_triangle();
            }
            sums.mean.iter_mut().for_each(|sum| *sum /= sums.weight);
            sums.covariance.scale(sums.weight.recip());
            sums.covariance.add_outer_product(-1.0, &sums.mean);
            sums.covariance.add_to_diagonal(&factorization.smoothing);
            sums.mean.iter_mut().zip(&factorization.origin).for_each(|(shift, origin)| *shift += origin);
        }
        self.sums
    }
}

impl<P: AsRef<GaussianParameters>> SinglePrecisionBlock for GaussianKernel<'_, P> {
    fn write_log_densities(&self, block: &Block, offsets: &[f64], out: &mut [RowBuffer<f32>]) -> f64 {
        let Some(Some(single)) = &self.single else { unreachable!("{UNLOADED_BLOCK}") };
        for rows in self.list_row_slices(block.len().next_multiple_of(f32::PADDING_ROWS)) {
            for &k in &self.candidates {
                let own = &single.components[k];
                own.whitener.write_log_densities(
                    &single.x,
                    offsets[k] + own.log_normalizer,
                    rows.clone(),
                    &mut out[k],
                );
            }
        }
        single.shared_term
    }

    fn accumulate_statistics(
        &mut self,
        block: &Block,
        responsibilities: &[RowBuffer<f32>],
        is_active: &[bool],
    ) {
        self.allocate_sums();
        let (slices, padded_len) = (self.list_column_slices(), block.padded_len());
        let Some(Some(single)) = &mut self.single else { unreachable!("{UNLOADED_BLOCK}") };
        for columns in slices {
            for &k in self.candidates.iter().filter(|&&k| is_active[k]) {
                let origin = &single.components[k].origin;
                let weighted =
                    WeightedBlock { x: &single.x, weights: &responsibilities[k], origin, padded_len };
                single.workspace.add_block(weighted, columns.clone(), &mut self.sums[k]);
            }
        }
    }
}
