//! Every threshold of the search, with its reason. Costs are estimated nanoseconds of one core, never the clock.

use serde::{Deserialize, Serialize};

use crate::em::EmSolver;
use crate::family::DegeneracyThresholds;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SearchConfig {
    /// A trial need only tell optima apart, so it stops at a tenth of `same_objective`.
    pub trial_tolerance: f64,
    /// A trial gets the iterations that this pays for, so that one flat ridge cannot take the whole budget...
    pub trial_cost: f64,
    /// ...and at least this many, since fewer misorder the starts of wide data.
    pub min_trial_iterations: usize,
    /// A trial is pruned if this many more iterations at its recent rate would not reach the best so far.
    pub lookahead_iterations: f64,
    /// A trial ends if it is spurious after this cost, or these iterations if more, and again after twice as many.
    /// A collapse is seldom undone, and can take hundreds of iterations to finish.
    pub spurious_trial_cost: f64,
    pub min_spurious_iterations: usize,

    /// Ends that differ by less than this in the objective, and by less than `same_separation` standard
    /// deviations in every component, are one optimum. A move must gain about as much to count.
    pub same_objective: f64,
    pub same_separation: f64,

    /// Failed moves may cost this many iterations in a row...
    pub budget_iterations: f64,
    /// ...up to this cost, which keeps a small table under a second...
    pub budget_cost: f64,
    /// ...but no fewer iterations than a handful of trials take, unless those cost more than `max_budget_cost`.
    pub min_budget_iterations: f64,
    pub max_budget_cost: f64,
    /// Gains under half of what BIC asks of a component, or of a hundredth of them all, are pursued only for this many budgets.
    pub small_gain_budgets: f64,
    /// Text gets no moves, so it relies on its starts.
    pub text_starts: f64,
    /// The moves that may fail in a row are `[0]` + `[1]` × K, since each component offers its own moves.
    pub max_failed_moves: [f64; 2],

    /// Starts need only distances, which this many rows give.
    pub init_rows: usize,
    /// Large data are searched on at least this many rows, in which a group of 0.5% still has 40.
    pub search_rows: usize,
    /// Wide data are searched on down to a quarter of those, to stay within this many cells.
    pub search_cells: usize,
    /// A new component is sought among this many worst-fitted rows, where a group too rare for a sample shows.
    pub worst_rows: usize,
    /// A split is fitted to this many rows for each half, for this many iterations: it only proposes a start.
    pub local_rows: usize,
    pub local_iterations: usize,
    /// The optima of a sample that go on to more rows, since the sample can misorder close ones.
    pub carried_optima: usize,
    /// From this cost an iteration, all the rows only finish what the sample chose.
    pub max_searched_iteration_cost: f64,
    /// From this cost, a winner is worth repairing if a component collapses, and stopping if it reaches a plateau.
    pub costly_iteration_cost: f64,
    /// Truncated EM that took more passes than this is slow, and goes on with longer lists before the exact finish.
    pub min_slow_passes: usize,

    /// An open range of K ends this far past the best, since a criterion can rise once and then fall again.
    pub k_lookahead: usize,
    /// The fraction of a full search that each K gets at first, for tables and for text.
    pub scout_fraction: [f64; 2],
    /// Candidates this close to the leader get a real search, since a quick fit can fall short by as much...
    pub contender_margin: f64,
    /// ...but only so many.
    pub max_contenders: usize,
    /// From this cost an iteration, a candidate far behind is not run to its end...
    pub pruned_iteration_cost: f64,
    /// ...and from this one, covariance types that did badly with K − 1 are not tried.
    pub skipped_iteration_cost: f64,
    /// With more columns the data are wide: factor-analytic covariances compete, which would double the time of a narrower
    /// table, and types that store columns² numbers are searched only while that is cheap.
    pub wide_columns: usize,
    /// A component with fewer rows is one or two rows, and no reason for a larger K.
    pub min_component_rows: f64,

    pub degeneracy: DegeneracyThresholds,
}

impl SearchConfig {
    const DEFAULT: Self = Self {
        trial_tolerance: 5e-3,
        trial_cost: 1e8,
        min_trial_iterations: 20,
        lookahead_iterations: 30.0,
        spurious_trial_cost: 1e6,
        min_spurious_iterations: 16,
        same_objective: 0.05,
        same_separation: 0.3,
        budget_iterations: 6000.0,
        budget_cost: 4e8,
        min_budget_iterations: 200.0,
        max_budget_cost: 1e9,
        small_gain_budgets: 3.0,
        text_starts: 12.0,
        max_failed_moves: [180.0, 12.0],
        init_rows: 4096,
        search_rows: 8192,
        search_cells: 800_000,
        worst_rows: 1024,
        local_rows: 400,
        local_iterations: 10,
        carried_optima: 3,
        max_searched_iteration_cost: 3e6,
        costly_iteration_cost: 1e7,
        min_slow_passes: 24,
        k_lookahead: 3,
        scout_fraction: [0.04, 0.2],
        contender_margin: 25.0,
        max_contenders: 10,
        pruned_iteration_cost: 4e4,
        skipped_iteration_cost: 4e5,
        wide_columns: 50,
        min_component_rows: 2.5,
        degeneracy: DegeneracyThresholds {
            // Five equal values, less what a neighbouring component takes of them.
            min_point_mass_rows: 4.5,
            // A heap on a round number has about twice the rows of the next heap.
            point_mass_dominance: 4.0,
            // Above √12, the most that two slices of one rounded Gaussian can be apart.
            isolation: 4.0,
            // The best chance alignment of m rows gains m/(m − d) times BIC's price: little from 5(d + 1) on.
            small_rows_per_column: 5.0,
            // A fifth of the width; real groups of ordinary data are seldom narrower and small as well.
            thin_variance_fraction: 1.0 / 25.0,
        },
    };

    /// Whether a row costs much, and tells much about its component.
    pub fn has_wide_rows(&self, solver: &EmSolver) -> bool {
        !solver.is_dense() && solver.family().get_covariance_dimension() > self.wide_columns
    }

    /// The fewest rows of a sample that is searched.
    pub fn count_search_rows(&self, solver: &EmSolver) -> usize {
        if !self.has_wide_rows(solver) {
            return self.search_rows;
        }
        (self.search_cells / solver.family().get_covariance_dimension())
            .clamp(self.search_rows / 4, self.search_rows)
    }

    #[cfg(not(feature = "ablation"))]
    pub fn get() -> &'static Self {
        &Self::DEFAULT
    }

    /// For `cargo bench --bench ablation --features ablation`: `EMSCOPE_SEARCH` is a JSON object of overrides.
    #[cfg(feature = "ablation")]
    pub fn get() -> &'static Self {
        static CONFIG: std::sync::LazyLock<SearchConfig> = std::sync::LazyLock::new(|| {
            let overrides = std::env::var("EMSCOPE_SEARCH").unwrap_or_else(|_| "{}".to_owned());
            let overrides: serde_json::Map<_, _> =
                serde_json::from_str(&overrides).expect("EMSCOPE_SEARCH is a JSON object");
            let mut config = serde_json::json!(SearchConfig::DEFAULT);
            for (key, value) in overrides {
                *config.pointer_mut(&format!("/{key}")).expect("each key names a threshold") = value;
            }
            serde_json::from_value(config).expect("each value has its threshold's type")
        });
        &CONFIG
    }
}
