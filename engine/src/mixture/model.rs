//! A mixture together with all that is needed to apply it to another table.

use std::borrow::Cow;
use std::sync::Arc;

use super::chain::Chain;
use super::parameters::MixtureParameters;
use super::product::{Group, ProductFamily};
use super::score_cache::ScoreCache;
use super::spec::ModelSpec;
use super::summary::{Component, Mixture};
use crate::data::{ReadingRecord, Schema};
use crate::family::{FamilyKind, GroupParameters, Shape};
use crate::numeric::Moments;

/// A mixture, its family and the columns that it describes: what a model file holds.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    /// The components' distribution; in a model of several families, that of the first columns.
    pub family: FamilyKind,
    /// The constraint on the covariances. A family without them ignores it.
    pub shape: Shape,
    /// The parameters. A change to them changes the model, as far as its family allows.
    pub mixture: Mixture,
    #[doc(hidden)]
    pub product: Arc<ProductFamily>,
    /// What `mixture` summarised when the model was made.
    stored_parameters: MixtureParameters,
    /// The names of the known classes, each once.
    #[doc(hidden)]
    pub labels: Vec<String>,
    /// The names that the user gave the first clusters. The model file does not hold them.
    pub(crate) group_names: Vec<String>,
    /// How the fitted cells were interpreted, if the model file says.
    pub(crate) reading: Option<Arc<ReadingRecord>>,
    /// The rows of the variational fit that this is the result of, from which its faded components follow.
    pub(crate) variational_rows: Option<f64>,
    pub(super) score_cache: ScoreCache,
    /// The components of each cluster, if any were merged.
    pub(super) clusters: Option<Vec<Vec<usize>>>,
}

impl Model {
    pub(crate) fn new(product: Arc<ProductFamily>, shape: Shape, mut parameters: MixtureParameters) -> Self {
        product.complete_chain(&mut parameters);
        let (family, mixture) = (product.spec.groups[0].family, product.summarize(&parameters));
        Self {
            family,
            shape,
            mixture,
            product,
            stored_parameters: parameters,
            labels: Vec::new(),
            group_names: Vec::new(),
            reading: None,
            variational_rows: None,
            score_cache: ScoreCache::default(),
            clusters: None,
        }
    }

    /// The names of the columns that the model describes.
    pub fn columns(&self) -> &[String] {
        &self.product.columns
    }

    /// The components.
    pub fn components(&self) -> &[Component] {
        &self.mixture.components
    }

    /// The chain of a hidden Markov model, whose states are the components.
    pub fn chain(&self) -> Option<Arc<Chain>> {
        self.get_parameters().chain.clone()
    }

    /// The column whose equal values make rows one subject, if the model has one.
    pub fn subject(&self) -> Option<&str> {
        self.product.spec.unit.subject.as_ref().map(|subject| subject.column.as_str())
    }

    /// The known class that a component stands for, if it was fitted with labels.
    pub fn label(&self, component: usize) -> Option<&str> {
        self.get_class(component).map(|class| self.labels[class].as_str())
    }

    /// A row's `responsibilities`, given that it belongs to `class`.
    #[doc(hidden)]
    pub fn condition_on_class(&self, responsibilities: &[f64], class: usize) -> Vec<f64> {
        let is_member = |component: usize| self.stored_parameters.get_class(component) as usize == class;
        // The floor keeps a row that is far from its whole class within it.
        let restrict = |(component, value): (usize, &f64)| {
            if is_member(component) { value.max(f64::MIN_POSITIVE) } else { 0.0 }
        };
        let restricted: Vec<f64> = responsibilities.iter().enumerate().map(restrict).collect();
        let total = restricted.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        restricted.into_iter().map(|value| value / total).collect()
    }

    /// The index in `labels` of a component's class.
    pub(crate) fn get_class(&self, component: usize) -> Option<usize> {
        Some(self.stored_parameters.get_class(component) as usize).filter(|&class| class < self.labels.len())
    }

    /// A component's own parameters by name, such as `mean_height`, `shape_days` or `df`.
    pub fn parameters(&self, component: usize) -> Vec<(String, f64)> {
        let parameters = self.get_parameters();
        let list = if component < parameters.k() {
            self.product.list_parameters(&parameters, component)
        } else {
            Vec::new()
        };
        let format_name = |name: &str, entry: Option<usize>| {
            entry.map_or(name.to_owned(), |entry| format!("{name}_{}", self.get_entry_name(entry)))
        };
        list.into_iter().map(|own| (format_name(own.name, own.entry), own.value)).collect()
    }

    /// What an entry of a mean stands for: a column, a column's level or a word.
    #[doc(hidden)]
    pub fn get_entry_name(&self, entry: usize) -> String {
        let (group, entry) = self.product.locate_entry(entry);
        self.product.spec.groups[group].layout.schema.get_entry_name(entry)
    }

    /// The working parameters, with any change that the caller made to [`Self::mixture`].
    #[doc(hidden)]
    pub fn get_parameters(&self) -> Cow<'_, MixtureParameters> {
        if self.mixture.components.is_empty()
            || self.product.summarize(&self.stored_parameters) == self.mixture
        {
            Cow::Borrowed(&self.stored_parameters)
        } else {
            Cow::Owned(self.product.match_summary(&self.mixture, &self.stored_parameters))
        }
    }

    /// The weight, the mean and the covariance of each component.
    #[doc(hidden)]
    pub fn list_moments(&self) -> Vec<Moments> {
        let parameters = self.get_parameters();
        (0..parameters.k()).map(|index| self.product.compute_moments(&parameters, index)).collect()
    }

    /// The words of a model of text.
    #[doc(hidden)]
    pub fn get_vocabulary(&self) -> Option<&[String]> {
        match &self.product.spec.groups[0].layout.schema {
            Schema::Documents { vocabulary, .. } => Some(vocabulary),
            _ => None,
        }
    }

    /// The same components under a `spec` whose families read the same model-file keys, if they can hold them.
    pub(crate) fn convert_to(&self, spec: ModelSpec) -> Option<Self> {
        let (product, parameters) = (ProductFamily::new(spec).ok()?, self.get_parameters());
        let convert_group = |((from, to), own): ((&Group, &Group), &GroupParameters)| {
            let convert = |index| {
                to.family
                    .read_parameters(&from.family.write_parameters((own, index), self.shape), self.shape)
                    .ok()
            };
            let components: Vec<GroupParameters> = (0..parameters.k()).map(convert).collect::<Option<_>>()?;
            Some(components[0].concatenate(&components[1..]))
        };
        let groups = self
            .product
            .groups
            .iter()
            .zip(&product.groups)
            .zip(&parameters.groups)
            .map(convert_group)
            .collect::<Option<_>>()?;
        let is_supported =
            parameters.noise_ranges.is_none() || product.all(|properties| properties.allows_noise);
        is_supported.then(|| Self { product, ..self.clone() }.with_parameters(parameters.with_groups(groups)))
    }

    /// The same model with other parameters.
    #[doc(hidden)]
    pub fn with_parameters(&self, parameters: MixtureParameters) -> Self {
        Self {
            labels: self.labels.clone(),
            group_names: self.group_names.clone(),
            reading: self.reading.clone(),
            ..Self::new(self.product.clone(), self.shape, parameters)
        }
    }
}
