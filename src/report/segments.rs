//! A photograph at full size, with each pixel in the mean colour of its component.

use std::collections::HashSet;
use std::io::{self, Write};

use png::{ColorType, Compression, Encoder, Filter};

use crate::data::{Features, Table};
use crate::error::{Result, UsageError};
use crate::mixture::Model;
use crate::numeric::map_parallel;

/// The segment of a transparent pixel.
const NONE: u16 = u16::MAX;

/// The size of the picture that `table` was read from.
pub fn picture_size(table: &Table) -> Result<(usize, usize)> {
    table.picture.ok_or_else(|| {
        UsageError::invalid_request(format!("--segments needs a PNG or JPEG, and {} is a table", table.name))
            .with_remedy("try --plot")
    })
}

pub fn write_segments(
    table: &Table,
    features: &[Features],
    model: &Model,
    writer: &mut dyn Write,
) -> io::Result<()> {
    let (width, height) = picture_size(table).map_err(io::Error::other)?;
    let segments = assign(table, features, model).map_err(io::Error::other)?;
    let palette = mean_colours(table, &segments, model.mixture.weights().count());
    let (channels, kind) = if segments.contains(&NONE) { (4, ColorType::Rgba) } else { (3, ColorType::Rgb) };
    let mut pixels = vec![0; channels * segments.len()];
    for (pixel, &segment) in pixels.chunks_exact_mut(channels).zip(&segments) {
        if let Some(colour) = palette.get(usize::from(segment)) {
            pixel.iter_mut().zip(colour).for_each(|(sample, &value)| *sample = value);
        }
    }
    let mut encoder = Encoder::new(writer, width as u32, height as u32);
    encoder.set_color(kind);
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(Filter::Sub);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}

fn assign(table: &Table, features: &[Features], model: &Model) -> Result<Vec<u16>> {
    let mut segments = model.assign_clusters(features).map_err(|error| error.locate(table))?;
    let first_channel = table.columns().iter().find_map(|column| column.numbers());
    for (segment, _) in segments
        .iter_mut()
        .zip(first_channel.into_iter().flat_map(|values| values.iter()))
        .filter(|(_, value)| value.is_nan())
    {
        *segment = NONE;
    }
    Ok(segments)
}

/// The colours come from the pixels rather than the model, which may have been fitted to one channel or
/// to positions. No two segments share one, so that the picture can be read back as labels.
fn mean_colours(table: &Table, segments: &[u16], count: usize) -> Vec<[u8; 4]> {
    let means = |values: &[f64]| {
        let mut sums = vec![(0_u64, 0_u64); count];
        for (&segment, &value) in segments.iter().zip(values).filter(|&(&segment, _)| segment != NONE) {
            let (sum, pixels) = &mut sums[usize::from(segment)];
            (*sum, *pixels) = (*sum + value as u64, *pixels + 1);
        }
        sums.into_iter()
            .map(|(sum, pixels)| (sum as f64 / pixels as f64 / table.get_color_scale()).round() as u8)
            .collect()
    };
    let channels: Vec<Vec<u8>> =
        map_parallel(table.columns().iter().filter_map(|column| column.numbers()), |values| means(values));
    let mut taken = HashSet::new();
    let colour = |segment: usize| {
        let [red, green, blue] = std::array::from_fn(|channel| channels[channel % channels.len()][segment]);
        let nearby = |step: u16| [red ^ (step >> 8) as u8, green, blue ^ step as u8, u8::MAX];
        (0..u16::MAX).map(nearby).find(|&colour| taken.insert(colour)).unwrap_or_default()
    };
    (0..count).map(colour).collect()
}
