//! The choices that make one form of EM: the shape, the algorithm, a prior and fixed parameters.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::choice::declare_choice;
use crate::error::{Error, Result, Setting, UsageError, remedy};
use crate::family::{Prior, Shape};
use crate::mixture::{ModelSpec, ProductFamily};

/// How a row is divided among the components.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Assignment {
    /// By Bayes' rule.
    Soft,
    /// All to the likeliest component.
    Hard,
    /// In proportion to the densities raised to this inverse temperature, which evens the responsibilities out.
    Tempered(f64),
}

declare_choice! {
    /// A form of EM. None of them lets its objective fall.
    #[non_exhaustive]
    Algorithm, "algorithm" {
        /// The textbook E-step and M-step.
        Em = "em",
        /// Generalised EM: the M-step goes only about half way, so it raises Q without maximising it.
        Gem = "gem",
        /// One block at a time: the weights, then the covariances about the old means, then the means.
        Ecm = "ecm",
        /// Each row goes to its likeliest component alone.
        Hard = "hard",
        /// Hard EM with equal weights and one spherical variance.
        KMeans = "kmeans",
        /// EM with an extrapolation that is kept only when it raises the objective.
        Accelerated = "accelerated",
        /// Variational Bayes for Gaussians, which maximises the ELBO. Components that are not needed lose their rows.
        Variational = "variational",
    }
}

impl Algorithm {
    /// Whether it is defined only for Gaussian components that are observed exactly.
    pub(crate) fn needs_gaussian(self) -> bool {
        matches!(self, Self::KMeans | Self::Variational)
    }

    #[doc(hidden)]
    pub fn get_assignment(self) -> Assignment {
        if matches!(self, Self::Hard | Self::KMeans) { Assignment::Hard } else { Assignment::Soft }
    }
}

declare_choice! {
    /// A block of parameters.
    Part, "kind of parameter" {
        /// The mixing weights.
        Weight = "weight",
        /// The means, rates or probabilities.
        Mean = "mean",
        /// The covariances, or the shapes or concentrations of a family that has those instead.
        Covariance = "covariance",
    }
}

/// The parameters that stay at the start's values. It parses from `weights,means` or `mean:2`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fixed(Vec<(Part, Option<usize>)>);

impl Fixed {
    /// Whether nothing is fixed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a part of one component, counted from 0, is fixed.
    pub fn holds(&self, part: Part, component: usize) -> bool {
        self.0.iter().any(|&(held, which)| held == part && which.is_none_or(|which| which == component))
    }

    /// Also fixes a part, of one component counted from 0 or else of all.
    #[must_use]
    pub fn and(mut self, part: Part, component: Option<usize>) -> Self {
        self.0.push((part, component));
        self
    }

    fn count_fixed(&self, part: Part, k: usize) -> usize {
        (0..k).filter(|&component| self.holds(part, component)).count()
    }

    /// Whether anything is fixed that only a start can give a value to: more than equal weights.
    #[doc(hidden)]
    pub fn needs_values(&self) -> bool {
        self.0.iter().any(|&held| held != (Part::Weight, None))
    }
}

impl FromStr for Fixed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let item = |item: &str| {
            let (name, number) =
                item.trim().split_once(':').map_or((item.trim(), None), |(name, n)| (name, Some(n)));
            let component = number.map(|number| {
                let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                index.ok_or_else(|| {
                    let expected = "a part with a component's number from 1, as in mean:2";
                    UsageError::out_of_range(Setting::Fixed, item, expected)
                })
            });
            Ok((name.strip_suffix('s').unwrap_or(name).parse()?, component.transpose()?))
        };
        text.split(',').map(item).collect::<Result<_>>().map(Self)
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let item = |&(part, which): &(Part, Option<usize>)| {
            which.map_or_else(|| format!("{part}s"), |which| format!("{part}:{}", which + 1))
        };
        formatter.pad(&self.0.iter().map(item).collect::<Vec<_>>().join(","))
    }
}

/// One form of EM.
#[derive(Debug, Clone)]
pub struct EmOptions {
    pub shape: Shape,
    pub algorithm: Algorithm,
    /// One for each group.
    pub priors: Option<Arc<Vec<Prior>>>,
    pub fixed: Fixed,
    /// Whether a start gets a uniform component for outliers.
    pub has_noise: bool,
}

impl EmOptions {
    /// The shape in force: k-means has its own.
    pub fn shape(&self) -> Shape {
        if self.algorithm == Algorithm::KMeans { Shape::EII } else { self.shape }
    }

