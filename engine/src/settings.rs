//! What the user asked for, before the data have had their say.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::choice::declare_choice;
use crate::data::{ColumnLimits, Condition, Selection};
use crate::em::{Algorithm, Fixed};
use crate::error::{Error, Result, Setting, UsageError, remedy};
use crate::family::{DEGREES_OF_FREEDOM, FamilyKind, Shape};
use crate::mixture::{MAX_COMPONENTS, Model};
use crate::search::{Criterion, Init};

/// A number of components, or a range to choose from. It parses from `3` or `2-12`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct K(pub RangeInclusive<usize>);

impl From<usize> for K {
    fn from(k: usize) -> Self {
        Self(k..=k)
    }
}

impl FromStr for K {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (low, high) = text.split_once('-').or_else(|| text.split_once("..")).unwrap_or((text, text));
        match (low.trim().parse(), high.trim().parse()) {
            (Ok(low), Ok(high)) => Ok(Self(low..=high)),
            _ => Err(UsageError::out_of_range(
                Setting::K,
                text,
                "a whole number such as 3, or a range such as 2-12",
            )
            .into()),
        }
    }
}

impl fmt::Display for K {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (low, high) = (self.0.start(), self.0.end());
        if low == high { write!(formatter, "{low}") } else { write!(formatter, "{low}-{high}") }
    }
}

/// The shape of the covariances, or that it is to be chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Covariance {
    /// The best shape by the criterion.
    Auto,
    /// The best factor-analytic shape by the criterion: of any kind and any rank.
    Factor,
    /// This shape.
    Shape(Shape),
}

impl FromStr for Covariance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |choice: &Self| text.eq_ignore_ascii_case(&choice.to_string());
        [Self::Auto, Self::Factor]
            .into_iter()
            .find(is_named)
            .map_or_else(|| text.parse().map(Self::Shape), Ok)
    }
}

impl fmt::Display for Covariance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Auto => "auto",
            Self::Factor => "factor",
            Self::Shape(shape) => shape.name(),
        })
    }
}

/// How components are merged into clusters. It parses from `auto`, `none` or a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clusters {
    /// Those that only correct the shape of one group are merged.
    Auto,
    /// Each component is a cluster.
    None,
    /// Those that overlap most are merged until at most this many clusters remain.
    Count(usize),
}

impl FromStr for Clusters {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            count => (count.parse().ok().filter(|&count| count > 0).map(Self::Count)).ok_or_else(|| {
                UsageError::out_of_range(Setting::Clusters, text, "auto, none or a number from 1").into()
            }),
        }
    }
}

/// A family for some columns, which are independent of the rest given the component. It parses from
/// `poisson:visits,calls`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FamilyGroup {
    /// The family.
    pub family: FamilyKind,
    /// The columns, by name or by position from 1.
    pub columns: Vec<String>,
}

impl FromStr for FamilyGroup {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (family, columns) = text.split_once(':').unwrap_or((text, ""));
        Ok(Self { family: family.parse()?, columns: columns.split(',').map(str::to_owned).collect() })
    }
}

impl fmt::Display for FamilyGroup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.family, self.columns.join(","))
    }
}

declare_choice! {
    /// What a row's weight means.
    WeightType, "weight type" {
        /// A count of equal rows.
        Frequency = "frequency",
        /// A relative importance. The weights are rescaled to add up to the effective sample size.
        Sampling = "sampling",
    }
}

impl WeightType {
    /// The `given` type, or else the one that the values imply.
    pub(crate) fn resolve(given: Option<Self>, weights: &[f64]) -> Self {
        given.unwrap_or_else(|| {
            if weights.iter().all(|weight| weight.fract() == 0.0) { Self::Frequency } else { Self::Sampling }
        })
    }
}

declare_choice! {
    /// What a fit does about the artefacts of its columns: point masses, limits and redundant columns.
    Artefacts, "treatment of artefacts" {
        /// Each is accounted for in its column, and is never a component.
        Model = "model",
        /// The values are fitted as they are.
        Ignore = "ignore",
    }
}

