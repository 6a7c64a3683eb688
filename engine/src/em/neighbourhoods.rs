//! Groups the rows that share their likeliest components in cells, and lists the components that each cell is near.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::candidate_lists::CandidateLists;
use super::precision::Precision;
use super::training_data::TrainingData;
use crate::error::Result;
use crate::family::{Shape, select};
use crate::mixture::{MixtureDensities, MixtureParameters};
use crate::numeric::{BLOCK_ROWS, Posterior};
use crate::watch::Watch;

/// How near a component must be for a row to list it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Truncation {
    /// For comparing optima: a skipped component has under e⁻⁶ of the density of the row's likeliest.
    Coarse,
    /// For the winner: under e⁻⁹, which costs the row less than 1.3 × 10⁻⁴ of log L.
    Fine,
    /// Under e⁻¹³. Where EM is slow, it would take dozens of exact passes to undo the bias of [`Self::Fine`].
    Finest,
}

impl Truncation {
    /// Wide starting components overlap too much for lists, and get some exact iterations to narrow. A converged fit does not narrow.
    pub(super) fn get_max_exact_iterations(self) -> usize {
        if self == Self::Finest { 0 } else { 3 }
    }

    fn get_min_log_ratio(self) -> f64 {
        match self {
            Self::Coarse => -6.0,
            Self::Fine => -9.0,
            Self::Finest => -13.0,
        }
    }
}

/// Rows are near too many components while they list more than this many, or a third of all.
const MAX_LISTED_PER_ROW: usize = 24;

/// Rows are sorted within windows, so that a pass over a window finds its rows in cache.
const MIN_WINDOW_ROWS: usize = 32_768;
const WINDOW_ROWS_PER_COMPONENT: usize = 1024;

/// The components that some adjacent indices are near.
#[derive(Default)]
struct Neighbours {
    /// For each index, its two likeliest components.
    keys: Vec<[u16; 2]>,
    /// For each block, pairs of a row's offset in it and a component.
    pairs: Vec<Vec<(u8, u16)>>,
    is_overfull: bool,
}

impl TrainingData {
    /// The same rows, sorted into cells with their lists. `None` if the lists would be too long to save time.
    pub(super) fn list_neighbours(
        &self,
        parameters: &MixtureParameters,
        shape: Shape,
        truncation: Truncation,
        precision: Precision,
        watch: &Watch,
    ) -> Result<Option<Self>> {
        let (width, densities) = (parameters.weights.len(), MixtureDensities::new(&self.family, parameters));
        // Few components differ little between neighbouring cells, and a whole block has less overhead.
        let cell_rows = if width < 64 { BLOCK_ROWS } else { BLOCK_ROWS / 4 };
        let window_rows = MIN_WINDOW_ROWS.max(WINDOW_ROWS_PER_COMPONENT * width);
        let sort_window = |start: usize| {
            let window = start..self.len().min(start + window_rows);
            let find = |indices| self.find_neighbours(indices, &densities, truncation, precision, watch);
            let neighbours =
                self.reduce_range(window.clone(), parameters.k(), shape, &find, &Neighbours::append)?;
            Ok((!neighbours.is_overfull).then(|| neighbours.sort_into_cells(window, cell_rows, width)))
        };
        let windows = (0..self.len())
            .into_par_iter()
            .step_by(window_rows)
            .map(sort_window)
            .collect::<Result<Option<Vec<_>>>>()?;
        let Some((orders, lists)) =
            windows.map(|windows| windows.into_iter().unzip::<_, _, Vec<_>, Vec<_>>())
        else {
            return Ok(None);
        };
        let (mut order, lists): (Vec<u32>, Vec<Vec<u16>>) =
            (orders.into_iter().flatten().collect(), lists.into_iter().flatten().collect());
        let mean_len = lists.iter().map(Vec::len).sum::<usize>() as f64 / lists.len() as f64;
        let weights = self.weights.as_ref().map(|weights| select(weights, &order));
        order.iter_mut().for_each(|index| *index = self.get_row(*index as usize));
        if mean_len >= 0.6 * width as f64 {
            return Ok(None);
        }
        let cells = Some(Arc::new(CandidateLists { rows: cell_rows, lists, mean_len }));
        Ok(Some(Self { order: Some(Arc::new(order)), weights, cells, ..self.clone() }))
    }

