//! The back ends: a drawing as a file, an animation or a terminal's escape sequences.

mod format;
mod gif;
mod graphics;
mod indexed;
mod pdf;
mod pdf_font;
mod png;
mod raster;
mod sixel;
mod svg;
#[cfg(test)]
mod tests;

pub use format::FigureFormat;
pub use gif::write_gif;
pub use graphics::{GraphicsEncoder, GraphicsProtocol};
