//! The RGB value of each role on a known background.

use super::role::ColorRole;
use super::xterm::{Rgb, compute_luma, index_to_rgb, mix_colors};

/// The foreground and background of a page or a terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ColorScheme {
    pub foreground: Rgb,
    pub background: Rgb,
}

impl ColorScheme {
    pub const PAPER: Self = Self { foreground: [32; 3], background: [255; 3] };
    /// For a terminal that does not report its background: the foreground is a grey that reads on any.
    pub const UNKNOWN: Self = Self { foreground: [160; 3], background: [32; 3] };

    pub fn from_background(background: Rgb) -> Self {
        Self { foreground: if compute_luma(background) > 140 { [32; 3] } else { [225; 3] }, background }
    }

    /// The grey that is `contrast` of the way from the background to the foreground.
    pub(in crate::figure) fn mix_grey(self, contrast: f32) -> Rgb {
        mix_colors(self.background, self.foreground, contrast)
    }

    pub(in crate::figure) fn resolve(self, role: ColorRole) -> Rgb {
        let resolve_indexed = |role: ColorRole| role.to_xterm_index().map_or(self.foreground, index_to_rgb);
        match role {
            ColorRole::Rgb(rgb) => rgb,
            ColorRole::Muted => self.mix_grey(0.58),
            ColorRole::Faint => self.mix_grey(0.4),
            ColorRole::Fill => self.mix_grey(0.19),
            ColorRole::Blend { series, second, responsibility } => {
                let [first, second] = [Some(series), second].map(|series| {
                    resolve_indexed(
                        series.map_or(ColorRole::Muted, |series| ColorRole::Series(series.into())),
                    )
                });
                mix_colors(second, first, (f32::from(responsibility) / 255.0).max(0.5))
            }
            _ => resolve_indexed(role),
        }
    }

    /// The colour moved towards the foreground, for text and for lines over points of the same series.
    pub(in crate::figure) fn resolve_emphasized(self, role: ColorRole) -> Rgb {
        match role.series() {
            Some(series) => mix_colors(self.resolve(ColorRole::Series(series)), self.foreground, 0.25),
            None => self.resolve(role),
        }
    }
}
