//! The palette of series.
//!
//! Every colour is a mid-tone of xterm's 256, so it reads on dark and light backgrounds alike, and a file
//! matches the screen. The first ten follow Okabe and Ito's order, which colour-blind readers can tell apart.
//! Each later one is the farthest from all before it, as in Glasbey's palette.

use std::sync::LazyLock;

use super::xterm::{Rgb, find_basic_index, find_nearest_index, index_to_rgb, mix_colors};

/// The indices of one series' colours among xterm's.
#[derive(Clone, Copy)]
pub struct Hue {
    /// The colour itself, then two steps towards grey.
    pub tints: [u8; 3],
    /// From light to dark.
    pub shades: [u8; 4],
    /// The nearest of the 16 basic colours.
    pub basic: u8,
}

const BASE_HUES: [Hue; 10] = [
    Hue { tints: [33, 68, 103], shades: [39, 32, 25, 24], basic: 12 },
    Hue { tints: [172, 173, 137], shades: [214, 172, 130, 94], basic: 3 },
    Hue { tints: [36, 72, 66], shades: [43, 36, 29, 23], basic: 2 },
    Hue { tints: [169, 133, 139], shades: [212, 169, 126, 89], basic: 5 },
    Hue { tints: [142, 143, 101], shades: [184, 142, 100, 58], basic: 11 },
    Hue { tints: [99, 98, 97], shades: [141, 99, 56, 54], basic: 4 },
    Hue { tints: [38, 74, 109], shades: [123, 80, 73, 66], basic: 6 },
    Hue { tints: [160, 167, 131], shades: [203, 160, 124, 88], basic: 1 },
    Hue { tints: [70, 71, 65], shades: [113, 70, 64, 22], basic: 10 },
    Hue { tints: [209, 174, 138], shades: [223, 180, 137, 95], basic: 9 },
];

/// The xterm indices for what must not be taken for a group, such as an optimum. No base hue has them.
const SECONDARY_INDICES: [u8; 12] = [135, 203, 73, 179, 107, 111, 175, 95, 30, 61, 100, 130];
/// The index in `MARKERS` of `a`, so that optimum A is drawn with its own letter.
const FIRST_LETTER_MARKER: usize = 10;

/// The character of each series where there is no colour.
const MARKERS: &[u8] = b"o+x#%=^&~@abcdefghjkmnpqrstuvwyz";
/// The WCAG 2 contrast ratios that a series has at least.
const MIN_CONTRAST_ON_BLACK: f32 = 3.0;
const MIN_CONTRAST_ON_WHITE: f32 = 1.9;
/// The grey of noise and of unassigned rows, which no series may resemble.
const GREY: Rgb = [128; 3];

static HUES: LazyLock<Vec<Hue>> = LazyLock::new(|| {
    let mut hues = BASE_HUES.to_vec();
    let is_usable = |&rgb: &Rgb| has_contrast(rgb) && rgb != [rgb[0]; 3];
    // Each candidate with its distance from the nearest colour in use.
    let mut candidates: Vec<(Rgb, f32)> =
        (16..232).map(index_to_rgb).filter(is_usable).map(|rgb| (rgb, measure_distance(rgb, GREY))).collect();
    for index in 0.. {
        let Some(newest) = hues.get(index).map(|hue| index_to_rgb(hue.tints[0])) else { break };
        candidates.retain_mut(|(rgb, distance)| {
            *distance = distance.min(measure_distance(*rgb, newest));
            *rgb != newest
        });
        if index + 1 == hues.len() {
            hues.extend(
                candidates.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(rgb, _)| derive_hue(rgb)),
            );
        }
    }
    hues
});

/// The number of series before the colours repeat.
pub fn count_series_colors() -> usize {
    HUES.len()
}

pub fn get_hue(series: usize) -> &'static Hue {
    BASE_HUES.get(series).unwrap_or_else(|| &HUES[series % HUES.len()])
}

pub fn get_marker(series: usize) -> char {
    char::from(MARKERS[series % MARKERS.len()])
}

/// The xterm index of a secondary colour. After the listed ones come the generated hues.
pub fn get_secondary_index(index: usize) -> u8 {
    SECONDARY_INDICES.get(index).copied().unwrap_or_else(|| get_hue(index).tints[0])
}

pub fn get_secondary_marker(index: usize) -> char {
    get_marker(FIRST_LETTER_MARKER + index)
}

fn derive_hue(rgb: Rgb) -> Hue {
    let mix = |(other, fraction)| find_nearest_index(mix_colors(rgb, other, fraction));
    Hue {
        tints: [(GREY, 0.0), (GREY, 0.4), (GREY, 0.7)].map(mix),
        shades: [([255; 3], 0.3), (rgb, 0.0), ([0; 3], 0.25), ([0; 3], 0.45)].map(mix),
        basic: find_basic_index(rgb),
    }
}

fn to_linear(rgb: Rgb) -> [f32; 3] {
    rgb.map(|channel| ((f32::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4))
}

fn multiply(row: [f32; 3], column: [f32; 3]) -> f32 {
    row.iter().zip(column).map(|(a, b)| a * b).sum()
}

fn has_contrast(rgb: Rgb) -> bool {
    let luminance = multiply([0.2126, 0.7152, 0.0722], to_linear(rgb)) + 0.05;
    luminance / 0.05 > MIN_CONTRAST_ON_BLACK && 1.05 / luminance > MIN_CONTRAST_ON_WHITE
}

/// The perceptual distance between two colours: Euclidean, in Ottosson's Oklab space.
fn measure_distance(a: Rgb, b: Rgb) -> f32 {
    const TO_CONES: [[f32; 3]; 3] =
        [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]];
    const TO_OKLAB: [[f32; 3]; 3] =
        [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];
    let [a, b] = [a, b].map(to_linear).map(|linear| TO_CONES.map(|row| multiply(row, linear).cbrt()));
    let difference = TO_OKLAB.map(|row| multiply(row, a) - multiply(row, b));
    multiply(difference, difference).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secondary_colors_have_contrast_and_are_no_base_hue() {
        for index in SECONDARY_INDICES {
            assert!(has_contrast(index_to_rgb(index)), "{index}");
            assert!(BASE_HUES.iter().all(|hue| !hue.tints.contains(&index)), "{index}");
        }
    }

    #[test]
    fn series_have_contrast_and_differ_visibly() {
        let colors: Vec<Rgb> = (0..30).map(|series| index_to_rgb(get_hue(series).tints[0])).collect();
        for (series, &color) in colors.iter().enumerate() {
            assert!(has_contrast(color), "series {series}");
            // A just noticeable difference in Oklab is about 0.02.
            assert!(
                colors[..series].iter().all(|&other| measure_distance(color, other) > 0.07),
                "series {series}"
            );
        }
    }
}
