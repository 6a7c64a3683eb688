//! What to search for, and what a search returns.

use super::candidate::Candidate;
use super::init::Init;
use super::optima::Optimum;
use crate::em::Run;

/// Where starts come from.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SearchOptions {
    /// One kind of start, or else a mix.
    pub init: Option<Init>,
    /// Exactly this many starts and no moves, or else the adaptive search.
    pub starts: Option<usize>,
    pub seed: u64,
}

/// The work that a search did for the winning K and shape.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// The independent starts.
    pub starts: usize,
    /// Those that were pruned, being too far behind. The rest are counted in the optima.
    pub dropped: usize,
    /// The swaps, splits and merges that were tried.
    pub moves: usize,
    /// Those that led to a better fit.
    pub improvements: usize,
    /// The size of the sample that was searched, if not all the rows were. The winner is finished on all.
    pub sampled_rows: Option<usize>,
}

/// The result of a search.
#[derive(Clone)]
pub struct SearchResult {
    /// The winning run, on all the rows.
    pub run: Run,
    /// Whether the search was cancelled, so that this is only the best so far.
    pub is_interrupted: bool,
    /// The distinct ends for the winning K and shape, the winner first.
    pub optima: Vec<Optimum>,
    pub tally: Tally,
    /// How each kind of start fared, under [`SearchOptions::starts`].
    pub inits: Vec<InitRecord>,
    /// The models that were compared, the winner first, if K or the shape was chosen.
    pub candidates: Vec<Candidate>,
}

impl SearchResult {
    /// One run, with no search behind it.
    pub fn from_run(run: Run) -> Self {
        Self {
            run,
            is_interrupted: false,
            optima: Vec::new(),
            tally: Tally::default(),
            inits: Vec::new(),
            candidates: Vec::new(),
        }
    }
}

/// How one kind of start fared.
#[derive(Debug, Clone, PartialEq)]
pub struct InitRecord {
    /// The kind.
    pub init: Init,
    /// How many starts were of this kind.
    pub starts: usize,
    /// How many of them ended at the best optimum.
    pub best: usize,
    /// Their median number of iterations, wherever they ended.
    pub iterations: usize,
}

impl InitRecord {
    /// The table for some starts, each given as its kind, its iterations and whether it reached the best optimum.
    #[doc(hidden)]
    pub fn tabulate(starts: impl Iterator<Item = (Init, usize, bool)> + Clone) -> Vec<Self> {
        let record = |&init: &Init| {
            let own = || starts.clone().filter(move |start| start.0 == init);
            let mut iterations: Vec<usize> = own().map(|start| start.1).collect();
            iterations.sort_unstable();
            let median = *iterations.get(iterations.len() / 2)?;
            Some(Self {
                init,
                starts: iterations.len(),
                best: own().filter(|start| start.2).count(),
                iterations: median,
            })
        };
        Init::ALL.iter().filter_map(record).collect()
    }
}