/// The rows that a model assigns to one of its groups.
#[derive(Debug, Clone, PartialEq)]
pub struct Membership {
    /// The model.
    pub model: Model,
    /// The number of one of its clusters, from 1, or 0 for the noise.
    pub group: usize,
}

/// The options of a fit, under the names of the command line's. `None` leaves the choice to emscope.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    /// The columns, and the part that each plays.
    pub selection: Selection,
    /// Columns to leave out of the default ones, by name or by position from 1.
    pub exclude: Vec<String>,
    /// Only the rows that satisfy all of these are kept.
    pub conditions: Vec<Condition>,
    /// Of those, only the rows that are in each of these groups in turn.
    pub within: Vec<Membership>,
    /// Names for the groups, in their order.
    pub names: Vec<String>,
    /// The response of a mixture of regressions, whose predictors are the selection's columns.
    pub response: Option<String>,
    /// The degree of the polynomial in each numeric predictor of a regression. By default 1.
    pub degree: Option<usize>,
    /// A column whose equal values make rows one subject, which has one component or with `markov` one sequence.
    pub subject: Option<String>,
    /// Whether the components of consecutive rows form a Markov chain.
    pub markov: bool,
    /// Columns that the mixing weights depend on, by a multinomial logit.
    pub covariates: Vec<String>,
    /// By default 1 to 9, widened while the criterion still improves.
    pub k: Option<K>,
    /// The family of the columns that `family_groups` do not name. By default the column types decide, and among
    /// the families of measurements the criterion does, unless one K, `covariance` or `start` is given.
    pub family: Option<FamilyKind>,
    /// Whether the criterion chooses among all the families that the values allow, whatever else is given.
    pub auto_family: bool,
    /// Columns with a family of their own.
    pub family_groups: Vec<FamilyGroup>,
    /// Columns whose logarithms a Gaussian or Student-t family describes, jointly with the other columns.
    pub log: Vec<String>,
    /// The degrees of freedom of every Student-t component. By default each estimates its own.
    pub df: Option<f64>,
    /// One turn of an angle, for the von Mises family. By default 360, unless the values could be radians or hours.
    pub period: Option<f64>,
    /// Values at or beyond these limits are censored at them.
    pub censor: Vec<ColumnLimits>,
    /// Values outside these limits were never recorded.
    pub truncate: Vec<ColumnLimits>,
    /// A column with 1 where the first fitted column is observed, and 0 where it is right-censored. With other codes,
    /// `COL=VALUE` names the one that means observed.
    pub event: Option<String>,
    /// A column of upper bounds, for which the first fitted column has the lower ones.
    pub upper: Option<String>,
    /// By default frequency for whole numbers, and otherwise sampling.
    pub weight_type: Option<WeightType>,
    /// By default they are modelled, unless there is a start, or one K with `family` or `covariance`.
    pub artefacts: Option<Artefacts>,
    /// By default full when K is given and the rows can support that, and otherwise chosen.
    pub covariance: Option<Covariance>,
    /// By default automatic when K is chosen, and none when one K is given.
    pub clusters: Option<Clusters>,
    /// By default accelerated EM.
    pub algorithm: Option<Algorithm>,
    /// By default the smoothed criterion, or BIC if `k` or `starts` is given, or AIC for text.
    pub criterion: Option<Criterion>,
    /// By default a mix.
    pub init: Option<Init>,
    /// Exactly this many independent starts, in place of the adaptive search.
    pub starts: Option<usize>,
    /// One run from this model, which also gives K, the family, the shape and the columns.
    pub start: Option<Model>,
    /// One run on one column from these means, in place of `start`. For a lognormal they are of the logarithms.
    pub means: Option<Vec<f64>>,
    /// The standard deviations to go with `means`. By default the column's own.
    pub sds: Option<Vec<f64>>,
    /// The mixing weights to go with `means`, in any unit. By default equal.
    pub proportions: Option<Vec<f64>>,
    /// Equal seeds give equal results.
    pub seed: u64,
    /// The remaining gain in log L at which a run stops. With 0 it runs exactly `max_iterations`.
    pub tolerance: Option<f64>,
    /// By default 10,000.
    pub max_iterations: Option<usize>,
    /// The strength of a conjugate prior, where 1 is the standard one and 0 is none. By default only text has a prior.
    pub prior: Option<f64>,
    /// Parameters to hold at the start's values.
    pub fixed: Fixed,
    /// Whether to add a uniform component for outliers.
    pub noise: bool,
    /// The replicates for standard errors and intervals.
    pub bootstrap: Option<usize>,
    /// The replicates for the test of K against K + 1.
    pub test_k: Option<usize>,
}

