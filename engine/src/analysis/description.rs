//! What the components are: their means and proportions in the columns that were not fitted.

use super::bch::{BchWeights, ClassSums, Estimate};
use super::classification::{Classification, ModalAssignment};
use super::prepared::Analysis;
use crate::data::{CategoryColumn, Dataset, NumberColumn, Predictors, UNKNOWN};
use crate::mixture::Model;
use crate::numeric::map_parallel;
use crate::plan::UnfittedColumn;

/// A model's components, as the rows and the other columns of its table show them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// How cleanly the rows are assigned.
    pub classification: Classification,
    /// The columns that were not fitted, the strongest association first.
    pub columns: Vec<ColumnDescription>,
    /// Whether the estimates are corrected for classification error (BCH). They are not if two components can
    /// hardly be told apart.
    pub is_corrected: bool,
}

/// One column that was not fitted. Its missing cells are left out.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ColumnDescription {
    /// The column's name.
    pub name: String,
    /// From 0 to 1: Cramér's V or the correlation ratio with the likeliest component, less what chance gives.
    pub association: f64,
    /// The levels of a categorical column; empty for a column of numbers.
    pub levels: Vec<String>,
    /// For each level its proportion, or else only the mean, in each component and then the noise.
    /// `None` where a component has no rows with a value.
    pub estimates: Vec<Vec<Option<Estimate>>>,
}

impl Analysis {
    /// Describes the components of a model that was fitted here, from up to 200,000 rows.
    /// `None` if `model` does not fit these columns.
    pub fn describe_components(&self, model: &Model) -> Option<Description> {
        let mut groups = model.product.spec.groups.iter().zip(&self.dataset.groups);
        let is_compatible = model.product.groups.len() == self.solver.family().groups.len()
            && groups.all(|(spec, features)| spec.layout.schema == features.schema());
        let assignment = is_compatible.then(|| ModalAssignment::new(model, &self.dataset))??;
        let describer = ColumnDescriber::new(&self.dataset, &assignment);
        let unfitted = if describer.class_count > 1 { self.list_unfitted_columns() } else { Vec::new() };
        let describe_column = |column: &UnfittedColumn| match column {
            UnfittedColumn::Numbers(column) => describer.describe_numbers(column),
            UnfittedColumn::Categories(column) => describer.describe_categories(column),
        };
        let mut columns: Vec<ColumnDescription> = map_parallel(unfitted.iter(), describe_column);
        columns.sort_by(|left, right| right.association.total_cmp(&left.association));
        Some(Description {
            classification: assignment.measure_quality(),
            columns,
            is_corrected: describer.weights.is_corrected,
        })
    }

    /// The columns that play no part in the fit. That of the true classes is one of them.
    #[doc(hidden)]
    pub fn list_unfitted_columns(&self) -> Vec<UnfittedColumn> {
        let (selection, spec) = (&self.settings.selection, &self.solver.family().spec);
        let observations = spec.groups.iter().map(|group| &group.layout.observation);
        let companions = observations.flat_map(|observation| [&observation.event, &observation.upper]);
        let bundled_weights = self.table.sample.and_then(|sample| sample.weights).map(str::to_owned);

        let names = companions.chain([&selection.weights, &selection.labels, &bundled_weights]).flatten();
        let mut used_names = self.dataset.list_columns();
        let conditions = spec.get_predictors().into_iter().chain(&spec.covariates);
        used_names.extend(conditions.flat_map(Predictors::list_names));
        used_names.extend(names.filter_map(|name| Some(self.table.column(name).ok()?.name)));
        self.table.list_unfitted_columns(&used_names)
    }
}

struct ColumnDescriber<'a> {
    dataset: &'a Dataset,
    assignment: &'a ModalAssignment,
    weights: BchWeights,
    class_count: usize,
    has_sampling_weights: bool,
}

impl<'a> ColumnDescriber<'a> {
    fn new(dataset: &'a Dataset, assignment: &'a ModalAssignment) -> Self {
        Self {
            dataset,
            assignment,
            weights: BchWeights::new(assignment),
            class_count: assignment.responsibility_sums.len(),
            has_sampling_weights: assignment
                .rows
                .iter()
                .any(|&(row, _)| dataset.get_weight(row).fract() != 0.0),
        }
    }

