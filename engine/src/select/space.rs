//! The families, covariance types and values of K to choose among.

use std::ops::RangeInclusive;

use super::families::FamilyOption;
use crate::em::EmSolver;
use crate::family::{Shape, Sharing};
use crate::search::{Criterion, SearchConfig};

/// One model of a [`ModelSpace`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModelKey {
    pub k: usize,
    /// An index into the competing families.
    pub family: usize,
    pub shape: Shape,
}

impl ModelKey {
    /// The number of factors, or 0.
    pub fn get_rank(self) -> usize {
        self.shape.get_factor_count().unwrap_or(0)
    }

    pub fn with_rank(self, rank: usize) -> Self {
        Self { shape: self.shape.with_rank(rank), ..self }
    }
}

/// The models to choose among.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelSpace {
    pub ks: RangeInclusive<usize>,
    /// How far the range may be widened while the criterion still improves at its end.
    pub max_k: usize,
    /// One shape, or else all that the rows can support.
    pub shape: Option<Shape>,
    /// The families that compete with the solver's own.
    pub families: Vec<FamilyOption>,
    /// Whether the choice is among the factor-analytic shapes alone.
    pub is_factor_only: bool,
    pub criterion: Criterion,
    /// False if the settings say when a run stops.
    pub has_default_iterations: bool,
}

impl ModelSpace {
    /// The K that a sweep takes after `k`. Beyond the given range it takes growing steps.
    pub(super) fn get_next_k(&self, k: usize) -> usize {
        if k < *self.ks.end() || k >= self.max_k { k + 1 } else { self.max_k.min(k + (k / 4).max(1)) }
    }

    pub(super) fn allows(&self, solver: &EmSolver, k: usize, shape: Shape) -> bool {
        (*self.ks.start()..=self.max_k).contains(&k)
            && (self.list_shapes(solver, k).contains(&shape)
                || shape.get_factor_count().is_some_and(|rank| rank <= self.get_max_rank(solver, k, shape)))
    }

    /// The highest rank to try for `k` components of the same kind as `shape`; 0 if that kind does not compete.
    pub(super) fn get_max_rank(&self, solver: &EmSolver, k: usize, shape: Shape) -> usize {
        let (d, rows) = (solver.family().get_covariance_dimension(), solver.data.total_weight as usize);
        let competes = self.is_factor_only || d > SearchConfig::get().wide_columns;
        if !competes || self.shape.is_some() || solver.options.priors.is_some() {
            return 0;
        }
        // Half of the rows' degrees of freedom are left for the noise. One component has nothing to share.
        let supported = match shape {
            Shape::Factor(_) => rows.saturating_sub(k) / k / 2,
            Shape::TiedFactor(_) if k > 1 => rows.saturating_sub(k) / 2,
            // Their components cost so little that a widened range would run on to groups of three rows.
            Shape::CommonFactor(_)
                if (2..=*self.ks.end()).contains(&k) && solver.options.has_joint_m_step() =>
            {
                rows.saturating_sub(k) / 2
            }
            _ => 0,
        };
        let ranks = 1..=supported.min(solver.family().get_max_rank());
        ranks.take_while(|&rank| k <= shape.with_rank(rank).get_max_k_in_memory(d)).count()
    }

    /// The shapes to search with `k` components, the freest last. Higher ranks are reached from these.
    pub(super) fn list_shapes(&self, solver: &EmSolver, k: usize) -> Vec<Shape> {
        let mut shapes = self.list_supported_shapes(solver, k);
        shapes.retain(|&shape| !self.is_deferred(solver, k, shape));
        shapes
    }

    /// The shapes that are only started from the winner of the search.
    pub(super) fn list_deferred_shapes(&self, solver: &EmSolver, k: usize) -> Vec<Shape> {
        let mut shapes = self.list_supported_shapes(solver, k);
        shapes.retain(|&shape| {
            matches!(shape, Shape::TIED | Shape::FULL) && self.is_deferred(solver, k, shape)
        });
        shapes
    }

    /// Whether `shape` is too expensive to search, and factors can stand in for it.
    fn is_deferred(&self, solver: &EmSolver, k: usize, shape: Shape) -> bool {
        let (config, d) = (SearchConfig::get(), solver.family().get_covariance_dimension());
        d > config.wide_columns
            && shape.is_dense(d)
            && self.get_max_rank(solver, k, Shape::Factor(1)) > 0
            && solver.with_shape(shape).estimate_iteration_cost(k) > config.max_searched_iteration_cost
    }

    fn list_supported_shapes(&self, solver: &EmSolver, k: usize) -> Vec<Shape> {
        let (d, rows) = (solver.family().get_covariance_dimension().max(1), solver.data.total_weight);
        let is_supported = |shape: &Shape| match shape.letters()[2] {
            // The other types found the groups no better, and several cost eigenvectors.
            _ if self.criterion == Criterion::Smoothed && !Shape::BASIC.contains(shape) => false,
            _ if shape.is_diagonal(d) => true,
            _ if k > shape.get_max_k_in_memory(d) => false,
            // The other shapes would be compared by what they make of the floor, and not of the data.
            _ if self.criterion != Criterion::Smoothed
                && solver.data.profiles.iter().any(|profile| profile.dependences.tight)
                && !matches!(*shape, Shape::TIED | Shape::FULL) =>
            {
                false
            }
            // Eigenvectors of every component in every iteration take cubic time with a large constant.
            _ if d > 100 && shape.needs_eigenvectors() => false,
            Sharing::Equal => rows > (k + 2 * d) as f64 && d <= 1000,
            _ => rows > (k * (d + 2)) as f64 && k * d * d <= 1_000_000,
        };
        match self.shape {
            _ if solver.family().get_covariance_dimension() == 0 => vec![Shape::DIAGONAL],
            Some(shape) => vec![shape],
            None if self.is_factor_only && k == 1 => vec![Shape::Factor(1)],
            None if self.is_factor_only => vec![Shape::TiedFactor(1), Shape::Factor(1)],
            None => Shape::list_distinct(k, d).iter().copied().filter(is_supported).collect(),
        }
    }
}
