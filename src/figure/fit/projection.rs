//! A direction through the columns to plot along: one column, a principal component or a discriminant.

use nalgebra::{DMatrix, DVector};

use super::sample::RowSample;
use crate::figure::{Axis, Point};
use crate::numeric::Moments;

/// Projections are of this many columns at most, since they take cubic time.
pub const MAX_PROJECTED_COLUMNS: usize = 128;

/// One column's part in a direction.
#[derive(Debug, Clone, PartialEq)]
struct Term {
    column: usize,
    centre: f64,
    /// What a unit of the column adds to the coordinate.
    loading: f64,
    /// How far the column moves when the coordinate moves by one.
    stride: f64,
}

/// A linear function of the columns, with an axis that spans the data.
#[derive(Debug, Clone, PartialEq)]
pub struct Projection {
    pub axis: Axis,
    terms: Vec<Term>,
}

impl RowSample {
    pub fn project_points(&self, [x, y]: &[Projection; 2]) -> impl Iterator<Item = Point> {
        self.list_points().map(|point| [x.of(point), y.of(point)])
    }
}

impl Projection {
    pub fn column(column: usize, axis: Axis) -> Self {
        Self { axis, terms: vec![Term { column, centre: 0.0, loading: 1.0, stride: 1.0 }] }
    }

    /// The direction with these `loadings` and `strides` on the standardised `columns`.
    pub(super) fn from_loadings(
        name: String,
        sample: &RowSample,
        columns: &[ColumnScale],
        loadings: &DVector<f64>,
        strides: &DVector<f64>,
    ) -> Self {
        let sign = loadings.sum().signum();
        let create_term = |(index, &ColumnScale { entry, mean, deviation }): (usize, &ColumnScale)| {
            let (loading, stride) = (sign * loadings[index] / deviation, sign * strides[index] * deviation);
            (deviation > 0.0).then_some(Term { column: entry, centre: mean, loading, stride })
        };
        let terms = columns.iter().enumerate().filter_map(create_term).collect();
        let projection = Self { axis: Axis::hidden(0.0, 1.0), terms };
        let axis = Axis::from_values(name, sample.list_points().map(|point| projection.of(point)));
        Self { axis: axis.with_padding(0.06), ..projection }
    }

    /// The first two principal components of the standardised columns, if there are three columns or more.
    pub(super) fn find_principal(sample: &RowSample) -> Option<[Self; 2]> {
        let columns = measure_columns(sample, 0..sample.column_count.min(MAX_PROJECTED_COLUMNS));
        let points: Vec<&[f64]> = sample.list_points().collect();
        if columns.len() < 3 || points.is_empty() {
            return None;
        }
        let standardized = DMatrix::from_fn(points.len(), columns.len(), |row, column| {
            let ColumnScale { entry, mean, deviation } = columns[column];
            Some((points[row][entry] - mean) / deviation).filter(|z| z.is_finite()).unwrap_or(0.0)
        });
        let scatter = standardized.transpose() * &standardized;
        let total = scatter.trace().max(f64::MIN_POSITIVE);
        let eigenvectors = list_eigenvectors(scatter);
        Some([0, 1].map(|rank| {
            let (variance, vector) = &eigenvectors[rank];
            let name = format!("PC{} ({:.0}%)", rank + 1, 100.0 * variance / total);
            Self::from_loadings(name, sample, &columns, vector, vector)
        }))
    }

    /// A point's coordinate. A missing cell counts as the column's mean, unless it is the only one.
    pub fn of(&self, point: &[f64]) -> f64 {
        let parts = self.terms.iter().map(|term| term.loading * (point[term.column] - term.centre));
        parts.filter(|part| self.terms.len() == 1 || !part.is_nan()).sum()
    }

    /// Moves a point along this direction until it has this coordinate.
    pub fn set_coordinate(&self, point: &mut [f64], coordinate: f64) {
        let distance = coordinate - self.of(point);
        self.terms.iter().for_each(|term| point[term.column] += distance * term.stride);
    }

    /// The coordinate as Σ loading × entry + intercept: pairs of an entry and its loading, and the intercept.
    pub fn to_linear_form(&self) -> (Vec<(usize, f64)>, f64) {
        let intercept = self.terms.iter().fold(0.0, |sum, term| sum - term.loading * term.centre);
        (self.terms.iter().map(|term| (term.column, term.loading)).collect(), intercept)
    }

    /// The covariance of two coordinates within a component.
    pub fn covariance(&self, other: &Self, component: &Moments) -> f64 {
        component.covariance.compute_bilinear_form(&self.to_linear_form().0, &other.to_linear_form().0)
    }
}

/// What standardises one column.
#[derive(Clone, Copy)]
pub struct ColumnScale {
    pub entry: usize,
    pub mean: f64,
    pub deviation: f64,
}

pub fn measure_columns(sample: &RowSample, entries: impl IntoIterator<Item = usize>) -> Vec<ColumnScale> {
    let measure = |entry: usize| {
        let observed = sample.list_points().map(|point| point[entry]).filter(|value| !value.is_nan());
        let count = observed.clone().count() as f64;
        let mean = observed.clone().sum::<f64>() / count;
        let deviation = (observed.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        ColumnScale { entry, mean, deviation }
    };
    entries.into_iter().map(measure).collect()
}

/// The eigenvalues of a symmetric matrix from the largest, each with its eigenvector.
pub fn list_eigenvectors(matrix: DMatrix<f64>) -> Vec<(f64, DVector<f64>)> {
    let eigen = matrix.symmetric_eigen();
    let vectors = eigen.eigenvectors.column_iter().map(|vector| vector.into_owned());
    let mut pairs: Vec<_> = eigen.eigenvalues.iter().copied().zip(vectors).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs
}
