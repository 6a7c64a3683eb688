//! What a colour means, and its index in a terminal's palette.

use super::series::{get_hue, get_marker, get_secondary_index, get_secondary_marker};
use super::xterm::{Rgb, compute_luma, find_basic_index, find_nearest_index, index_to_rgb};

/// The two greys that a light background replaces.
const FAINT_INDEX: u8 = 241;
const FILL_INDEX: u8 = 238;

/// What a mark means, which a theme or a colour scheme turns into a colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ColorRole {
    /// The foreground.
    Plain,
    Muted,
    Faint,
    /// A filled area that lines are drawn over.
    Fill,
    Accent,
    Good,
    Warning,
    /// A group or a line of a chart, counted from 0.
    Series(usize),
    /// An optimum or a level, counted from 0, in a palette that the groups do not use.
    Secondary(usize),
    /// A series fading towards grey, by one or two steps.
    Tint(usize, u8),
    /// A series darkened by up to three steps, for areas that cover the background.
    Shade(usize, u8),
    /// A row's likeliest series, mixed in pixels with the second likeliest, or with grey for `None`.
    /// `responsibility` is that of the likeliest, out of 255.
    Blend {
        series: u16,
        second: Option<u16>,
        responsibility: u8,
    },
    Rgb(Rgb),
}

impl ColorRole {
    /// The colour of a row for which `series` has this responsibility: the lower, the greyer.
    pub fn from_responsibility(series: usize, responsibility: f64) -> Self {
        match responsibility {
            0.85.. => Self::Series(series),
            0.6.. => Self::Tint(series, 1),
            _ => Self::Tint(series, 2),
        }
    }

    /// The colour of a row with these responsibilities. Entries from `series_count` on belong to the noise.
    pub fn from_responsibilities(responsibilities: &[f64], series_count: usize) -> Self {
        let (mut first, mut second) = ((usize::MAX, 0.0), (usize::MAX, 0.0));
        for entry in responsibilities.iter().copied().enumerate() {
            if entry.1 > first.1 {
                (first, second) = (entry, first);
            } else if entry.1 > second.1 {
                second = entry;
            }
        }
        let to_series = |index: usize| (index < series_count).then_some(index as u16);
        to_series(first.0).map_or(Self::Muted, |series| Self::Blend {
            series,
            second: to_series(second.0),
            responsibility: (255.0 * first.1 + 0.5) as u8,
        })
    }

    /// A colour on a dark-to-light scale, for a `level` from 0 to 1.
    pub fn from_level(level: f64) -> Self {
        const RAMP: [u8; 12] = [17, 18, 19, 25, 31, 37, 36, 72, 114, 150, 186, 229];
        let step = (level.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64).round() as usize;
        Self::Rgb(index_to_rgb(RAMP[step]))
    }

    pub fn series(self) -> Option<usize> {
        match self {
            Self::Series(series) | Self::Tint(series, _) | Self::Shade(series, _) => Some(series),
            Self::Blend { series, .. } => Some(series.into()),
            _ => None,
        }
    }

    /// The character that identifies this role without colour.
    pub fn marker(self) -> char {
        match self {
            Self::Rgb(rgb) => b" .:-=+*#%@"[usize::from(compute_luma(rgb)) * 10 / 256] as char,
            Self::Secondary(index) => get_secondary_marker(index),
            _ => self.series().map_or('.', get_marker),
        }
    }

    /// The role that cells use for this one: a blend becomes a tint.
    pub(in crate::figure) fn to_discrete(self) -> Self {
        match self {
            Self::Blend { series, responsibility, .. } => {
                Self::from_responsibility(series.into(), f64::from(responsibility) / 255.0)
            }
            role => role,
        }
    }

    /// The index among xterm's 256 colours, or `None` for the terminal's own foreground.
    pub(in crate::figure) fn to_xterm_index(self) -> Option<u8> {
        Some(match self {
            Self::Plain => return None,
            Self::Muted => 244,
            Self::Faint => FAINT_INDEX,
            Self::Fill => FILL_INDEX,
            Self::Accent => 32,
            Self::Good => 35,
            Self::Warning => 166,
            Self::Series(series) => get_hue(series).tints[0],
            Self::Secondary(index) => get_secondary_index(index),
            Self::Tint(series, step) => get_hue(series).tints[usize::from(step.min(2))],
            Self::Shade(series, step) => get_hue(series).shades[usize::from(step.min(3))],
            Self::Blend { .. } => return self.to_discrete().to_xterm_index(),
            Self::Rgb(rgb) => match find_nearest_index(rgb) {
                reserved @ (FAINT_INDEX | FILL_INDEX) => reserved + 1,
                index => index,
            },
        })
    }

    /// The index among the 16 basic colours, or `None` for the terminal's own foreground.
    pub(in crate::figure) fn to_basic_index(self) -> Option<u8> {
        match self {
            Self::Accent => Some(6),
            Self::Good => Some(2),
            Self::Warning => Some(1),
            Self::Rgb(rgb) => Some(find_basic_index(rgb)),
            // There are too few basic colours for two palettes, so these start after the first five groups'.
            Self::Secondary(index) => Some(get_hue(index + 5).basic),
            // Greys use the foreground, since some themes give bright black the colour of the background.
            _ => self.series().map(|series| get_hue(series).basic),
        }
    }
}
