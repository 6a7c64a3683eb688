//! Features of columns that say how the values were recorded, and nothing about groups. Left in, each would be
//! fitted by components of its own.

mod point_masses;
mod redundancy;

pub use point_masses::{
    PointMassTreatment, classify_point_masses, join_point_masses, parse_point_masses, split_point_masses,
};
pub use redundancy::find_redundant_columns;

/// Artefacts are detected in at most this many rows.
const SAMPLED_ROWS: usize = 8192;

/// The distinct values in ascending order, each with its total weight.
fn count_values(cells: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let mut cells: Vec<(f64, f64)> =
        cells.filter(|&(value, weight)| !value.is_nan() && weight > 0.0).collect();
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    cells
        .chunk_by(|a, b| a.0 == b.0)
        .map(|tied| (tied[0].0 + 0.0, tied.iter().map(|cell| cell.1).sum()))
        .collect()
}

/// The smallest difference between ascending values, which is their resolution if they are rounded.
fn find_min_step(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().zip(values.skip(1)).map(|(low, high)| high - low).fold(f64::INFINITY, f64::min)
}
