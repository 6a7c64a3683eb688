//! The size that a user asks of a figure.

use std::ops::RangeInclusive;
use std::str::FromStr;

pub const UNITS_PER_INCH: f64 = 96.0;
/// Below these a side has no space for an axis, and above them a PNG would take over 200 MB to draw.
const PIXEL_RANGE: RangeInclusive<f64> = 150.0..=7200.0;
const INCH_RANGE: RangeInclusive<f64> = 1.5..=24.0;

/// A width and a height.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FigureSize {
    /// The text grows with the figure, as on a slide.
    Pixels([f64; 2]),
    /// The text is 9 points at any size, as in print.
    Inches([f64; 2]),
}

impl FigureSize {
    /// The size in units, and the pixels per unit.
    pub(super) fn resolve(self, default_size: [f64; 2], default_scale: f64) -> ([f64; 2], f64) {
        match self {
            Self::Inches(sides) => (sides.map(|side| side * UNITS_PER_INCH), default_scale),
            Self::Pixels(sides) => {
                let scale = (sides[0] / default_size[0]).min(sides[1] / default_size[1]).max(1.0);
                (sides.map(|side| side / scale), scale)
            }
        }
    }
}

impl FromStr for FigureSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let units = [("in", 1.0), ("cm", 2.54), ("mm", 25.4)];
        let physical = units.iter().find_map(|&(unit, per_inch)| Some((text.strip_suffix(unit)?, per_inch)));
        let (numbers, divisor) = physical.unwrap_or((text.strip_suffix("px").unwrap_or(text), 1.0));
        let parse = |number: &str| number.trim().parse::<f64>().ok().map(|side| side / divisor);
        let sides =
            numbers.split_once(['x', '×']).and_then(|(width, height)| Some([parse(width)?, parse(height)?]));
        let sides = sides.ok_or("expected a size such as 1200x700, 6x4in, 12x8cm or 85x60mm")?;
        let is_within = |range: RangeInclusive<f64>| sides.iter().all(|side| range.contains(side));
        match physical {
            Some(_) if is_within(INCH_RANGE) => Ok(Self::Inches(sides)),
            Some(_) => Err("each side must be from 1.5 to 24 inches (39 to 609 mm)"),
            None if is_within(PIXEL_RANGE) => Ok(Self::Pixels(sides.map(f64::round))),
            None => Err("each side must be from 150 to 7200 pixels; for print add a unit, as in 6x4in"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_parse_with_each_unit_and_within_limits() {
        assert_eq!("1200x700".parse(), Ok(FigureSize::Pixels([1200.0, 700.0])));
        assert_eq!("6x4.5in".parse(), Ok(FigureSize::Inches([6.0, 4.5])));
        assert_eq!("101.6x50.8mm".parse(), Ok(FigureSize::Inches([4.0, 2.0])));
        for invalid in ["", "6x4", "800", "NaNx600", "99999x600", "-6x4in", "6x4ft"] {
            assert!(invalid.parse::<FigureSize>().is_err(), "{invalid}");
        }
    }
}
