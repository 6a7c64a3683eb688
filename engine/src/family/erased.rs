//! The family traits without their associated types, so that one model can hold several families.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use super::degeneracy::{Degeneracy, DegeneracyContext};
use super::derivation::{Derivation, DerivationInput};
use super::keys::Keys;
use super::layout::Properties;
use super::profile::Profile;
use super::rows::{Block, RowCost, Rows};
use super::shape::Shape;
use super::support::SupportError;
use super::traits::{
    Constraints, Cost, Family, Kernel, NamedParameter, Prior, SearchMoves, SinglePrecisionBlock, Statistics,
};
use crate::data::Features;
use crate::numeric::{BlockBuffer, Moments, SeededRng};

/// One group's parameters for all the components. Clones share them.
#[derive(Debug, Clone)]
pub struct GroupParameters(Arc<dyn ParameterList>);

trait ParameterList: Any + Debug + Send + Sync {
    fn select(&self, indices: &[usize]) -> GroupParameters;
    fn concatenate(&self, others: &[&GroupParameters]) -> GroupParameters;
    fn equals(&self, other: &GroupParameters) -> bool;
}

impl<P: Clone + Debug + PartialEq + Send + Sync + 'static> ParameterList for Vec<P> {
    fn select(&self, indices: &[usize]) -> GroupParameters {
        GroupParameters::new(indices.iter().map(|&index| self[index].clone()))
    }

    fn concatenate(&self, others: &[&GroupParameters]) -> GroupParameters {
        GroupParameters::new(
            self.iter().chain(others.iter().flat_map(|other| other.downcast::<P>())).cloned(),
        )
    }

    fn equals(&self, other: &GroupParameters) -> bool {
        (&*other.0 as &dyn Any).downcast_ref() == Some(self)
    }
}

impl GroupParameters {
    fn new<P: Clone + Debug + PartialEq + Send + Sync + 'static>(list: impl IntoIterator<Item = P>) -> Self {
        Self(Arc::new(Vec::from_iter(list)))
    }

    fn downcast<P: 'static>(&self) -> &[P] {
        (&*self.0 as &dyn Any)
            .downcast_ref::<Vec<P>>()
            .expect("parameters go only to the family that made them")
    }

    pub fn select(&self, indices: &[usize]) -> Self {
        self.0.select(indices)
    }

    /// These components, followed by those of `others`.
    pub fn concatenate<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Self {
        self.0.concatenate(&Vec::from_iter(others))
    }
}

impl PartialEq for GroupParameters {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(other)
    }
}

/// One group's statistics for all the components.
#[derive(Debug)]
pub struct GroupStatistics(Box<dyn StatisticsList>);

trait StatisticsList: Any + Debug + Send + Sync {
    fn clone_boxed(&self) -> GroupStatistics;
    fn list_counts(&self) -> Vec<f64>;
    fn merge(&mut self, other: &GroupStatistics);
    fn flatten(&self, values: &mut Vec<f64>);
    fn list_precisions(&self, precisions: &mut Vec<f64>);
    fn unflatten(&mut self, counts: &[f64], values: &mut &[f64]);
}

impl<S: Statistics> StatisticsList for Vec<S> {
    fn clone_boxed(&self) -> GroupStatistics {
        GroupStatistics(Box::new(self.clone()))
    }

    fn list_counts(&self) -> Vec<f64> {
        self.iter().map(S::get_count).collect()
    }

    fn merge(&mut self, other: &GroupStatistics) {
        self.iter_mut().zip(other.downcast()).for_each(|(own, other)| own.merge(other));
    }

    fn flatten(&self, values: &mut Vec<f64>) {
        self.iter().for_each(|own| own.flatten(values));
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        self.iter().for_each(|own| own.list_precisions(precisions));
    }

    fn unflatten(&mut self, counts: &[f64], values: &mut &[f64]) {
        self.iter_mut().zip(counts).for_each(|(own, &count)| own.unflatten(count, values));
    }
}

const FOREIGN_STATISTICS: &str = "statistics go only to the family that made them";

/// Each method applies the one of the same name in [`Statistics`] to every component.
impl GroupStatistics {
    fn downcast<S: Statistics>(&self) -> &[S] {
        (&*self.0 as &dyn Any).downcast_ref::<Vec<S>>().expect(FOREIGN_STATISTICS)
    }

    fn downcast_mut<S: Statistics>(&mut self) -> &mut [S] {
        (&mut *self.0 as &mut dyn Any).downcast_mut::<Vec<S>>().expect(FOREIGN_STATISTICS)
    }

