//! Plots, and figures of several plots.

use std::collections::BTreeMap;

use super::axis::Axis;
use super::color::ColorRole;
use super::geometry::{Point, clip_polygon, clip_polyline, is_in_unit_square};
use super::mark::{Mark, Raster, Stroke};
use super::size::FigureSize;

/// Marks on a pair of axes.
#[derive(Debug, Clone, PartialEq)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    /// Each series' fraction in equal parts of the x axis, drawn as a band under it.
    pub strip: Vec<Vec<(ColorRole, f64)>>,
    pub legend: Vec<(ColorRole, String)>,
    /// The colour of the y axis's name, where that heads the plot.
    pub heading_color: ColorRole,
    /// Width over height, if the plot must not be stretched.
    pub aspect: Option<f64>,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            marks: Vec::new(),
            strip: Vec::new(),
            legend: Vec::new(),
            heading_color: ColorRole::Muted,
            aspect: None,
        }
    }

    /// A plot without axes or marks, over the unit square. It leaves a gap in a figure's grid.
    pub fn blank() -> Self {
        Self::new(Axis::hidden(0.0, 1.0), Axis::hidden(0.0, 1.0))
    }

    /// A square plot without axes, from `-radius` to `radius` both ways, for a circular diagram.
    pub fn equal_aspect(radius: f64) -> Self {
        Self { aspect: Some(1.0), ..Self::new(Axis::hidden(-radius, radius), Axis::hidden(-radius, radius)) }
    }

    /// An image under a caption.
    pub fn from_raster(caption: impl Into<String>, raster: Raster) -> Self {
        let aspect = Some(raster.width as f64 / raster.height().max(1) as f64);
        let y = Axis { name: caption.into(), ..Axis::hidden(0.0, 1.0) };
        Self { marks: vec![Mark::Raster(raster)], y, aspect, ..Self::blank() }
    }

    pub fn add_line(&mut self, points: impl IntoIterator<Item = Point>, color: ColorRole, stroke: Stroke) {
        self.marks.push(Mark::Line(points.into_iter().collect(), color, stroke));
    }

    pub fn add_label(&mut self, anchor: Point, text: impl Into<String>, color: ColorRole) {
        self.marks.push(Mark::Label(anchor, text.into(), color));
    }

    /// The same marks with no text on or around them.
    pub fn into_thumbnail(mut self) -> Self {
        self.marks.retain(|mark| !mark.is_text());
        let (x, y) = (Axis::hidden(self.x.low, self.x.high), Axis::hidden(self.y.low, self.y.high));
        Self { marks: self.marks, aspect: self.aspect, ..Self::new(x, y) }
    }

    /// The strip as a plot of stacked areas. Each reaches the bottom and covers the last, so no seam shows.
    pub(super) fn create_strip_plot(&self) -> Self {
        let part_count = self.strip.len();
        let mut fractions: BTreeMap<ColorRole, Vec<f64>> = BTreeMap::new();
        for (index, part) in self.strip.iter().enumerate() {
            for &(color, fraction) in part.iter().filter(|(_, fraction)| *fraction > 0.0) {
                fractions.entry(color).or_insert_with(|| vec![0.0; part_count])[index] += fraction;
            }
        }
        let (mut plot, mut tops) = (Self::blank(), vec![0.0; part_count]);
        for (color, fractions) in fractions {
            tops.iter_mut().zip(fractions).for_each(|(top, fraction)| *top += fraction);
            let curve = plot.x.bin_centers(part_count).zip(&tops).map(|(x, &top)| [x, top]);
            let base = [[1.0, tops[part_count - 1]], [1.0, 0.0], [0.0, 0.0], [0.0, tops[0]]];
            let vertices = curve.chain(base).collect();
            plot.marks.push(Mark::Polygon(vertices, color));
        }
        plot.marks.reverse();
        plot
    }

    /// The marks in drawing order: shapes, then fixed text, then the labels that must avoid it.
    pub(super) fn sort_marks(&self) -> Vec<&Mark> {
        let mut marks: Vec<&Mark> = self.marks.iter().collect();
        marks.sort_by_key(|mark| (mark.is_text(), matches!(mark, Mark::Label(..))));
        marks
    }

    /// A point as fractions of the plot's width and of its height from the bottom.
    pub(super) fn normalize(&self, [x, y]: Point) -> Point {
        [self.x.normalize(x), self.y.normalize(y)]
    }

    /// The normalized point, if it is within the plot.
    pub(super) fn clip_point(&self, point: Point) -> Option<Point> {
        Some(self.normalize(point)).filter(|&point| is_in_unit_square(point))
    }

    /// The normalized parts of a line that are within the plot.
    pub(super) fn clip_line(&self, points: &[Point]) -> Vec<Vec<Point>> {
        clip_polyline(&points.iter().map(|&point| self.normalize(point)).collect::<Vec<_>>())
    }

    /// The normalized part of a polygon that is within the plot.
    pub(super) fn clip_area(&self, vertices: &[Point]) -> Vec<Point> {
        clip_polygon(vertices.iter().map(|&vertex| self.normalize(vertex)).collect())
    }
}

/// Plots in a grid, row by row, under a title.
#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    pub title: String,
    /// A line under the title. It may be empty.
    pub caption: String,
    pub plots: Vec<Plot>,
    /// Small plots with a named row for each group and a legend each, which a file draws under `plots`.
    pub breakdowns: Vec<Plot>,
    /// The legend of all the plots. Like the title, it is drawn in files only.
    pub legend: Vec<(ColorRole, String)>,
    /// The grid's column count. `None` chooses the one that gives each plot the most space.
    pub columns: Option<usize>,
    /// Whether a file labels only the axes at the grid's left and bottom.
    pub shares_axes: bool,
    /// The size of a file. `None` chooses one that suits the plots.
    pub size: Option<FigureSize>,
}

impl Figure {
    pub fn new(title: impl Into<String>, plots: Vec<Plot>) -> Self {
        Self {
            title: title.into(),
            caption: String::new(),
            plots,
            breakdowns: Vec::new(),
            legend: Vec::new(),
            columns: None,
            shares_axes: false,
            size: None,
        }
    }

    /// The grid's column and row counts in a space of this size.
    pub(super) fn choose_grid(&self, width: f64, height: f64) -> (usize, usize) {
        let count = self.plots.len().max(1);
        let aspect = self.plots.first().and_then(|plot| plot.aspect).unwrap_or(2.5);
        let plot_height =
            |columns: usize| (width / columns as f64 / aspect).min(height / count.div_ceil(columns) as f64);
        let best = || (1..=count).rev().max_by(|&a, &b| plot_height(a).total_cmp(&plot_height(b)));
        let columns = self.columns.or_else(best).unwrap_or(1).max(1);
        (columns, count.div_ceil(columns))
    }
}
