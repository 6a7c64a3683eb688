//! What a family supplies. EM, the search, the figures and the model file are written once over these traits.
//!
//! A family describes one group of columns. An *entry* is one number of a component's mean: a column, a level
//! or a word. Mixing weights and noise are no concern of a family.

use std::fmt::Debug;

use rand::RngExt;

use super::degeneracy::{Degeneracy, DegeneracyContext};
use super::derivation::{Derivation, DerivationInput};
use super::keys::Keys;
use super::layout::Properties;
use super::profile::Profile;
use super::rows::{Block, RowCost, Rows};
use super::shape::Shape;
use super::support::SupportError;
use crate::data::Features;
use crate::numeric::{BlockBuffer, CovarianceMatrix, Moments, RowBuffer, SeededRng};

/// A conjugate prior, as pseudo-observations added to the rows.
#[derive(Debug, Clone)]
pub struct Prior {
    /// A multiple of the family's standard prior.
    pub strength: f64,
    /// The moments of all the rows, to which the prior is scaled.
    pub overall: Moments,
    /// Whether it is the prior of variational Bayes, and the M-step gives the posterior's mean and mean precision.
    pub is_variational: bool,
}

impl Prior {
    /// The unbiased covariance of all the rows.
    pub fn estimate_covariance(&self, is_diagonal: bool) -> CovarianceMatrix {
        let Moments { weight, covariance, .. } = &self.overall;
        covariance.to_storage(is_diagonal).to_scaled(weight / (weight - 1.0).max(weight / 2.0))
    }
}

/// What the M-step must respect.
pub struct Constraints<'a> {
    pub shape: Shape,
    pub profile: &'a Profile,
    pub prior: Option<&'a Prior>,
    /// For each component, whether its mean is fixed.
    pub fixed_means: &'a [bool],
    /// For each component, whether its covariance or other dispersion parameters are fixed.
    pub fixed_dispersions: &'a [bool],
}

/// Estimated nanoseconds of one core for each component. Work is planned by these and never by the clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    pub per_row: f64,
    /// For the M-step and the preparation of the densities.
    pub per_iteration: f64,
    /// For clearing and merging the statistics of one chunk of rows.
    pub per_chunk: f64,
}

/// One parameter of a component, for tables and traces.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedParameter {
    /// Such as `mean`, `variance` or `df`.
    pub name: &'static str,
    /// The entry that it belongs to, unless it belongs to the whole group.
    pub entry: Option<usize>,
    pub value: f64,
}

impl NamedParameter {
    /// Whether [`Marginals::compute_moments`] already gives it.
    pub fn is_moment(&self) -> bool {
        matches!(self.name, "mean" | "variance")
    }

    /// One parameter for each entry.
    pub fn list(name: &'static str, values: impl Iterator<Item = f64>) -> impl Iterator<Item = Self> {
        values.enumerate().map(move |(entry, value)| Self { name, entry: Some(entry), value })
    }
}

/// What an E-step keeps of the rows for one component.
pub trait Statistics: Clone + Debug + Send + Sync + 'static {
    /// The sum of the responsibilities.
    fn get_count(&self) -> f64;

    fn merge(&mut self, other: &Self);

    /// Appends the numbers that acceleration extrapolates.
    fn flatten(&self, values: &mut Vec<f64>);

    /// Appends about 1 / standard error for each of those, so that lengths do not depend on units.
    fn list_precisions(&self, precisions: &mut Vec<f64>);

    /// The inverse of [`Self::flatten`], which takes its numbers off the front of `values`.
    fn unflatten(&mut self, count: f64, values: &mut &[f64]);
}

/// One thread's part of a pass over the rows, a block at a time.
pub trait Kernel {
    type Statistics;

    /// Writes `offsets[k]` + ln fₖ(x) to `out[k]`, less a term that all components share.
    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]);

    /// Lets the next blocks skip all but these components, which ascend and may end with the noise's index.
    fn restrict_to(&mut self, _components: &[u16]) {}

    /// That shared term for the last block, unless it is zero.
    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        None
    }

    /// Adds the last block to the statistics of the components that `is_active` marks.
    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]);

    /// Reads a block for a faster and less exact E-step. With `None`, the block needs double precision.
    fn load_in_single_precision(
        &mut self,
        _block: &Block,
        _profile: &Profile,
    ) -> Option<&mut dyn SinglePrecisionBlock> {
        None
    }

    fn finish(self) -> Vec<Self::Statistics>;
}

