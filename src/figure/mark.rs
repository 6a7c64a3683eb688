//! The marks that a plot holds, in the data's own units.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::color::ColorRole;
use super::geometry::Point;

/// How a line is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stroke {
    Solid,
    /// A solid line among points. In cells it passes behind those that have a series' colour.
    Outline,
    Dashed,
    /// One of many, which together show a pattern.
    Hairline,
    /// True parameters beside fitted ones: dashed in pixels, and a row of crosses in cells.
    Reference,
}

/// The symbol at a highlighted point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
}

impl Marker {
    /// A symbol for each series in turn, so that a chart can be read in greyscale.
    pub fn from_series(series: usize) -> Self {
        [Self::Circle, Self::Square, Self::Triangle, Self::Diamond][series % 4]
    }
}

/// Which part of a text is at its anchor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Align {
    Left,
    Center,
    Right,
}

impl Align {
    /// The fraction of the text's width that lies before the anchor.
    pub(super) fn to_fraction(self) -> f64 {
        match self {
            Self::Left => 0.0,
            Self::Center => 0.5,
            Self::Right => 1.0,
        }
    }
}

/// A vertical bar that rises from the bottom of the plot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bar {
    pub left: f64,
    pub right: f64,
    pub height: f64,
    pub color: ColorRole,
}

/// A horizontal bar, one line of text thick.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gauge {
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub color: ColorRole,
}

/// An interval between two points, with a cap at each end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ErrorBar {
    pub ends: [Point; 2],
    pub color: ColorRole,
}

/// An image that covers the whole plot, row by row from the top. `None` is a transparent pixel.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Raster {
    pub width: usize,
    pub pixels: Vec<Option<ColorRole>>,
}

impl Raster {
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width.max(1)
    }

    /// The pixel at these fractions of the width and of the height from the top.
    pub(super) fn sample(&self, [x, y]: Point) -> Option<ColorRole> {
        let (column, row) = ((x * self.width as f64) as usize, (y * self.height() as f64) as usize);
        *self.pixels.get(row * self.width + column)?
    }
}

/// Something drawn. Later marks cover earlier ones, except that text covers every other mark.
#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// Observations. Too many to tell apart are shaded by their density.
    Points(Vec<(Point, ColorRole)>),
    /// A few highlighted points, such as estimates.
    Markers(Vec<Point>, Marker, ColorRole),
    /// A line through the points, broken where one is not finite.
    Line(Vec<Point>, ColorRole, Stroke),
    /// A filled polygon. One in a [`ColorRole::Tint`] is translucent, as a confidence band is.
    Polygon(Vec<Point>, ColorRole),
    Bars(Vec<Bar>),
    Gauges(Vec<Gauge>),
    ErrorBars(Vec<ErrorBar>),
    Raster(Raster),
    /// A map of categories: flat colours, with a boundary wherever two differ.
    Regions(Raster),
    /// A name centred on a point. It moves aside from other text, and is omitted if there is no space nearby.
    Label(Point, String, ColorRole),
    /// A label in reverse video that never moves, for what is selected.
    Badge(Point, String, ColorRole),
    /// An annotation that never moves.
    Text(Point, String, ColorRole, Align),
    /// A cheap mark for cells, which pixels replace by a detailed one. See [`Self::with_detail`].
    Preview(Box<Mark>, Detail),
}

/// Makes a mark on demand, so that the explorer's main thread never pays for what only its images show.
#[derive(Clone)]
pub struct Detail {
    version: u64,
    create_mark: Arc<dyn Fn() -> Mark + Send + Sync>,
}

impl Detail {
    pub(super) fn create_mark(&self) -> Mark {
        (self.create_mark)()
    }
}

impl fmt::Debug for Detail {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Detail").field(&self.version).finish()
    }
}

impl PartialEq for Detail {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
    }
}

impl Mark {
    /// This mark as the preview of what `create_mark` returns. `version` must differ whenever that does while
    /// this mark is the same.
    pub fn with_detail(self, version: u64, create_mark: impl Fn() -> Self + Send + Sync + 'static) -> Self {
        Self::Preview(Box::new(self), Detail { version, create_mark: Arc::new(create_mark) })
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self, Self::Label(..) | Self::Badge(..) | Self::Text(..))
    }
}

/// Hashes floats by their bits, so that the NaN that breaks a line equals itself.
pub(super) fn hash_floats(values: &[f64], state: &mut impl Hasher) {
    values.iter().for_each(|value| state.write_u64(value.to_bits()));
}

impl Hash for Mark {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        let mut add = |values: &[f64], color: ColorRole| {
            hash_floats(values, state);
            color.hash(state);
        };
        match self {
            Self::Points(points) => points.iter().for_each(|(point, color)| add(point, *color)),
            Self::Markers(points, _, color) | Self::Line(points, color, _) | Self::Polygon(points, color) => {
                add(points.as_flattened(), *color);
            }
            Self::Bars(bars) => {
                bars.iter().for_each(|bar| add(&[bar.left, bar.right, bar.height], bar.color))
            }
            Self::Gauges(bars) => bars.iter().for_each(|bar| add(&[bar.left, bar.right, bar.y], bar.color)),
            Self::ErrorBars(bars) => bars.iter().for_each(|bar| add(bar.ends.as_flattened(), bar.color)),
            Self::Raster(raster) | Self::Regions(raster) => raster.hash(state),
            Self::Preview(preview, detail) => (preview, detail.version).hash(state),
            Self::Label(point, text, color)
            | Self::Badge(point, text, color)
            | Self::Text(point, text, color, _) => {
                add(point, *color);
                text.hash(state);
            }
        }
        match self {
            Self::Markers(_, marker, _) => marker.hash(state),
            Self::Line(_, _, stroke) => stroke.hash(state),
            Self::Text(.., align) => align.hash(state),
            _ => {}
        }
    }
}
