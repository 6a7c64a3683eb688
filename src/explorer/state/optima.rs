//! The local optima of one model, under names and colors that Starts, Basins and Grid share.
//!
//! The letters follow the ranking, so a better optimum that is found later moves the others down the alphabet.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::parameters::{measure_distance, sort_by_mean};
use crate::em::{EmSolver, Run};
use crate::error::Result;
use crate::figure::ColorRole;
use crate::search::{Optima, Optimum};
use crate::watch::Watch;

/// Every survey subsamples to this many nanoseconds per iteration, so that their objectives are comparable.
pub const SURVEY_ITERATION_COST: f64 = 15_000.0;
/// Points on a ridge have objectives closer than this.
const RIDGE_TOLERANCE: f64 = 1e-3;

#[derive(Clone)]
pub struct CatalogEntry {
    pub optimum: Optimum,
    /// Whether it stands for a continuum of parameters with one objective, which are then not identifiable.
    pub is_ridge: bool,
    /// The rank in the catalog, which determines the letter and the color.
    pub name_index: usize,
}

#[derive(Default)]
struct Catalog {
    /// The distinct ends of runs. Several lie on one ridge.
    ends: Optima,
    /// The index into `entries` of each end.
    entry_indices: Vec<usize>,
    entries: Vec<CatalogEntry>,
}

/// Clones share one catalog. An entry's index never changes.
#[derive(Clone, Default)]
pub struct SharedCatalog(Arc<Mutex<Catalog>>);

impl CatalogEntry {
    /// A letter, so that an optimum is not mistaken for a component.
    pub fn name(&self) -> String {
        let letter = char::from(b'A' + (self.name_index % 26) as u8);
        if self.name_index < 26 {
            letter.to_string()
        } else {
            format!("{letter}{}", self.name_index / 26 + 1)
        }
    }

    pub fn color(&self) -> ColorRole {
        ColorRole::Secondary(self.name_index)
    }
}

/// Sorts `indices` from the best optimum: non-degenerate first, then by descending objective.
pub fn sort_by_rank(indices: &mut [usize], entries: &[CatalogEntry]) {
    indices.sort_by_key(|&index| entries[index].name_index);
}

impl SharedCatalog {
    fn lock(&self) -> MutexGuard<'_, Catalog> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy, so that drawing never waits for the lock.
    pub fn copy_entries(&self) -> Vec<CatalogEntry> {
        self.lock().entries.clone()
    }

    /// Gives copies of entries, each with its index, their current names. Does nothing while a job has the lock,
    /// since that job's progress causes another call.
    pub fn refresh_names<'a>(&self, copies: impl IntoIterator<Item = (usize, &'a mut CatalogEntry)>) {
        let Ok(catalog) = self.0.try_lock() else { return };
        for (index, copy) in copies {
            copy.name_index = catalog.entries.get(index).map_or(copy.name_index, |entry| entry.name_index);
        }
    }

    /// Records the end of a run, and returns the index of its entry.
    pub fn record(&self, run: &Run, is_non_degenerate: bool, watch: &Watch) -> Result<usize> {
        let mut catalog = self.lock();
        let end_index = catalog.ends.record(run, is_non_degenerate, 1);
        let optimum = catalog.ends.all()[end_index].clone();
        if let Some(&index) = catalog.entry_indices.get(end_index) {
            if optimum.objective > catalog.entries[index].optimum.objective {
                catalog.entries[index].optimum = optimum;
                catalog.assign_names();
            }
            return Ok(index);
        }
        // Cancellation must not leave an end without an entry, so it counts as no ridge.
        let is_on_ridge = |entry: &CatalogEntry| {
            share_ridge(run.solver(), &entry.optimum, &optimum, watch).unwrap_or(false)
        };
        let index = catalog.entries.iter().position(is_on_ridge).unwrap_or(catalog.entries.len());
        catalog.entry_indices.push(index);
        match catalog.entries.get_mut(index) {
            Some(entry) => entry.is_ridge = true,
            None => catalog.push_entry(optimum),
        }
        watch.check().map(|()| index)
    }
}

impl Catalog {
    fn push_entry(&mut self, optimum: Optimum) {
        self.entries.push(CatalogEntry { optimum, is_ridge: false, name_index: 0 });
        self.assign_names();
    }

    fn assign_names(&mut self) {
        let mut ranking: Vec<usize> = (0..self.entries.len()).collect();
        ranking.sort_by(|&left, &right| {
            let [left, right] = [left, right].map(|index| &self.entries[index].optimum);
            right.beats(left).cmp(&left.beats(right))
        });
        for (name_index, index) in ranking.into_iter().enumerate() {
            self.entries[index].name_index = name_index;
        }
    }
}

/// Whether two ends lie on one ridge of the objective. From the midpoint of two isolated optima, EM reaches
/// their objective only by moving to one of them. On a ridge it reaches it nearby.
fn share_ridge(solver: &EmSolver, left: &Optimum, right: &Optimum, watch: &Watch) -> Result<bool> {
    if !(left.sound && right.sound) || (left.objective - right.objective).abs() > RIDGE_TOLERANCE {
        return Ok(false);
    }
    let family = solver.family();
    let [from, to] = [left, right].map(|optimum| sort_by_mean(family, &optimum.parameters));
    let mut run = Run::new(solver, &family.interpolate_parameters(&from, &to, 0.5), watch)?;
    run.finish(watch)?;
    let (end, min_distance) =
        (sort_by_mean(family, run.get_parameters()), 0.2 * measure_distance(family, &from, &to));
    let is_distinct =
        [&from, &to].iter().all(|mixture| measure_distance(family, mixture, &end) > min_distance);
    Ok(is_distinct && (run.objective() - left.objective).abs() <= RIDGE_TOLERANCE)
}
