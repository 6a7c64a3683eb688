//! The five shapes that a back end must draw. They are already clipped, so no back end clips.

use super::text::ShapedText;
use crate::figure::color::{ColorScheme, Rgb};
use crate::figure::geometry::{Bounds, Point};
use crate::figure::mark::Align;
use crate::figure::pixels::RgbaImage;

/// The size of body text: 9 points.
pub const FONT_SIZE: f64 = 12.0;
/// Half the height of a digit, in ems.
const HALF_CAP_HEIGHT: f64 = 0.365;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Paint {
    pub rgb: Rgb,
    pub opacity: f32,
}

impl From<Rgb> for Paint {
    fn from(rgb: Rgb) -> Self {
        Self { rgb, opacity: 1.0 }
    }
}

pub struct TextShape {
    pub text: ShapedText,
    /// The point on the baseline that `align` refers to.
    pub anchor: Point,
    pub align: Align,
    /// The anticlockwise rotation about the anchor, in degrees.
    pub angle: f64,
    pub rgb: Rgb,
}

impl TextShape {
    /// The matrix `[a, b, c, d, e, f]` from ems, with y upwards, to the drawing.
    pub fn compute_matrix(&self) -> [f64; 6] {
        let (sin, cos) = self.angle.to_radians().sin_cos();
        let (size, lead) = (self.text.size, self.align.to_fraction() * self.text.width);
        let [x, y] = self.anchor;
        [size * cos, -size * sin, -size * sin, -size * cos, x - lead * cos, y + lead * sin]
    }
}

pub enum Shape {
    Polygon {
        vertices: Vec<Point>,
        paint: Paint,
    },
    /// Round joins and caps. `dash` is the length of a dash, then of a gap.
    Polyline {
        points: Vec<Point>,
        paint: Paint,
        width: f64,
        dash: Option<[f64; 2]>,
    },
    Discs {
        centers: Vec<(Point, Rgb)>,
        radius: f64,
        opacity: f32,
    },
    /// Interpolated if `is_smooth`, and otherwise drawn with square pixels.
    Image {
        bounds: Bounds,
        image: RgbaImage,
        is_smooth: bool,
    },
    Text(TextShape),
}

/// Shapes from back to front, in units of 1/96 inch from the top left.
pub struct Drawing {
    pub size: [f64; 2],
    /// Pixels per unit, which rules are snapped to and images are computed at.
    pub scale: f64,
    pub scheme: ColorScheme,
    /// Whether the background is painted, or left transparent.
    pub is_opaque: bool,
    pub shapes: Vec<Shape>,
}

impl Drawing {
    pub fn pixel_size(&self) -> [u32; 2] {
        self.size.map(|side| (side * self.scale).round().max(1.0) as u32)
    }

    /// The nearest rectangle of whole pixels, at least one each way, so that its edges are sharp.
    pub(super) fn snap_to_pixels(&self, bounds: Bounds) -> Bounds {
        let snap = |start: f64, length: f64| {
            let first = (start * self.scale).round();
            let count = ((start + length) * self.scale).round() - first;
            (first / self.scale, count.max(1.0) / self.scale)
        };
        let ((left, width), (top, height)) =
            (snap(bounds.left, bounds.width), snap(bounds.top, bounds.height));
        Bounds { left, top, width, height }
    }

    pub(super) fn add_polygon(&mut self, vertices: Vec<Point>, paint: impl Into<Paint>) {
        if vertices.len() >= 3 {
            self.shapes.push(Shape::Polygon { vertices, paint: paint.into() });
        }
    }

    pub(super) fn add_rectangle(&mut self, bounds: Bounds, rgb: Rgb) {
        let bounds = self.snap_to_pixels(bounds);
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        self.add_polygon(corners.map(|corner| bounds.denormalize(corner)).to_vec(), rgb);
    }

    /// Adds a thin horizontal or vertical line.
    pub(super) fn add_rule(&mut self, from: Point, to: Point, rgb: Rgb) {
        let thickness = (0.8 * self.scale).round().max(1.0) / self.scale;
        let line = Bounds::from_corners(from, to);
        self.add_rectangle(
            Bounds::from_center(line.center(), [line.width + thickness, line.height + thickness]),
            rgb,
        );
    }

    pub(super) fn add_polyline(&mut self, points: Vec<Point>, paint: impl Into<Paint>, width: f64) {
        self.shapes.push(Shape::Polyline { points, paint: paint.into(), width, dash: None });
    }

    pub(super) fn add_disc(&mut self, center: Point, radius: f64, rgb: Rgb) {
        self.shapes.push(Shape::Discs { centers: vec![(center, rgb)], radius, opacity: 1.0 });
    }

    /// Adds horizontal text whose digits are vertically centred on `position`.
    pub(super) fn add_text(&mut self, text: ShapedText, position: Point, align: Align, rgb: Rgb) {
        self.add_rotated_text(text, position, align, rgb, 0.0);
    }

    pub(super) fn add_rotated_text(
        &mut self,
        text: ShapedText,
        [x, y]: Point,
        align: Align,
        rgb: Rgb,
        angle: f64,
    ) {
        let (drop, (sin, cos)) = (HALF_CAP_HEIGHT * text.size, angle.to_radians().sin_cos());
        // A baseline between two pixel rows would blur the text.
        let anchor = [x + drop * sin, y + drop * cos].map(|value| (value * self.scale).round() / self.scale);
        if !text.string.is_empty() {
            self.shapes.push(Shape::Text(TextShape { text, anchor, align, angle, rgb }));
        }
    }
}
