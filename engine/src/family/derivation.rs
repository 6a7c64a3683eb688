//! One component's iteration as equations with numbers, for display. Its sums are plain loops over the rows,
//! independent of the kernels, so they also check the M-step.

use super::rows::Rows;

/// The component, the entry and the rows that a derivation is of.
pub struct DerivationInput<'a> {
    pub rows: &'a Rows,
    /// Each row's weight times its responsibility. Empty until the M-step is done, which makes every sum 0.
    pub weights: &'a [f64],
    /// The entry, within the group, whose equations are listed.
    pub entry: usize,
    /// The row whose E-step is listed.
    pub row: usize,
}

impl DerivationInput<'_> {
    /// The weighted sums of each row's terms, without the rows that have a NaN term.
    pub(super) fn sum_terms<const N: usize>(&self, compute_terms: impl Fn(usize) -> [f64; N]) -> [f64; N] {
        let mut sums = [0.0; N];
        for (row, &weight) in self.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let terms = compute_terms(row);
            if !terms.iter().any(|term| term.is_nan()) {
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            }
        }
        sums
    }

    /// The weighted mean of one term.
    pub(super) fn average_term(&self, compute_term: impl Fn(usize) -> f64) -> f64 {
        let [total, count] = self.sum_terms(|row| [compute_term(row), 1.0]);
        total / count
    }
}

/// A family's own part of an iteration. The mixing weights are no concern of a family.
#[derive(Debug, Clone, Default)]
pub struct Derivation {
    /// The formula of the density.
    pub density: &'static str,
    /// The parameters before the iteration.
    pub parameters: Vec<Equation>,
    /// What the E-step computes for the row, besides its responsibility.
    pub row_terms: Vec<Equation>,
    pub updates: Vec<Equation>,
    /// `None` unless the M-step for the entry's mean is a weighted mean of the rows.
    pub weighted_mean: Option<WeightedMean>,
}

/// A mean whose update is Σ γ u y / Σ γ u.
#[derive(Debug, Clone, Copy)]
pub struct WeightedMean {
    /// The row's u, unless it is 1 for every row.
    pub row_factor: Option<f64>,
    /// The numerator and the denominator.
    pub sums: [f64; 2],
}

/// A moment of the derivation's entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MomentKind {
    Mean,
    Variance,
}

/// `symbol` = `formula` = `value`.
#[derive(Debug, Clone, Default)]
pub struct Equation {
    pub symbol: &'static str,
    /// Empty for a quantity that is given rather than computed.
    pub formula: &'static str,
    pub meaning: &'static str,
    pub value: f64,
    /// The formula with a `{}` for each of `operands`.
    pub substitution: &'static str,
    pub operands: Vec<f64>,
    /// The value that the M-step produced, which equals `value` unless a constraint applies.
    pub actual: Option<f64>,
    /// The moment that the symbol stands for, through which it can be edited.
    pub moment: Option<MomentKind>,
}

impl Equation {
    pub(super) fn new(
        symbol: &'static str,
        formula: &'static str,
        meaning: &'static str,
        value: f64,
    ) -> Self {
        Self { symbol, formula, meaning, value, ..Self::default() }
    }

    pub(super) fn from_ratio(
        symbol: &'static str,
        formula: &'static str,
        meaning: &'static str,
        [numerator, denominator]: [f64; 2],
    ) -> Self {
        Self::new(symbol, formula, meaning, numerator / denominator)
            .with_substitution("{} / {}", &[numerator, denominator])
    }

    /// The left side of a likelihood equation, whose right side is `target`.
    pub(super) fn from_condition(left_side: &'static str, value: f64, target: &Self) -> Self {
        Self::new(left_side, target.symbol, "a likelihood equation, at the new parameters", value)
            .with_actual(target.value)
    }

    pub(super) fn with_substitution(self, substitution: &'static str, operands: &[f64]) -> Self {
        Self { substitution, operands: operands.to_vec(), ..self }
    }

    pub(super) fn with_actual(self, actual: f64) -> Self {
        Self { actual: Some(actual), ..self }
    }

    pub(super) fn with_moment(self, moment: MomentKind) -> Self {
        Self { moment: Some(moment), ..self }
    }
}
