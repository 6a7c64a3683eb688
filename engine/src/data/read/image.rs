//! A PNG or JPEG as a table of its pixels' colours.

use std::fmt::Display;
use std::io::Cursor;

use rayon::prelude::*;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::data::column::Column;
use crate::data::limits;
use crate::data::storage::Cells;
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};

/// 16-bit white is this many times 8-bit white.
const SIXTEEN_BIT_SCALE: f64 = 257.0;

/// Pixels in the order that the file stores them.
struct Image {
    size: (usize, usize),
    /// Grey or red, green and blue, then alpha if the count is even.
    channel_count: usize,
    /// 1, or 2 for big-endian 16-bit samples.
    sample_size: usize,
    bytes: Vec<u8>,
    exif: Option<Vec<u8>>,
}

/// Columns `red`, `green` and `blue`, or `grey` alone, at the file's depth. A transparent pixel is missing.
pub fn read(bytes: &[u8]) -> Result<Table> {
    let image = if bytes.starts_with(b"\x89PNG") { decode_png(bytes) } else { decode_jpeg(bytes) }?;
    let image = image.apply_orientation();
    Ok(Table { picture: Some(image.size), ..Table::of(image.split_channels()) })
}

fn decode_png(bytes: &[u8]) -> Result<Image> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let (width, height) = decoder.read_header_info().map_err(convert_error)?.size();
    let size = check_size((width as usize, height as usize))?;
    let mut reader = decoder.read_info().map_err(convert_error)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut bytes).map_err(convert_error)?;
    let exif = reader.info().exif_metadata.as_deref().map(<[u8]>::to_vec);
    let (channel_count, sample_size) = (frame.color_type.samples(), frame.bit_depth as usize / 8);
    Ok(Image { size, channel_count, sample_size, bytes, exif })
}

fn decode_jpeg(bytes: &[u8]) -> Result<Image> {
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(convert_error)?;
    let size = check_size(decoder.dimensions().unwrap_or_default())?;
    let bytes = decoder.decode().map_err(convert_error)?;
    let channel_count = decoder.output_colorspace().map_or(3, |space| space.num_components());
    Ok(Image { size, channel_count, sample_size: 1, bytes, exif: decoder.exif().cloned() })
}

fn convert_error(cause: impl Display) -> Error {
    InputError::invalid_format("a picture", cause).with_remedy("save it again as PNG or JPEG")
}

fn check_size((width, height): (usize, usize)) -> Result<(usize, usize)> {
    let pixel_count = width as u64 * height as u64;
    if pixel_count > limits::PIXELS as u64 {
        let (subject, limit) = (format!("a picture of {width} x {height}"), limits::PIXELS / 1_000_000);
        return Err(InputError::limit_exceeded(subject, limit, "million pixels").with_remedy("scale it down"));
    }
    limits::check_memory(pixel_count * 28).map(|()| (width, height))
}

impl Image {
    /// The image as a viewer shows it. Exif orientations 2 to 4 mirror it, and 5 to 8 transpose it as well.
    fn apply_orientation(mut self) -> Self {
        let exif = self.exif.take().and_then(|bytes| exif::Reader::new().read_raw(bytes).ok());
        let field = exif.as_ref().and_then(|exif| exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY));
        let Some(orientation @ 2..=8) = field.and_then(|field| field.value.get_uint(0)) else { return self };
        let ((width, height), pixel_size) = (self.size, self.channel_count * self.sample_size);
        let size = if orientation >= 5 { (height, width) } else { (width, height) };
        let mut bytes = Vec::with_capacity(self.bytes.len());
        for (x, y) in (0..size.1).flat_map(|y| (0..size.0).map(move |x| (x, y))) {
            let (x, y) = if orientation >= 5 { (y, x) } else { (x, y) };
            let x = if matches!(orientation, 2 | 3 | 7 | 8) { width - 1 - x } else { x };
            let y = if matches!(orientation, 3 | 4 | 6 | 7) { height - 1 - y } else { y };
            bytes.extend_from_slice(&self.bytes[(y * width + x) * pixel_size..][..pixel_size]);
        }
        Self { size, bytes, ..self }
    }

    fn split_channels(&self) -> Vec<Column> {
        let (channel_count, pixel_size) = (self.channel_count, self.channel_count * self.sample_size);
        let get_sample = |pixel: &[u8], channel: usize| match self.sample_size {
            1 => u16::from(pixel[channel]),
            _ => u16::from_be_bytes([pixel[2 * channel], pixel[2 * channel + 1]]),
        };
        // Three equal columns would make every covariance singular.
        let is_grey = |pixel: &[u8]| (1..3).all(|channel| get_sample(pixel, channel) == get_sample(pixel, 0));
        let has_color = channel_count >= 3 && !self.bytes.chunks_exact(pixel_size).all(is_grey);
        let names: &[&str] = if has_color { &["red", "green", "blue"] } else { &["grey"] };
        let create_column = |(channel, &name): (usize, &&str)| {
            let get_value = |pixel: &[u8]| {
                let is_transparent = channel_count % 2 == 0 && get_sample(pixel, channel_count - 1) == 0;
                if is_transparent { f64::NAN } else { get_sample(pixel, channel).into() }
            };
            let values = self.bytes.par_chunks_exact(pixel_size).map(get_value).collect();
            let mut column = Column::new(name, Cells::numbers(values), None);
            column.metadata.unit_scale = (self.sample_size == 2).then_some(SIXTEEN_BIT_SCALE);
            column
        };
        names.iter().enumerate().map(create_column).collect()
    }
}
