//! The product of the groups' families: one family over all the entries, group after group.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::chain::Chain;
use super::gating::Gating;
use super::parameters::MixtureParameters;
use super::row_set::RowSet;
use super::spec::ModelSpec;
use super::summary::{Component, Mixture, Noise};
use crate::data::{Features, Schema, Table, parse_point_masses};
use crate::error::{Error, InputError};
use crate::family::{
    AnyFamily, FamilyKind, GroupLayout, NamedParameter, Properties, Rows, Scale, Shape, SupportError,
    evaluate_normal_density,
};
use crate::numeric::Moments;

pub struct Group {
    pub family: Arc<dyn AnyFamily>,
    pub properties: Properties,
    /// Its part of a component's mean.
    pub entries: Range<usize>,
}

pub struct ProductFamily {
    pub spec: ModelSpec,
    pub groups: Vec<Group>,
    pub columns: Vec<String>,
    pub gating: Option<Gating>,
}

/// A value outside the support of one group's family.
#[derive(Debug, Clone, PartialEq)]
pub struct RowError {
    pub family: FamilyKind,
    pub cause: SupportError,
}

impl RowError {
    /// The error for users, with the first row's line in `table`.
    #[doc(hidden)]
    pub fn locate(self, table: &Table) -> Error {
        self.to_input_error(table).into()
    }

    pub(crate) fn to_input_error(&self, table: &Table) -> InputError {
        let SupportError { ref column, ref rows, value, expected } = self.cause;
        InputError::OutsideSupport {
            column: column.clone(),
            location: table.place(rows[0]),
            value,
            family: self.family.name(),
            expected,
        }
    }
}

impl ProductFamily {
    /// The error says which family cannot describe its columns, and why.
    pub fn new(spec: ModelSpec) -> Result<Arc<Self>, String> {
        let mut groups: Vec<Group> = Vec::new();
        for group in &spec.groups {
            let family = (group.family.create_family(&group.layout))
                .map_err(|reason| format!("the {} family {reason}", group.family))?;
            if !group.layout.log_columns.is_empty() && !group.can_take_logarithms() {
                return Err(format!(
                    "the {} family cannot describe the logarithms of these columns",
                    group.family
                ));
            }
            let start = groups.last().map_or(0, |previous| previous.entries.end);
            let entries = start..start + group.layout.schema.count_entries();
            groups.push(Group { properties: family.get_properties(), family, entries });
        }
        let gating = spec.covariates.as_ref().map(|covariates| Gating { terms: covariates.list_terms() });
        Ok(Arc::new(Self { columns: spec.list_columns(), gating, spec, groups }))
    }

    pub fn count_entries(&self) -> usize {
        self.groups.last().map_or(0, |group| group.entries.end)
    }

    /// Whether any group has a property.
    pub fn any(&self, predicate: impl Fn(&Properties) -> bool) -> bool {
        self.groups.iter().any(|group| predicate(&group.properties))
    }

    /// Whether every group has a property.
    pub fn all(&self, predicate: impl Fn(&Properties) -> bool) -> bool {
        !self.any(|properties| !predicate(properties))
    }

    /// The columns of the largest group that a `Shape` constrains, or 0 if there is none.
    pub fn get_covariance_dimension(&self) -> usize {
        let constrained = self.groups.iter().filter(|group| group.properties.has_covariance_type);
        constrained.map(|group| group.entries.len()).max().unwrap_or(0)
    }

    /// The highest rank of a factor-analytic shape that all the groups with a covariance type can fit.
    pub fn get_max_rank(&self) -> usize {
        let constrained = self.groups.iter().filter(|group| group.properties.has_covariance_type);
        constrained.map(|group| group.family.get_max_rank()).min().unwrap_or(0)
    }

    /// Why the groups cannot have covariances of `shape`, if so.
    pub fn validate_shape(&self, shape: Shape) -> Result<(), String> {
        match (shape.get_factor_count(), self.get_max_rank()) {
            (Some(_), 0) => {
                Err("factors need at least 4 gaussian or lognormal columns, none of them censored".to_owned())
            }
            (Some(rank), max_rank) if !(1..=max_rank).contains(&rank) => {
                Err(format!("{shape} needs a rank from 1 to {max_rank} with these columns"))
            }
            _ => Ok(()),
        }
    }

    /// The index of the group that has an entry, and the entry's index within it.
    pub fn locate_entry(&self, entry: usize) -> (usize, usize) {
        let index = self.groups.partition_point(|group| group.entries.end <= entry);
        (index, entry - self.groups[index].entries.start)
    }

