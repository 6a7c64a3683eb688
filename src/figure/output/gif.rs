//! Figures as the frames of a GIF that loops.

use std::io::{self, Write};
use std::time::Duration;

use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::indexed::{TRANSPARENT_INDEX, quantize};
use super::raster::rasterize;
use crate::error::Result;
use crate::figure::animation::Animation;
use crate::figure::pixels::RgbaImage;
use crate::figure::plot::Figure;
use crate::numeric::{map_parallel, try_map_parallel};
use crate::watch::Watch;

/// Pixels per unit: 900 × 600 at the default size, which suits a slide or a web page.
const SCALE: f64 = 1.25;

/// Writes the animation at the size of its first frame.
pub fn write_gif(animation: &Animation, writer: &mut dyn Write, watch: &Watch) -> io::Result<()> {
    let first = animation.create_frame(0).map_err(io::Error::other)?;
    let (size, [width, height]) = (first.choose_size(), first.lay_out(SCALE).pixel_size());
    let mut encoder = Encoder::new(writer, width as u16, height as u16, &[]).map_err(io::Error::other)?;
    encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
    let draw_frame = |index: usize| {
        animation
            .create_frame(index)
            .map(|figure| rasterize(&Figure { size: Some(size), ..figure }.lay_out(SCALE)))
    };
    let mut last_image = None;
    for batch in animation.list_batches(watch) {
        let indices = batch.map_err(io::Error::other)?;
        let images: Result<Vec<RgbaImage>> = try_map_parallel(indices.clone(), draw_frame);
        let mut images = images.map_err(io::Error::other)?;
        let encode = |(offset, index): (usize, usize)| {
            let previous = images[..offset].last().or(last_image.as_ref());
            encode_frame(&images[offset], previous, animation.get_duration(index))
        };
        for frame in map_parallel(indices.enumerate(), encode) {
            encoder.write_lzw_pre_encoded_frame(&frame).map_err(io::Error::other)?;
        }
        last_image = images.pop();
    }
    encoder.into_inner().map(drop).map_err(io::Error::other)
}

/// A frame of the pixels that differ from `previous`. The rest keep their colours exactly, and cost few bytes.
fn encode_frame(image: &RgbaImage, previous: Option<&RgbaImage>, duration: Duration) -> Frame<'static> {
    let is_changed = |&y: &u32| previous.is_none_or(|previous| previous.get_row(y) != image.get_row(y));
    let top = (0..image.height()).find(is_changed).unwrap_or(0);
    let height = (top..image.height()).rfind(is_changed).unwrap_or(top) + 1 - top;
    let mut changes = image.crop([0, top], [image.width(), height]);
    if let Some(previous) = previous {
        let old_pixels = &previous.pixels[top as usize * image.width() as usize..];
        for (pixel, _) in changes.pixels.iter_mut().zip(old_pixels).filter(|(pixel, old)| **pixel == **old) {
            *pixel = [0; 4];
        }
    }
    let mut indexed = quantize(&changes, usize::MAX);
    indexed.palette.resize(256, [0; 3]);
    let mut frame = Frame {
        delay: (duration.as_millis() / 10) as u16,
        dispose: DisposalMethod::Keep,
        transparent: previous.map(|_| TRANSPARENT_INDEX),
        top: top as u16,
        width: image.width() as u16,
        height: height as u16,
        palette: Some(indexed.palette.into_flattened()),
        buffer: indexed.indices.into(),
        ..Frame::default()
    };
    frame.make_lzw_pre_encoded();
    frame
}
