//! Density shading, for more points than can be told apart.
//!
//! A bin takes the mean colour of its points, so no series is favoured by being drawn last.

use crate::figure::color::{ColorRole, ColorScheme, mix_colors};
use crate::figure::geometry::Point;
use crate::figure::pixels::RgbaImage;

/// The opacity of a bin with one point and no neighbours. Outliers must stay visible.
const MIN_OPACITY: f32 = 0.5;
/// How far the densest bin's colour moves towards the foreground.
const PEAK_EMPHASIS: f32 = 0.55;

/// The sums of red, green and blue over a bin's points, and their count.
type Bin = [f32; 4];

/// An image of `width` × `height` bins of these normalized points.
pub fn shade_density(
    points: impl Iterator<Item = (Point, ColorRole)>,
    [width, height]: [usize; 2],
    scheme: ColorScheme,
) -> RgbaImage {
    let mut bins = vec![Bin::default(); width * height];
    for ([x, y], color) in points {
        let to_index = |fraction: f64, count: usize| ((fraction * count as f64) as usize).min(count - 1);
        let [red, green, blue] = scheme.resolve(color).map(f32::from);
        let bin = &mut bins[to_index(1.0 - y, height) * width + to_index(x, width)];
        *bin = std::array::from_fn(|channel| bin[channel] + [red, green, blue, 1.0][channel]);
    }
    let mut smoothed = bins.clone();
    smoothed.chunks_mut(width).zip(bins.chunks(width)).for_each(|(output, row)| blur(row, 1, output));
    blur(&smoothed.clone(), width, &mut smoothed);
    let peak = smoothed.iter().map(|bin| bin[3]).fold(4.0, f32::max);
    let mut image = RgbaImage::new(width as u32, height as u32);
    for ((pixel, bin), &[red, green, blue, density]) in image.pixels.iter_mut().zip(&bins).zip(&smoothed) {
        // Gaps are filled only where the neighbours are dense, so an isolated point stays sharp.
        let coverage = (1.4 * (density - 0.2)).min(1.0);
        let opacity = if bin[3] > 0.0 { coverage.max(MIN_OPACITY) } else { coverage };
        if opacity > 0.0 {
            let mean = [red, green, blue].map(|sum| (sum / density + 0.5) as u8);
            let level = (density / peak).sqrt();
            let [red, green, blue] = mix_colors(mean, scheme.foreground, PEAK_EMPHASIS * level * level);
            *pixel = [red, green, blue, (255.0 * opacity * (0.7 + 0.6 * level).min(1.0)) as u8];
        }
    }
    image
}

/// Writes to `output` the binomial filter of the bins that are `stride` apart.
fn blur(bins: &[Bin], stride: usize, output: &mut [Bin]) {
    let (values, output) = (bins.as_flattened(), output.as_flattened_mut());
    output.iter_mut().zip(values).for_each(|(sum, value)| *sum = 6.0 / 16.0 * value);
    for (distance, weight) in [(1, 4.0 / 16.0), (2, 1.0 / 16.0)] {
        let shift = (4 * distance * stride).min(values.len());
        output[shift..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        output.iter_mut().zip(&values[shift..]).for_each(|(sum, value)| *sum += weight * value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn color_is_independent_of_order_and_an_outlier_stays_visible() {
        let cluster = (0..1000).map(|index| ([0.25, 0.25], ColorRole::Series(index / 500)));
        let points: Vec<_> = cluster.chain([([0.95, 0.95], ColorRole::Series(0))]).collect();
        let image = shade_density(points.iter().copied(), [10, 10], ColorScheme::PAPER);
        assert_eq!(image, shade_density(points.iter().rev().copied(), [10, 10], ColorScheme::PAPER));
        let [dense, outlier, empty] = [(2, 7), (9, 0), (8, 0)].map(|(x, y)| image.get_row(y)[x][3]);
        assert!(dense > outlier && outlier > 80 && empty == 0);
    }
}