impl Settings {
    /// Refuses what is wrong whatever the data.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        use FamilyKind::{Bernoulli, Gaussian, Multinomial, Poisson};

        if let Some(k @ K(ks)) = &self.k
            && (ks.is_empty() || *ks.start() == 0 || *ks.end() > MAX_COMPONENTS)
        {
            let expected = format!("from 1 to {MAX_COMPONENTS}, or a rising range of those");
            return Err(UsageError::out_of_range(Setting::K, k, expected).with_remedy(remedy![
                "try ",
                (Setting::K, 3),
                " or ",
                (Setting::K, "2-12")
            ]));
        }
        for (setting, value, range) in [
            (Setting::Starts, self.starts, 1..=1_000_000),
            (Setting::Degree, self.degree, 1..=10),
            (Setting::MaxIterations, self.max_iterations, 0..=100_000_000),
            (Setting::Bootstrap, self.bootstrap, 2..=100_000),
            (Setting::TestK, self.test_k, 1..=100_000),
        ] {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                let expected = format!("from {} to {}", range.start(), range.end());
                return Err(UsageError::out_of_range(setting, value, expected).into());
            }
        }
        for (setting, value, range, expected) in [
            (Setting::Df, self.df, DEGREES_OF_FREEDOM[0]..=DEGREES_OF_FREEDOM[1], "from 1 to 200"),
            (Setting::Period, self.period, 1e-9..=1e15, "a positive number"),
            (Setting::Tolerance, self.tolerance, 0.0..=f64::MAX, "0 or more"),
            (
                Setting::PriorStrength,
                self.prior.filter(|&strength| strength != 0.0),
                1e-9..=1e9,
                "0, or from 1e-9 to 1e9",
            ),
        ] {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(UsageError::out_of_range(setting, value, expected).into());
            }
        }
        let (has_start, has_test) = (self.start.is_some(), self.test_k.is_some());
        let (one_start, free_fits) =
            ("the model file is the one start", "the test refits unconstrained models");
        for (setting, limits) in [(Setting::Censor, &self.censor), (Setting::Truncate, &self.truncate)] {
            if let Some(invalid) = limits.iter().find(|own| !own.limits.is_valid()) {
                return Err(
                    UsageError::out_of_range(setting, invalid, "a lower limit below an upper one").into()
                );
            }
        }
        let (is_regression, is_variational) =
            (self.response.is_some(), self.algorithm == Some(Algorithm::Variational));
        let max_k = self.k.as_ref().map_or(MAX_COMPONENTS, |k| *k.0.end());
        if let Some(Clusters::Count(count)) = self.clusters
            && !(1..=max_k).contains(&count)
        {
            return Err(UsageError::out_of_range(
                Setting::Clusters,
                count,
                format!("from 1 to K, which is at most {max_k}"),
            )
            .into());
        }
        let (models_artefacts, as_given) =
            (self.artefacts == Some(Artefacts::Model), "it takes every value as it is");
        if self.degree.is_some() && !is_regression {
            return Err(UsageError::requires(
                Setting::Degree,
                Setting::Response,
                "only a regression has predictors",
            )
            .into());
        }
        let has_start_units = self.start.as_ref().is_some_and(|start| !start.product.spec.unit.is_row());
        let has_units = self.markov || self.subject.is_some() || has_start_units;
        let unit = match (self.markov, &self.subject) {
            (true, _) => Setting::Markov,
            (false, Some(_)) => Setting::Subject,
            (false, None) => Setting::Start,
        };
        let has_other_family =
            |families: &[FamilyKind]| self.family.is_some_and(|family| !families.contains(&family));
        let conflicts = [
            (
                has_units && self.selection.weights.is_some(),
                unit,
                Setting::Weights,
                "a weight belongs to an independent row",
            ),
            (
                has_units && self.selection.labels.is_some(),
                unit,
                Setting::Labels,
                "a label belongs to an independent row",
            ),
            (
                has_units && self.criterion == Some(Criterion::Smoothed),
                unit,
                Setting::Criterion,
                "the smoothed criterion is for independent rows",
            ),
            (
                has_units && self.clusters.is_some_and(|clusters| clusters != Clusters::None),
                unit,
                Setting::Clusters,
                "components are merged by the density of independent rows",
            ),
            (
                has_start && self.degree.is_some(),
                Setting::Degree,
                Setting::Start,
                "the model file gives the predictors",
            ),
            (
                self.selection.text.is_some() && has_other_family(&[Multinomial, Bernoulli]),
                Setting::Text,
                Setting::Family,
                "documents are multinomial or bernoulli",
            ),
            (models_artefacts && self.response.is_some(), Setting::Response, Setting::Artefacts, as_given),
            (
                self.auto_family && self.means.is_some(),
                Setting::Family,
                Setting::Means,
                "a typed start is of one family",
            ),
            (
                self.clusters.is_some_and(|own| own != Clusters::None) && self.selection.labels.is_some(),
                Setting::Clusters,
                Setting::Labels,
                "the classes are the clusters",
            ),
            (
                is_regression && self.selection.text.is_some(),
                Setting::Response,
                Setting::Text,
                "documents are no predictors",
            ),
            (
                is_regression
                    && (self.auto_family
                        || !self.family_groups.is_empty()
                        || has_other_family(&[Gaussian, Poisson, Bernoulli])),
                Setting::Response,
                Setting::Family,
                "a regression has one family: gaussian, poisson or bernoulli",
            ),
            (
                is_variational && self.prior > Some(0.0),
                Setting::Prior,
                Setting::Algorithm,
                "variational Bayes has its own priors",
            ),
            (
                is_variational && has_test,
                Setting::TestK,
                Setting::Algorithm,
                "variational Bayes chooses its own number of components",
            ),
            (
                self.event.is_some() && self.upper.is_some(),
                Setting::Event,
                Setting::Upper,
                "an empty upper bound already says that a value is right-censored",
            ),
            (
                has_start && (self.auto_family || !self.family_groups.is_empty()),
                Setting::Family,
                Setting::Start,
                "the model file gives the families",
            ),
            (
                self.criterion == Some(Criterion::Smoothed) && self.starts.is_some(),
                Setting::Criterion,
                Setting::Starts,
                "the smoothed criterion makes starts of its own",
            ),
            (
                has_start && !self.log.is_empty(),
                Setting::Log,
                Setting::Start,
                "the model file gives the logarithms",
            ),
            (has_start && self.init.is_some(), Setting::Init, Setting::Start, one_start),
            (has_start && self.starts > Some(1), Setting::Starts, Setting::Start, one_start),
            (has_test && self.selection.labels.is_some(), Setting::TestK, Setting::Labels, free_fits),
            (has_test && !self.fixed.is_empty(), Setting::TestK, Setting::Fixed, free_fits),
        ];
        conflicts.into_iter().find(|conflict| conflict.0).map_or(Ok(()), |(_, setting, other, reason)| {
            Err(UsageError::conflict(setting, other, reason).with_remedy("leave one out"))
        })
    }
}
