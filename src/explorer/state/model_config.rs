//! The parts of the model and of the algorithm that keys change without preparing the data again.

use super::options::OptionList;
use crate::em::{Algorithm, Fixed};
use crate::family::Shape;

#[derive(Debug, Clone, PartialEq)]
pub struct ModelConfig {
    pub component_count: usize,
    /// `None` for a model that has no covariances.
    pub covariance_type: Option<Shape>,
    pub algorithm: Algorithm,
    pub fixed: Fixed,
}

/// Everything that the set of local optima depends on.
#[derive(Debug, Clone, PartialEq)]
pub struct SearchCacheKey {
    pub dataset_id: u64,
    pub model: ModelConfig,
}

impl ModelConfig {
    pub fn has_hard_assignment(&self) -> bool {
        matches!(self.algorithm, Algorithm::Hard | Algorithm::KMeans)
    }

    /// Whether the covariance type can be chosen. k-means has its own.
    pub fn has_free_covariance_type(&self) -> bool {
        self.covariance_type.is_some() && self.algorithm != Algorithm::KMeans
    }

    /// The covariance type, with the meaning of each letter of its mclust code.
    pub fn describe_covariance_type(&self) -> Option<String> {
        self.covariance_type
            .filter(|_| self.has_free_covariance_type())
            .map(|shape| format!("Covariance type {}.", define_covariance_type(shape)))
    }

    /// The algorithm that a search must name. The soft forms of EM share their optima, so it uses `fit`'s default.
    pub fn search_algorithm(&self) -> Option<Algorithm> {
        (self.has_hard_assignment() || self.algorithm == Algorithm::Variational).then_some(self.algorithm)
    }

    pub fn apply_to(&self, options: OptionList) -> OptionList {
        let covariance_type = self.covariance_type.filter(|_| self.has_free_covariance_type());
        options
            .with("k", self.component_count)
            .with_optional("covariance", covariance_type.map(Shape::name))
            .with("algorithm", self.algorithm)
            .with_optional("fix", Some(&self.fixed).filter(|fixed| !fixed.is_empty()))
    }
}

/// For example `VVE: varying volume, varying shape, equal orientation`.
pub fn define_covariance_type(shape: Shape) -> String {
    if let Some(rank) = shape.get_factor_count() {
        let sharing = if shape.is_independent() { "varying" } else { "equal" };
        let means = if matches!(shape, Shape::CommonFactor(_)) { ", means along the loadings" } else { "" };
        return format!("{shape}: {sharing} loadings of rank {rank}, {sharing} diagonal noise{means}");
    }
    let define_letter = |(letter, property): (char, &str)| match (letter, property) {
        ('I', "shape") => Some("spherical".to_owned()),
        ('I', _) => (!shape.code().ends_with("II")).then(|| "axis-aligned".to_owned()),
        ('E', _) => Some(format!("equal {property}")),
        _ => Some(format!("varying {property}")),
    };
    let properties: Vec<String> =
        shape.code().chars().zip(["volume", "shape", "orientation"]).filter_map(define_letter).collect();
    format!("{}: {}", shape.name(), properties.join(", "))
}
