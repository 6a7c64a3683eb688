//! Choosing a row by its position in the picture of a step.

use crate::explorer::state::tasks::worksheet::Picture;
use crate::figure::Point;

/// The fraction of an axis that an arrow key moves at least, so that it does not crawl through a crowd of rows.
const MIN_MOVE: f64 = 0.015;
/// How much more an offset across an arrow's direction counts than one along it.
const CROSS_AXIS_PENALTY: f64 = 2.0;

/// The drawn row of least cost. `compute_cost` maps its offset from `origin`, in fractions of the axes.
fn find_cheapest_row(
    picture: &Picture,
    origin: Point,
    compute_cost: impl Fn(Point) -> Option<f64>,
) -> Option<usize> {
    let plot = picture.plot.as_ref()?;
    let costs = picture.points.iter().filter_map(|&(row, [x, y])| {
        let vertical = if picture.is_histogram { 0.0 } else { (y - origin[1]) / plot.y.span() };
        let cost =
            compute_cost([(x - origin[0]) / plot.x.span(), vertical]).filter(|cost| cost.is_finite())?;
        Some((row, cost))
    });
    costs.min_by(|left, right| left.1.total_cmp(&right.1)).map(|(row, _)| row)
}

pub fn find_nearest_row(picture: &Picture, point: Point) -> Option<usize> {
    find_cheapest_row(picture, point, |[x, y]| Some(x.hypot(y)))
}

/// The next row from `row` in the direction of an arrow key.
pub fn find_row_in_direction(picture: &Picture, row: usize, direction: [isize; 2]) -> Option<usize> {
    // When keys repeat, `row` is newer than the picture.
    let drawn = picture.points.iter().find(|point| point.0 == row);
    let origin = drawn.map_or(picture.row_position, |point| point.1);
    if origin.iter().any(|coordinate| coordinate.is_nan()) {
        return picture.points.iter().map(|point| point.0).find(|&other| other > row);
    }
    let [right, up] = direction.map(|step| step.signum() as f64);
    find_cheapest_row(picture, origin, |[x, y]| {
        let (along, across) = (x * right + y * up, x * up - y * right);
        (along >= MIN_MOVE).then(|| along.hypot(CROSS_AXIS_PENALTY * across))
    })
}
