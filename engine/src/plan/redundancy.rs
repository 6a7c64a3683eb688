//! Columns that are functions of others. They add no information, and make every covariance singular or curved.

use nalgebra::DVector;

use super::thresholds::*;
use super::value_counts::ValueCounts;
use crate::data::NumberColumn;
use crate::numeric::{map_parallel, sample_evenly};

/// A column that the retained columns `sources` determine.
pub struct Redundancy {
    pub index: usize,
    pub sources: Vec<usize>,
    function: Function,
}

enum Function {
    /// The terms sum to zero, with an error whose variance is at most `tolerance`.
    Linear { terms: Vec<Term>, tolerance: f64, is_logarithmic: bool },
    /// The sampled pairs of the source and `sign` times the column, which ascend together.
    Monotone { pairs: Vec<(f64, f64)>, sign: f64 },
}

struct Term {
    index: usize,
    coefficient: f64,
    mean: f64,
    /// In the data's units.
    rounding_variance: f64,
}

/// The functions that a sample suggests and that no row contradicts, by ascending index.
pub fn find_redundant_columns(columns: &[&NumberColumn]) -> Vec<Redundancy> {
    if !(2..=MAX_REDUNDANCY_COLUMNS).contains(&columns.len()) {
        return Vec::new();
    }
    let row_count = columns[0].values.len();
    let is_complete = |&row: &usize| columns.iter().all(|column| !column.values[row].is_nan());
    let mut rows: Vec<usize> = sample_evenly(row_count, REDUNDANCY_SAMPLE_ROWS).filter(is_complete).collect();
    if rows.len() < MIN_PATTERN_LENGTH.max(2 * columns.len()) {
        return Vec::new();
    }
    let verify = |rows: &[usize]| {
        map_parallel(propose_functions(columns, rows), |proposal| {
            ((0..row_count).find(|&row| proposal.is_contradicted(columns, row)), proposal)
        })
    };
    let mut outcomes = verify(&rows);
    // A column that turns out to be needed may be the source of others, so its counterexample joins the sample.
    let sample_size = rows.len();
    rows.extend(outcomes.iter().filter_map(|outcome| outcome.0).filter(is_complete));
    if rows.len() > sample_size {
        outcomes = verify(&rows);
    }
    outcomes.sort_by_key(|outcome| outcome.1.index);
    outcomes.into_iter().filter(|outcome| outcome.0.is_none()).map(|outcome| outcome.1).collect()
}

impl Redundancy {
    /// Whether `row` has a value in the column that its sources do not give.
    fn is_contradicted(&self, columns: &[&NumberColumn], row: usize) -> bool {
        let value = columns[self.index].values[row];
        let is_explained = || match &self.function {
            Function::Linear { terms, tolerance, is_logarithmic } => {
                let (mut residual, mut rounding_variance) = (0.0, 0.0);
                for term in terms {
                    let value = columns[term.index].values[row];
                    let (position, slope) =
                        if *is_logarithmic { (value.ln(), value.recip()) } else { (value, 1.0) };
                    residual += term.coefficient * (position - term.mean);
                    rounding_variance += (term.coefficient * slope).powi(2) * term.rounding_variance;
                }
                // The rounding error of a logarithm is larger at small values than on average.
                let variance = if *is_logarithmic { tolerance.max(rounding_variance) } else { *tolerance };
                residual.is_finite() && residual * residual <= MAX_RESIDUAL_DEVIATIONS.powi(2) * variance
            }
            Function::Monotone { pairs, sign } => {
                let source = columns[self.sources[0]].values[row];
                let start = pairs.partition_point(|pair| pair.0 < source);
                let next = pairs[start..].iter().find(|pair| pair.0 > source);
                !source.is_nan()
                    && pairs[..start].last().is_none_or(|pair| pair.1 <= sign * value)
                    && next.is_none_or(|pair| sign * value <= pair.1)
            }
        };
        !value.is_nan() && !is_explained()
    }
}

fn propose_functions(columns: &[&NumberColumn], rows: &[usize]) -> Vec<Redundancy> {
    let samples: Vec<ColumnSample> = map_parallel(columns, |column| ColumnSample::new(column, rows));
    let mut proposals = Vec::new();
    // Products, ratios and powers are linear in the logarithms.
    add_linear_functions(&samples, false, &mut proposals);
    add_linear_functions(&samples, true, &mut proposals);
    let mut is_retained = vec![true; samples.len()];
    proposals.iter().for_each(|proposal| is_retained[proposal.index] = false);
    for index in (0..samples.len()).rev() {
        let mut sources =
            (0..samples.len()).filter(|&other| other != index && is_retained[index] && is_retained[other]);
        let proposal = sources.find_map(|source| {
            let function = samples[source].find_monotone_function(&samples[index])?;
            Some(Redundancy { index, sources: vec![source], function })
        });
        is_retained[index] &= proposal.is_none();
        proposals.extend(proposal);
    }
    proposals
}

struct ColumnSample {
    values: DVector<f64>,
    /// The rows by ascending value.
    order: Vec<usize>,
    counts: ValueCounts,
    rounding_variance: f64,
}

impl ColumnSample {
    fn new(column: &NumberColumn, rows: &[usize]) -> Self {
        let values = DVector::from_iterator(rows.len(), rows.iter().map(|&row| column.values[row]));
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
        let counts = ValueCounts::from_weighted(order.iter().map(|&row| (values[row], 1.0)));
        Self { values, order, rounding_variance: counts.find_resolution().powi(2) / 12.0, counts }
    }

