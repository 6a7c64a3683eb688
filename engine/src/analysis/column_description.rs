//! One column in each class of rows: its means or proportions, and how strongly it is associated with the classes.

use super::bch::{ClassSums, Estimate, PowerSums};

/// One column in each cluster and then the noise. Its missing cells are left out.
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
    /// For a column of numbers, the standard deviation of the rows in each; NaN where there are none.
    pub deviations: Vec<f64>,
    /// The weight of the rows that have a value in each.
    pub counts: Vec<f64>,
    /// Whether the model describes the column.
    pub is_fitted: bool,
}

/// The sums of one variable in each class.
pub type VariableSums = Vec<ClassSums>;

impl ColumnDescription {
    /// A column of numbers less `origin`. `assigned` has the sums by likeliest class, and `weighted` those that
    /// give the standard deviations.
    pub(super) fn from_numbers(
        name: &str,
        origin: f64,
        [assigned, weighted]: [&[ClassSums]; 2],
        mut estimates: Vec<Option<Estimate>>,
    ) -> Self {
        estimates.iter_mut().flatten().for_each(|estimate| estimate.value += origin);
        Self {
            name: name.to_owned(),
            association: compute_correlation_ratio(&[assigned]),
            levels: Vec::new(),
            estimates: vec![estimates],
            deviations: weighted.iter().map(|sums| sums.values.compute_deviation()).collect(),
            counts: weighted.iter().map(|sums| sums.values.weight).collect(),
            is_fitted: false,
        }
    }

    /// A column of categories, with the sums of each level's indicator by likeliest class.
    pub(super) fn from_categories(
        name: &str,
        levels: &[String],
        assigned: &[VariableSums],
        mut estimates: Vec<Vec<Option<Estimate>>>,
    ) -> Self {
        // A correction has negative weights, so it can take a proportion below 0, and with it the others above 1.
        for class in 0..assigned[0].len() {
            let total: f64 = estimates
                .iter()
                .filter_map(|level| level[class])
                .map(|estimate| estimate.value.max(0.0))
                .sum();
            let proportions = estimates.iter_mut().filter_map(|level| level[class].as_mut());
            proportions.for_each(|estimate| estimate.value = estimate.value.max(0.0) / total);
        }
        Self {
            name: name.to_owned(),
            association: compute_cramers_v(assigned),
            levels: levels.to_vec(),
            estimates,
            deviations: Vec::new(),
            counts: assigned[0].iter().map(|sums| sums.values.weight).collect(),
            is_fitted: false,
        }
    }
}

/// The sums of each level's indicator in each class, from `counts[class][level]`, whose weights are the level's alone.
pub fn convert_level_counts(counts: &[Vec<ClassSums>]) -> Vec<VariableSums> {
    let totals: Vec<ClassSums> = counts
        .iter()
        .map(|levels| {
            levels.iter().fold(ClassSums::default(), |mut total, level| {
                total.merge(level);
                total
            })
        })
        .collect();
    let to_indicator = |level: PowerSums, total: PowerSums| PowerSums {
        weight: total.weight,
        sum: level.weight,
        squares: level.weight,
    };
    let convert_level = |level: usize| {
        let classes = counts.iter().zip(&totals);
        classes
            .map(|(levels, total)| ClassSums {
                values: to_indicator(levels[level].values, total.values),
                errors: to_indicator(levels[level].errors, total.errors),
            })
            .collect()
    };
    (0..counts[0].len()).map(convert_level).collect()
}

/// The square root of the fraction of the variance of some coordinates that the classes explain beyond chance.
pub fn compute_correlation_ratio(coordinates: &[&[ClassSums]]) -> f64 {
    let variations: Vec<Variation> = coordinates.iter().map(|sums| Variation::from_sums(sums)).collect();
    let (between, total) = variations.iter().fold((0.0, 0.0), |(between, total), variation| {
        (between + variation.between, total + variation.total)
    });
    let explained: f64 = between / total - variations[0].degrees_of_freedom / variations[0].weight;
    explained.max(0.0).sqrt().min(1.0)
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
        let occupied = || sums.iter().map(|class| class.values).filter(|sums| sums.weight > 0.0);
        let (weight, sum): (f64, f64) =
            (occupied().map(|sums| sums.weight).sum(), occupied().map(|sums| sums.sum).sum());
        let offset = sum * sum / weight;
        Self {
            weight,
            sum,
            between: occupied().map(|sums| sums.sum * sums.sum / sums.weight).sum::<f64>() - offset,
            total: occupied().map(|sums| sums.squares).sum::<f64>() - offset,
            degrees_of_freedom: occupied().count() as f64 - 1.0,
        }
    }
}

/// With the bias correction of Bergsma (2013) in its numerator. `sums` has the indicator of each level.
fn compute_cramers_v(sums: &[Vec<ClassSums>]) -> f64 {
    let levels: Vec<Variation> =
        sums.iter().map(|level| Variation::from_sums(level)).filter(|level| level.sum > 0.0).collect();
    let [first, _, ..] = &levels[..] else { return 0.0 };
    let (level_freedom, class_freedom) = (levels.len() as f64 - 1.0, first.degrees_of_freedom);
    let phi_squared: f64 = levels.iter().map(|level| level.between / level.sum).sum();
    let excess = phi_squared - level_freedom * class_freedom / first.weight;
    (excess.max(0.0) / level_freedom.min(class_freedom).max(1.0)).sqrt().min(1.0)
}
