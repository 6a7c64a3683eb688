//! The best fit so far for each K and shape, on one set of rows.

use std::collections::BTreeMap;

use super::space::SelectionSpace;
use crate::em::{EmSolver, Run};
use crate::error::Result;
use crate::family::Shape;
use crate::mixture::MixtureParameters;
use crate::numeric::map_parallel;
use crate::search::candidate::{Candidate, Criterion};
use crate::search::config::SearchConfig;
use crate::search::diagnostics::{has_tiny_component, is_sound};
use crate::search::optima::Rank;
use crate::search::trial::Trial;
use crate::watch::Watch;

/// A K and a shape.
pub type Key = (usize, Shape);

pub struct Entry {
    pub run: Run,
    pub candidate: Candidate,
}

pub struct CandidateTable<'a> {
    pub solver: EmSolver,
    pub criterion: Criterion,
    min_k: usize,
    pub entries: BTreeMap<Key, Entry>,
    /// Told of each candidate whenever it improves.
    listener: &'a (dyn Fn(&Candidate) + Sync),
}

impl<'a> CandidateTable<'a> {
    pub fn new(solver: &EmSolver, space: &SelectionSpace, listener: &'a (dyn Fn(&Candidate) + Sync)) -> Self {
        Self {
            solver: solver.clone(),
            criterion: space.criterion,
            min_k: *space.ks.start(),
            entries: BTreeMap::new(),
            listener,
        }
    }

    /// The keys from the best candidate to the worst.
    pub fn rank_keys(&self) -> Vec<Key> {
        let mut keys: Vec<Key> = self.entries.keys().copied().collect();
        keys.sort_by(|a, b| self.entries[a].candidate.compare(&self.entries[b].candidate, self.criterion));
        keys
    }

    pub fn find_leader(&self) -> Option<Key> {
        self.rank_keys().first().copied()
    }

    /// The best shape with `k` components.
    pub fn find_leader_at(&self, k: usize) -> Option<Key> {
        self.rank_keys().into_iter().find(|key| key.0 == k)
    }

    /// How far one candidate is behind another. A spurious one is infinitely far behind a sound one.
    pub fn measure_gap(&self, key: Key, ahead: Key) -> f64 {
        let [own, ahead] = [key, ahead].map(|key| &self.entries[&key].candidate);
        if ahead.is_acceptable() && !own.is_acceptable() {
            f64::INFINITY
        } else {
            own.score(self.criterion) - ahead.score(self.criterion)
        }
    }

    /// Keeps a run if it is the best yet for its K and shape.
    pub fn record_run(&mut self, run: Run, watch: &Watch) -> Result<()> {
        let entry = self.create_entry(run, watch)?;
        self.record_entry(entry);
        Ok(())
    }

    fn create_entry(&self, run: Run, watch: &Watch) -> Result<Entry> {
        let is_eligible = run.k() == self.min_k || !has_tiny_component(&run);
        Ok(Entry { candidate: Candidate::from_run(&run, is_sound(&run, watch)?, is_eligible, watch)?, run })
    }

    fn record_entry(&mut self, entry: Entry) {
        let key = (entry.candidate.k, entry.candidate.shape);
        if self.entries.get(&key).is_none_or(|known| entry.get_rank() > known.get_rank()) {
            (self.listener)(&entry.candidate);
            self.entries.insert(key, entry);
        }
    }

    /// Runs each shape from each of its starts, the shapes in parallel.
    pub fn run_starts(&mut self, starts: Vec<(Shape, Vec<MixtureParameters>)>, watch: &Watch) -> Result<()> {
        let leader = self
            .find_leader()
            .map(|key| &self.entries[&key])
            .filter(|leader| leader.candidate.is_acceptable());
        let config = SearchConfig::get();
        let run_shape = |(shape, shape_starts): (Shape, Vec<MixtureParameters>)| {
            let solver = self.solver.with_shape(shape);
            let mut best: Option<Entry> = None;
            for start in shape_starts {
                let k = start.k();
                let known = best
                    .iter()
                    .chain(self.entries.get(&(k, shape)))
                    .filter(|entry| entry.candidate.is_acceptable());
                let own_objective =
                    known.map(|entry| entry.run.objective()).fold(f64::NEG_INFINITY, f64::max);
                let needed = leader
                    .filter(|_| solver.estimate_iteration_cost(k) > config.pruned_iteration_cost)
                    .map_or(own_objective, |leader| {
                        let extra = solver.count_parameters(k) as f64 - leader.candidate.parameters as f64;
                        leader.run.objective()
                            + (extra * self.criterion.get_penalty(solver.data.total_weight)
                                - config.contender_margin)
                                / 2.0
                    });
                let min_objective =
                    if self.criterion == Criterion::Icl { own_objective } else { own_objective.max(needed) };
                let run = Trial::run_from(&solver, &start, min_objective, watch)?.run;
                if run.objective() > own_objective {
                    let entry = self.create_entry(run, watch)?;
                    best = Some(match best {
                        Some(best) if best.get_rank() > entry.get_rank() => best,
                        _ => entry,
                    });
                }
            }
            Ok(best)
        };
        let entries: Vec<Result<Option<Entry>>> = map_parallel(starts, run_shape);
        entries.into_iter().flatten().flatten().for_each(|entry| self.record_entry(entry));
        watch.check()
    }
}

impl Entry {
    fn get_rank(&self) -> Rank {
        Rank::new(self.candidate.is_acceptable(), self.run.objective())
    }
}
