//! The choice of a model: one search over the family, the covariance type, the rank and K.

mod families;
mod finish;
mod plain_starts;
mod projection;
mod promotion;
mod ranks;
mod selector;
mod smoothing;
mod space;
mod table;

use self::families::Families;
pub use self::families::FamilyOption;
use self::selector::ModelSelector;
pub use self::space::ModelSpace;
use self::table::{CandidateTable, Listener};
use crate::data::Dataset;
use crate::em::EmSolver;
use crate::error::Result;
use crate::search::{Criterion, SearchOptions, SearchResult};
use crate::watch::Watch;

/// The best model in `space`, for the rows of `dataset` that `solver` holds. `listener` hears of each candidate on the
/// searched rows as it improves. If `watch` is cancelled, the best so far.
pub fn select_model(
    dataset: &Dataset,
    solver: &EmSolver,
    space: &ModelSpace,
    options: &SearchOptions,
    watch: &Watch,
    listener: Listener,
) -> Result<SearchResult> {
    if space.criterion == Criterion::Smoothed {
        // The answer must not depend on the seed.
        let options = &SearchOptions { seed: 0, ..*options };
        if projection::needs_projection(solver, space) {
            return projection::select_by_projection(solver, space, options, watch);
        }
        let families = Families::new(dataset, solver, &space.families);
        let mut selector = ModelSelector::new(
            CandidateTable::new(smoothing::smooth_families(&families), space, listener),
            options,
            watch,
        );
        selector.run();
        return finish::finish_smoothed(&selector.table, &families.family_solvers, watch);
    }
    let families = Families::new(dataset, solver, &space.families);
    if let Some(count) = options.starts {
        return plain_starts::select_by_plain_starts(
            CandidateTable::new(families.family_solvers, space, listener),
            count,
            options,
            watch,
        );
    }
    promotion::select_on_growing_samples(&families, space, options, watch, listener)
}
