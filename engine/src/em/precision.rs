//! When an E-step may use single precision, and what that costs in accuracy.

use super::options::Algorithm;
use super::solver::EmSolver;

/// With fewer rows, a pass is too small a part of an iteration to gain.
const MIN_SINGLE_PRECISION_ROWS: usize = 512;

/// The rounding error of a row's log-density in single precision, for each of its cells and two more.
const SINGLE_ERROR_PER_CELL: f64 = 3e-7;

/// The rounding of log L must stay well under the difference that tells two optima apart.
const MAX_SINGLE_ERROR: f64 = 0.01;

/// The arithmetic of an E-step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Double,
    /// About twice as fast, and enough to tell optima apart. A block that the kernel refuses gets double precision.
    Single,
}

impl EmSolver {
    /// The lowest precision that the model allows.
    pub fn get_lowest_precision(&self) -> Precision {
        let allows_single = self.has_plain_e_step()
            && self.family().all(|properties| properties.has_single_precision)
            && !self.options.has_noise
            && self.data.len() >= MIN_SINGLE_PRECISION_ROWS
            && self.estimate_single_error() < MAX_SINGLE_ERROR;
        if allows_single { Precision::Single } else { Precision::Double }
    }

    /// The lowest precision whose rounding is well under the solver's tolerance.
    pub fn choose_precision(&self) -> Precision {
        if 10.0 * self.estimate_single_error() < self.stopping.tolerance {
            self.get_lowest_precision()
        } else {
            Precision::Double
        }
    }

    /// Whether this is the default algorithm on one group, with no factors, covariates, labels or units.
    pub(super) fn has_plain_e_step(&self) -> bool {
        self.options.algorithm == Algorithm::Accelerated
            && self.options.shape().get_factor_count().is_none()
            && self.family().groups.len() == 1
            && self.family().gating.is_none()
            && !self.data.has_labels()
            && self.family().spec.unit.is_row()
    }

    /// The rounding error of log L in single precision. The errors of distinct rows are independent.
    pub fn estimate_single_error(&self) -> f64 {
        SINGLE_ERROR_PER_CELL * (2.0 + self.data.get_cells_per_row()) * self.data.total_squared_weight.sqrt()
    }
}