    pub fn is_variational(&self) -> bool {
        self.algorithm == Algorithm::Variational
    }

    /// Whether each M-step moves the means and the covariances together, as common factors need.
    pub fn has_joint_m_step(&self) -> bool {
        self.algorithm != Algorithm::Ecm && self.fixed.0.iter().all(|fixed| fixed.0 == Part::Weight)
    }

    /// Whether a weight stays as it starts. The noise's index follows the last component's.
    pub fn is_weight_fixed(&self, index: usize) -> bool {
        self.algorithm == Algorithm::KMeans || self.fixed.holds(Part::Weight, index)
    }

    /// The number of free parameters. The noise has two, as in mclust: its weight and its volume.
    pub fn count_parameters(&self, family: &ProductFamily, k: usize) -> usize {
        let [mean_count, dispersion_count] =
            [Part::Mean, Part::Covariance].map(|part| k - self.fixed.count_fixed(part, k));
        let weight_count =
            (0..k + usize::from(self.has_noise)).filter(|&index| !self.is_weight_fixed(index)).count();
        let groups = family
            .groups
            .iter()
            .map(|group| group.family.count_parameters(mean_count, dispersion_count, self.shape()));
        let slope_count = family.gating.as_ref().map_or(0, |gating| gating.count_parameters(k));
        let transition_count = if family.spec.unit.is_markov { k * k.saturating_sub(1) } else { 0 };
        weight_count.saturating_sub(1)
            + transition_count
            + slope_count
            + groups.sum::<usize>()
            + usize::from(self.has_noise)
    }

    fn validate_variational(&self, family: &ProductFamily) -> Result<()> {
        let is_gaussian = family.groups.len() == 1
            && family.all(|own| own.has_covariance_type && own.has_prior && own.has_exact_m_step);
        if self.is_variational() && !is_gaussian {
            let reason = format!(
                "variational Bayes needs exact gaussian measurements alone, and this is a {} model",
                describe_model(family)
            );
            return Err(UsageError::unsupported(Setting::Algorithm, reason).with_remedy("leave it out"));
        }
        let is_supported_shape = [Shape::FULL, Shape::DIAGONAL].contains(&self.shape);
        let requirements = [
            (is_supported_shape, Setting::Covariance, "variational Bayes has full or diagonal covariances"),
            (family.gating.is_none(), Setting::Covariates, "variational Bayes has constant mixing weights"),
            (!self.has_noise, Setting::Noise, "variational Bayes has no noise component"),
            (self.fixed.is_empty(), Setting::Fixed, "variational Bayes has a posterior over every parameter"),
        ];
        let violation = requirements.into_iter().find(|requirement| self.is_variational() && !requirement.0);
        violation.map_or(Ok(()), |(_, setting, reason)| {
            Err(UsageError::conflict(Setting::Algorithm, setting, reason).with_remedy("leave one out"))
        })
    }

    fn validate_covariates(&self, family: &ProductFamily, k: usize) -> Result<()> {
        let Some(gating) = &family.gating else { return Ok(()) };
        if gating.count_parameters(k) > 2000 {
            let reason = format!("with K={k} they give the weights more than 2,000 slopes");
            return Err(UsageError::unsupported(Setting::Covariates, reason).with_remedy("leave some out"));
        }
        let requirements = [
            (self.algorithm != Algorithm::KMeans, Setting::Algorithm, "k-means has equal weights"),
            (
                self.fixed.count_fixed(Part::Weight, k) == 0,
                Setting::Fixed,
                "the weights differ from row to row",
            ),
            (!self.has_noise, Setting::Noise, "the noise component has a constant weight"),
        ];
        let violation = requirements.into_iter().find(|requirement| !requirement.0);
        violation.map_or(Ok(()), |(_, setting, reason)| {
            Err(UsageError::conflict(Setting::Covariates, setting, reason).with_remedy("leave one out"))
        })
    }

