//! Operations on a mixture's parameters, for edits by hand and for slices through the parameter space.

use crate::error::{Result, UsageError};
use crate::family::Scale;
use crate::figure::Projection;
use crate::mixture::{MixtureParameters, Model, ProductFamily};
use crate::numeric::CovarianceMatrix;

/// The smallest rate or probability that a moved mean may have. At zero it would rule rows out for good.
const MIN_DISCRETE_MEAN: f64 = 1e-9;

/// One parameter of a component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterId {
    Weight,
    Mean(usize),
    /// A variance, if the two entries are equal.
    Covariance([usize; 2]),
}

impl ParameterId {
    pub fn get(self, family: &ProductFamily, mixture: &MixtureParameters, component: usize) -> f64 {
        match self {
            Self::Weight => mixture.weights[component],
            Self::Mean(entry) => family.compute_moments(mixture, component).mean[entry],
            Self::Covariance([first, second]) => {
                family.compute_moments(mixture, component).covariance.get(first, second)
            }
        }
    }

    /// Fails if the parameter cannot have `value`.
    pub fn set(
        self,
        family: &ProductFamily,
        mixture: &MixtureParameters,
        component: usize,
        value: f64,
    ) -> Result<MixtureParameters> {
        let (edited, requirement) = match self {
            Self::Weight => {
                (set_weight(mixture, component, value), "the weights must be from 0 to 1, and sum to 1")
            }
            Self::Mean(entry) => {
                (set_mean(family, mixture, component, entry, value), "the family has no such mean")
            }
            Self::Covariance([first, second]) => {
                let edited = family.edit_moments(mixture, component, |moments| {
                    let mut matrix = moments.covariance.to_dense();
                    (matrix[(first, second)], matrix[(second, first)]) = (value, value);
                    moments.covariance = CovarianceMatrix::Full(matrix)
                        .to_storage(moments.covariance.is_diagonal() && first == second);
                });
                (edited, "a variance must be positive, and a covariance matrix positive definite")
            }
        };
        let is_exact = (self.get(family, &edited, component) - value).abs() <= 1e-9 * value.abs();
        let is_normalized = (edited.weights.iter().sum::<f64>() - 1.0).abs() < 1e-9;
        if is_exact && is_normalized && value.abs() <= 1e150 && family.is_valid(&edited) {
            Ok(edited)
        } else {
            Err(UsageError::invalid_request(requirement).into())
        }
    }
}

/// A component's number on screen. The displayed `model` may be absent, or still be one with fewer components.
pub fn format_component_number(model: Option<&Model>, component: usize) -> String {
    model
        .filter(|model| component < model.mixture.k())
        .map_or_else(|| (component + 1).to_string(), |model| model.format_component_number(component))
}

pub fn project_mean(
    family: &ProductFamily,
    mixture: &MixtureParameters,
    component: usize,
    direction: &Projection,
) -> f64 {
    if component < mixture.k() {
        direction.of(&family.compute_moments(mixture, component).mean)
    } else {
        f64::NAN
    }
}

/// Moves a component's mean along `direction` to `coordinate`.
pub fn move_mean(
    family: &ProductFamily,
    mixture: &MixtureParameters,
    component: usize,
    direction: &Projection,
    coordinate: f64,
) -> MixtureParameters {
    if let ([(entry, 1.0)], 0.0) = (&direction.to_linear_form().0[..], direction.to_linear_form().1) {
        let minimum = if family.get_scale(*entry).has_density() { f64::MIN } else { MIN_DISCRETE_MEAN };
        return set_mean(family, mixture, component, *entry, coordinate.max(minimum));
    }
    family.edit_moments(mixture, component, |moments| {
        direction.set_coordinate(&mut moments.mean, coordinate);
        let discrete =
            moments.mean.iter_mut().enumerate().filter(|(entry, _)| !family.get_scale(*entry).has_density());
        discrete.for_each(|(_, mean)| *mean = mean.max(MIN_DISCRETE_MEAN));
    })
}

/// Sets one entry of a mean. Probabilities that must sum to one with it are rescaled.
pub fn set_mean(
    family: &ProductFamily,
    mixture: &MixtureParameters,
    component: usize,
    entry: usize,
    value: f64,
) -> MixtureParameters {
    let set_entry =
        |value: f64| family.edit_moments(mixture, component, |moments| moments.mean[entry] = value);
    let edited = set_entry(value);
    if family.get_scale(entry) != Scale::Probability
        || family.compute_moments(&edited, component).mean[entry] == value
    {
        return edited;
    }
    // The family divides by the new total, so this is the entry that comes out as `value`.
    let others_total = 1.0 - family.compute_moments(mixture, component).mean[entry];
    set_entry(others_total * value / (1.0 - value).max(1e-15))
}

/// Multiplies a component's standard deviations by `factor`. A negative factor gives an invalid mixture.
pub fn scale_width(
    family: &ProductFamily,
    mixture: &MixtureParameters,
    component: usize,
    factor: f64,
) -> MixtureParameters {
    family.scale_dispersion(mixture, component, factor * factor.abs())
}

/// Sets one weight, and rescales the others so that all sum to one.
pub fn set_weight(mixture: &MixtureParameters, component: usize, weight: f64) -> MixtureParameters {
    let mut edited = mixture.clone();
    let scale = (1.0 - weight) / (1.0 - mixture.weights[component]);
    edited.weights.iter_mut().for_each(|other| *other *= scale);
    edited.weights[component] = weight;
    edited
}

pub fn sort_by_mean(family: &ProductFamily, mixture: &MixtureParameters) -> MixtureParameters {
    mixture.select_components(&family.sort_by_mean(mixture))
}

/// The Euclidean distance between the means of corresponding components.
pub fn measure_distance(family: &ProductFamily, left: &MixtureParameters, right: &MixtureParameters) -> f64 {
    let offsets = (0..left.k()).flat_map(|index| {
        family.compute_moments(left, index).subtract_from_mean(&family.compute_moments(right, index).mean)
    });
    offsets.map(|offset| offset * offset).sum::<f64>().sqrt()
}

/// An upper estimate of the memory that the parameters of `component_count` components take.
pub fn estimate_size_bytes(family: &ProductFamily, component_count: usize) -> usize {
    component_count * (64 + 8 * (family.count_entries() + family.get_covariance_dimension().pow(2)))
}
