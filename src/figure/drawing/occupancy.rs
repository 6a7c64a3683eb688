//! Which parts of a plot hold points, so that labels can avoid them.

use crate::figure::geometry::{Bounds, Point};

/// The side of a bin, which is also the margin that a label leaves around itself for the radius of a point.
const BIN_SIZE: f64 = 3.0;

pub struct OccupancyGrid {
    area: Bounds,
    column_count: usize,
    is_occupied: Vec<bool>,
}

impl OccupancyGrid {
    /// `points` are positions within `area`.
    pub fn new(area: Bounds, points: impl Iterator<Item = Point>) -> Self {
        let [column_count, row_count] = [area.width, area.height].map(|side| (side / BIN_SIZE) as usize + 1);
        let mut grid = Self { area, column_count, is_occupied: vec![false; column_count * row_count] };
        for point in points {
            let [column, row] = grid.locate_bin(point);
            grid.is_occupied[row * column_count + column] = true;
        }
        grid
    }

    fn locate_bin(&self, [x, y]: Point) -> [usize; 2] {
        [(x - self.area.left).min(self.area.width), (y - self.area.top).min(self.area.height)]
            .map(|offset| (offset / BIN_SIZE) as usize)
    }

    pub fn is_clear(&self, bounds: Bounds) -> bool {
        let [left, top] = self.locate_bin([bounds.left - BIN_SIZE, bounds.top - BIN_SIZE]);
        let [right, bottom] = self.locate_bin([bounds.right() + BIN_SIZE, bounds.bottom() + BIN_SIZE]);
        (top..=bottom).all(|row| !self.is_occupied[row * self.column_count..][left..=right].contains(&true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figure::labels::LabelPlacer;

    #[test]
    fn label_leaves_a_cloud_by_its_nearest_edge() {
        let area = Bounds { left: 10.0, top: 10.0, width: 400.0, height: 400.0 };
        let cloud = (100..300).flat_map(|x| (100..300).map(move |y| [x, y].map(f64::from)));
        let grid = OccupancyGrid::new(area, cloud);
        let placed = LabelPlacer::new(area, [1.0; 2], [10.0; 2])
            .place_clear(Bounds::from_center([240.0, 200.0], [18.0; 2]), |bounds| grid.is_clear(bounds))
            .unwrap();
        assert!((300.0..320.0).contains(&placed.left) && placed.center()[1] == 200.0, "{placed:?}");
    }
}