    fn find_neighbours(
        &self,
        indices: Range<usize>,
        densities: &MixtureDensities,
        truncation: Truncation,
        precision: Precision,
        watch: &Watch,
    ) -> Result<Neighbours> {
        let width = densities.parameters.weights.len();
        let (mut evaluator, mut posterior) = (densities.create_evaluator(&self.rows), None);
        let mut single = (precision == Precision::Single).then(|| Posterior::new(width));
        let (mut found, mut pairs, mut pair_count) = (Neighbours::default(), Vec::new(), 0);
        self.for_each_block(indices, watch, |block, _, _| {
            if found.is_overfull {
                return;
            }
            let mut top_two = [[(f64::NEG_INFINITY, 0); 2]; BLOCK_ROWS];
            let visit = |row: usize, component: usize, log_ratio: f64| {
                let (entry, [first, second]) = ((log_ratio, component as u16), top_two[row]);
                top_two[row] = if log_ratio > first.0 {
                    [entry, first]
                } else if log_ratio > second.0 {
                    [first, entry]
                } else {
                    [first, second]
                };
                pairs.push((row as u8, component as u16));
            };
            if let Some(single) = &mut single
                && evaluator
                    .write_single_log_densities(block, &self.profiles[0], &mut single.buffers)
                    .is_some()
            {
                single.visit_near(block.len(), truncation.get_min_log_ratio(), visit);
            } else {
                let posterior = posterior.get_or_insert_with(|| Posterior::new(width));
                evaluator.write_log_densities(block, &mut posterior.buffers);
                posterior.visit_near(block.len(), truncation.get_min_log_ratio(), visit);
            }
            found.keys.extend(top_two[..block.len()].iter().map(|own| own.map(|leader| leader.1)));
            pair_count += pairs.len();
            // A copy has no spare capacity.
            found.pairs.push(pairs.clone());
            pairs.clear();
            found.is_overfull = pair_count > found.keys.len() * MAX_LISTED_PER_ROW.min(width / 3);
        })?;
        Ok(found)
    }
}

impl Neighbours {
    fn append(mut self, mut other: Self) -> Self {
        self.keys.append(&mut other.keys);
        self.pairs.append(&mut other.pairs);
        Self { is_overfull: self.is_overfull || other.is_overfull, ..self }
    }

    /// The indices of `window` in their new order, and the list of each cell.
    fn sort_into_cells(
        self,
        window: Range<usize>,
        cell_rows: usize,
        width: usize,
    ) -> (Vec<u32>, Vec<Vec<u16>>) {
        let mut order: Vec<u32> = (window.start as u32..window.end as u32).collect();
        order.sort_by_key(|&index| self.keys[index as usize - window.start]);
        let mut cell_indices = vec![0; order.len()];
        for (position, &index) in order.iter().enumerate() {
            cell_indices[index as usize - window.start] = position / cell_rows;
        }
        let mut is_listed = vec![false; order.len().div_ceil(cell_rows) * width];
        for (pairs, cell_indices) in self.pairs.iter().zip(cell_indices.chunks(BLOCK_ROWS)) {
            for &(row, component) in pairs {
                is_listed[cell_indices[usize::from(row)] * width + usize::from(component)] = true;
            }
        }
        // Ascending rows are read from memory faster.
        order.chunks_mut(cell_rows).for_each(<[u32]>::sort_unstable);
        let list_components =
            |flags: &[bool]| (0..width as u16).filter(|&own| flags[usize::from(own)]).collect();
        (order, is_listed.chunks(width).map(list_components).collect())
    }
}