    pub fn get_scale(&self, entry: usize) -> Scale {
        let (group, column) = self.locate_entry(entry);
        self.spec.groups[group].layout.get_scale(column, self.groups[group].properties.scale)
    }

    pub fn has_logarithms(&self) -> bool {
        (0..self.count_entries()).any(|entry| self.get_scale(entry) == Scale::Logarithmic)
    }

    pub fn encode_rows(&self, features: &[Features]) -> Result<RowSet, RowError> {
        let groups = self.groups.iter().zip(&self.spec.groups).zip(features);
        let encoded = groups.map(|((group, spec), features)| {
            group.family.encode_rows(features).map_err(|cause| RowError { family: spec.family, cause })
        });
        let covariates = features
            .iter()
            .skip(self.groups.len())
            .take(self.gating.iter().len())
            .map(|terms| Ok(Rows::from_columns(terms.number_columns())));
        encoded.chain(covariates).collect::<Result<_, _>>().map(RowSet)
    }

    /// A row as a mean, with NaN for what is missing.
    pub fn get_point(&self, rows: &RowSet, row: usize) -> Vec<f64> {
        self.groups.iter().zip(&rows.0).flat_map(|(group, rows)| group.family.get_point(rows, row)).collect()
    }

    /// The weight, the mean and the covariance of the component at `index`.
    pub fn compute_moments(&self, parameters: &MixtureParameters, index: usize) -> Moments {
        let parts = self
            .groups
            .iter()
            .zip(&parameters.groups)
            .map(|(group, own)| group.family.compute_moments((own, index)));
        Moments::concatenate(parts.collect()).with_weight(parameters.weights[index])
    }

    /// The log of a component's density at positions on the axis Σ `loadings`ⱼ × entryⱼ + `intercept`. That is
    /// the family's own marginal along one entry, and otherwise the normal density with the same moments.
    pub fn evaluate_density(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        (loadings, intercept): (&[(usize, f64)], f64),
        positions: &[f64],
    ) -> Vec<f64> {
        if let ([(entry, 1.0)], 0.0) = (loadings, intercept) {
            let (group, entry) = self.locate_entry(*entry);
            return self.groups[group].family.evaluate_marginal_density(
                (&parameters.groups[group], index),
                entry,
                positions,
            );
        }
        let moments = self.compute_moments(parameters, index);
        let mean =
            intercept + loadings.iter().map(|&(entry, loading)| loading * moments.mean[entry]).sum::<f64>();
        evaluate_normal_density(mean, moments.covariance.compute_bilinear_form(loadings, loadings), positions)
    }

    /// A component's probability that an entry lies within `bounds`, in the data's units, if its column is incomplete.
    pub fn compute_probability(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        entry: usize,
        bounds: [f64; 2],
    ) -> Option<f64> {
        let (group, entry) = self.locate_entry(entry);
        self.groups[group].family.compute_probability((&parameters.groups[group], index), entry, bounds)
    }

    /// A component's own parameters, with entries counted through all the groups.
    pub fn list_parameters(&self, parameters: &MixtureParameters, index: usize) -> Vec<NamedParameter> {
        let mut list = Vec::new();
        for (group, own) in self.groups.iter().zip(&parameters.groups) {
            let shift = |own: NamedParameter| NamedParameter {
                entry: own.entry.map(|entry| entry + group.entries.start),
                ..own
            };
            list.extend(group.family.list_parameters((own, index)).into_iter().map(shift));
        }
        list
    }

    /// How unlike two components are, in about standard deviations, in the group where they differ most.
    pub fn measure_separation(
        &self,
        (first, i): (&MixtureParameters, usize),
        (second, j): (&MixtureParameters, usize),
    ) -> f64 {
        let groups = self.groups.iter().zip(first.groups.iter().zip(&second.groups));
        groups
            .map(|(group, (first, second))| group.family.measure_separation((first, i), (second, j)))
            .fold(0.0, f64::max)
    }

    /// The pairs of components, each ascending, whose separation is under `max_separation`.
    pub fn list_close_pairs(
        &self,
        parameters: &MixtureParameters,
        max_separation: f64,
    ) -> BTreeSet<[usize; 2]> {
        // One mean rules out nearly all the K² pairs. Only on a line does it bound their separation.
        let is_linear =
            matches!(self.get_scale(0), Scale::Linear | Scale::Logarithmic) && parameters.k() > 16;
        let locate = |index: usize| {
            let moments = self.compute_moments(parameters, index);
            (moments.mean[0], moments.deviation(0))
        };
        let positions: Vec<(f64, f64)> = (0..parameters.k()).filter(|_| is_linear).map(locate).collect();
        let is_close = |&[a, b]: &[usize; 2]| {
            let is_far = is_linear
                && (positions[a].0 - positions[b].0).abs()
                    > max_separation * positions[a].1.max(positions[b].1);
            !is_far && self.measure_separation((parameters, a), (parameters, b)) < max_separation
        };
        (0..parameters.k()).flat_map(|b| (0..b).map(move |a| [a, b])).filter(is_close).collect()
    }

