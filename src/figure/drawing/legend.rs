//! A legend whose entries wrap into rows.

use super::marks::draw_marker;
use super::shapes::{Drawing, FONT_SIZE};
use super::text::ShapedText;
use crate::figure::color::ColorRole;
use crate::figure::geometry::Point;
use crate::figure::mark::{Align, Mark, Marker, Stroke};
use crate::figure::plot::Plot;

const ROW_HEIGHT: f64 = 18.0;
const SWATCH_WIDTH: f64 = 22.0;
const ENTRY_GAP: f64 = 14.0;

/// The sample of a series beside its name.
#[derive(Clone, Copy)]
enum Swatch {
    Marker(Marker),
    Line(Stroke),
}

impl Swatch {
    /// The sample that looks like the marks in this colour.
    fn from_marks(plots: &[Plot], color: ColorRole) -> Self {
        let mut swatch = None;
        for mark in plots.iter().flat_map(|plot| &plot.marks) {
            match *mark {
                Mark::Markers(ref points, marker, other) if other == color && points.len() > 1 => {
                    return Self::Marker(marker);
                }
                Mark::Points(_) | Mark::Preview(..) | Mark::Regions(_) if color.series().is_some() => {
                    swatch = Some(Self::Marker(Marker::Circle));
                }
                Mark::Line(_, other, stroke) if other == color => {
                    swatch = swatch.or(Some(Self::Line(stroke)))
                }
                _ => {}
            }
        }
        swatch.unwrap_or(Self::Marker(Marker::Square))
    }
}

struct Entry {
    /// The offset of the swatch's left end from the legend's top left.
    offset: Point,
    swatch: Option<(Swatch, ColorRole)>,
    name: ShapedText,
}

pub struct Legend(Vec<Entry>);

impl Legend {
    /// Lays out the legend of `plots` within a size. The entries that do not fit are counted in the last.
    pub fn new(items: &[(ColorRole, String)], plots: &[Plot], [width, max_height]: [f64; 2]) -> Self {
        let shape = |name: &str| ShapedText::fit_width(name, FONT_SIZE, width - SWATCH_WIDTH);
        let (mut entries, mut x, mut y) = (Vec::<Entry>::new(), 0.0, ROW_HEIGHT / 2.0);
        for (color, name) in items {
            let name = shape(name);
            if x > 0.0 && x + SWATCH_WIDTH + name.width > width {
                (x, y) = (0.0, y + ROW_HEIGHT);
            }
            if y > max_height.max(ROW_HEIGHT) {
                let remainder = shape(&format!("+{}", items.len() - entries.len() + 1));
                let last = entries.pop();
                entries.extend(last.map(|last| Entry { swatch: None, name: remainder, ..last }));
                break;
            }
            let offset = [x, y];
            x += SWATCH_WIDTH + name.width + ENTRY_GAP;
            entries.push(Entry { offset, swatch: Some((Swatch::from_marks(plots, *color), *color)), name });
        }
        Self(entries)
    }

    pub fn height(&self) -> f64 {
        self.0.last().map_or(0.0, |entry| entry.offset[1] + ROW_HEIGHT / 2.0)
    }

    pub fn draw(self, drawing: &mut Drawing, [left, top]: Point) {
        for Entry { offset, swatch, name } in self.0 {
            let (x, y) = (left + offset[0], top + offset[1]);
            match swatch.map(|(swatch, color)| (swatch, drawing.scheme.resolve(color))) {
                Some((Swatch::Marker(marker), rgb)) => draw_marker(drawing, [x + 11.0, y], marker, rgb),
                Some((Swatch::Line(Stroke::Solid | Stroke::Outline | Stroke::Hairline), rgb)) => {
                    drawing.add_polyline(vec![[x + 1.0, y], [x + 16.0, y]], rgb, 2.2);
                }
                Some((Swatch::Line(_), rgb)) => {
                    for dash in [x + 1.0, x + 10.5] {
                        drawing.add_polyline(vec![[dash, y], [dash + 5.5, y]], rgb, 1.5);
                    }
                }
                None => {}
            }
            drawing.add_text(name, [x + SWATCH_WIDTH, y], Align::Left, drawing.scheme.foreground);
        }
    }
}
