//! A photograph beside its segmentation, which on paper has each component's mean colour.

use std::sync::Arc;

use super::plot_data::PlotData;
use super::plot_options::{PlotOptions, hash_model};
use crate::data::Dataset;
use crate::figure::{ColorRole, Mark, Plot, Raster};
use crate::mixture::{Component, Model};
use crate::text::format_count;

/// The longer side of a photograph in pixels, at most.
const MAX_SIDE: usize = 900;
/// Pixels are scored this many at a time, which keeps the work on the calling thread.
const CHUNK_PIXELS: usize = 8192;

struct Photograph {
    dataset: Dataset,
    size: [usize; 2],
    /// The index of the column of red, of green and of blue.
    channels: [usize; 3],
    /// What a channel is divided by to lie from 0 to 255.
    color_scale: f64,
}

impl Photograph {
    fn to_color(&self, values: [f64; 3]) -> Option<ColorRole> {
        (!values[0].is_nan())
            .then(|| ColorRole::Rgb(values.map(|value| (value / self.color_scale).round() as u8)))
    }

    /// The width of the photograph shrunk to fit `max_size`, and the table's row for each of its pixels.
    fn sample_pixels(&self, max_size: [usize; 2]) -> (usize, Vec<usize>) {
        let factor =
            (0..2).map(|axis| self.size[axis] as f64 / max_size[axis].max(1) as f64).fold(1.0, f64::max);
        let [width, height] = self.size.map(|side| (side as f64 / factor).ceil() as usize);
        let to_source = |index: usize, count: usize, side: usize| (2 * index + 1) * side / (2 * count);
        let find_row = |index: usize| {
            to_source(index / width, height, self.size[1]) * self.size[0]
                + to_source(index % width, width, self.size[0])
        };
        (width, (0..width * height).map(find_row).collect())
    }

    fn paint_original(&self, max_size: [usize; 2]) -> Raster {
        let ((width, rows), columns) =
            (self.sample_pixels(max_size), self.dataset.groups[0].number_columns());
        let paint = |row: usize| self.to_color(self.channels.map(|channel| columns[channel].values[row]));
        Raster { width, pixels: rows.into_iter().map(paint).collect() }
    }

    /// `palette` has each component's colour.
    fn paint_segments(&self, max_size: [usize; 2], model: &Model, palette: &[Option<ColorRole>]) -> Raster {
        let (width, rows) = self.sample_pixels(max_size);
        let mut pixels = vec![None; rows.len()];
        for (rows, pixels) in rows.chunks(CHUNK_PIXELS).zip(pixels.chunks_mut(CHUNK_PIXELS)) {
            let Ok(scores) = model.score(&self.dataset.groups, rows.iter().copied()) else { continue };
            for (index, pixel) in
                pixels.iter_mut().enumerate().filter(|(index, _)| self.dataset.observes(rows[*index]))
            {
                *pixel = palette.get(scores.component(index)).copied().flatten();
            }
        }
        Raster { width, pixels }
    }
}

pub fn plots(plot_data: &PlotData, plot_options: &PlotOptions, size: [usize; 2]) -> Vec<Plot> {
    let columns = plot_data.dataset.groups[0].number_columns();
    if columns.is_empty() {
        return Vec::new();
    }
    // A channel that is not fitted repeats one that is, so that a grey picture is grey.
    let channels = ["red", "green", "blue"]
        .map(|name| columns.iter().position(|column| column.name == name).unwrap_or(0));
    let photograph = Arc::new(Photograph {
        dataset: plot_data.dataset.clone(),
        size,
        channels,
        color_scale: plot_data.color_scale,
    });
    let choose_color =
        |(index, component): (usize, &Component)| match plot_options.available_size {
            _ if plot_options.selected.is_some_and(|selected| selected != index) => None,
            // Mean colours can be too alike to match with the rows of a table.
            Some(_) => Some(ColorRole::Series(index)),
            None => photograph.to_color(channels.map(|entry| {
                plot_options.model.product.get_scale(entry).to_data_units(component.mean[entry])
            })),
        };
    let palette: Vec<_> = plot_options.model.components().iter().enumerate().map(choose_color).collect();
    let caption = match plot_options.selected {
        Some(selected) => format!("segment {} alone", selected + 1),
        None => format_count(plot_options.model.mixture.k(), "segment"),
    };
    let (model, source) = (plot_options.judge.unwrap_or(plot_options.model), photograph.clone());
    let (version, model) = (hash_model(model), model.clone());
    vec![
        build_plot(&plot_data.name, plot_options, 0, move |max_size| source.paint_original(max_size)),
        build_plot(&caption, plot_options, version, move |max_size| {
            photograph.paint_segments(max_size, &model, &palette)
        }),
    ]
}

/// `paint` takes the largest size that its raster may have.
fn build_plot(
    caption: &str,
    plot_options: &PlotOptions,
    version: u64,
    paint: impl Fn([usize; 2]) -> Raster + Send + Sync + 'static,
) -> Plot {
    let Some(cells) = plot_options.available_size else {
        return Plot::from_raster(caption, paint([MAX_SIDE; 2]));
    };
    let mut plot = Plot::from_raster(caption, paint([cells.width.into(), 2 * usize::from(cells.height)]));
    let preview = plot.marks.pop();
    plot.marks.extend(
        preview.map(|preview| preview.with_detail(version, move || Mark::Raster(paint([MAX_SIDE; 2])))),
    );
    plot
}
