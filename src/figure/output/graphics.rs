//! Images in a terminal, through the kitty, sixel and iTerm2 protocols.

use std::fmt::Write;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use png::Compression;
use ratatui::layout::{Rect, Size};

use super::indexed::quantize;
use super::png::encode_png;
use super::raster::{flatten_alpha, rasterize};
use super::sixel::encode_sixel;
use crate::figure::color::{ColorScheme, Rgb};
use crate::figure::drawing::PixelPlot;
use crate::figure::pixels::RgbaImage;

/// The most base64 that the kitty protocol allows in one escape sequence.
const KITTY_CHUNK_SIZE: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum GraphicsProtocol {
    Kitty,
    /// `max_size` is in pixels. `max_count` is the most images that the terminal keeps for redrawing its window.
    Sixel {
        max_colors: usize,
        max_size: Size,
        max_count: usize,
    },
    Iterm2,
}

/// What it takes to draw images for one terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GraphicsEncoder {
    pub protocol: GraphicsProtocol,
    /// In pixels.
    pub cell_size: Size,
    pub background: Option<Rgb>,
}

impl GraphicsEncoder {
    fn scheme(&self) -> ColorScheme {
        self.background.map_or(ColorScheme::UNKNOWN, ColorScheme::from_background)
    }

    /// The most columns and rows that one image may cover.
    pub fn max_image_cells(&self) -> Size {
        let GraphicsProtocol::Sixel { max_size, .. } = self.protocol else {
            return Size::new(u16::MAX, u16::MAX);
        };
        Size::new(
            (max_size.width / self.cell_size.width).max(1),
            (max_size.height / self.cell_size.height).max(1),
        )
    }

    /// The most images that may be on the screen at once.
    pub fn max_image_count(&self) -> usize {
        match self.protocol {
            GraphicsProtocol::Sixel { max_count, .. } => max_count,
            _ => usize::MAX,
        }
    }

    /// The pixels of the plot's cells, on a transparent background.
    pub fn rasterize_plot(&self, plot: &PixelPlot) -> RgbaImage {
        rasterize(&plot.lay_out(self.cell_size, self.scheme()))
    }

    /// The sequence that shows `image` in `area`, in place of blank cells or of an image with the same area.
    /// `is_compact` spends more time for fewer bytes.
    pub fn encode_image(&self, mut image: RgbaImage, area: Rect, is_compact: bool) -> io::Result<String> {
        let compression = if is_compact { Compression::Balanced } else { Compression::Fast };
        let (columns, rows, origin) = (area.width, area.height, format_cursor_move(area));
        Ok(match self.protocol {
            GraphicsProtocol::Kitty => {
                let data = BASE64_STANDARD.encode(encode_png(&image, compression, None)?);
                // Transmit and show a PNG, with no reply and without moving the cursor. Without a placement
                // id (`p`), Ghostty before 1.4 keeps a placement for every frame.
                let mut keys =
                    format!("a=T,f=100,i={},p=1,c={columns},r={rows},C=1,", compute_image_id(area));
                let mut sequence = origin;
                for start in (0..data.len()).step_by(KITTY_CHUNK_SIZE) {
                    let end = data.len().min(start + KITTY_CHUNK_SIZE);
                    let (keys, has_more) = (std::mem::take(&mut keys), u8::from(end < data.len()));
                    _ = write!(sequence, "\x1b_G{keys}q=2,m={has_more};{}\x1b\\", &data[start..end]);
                }
                sequence
            }
            GraphicsProtocol::Sixel { max_colors, .. } => {
                // An opaque image replaces the last one without the flicker of erasing it first.
                let is_opaque = self.background.is_some();
                flatten_alpha(&mut image, self.scheme().background, is_opaque);
                let erasure = if is_opaque { String::new() } else { self.erase_image(area) };
                erasure + &origin + &encode_sixel(&quantize(&image, max_colors))
            }
            GraphicsProtocol::Iterm2 => {
                let png = encode_png(&image, compression, None)?;
                let (erasure, size, data) = (self.erase_image(area), png.len(), BASE64_STANDARD.encode(&png));
                format!(
                    "{erasure}{origin}\x1b]1337;File=inline=1;size={size};width={columns};height={rows};\
                     preserveAspectRatio=0;doNotMoveCursor=1:{data}\x07"
                )
            }
        })
    }

    /// The sequence that removes the image in `area`, and leaves its cells blank.
    pub fn erase_image(&self, area: Rect) -> String {
        if self.protocol == GraphicsProtocol::Kitty {
            return format!("\x1b_Ga=d,d=I,i={},q=2\x1b\\", compute_image_id(area));
        }
        // These images are part of the cells, and go when the cells are erased.
        area.rows().map(|row| format!("{}\x1b[{}X", format_cursor_move(row), area.width)).collect()
    }
}

fn format_cursor_move(area: Rect) -> String {
    format!("\x1b[{};{}H", area.y + 1, area.x + 1)
}

/// A kitty image is identified by its top left cell, so the next one there replaces it. 0 is not an identifier.
fn compute_image_id(area: Rect) -> u32 {
    (u32::from(area.y) << 16) + u32::from(area.x) + 1
}
