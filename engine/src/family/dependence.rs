//! Columns that are combinations of others.
//!
//! The test is on differences between rows, each scaled to length one. A true dependence holds in all of them,
//! whereas a wild value or far-apart groups make only the covariance look flat.

use nalgebra::DMatrix;

use super::layout::Scale;
use crate::data::Numbers;
use crate::numeric::sample_evenly;

/// A variance under this many floors is no width at all. Under h²/2π, or 1.9 floors, a Gaussian on one rounded
/// value has a density above 1/h, and so gains from the rounding alone.
pub const FLAT_FLOOR_MULTIPLE: f64 = 2.1;

const SAMPLED_ROWS: usize = 2048;

/// Wider tables are not checked, since that takes cubic time.
const MAX_COLUMNS: usize = 256;

/// The fraction of the differences' variance under which a direction is empty but for the arithmetic's rounding.
const EXACT_EIGENVALUE: f64 = 1e-12;

/// Under this fraction, a dependence is a formula rather than a strong correlation between coarse columns.
const TIGHT_EIGENVALUE: f64 = 1e-5;

/// The directions in which the table as a whole is no wider than its resolution.
#[derive(Debug, Clone, Default)]
pub struct Dependences {
    pub count: usize,
    /// Whether one holds to the last digits.
    pub exact: bool,
    /// Whether one is so tight that a column must have been worked out from the others.
    pub tight: bool,
    /// The narrowest one's variance, in floors.
    narrowest: Option<f64>,
}

impl Dependences {
    /// The fraction of the floor that covariances are held to: less than all where the table itself is narrower,
    /// so that one component is still the table's own covariance.
    pub fn get_floor_fraction(&self) -> f64 {
        self.narrowest.filter(|_| !self.exact).map_or(1.0, |narrowest| (narrowest / 4.0).min(1.0))
    }

    /// `floors` has the variance floor of each column that is wider than its floor.
    pub(super) fn find(columns: &[Numbers], floors: &[Option<f64>], scales: &[Scale]) -> Self {
        let wide: Vec<usize> = (0..columns.len()).filter(|&j| floors[j].is_some()).collect();
        if !(2..=MAX_COLUMNS).contains(&wide.len()) {
            return Self::default();
        }
        let complete = |&row: &usize| wide.iter().all(|&j| !columns[j][row].is_nan());
        let rows: Vec<usize> = sample_evenly(columns[0].len(), SAMPLED_ROWS).filter(complete).collect();
        if rows.len() <= 2 * wide.len() {
            return Self::default();
        }
        let cell = |i: usize, j: usize| scales[wide[j]].to_position(columns[wide[j]][rows[i % rows.len()]]);
        // Rows are compared with the next but one as well, in case two groups take turns.
        let mut steps = DMatrix::from_fn(rows.len(), wide.len(), |i, j| cell(i + 1 + i % 2, j) - cell(i, j));
        let mut units = Vec::new();
        for mut column in steps.column_iter_mut() {
            let mut sizes: Vec<f64> =
                column.iter().map(|step| step.abs()).filter(|&size| size > 0.0).collect();
            let quartile = sizes.len() / 4;
            if sizes.is_empty() {
                return Self::default();
            }
            let unit = *sizes.select_nth_unstable_by(quartile, f64::total_cmp).1;
            column /= unit;
            units.push(unit);
        }
        let mut directions = steps;
        directions.row_iter_mut().for_each(|mut row| _ = row.try_normalize_mut(0.0));
        let eigen = (directions.transpose() * &directions / rows.len() as f64).symmetric_eigen();
        let centered = DMatrix::from_fn(rows.len(), wide.len(), |i, j| (cell(i, j) - cell(0, j)) / units[j]);
        let in_floors = |axis: usize| {
            let direction = eigen.eigenvectors.column(axis);
            let floor: f64 = (0..wide.len())
                .map(|j| floors[wide[j]].unwrap_or(0.0) * (direction[j] / units[j]).powi(2))
                .sum();
            if eigen.eigenvalues[axis] < EXACT_EIGENVALUE {
                0.0
            } else {
                (&centered * direction).variance() / floor
            }
        };
        let flat: Vec<f64> =
            (0..wide.len()).map(in_floors).filter(|&variance| variance <= FLAT_FLOOR_MULTIPLE).collect();
        let min_eigenvalue = eigen.eigenvalues.min();
        Self {
            count: flat.len(),
            exact: min_eigenvalue < EXACT_EIGENVALUE,
            tight: !flat.is_empty() && min_eigenvalue < TIGHT_EIGENVALUE,
            narrowest: flat.into_iter().reduce(f64::min),
        }
    }
}
