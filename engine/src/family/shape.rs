//! The 14 ways to constrain covariances Σₖ = λₖ Dₖ Aₖ Dₖᵀ (Celeux and Govaert, 1995), under mclust's codes,
//! and the factor-analytic covariances of each rank.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::error::{Error, UsageError};

/// A constraint on the covariances. The letters say whether the components' volume, form and orientation
/// are **E**qual or **V**ary; **I** is a round form, or an orientation along the columns.
#[allow(missing_docs, clippy::upper_case_acronyms, reason = "the codes are the field's own names")]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[rustfmt::skip]
pub enum Shape {
    EII, VII, EEI, VEI, EVI, VVI, EEE, VEE, EVE, VVE, EEV, VEV, EVV, VVV,
    /// The components share one covariance ΛΛᵀ + Ψ, with Λ of this rank and Ψ diagonal, and their means differ
    /// only along Λ.
    CommonFactor(u8),
    /// The same with free means.
    TiedFactor(u8),
    /// Each component has such a covariance of its own: a mixture of factor analyzers.
    Factor(u8),
}

/// One letter of a [`Shape`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Identity,
    Equal,
    Varying,
}

/// The most numbers that the covariances of a mixture may store.
const MAX_STORED_ENTRIES: usize = 20_000_000;

const CODES: [&str; 14] =
    ["EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"];

/// The names of the factor-analytic shapes, for each rank.
static FACTOR_NAMES: LazyLock<Vec<[String; 3]>> = LazyLock::new(|| {
    (0..=u8::MAX)
        .map(|rank| ["tied-factor", "factor", "common-factor"].map(|kind| format!("{kind}:{rank}")))
        .collect()
});

impl Shape {
    /// The highest rank of a factor-analytic shape.
    pub(crate) const MAX_RANK: usize = 64;
    /// The kinds of factor-analytic shape, each at rank 1.
    pub(crate) const FACTOR_KINDS: [Self; 3] = [Self::Factor(1), Self::TiedFactor(1), Self::CommonFactor(1)];
    /// Each of mclust's shapes, roughly from the simplest to the freest.
    pub const ALL: [Self; 14] = {
        use Shape::*;
        [EII, VII, EEI, VEI, EVI, VVI, EEE, VEE, EVE, VVE, EEV, VEV, EVV, VVV]
    };
    /// Each component has a covariance of its own.
    pub const FULL: Self = Self::VVV;
    /// The components share one covariance.
    pub const TIED: Self = Self::EEE;
    /// Each component has its own variances, and no correlations.
    pub const DIAGONAL: Self = Self::VVI;
    /// The three types that the smoothed criterion chooses among.
    pub(crate) const BASIC: [Self; 3] = [Self::DIAGONAL, Self::TIED, Self::FULL];
    /// Each component has one variance for all columns.
    pub const SPHERICAL: Self = Self::VII;

