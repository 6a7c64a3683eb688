//! The fitted columns in each cluster, from the rows and their responsibilities. Unlike the model's parameters, these
//! include point masses, and owe nothing to a covariance type or to the shape of a family.

use std::f64::consts::TAU;

use super::bch::{ClassSums, Estimate};
use super::column_description::{
    ColumnDescription, VariableSums, compute_correlation_ratio, convert_level_counts,
};
use crate::data::{Dataset, Features, Table};
use crate::family::{FamilyKind, Scale};
use crate::mixture::{Model, select_features};
use crate::numeric::{Moments, sample_evenly};

/// A larger table is represented by evenly spaced rows with about this many cells.
const MAX_DESCRIBED_CELLS: usize = 10_000_000;
/// Smaller responsibilities change no printed digit.
const MIN_RESPONSIBILITY: f64 = 1e-10;

/// The weight of a row with `responsibility` in a mean, and in the variance of that mean.
pub fn list_row_weights(dataset: &Dataset, row: usize, responsibility: f64) -> [f64; 2] {
    let weight = dataset.get_weight(row) * responsibility;
    [weight, weight * if dataset.has_sampling_weights { weight } else { responsibility }]
}

/// How the cells of a column become variables with sums.
enum Encoding {
    /// The value less an origin near it, which keeps the precision of a column far from zero.
    Linear { origin: f64 },
    /// The cosine and the sine.
    Circular { period: f64 },
    /// A count for each level.
    Levels(Vec<String>),
}

struct FittedColumn {
    name: String,
    group: usize,
    index: usize,
    encoding: Encoding,
}

/// For each class, the indices of its rows in a chunk, with their [`list_row_weights`].
type Members = Vec<Vec<(usize, [f64; 2])>>;

/// Indexed by class and then by variable.
type ColumnSums = Vec<Vec<ClassSums>>;

/// `None` if `model` cannot score the rows. Documents have no columns to describe.
pub fn describe_fitted_columns(
    model: &Model,
    dataset: &Dataset,
    table: &Table,
) -> Option<Vec<ColumnDescription>> {
    let (columns, spec) = (list_columns(model, dataset, table), &model.product.spec);
    let row_count = MAX_DESCRIBED_CELLS.checked_div(columns.len()).unwrap_or(0);
    let rows = sample_evenly(dataset.rows(), row_count).filter(|&row| dataset.is_fitted(row));
    let rows: Vec<u32> = rows.map(|row| row as u32).collect();
    let chunks = model.map_chunks(rows.len(), |range| {
        let rows = &rows[range];
        let scores = model.score_clusters(&dataset.groups, rows.iter().map(|&row| row as usize)).ok()?;
        let [mut assigned, mut weighted]: [Members; 2] =
            [(); 2].map(|()| vec![Vec::new(); model.count_classes()]);
        for (index, &row) in rows.iter().enumerate() {
            assigned[scores.component(index)].push((index, list_row_weights(dataset, row as usize, 1.0)));
            for (members, &responsibility) in weighted.iter_mut().zip(scores.responsibilities(index)) {
                if responsibility > MIN_RESPONSIBILITY {
                    members.push((index, list_row_weights(dataset, row as usize, responsibility)));
                }
            }
        }
        let mut groups: Vec<Features> =
            dataset.groups.iter().map(|group| select_features(group, rows)).collect();
        spec.remove_indicators(&mut groups);
        let sum_column = |column: &FittedColumn| {
            [&assigned, &weighted].map(|members| column.sum_members(&groups[column.group], members))
        };
        Some(columns.iter().map(sum_column).collect::<Vec<[ColumnSums; 2]>>())
    });
    let mut totals: Vec<[ColumnSums; 2]> = Vec::new();
    for chunk in chunks {
        let earlier = std::mem::replace(&mut totals, chunk?);
        let sums = totals.iter_mut().flatten().flatten().flatten();
        sums.zip(earlier.iter().flatten().flatten().flatten()).for_each(|(sum, earlier)| sum.merge(earlier));
    }
    let describe_column = |(column, sums): (&FittedColumn, [ColumnSums; 2])| {
        let mut description = column.describe(sums);
        if dataset.groups[column.group]
            .number_columns()
            .get(column.index)
            .is_some_and(|column| column.bounds.is_some())
        {
            use_model_moments(
                &mut description,
                model,
                model.product.groups[column.group].entries.start + column.index,
            );
        }
        description
    };
    Some(columns.iter().zip(totals).map(describe_column).collect())
}

/// The limit of a censored value is not the value, so only the model can give the mean of such a column.
fn use_model_moments(description: &mut ColumnDescription, model: &Model, entry: usize) {
    let mut clusters =
        vec![Moments::from_variances(vec![0.0], vec![0.0]).with_weight(0.0); model.count_classes()];
    for (component, moments) in model.list_moments().iter().enumerate() {
        let (mut mean, mut variance) = (moments.mean[entry], moments.covariance.get(entry, entry));
        if model.product.get_scale(entry) == Scale::Logarithmic {
            mean = (mean + variance / 2.0).exp();
            variance = mean * mean * variance.exp_m1();
        }
        clusters[model.find_cluster(component)]
            .merge(&Moments::from_variances(vec![mean], vec![variance]).with_weight(moments.weight));
    }
    let create_estimate = |moments: &Moments| {
        (moments.weight > 0.0 && moments.deviation(0).is_finite())
            .then(|| Estimate { value: moments.mean[0], standard_error: f64::NAN })
    };
    description.estimates = vec![clusters.iter().map(create_estimate).collect()];
    description.deviations = clusters.iter().map(|moments| moments.deviation(0)).collect();
}

