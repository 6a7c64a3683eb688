//! The smoothed criterion on wide data. The groups are found on the leading principal components, where a fit is cheap
//! and noise in hundreds of columns does not decide it. The model of all the columns is then fitted to those groups.

use std::sync::Arc;

use super::families::FamilySolver;
use super::finish::finish_winner;
use super::ranks::search_ranks;
use super::selector::ModelSelector;
use super::smoothing::{create_point_cloud, smooth_solver};
use super::space::{ModelKey, ModelSpace};
use super::table::CandidateTable;
use crate::data::{Dataset, Features};
use crate::em::{EmOptions, EmSolver, Stopping, TrainingData};
use crate::error::{Error, Result, UsageError};
use crate::family::{FamilyKind, GroupLayout, Shape};
use crate::mixture::{GroupSpec, MixtureParameters, Model, ModelSpec, ProductFamily};
use crate::numeric::create_stream;
use crate::search::{
    Criterion, Initializer, SearchConfig, SearchOptions, SearchResult, count_independent_rows,
};
use crate::watch::Watch;

/// The iterations that each rank gets. With the partition fixed, the first few gain nearly all.
const RANK_ITERATIONS: usize = 5;

/// Factor-analytic covariances have no smoothed kernel, so they too are chosen in two steps.
pub fn needs_projection(solver: &EmSolver, space: &ModelSpace) -> bool {
    let has_factors =
        space.is_factor_only || space.shape.is_some_and(|shape| shape.get_factor_count().is_some());
    let is_wide = solver.family().get_covariance_dimension() > SearchConfig::get().wide_columns;
    (is_wide || has_factors) && !solver.data.has_labels()
}

pub fn select_by_projection(
    solver: &EmSolver,
    space: &ModelSpace,
    options: &SearchOptions,
    watch: &Watch,
) -> Result<SearchResult> {
    let row_count = SearchConfig::get().count_sample_rows(solver.family().count_entries());
    let sample = solver.with_data(
        solver
            .data
            .subsample(row_count, &mut create_stream(0, 0))
            .limit_weight(count_independent_rows(&solver.data)),
    );
    let cloud = create_point_cloud(&sample.data);
    let names: Vec<String> = (1..=cloud.points.nrows()).map(|number| number.to_string()).collect();
    let columns = cloud.points.row_iter().map(|coordinate| coordinate.iter().copied().collect()).collect();
    let mut scores = Dataset::new(vec![Features::from_numbers(&names, columns)]);
    scores.weights = Some(Arc::new(sample.data.list_weights().collect()));

    let prepare = |family: FamilyKind| {
        let layout = GroupLayout::new(scores.groups[0].schema());
        let spec = ModelSpec {
            groups: vec![GroupSpec { family, layout }],
            covariates: None,
            unit: Default::default(),
        };
        let data = TrainingData::new(&scores, ProductFamily::new(spec).ok()?).ok()?;
        let options = EmOptions { shape: Shape::FULL, priors: None, ..solver.options.clone() };
        let family_solver = FamilySolver::new(EmSolver { options, ..solver.with_data(data) });
        Some(smooth_solver(&family_solver, vec![cloud.smoothing; names.len()], row_count))
    };
    let family_solvers: Vec<_> =
        [FamilyKind::Gaussian, FamilyKind::StudentT].into_iter().map_while(prepare).collect();
    if family_solvers.is_empty() {
        return Err(
            UsageError::invalid_request("the principal components of these columns are not finite").into()
        );
    }
    // The final model shares its factors, since hundreds of columns leave too few rows for more.
    let projected_space = ModelSpace { shape: Some(Shape::TIED), is_factor_only: false, ..space.clone() };
    let mut selector =
        ModelSelector::new(CandidateTable::new(family_solvers, &projected_space, &|_| {}), options, watch);
    selector.run();
    let table = &selector.table;

    let assign_rows = |key: ModelKey| -> Vec<usize> {
        let model = Model::new(
            table.family_solvers[key.family].family.clone(),
            key.shape,
            table.convert_entry(key, key.family).without_noise(),
        );
        let scores = model
            .score(&scores.groups, 0..scores.rows())
            .expect("the family has encoded every row of the scores");
        (0..scores.rows()).map(|row| scores.component(row)).collect()
    };
    let initializer = Initializer::new(&sample.with_shape(Shape::DIAGONAL));
    let estimate_start =
        |key: ModelKey| initializer.create_from_partition(key.k, &assign_rows(key), &Watch::default());
    let leader = table.find_leader().ok_or(Error::Interrupted)?;
    let (shape, start) =
        choose_shape(&sample, space, names.len(), &assign_rows(leader), estimate_start(leader)?, watch);
    let convert_to_all_rows = |key: ModelKey| Ok((solver.with_shape(Shape::DIAGONAL), estimate_start(key)?));
    let mut result = finish_winner(table, &solver.with_shape(shape), start, &convert_to_all_rows, watch)?;
    // The other family was fitted to the principal components alone.
    let mut counts = std::collections::BTreeSet::new();
    result.candidates.retain(|candidate| counts.insert(candidate.k));
    Ok(result)
}

/// The covariance type and the parameters for rows that stay in their parts of `partition`. Unless the space gives the
/// type, or leaves the factors to BIC, it has `rank` shared factors.
fn choose_shape(
    sample: &EmSolver,
    space: &ModelSpace,
    rank: usize,
    partition: &[usize],
    start: MixtureParameters,
    watch: &Watch,
) -> (Shape, MixtureParameters) {
    let (k, config) = (start.k(), SearchConfig::get());
    let space = ModelSpace { ks: k..=k, max_k: k, criterion: Criterion::Bic, ..space.clone() };
    let solver = sample
        .with_data(sample.data.with_labels(partition, k))
        .with_stopping(Stopping::new(config.quick_tolerance, RANK_ITERATIONS));
    let mut table = CandidateTable::new(vec![FamilySolver::new(solver.clone())], &space, &|_| {});
    let kind = if k > 1 { Shape::TiedFactor(1) } else { Shape::Factor(1) };
    let rank = rank.min(space.get_max_rank(&solver, k, kind));
    let first_shape = space.shape.unwrap_or(if rank > 0 || space.is_factor_only {
        kind.with_rank(rank.max(1))
    } else {
        Shape::DIAGONAL
    });
    _ = table.run_starts(vec![(ModelKey { k, family: 0, shape: first_shape }, vec![start.clone()])], watch);
    if space.is_factor_only {
        _ = search_ranks(&mut table, k, 0, watch);
    }
    table.find_leader().map_or((first_shape, start), |key| {
        (key.shape, MixtureParameters { classes: None, ..table.convert_entry(key, 0) })
    })
}
