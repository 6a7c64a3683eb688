//! RGB arithmetic, and xterm's 256 colours.

/// Red, green and blue in sRGB.
pub type Rgb = [u8; 3];

const CUBE_LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];

/// The colour that is `fraction` of the way from `from` to `to`.
pub fn mix_colors(from: Rgb, to: Rgb, fraction: f32) -> Rgb {
    [0, 1, 2].map(|channel| {
        let (from, to) = (f32::from(from[channel]), f32::from(to[channel]));
        (from + fraction * (to - from) + 0.5) as u8
    })
}

pub fn compute_luma([red, green, blue]: Rgb) -> u8 {
    ((54 * u32::from(red) + 183 * u32::from(green) + 19 * u32::from(blue)) >> 8) as u8
}

/// The colour of an index from 16 up: a 6×6×6 cube, then 24 greys.
pub fn index_to_rgb(index: u8) -> Rgb {
    if index >= 232 {
        return [8 + 10 * (index - 232); 3];
    }
    let cube = usize::from(index.saturating_sub(16));
    [cube / 36, cube / 6 % 6, cube % 6].map(|level| CUBE_LEVELS[level])
}

/// The nearest of the 16 basic colours.
pub fn find_basic_index(rgb: Rgb) -> u8 {
    let [red, green, blue] = rgb.map(|channel| u8::from(channel > 110));
    let bright = if compute_luma(rgb) > 170 { 8 } else { 0 };
    red + 2 * green + 4 * blue + bright
}

/// The nearest of the 256 colours. An error in hue weighs most: the cube is coarse, and the nearest colour to
/// a brown by Euclidean distance is often an olive.
pub fn find_nearest_index(rgb: Rgb) -> u8 {
    let below = rgb.map(|channel| CUBE_LEVELS[1..5].iter().filter(|&&level| level <= channel).count() as u8);
    let corners = (0..8).map(|corner| {
        16 + (0..3).fold(0, |index, channel| 6 * index + below[channel] + (corner >> channel & 1))
    });
    let grey = 232 + (compute_luma(rgb).saturating_sub(3) / 10).min(23);
    let to_opponent_space = |rgb: Rgb| {
        let [red, green, blue] = rgb.map(f32::from);
        (f32::from(compute_luma(rgb)), red - green, 0.5 * (red + green) - blue)
    };
    let (luma, red, yellow) = to_opponent_space(rgb);
    let distance = |index: u8| {
        let (other_luma, other_red, other_yellow) = to_opponent_space(index_to_rgb(index));
        let color_error = (red - other_red).powi(2) + (yellow - other_yellow).powi(2);
        let chroma_error = (red.hypot(yellow) - other_red.hypot(other_yellow)).powi(2);
        (2.0 * (luma - other_luma).powi(2) + 0.5 * chroma_error + 3.0 * (color_error - chroma_error)) as u32
    };
    corners.chain([grey]).min_by_key(|&index| distance(index)).unwrap_or(grey)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_palette_color_is_its_own_nearest() {
        for index in 16..=255 {
            assert_eq!(find_nearest_index(index_to_rgb(index)), index);
        }
    }
}
