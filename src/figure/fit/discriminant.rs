//! Fisher's linear discriminants of a fitted mixture: the plane on which its means are farthest apart.

use nalgebra::{DMatrix, DVector};

use super::projection::{MAX_PROJECTED_COLUMNS, Projection, list_eigenvectors, measure_columns};
use super::sample::RowSample;
use crate::mixture::Model;
use crate::numeric::Moments;

/// Added to the standardised covariance within components, which collinear columns make singular.
const RIDGE: f64 = 1e-6;
/// The weight of the variance within components beside that between them. It only decides among directions on
/// which the means do not differ, as the second direction of two components.
const TIE_WEIGHT: f64 = 1e-7;

/// The first two discriminants, or `None` with under three columns or with means that coincide.
pub fn find_discriminants(sample: &RowSample, model: &Model) -> Option<[Projection; 2]> {
    let mut entries = model.list_distinguishing_entries(MAX_PROJECTED_COLUMNS);
    entries.retain(|&entry| entry < sample.column_count);
    let mut columns = measure_columns(sample, entries);
    columns.retain(|column| column.deviation > 0.0);
    let (components, size) = (model.list_moments(), columns.len());
    if size < 3 {
        return None;
    }
    let total_weight: f64 = components.iter().map(|component| component.weight).sum();
    let average = |compute: &dyn Fn(&Moments) -> DMatrix<f64>| -> DMatrix<f64> {
        components.iter().map(|component| compute(component) * (component.weight / total_weight)).sum()
    };
    let get_mean =
        |own: &Moments| DMatrix::from_fn(size, 1, |i, _| own.mean[columns[i].entry] / columns[i].deviation);
    let center = average(&get_mean);
    let between = average(&|own| (get_mean(own) - &center) * (get_mean(own) - &center).transpose());
    let within = average(&|own| {
        DMatrix::from_fn(size, size, |i, j| {
            own.covariance.get(columns[i].entry, columns[j].entry)
                / (columns[i].deviation * columns[j].deviation)
        })
    }) + RIDGE * DMatrix::identity(size, size);
    if !(between.sum() + within.sum()).is_finite() {
        return None;
    }

    // With within = L Lᵀ, the discriminants are L⁻ᵀ times the eigenvectors of L⁻¹ between L⁻ᵀ.
    let lower = within.cholesky()?.unpack();
    let inverse = lower.solve_lower_triangular(&DMatrix::identity(size, size))?;
    let (separation, spread) = (&inverse * between * inverse.transpose(), lower.transpose() * &lower);
    let total_separation = Some(separation.trace()).filter(|&total| total > 1e-9)?;
    let eigenvectors =
        list_eigenvectors(separation / total_separation + TIE_WEIGHT / spread.trace() * spread);
    let create_direction = |rank: usize| {
        let (fraction, vector): &(f64, DVector<f64>) = &eigenvectors[rank];
        let name = match 100.0 * fraction {
            ..1e-3 => "residual PC".to_owned(),
            percent => format!("discriminant {} ({percent:.0}%)", rank + 1),
        };
        Projection::from_loadings(name, sample, &columns, &(inverse.transpose() * vector), &(&lower * vector))
    };
    Some([0, 1].map(create_direction))
}