    fn validate_unit(&self, spec: &ModelSpec, k: usize) -> Result<()> {
        let is_markov = spec.unit.is_markov;
        let conflicts = [
            (
                self.algorithm.needs_gaussian(),
                Setting::Algorithm,
                "k-means and variational Bayes are for independent rows",
            ),
            (self.has_noise, Setting::Noise, "the noise component is for independent rows"),
            (
                is_markov && spec.covariates.is_some(),
                Setting::Covariates,
                "the transition probabilities are constant",
            ),
            (
                is_markov && self.fixed.count_fixed(Part::Weight, k) > 0,
                Setting::Fixed,
                "a chain has no mixing weights",
            ),
        ];
        conflicts.into_iter().find(|conflict| conflict.0 && !spec.unit.is_row()).map_or(
            Ok(()),
            |(_, other, reason)| {
                let setting = if is_markov { Setting::Markov } else { Setting::Subject };
                Err(UsageError::conflict(setting, other, reason).with_remedy("leave one out"))
            },
        )
    }

    /// Refuses options that contradict each other, the family or `k`.
    pub fn validate(&self, family: &ProductFamily, k: usize) -> Result<()> {
        self.validate_variational(family)?;
        self.validate_covariates(family, k)?;
        self.validate_unit(&family.spec, k)?;
        family
            .validate_shape(self.shape())
            .map_err(|reason| UsageError::unsupported(Setting::Covariance, reason))?;
        if self.priors.is_some() && self.shape().get_factor_count().is_some() {
            return Err(UsageError::conflict(
                Setting::Prior,
                Setting::Covariance,
                "factors have no conjugate prior",
            )
            .into());
        }
        if matches!(self.shape(), Shape::CommonFactor(_)) && !self.has_joint_m_step() {
            let reason = "common factors tie the means to the covariance, so neither can be fixed, nor updated apart by ECM";
            return Err(
                UsageError::unsupported(Setting::Covariance, reason).with_remedy("try tied-factor instead")
            );
        }
        let refuse_fixed = |reason: String| Err(UsageError::unsupported(Setting::Fixed, reason).into());
        let try_hard = || remedy!["try ", (Setting::Algorithm, Algorithm::Hard)];
        let name = describe_model(family);
        let is_kmeans = self.algorithm == Algorithm::KMeans;
        let fixed_dispersion_count = self.fixed.count_fixed(Part::Covariance, k);
        if let Some(index) = self.fixed.0.iter().filter_map(|fixed| fixed.1).find(|&index| index >= k) {
            refuse_fixed(format!("component {} cannot be fixed, since K is {k}", index + 1))
        } else if (is_kmeans || self.has_noise) && family.spec.find_point_mass_group().is_some() {
            let setting = if is_kmeans { Setting::Algorithm } else { Setting::Noise };
            Err(UsageError::unsupported(setting, "the model has point masses").with_remedy(remedy![
                "leave it out, or fit the model again with ",
                (Setting::Artefacts, "ignore")
            ]))
        } else if is_kmeans && !family.all(|own| own.has_covariance_type && own.has_exact_m_step) {
            let reason =
                format!("k-means needs exact gaussian measurements alone, and this is a {name} model");
            Err(UsageError::unsupported(Setting::Algorithm, reason).with_remedy(try_hard()))
        } else if self.has_noise && !family.all(|own| own.allows_noise) {
            let reason = format!(
                "it needs exact gaussian, lognormal or t measurements alone, and this is a {name} model"
            );
            Err(UsageError::unsupported(Setting::Noise, reason)
                .with_remedy("leave it out, and try one more component"))
        } else if self.has_noise && is_kmeans {
            Err(UsageError::conflict(Setting::Noise, Setting::Algorithm, "k-means has no noise component")
                .with_remedy(try_hard()))
        } else if self.priors.is_some() && !family.all(|own| own.has_prior) {
            Err(UsageError::unsupported(Setting::Prior, format!("this {name} model has no conjugate prior"))
                .into())
        } else if fixed_dispersion_count > 0 && !family.any(|own| own.has_dispersion) {
            refuse_fixed(format!("a {name} model has no covariances to fix"))
        } else if (1..k).contains(&fixed_dispersion_count) && !self.shape().is_independent() {
            refuse_fixed(format!(
                "{} covariances depend on each other, so fix all of them or none",
                self.shape()
            ))
        } else {
            Ok(())
        }
    }
}

/// The families with what restricts them, as in `censored or truncated gaussian` or `poisson regression`.
fn describe_model(family: &ProductFamily) -> String {
    let is_incomplete = family.spec.groups.iter().any(|group| group.layout.is_incomplete());
    let prefix = if is_incomplete { "censored or truncated " } else { "" };
    let suffix = if family.spec.get_predictors().is_some() { " regression" } else { "" };
    format!("{prefix}{}{suffix}", family.spec.format_families())
}