/// A block that a [`Kernel`] has read in single precision. The methods stand in for the kernel's.
pub trait SinglePrecisionBlock {
    /// Returns a further term that it left out of every log-density.
    fn write_log_densities(&self, block: &Block, offsets: &[f64], out: &mut [RowBuffer<f32>]) -> f64;

    fn accumulate_statistics(
        &mut self,
        block: &Block,
        responsibilities: &[RowBuffer<f32>],
        is_active: &[bool],
    );
}

/// The E-step, the M-step and the parameters of a family. Slices have an element for each component, because
/// a covariance type couples them.
pub trait Family: Send + Sync + 'static {
    type Parameters: Clone + Debug + PartialEq + Send + Sync + 'static;
    type Statistics: Statistics;
    /// What depends on the parameters alone, such as factorisations. All the threads of a pass share it.
    type Densities: Sync;

    fn get_properties(&self) -> Properties;

    /// Checks the values, and puts them in the form that the kernel reads.
    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError>;

    /// The ranges, resolution and ties of the rows with positive weight, where the family needs them.
    fn profile_rows(&self, _rows: &Rows, _weights: Option<&[f64]>) -> Profile {
        Profile::default()
    }

    fn prepare_densities(&self, parameters: &[Self::Parameters]) -> Self::Densities;

    fn create_kernel<'a>(
        &'a self,
        parameters: &'a [Self::Parameters],
        densities: &'a Self::Densities,
        rows: &'a Rows,
    ) -> impl Kernel<Statistics = Self::Statistics> + 'a;

    /// If `statistics` lost digits to cancellation, adjusts `densities` for a second pass and returns true.
    fn prepare_second_pass(
        &self,
        _densities: &mut Self::Densities,
        _statistics: &[Self::Statistics],
    ) -> bool {
        false
    }

    /// The M-step.
    fn update_parameters(
        &self,
        statistics: &[Self::Statistics],
        current: &[Self::Parameters],
        constraints: &Constraints,
    ) -> Vec<Self::Parameters>;

    /// The nearest parameters that satisfy the constraints, for components with these mixing weights.
    fn project_parameters(
        &self,
        parameters: &[Self::Parameters],
        weights: &[f64],
        constraints: &Constraints,
    ) -> Vec<Self::Parameters>;

    /// Shortens the M-step, as if `current` were the best fit of `multiple` × `count` more rows.
    fn damp_statistics(
        &self,
        statistics: &mut Self::Statistics,
        current: &Self::Parameters,
        multiple: f64,
        count: f64,
    );

    /// Moves extrapolated statistics towards `observed` until rows could have them, or returns false.
    fn project_statistics(
        &self,
        extrapolated: &mut Self::Statistics,
        observed: &Self::Statistics,
        profile: &Profile,
    ) -> bool;

    /// The log of the prior's density, up to a constant. Only called if `Properties::has_prior`.
    fn compute_log_prior(&self, _parameters: &[Self::Parameters], _shape: Shape, _prior: &Prior) -> f64 {
        0.0
    }

    /// The free parameters when `mean_count` components have a free mean and `dispersion_count` a free dispersion.
    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, shape: Shape) -> usize;

    fn estimate_cost(&self, rows: &RowCost, shape: Shape) -> Cost;

    /// The highest rank of a factor-analytic shape that the family can fit; 0 if it has none.
    fn get_max_rank(&self) -> usize {
        0
    }

    /// The probability that a row of a component is recorded, which is 1 unless a column is truncated.
    fn compute_retained_fraction(&self, _parameters: &Self::Parameters) -> f64 {
        1.0
    }

    /// Draws one row from each of the listed components.
    fn sample_rows(
        &self,
        parameters: &[Self::Parameters],
        components: &[u32],
        rng: &mut SeededRng,
    ) -> Features;

    /// For each row of `block`, the mean of each entry given the observed cells, in the data's units.
    fn impute_rows(&self, parameters: &Self::Parameters, rows: &Rows, block: &Block) -> Vec<Vec<f64>>;

    /// Why `parameters` describe no distribution, as the end of a sentence that starts "component 2".
    fn validate_parameters(&self, parameters: &Self::Parameters) -> Result<(), String>;

    fn write_parameters(&self, parameters: &Self::Parameters, shape: Shape) -> Keys;

    /// The inverse of [`Self::write_parameters`]. The caller validates the result.
    fn read_parameters(&self, keys: &Keys, shape: Shape) -> Result<Self::Parameters, String>;
}

