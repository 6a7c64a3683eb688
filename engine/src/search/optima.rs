//! The distinct ends that runs reach, whatever the order of their components.

use std::cmp::Ordering;

use super::config::SearchConfig;
use super::diagnostics::is_empty;
use crate::em::Run;
use crate::mixture::{Mixture, MixtureParameters, ProductFamily};

/// How good an answer is: a sound fit beats any spurious one, and otherwise the higher objective wins.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Rank {
    is_sound: bool,
    objective: f64,
}

impl Rank {
    pub fn new(is_sound: bool, objective: f64) -> Self {
        Self { is_sound, objective }
    }

    pub fn add_margin(self, margin: f64) -> Self {
        Self { objective: self.objective + margin, ..self }
    }

    /// For sorting from the best to the worst.
    pub fn compare_descending(&self, other: &Self) -> Ordering {
        other.is_sound.cmp(&self.is_sound).then(other.objective.total_cmp(&self.objective))
    }
}

/// A local maximum, or wherever else runs stopped.
#[derive(Debug, Clone)]
pub struct Optimum {
    /// The highest of the ends that were taken to be this one.
    pub mixture: Mixture,
    /// What the runs maximised.
    pub objective: f64,
    /// log L there.
    pub log_likelihood: f64,
    /// How many starts ended here.
    pub starts: usize,
    /// False if it owes its objective to a degenerate component.
    pub sound: bool,
    #[doc(hidden)]
    pub parameters: MixtureParameters,
    /// The components that have rows.
    occupied: Vec<usize>,
}

impl Optimum {
    fn from_run(run: &Run, sound: bool, starts: usize) -> Self {
        let (objective, log_likelihood, parameters) =
            (run.objective(), run.log_likelihood(), run.get_parameters().clone());
        Self {
            mixture: run.mixture().clone(),
            objective,
            log_likelihood,
            starts,
            sound,
            parameters,
            occupied: list_occupied(run),
        }
    }

    /// Whether this is the better answer: a sound end beats any spurious one, and otherwise the higher wins.
    pub fn beats(&self, other: &Self) -> bool {
        self.get_rank() > other.get_rank()
    }

    fn get_rank(&self) -> Rank {
        Rank::new(self.sound, self.objective)
    }

    /// Whether `run` has ended here.
    pub(crate) fn matches(&self, run: &Run) -> bool {
        let (config, family): (_, &ProductFamily) = (SearchConfig::get(), run.solver().family());
        let is_near = |own: usize, other: usize| {
            family.measure_separation((&self.parameters, own), (run.get_parameters(), other))
                < config.same_separation
        };
        (self.objective - run.objective()).abs() < config.same_objective && {
            let occupied = list_occupied(run);
            self.occupied.iter().all(|&own| occupied.iter().any(|&other| is_near(own, other)))
                && occupied.iter().all(|&other| self.occupied.iter().any(|&own| is_near(own, other)))
        }
    }
}

fn list_occupied(run: &Run) -> Vec<usize> {
    (0..run.k()).filter(|&index| !is_empty(run, index)).collect()
}

/// Optima in the order that they were found, so that an index never changes.
#[derive(Debug, Clone, Default)]
pub struct Optima(Vec<Optimum>);

impl Optima {
    /// Records where a run ended, on behalf of `start_count` starts, and returns that optimum's index.
    pub fn record(&mut self, run: &Run, is_sound: bool, start_count: usize) -> usize {
        let Some(index) = self.0.iter().position(|known| known.matches(run)) else {
            self.0.push(Optimum::from_run(run, is_sound, start_count));
            return self.0.len() - 1;
        };
        let known = &mut self.0[index];
        known.starts += start_count;
        if run.objective() > known.objective {
            *known = Optimum::from_run(run, is_sound, known.starts);
        }
        index
    }

    /// Replaces an optimum by the end of a run that went on from it, and returns that end's index.
    pub(super) fn supersede(&mut self, index: usize, run: &Run, is_sound: bool) -> usize {
        let start_count = self.0.remove(index).starts;
        self.record(run, is_sound, start_count)
    }

    pub fn all(&self) -> &[Optimum] {
        &self.0
    }

    /// The indices from the best answer to the worst.
    pub fn rank_indices(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.0.len()).collect();
        order.sort_by(|&a, &b| self.0[a].get_rank().compare_descending(&self.0[b].get_rank()));
        order
    }

    pub fn find_best_index(&self) -> Option<usize> {
        self.rank_indices().first().copied()
    }

    pub fn to_ranked(&self) -> Vec<Optimum> {
        self.rank_indices().into_iter().map(|index| self.0[index].clone()).collect()
    }
}
