//! What the components are: the means and proportions of their rows in every column.

use super::bch::{BchWeights, ClassSums};
use super::classification::{Classification, ModalAssignment};
use super::column_description::{ColumnDescription, convert_level_counts};
use super::fitted_columns::{describe_fitted_columns, list_row_weights};
use super::prepared::Analysis;
use crate::data::{CategoryColumn, Dataset, NumberColumn, Predictors};
use crate::mixture::Model;
use crate::numeric::map_parallel;
use crate::plan::UnfittedColumn;

/// A model's components, as the rows of its table show them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// How cleanly the rows are assigned.
    pub classification: Classification,
    /// The columns that were not fitted, the strongest association first.
    pub columns: Vec<ColumnDescription>,
    /// The fitted columns in the model's order, with each row weighted by its responsibilities.
    pub fitted_columns: Vec<ColumnDescription>,
    /// Whether the estimates of `columns` are corrected for classification error (BCH). They are not if two
    /// components can hardly be told apart.
    pub is_corrected: bool,
}

impl Description {
    /// Every column, fitted or not, the strongest association first.
    pub fn rank_columns(&self) -> Vec<&ColumnDescription> {
        let mut columns: Vec<&ColumnDescription> = self.fitted_columns.iter().chain(&self.columns).collect();
        columns.sort_by(|left, right| right.association.total_cmp(&left.association));
        columns
    }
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
        let mut fitted_columns = describe_fitted_columns(model, &self.dataset, &self.table)?;
        // A subject's rows count as one, which is right for a column that is constant within it and cautious for others.
        let inflation =
            self.solver.family().spec.unit.subject.as_ref().map_or(1.0, |subject| subject.mean_rows.sqrt());
        let estimates =
            columns.iter_mut().chain(&mut fitted_columns).flat_map(|column| &mut column.estimates);
        estimates.flatten().flatten().for_each(|estimate| estimate.standard_error *= inflation);
        Some(Description {
            classification: assignment.measure_quality(),
            columns,
            fitted_columns,
            is_corrected: describer.weights.is_corrected,
        })
    }

    /// The columns that play no part in the fit. That of the true classes is one of them.
    #[doc(hidden)]
    pub fn list_unfitted_columns(&self) -> Vec<UnfittedColumn> {
        let (selection, spec) = (&self.settings.selection, &self.solver.family().spec);
        let observations = spec.groups.iter().map(|group| &group.layout.observation);
        let companions = observations.flat_map(|observation| [&observation.event, &observation.upper]);
        let find_name = |name: &String| Some(self.table.column(self.table.split_event(name).0).ok()?.name);
        let bundled_weights = self.table.sample.and_then(|sample| sample.weights).map(str::to_owned);

        let names = companions.chain([&selection.weights, &selection.labels, &bundled_weights]).flatten();
        let mut used_names = self.dataset.list_columns();
        let conditions = spec.get_predictors().into_iter().chain(&spec.covariates);
        used_names.extend(conditions.flat_map(Predictors::list_names));
        used_names.extend(names.filter_map(find_name));
        self.table.list_unfitted_columns(&used_names)
    }
}

struct ColumnDescriber<'a> {
    dataset: &'a Dataset,
    assignment: &'a ModalAssignment,
    weights: BchWeights,
    class_count: usize,
}

impl<'a> ColumnDescriber<'a> {
    fn new(dataset: &'a Dataset, assignment: &'a ModalAssignment) -> Self {
        Self {
            dataset,
            assignment,
            weights: BchWeights::new(assignment),
            class_count: assignment.responsibility_sums.len(),
        }
    }

    fn describe_numbers(&self, column: &NumberColumn) -> ColumnDescription {
        // Sums around one of the values keep their precision in a column far from zero.
        let origin = column.values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let (mut sums, mut low, mut high) = (vec![ClassSums::default(); self.class_count], 0f64, 0f64);
        for &(row, class) in self.assignment.rows.iter().filter(|&&(row, _)| !column.values[row].is_nan()) {
            let value = column.values[row] - origin;
            sums[class].add_value(value, list_row_weights(self.dataset, row, 1.0));
            (low, high) = (low.min(value), high.max(value));
        }
        let mut estimates = self.weights.estimate_means(&sums);
        // The correction has negative weights, so it can overshoot the range of the values.
        estimates.iter_mut().flatten().for_each(|estimate| estimate.value = estimate.value.clamp(low, high));
        ColumnDescription::from_numbers(&column.name, origin, [&sums; 2], estimates)
    }

    fn describe_categories(&self, column: &CategoryColumn) -> ColumnDescription {
        let mut counts = vec![vec![ClassSums::default(); column.levels.len()]; self.class_count];
        for &(row, class) in &self.assignment.rows {
            if let Some(level) = counts[class].get_mut(column.codes[row] as usize) {
                level.add_value(0.0, list_row_weights(self.dataset, row, 1.0));
            }
        }
        let sums = convert_level_counts(&counts);
        let estimates = sums.iter().map(|level| self.weights.estimate_means(level)).collect();
        ColumnDescription::from_categories(&column.name, &column.levels, &sums, estimates)
    }
}
