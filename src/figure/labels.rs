//! Places labels so that none covers another. Cells and drawings share it, each in its own units.

use std::sync::LazyLock;

use super::geometry::{Bounds, Point};

/// A label moves at most this many steps from its anchor, in each direction.
const MAX_STEPS: i32 = 3;
/// The same for a label that avoids points, which must be able to leave their cloud.
const MAX_CLEARING_STEPS: i32 = 24;

static NEAR_OFFSETS: LazyLock<Vec<[i32; 2]>> = LazyLock::new(|| list_offsets(MAX_STEPS));
static CLEARING_OFFSETS: LazyLock<Vec<[i32; 2]>> = LazyLock::new(|| list_offsets(MAX_CLEARING_STEPS));

/// Every offset within `max_steps`, the nearest first.
fn list_offsets(max_steps: i32) -> Vec<[i32; 2]> {
    let steps = || (-max_steps..=max_steps).rev();
    let mut offsets: Vec<[i32; 2]> = steps().flat_map(|x| steps().map(move |y| [x, -y])).collect();
    offsets.sort_by_key(|[x, y]| x * x + y * y);
    offsets
}

/// The labels placed so far in one plot.
pub struct LabelPlacer {
    area: Bounds,
    /// The minimum distance between two labels.
    gap: [f64; 2],
    /// The distance between neighbouring candidate positions.
    step: [f64; 2],
    placed: Vec<Bounds>,
}

impl LabelPlacer {
    pub fn new(area: Bounds, gap: [f64; 2], step: [f64; 2]) -> Self {
        Self { area, gap, step, placed: Vec::new() }
    }

    /// Places a label at `bounds`, moved only as far as it takes to lie within the area.
    pub fn place_fixed(&mut self, bounds: Bounds) -> Bounds {
        let bounds = self.clamp_to_area(bounds);
        self.placed.push(bounds);
        bounds
    }

    /// Places a label at the nearest free position to `bounds`, or returns `None` if none is near.
    pub fn place_nearby(&mut self, bounds: Bounds) -> Option<Bounds> {
        self.place_at_first(bounds, &NEAR_OFFSETS, |_| true)
    }

    /// Places a label at the nearest free position that `is_clear`, or returns `None` if there is none.
    pub fn place_clear(&mut self, bounds: Bounds, is_clear: impl Fn(Bounds) -> bool) -> Option<Bounds> {
        self.place_at_first(bounds, &CLEARING_OFFSETS, is_clear)
    }

    fn place_at_first(
        &mut self,
        bounds: Bounds,
        offsets: &[[i32; 2]],
        is_clear: impl Fn(Bounds) -> bool,
    ) -> Option<Bounds> {
        let move_by = |offset: &[i32; 2]| {
            let [x, y]: Point = [0, 1].map(|axis| f64::from(offset[axis]) * self.step[axis]);
            self.clamp_to_area(Bounds { left: bounds.left + x, top: bounds.top + y, ..bounds })
        };
        let free =
            offsets.iter().map(move_by).find(|&candidate| is_clear(candidate) && self.is_free(candidate))?;
        Some(self.place_fixed(free))
    }

    fn clamp_to_area(&self, bounds: Bounds) -> Bounds {
        let left = bounds.left.min(self.area.right() - bounds.width).max(self.area.left);
        let top = bounds.top.min(self.area.bottom() - bounds.height).max(self.area.top);
        Bounds { left, top, ..bounds }
    }

    fn is_free(&self, bounds: Bounds) -> bool {
        let is_before =
            |a: Bounds, b: Bounds| a.right() + self.gap[0] <= b.left || a.bottom() + self.gap[1] <= b.top;
        self.placed.iter().all(|&other| is_before(bounds, other) || is_before(other, bounds))
    }
}
