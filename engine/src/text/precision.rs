//! Numbers with as many digits as their spread justifies, for the report and the explorer.

/// The last decimal place to show. It is negative for tens and above.
#[derive(Debug, Clone, Copy)]
pub struct Precision(i32);

impl Precision {
    pub const PROBABILITY: Self = Self(3);

    /// Three digits of the widest spread, and two of the narrowest if that takes at most three more.
    pub fn from_spreads(spreads: impl IntoIterator<Item = f64>) -> Self {
        let spreads = spreads.into_iter().filter(|spread| spread.is_normal());
        let decimals: Vec<i32> = spreads.map(|spread| -spread.abs().log10().floor() as i32).collect();
        let (Some(widest), Some(narrowest)) = (decimals.iter().min(), decimals.iter().max()) else {
            return Self::PROBABILITY;
        };
        Self((narrowest + 1).clamp(widest + 2, widest + 5))
    }

    /// One digit fewer.
    pub fn coarser(self) -> Self {
        Self(self.0 - 1)
    }

    pub fn format(self, number: f64) -> String {
        let is_positional = (-6..=8).contains(&self.0) && number.abs() < 1e17;
        let text = if is_positional || number == 0.0 || !number.is_finite() {
            format!("{number:.*}", if self.0 > 8 { 0 } else { self.0.max(0) as usize })
        } else {
            format!("{number:.*e}", (number.abs().log10().floor() as i32 + self.0).clamp(0, 16) as usize)
        };
        // A small negative number rounds to zero, not to minus zero.
        text.strip_prefix('-').filter(|magnitude| magnitude.parse() == Ok(0.0)).unwrap_or(&text).to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_spread_at_any_scale() {
        for (number, spread, expected) in [
            (54.4785, 5.8, "54.48"),
            (1e9 + 0.123, 1.0, "1000000000.12"),
            (21400.04, 2194.0, "21400"),
            (8.01234e-9, 1e-9, "8.01e-9"),
            (8.01234e12, 1e12, "8.01e12"),
            (-0.0001, 1.0, "0.00"),
        ] {
            assert_eq!(Precision::from_spreads([spread]).format(number), expected);
        }
    }
}
