//! The lines of a plot's axes and grid, which files and terminal graphics share.

use super::shapes::Drawing;
use crate::figure::geometry::Bounds;

pub const TICK_LENGTH: f64 = 4.0;

/// The ticks of each axis as fractions of its length, or `None` for an axis that is not drawn.
#[derive(Debug, Clone, Default)]
pub struct AxisLines {
    pub x: Option<Vec<f64>>,
    pub y: Option<Vec<f64>>,
}

impl AxisLines {
    pub(super) fn draw_grid(&self, drawing: &mut Drawing, bounds: Bounds) {
        let vertical = self.x.iter().flatten().map(|&x| [[x, 0.0], [x, 1.0]]);
        for ends in vertical.chain(self.y.iter().flatten().map(|&y| [[0.0, y], [1.0, y]])) {
            let [from, to] = ends.map(|end| bounds.denormalize(end));
            drawing.add_rule(from, to, drawing.scheme.mix_grey(0.075));
        }
    }

    /// Draws the axes with outward ticks. The x axis is at `x_axis_level`, which is lower when a strip lies between.
    pub(super) fn draw_axes(&self, drawing: &mut Drawing, bounds: Bounds, x_axis_level: f64) {
        let rgb = drawing.scheme.mix_grey(0.6);
        if let Some(ticks) = &self.x {
            drawing.add_rule([bounds.left, x_axis_level], [bounds.right(), x_axis_level], rgb);
            for [x, _] in ticks.iter().map(|&tick| bounds.denormalize([tick, 0.0])) {
                drawing.add_rule([x, x_axis_level], [x, x_axis_level + TICK_LENGTH], rgb);
            }
        }
        if let Some(ticks) = &self.y {
            drawing.add_rule([bounds.left, bounds.top], [bounds.left, bounds.bottom()], rgb);
            for [x, y] in ticks.iter().map(|&tick| bounds.denormalize([0.0, tick])) {
                drawing.add_rule([x - TICK_LENGTH, y], [x, y], rgb);
            }
        }
    }
}