    /// mclust's code, or for a factor-analytic shape a name such as `factor:3`.
    pub fn code(self) -> &'static str {
        match self {
            Self::TiedFactor(rank) => &FACTOR_NAMES[usize::from(rank)][0],
            Self::Factor(rank) => &FACTOR_NAMES[usize::from(rank)][1],
            Self::CommonFactor(rank) => &FACTOR_NAMES[usize::from(rank)][2],
            _ => CODES[Self::ALL.iter().take_while(|&&shape| shape != self).count()],
        }
    }

    /// The rank of a factor-analytic shape.
    pub fn get_factor_count(self) -> Option<usize> {
        match self {
            Self::CommonFactor(rank) | Self::TiedFactor(rank) | Self::Factor(rank) => Some(rank.into()),
            _ => None,
        }
    }

    /// A factor-analytic shape with another rank. Any other shape stays as it is.
    pub(crate) fn with_rank(self, rank: usize) -> Self {
        let rank = u8::try_from(rank).unwrap_or(u8::MAX);
        match self {
            Self::CommonFactor(_) => Self::CommonFactor(rank),
            Self::TiedFactor(_) => Self::TiedFactor(rank),
            Self::Factor(_) => Self::Factor(rank),
            _ => self,
        }
    }

    /// The highest rank whose covariances have fewer parameters than full ones (Ledermann's bound).
    pub(crate) fn get_max_rank(columns: usize) -> usize {
        (1..=columns.min(Self::MAX_RANK)).take_while(|rank| (columns - rank).pow(2) > columns + rank).count()
    }

    /// The directions in which a covariance can differ from a diagonal one. A component needs more rows than this.
    pub(crate) fn count_axes(self, columns: usize) -> usize {
        self.get_factor_count().unwrap_or(if self.is_diagonal(columns) { 0 } else { columns })
    }

    /// Whether a covariance of this shape is stored as columns² numbers.
    pub(crate) fn is_dense(self, columns: usize) -> bool {
        !self.is_diagonal(columns) && self.get_factor_count().is_none()
    }

    /// The everyday name where there is one, and otherwise the code.
    pub fn name(self) -> &'static str {
        match self {
            Self::FULL => "full",
            Self::TIED => "tied",
            Self::DIAGONAL => "diagonal",
            Self::SPHERICAL => "spherical",
            _ => self.code(),
        }
    }

    /// How volume, form and orientation are shared.
    #[doc(hidden)]
    pub fn letters(self) -> [Sharing; 3] {
        let code = match self {
            Self::CommonFactor(_) | Self::TiedFactor(_) => "EEE",
            Self::Factor(_) => "VVV",
            _ => self.code(),
        };
        std::array::from_fn(|index| match code.as_bytes()[index] {
            b'I' => Sharing::Identity,
            b'E' => Sharing::Equal,
            _ => Sharing::Varying,
        })
    }

    pub(crate) fn is_round(self) -> bool {
        self.letters()[1] == Sharing::Identity
    }

    /// Whether covariances of this shape have nothing off the diagonal.
    #[doc(hidden)]
    pub fn is_diagonal(self, columns: usize) -> bool {
        columns == 1 || self.letters()[2] == Sharing::Identity
    }

    /// Whether no component's covariance constrains another's.
    #[doc(hidden)]
    pub fn is_independent(self) -> bool {
        !self.letters().contains(&Sharing::Equal)
    }

    /// Whether the M-step takes eigenvectors in every iteration, which is cubic with a large constant.
    pub(crate) fn needs_eigenvectors(self) -> bool {
        matches!(self, Self::EVE | Self::VVE | Self::EEV | Self::VEV)
    }

    /// The free parameters in the covariances of `k` components.
    #[doc(hidden)]
    pub fn count_parameters(self, k: usize, columns: usize) -> usize {
        // Loadings are determined only up to a rotation.
        let count_loadings = |rank: usize| (0..rank).map(|factor| columns.saturating_sub(factor)).sum();
        let sizes =
            [1, columns - 1, self.get_factor_count().map_or(columns * (columns - 1) / 2, count_loadings)];
        let copies = self.letters().map(|letter| match letter {
            Sharing::Identity => 0,
            Sharing::Equal => k.min(1),
            Sharing::Varying => k,
        });
        sizes.iter().zip(copies).map(|(size, copies)| size * copies).sum()
    }

    /// The most components whose covariances are within the limit on memory.
    pub(crate) fn get_max_k_in_memory(self, columns: usize) -> usize {
        let entries_per_column = (1 + self.count_axes(columns)).min(columns);
        MAX_STORED_ENTRIES.checked_div(columns * entries_per_column).unwrap_or(usize::MAX)
    }

    /// The shapes that differ from each other with this many components and columns.
    pub(crate) fn list_distinct(k: usize, columns: usize) -> &'static [Self] {
        match (k, columns) {
            (1, 1) => &[Self::FULL],
            (_, 1) => &[Self::TIED, Self::FULL],
            (1, _) => &[Self::SPHERICAL, Self::DIAGONAL, Self::FULL],
            _ => &Self::ALL,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let named =
            |shape: &Self| [shape.name(), shape.code()].iter().any(|name| name.eq_ignore_ascii_case(text));
        let factors =
            (1..=Self::MAX_RANK).flat_map(|rank| Self::FACTOR_KINDS.map(|kind| kind.with_rank(rank)));
        Self::ALL.into_iter().chain(factors).find(named).ok_or_else(|| {
            let names = [
                "full",
                "tied",
                "diagonal",
                "spherical",
                "factor:RANK",
                "tied-factor:RANK",
                "common-factor:RANK",
            ];
            let names = names.into_iter().chain(CODES);
            UsageError::unknown_choice("covariance", text, names).into()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameter_counts_are_those_of_mclust_for_three_components_in_four_columns() {
        let counts = Shape::ALL.map(|shape| shape.count_parameters(3, 4) + 2 + 12);
        assert_eq!(counts, [15, 17, 18, 20, 24, 26, 24, 26, 30, 32, 36, 38, 42, 44]);
    }

    /// McNicholas and Murphy (2008), table 1: pq − q(q − 1)/2 + p for each covariance of UUU and CCU.
    #[test]
    fn factor_shapes_count_their_loadings_up_to_a_rotation() {
        assert_eq!(Shape::Factor(3).count_parameters(4, 10), 4 * (30 - 3 + 10));
        assert_eq!(Shape::TiedFactor(3).count_parameters(4, 10), 30 - 3 + 10);
        assert_eq!([0, 3, 4, 10, 500].map(Shape::get_max_rank), [0, 0, 1, 5, 64]);
        assert_eq!("Tied-Factor:12".parse(), Ok(Shape::TiedFactor(12)));
        assert!("factor:0".parse::<Shape>().is_err());
    }

    #[test]
    fn names_and_codes_parse_back() {
        for shape in Shape::ALL {
            assert_eq!(format!("{shape:?}"), shape.code());
            assert_eq!(shape.name().parse(), Ok(shape));
            assert_eq!(shape.code().to_lowercase().parse(), Ok(shape));
        }
    }
}
