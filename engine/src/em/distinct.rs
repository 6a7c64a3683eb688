//! Equal rows merged into one weighted row, in an order that depends only on their contents.
//!
//! This is why counts and repeated rows, or a shuffled file, give the same fit, and why a photograph or a
//! column of counts costs only as much as its distinct values.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::data::Numbers;
use crate::mixture::RowSet;
use crate::numeric::{BLOCK_ROWS, sample_evenly};

/// Tables up to this many rows and cells are always merged and ordered.
const SMALL_ROWS: usize = 100_000;
const SMALL_CELLS: f64 = 1e6;

/// A larger table is merged only if this many of its rows hold at least 2% of repeats.
const PROBED_ROWS: usize = 16_384;

/// Rows are hashed in chunks, so many chunks at a time.
const CHUNK_ROWS: usize = 16_384;
const CHUNKS_PER_ROUND: usize = 16;

type Key = [u64; 2];
/// Σw and Σw².
type WeightSums = (f64, f64);

/// Representative rows, and the weight that each stands for.
pub struct DistinctRows {
    pub rows: Vec<u32>,
    pub weights: Vec<f64>,
    squared_weights: Vec<f64>,
}

impl DistinctRows {
    /// Merges the rows that are used, unless the table is large and too few of them repeat.
    pub fn find(
        rows: &RowSet,
        is_used: impl Fn(usize) -> bool + Sync,
        weights: Option<&[f64]>,
        labels: Option<&[u32]>,
    ) -> Option<Self> {
        let label = |row: usize| labels.map_or(0, |labels| labels[row]);
        // Two independent hashes stand for the row: 128 bits do not collide in any table that fits in memory.
        let key = |row: usize| {
            [1, 2].map(|seed| {
                let mut hasher = FixedState::with_seed(seed).build_hasher();
                rows.hash_row(row, &mut hasher);
                hasher.write_u32(label(row));
                hasher.finish()
            })
        };
        let is_small = rows.len() <= SMALL_ROWS
            && rows.len() as f64 * rows.0.iter().map(|group| group.cells_per_row()).sum::<f64>()
                <= SMALL_CELLS;
        if !is_small {
            let probed: HashSet<_> = sample_evenly(rows.len(), PROBED_ROWS).map(key).collect();
            if probed.len() * 50 > rows.len().min(PROBED_ROWS) * 49 {
                return None;
            }
        }
        let max_key_count = if is_small { usize::MAX } else { (rows.len() / 8).max(SMALL_ROWS / 10) };
        let weight = |row: u32| weights.map_or(1.0, |weights| weights[row as usize]);
        let mut merged = merge(rows.len(), |row| is_used(row).then(|| key(row)), weight, max_key_count)?;
        // The copy keeps the sorting in cache when the table is much larger than its distinct rows.
        merged.sort_unstable_by_key(|&(row, _)| row);
        let compact = rows.select(&merged.iter().map(|&(row, _)| row).collect::<Vec<_>>());
        let label_of = |index: u32| label(merged[index as usize].0 as usize);
        let mut order: Vec<u32> = (0..merged.len() as u32).collect();
        order.par_sort_unstable_by(|&a, &b| compact.compare_rows(a, b).then(label_of(a).cmp(&label_of(b))));
        sort_by_neighbourhood(&compact, &mut order);
        compact.group_by_pattern(&mut order);
        let (rows, (weights, squared_weights)) = order.iter().map(|&index| merged[index as usize]).unzip();
        Some(Self { rows, weights, squared_weights })
    }

    /// For each distinct row, the weight of one of the rows that it stands for: Σw² / Σw.
    pub fn list_draw_weights(&self) -> Vec<f64> {
        let pairs = self.squared_weights.iter().zip(&self.weights);
        pairs.map(|(squares, sum)| (squares / sum).max(f64::MIN_POSITIVE)).collect()
    }
}

/// The first row and the weight sums of each key, unless there are more than `max_key_count` keys.
///
/// Keys are partitioned into tables small enough to stay in cache. Each table takes its rows in order, so the
/// number of threads changes no sum.
fn merge(
    rows: usize,
    key: impl Fn(usize) -> Option<Key> + Sync,
    weight: impl Fn(u32) -> f64 + Sync,
    max_key_count: usize,
) -> Option<Vec<(u32, WeightSums)>> {
    let count = (rows / CHUNK_ROWS).next_power_of_two().min(64);
    let mut tables: Vec<HashMap<Key, (u32, WeightSums)>> = vec![HashMap::default(); count];
    let partition_chunk = |start: usize| {
        let mut buckets = vec![Vec::new(); count];
        for row in start..rows.min(start + CHUNK_ROWS) {
            if let Some(key) = key(row) {
                buckets[key[0] as usize & (count - 1)].push((key, row as u32));
            }
        }
        buckets
    };
    for round in (0..rows).step_by(CHUNKS_PER_ROUND * CHUNK_ROWS) {
        let starts =
            (round..rows.min(round + CHUNKS_PER_ROUND * CHUNK_ROWS)).into_par_iter().step_by(CHUNK_ROWS);
        let partitions: Vec<Vec<Vec<(Key, u32)>>> = starts.map(partition_chunk).collect();
        tables.par_iter_mut().enumerate().for_each(|(index, table)| {
            for &(key, row) in partitions.iter().flat_map(|buckets| &buckets[index]) {
                let (sums, weight) = (&mut table.entry(key).or_insert((row, (0.0, 0.0))).1, weight(row));
                *sums = (sums.0 + weight, sums.1 + weight * weight);
            }
        });
        if tables.iter().map(HashMap::len).sum::<usize>() > max_key_count {
            return None;
        }
    }
    Some(tables.into_iter().flat_map(HashMap::into_values).collect())
}

/// Orders rows as the leaves of a k-d tree, so that a block is compact and distant components can skip it.
pub fn sort_by_neighbourhood(rows: &RowSet, order: &mut [u32]) {
    fn partition(columns: &[&Numbers], order: &mut [u32], depth: usize) {
        if order.len() <= BLOCK_ROWS || columns.is_empty() {
            return;
        }
        let (column, middle) =
            (columns[depth % columns.len()], (order.len() / 2).next_multiple_of(BLOCK_ROWS));
        order.select_nth_unstable_by(middle, |&a, &b| column[a as usize].total_cmp(&column[b as usize]));
        let (low, high) = order.split_at_mut(middle);
        partition(columns, low, depth + 1);
        partition(columns, high, depth + 1);
    }
    partition(&rows.columns().collect::<Vec<_>>(), order, 0);
}