    /// The squared median absolute deviation of the distinct values, which a code such as 8888 does not inflate.
    fn compute_robust_variance(&self, transform: impl Fn(f64) -> f64) -> f64 {
        let middle = (self.counts.0.len() - 1) / 2;
        let median = transform(self.counts.0[middle].0);
        let mut squares: Vec<f64> =
            self.counts.0.iter().map(|entry| (transform(entry.0) - median).powi(2)).collect();
        *squares.select_nth_unstable_by(middle, f64::total_cmp).1
    }

    /// The function that gives `other` from this column, if it is monotone up to rounding and `other` is no finer.
    fn find_monotone_function(&self, other: &Self) -> Option<Function> {
        let is_monotone = |&sign: &f64| {
            let mut previous_max = f64::NEG_INFINITY;
            self.order.chunk_by(|&a, &b| self.values[a] == self.values[b]).all(|tied| {
                let values = tied.iter().map(|&row| sign * other.values[row]);
                let is_ordered = values.clone().all(|value| value >= previous_max);
                previous_max = values.fold(previous_max, f64::max);
                is_ordered
            })
        };
        let is_comparable = (MIN_PATTERN_LENGTH..=self.counts.0.len()).contains(&other.counts.0.len());
        let sign = [1.0, -1.0].into_iter().filter(|_| is_comparable).find(is_monotone)?;
        // Ties leave the order free, so two sparse columns that are never both non-zero would pass as decreasing.
        let sum_squares = |rows: &[usize]| {
            let mean = rows.iter().map(|&row| other.values[row]).sum::<f64>() / rows.len() as f64;
            rows.iter().map(|&row| (other.values[row] - mean).powi(2)).sum::<f64>()
        };
        let ties = self.order.chunk_by(|&a, &b| self.values[a] == self.values[b]);
        if ties.map(sum_squares).sum::<f64>() > MAX_RESIDUAL_FRACTION * sum_squares(&self.order) {
            return None;
        }
        let mut pairs: Vec<_> =
            self.order.iter().map(|&row| (self.values[row], sign * other.values[row])).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        pairs.dedup();
        Some(Function::Monotone { pairs, sign })
    }
}

/// Regresses each column that is not yet in `proposals` on the retained ones before it, by modified Gram-Schmidt.
fn add_linear_functions(samples: &[ColumnSample], is_logarithmic: bool, proposals: &mut Vec<Redundancy>) {
    let transform = |value: f64| if is_logarithmic { value.ln() } else { value };
    // Each unit vector comes with its coefficients over the columns.
    let mut basis: Vec<(DVector<f64>, DVector<f64>)> = Vec::new();
    let [mut means, mut variances, mut roundings] = [(); 3].map(|()| vec![0.0; samples.len()]);
    for (index, sample) in samples.iter().enumerate() {
        let values = sample.values.map(transform);
        let mut residual = values.add_scalar(-values.mean());
        let variance = residual.norm_squared() / residual.len() as f64;
        // A column of two values is a linear function of any other that splits the rows in the same way.
        if sample.counts.0.len() <= 2
            || !variance.is_normal()
            || proposals.iter().any(|known| known.index == index)
        {
            continue;
        }
        let squared_slope =
            if is_logarithmic { sample.values.map(|value| value.powi(-2)).mean() } else { 1.0 };
        (means[index], variances[index]) = (values.mean(), variance);
        let column_rounding = sample.rounding_variance * squared_slope;
        let mut coefficients = DVector::from_fn(samples.len(), |other, _| f64::from(other == index));
        for (unit, unit_coefficients) in &basis {
            let projection = compute_dot_product(unit.as_slice(), residual.as_slice());
            subtract_multiple(residual.as_mut_slice(), projection, unit.as_slice());
            subtract_multiple(
                &mut coefficients.as_mut_slice()[..index],
                projection,
                unit_coefficients.as_slice(),
            );
        }
        let rounding = column_rounding
            + (0..index).map(|other| coefficients[other].powi(2) * roundings[other]).sum::<f64>();
        let tolerance = (MAX_ROUNDING_MULTIPLE * rounding)
            .min(MAX_RESIDUAL_FRACTION * variance.min(sample.compute_robust_variance(transform)))
            .max(ARITHMETIC_TOLERANCE.powi(2) * variance);
        if residual.norm_squared() > tolerance * (residual.len() - basis.len() - 1) as f64 {
            // The gaps between the few levels of a source, such as doses, are no rounding.
            roundings[index] =
                if sample.counts.0.len() >= MIN_PATTERN_LENGTH { column_rounding } else { 0.0 };
            let norm = residual.norm();
            basis.push((residual / norm, coefficients / norm));
            continue;
        }
        let sources: Vec<usize> =
            (0..index).filter(|&other| coefficients[other].powi(2) * variances[other] > tolerance).collect();
        let create_term = |&index: &usize| Term {
            index,
            coefficient: coefficients[index],
            mean: means[index],
            rounding_variance: samples[index].rounding_variance,
        };
        let terms = sources.iter().chain([&index]).map(create_term).collect();
        proposals.push(Redundancy {
            index,
            sources,
            function: Function::Linear { terms, tolerance, is_logarithmic },
        });
    }
}

/// The partial sums are independent, so that the loop is vectorised.
fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn subtract_multiple(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target -= factor * source);
}
