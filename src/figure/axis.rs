//! An axis: its range, its name, and round ticks for the available space.

/// The limit of an axis's ends, so that its span and its padding stay finite.
const MAX_MAGNITUDE: f64 = f64::MAX / 8.0;

/// Where an axis is marked.
#[derive(Debug, Clone, PartialEq)]
pub enum Ticks {
    /// At multiples of 1, 2 or 5 times a power of ten.
    Round,
    /// The same, but never between whole numbers.
    Whole,
    /// The axis holds natural logarithms, and is labelled in the original units.
    Logarithmic,
    Named(Vec<(f64, String)>),
    Hidden,
}

/// One direction of a plot. `low` is always less than `high`.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    pub name: String,
    pub low: f64,
    pub high: f64,
    pub ticks: Ticks,
}

impl Axis {
    /// An axis over this range, which is widened if it is empty, and is 0 to 1 if an end is not finite.
    pub fn new(name: impl Into<String>, low: f64, high: f64) -> Self {
        let is_finite = low.is_finite() && high.is_finite();
        let [low, high] = [low, high].map(|end| end.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE));
        let (low, high) = if !is_finite {
            (0.0, 1.0)
        } else if high - low > 2e-15 * low.abs() {
            (low, high)
        } else {
            let margin = (1e-3 * low.abs()).max(0.5);
            (low - margin, low + margin)
        };
        Self { name: name.into(), low, high, ticks: Ticks::Round }
    }

    /// An axis that spans the finite values.
    pub fn from_values(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) =
            finite.fold((f64::NAN, f64::NAN), |(low, high), value| (value.min(low), value.max(high)));
        Self::new(name, low, high)
    }

    pub fn hidden(low: f64, high: f64) -> Self {
        Self::new("", low, high).with_ticks(Ticks::Hidden)
    }

    pub fn with_ticks(self, ticks: Ticks) -> Self {
        Self { ticks, ..self }
    }

    /// The same axis with this fraction of its span added at each end.
    pub fn with_padding(self, fraction: f64) -> Self {
        let margin = fraction * self.span();
        Self::new(self.name, self.low - margin, self.high + margin).with_ticks(self.ticks)
    }

    pub fn span(&self) -> f64 {
        self.high - self.low
    }

    /// How far along the axis a value lies: 0 at the low end and 1 at the high.
    pub fn normalize(&self, value: f64) -> f64 {
        (value - self.low) / self.span()
    }

    pub fn denormalize(&self, fraction: f64) -> f64 {
        self.low + fraction * self.span()
    }

    /// The middles of `count` equal parts of the axis.
    pub fn bin_centers(&self, count: usize) -> impl Iterator<Item = f64> + '_ {
        (0..count).map(move |part| self.denormalize((part as f64 + 0.5) / count as f64))
    }

    /// Labelled positions: all the named ones, or about `tick_count` round ones. A range that was assigned to the
    /// fields may be empty or not finite, and then has no round ones.
    pub(super) fn list_ticks(&self, tick_count: usize) -> Vec<(f64, String)> {
        let step = round_step(self.span() / tick_count.max(1) as f64);
        let step = match &self.ticks {
            Ticks::Hidden => return Vec::new(),
            Ticks::Named(named) => return named.clone(),
            _ if !step.is_normal() => return Vec::new(),
            Ticks::Logarithmic => return self.list_logarithmic_ticks(tick_count),
            Ticks::Whole => step.max(1.0),
            Ticks::Round => step,
        };
        let (first, last) = ((self.low / step - 1e-9).ceil(), (self.high / step + 1e-9).floor());
        let largest = self.low.abs().max(self.high.abs());
        let mut values: Vec<f64> =
            (0..=(last - first) as i64).map(|index| (first + index as f64) * step + 0.0).collect();
        // A step near the precision of the ends rounds several ticks to one value.
        values.dedup();
        values.into_iter().map(|value| (value, format_tick(value, step, largest))).collect()
    }

    fn list_logarithmic_ticks(&self, tick_count: usize) -> Vec<(f64, String)> {
        let [low, high] = [self.low, self.high].map(|end| end / std::f64::consts::LN_10);
        if high - low < 1.0 {
            let ticks = Self::new("", self.low.exp(), self.high.exp()).list_ticks(tick_count);
            let ticks = ticks.into_iter().map(|(value, label)| (value.ln(), label));
            // The ends may overflow or underflow in the original units.
            return ticks
                .filter(|(position, _)| (-1e-6..1.0 + 1e-6).contains(&self.normalize(*position)))
                .collect();
        }
        let leads: &[f64] = if 2.0 * (high - low) < tick_count as f64 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades =
            (low.floor() as i32..=high as i32).step_by(((high - low) as usize / tick_count.max(1)).max(1));
        let values = decades.flat_map(|decade| leads.iter().map(move |lead| lead * 10f64.powi(decade)));
        let ticks = values.map(|value| (value.ln(), format_tick(value, value, value)));
        ticks.filter(|(at, _)| (self.low..=self.high).contains(at)).collect()
    }
}