    /// Gives the parameters of a hidden Markov model a chain if they have none, and takes it from those of any other.
    pub fn complete_chain(&self, parameters: &mut MixtureParameters) {
        let chain = parameters.chain.take();
        parameters.chain = self
            .spec
            .unit
            .is_markov
            .then(|| chain.unwrap_or_else(|| Arc::new(Chain::from_weights(&parameters.weights))));
    }

    /// Whether the parameters describe a mixture.
    pub fn is_valid(&self, parameters: &MixtureParameters) -> bool {
        let is_valid_component = |index: usize| {
            self.groups
                .iter()
                .zip(&parameters.groups)
                .all(|(group, own)| group.family.validate_parameters((own, index)).is_ok())
        };
        parameters.weights.iter().all(|&weight| weight >= 0.0) && (0..parameters.k()).all(is_valid_component)
    }

    /// The components' indices when sorted by the first entry's mean, then the next entry's.
    pub fn sort_by_mean(&self, parameters: &MixtureParameters) -> Vec<usize> {
        let means: Vec<Vec<f64>> =
            (0..parameters.k()).map(|index| self.compute_moments(parameters, index).mean).collect();
        let mut order: Vec<usize> = (0..means.len()).collect();
        order.sort_by(|&a, &b| means[a].partial_cmp(&means[b]).unwrap_or(std::cmp::Ordering::Equal));
        order
    }

    /// EM works on the weights of the truncated components, and users see those before truncation. A `power` of
    /// 1 converts theirs to EM's, and −1 converts back. Weights with covariates are those of the recorded rows
    /// throughout, since the covariates of the other rows are unknown.
    pub fn convert_truncated_weights(&self, parameters: &MixtureParameters, power: i32) -> MixtureParameters {
        if self.gating.is_some() {
            parameters.clone()
        } else {
            self.scale_by_retained_fractions(parameters, power)
        }
    }

    pub(crate) fn scale_by_retained_fractions(
        &self,
        parameters: &MixtureParameters,
        power: i32,
    ) -> MixtureParameters {
        let mut scaled = parameters.clone();
        if !self.spec.is_truncated() {
            return scaled;
        }
        for (group, own) in self.groups.iter().zip(&parameters.groups) {
            for (index, weight) in scaled.weights.iter_mut().enumerate() {
                *weight *= group.family.compute_retained_fraction((own, index)).powi(power);
            }
        }
        scaled.normalize_weights(1.0)
    }

    /// For each column with point masses: its entry, the entry of its first mass, and the masses.
    pub fn list_point_masses(&self) -> Vec<(usize, usize, Vec<f64>)> {
        let groups = || {
            self.groups.iter().zip(&self.spec.groups).map(|(group, spec)| (group.entries.start, &spec.layout))
        };
        let find_entry = |name: &String| {
            groups().find_map(|(start, layout)| {
                Some(start + layout.schema.columns().iter().position(|own| own == name)?)
            })
        };
        let Some((start, GroupLayout { schema: schema @ Schema::Categories { columns, levels }, .. })) =
            groups().find(|(_, layout)| layout.has_point_masses)
        else {
            return Vec::new();
        };
        let indicators = columns.iter().zip(levels).zip(schema.list_entry_ranges());
        indicators
            .filter_map(|((name, levels), range)| {
                Some((find_entry(name)?, start + range.start, parse_point_masses(levels)))
            })
            .collect()
    }

    pub fn summarize(&self, parameters: &MixtureParameters) -> Mixture {
        let parameters = &self.convert_truncated_weights(parameters, -1);
        let has_dispersion = self.any(|properties| properties.has_dispersion);
        let summarize_component = |index: usize| {
            let Moments { weight, mean, covariance } = self.compute_moments(parameters, index);
            Component {
                weight,
                mean,
                spread: if has_dispersion { covariance.entries().to_vec() } else { Vec::new() },
            }
        };
        let noise = parameters
            .noise_ranges
            .clone()
            .map(|ranges| Noise { weight: parameters.weights[parameters.k()], ranges });
        Mixture { components: (0..parameters.k()).map(summarize_component).collect(), noise }
    }
}

impl fmt::Debug for ProductFamily {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.spec.fmt(formatter)
    }
}

impl PartialEq for ProductFamily {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec
    }
}
