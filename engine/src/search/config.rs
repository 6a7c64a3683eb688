//! Every threshold of the search, of the choice of a model and of merging, with its reason. Costs are estimated nanoseconds of one core, never the clock.

use serde::{Deserialize, Serialize};

use crate::em::{Algorithm, EmSolver, Stopping};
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
    /// The effort of the smoothed criterion, whose optima are few and broad, and that of the others.
    pub quick_effort: Effort,
    pub full_effort: Effort,
    /// Text gets no moves, so each K gets this fraction of the starts of a full search.
    pub text_sweep_fraction: f64,
    /// Candidates this close to the leader get a real search, since a quick fit can fall short by as much.
    pub contender_margin: f64,
    /// The lead over the Gaussian that another family needs: very strong evidence (Kass and Raftery, 1995).
    pub family_lead: f64,
    /// A column's logarithm competes if it gains this much log L a row in one component, as a skewness of about 0.8 does.
    pub min_log_gain: f64,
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

    /// The smoothed criterion's sample has this many cells, and from `min_sample_rows` to `search_rows` rows. Its size is
    /// what keeps the answer from growing with the table.
    pub sample_cells: usize,
    pub min_sample_rows: usize,
    /// Equal rows come from rounding if the distinct ones fill this fraction of the lattice of possible values.
    pub min_lattice_fraction: f64,
    /// The noise has this fraction of the squared distance from a row to its neighbour of this rank, shared among the columns.
    pub smoothing_fraction: f64,
    pub neighbour_rank: usize,
    /// A column's unit ignores this fraction of its values at each end, so that outliers do not shrink the rest.
    pub winsorized_fraction: f64,
    /// Wide data are smoothed, searched and merged on at most this many principal components.
    pub principal_components: usize,
    /// Those are found with each value clipped to this many standard deviations.
    pub max_standard_score: f64,
    /// A fit that only ranks models or tests stability stops at this gain, or after these iterations.
    pub quick_tolerance: f64,
    pub quick_iterations: usize,
    /// The smoothed winner gets this many iterations by default. Accelerated EM that needs more is crawling to a collapse.
    pub finish_iterations: usize,

    /// The direction between two clusters is cross-fitted over this many folds.
    pub fold_count: usize,
    /// The kernel's bandwidth is this times the clusters' standard deviation over the fifth root of their rows.
    pub bandwidth_factor: f64,
    /// A valley's depth counts from this fraction of the lower peak, since a flat group has shallow dips everywhere.
    pub max_valley_ratio: f64,
    /// Two clusters merge unless their valley is this many standard errors deep. One row that lies apart gives 1.3.
    pub min_valley_depth: f64,
    /// A valley this deep is a gap. The deepest of a few dozen in one population stays under it.
    pub min_gap_depth: f64,
    /// Under this fraction of the rows, a cluster is no division of the table, and a tie does not shape its column.
    pub minor_fraction: f64,
    /// The resamples that measure stability, and the starts of each.
    pub stability_runs: [usize; 2],
}

/// How hard the choice of a model searches. It never changes which models compete.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Effort {
    /// The fraction of a full search that each K gets in the sweep. With 0 it gets only its few starts.
    pub sweep_fraction: f64,
    /// The fractions that the leader and a candidate near it then get.
    pub search_fractions: [f64; 2],
    /// After this many such searches, only a new leader gets one.
    pub max_contenders: usize,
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
        quick_effort: Effort { sweep_fraction: 0.0, search_fractions: [0.02; 2], max_contenders: 1 },
        full_effort: Effort { sweep_fraction: 0.04, search_fractions: [0.5, 0.2], max_contenders: 10 },
        text_sweep_fraction: 0.2,
        contender_margin: 25.0,
        family_lead: 10.0,
        min_log_gain: 0.05,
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
        sample_cells: 6000,
        min_sample_rows: 1000,
        min_lattice_fraction: 0.1,
        smoothing_fraction: 0.15,
        neighbour_rank: 10,
        winsorized_fraction: 0.01,
        principal_components: 40,
        max_standard_score: 3.0,
        quick_tolerance: 2.0,
        quick_iterations: 20,
        finish_iterations: 1000,
        fold_count: 4,
        bandwidth_factor: 1.27,
        max_valley_ratio: 0.9,
        min_valley_depth: 1.0,
        min_gap_depth: 3.0,
        minor_fraction: 0.05,
        stability_runs: [3, 2],
    };

    /// Whether a row costs much, and tells much about its component.
    pub fn has_wide_rows(&self, solver: &EmSolver) -> bool {
        !solver.is_dense() && solver.family().get_covariance_dimension() > self.wide_columns
    }

    /// A solver for fits that only rank models. They are too short for acceleration to pay.
    pub fn to_quick_solver(&self, solver: &EmSolver) -> EmSolver {
        let mut solver = solver.with_stopping(Stopping::new(self.quick_tolerance, self.quick_iterations));
        if solver.options.algorithm == Algorithm::Accelerated {
            solver.options.algorithm = Algorithm::Em;
        }
        solver
    }

    /// The size of the smoothed criterion's sample.
    pub fn count_sample_rows(&self, column_count: usize) -> usize {
        (self.sample_cells / column_count.max(1)).clamp(self.min_sample_rows, self.search_rows)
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
