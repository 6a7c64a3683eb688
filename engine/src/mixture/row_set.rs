//! The encoded rows of all the groups, side by side.

use std::cmp::Ordering;
use std::hash::Hasher;

use crate::data::Numbers;
use crate::family::Rows;
use crate::numeric::simd::has_nan;

#[derive(Debug, Clone)]
pub struct RowSet(pub Vec<Rows>);

impl RowSet {
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    /// The columns of the groups that are dense.
    pub fn columns(&self) -> impl Iterator<Item = &Numbers> + Clone {
        self.0.iter().flat_map(Rows::columns)
    }

    pub fn has_missing_cells(&self) -> bool {
        self.columns().any(|column| has_nan(column))
    }

    /// A copy of the listed rows.
    pub fn select(&self, rows: &[u32]) -> Self {
        Self(self.0.iter().map(|group| group.select(rows)).collect())
    }

    pub fn hash_row(&self, row: usize, hasher: &mut impl Hasher) {
        for (index, group) in self.0.iter().enumerate() {
            // Without a separator, an entry of one sparse group could pass for one of the next.
            if index > 0 {
                hasher.write_u64(u64::MAX);
            }
            group.hash_row(row, hasher);
        }
    }

    /// A total order that depends only on the rows' contents.
    pub fn compare_rows(&self, a: u32, b: u32) -> Ordering {
        self.0
            .iter()
            .map(|group| group.compare_rows(a, b))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }

    /// Puts the complete rows first and groups the others by which cells they miss, keeping their order
    /// otherwise. Complete blocks then take the fast path, and a pattern's algebra is done once a block.
    pub fn group_by_pattern(&self, order: &mut Vec<u32>) {
        let incomplete_columns: Vec<&Numbers> = self.columns().filter(|column| has_nan(column)).collect();
        if incomplete_columns.is_empty() {
            return;
        }
        let mut incomplete_rows: Vec<(u64, u32)> = Vec::new();
        order.retain(|&row| {
            let missing =
                (1u64..).zip(&incomplete_columns).filter(|(_, column)| column[row as usize].is_nan());
            let pattern = missing.fold(0u64, |key, (number, _)| key.wrapping_mul(4099).wrapping_add(number));
            if pattern != 0 {
                incomplete_rows.push((pattern, row));
            }
            pattern == 0
        });
        incomplete_rows.sort_by_key(|&(pattern, _)| pattern);
        order.extend(incomplete_rows.iter().map(|&(_, row)| row));
    }
}