fn list_columns(model: &Model, dataset: &Dataset, table: &Table) -> Vec<FittedColumn> {
    let mut columns = Vec::new();
    for (group, (spec, features)) in model.product.spec.list_column_groups().zip(&dataset.groups).enumerate()
    {
        let names = spec.layout.schema.columns();
        // The terms of a regression's predictors come before its response.
        let first = if spec.layout.predictors.is_some() { names.len() - 1 } else { 0 };
        for (index, name) in names.iter().enumerate().skip(first) {
            let encoding = match (features, spec.layout.period) {
                (Features::Documents(_), _) => continue,
                (Features::Categories(columns), _) => Encoding::Levels(columns[index].levels.clone()),
                (_, Some(period)) => Encoding::Circular { period },
                _ if spec.family == FamilyKind::Bernoulli => {
                    let is_text = table.column(name).is_ok_and(|column| column.numbers().is_none());
                    Encoding::Levels(
                        if is_text { ["no", "yes"] } else { ["0", "1"] }.map(str::to_owned).into(),
                    )
                }
                (Features::Numbers(columns), _) => Encoding::Linear {
                    origin: columns[index]
                        .values
                        .iter()
                        .copied()
                        .find(|value| !value.is_nan())
                        .unwrap_or(0.0),
                },
            };
            columns.push(FittedColumn { name: name.clone(), group, index, encoding });
        }
    }
    columns
}

impl FittedColumn {
    fn sum_members(&self, features: &Features, members: &Members) -> ColumnSums {
        let get_value = |row: usize| match features {
            Features::Categories(columns) => f64::from(columns[self.index].codes[row]),
            _ => features.number_columns()[self.index].values[row],
        };
        let sum_class = |members: &Vec<(usize, [f64; 2])>| {
            let cells = members
                .iter()
                .map(|&(row, weights)| (get_value(row), weights))
                .filter(|cell| !cell.0.is_nan());
            match &self.encoding {
                Encoding::Linear { origin } => {
                    let mut sums = ClassSums::default();
                    cells.for_each(|(value, weights)| sums.add_value(value - origin, weights));
                    vec![sums]
                }
                Encoding::Circular { period } => {
                    let mut sums = vec![ClassSums::default(); 2];
                    for (value, weights) in cells {
                        let (sine, cosine) = (value * TAU / period).sin_cos();
                        sums[0].add_value(cosine, weights);
                        sums[1].add_value(sine, weights);
                    }
                    sums
                }
                Encoding::Levels(levels) => {
                    let mut sums = vec![ClassSums::default(); levels.len()];
                    for (code, weights) in cells.filter(|cell| cell.0 < levels.len() as f64) {
                        sums[code as usize].add_value(0.0, weights);
                    }
                    sums
                }
            }
        };
        members.iter().map(sum_class).collect()
    }

    fn describe(&self, [assigned, weighted]: [ColumnSums; 2]) -> ColumnDescription {
        let get_variable = |sums: &ColumnSums, variable: usize| -> VariableSums {
            sums.iter().map(|class| class[variable]).collect()
        };
        let estimate_means = |sums: &VariableSums| sums.iter().map(ClassSums::estimate_mean).collect();
        let describe_numbers = |origin: f64| {
            let [assigned, weighted] = [&assigned, &weighted].map(|sums| get_variable(sums, 0));
            ColumnDescription::from_numbers(
                &self.name,
                origin,
                [&assigned, &weighted],
                estimate_means(&weighted),
            )
        };
        let description = match &self.encoding {
            Encoding::Linear { origin } => describe_numbers(*origin),
            Encoding::Levels(levels) => {
                let estimates = convert_level_counts(&weighted).iter().map(estimate_means).collect();
                ColumnDescription::from_categories(
                    &self.name,
                    levels,
                    &convert_level_counts(&assigned),
                    estimates,
                )
            }
            Encoding::Circular { period } => {
                let (estimates, deviations) =
                    weighted.iter().map(|sums| estimate_direction(sums, *period)).unzip();
                let association =
                    compute_correlation_ratio(&[&get_variable(&assigned, 0), &get_variable(&assigned, 1)]);
                ColumnDescription {
                    association,
                    estimates: vec![estimates],
                    deviations,
                    ..describe_numbers(0.0)
                }
            }
        };
        ColumnDescription { is_fitted: true, ..description }
    }
}

/// The mean direction and the circular standard deviation, from the sums of the cosines and of the sines.
fn estimate_direction(sums: &[ClassSums], period: f64) -> (Option<Estimate>, f64) {
    let Some((cosine, sine)) = sums[0].estimate_mean().zip(sums[1].estimate_mean()) else {
        return (None, f64::NAN);
    };
    let (length, unit) = (cosine.value.hypot(sine.value).clamp(f64::EPSILON, 1.0), period / TAU);
    let value = sine.value.atan2(cosine.value).rem_euclid(TAU) * unit;
    let standard_error = cosine.standard_error.hypot(sine.standard_error) / length * unit;
    (Some(Estimate { value, standard_error }), (-2.0 * length.ln()).abs().sqrt() * unit)
}