/// All that figures, tables and reports know of a component. Positions are on the family's `Scale`.
pub trait Marginals: Family {
    /// The mean and the covariance of the entries, with a weight of 1.
    fn compute_moments(&self, parameters: &Self::Parameters) -> Moments;

    /// The log of the marginal density or mass of one entry at each position.
    fn evaluate_marginal_density(
        &self,
        parameters: &Self::Parameters,
        entry: usize,
        positions: &[f64],
    ) -> Vec<f64>;

    /// The probability that an entry lies within bounds in the data's units, for a family that takes censored values.
    fn compute_probability(&self, _: &Self::Parameters, _entry: usize, _bounds: [f64; 2]) -> Option<f64> {
        None
    }

    fn list_parameters(&self, parameters: &Self::Parameters) -> Vec<NamedParameter>;

    /// The equations that lead from the first parameters to the second. `None` if every update is a weighted
    /// mean or a weighted covariance of the rows.
    fn derive_iteration(&self, _: [&Self::Parameters; 2], _: &DerivationInput) -> Option<Derivation> {
        None
    }
}

/// What the search does to components. The defaults suit any family with a mean and a dispersion.
pub trait SearchMoves: Marginals {
    /// Valid parameters from which to fit one component to all the rows.
    fn create_parameters(&self, profile: &Profile) -> Self::Parameters;

    /// A row as a mean, with NaN for what is missing.
    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64>;

    /// The valid parameters nearest to `moments`, with whatever those leave open taken from `template`.
    fn match_moments(&self, template: &Self::Parameters, moments: Moments) -> Self::Parameters;

    /// The parameters `fraction` of the way from `from` to `to`. Outside 0 to 1 they may be invalid.
    fn interpolate_parameters(
        &self,
        from: &Self::Parameters,
        to: &Self::Parameters,
        fraction: f64,
    ) -> Self::Parameters;

    /// A component like `template` for the neighbourhood of `point`.
    fn initialize_at_point(&self, template: &Self::Parameters, point: &[f64]) -> Self::Parameters {
        self.match_moments(template, Moments { mean: point.to_vec(), ..self.compute_moments(template) })
    }

    /// Moves what a few rows cannot estimate `fraction` of the way to `anchor`.
    fn regularize_component(
        &self,
        parameters: &Self::Parameters,
        anchor: &Self::Parameters,
        fraction: f64,
    ) -> Self::Parameters {
        let mut moments = self.compute_moments(parameters);
        moments.covariance.interpolate(&self.compute_moments(anchor).covariance, fraction);
        self.match_moments(parameters, moments)
    }

    /// Moves parameters off a boundary that EM cannot leave, such as a probability of 0, towards `overall`.
    fn release_boundary(
        &self,
        parameters: &Self::Parameters,
        _overall: &Self::Parameters,
    ) -> Self::Parameters {
        parameters.clone()
    }

    /// Moves each mean at random by up to `size` standard deviations.
    fn perturb_component(
        &self,
        parameters: &Self::Parameters,
        size: f64,
        rng: &mut SeededRng,
    ) -> Self::Parameters {
        let mut moments = self.compute_moments(parameters);
        for entry in 0..moments.mean.len() {
            moments.mean[entry] += moments.deviation(entry) * size * rng.random_range(-1.0..1.0);
        }
        self.match_moments(parameters, moments)
    }

    /// One component for two, of which `second` has `fraction` of the weight.
    fn merge_components(
        &self,
        first: &Self::Parameters,
        second: &Self::Parameters,
        fraction: f64,
    ) -> Self::Parameters {
        let mut moments = self.compute_moments(first).with_weight(1.0 - fraction);
        moments.merge(&self.compute_moments(second).with_weight(fraction));
        self.match_moments(if fraction > 0.5 { second } else { first }, moments)
    }

    fn split_component(&self, parameters: &Self::Parameters) -> [Self::Parameters; 2] {
        self.compute_moments(parameters).split().map(|half| self.match_moments(parameters, half))
    }

    /// How unlike two components are, in about standard deviations.
    fn measure_separation(&self, first: &Self::Parameters, second: &Self::Parameters) -> f64 {
        self.compute_moments(first).measure_separation(&self.compute_moments(second))
    }

    /// For each component, whether it may owe its likelihood to a collapse. A bounded likelihood has none.
    fn detect_degeneracy(
        &self,
        parameters: &[Self::Parameters],
        statistics: &[Self::Statistics],
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>>;
}