    /// The sums in each class of `get_value(row)`, which is NaN for a missing cell.
    fn sum_by_class(&self, get_value: impl Fn(usize) -> f64) -> Vec<ClassSums> {
        let mut sums = vec![ClassSums::default(); self.class_count];
        for &(row, class) in &self.assignment.rows {
            let (value, weight) = (get_value(row), self.dataset.get_weight(row));
            if !value.is_nan() {
                sums[class].add_value(
                    value,
                    [weight, if self.has_sampling_weights { weight * weight } else { weight }],
                );
            }
        }
        sums
    }

    fn describe_numbers(&self, column: &NumberColumn) -> ColumnDescription {
        // Sums around one of the values keep their precision in a column far from zero.
        let origin = column.values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let sums = self.sum_by_class(|row| column.values[row] - origin);
        let variation = Variation::from_sums(&sums);
        let explained = variation.between / variation.total - variation.degrees_of_freedom / variation.weight;
        let mut estimates = self.weights.estimate_means(&sums);
        estimates.iter_mut().flatten().for_each(|estimate| estimate.value += origin);
        ColumnDescription {
            name: column.name.clone(),
            association: explained.max(0.0).sqrt().min(1.0),
            levels: Vec::new(),
            estimates: vec![estimates],
        }
    }

    fn describe_categories(&self, column: &CategoryColumn) -> ColumnDescription {
        let sum_indicator = |level: u32| {
            self.sum_by_class(|row| {
                if column.codes[row] == UNKNOWN { f64::NAN } else { f64::from(column.codes[row] == level) }
            })
        };
        let sums: Vec<Vec<ClassSums>> = (0..column.levels.len() as u32).map(sum_indicator).collect();
        let estimate_proportions = |sums: &Vec<ClassSums>| {
            let mut estimates = self.weights.estimate_means(sums);
            // The correction has negative weights, so it can overshoot a proportion near 0 or 1.
            estimates
                .iter_mut()
                .flatten()
                .for_each(|estimate| estimate.value = estimate.value.clamp(0.0, 1.0));
            estimates
        };
        ColumnDescription {
            name: column.name.clone(),
            association: compute_cramers_v(&sums),
            levels: column.levels.clone(),
            estimates: sums.iter().map(estimate_proportions).collect(),
        }
    }
}

/// The analysis of variance of one variable by class.
struct Variation {
    weight: f64,
    sum: f64,
    /// The sums of squares between classes and in all.
    between: f64,
    total: f64,
    degrees_of_freedom: f64,
}

impl Variation {
    fn from_sums(sums: &[ClassSums]) -> Self {
        let occupied = || sums.iter().map(|own| own.values).filter(|own| own.weight > 0.0);
        let (weight, sum): (f64, f64) =
            (occupied().map(|own| own.weight).sum(), occupied().map(|own| own.sum).sum());
        let offset = sum * sum / weight;
        Self {
            weight,
            sum,
            between: occupied().map(|own| own.sum * own.sum / own.weight).sum::<f64>() - offset,
            total: occupied().map(|own| own.squares).sum::<f64>() - offset,
            degrees_of_freedom: occupied().count() as f64 - 1.0,
        }
    }
}

/// With the bias correction of Bergsma (2013) in its numerator. `sums` has the indicator of each level.
fn compute_cramers_v(sums: &[Vec<ClassSums>]) -> f64 {
    let levels: Vec<Variation> =
        sums.iter().map(|own| Variation::from_sums(own)).filter(|level| level.sum > 0.0).collect();
    let [first, _, ..] = &levels[..] else { return 0.0 };
    let (level_freedom, class_freedom) = (levels.len() as f64 - 1.0, first.degrees_of_freedom);
    let phi_squared: f64 = levels.iter().map(|level| level.between / level.sum).sum();
    let excess = phi_squared - level_freedom * class_freedom / first.weight;
    (excess.max(0.0) / level_freedom.min(class_freedom).max(1.0)).sqrt().min(1.0)
}
