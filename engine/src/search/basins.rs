//! Maps over a plane of starts: which optimum EM reaches from each, and the objective at each.

use super::diagnostics::is_sound;
use super::optima::Optima;
use crate::em::{EmSolver, Run};
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::numeric::try_map_parallel;
use crate::watch::Watch;

/// A map is sampled at every this-many cells first, and then twice as finely each time.
const COARSEST_STEP: usize = 8;
/// The cells that are worked out between two reports.
const BATCH_SIZE: usize = 96;

/// A value for each cell of a grid, row by row from the top, filled in from coarse to fine.
#[derive(Debug, Clone)]
pub struct Grid<T> {
    pub size: [usize; 2],
    cells: Vec<Option<T>>,
}

impl<T: Copy> Grid<T> {
    fn new(size: [usize; 2]) -> Self {
        Self { size, cells: vec![None; size[0] * size[1]] }
    }

    /// Every cell, from coarse to fine.
    fn order(&self) -> Vec<[usize; 2]> {
        let mut cells: Vec<_> =
            (0..self.cells.len()).map(|offset| [offset % self.size[0], offset / self.size[0]]).collect();
        cells.sort_by_key(|[column, row]| std::cmp::Reverse((column | row | COARSEST_STEP).trailing_zeros()));
        cells
    }

    fn set(&mut self, [column, row]: [usize; 2], value: T) {
        self.cells[row * self.size[0] + column] = Some(value);
    }

    /// The value that stands for a cell so far, and the cell that it was worked out for.
    pub fn nearest(&self, cell: [usize; 2]) -> Option<([usize; 2], T)> {
        (0..=COARSEST_STEP.ilog2()).find_map(|level| {
            let [column, row] = cell.map(|offset| offset >> level << level);
            Some(([column, row], (*self.cells.get(row * self.size[0] + column)?)?))
        })
    }

    /// The values that have been worked out.
    pub fn known(&self) -> impl Iterator<Item = T> + '_ {
        self.cells.iter().flatten().copied()
    }
}

/// Where the run from one cell ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BasinCell {
    /// An index into the map's optima.
    pub optimum: usize,
    pub iterations: usize,
}

#[derive(Debug, Clone)]
pub struct BasinMap {
    pub grid: Grid<BasinCell>,
    pub optima: Optima,
}

/// Runs EM from the start of each cell, and shows the map to `report` as it fills in.
pub fn map_basins(
    solver: &EmSolver,
    size: [usize; 2],
    start: impl Fn([usize; 2]) -> MixtureParameters + Sync,
    watch: &Watch,
    mut report: impl FnMut(&BasinMap),
) -> Result<BasinMap> {
    let mut map = BasinMap { grid: Grid::new(size), optima: Optima::default() };
    let finish = |&cell: &[usize; 2]| {
        let mut run = Run::new(solver, &start(cell), watch)?;
        run.finish(watch)?;
        Ok((cell, is_sound(&run, watch)?, run))
    };
    for cells in map.grid.order().chunks(BATCH_SIZE) {
        for (cell, sound, run) in try_map_parallel(cells.iter(), finish)? {
            let optimum = map.optima.record(&run, sound, 1);
            map.grid.set(cell, BasinCell { optimum, iterations: run.iteration() });
        }
        report(&map);
    }
    Ok(map)
}

/// The objective at the mixture of each cell.
pub fn map_objective(
    solver: &EmSolver,
    size: [usize; 2],
    create_start: impl Fn([usize; 2]) -> MixtureParameters + Sync,
    watch: &Watch,
) -> Result<Grid<f64>> {
    let evaluate_cell = |index: usize| {
        Ok(Some(Run::new(solver, &create_start([index % size[0], index / size[0]]), watch)?.objective()))
    };
    Ok(Grid { size, cells: try_map_parallel(0..size[0] * size[1], evaluate_cell)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_few_cells_already_cover_the_grid() {
        let mut grid = Grid::new([20, 10]);
        let order = grid.order();
        order[..6].iter().for_each(|&cell| grid.set(cell, cell));
        assert!(order.iter().all(|&cell| grid.nearest(cell).is_some()));
        order.iter().for_each(|&cell| grid.set(cell, cell));
        assert!(order.iter().all(|&cell| grid.nearest(cell) == Some((cell, cell))));
    }
}
