//! Many runs: starts, their optima, the search for the best, the choice of K and the bootstrap.

mod annealing;
mod basins;
mod bootstrap;
mod candidate;
mod clusters;
mod config;
mod diagnostics;
mod exchanges;
mod finish;
mod init;
mod init_subsample;
mod move_generator;
mod moves;
mod multistart;
mod optima;
mod plateau;
mod responsibilities;
mod result;
mod schedule;
mod selection;
mod starts;
mod trial;

pub use basins::{BasinCell, BasinMap, Grid, map_basins, map_objective};
pub use bootstrap::{Interval, KTest, Uncertainty, run_bootstrap, run_k_test};
pub use candidate::{Candidate, Criterion, run_hard_e_step};
pub use clusters::{Merge, MergeTree, Stability, assess_stability};
pub use config::SearchConfig;
pub use diagnostics::{ComponentDiagnostic, diagnose_components, is_sound};
pub use finish::finish_run;
pub use init::{Init, Initializer, Start};
pub use optima::{Optima, Optimum};
pub use result::{InitRecord, SearchOptions, SearchResult, Tally};
pub use schedule::find_best_fit;
pub use selection::{SelectionSpace, select_model};
pub use starts::{FinishedStart, run_starts};
pub use trial::{NO_PRUNING, Trial, run_quick_fit};