/// The number of the form 1, 2 or 5 times a power of ten that is nearest to `rough` in ratio.
fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(rough.log10().floor());
    power
        * match rough / power {
            small if small < 1.42 => 1.0,
            middling if middling < 3.17 => 2.0,
            large if large < 7.08 => 5.0,
            _ => 10.0,
        }
}

/// The shortest label that tells neighbouring ticks apart.
fn format_tick(value: f64, step: f64, largest: f64) -> String {
    let exponent = |number: f64| (number.log10() + 1e-9).floor();
    if value == 0.0 {
        "0".into()
    } else if (largest >= 1e6 && step >= 1e4) || largest < 1e-3 {
        let digits = (exponent(value.abs()) - exponent(step)).max(0.0) as usize;
        format!("{value:.digits$e}")
    } else {
        let decimals = (-exponent(step)).max(0.0) as usize;
        format!("{value:.decimals$}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join_labels(axis: &Axis, tick_count: usize) -> String {
        axis.list_ticks(tick_count).into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        assert_eq!(join_labels(&Axis::new("", 43.0, 96.0), 5), "50 60 70 80 90");
        assert_eq!(join_labels(&Axis::new("", -0.31, 0.45), 4), "-0.2 0 0.2 0.4");
        assert_eq!(join_labels(&Axis::new("", 0.0, 4.2e7), 2), "0 2e7 4e7");
        assert_eq!(join_labels(&Axis::new("", 1e9, 1e9 + 1.0), 2), "1000000000.0 1000000000.5 1000000001.0");
        assert_eq!(join_labels(&Axis::new("", 0.0, 2.0).with_ticks(Ticks::Whole), 9), "0 1 2");
        assert_eq!(
            join_labels(&Axis::new("", 0.5, 5.0).with_ticks(Ticks::Logarithmic), 6),
            "2 5 10 20 50 100"
        );
    }

    #[test]
    fn an_axis_is_never_empty() {
        for values in [vec![], vec![3.0], vec![f64::NAN, f64::INFINITY], vec![1e300, 1e300]] {
            let span = Axis::from_values("", values).span();
            assert!(span > 0.0 && span.is_finite());
        }
    }

    #[test]
    fn any_range_gives_a_valid_axis_and_finite_ticks() {
        let magnitudes = [
            0.0,
            5e-324,
            1e-308,
            1e-20,
            1.0,
            800.0,
            1e18,
            1e18 + 128.0,
            1e300,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ];
        let ends: Vec<f64> = magnitudes.into_iter().flat_map(|end| [end, -end]).collect();
        for (low, high) in ends.iter().flat_map(|&low| ends.iter().map(move |&high| (low, high))) {
            let padded = Axis::new("", low, high).with_padding(0.5);
            assert!(padded.span() > 0.0 && padded.span().is_finite(), "{low:e} to {high:e}");
            for axis in [Axis { low, high, ..padded.clone() }, padded] {
                for kind in [Ticks::Round, Ticks::Whole, Ticks::Logarithmic] {
                    let ticks = axis.clone().with_ticks(kind).list_ticks(8);
                    let is_valid =
                        |(position, label): &(f64, String)| position.is_finite() && label.len() < 30;
                    assert!(
                        ticks.len() <= 20 && ticks.iter().all(is_valid),
                        "{low:e} to {high:e}: {ticks:?}"
                    );
                }
            }
        }
    }
}
