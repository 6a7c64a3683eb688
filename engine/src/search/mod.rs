//! Many runs: starts, their optima, the search for the best, and the bootstrap.

mod annealing;
mod basins;
mod bootstrap;
mod candidate;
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
mod point_cloud;
mod responsibilities;
mod result;
mod schedule;
mod starts;
mod trial;

pub use basins::{BasinCell, BasinMap, Grid, map_basins, map_objective};
pub use bootstrap::{Interval, KTest, Uncertainty, resample_rows, run_bootstrap, run_k_test};
pub use candidate::{Candidate, Criterion, run_hard_e_step};
pub use config::{Effort, SearchConfig};
pub use diagnostics::{ComponentDiagnostic, diagnose_components, has_tiny_component, is_sound};
pub use finish::finish_run;
pub use init::{Init, Initializer, Start};
pub use move_generator::MoveGenerator;
pub use multistart::{MultistartSearch, SearchBudget};
pub use optima::{Optima, Optimum, Rank};
pub use point_cloud::{PointCloud, count_independent_rows, find_weighted_quantile, list_rounding_variances};
pub use result::{InitRecord, SearchOptions, SearchResult, Tally};
pub use schedule::{find_best_fit, list_sample_sizes};
pub use starts::{FinishedStart, find_best_start, run_starts};
pub use trial::{NO_PRUNING, Trial};
