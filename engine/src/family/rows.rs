//! Rows in the form that a family's kernel reads, and the blocks that they are read in.

use std::cmp::Ordering;
use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use crate::data::{NumberColumn, Numbers, SparseRows};
use crate::numeric::simd::{BlockBuffer, PADDING_ROWS, RowBuffer, prefetch};

/// The columns of a search's sample stay in cache, where a prefetch only costs instructions.
const MAX_CACHED_ROWS: usize = 8192;

/// Encoded rows.
#[derive(Debug, Clone)]
pub enum Rows {
    /// The table's own columns, with NaN for a missing cell.
    Dense(Vec<Numbers>),
    /// The non-zero counts of each row, and the part of its log-density that no parameter touches.
    Sparse { counts: Arc<SparseRows>, constants: Numbers },
}

/// Up to a block of rows.
#[derive(Debug, Clone)]
pub enum Block<'a> {
    Adjacent(Range<usize>),
    Listed(&'a [u32]),
}

impl Block<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Adjacent(range) => range.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    /// The length that kernels work to. The rows past [`Self::len`] carry no weight.
    pub fn padded_len(&self) -> usize {
        self.len().next_multiple_of(PADDING_ROWS)
    }

    pub fn get_row(&self, index: usize) -> usize {
        match self {
            Self::Adjacent(range) => range.start + index,
            Self::Listed(rows) => rows[index] as usize,
        }
    }

    /// Copies this block's part of a column, and pads it with `filler`.
    pub fn gather(&self, column: &[f64], filler: f64, buffer: &mut BlockBuffer) {
        match self {
            Self::Adjacent(range) => {
                buffer[..range.len()].copy_from_slice(&column[range.clone()]);
                prefetch_next_block(column, range);
            }
            Self::Listed(rows) => {
                buffer.iter_mut().zip(*rows).for_each(|(slot, &row)| *slot = column[row as usize])
            }
        }
        buffer[self.len()..self.padded_len()].fill(filler);
    }

    /// [`Self::gather`] in single precision, less `center`. Returns whether no cell is missing.
    pub fn gather_rounded(&self, column: &[f64], center: f64, buffer: &mut RowBuffer<f32>) -> bool {
        match self {
            Self::Adjacent(range) => {
                prefetch_next_block(column, range);
                buffer.round_from(column[range.clone()].iter().copied(), center)
            }
            Self::Listed(rows) => buffer.round_from(rows.iter().map(|&row| column[row as usize]), center),
        }
    }
}

fn prefetch_next_block(column: &[f64], range: &Range<usize>) {
    if column.len() > MAX_CACHED_ROWS {
        prefetch(&column[range.end..column.len().min(range.end + range.len())]);
    }
}

/// What the cost of a pass over some rows depends on.
#[derive(Debug, Clone, Copy, Default)]
pub struct RowCost {
    /// The columns, or the mean number of non-zero counts in a row.
    pub cells_per_row: f64,
    /// The fraction of rows at which a new pattern of missing cells starts.
    pub pattern_change_rate: f64,
    pub missing_per_row: f64,
}

impl Rows {
    pub fn from_columns(columns: &[NumberColumn]) -> Self {
        Self::Dense(columns.iter().map(|column| column.values.clone()).collect())
    }

    /// The pairs of a feature and its count in a sparse row; none for a dense one.
    pub fn get_sparse_row(&self, row: usize) -> &[(u32, f32)] {
        match self {
            Self::Dense(_) => &[],
            Self::Sparse { counts, .. } => counts.row(row),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Dense(columns) => columns[0].len(),
            Self::Sparse { counts, .. } => counts.rows(),
        }
    }

    /// The columns of dense rows; none for sparse ones.
    pub fn columns(&self) -> &[Numbers] {
        match self {
            Self::Dense(columns) => columns,
            Self::Sparse { .. } => &[],
        }
    }

    /// How many numbers a row holds, on average.
    pub fn cells_per_row(&self) -> f64 {
        match self {
            Self::Dense(columns) => columns.len() as f64,
            Self::Sparse { counts, .. } => {
                (0..counts.rows()).map(|row| counts.row(row).len()).sum::<usize>() as f64
                    / self.len().max(1) as f64
            }
        }
    }

    /// A copy of the listed rows.
    pub fn select(&self, rows: &[u32]) -> Self {
        match self {
            Self::Dense(columns) => Self::Dense(columns.iter().map(|column| select(column, rows)).collect()),
            Self::Sparse { counts, constants } => {
                Self::Sparse { counts: select_sparse(counts, rows), constants: select(constants, rows) }
            }
        }
    }

    pub fn hash_row(&self, row: usize, hasher: &mut impl Hasher) {
        match self {
            // Adding zero makes −0 and +0 one value.
            Self::Dense(columns) => {
                columns.iter().for_each(|column| hasher.write_u64((column[row] + 0.0).to_bits()))
            }
            Self::Sparse { counts, .. } => counts.row(row).iter().for_each(|&(column, count)| {
                hasher.write_u64(u64::from(column) << 32 | u64::from(count.to_bits()));
            }),
        }
    }

    /// A total order that depends only on the rows' contents.
    pub fn compare_rows(&self, a: u32, b: u32) -> Ordering {
        let (a, b) = (a as usize, b as usize);
        match self {
            Self::Dense(columns) => (columns.iter().map(|column| column[a].total_cmp(&column[b])))
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal),
            Self::Sparse { counts, .. } => {
                counts.row(a).partial_cmp(counts.row(b)).unwrap_or(Ordering::Equal)
            }
        }
    }
}

/// The listed entries of a column.
pub fn select<T: Copy>(column: &[T], rows: &[u32]) -> Arc<Vec<T>> {
    Arc::new(rows.iter().map(|&row| column[row as usize]).collect())
}

pub fn select_sparse(counts: &SparseRows, rows: &[u32]) -> Arc<SparseRows> {
    let mut taken = SparseRows::default();
    rows.iter().for_each(|&row| taken.push(counts.row(row as usize).iter().copied()));
    Arc::new(taken)
}

/// A point with `means` in its missing cells.
pub fn fill_missing(mut point: Vec<f64>, means: &[f64]) -> Vec<f64> {
    point.iter_mut().zip(means).filter(|(value, _)| value.is_nan()).for_each(|(value, mean)| *value = *mean);
    point
}
