//! What a family is told about its columns, and what it tells the rest of the crate about itself.

use crate::data::{Observation, Predictors, Schema};

/// The columns of one group, and the constants of their distribution that are not estimated.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupLayout {
    pub schema: Schema,
    /// The total of a multinomial row, for sampling.
    pub trials: Option<u64>,
    /// The degrees of freedom of every Student-t component, unless they are estimated.
    pub df: Option<f64>,
    /// One turn of an angle, in its column's units.
    pub period: Option<f64>,
    pub observation: Observation,
    /// Whether some values are known only to lie in an interval. That is up to the rows, so no file holds it.
    pub has_intervals: bool,
    /// In a regression, whose `schema` has the terms of these and then the response.
    pub predictors: Option<Predictors>,
    /// Whether these are the indicators of point masses in the other groups' columns, and no columns of their own.
    pub has_point_masses: bool,
    /// The ascending indices of the columns whose logarithms a Gaussian or Student-t family describes.
    pub log_columns: Vec<usize>,
    /// While models are compared, the variance of the noise that blurs each column of such a family. Otherwise empty.
    pub smoothing: Vec<f64>,
}

impl GroupLayout {
    pub fn new(schema: Schema) -> Self {
        Self {
            schema,
            trials: None,
            df: None,
            period: None,
            observation: Observation::default(),
            has_intervals: false,
            predictors: None,
            has_point_masses: false,
            log_columns: Vec::new(),
            smoothing: Vec::new(),
        }
    }

    /// The scale of a column, in a family whose other columns are on `default_scale`.
    pub fn get_scale(&self, column: usize, default_scale: Scale) -> Scale {
        if self.log_columns.binary_search(&column).is_ok() { Scale::Logarithmic } else { default_scale }
    }

    pub fn get_response(&self) -> Option<&str> {
        self.predictors.as_ref().and(self.schema.columns().last()).map(String::as_str)
    }

    /// The columns that have a density: in a regression, the response alone.
    pub fn get_source_schema(&self) -> Schema {
        self.get_response()
            .map_or_else(|| self.schema.clone(), |name| Schema::Numbers { columns: vec![name.to_owned()] })
    }

    /// Whether the likelihood needs the probabilities of intervals.
    pub fn is_incomplete(&self) -> bool {
        self.has_intervals || self.observation.truncation.is_some()
    }
}

/// The names of the columns, or the reason why a family of numbers cannot describe them.
pub fn get_number_columns(schema: &Schema) -> Result<&[String], String> {
    match schema {
        Schema::Numbers { columns } => Ok(columns),
        _ => Err("takes numbers, and no text".to_owned()),
    }
}

/// The axis on which a family's means, points and marginal densities are given.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// The data's own units.
    Linear,
    /// The natural logarithm of the data.
    Logarithmic,
    /// An angle in the data's own units, from 0 up to `period`.
    Circular { period: f64 },
    /// Whole numbers, with a probability mass at each.
    Count,
    /// A probability for each column, level or word.
    Probability,
}

impl Scale {
    /// A value in the data's units, as a position on this axis.
    pub fn to_position(self, value: f64) -> f64 {
        match self {
            Self::Logarithmic => value.ln(),
            Self::Circular { period } => value.rem_euclid(period),
            _ => value,
        }
    }

    pub fn to_data_units(self, position: f64) -> f64 {
        if self == Self::Logarithmic { position.exp() } else { position }
    }

    /// Whether the likelihood is a density, which depends on the units, rather than a probability.
    pub fn has_density(self) -> bool {
        !matches!(self, Self::Count | Self::Probability)
    }
}

/// What a family can do, for the code that validates settings and lays out figures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Properties {
    pub scale: Scale,
    /// Whether a component has parameters besides its mean, which `Part::Covariance` names.
    pub has_dispersion: bool,
    /// Whether those are a covariance matrix that a `Shape` constrains.
    pub has_covariance_type: bool,
    /// Whether the M-step is sure to raise Q. If not, a run halves a step that lowers the objective.
    pub has_exact_m_step: bool,
    pub has_prior: bool,
    /// Whether its kernel can read blocks in single precision.
    pub has_single_precision: bool,
    /// Whether a uniform density over the range of its columns can stand beside it.
    pub allows_noise: bool,
    /// What the table of components shows, such as "mean count".
    pub heading: &'static str,
}
