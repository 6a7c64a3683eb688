//! Points, rectangles, and clipping to the unit square.

/// A position: x, then y.
pub type Point = [f64; 2];

/// An axis-aligned rectangle in a space whose y grows downwards.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Bounds {
    pub fn from_center([x, y]: Point, [width, height]: [f64; 2]) -> Self {
        Self { left: x - width / 2.0, top: y - height / 2.0, width, height }
    }

    pub fn from_corners([x1, y1]: Point, [x2, y2]: Point) -> Self {
        Self { left: x1.min(x2), top: y1.min(y2), width: (x2 - x1).abs(), height: (y2 - y1).abs() }
    }

    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn center(self) -> Point {
        self.denormalize([0.5, 0.5])
    }

    /// The position of a point of the unit square, whose y grows upwards.
    pub fn denormalize(self, [x, y]: Point) -> Point {
        [self.left + x * self.width, self.top + (1.0 - y) * self.height]
    }

    /// The largest centred part whose width over height is `aspect`, or all of it for `None`.
    pub fn fit_aspect(self, aspect: Option<f64>) -> Self {
        let Some(aspect) = aspect else { return self };
        let width = self.width.min(self.height * aspect);
        Self::from_center(self.center(), [width, width / aspect])
    }
}

pub fn is_in_unit_square(point: Point) -> bool {
    point.iter().all(|coordinate| (0.0..=1.0).contains(coordinate))
}

fn interpolate(from: Point, to: Point, fraction: f64) -> Point {
    [0, 1].map(|axis| from[axis] + fraction * (to[axis] - from[axis]))
}

/// The part of a segment within the unit square, by the Liang-Barsky algorithm.
fn clip_segment(from: Point, to: Point) -> Option<[Point; 2]> {
    if is_in_unit_square(from) && is_in_unit_square(to) {
        return Some([from, to]);
    }
    let (mut enter, mut leave) = (0.0f64, 1.0f64);
    for (start, end) in from.into_iter().zip(to) {
        if !(end - start).is_finite() || start.max(end) < 0.0 || start.min(end) > 1.0 {
            return None;
        }
        if start != end {
            let (at_zero, at_one) = (start / (start - end), (1.0 - start) / (end - start));
            enter = enter.max(at_zero.min(at_one));
            leave = leave.min(at_zero.max(at_one));
        }
    }
    let clip = |fraction: f64| interpolate(from, to, fraction).map(|coordinate| coordinate.clamp(0.0, 1.0));
    (enter <= leave).then(|| [clip(enter), if leave == 1.0 { to } else { clip(leave) }])
}

/// The connected parts of a polyline that lie within the unit square. A non-finite point breaks the line.
pub fn clip_polyline(points: &[Point]) -> Vec<Vec<Point>> {
    let mut parts: Vec<Vec<Point>> = Vec::new();
    for [from, to] in points.windows(2).filter_map(|ends| clip_segment(ends[0], ends[1])) {
        match parts.last_mut() {
            Some(part) if part.last() == Some(&from) => part.push(to),
            _ => parts.push(vec![from, to]),
        }
    }
    parts
}

fn list_edges(vertices: &[Point]) -> impl Iterator<Item = (Point, Point)> + '_ {
    vertices.iter().copied().zip(vertices.iter().copied().cycle().skip(1))
}

/// The part of a polygon within the unit square, by the Sutherland-Hodgman algorithm.
pub fn clip_polygon(mut vertices: Vec<Point>) -> Vec<Point> {
    vertices.retain(|vertex| vertex.iter().all(|coordinate| coordinate.is_finite()));
    for (axis, limit, sign) in [(0, 0.0, 1.0), (0, 1.0, -1.0), (1, 0.0, 1.0), (1, 1.0, -1.0)] {
        let is_inside = |point: Point| sign * (point[axis] - limit) >= 0.0;
        let clip_edge = |(from, to): (Point, Point)| {
            let crossing = (is_inside(from) != is_inside(to))
                .then(|| interpolate(from, to, (limit - from[axis]) / (to[axis] - from[axis])));
            is_inside(from).then_some(from).into_iter().chain(crossing)
        };
        vertices = list_edges(&vertices).flat_map(clip_edge).collect();
    }
    vertices
}

/// Whether a point is inside a polygon, by the even-odd rule.
pub fn is_in_polygon([x, y]: Point, vertices: &[Point]) -> bool {
    let crosses_ray = |&(from, to): &(Point, Point)| {
        (from[1] > y) != (to[1] > y) && x < interpolate(from, to, (y - from[1]) / (to[1] - from[1]))[0]
    };
    list_edges(vertices).filter(crosses_ray).count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_are_clipped_at_the_edges() {
        assert_eq!(clip_segment([-1.0, 0.5], [3.0, 0.5]), Some([[0.0, 0.5], [1.0, 0.5]]));
        assert_eq!(clip_segment([0.5, 0.5], [0.5, 1e300]), Some([[0.5, 0.5], [0.5, 1.0]]));
        assert_eq!(clip_segment([-1.0, 0.5], [0.5, 3.0]), None);
    }

    #[test]
    fn polyline_breaks_at_nan_and_outside_the_square() {
        let points =
            [[0.0, 0.0], [0.1, 0.5], [0.1, 1.5], [0.1, 0.5], [0.5, f64::NAN], [0.8, 0.0], [0.9, 0.0]];
        let expected = [vec![[0.0, 0.0], [0.1, 0.5], [0.1, 1.0], [0.1, 0.5]], vec![[0.8, 0.0], [0.9, 0.0]]];
        assert_eq!(clip_polyline(&points), expected);
    }

    #[test]
    fn clipped_polygon_covers_the_same_part_of_the_square() {
        let triangle = vec![[-1.0, 0.1], [2.0, 0.6], [0.4, 1.7]];
        let clipped = clip_polygon(triangle.clone());
        assert!(clipped.iter().flatten().all(|coordinate| (-1e-12..1.0 + 1e-12).contains(coordinate)));
        for point in (0..100).map(|index| [index / 10, index % 10].map(|step| 0.1 * f64::from(step) + 0.03)) {
            assert_eq!(is_in_polygon(point, &clipped), is_in_polygon(point, &triangle));
        }
        assert!(is_in_polygon([0.5, 0.9], &clipped) && !is_in_polygon([0.5, 0.1], &clipped));
    }
}
