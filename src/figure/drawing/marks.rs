//! A plot's marks as shapes.

use std::f64::consts::{PI, TAU};

use super::density::shade_density;
use super::occupancy::OccupancyGrid;
use super::regions::paint_regions;
use super::shapes::{Drawing, FONT_SIZE, Paint, Shape};
use super::text::ShapedText;
use crate::figure::color::{ColorRole, Rgb, mix_colors};
use crate::figure::geometry::{Bounds, Point};
use crate::figure::labels::LabelPlacer;
use crate::figure::mark::{Align, Bar, ErrorBar, Gauge, Mark, Marker, Raster, Stroke};
use crate::figure::pixels::RgbaImage;
use crate::figure::plot::Plot;

/// Points are shaded by density when each has less than this area to itself, in square units.
const MIN_AREA_PER_POINT: f64 = 18.0;
/// A small plot still draws up to this many points one by one.
const MIN_SHADED_POINTS: usize = 2000;
/// The side of a bin of the density shading.
const BIN_SIZE: f64 = 1.6;
/// An image up to this wide is a grid of values, such as a digit, and its pixels stay square.
const MAX_PIXELATED_WIDTH: usize = 32;
const LABEL_HEIGHT: f64 = 18.0;

/// Adds the marks of `plot`, which fills `bounds`.
pub fn draw_marks(drawing: &mut Drawing, plot: &Plot, bounds: Bounds) {
    let placer = LabelPlacer::new(bounds, [1.0; 2], [0.55 * LABEL_HEIGHT; 2]);
    let mut painter = MarkPainter { drawing, plot, bounds, placer, occupancy: None, is_shaded: false };
    plot.sort_marks().into_iter().for_each(|mark| painter.draw_mark(mark));
}

/// Adds one marker, with a rim in the background's colour that separates it from lines.
pub fn draw_marker(drawing: &mut Drawing, [x, y]: Point, marker: Marker, rgb: Rgb) {
    // The radii give the symbols about equal areas.
    let (side_count, first_angle, radius) = match marker {
        Marker::Circle => (24, 0.0, 3.7),
        Marker::Square => (4, PI / 4.0, 4.5),
        Marker::Triangle => (3, PI / 2.0, 5.2),
        Marker::Diamond => (4, 0.0, 4.6),
    };
    for (radius, rgb) in [(radius + 1.2, drawing.scheme.background), (radius, rgb)] {
        let angles = (0..side_count).map(|side| first_angle + TAU * f64::from(side) / f64::from(side_count));
        drawing.add_polygon(
            angles.map(|angle| [x + radius * angle.cos(), y - radius * angle.sin()]).collect(),
            rgb,
        );
    }
}

/// The closed outline of a rectangle whose left and right ends are semicircles.
fn outline_pill(bounds: Bounds) -> Vec<Point> {
    const ARC_STEPS: u32 = 12;
    let (radius, y) = (bounds.height / 2.0, bounds.center()[1]);
    let trace_arc = |(x, first_angle): (f64, f64)| {
        let angles =
            (0..=ARC_STEPS).map(move |step| first_angle + PI * f64::from(step) / f64::from(ARC_STEPS));
        angles.map(move |angle| [x + radius * angle.sin(), y - radius * angle.cos()])
    };
    let arcs = [(bounds.right() - radius, 0.0), (bounds.left + radius, PI)];
    arcs.into_iter().flat_map(trace_arc).chain([[bounds.right() - radius, bounds.top]]).collect()
}

struct MarkPainter<'a> {
    drawing: &'a mut Drawing,
    plot: &'a Plot,
    bounds: Bounds,
    placer: LabelPlacer,
    /// The points that have been drawn, which later lines must stand out from and labels must avoid.
    occupancy: Option<OccupancyGrid>,
    /// Whether they were shaded by density, which would hide a line of their own colour.
    is_shaded: bool,
}

