//! A map of categories, enlarged to flat colours with anti-aliased boundaries.

use crate::figure::color::{ColorRole, ColorScheme, mix_colors};
use crate::figure::mark::Raster;
use crate::figure::pixels::RgbaImage;

/// How much of a category's colour is mixed into the background. Marks on the map must stand out from it.
const FILL_STRENGTH: f32 = 0.72;

/// The map at `width` × `height` pixels. A pixel takes the category with the greatest bilinear weight among
/// the four nearest samples, which turns a staircase into a diagonal.
pub fn paint_regions(
    map: &Raster,
    [width, height]: [usize; 2],
    boundary_width: f64,
    scheme: ColorScheme,
) -> RgbaImage {
    let to_fill = |color: ColorRole| mix_colors(scheme.background, scheme.resolve(color), FILL_STRENGTH);
    let fills: Vec<_> = map.pixels.iter().map(|category| category.map(to_fill)).collect();
    let (columns, rows) = (list_neighbors(width, map.width), list_neighbors(height, map.height()));
    let sample_size = (width as f64 / map.width as f64).min(height as f64 / map.height() as f64) as f32;
    // In a map with samples of a few pixels, full-width boundaries would cover the small regions.
    let half_width = (boundary_width as f32 / 2.0).min(sample_size / 6.0);
    RgbaImage::from_fn(width as u32, height as u32, |x, y| {
        let ([left, right], [top, bottom]) = (columns[x as usize], rows[y as usize]);
        let samples = [(left, top), (right, top), (left, bottom), (right, bottom)]
            .map(|(column, row)| (fills[row.0 * map.width + column.0], column.1 * row.1));
        let (mut fill, mut boundary) = (samples[0].0, 0.0);
        if samples.iter().any(|sample| sample.0 != fill) {
            let sum_weights =
                |fill| samples.iter().filter(|sample| sample.0 == fill).map(|sample| sample.1).sum();
            let mut totals: [(_, f32); 4] = samples.map(|(fill, _)| (fill, sum_weights(fill)));
            totals.sort_by(|a, b| b.1.total_cmp(&a.1));
            fill = totals[0].0;
            let runner_up = totals.iter().find(|total| total.0 != fill).map_or(0.0, |total| total.1);
            let distance = (totals[0].1 - runner_up) / 2.0 * sample_size;
            boundary = (half_width + 0.5 - distance).clamp(0.0, (2.0 * half_width).min(1.0));
        }
        let Some(fill) = fill else { return [0; 4] };
        let [red, green, blue] =
            if boundary > 0.0 { mix_colors(fill, scheme.background, boundary) } else { fill };
        [red, green, blue, u8::MAX]
    })
}

/// For each pixel along one side, the index and weight of the samples before and after it.
fn list_neighbors(pixel_count: usize, sample_count: usize) -> Vec<[(usize, f32); 2]> {
    let find_neighbors = |pixel: usize| {
        let position = ((pixel as f32 + 0.5) * sample_count as f32 / pixel_count as f32 - 0.5).max(0.0);
        let [before, after] = [0, 1].map(|step| (position as usize + step).min(sample_count - 1));
        [(before, 1.0 - position.fract()), (after, position.fract())]
    };
    (0..pixel_count).map(find_neighbors).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_are_flat_with_a_boundary_between() {
        let map = Raster { width: 2, pixels: vec![Some(ColorRole::Series(0)), Some(ColorRole::Series(1))] };
        let image = paint_regions(&map, [40, 20], 2.0, ColorScheme::PAPER);
        let mut colors: Vec<_> = image.get_row(10)[..40].to_vec();
        colors.dedup();
        assert!(colors.len() == 3 && colors[1] == [255; 4] && colors[0] != colors[2], "{colors:?}");
    }
}
