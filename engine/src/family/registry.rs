//! The list of families. A new family is one file, and one line here.

use std::sync::Arc;

use super::counts::{self, Bernoulli, Categorical, Multinomial, Poisson};
use super::distributions::{beta, exponential, gamma, negative_binomial, von_mises, weibull};
use super::erased::AnyFamily;
use super::gaussian;
use super::layout::GroupLayout;
use super::regression::create_regression;
use super::student;
use super::univariate::create_univariate;
use crate::choice::declare_choice;
use crate::data::Kind;

macro_rules! register_families {
    ($($(#[$meaning:meta])* $variant:ident: $name:literal, $kind:ident, $create:expr;)+) => {
        declare_choice! {
            /// The distribution that each component follows.
            #[non_exhaustive]
            FamilyKind, "family" {
                $($(#[$meaning])* $variant = $name,)+
            }
        }

        impl FamilyKind {
            /// The kind of column that the family describes.
            #[doc(hidden)]
    pub fn get_column_kind(self) -> Kind {
                match self {
                    $(Self::$variant => Kind::$kind,)+
                }
            }

            /// The family over some columns, or why it cannot describe them, as in "takes numbers, not text".
            pub(crate) fn create_family(self, layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
                match (self, &layout.predictors) {
                    $((Self::$variant, None) => ($create)(layout),)+
                    (Self::Gaussian | Self::Poisson | Self::Bernoulli, Some(predictors)) => {
                        create_regression(self.get_column_kind(), layout, predictors)
                    }
                    _ => Err("has no regression; those that do are gaussian, poisson and bernoulli".to_owned()),
                }
            }
        }
    };
}

register_families! {
    /// Measurements, in any number of columns.
    Gaussian: "gaussian", Measurements, gaussian::create_gaussian;
    /// Positive measurements whose logarithms are Gaussian.
    Lognormal: "lognormal", Measurements, gaussian::create_lognormal;
    /// Independent counts.
    Poisson: "poisson", Counts, counts::create_family::<Poisson>;
    /// Independent zeros and ones, or the presence of each word.
    Bernoulli: "bernoulli", Binary, counts::create_family::<Bernoulli>;
    /// Independent categories: latent class analysis.
    Categorical: "categorical", Categories, counts::create_family::<Categorical>;
    /// Counts that divide each row's total, such as the words of a document.
    Multinomial: "multinomial", Counts, counts::create_family::<Multinomial>;
    /// Measurements with heavy tails: multivariate Student-t.
    StudentT: "t", Measurements, student::create_family;
    /// Independent positive measurements with a right skew.
    Gamma: "gamma", Measurements, |layout| create_univariate(gamma::Gamma, layout);
    /// Independent lifetimes, whose hazard rises or falls.
    Weibull: "weibull", Measurements, |layout| create_univariate(weibull::Weibull, layout);
    /// Independent waiting times, whose hazard is constant.
    Exponential: "exponential", Measurements, |layout| create_univariate(exponential::Exponential, layout);
    /// Independent counts that vary more than Poisson ones.
    NegativeBinomial: "negative-binomial", Counts, |layout| create_univariate(negative_binomial::NegativeBinomial, layout);
    /// Independent proportions, strictly between 0 and 1.
    Beta: "beta", Measurements, |layout| create_univariate(beta::Beta, layout);
    /// Independent angles or times of day.
    VonMises: "von-mises", Measurements, von_mises::create_family;
}

impl FamilyKind {
    /// Whether the family describes measurements, rather than counts or categories.
    pub fn is_continuous(self) -> bool {
        self.get_column_kind() == Kind::Measurements
    }
}
