//! Maps over a plane of starts: the optimum that EM reaches from each cell, or the objective at each cell.

use super::plane::Plane;
use crate::em::Run;
use crate::error::Result;
use crate::explorer::jobs::JobContext;
use crate::explorer::state::dataset::{LoadedDataset, SampledSolver};
use crate::explorer::state::model_config::SearchCacheKey;
use crate::explorer::state::optima::{CatalogEntry, SURVEY_ITERATION_COST, SharedCatalog, sort_by_rank};
use crate::mixture::MixtureParameters;
use crate::search::{BasinCell, BasinMap, Grid, map_basins, map_objective};
use crate::watch::Watch;

/// Everything that a map depends on.
#[derive(Clone, PartialEq)]
pub struct MapSpec {
    pub key: SearchCacheKey,
    pub plane: Plane,
    /// The mixture of which two coordinates vary.
    pub base: MixtureParameters,
    /// Columns and rows.
    pub size: [usize; 2],
}

pub struct BasinSurvey {
    grid: Grid<BasinCell>,
    /// The index into `optima` of each optimum that `grid` refers to.
    catalog_indices: Vec<usize>,
    /// The shared catalog, which may include optima that no cell reaches.
    pub optima: Vec<CatalogEntry>,
    /// How many cells reach each optimum.
    pub counts: Vec<usize>,
    pub sample_size: Option<usize>,
    interior_cells: Vec<Option<[usize; 2]>>,
}

/// The run from one cell.
#[derive(Clone, Copy)]
pub struct CellOutcome {
    /// The cell that was computed, which is a coarser one while the map fills in.
    pub cell: [usize; 2],
    pub optimum: usize,
    pub iteration_count: usize,
}

impl MapSpec {
    pub fn create_start(&self, cell: [usize; 2]) -> MixtureParameters {
        self.plane.create_mixture(&self.base, self.plane.locate_cell(cell, self.size))
    }

    pub fn map_objective(&self, dataset: &LoadedDataset, watch: &Watch) -> Result<Grid<f64>> {
        let solver = dataset.create_sampled_solver(&self.key.model, SURVEY_ITERATION_COST)?.solver;
        map_objective(&solver, self.size, |cell| self.create_start(cell), watch)
    }

    pub fn map_basins(
        &self,
        dataset: &LoadedDataset,
        catalog: &SharedCatalog,
        context: &JobContext<BasinSurvey>,
    ) -> Result<BasinSurvey> {
        let SampledSolver { solver, sample_size } =
            dataset.create_sampled_solver(&self.key.model, SURVEY_ITERATION_COST)?;
        let (watch, mut catalog_indices) = (&context.watch, Vec::new());
        let mut summarize = |map: &BasinMap| {
            for optimum in &map.optima.all()[catalog_indices.len()..] {
                catalog_indices.push(catalog.record(
                    &Run::new(&solver, &optimum.parameters, watch)?,
                    optimum.sound,
                    watch,
                )?);
            }
            let optima = catalog.copy_entries();
            let mut counts = vec![0; optima.len()];
            map.optima
                .all()
                .iter()
                .zip(&catalog_indices)
                .for_each(|(optimum, &index)| counts[index] += optimum.starts);
            let survey = BasinSurvey {
                grid: map.grid.clone(),
                catalog_indices: catalog_indices.clone(),
                optima,
                counts,
                sample_size,
                interior_cells: Vec::new(),
            };
            Ok(BasinSurvey { interior_cells: survey.compute_interior_cells(), ..survey })
        };
        let post_partial =
            |map: &BasinMap| summarize(map).into_iter().for_each(|survey| context.post(survey));
        let map = map_basins(&solver, self.size, |cell| self.create_start(cell), watch, post_partial)?;
        summarize(&map)
    }
}

impl BasinSurvey {
    pub fn size(&self) -> [usize; 2] {
        self.grid.size
    }

    pub fn find_outcome(&self, cell: [usize; 2]) -> Option<CellOutcome> {
        let (cell, descent) = self.grid.nearest(cell)?;
        Some(CellOutcome {
            cell,
            optimum: self.catalog_indices[descent.optimum],
            iteration_count: descent.iterations,
        })
    }

    /// The cell of an optimum's basin that is furthest from any other basin and from the map's edges.
    pub fn find_interior_cell(&self, optimum: usize) -> Option<[usize; 2]> {
        self.interior_cells.get(optimum).copied().flatten()
    }

    /// Finds them all with a two-pass city-block distance transform.
    fn compute_interior_cells(&self) -> Vec<Option<[usize; 2]>> {
        let [width, height] = self.size();
        let locate = |index: usize| [index % width, index / width];
        let owners: Vec<Option<usize>> =
            (0..width * height).map(|index| Some(self.find_outcome(locate(index))?.optimum)).collect();
        let mut depths = vec![usize::MAX; owners.len()];
        for step in [-1, 1] {
            for visit in 0..owners.len() {
                let index = if step < 0 { visit } else { owners.len() - 1 - visit };
                let [column, row] = locate(index);
                for [column, row] in
                    [[column.wrapping_add_signed(step), row], [column, row.wrapping_add_signed(step)]]
                {
                    let neighbor = (column < width && row < height).then(|| row * width + column);
                    let depth = neighbor
                        .filter(|&neighbor| owners[neighbor] == owners[index])
                        .map_or(0, |neighbor| depths[neighbor]);
                    depths[index] = depths[index].min(depth + 1);
                }
            }
        }
        let mut deepest: Vec<Option<usize>> = vec![None; self.optima.len()];
        for (index, owner) in owners.iter().enumerate().filter_map(|(index, owner)| Some((index, (*owner)?)))
        {
            deepest[owner] = deepest[owner].filter(|&known| depths[known] >= depths[index]).or(Some(index));
        }
        deepest.into_iter().map(|index| index.map(locate)).collect()
    }

    pub fn compute_fraction(&self, optimum: usize) -> f64 {
        self.counts[optimum] as f64 / self.counts.iter().sum::<usize>() as f64
    }

    /// The optima of the `count` largest basins, from the best. `required` is among them whatever its area.
    pub fn list_largest_basins(&self, count: usize, required: usize) -> Vec<usize> {
        let mut indices = self.rank_optima();
        indices.sort_by_key(|&index| (index != required, std::cmp::Reverse(self.counts[index])));
        indices.truncate(count);
        sort_by_rank(&mut indices, &self.optima);
        indices
    }

    /// The indices of the optima that were reached, from the best.
    pub fn rank_optima(&self) -> Vec<usize> {
        let mut indices: Vec<usize> =
            (0..self.counts.len()).filter(|&index| self.counts[index] > 0).collect();
        sort_by_rank(&mut indices, &self.optima);
        indices
    }
}
