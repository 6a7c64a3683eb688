//! Lays plots out as shapes. Every output with pixels or vectors is a copy of the same [`Drawing`].

mod axes;
mod density;
mod font;
mod legend;
mod marks;
mod occupancy;
mod page;
mod panel;
mod regions;
mod shapes;
mod terminal;
mod text;

pub use font::Face;
pub use shapes::{Drawing, Paint, Shape, TextShape};
pub use terminal::PixelPlot;
pub use text::Glyph;
