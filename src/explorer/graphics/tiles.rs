//! Cuts a plot's image into rectangles of cells, which are sent and erased one by one.

use std::hash::{BuildHasher, Hash};
use std::io;

use foldhash::fast::FixedState;
use ratatui::layout::{Rect, Size};

use crate::figure::RgbaImage;
use crate::figure::{GraphicsEncoder, PixelPlot};

pub fn compute_hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A plot on the screen.
#[derive(Debug, Clone)]
pub struct PlacedPlot {
    pub plot: PixelPlot,
    /// The parts of its area that no dialog covers.
    pub visible_areas: Vec<Rect>,
    /// The rows of a tile on a slow link.
    pub(super) band_height: u16,
}

impl PlacedPlot {
    pub fn new(plot: PixelPlot) -> Self {
        Self { visible_areas: vec![plot.area], band_height: 1, plot }
    }

    pub fn cover_area(&mut self, cover: Rect) {
        let subtract = |&area: &Rect| {
            if !area.intersects(cover) {
                return vec![area];
            }
            let hole = area.intersection(cover);
            vec![
                Rect { height: hole.y - area.y, ..area },
                Rect { x: area.x, width: hole.x - area.x, ..hole },
                Rect { x: hole.right(), width: area.right() - hole.right(), ..hole },
                Rect { y: hole.bottom(), height: area.bottom() - hole.bottom(), ..area },
            ]
        };
        self.visible_areas =
            self.visible_areas.iter().flat_map(subtract).filter(|area| !area.is_empty()).collect();
    }

    /// `is_slow_link` gives compact tiles of `band_height` rows, so that a key never waits behind a whole image.
    pub fn render_tiles(&self, encoder: &GraphicsEncoder, is_slow_link: bool) -> io::Result<Vec<Tile>> {
        let image = encoder.rasterize_plot(&self.plot);
        let Size { width, height } = encoder.max_image_cells();
        let tile_size = Size::new(width, if is_slow_link { self.band_height } else { height });
        let create_tile = |area: Rect| {
            let pixels = crop_cells(&image, self.plot.area, area, encoder.cell_size);
            let sequence = encoder.encode_image(pixels, area, is_slow_link)?;
            Ok(Tile { area, hash: compute_hash(&sequence), sequence })
        };
        self.visible_areas.iter().flat_map(|&area| split_area(area, tile_size)).map(create_tile).collect()
    }
}

/// Gives the plots the lowest bands whose number the terminal can keep. If it cannot keep even whole plots, none is
/// returned, and they stay in cells.
pub fn limit_tile_count(plots: Vec<PlacedPlot>, encoder: &GraphicsEncoder) -> Vec<PlacedPlot> {
    let (max_size, areas) = (encoder.max_image_cells(), || plots.iter().flat_map(|plot| &plot.visible_areas));
    let max_height = areas().map(|area| area.height).max().unwrap_or(1).min(max_size.height);
    let count_tiles =
        |height: u16| areas().flat_map(|&area| split_area(area, Size { height, ..max_size })).count();
    match (1..=max_height).find(|&height| count_tiles(height) <= encoder.max_image_count()) {
        Some(band_height) => plots.into_iter().map(|plot| PlacedPlot { band_height, ..plot }).collect(),
        None => Vec::new(),
    }
}

pub struct Tile {
    pub area: Rect,
    pub sequence: String,
    pub hash: u64,
}

fn split_area(area: Rect, Size { width, height }: Size) -> impl Iterator<Item = Rect> {
    (area.top()..area.bottom()).step_by(height.into()).flat_map(move |y| {
        let columns = (area.left()..area.right()).step_by(width.into());
        columns.map(move |x| Rect::new(x, y, width.min(area.right() - x), height.min(area.bottom() - y)))
    })
}

/// The pixels of the cells `part`, from an image of the cells `whole`.
fn crop_cells(image: &RgbaImage, whole: Rect, part: Rect, cell_size: Size) -> RgbaImage {
    let to_pixels = |x: u16, y: u16| {
        [u32::from(x) * u32::from(cell_size.width), u32::from(y) * u32::from(cell_size.height)]
    };
    image.crop(to_pixels(part.x - whole.x, part.y - whole.y), to_pixels(part.width, part.height))
}