impl MarkPainter<'_> {
    fn draw_mark(&mut self, mark: &Mark) {
        match mark {
            Mark::Points(points) => self.draw_points(points),
            Mark::Markers(points, marker, color) => self.draw_markers(points, *marker, *color),
            Mark::Line(points, color, stroke) => self.draw_line(points, *color, *stroke),
            Mark::Polygon(vertices, color) => self.draw_polygon(vertices, *color),
            Mark::Bars(bars) => bars.iter().for_each(|bar| self.draw_bar(bar)),
            Mark::Gauges(gauges) => gauges.iter().for_each(|gauge| self.draw_gauge(gauge)),
            Mark::ErrorBars(bars) => bars.iter().for_each(|bar| self.draw_error_bar(bar)),
            Mark::Raster(raster) => self.draw_raster(raster),
            Mark::Regions(map) => self.draw_regions(map),
            Mark::Label(anchor, text, color) => self.draw_label(*anchor, text, *color, false),
            Mark::Badge(anchor, text, color) => self.draw_label(*anchor, text, *color, true),
            Mark::Text(anchor, text, color, align) => self.draw_text(*anchor, text, *color, *align),
            Mark::Preview(_, detail) => self.draw_mark(&detail.create_mark()),
        }
    }

    /// The position of a point, if it is within the plot.
    fn locate(&self, point: Point) -> Option<Point> {
        self.plot.clip_point(point).map(|point| self.bounds.denormalize(point))
    }

    fn locate_clamped(&self, point: Point) -> Point {
        self.bounds.denormalize(self.plot.normalize(point).map(|fraction| fraction.clamp(0.0, 1.0)))
    }

    /// The plot's size in squares of this many pixels.
    fn count_bins(&self, bin_pixels: f64) -> [usize; 2] {
        let sides = [self.bounds.width, self.bounds.height];
        sides.map(|side| (side * self.drawing.scale / bin_pixels).round().max(1.0) as usize)
    }

    fn add_image(&mut self, image: RgbaImage, is_smooth: bool) {
        let bounds = self.drawing.snap_to_pixels(self.bounds);
        self.drawing.shapes.push(Shape::Image { bounds, image, is_smooth });
    }

    fn draw_points(&mut self, points: &[(Point, ColorRole)]) {
        let (plot, bounds, scheme) = (self.plot, self.bounds, self.drawing.scheme);
        let visible = points.iter().filter_map(|&(point, color)| Some((plot.clip_point(point)?, color)));
        self.occupancy =
            Some(OccupancyGrid::new(bounds, visible.clone().map(|(point, _)| bounds.denormalize(point))));
        let area_per_point = bounds.width * bounds.height / points.len() as f64;
        if area_per_point < MIN_AREA_PER_POINT && points.len() > MIN_SHADED_POINTS {
            self.is_shaded = true;
            let bin_counts = self.count_bins((BIN_SIZE * self.drawing.scale).round().max(1.0));
            self.add_image(shade_density(visible, bin_counts, scheme), false);
        } else {
            let centers =
                visible.map(|(point, color)| (bounds.denormalize(point), scheme.resolve(color))).collect();
            let radius = (0.52 * area_per_point.powf(0.26)).clamp(1.1, 3.6);
            self.drawing.shapes.push(Shape::Discs { centers, radius, opacity: 0.72 });
        }
    }

    fn draw_markers(&mut self, points: &[Point], marker: Marker, color: ColorRole) {
        let rgb = self.drawing.scheme.resolve(color);
        for &point in points {
            if let Some(center) = self.locate(point) {
                draw_marker(self.drawing, center, marker, rgb);
            }
        }
    }

    fn draw_line(&mut self, points: &[Point], color: ColorRole, stroke: Stroke) {
        let (width, opacity, dash) = match stroke {
            Stroke::Solid | Stroke::Outline => (1.8, 1.0, None),
            Stroke::Dashed => (1.2, 1.0, Some([3.0, 4.0])),
            Stroke::Reference => (1.5, 1.0, Some([6.0, 5.0])),
            Stroke::Hairline => (0.9, 0.55, None),
        };
        // Thumbnails have thinner lines.
        let width = width * (self.bounds.width.max(self.bounds.height) / 250.0).clamp(0.7, 1.0);
        let scheme = self.drawing.scheme;
        let has_points = self.occupancy.is_some();
        let rgb = match (has_points, self.is_shaded) {
            (_, true) => mix_colors(scheme.resolve(color), scheme.foreground, 0.4),
            (true, _) => scheme.resolve_emphasized(color),
            _ => scheme.resolve(color),
        };
        for part in self.plot.clip_line(points) {
            let points: Vec<Point> = part.into_iter().map(|point| self.bounds.denormalize(point)).collect();
            if has_points && matches!(stroke, Stroke::Solid | Stroke::Outline) {
                self.drawing.add_polyline(
                    points.clone(),
                    Paint { rgb: scheme.background, opacity: 0.6 },
                    width + 1.6,
                );
            }
            self.drawing.shapes.push(Shape::Polyline { points, paint: Paint { rgb, opacity }, width, dash });
        }
    }

    fn draw_polygon(&mut self, vertices: &[Point], color: ColorRole) {
        let paint = match color {
            ColorRole::Tint(series, _) => {
                Paint { rgb: self.drawing.scheme.resolve(ColorRole::Series(series)), opacity: 0.25 }
            }
            _ => self.drawing.scheme.resolve(color).into(),
        };
        let vertices =
            self.plot.clip_area(vertices).into_iter().map(|vertex| self.bounds.denormalize(vertex));
        self.drawing.add_polygon(vertices.collect(), paint);
    }

    fn draw_bar(&mut self, bar: &Bar) {
        let corners = [[bar.left, bar.height], [bar.right, self.plot.y.low]];
        let [top_left, bottom_right] = corners.map(|corner| self.locate_clamped(corner));
        if top_left[0] < bottom_right[0] && top_left[1] < bottom_right[1] {
            let mut bounds = self.drawing.snap_to_pixels(Bounds::from_corners(top_left, bottom_right));
            if bounds.width > 4.0 {
                bounds.width -= (0.7 * self.drawing.scale).round().max(1.0) / self.drawing.scale;
            }
            self.drawing.add_rectangle(bounds, self.drawing.scheme.resolve(bar.color));
        }
    }

    fn draw_gauge(&mut self, gauge: &Gauge) {
        let [left, right] = [gauge.left, gauge.right].map(|x| self.locate_clamped([x, gauge.y]));
        let height = (0.7 * self.bounds.height / self.plot.y.span()).min(18.0);
        if left[0] < right[0] {
            let bounds =
                Bounds { left: left[0], top: left[1] - height / 2.0, width: right[0] - left[0], height };
            self.drawing.add_rectangle(bounds, self.drawing.scheme.resolve(gauge.color));
        }
    }

    fn draw_error_bar(&mut self, bar: &ErrorBar) {
        const HALF_CAP: f64 = 3.0;
        let rgb = self.drawing.scheme.resolve(bar.color);
        for part in self.plot.clip_line(&bar.ends) {
            self.drawing.add_polyline(
                part.into_iter().map(|end| self.bounds.denormalize(end)).collect(),
                rgb,
                1.2,
            );
        }
        let [from, to] = bar.ends.map(|end| self.locate_clamped(end));
        let (sin, cos) = (to[1] - from[1]).atan2(to[0] - from[0]).sin_cos();
        for [x, y] in bar.ends.map(|end| self.locate(end)).into_iter().flatten() {
            let cap = [-HALF_CAP, HALF_CAP].map(|offset| [x + offset * sin, y - offset * cos]);
            self.drawing.add_polyline(cap.to_vec(), rgb, 1.2);
        }
    }

    fn draw_raster(&mut self, raster: &Raster) {
        let scheme = self.drawing.scheme;
        let image = RgbaImage::from_fn(raster.width as u32, raster.height() as u32, |x, y| {
            let rgb =
                raster.pixels[y as usize * raster.width + x as usize].map(|color| scheme.resolve(color));
            rgb.map_or([0; 4], |[red, green, blue]| [red, green, blue, u8::MAX])
        });
        if !image.pixels.is_empty() {
            self.add_image(image, raster.width > MAX_PIXELATED_WIDTH);
        }
    }

    fn draw_regions(&mut self, map: &Raster) {
        if map.height() > 0 {
            let image =
                paint_regions(map, self.count_bins(1.0), 1.3 * self.drawing.scale, self.drawing.scheme);
            self.add_image(image, true);
        }
    }

    fn draw_label(&mut self, anchor: Point, text: &str, color: ColorRole, is_selected: bool) {
        let Some(anchor) = self.locate(anchor) else { return };
        let text = ShapedText::new(text.trim(), FONT_SIZE, self.bounds.width);
        let bounds = Bounds::from_center(anchor, [(text.width + 7.0).max(LABEL_HEIGHT), LABEL_HEIGHT]);
        let placed = if is_selected {
            Some(self.placer.place_fixed(bounds))
        } else {
            let place_clear =
                |grid: &OccupancyGrid| self.placer.place_clear(bounds, |bounds| grid.is_clear(bounds));
            self.occupancy.as_ref().and_then(place_clear).or_else(|| self.placer.place_nearby(bounds))
        };
        let Some(placed) = placed else { return };
        let (scheme, center) = (self.drawing.scheme, placed.center());
        let rgb = scheme.resolve_emphasized(color);
        if (center[0] - anchor[0]).abs() > placed.width / 2.0 + 1.0
            || (center[1] - anchor[1]).abs() > LABEL_HEIGHT / 2.0 + 1.0
        {
            self.drawing.add_polyline(vec![anchor, center], rgb, 0.9);
            self.drawing.add_disc(anchor, 2.0, rgb);
        }
        let outline = outline_pill(placed);
        let fill = if is_selected { rgb.into() } else { Paint { rgb: scheme.background, opacity: 0.88 } };
        self.drawing.add_polygon(outline.clone(), fill);
        // A component's number or an optimum's letter has a ring; a value or a symbol has none.
        if text.string.len() <= 3 && text.string.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            self.drawing.add_polyline(outline, rgb, 1.2);
        }
        self.drawing.add_text(text, center, Align::Center, if is_selected { scheme.background } else { rgb });
    }

    fn draw_text(&mut self, anchor: Point, text: &str, color: ColorRole, align: Align) {
        let Some([x, y]) = self.locate(anchor) else { return };
        let text = ShapedText::new(text, FONT_SIZE, self.bounds.width);
        let (left, height) = (x - align.to_fraction() * text.width, 1.2 * FONT_SIZE);
        let placed =
            self.placer.place_fixed(Bounds { left, top: y - height / 2.0, width: text.width, height });
        let position = placed.denormalize([align.to_fraction(), 0.5]);
        self.drawing.add_text(text, position, align, self.drawing.scheme.resolve_emphasized(color));
    }
}