    pub fn list_counts(&self) -> Vec<f64> {
        self.0.list_counts()
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.merge(other);
    }

    pub fn flatten(&self, values: &mut Vec<f64>) {
        self.0.flatten(values);
    }

    pub fn list_precisions(&self, precisions: &mut Vec<f64>) {
        self.0.list_precisions(precisions);
    }

    pub fn unflatten(&mut self, counts: &[f64], values: &mut &[f64]) {
        self.0.unflatten(counts, values);
    }
}

impl Clone for GroupStatistics {
    fn clone(&self) -> Self {
        self.0.clone_boxed()
    }
}

/// [`Kernel`] for any family.
pub trait AnyKernel {
    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]);
    fn restrict_to(&mut self, components: &[u16]);
    fn get_shared_term(&self) -> Option<&BlockBuffer>;
    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]);
    fn load_in_single_precision(
        &mut self,
        block: &Block,
        profile: &Profile,
    ) -> Option<&mut dyn SinglePrecisionBlock>;
    fn finish(self: Box<Self>) -> GroupStatistics;
}

impl<K: Kernel<Statistics: Statistics>> AnyKernel for K {
    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        Kernel::write_log_densities(self, block, offsets, out);
    }

    fn restrict_to(&mut self, components: &[u16]) {
        Kernel::restrict_to(self, components);
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        Kernel::get_shared_term(self)
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        Kernel::accumulate_statistics(self, block, responsibilities, is_active);
    }

    fn load_in_single_precision(
        &mut self,
        block: &Block,
        profile: &Profile,
    ) -> Option<&mut dyn SinglePrecisionBlock> {
        Kernel::load_in_single_precision(self, block, profile)
    }

    fn finish(self: Box<Self>) -> GroupStatistics {
        GroupStatistics(Box::new(Kernel::finish(*self)))
    }
}

/// One group's components, prepared for a pass.
pub trait AnyDensities: Sync {
    fn create_kernel<'a>(&'a self, rows: &'a Rows) -> Box<dyn AnyKernel + 'a>;
    fn prepare_second_pass(&mut self, statistics: &GroupStatistics) -> bool;
}

struct PreparedGroup<'a, F: Family> {
    family: &'a F,
    parameters: &'a [F::Parameters],
    densities: F::Densities,
}

impl<F: Family> AnyDensities for PreparedGroup<'_, F> {
    fn create_kernel<'a>(&'a self, rows: &'a Rows) -> Box<dyn AnyKernel + 'a> {
        Box::new(self.family.create_kernel(self.parameters, &self.densities, rows))
    }

    fn prepare_second_pass(&mut self, statistics: &GroupStatistics) -> bool {
        self.family.prepare_second_pass(&mut self.densities, statistics.downcast())
    }
}

