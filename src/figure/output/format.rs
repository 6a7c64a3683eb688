//! A figure as the bytes of a file.

use std::path::Path;

use png::Compression;

use super::pdf::encode_pdf;
use super::png::encode_png;
use super::raster::rasterize;
use super::svg::encode_svg;
use crate::error::{InputError, Result, UsageError};
use crate::figure::plot::Figure;
use crate::figure::size::UNITS_PER_INCH;

/// The resolution that journals ask for.
const DOTS_PER_INCH: f64 = 300.0;

/// The file formats of one figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FigureFormat {
    Svg,
    Png,
    Pdf,
}

impl FigureFormat {
    /// The format that a file's extension names.
    pub fn from_path(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            Some("pdf") => Ok(Self::Pdf),
            _ => Err(UsageError::invalid_request(format!("cannot draw a figure to {path:?}"))
                .with_remedy("end its name in .svg, .png or .pdf")),
        }
    }
}

impl Figure {
    pub fn encode(&self, format: FigureFormat) -> Result<Vec<u8>> {
        let drawing = self.lay_out(DOTS_PER_INCH / UNITS_PER_INCH);
        let bytes = match format {
            FigureFormat::Svg => encode_svg(&drawing),
            FigureFormat::Pdf => encode_pdf(&drawing),
            FigureFormat::Png => {
                encode_png(&rasterize(&drawing), Compression::Balanced, Some(drawing.scale * UNITS_PER_INCH))
            }
        };
        bytes.map_err(|error| InputError::operation_failed("draw the figure", error).into())
    }
}