/// A change to one component, by the [`SearchMoves`] method of the same name. Other parameters are of one component.
pub enum ComponentEdit<'a> {
    MatchMoments(Moments),
    InitializeAtPoint(&'a [f64]),
    Regularize { anchor: &'a GroupParameters, fraction: f64 },
    ReleaseBoundary { overall: &'a GroupParameters },
    Perturb { size: f64, rng: &'a mut SeededRng },
    Merge { other_index: usize, fraction: f64 },
    Split,
}

/// A component, as a group's parameters and an index into them.
type ComponentRef<'a> = (&'a GroupParameters, usize);

/// [`Family`], `Marginals` and [`SearchMoves`] for any family. Those traits document the methods.
pub trait AnyFamily: Send + Sync {
    fn get_properties(&self) -> Properties;
    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError>;
    fn profile_rows(&self, rows: &Rows, weights: Option<&[f64]>) -> Profile;
    fn prepare_densities<'a>(&'a self, parameters: &'a GroupParameters) -> Box<dyn AnyDensities + 'a>;
    fn update_parameters(
        &self,
        statistics: &GroupStatistics,
        current: &GroupParameters,
        constraints: &Constraints,
    ) -> GroupParameters;
    fn project_parameters(
        &self,
        parameters: &GroupParameters,
        weights: &[f64],
        constraints: &Constraints,
    ) -> GroupParameters;
    fn damp_statistics(
        &self,
        statistics: &mut GroupStatistics,
        current: &GroupParameters,
        multiple: f64,
        counts: &[f64],
    );
    fn project_statistics(
        &self,
        extrapolated: &mut GroupStatistics,
        observed: &GroupStatistics,
        profile: &Profile,
    ) -> bool;
    fn compute_log_prior(&self, parameters: &GroupParameters, shape: Shape, prior: &Prior) -> f64;
    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, shape: Shape) -> usize;
    fn estimate_cost(&self, rows: &RowCost, shape: Shape) -> Cost;
    fn get_max_rank(&self) -> usize;
    fn sample_rows(&self, parameters: &GroupParameters, components: &[u32], rng: &mut SeededRng) -> Features;
    fn impute_rows(&self, component: ComponentRef, rows: &Rows, block: &Block) -> Vec<Vec<f64>>;
    fn validate_parameters(&self, component: ComponentRef) -> Result<(), String>;
    fn write_parameters(&self, component: ComponentRef, shape: Shape) -> Keys;
    fn read_parameters(&self, keys: &Keys, shape: Shape) -> Result<GroupParameters, String>;
    fn compute_retained_fraction(&self, component: ComponentRef) -> f64;
    fn compute_moments(&self, component: ComponentRef) -> Moments;
    fn evaluate_marginal_density(&self, component: ComponentRef, entry: usize, positions: &[f64])
    -> Vec<f64>;
    fn compute_probability(&self, component: ComponentRef, entry: usize, bounds: [f64; 2]) -> Option<f64>;
    fn list_parameters(&self, component: ComponentRef) -> Vec<NamedParameter>;
    fn derive_iteration(&self, components: [ComponentRef; 2], input: &DerivationInput) -> Option<Derivation>;
    fn create_parameters(&self, profile: &Profile) -> GroupParameters;
    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64>;
    fn interpolate_parameters(
        &self,
        from: &GroupParameters,
        to: &GroupParameters,
        fraction: f64,
    ) -> GroupParameters;
    /// The one component that `edit` makes, or the two of a split.
    fn edit_component(&self, component: ComponentRef, edit: ComponentEdit) -> GroupParameters;
    fn measure_separation(&self, first: ComponentRef, second: ComponentRef) -> f64;
    fn detect_degeneracy(
        &self,
        parameters: &GroupParameters,
        statistics: &GroupStatistics,
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>>;
}

/// The adapter from a typed family to [`AnyFamily`].
struct Erased<F>(F);

pub fn erase_family(family: impl SearchMoves) -> Arc<dyn AnyFamily> {
    Arc::new(Erased(family))
}

fn get_component<P: 'static>((parameters, index): ComponentRef<'_>) -> &P {
    &parameters.downcast()[index]
}

impl<F: SearchMoves> AnyFamily for Erased<F> {
    fn get_properties(&self) -> Properties {
        self.0.get_properties()
    }

    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError> {
        self.0.encode_rows(features)
    }

    fn profile_rows(&self, rows: &Rows, weights: Option<&[f64]>) -> Profile {
        self.0.profile_rows(rows, weights)
    }

    fn prepare_densities<'a>(&'a self, parameters: &'a GroupParameters) -> Box<dyn AnyDensities + 'a> {
        let (family, parameters) = (&self.0, parameters.downcast());
        Box::new(PreparedGroup { family, parameters, densities: family.prepare_densities(parameters) })
    }

    fn update_parameters(
        &self,
        statistics: &GroupStatistics,
        current: &GroupParameters,
        constraints: &Constraints,
    ) -> GroupParameters {
        GroupParameters::new(self.0.update_parameters(statistics.downcast(), current.downcast(), constraints))
    }

    fn project_parameters(
        &self,
        parameters: &GroupParameters,
        weights: &[f64],
        constraints: &Constraints,
    ) -> GroupParameters {
        GroupParameters::new(self.0.project_parameters(parameters.downcast(), weights, constraints))
    }

    fn damp_statistics(
        &self,
        statistics: &mut GroupStatistics,
        current: &GroupParameters,
        multiple: f64,
        counts: &[f64],
    ) {
        for ((statistics, current), &count) in
            statistics.downcast_mut().iter_mut().zip(current.downcast()).zip(counts)
        {
            self.0.damp_statistics(statistics, current, multiple, count);
        }
    }

    fn project_statistics(
        &self,
        extrapolated: &mut GroupStatistics,
        observed: &GroupStatistics,
        profile: &Profile,
    ) -> bool {
        let mut pairs = extrapolated.downcast_mut().iter_mut().zip(observed.downcast());
        pairs.all(|(extrapolated, observed)| self.0.project_statistics(extrapolated, observed, profile))
    }

    fn compute_log_prior(&self, parameters: &GroupParameters, shape: Shape, prior: &Prior) -> f64 {
        self.0.compute_log_prior(parameters.downcast(), shape, prior)
    }

    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, shape: Shape) -> usize {
        self.0.count_parameters(mean_count, dispersion_count, shape)
    }

    fn estimate_cost(&self, rows: &RowCost, shape: Shape) -> Cost {
        self.0.estimate_cost(rows, shape)
    }

    fn get_max_rank(&self) -> usize {
        self.0.get_max_rank()
    }

    fn sample_rows(&self, parameters: &GroupParameters, components: &[u32], rng: &mut SeededRng) -> Features {
        self.0.sample_rows(parameters.downcast(), components, rng)
    }

    fn impute_rows(&self, component: ComponentRef, rows: &Rows, block: &Block) -> Vec<Vec<f64>> {
        self.0.impute_rows(get_component(component), rows, block)
    }

    fn validate_parameters(&self, component: ComponentRef) -> Result<(), String> {
        self.0.validate_parameters(get_component(component))
    }

    fn write_parameters(&self, component: ComponentRef, shape: Shape) -> Keys {
        self.0.write_parameters(get_component(component), shape)
    }

    fn read_parameters(&self, keys: &Keys, shape: Shape) -> Result<GroupParameters, String> {
        let parameters = self.0.read_parameters(keys, shape)?;
        self.0.validate_parameters(&parameters)?;
        Ok(GroupParameters::new([parameters]))
    }

    fn compute_retained_fraction(&self, component: ComponentRef) -> f64 {
        self.0.compute_retained_fraction(get_component(component))
    }

    fn compute_moments(&self, component: ComponentRef) -> Moments {
        self.0.compute_moments(get_component(component))
    }

    fn evaluate_marginal_density(
        &self,
        component: ComponentRef,
        entry: usize,
        positions: &[f64],
    ) -> Vec<f64> {
        self.0.evaluate_marginal_density(get_component(component), entry, positions)
    }

    fn compute_probability(&self, component: ComponentRef, entry: usize, bounds: [f64; 2]) -> Option<f64> {
        self.0.compute_probability(get_component(component), entry, bounds)
    }

    fn list_parameters(&self, component: ComponentRef) -> Vec<NamedParameter> {
        self.0.list_parameters(get_component(component))
    }

    fn derive_iteration(&self, components: [ComponentRef; 2], input: &DerivationInput) -> Option<Derivation> {
        self.0.derive_iteration(components.map(get_component), input)
    }

    fn create_parameters(&self, profile: &Profile) -> GroupParameters {
        GroupParameters::new([self.0.create_parameters(profile)])
    }

    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64> {
        self.0.get_point(rows, row)
    }

    fn interpolate_parameters(
        &self,
        from: &GroupParameters,
        to: &GroupParameters,
        fraction: f64,
    ) -> GroupParameters {
        let pairs = from.downcast().iter().zip(to.downcast());
        GroupParameters::new(pairs.map(|(from, to)| self.0.interpolate_parameters(from, to, fraction)))
    }

    fn edit_component(&self, component: ComponentRef, edit: ComponentEdit) -> GroupParameters {
        let (family, own) = (&self.0, get_component(component));
        GroupParameters::new([match edit {
            ComponentEdit::MatchMoments(moments) => family.match_moments(own, moments),
            ComponentEdit::InitializeAtPoint(point) => family.initialize_at_point(own, point),
            ComponentEdit::Regularize { anchor, fraction } => {
                family.regularize_component(own, get_component((anchor, 0)), fraction)
            }
            ComponentEdit::ReleaseBoundary { overall } => {
                family.release_boundary(own, get_component((overall, 0)))
            }
            ComponentEdit::Perturb { size, rng } => family.perturb_component(own, size, rng),
            ComponentEdit::Merge { other_index, fraction } => {
                family.merge_components(own, get_component((component.0, other_index)), fraction)
            }
            ComponentEdit::Split => return GroupParameters::new(family.split_component(own)),
        }])
    }

    fn measure_separation(&self, first: ComponentRef, second: ComponentRef) -> f64 {
        self.0.measure_separation(get_component(first), get_component(second))
    }

    fn detect_degeneracy(
        &self,
        parameters: &GroupParameters,
        statistics: &GroupStatistics,
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        self.0.detect_degeneracy(parameters.downcast(), statistics.downcast(), context)
    }
}
