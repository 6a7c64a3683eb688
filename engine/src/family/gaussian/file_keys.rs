//! A Gaussian's mean and matrix in a model file.

use nalgebra::DMatrix;
use serde_json::json;

use super::parameters::GaussianParameters;
use crate::family::keys::{Keys, MAX_EXPANDED_COLUMNS, read_diagonal, read_key, read_numbers, write_matrix};
use crate::family::shape::Shape;
use crate::numeric::{CovarianceMatrix, LowRankMatrix};

impl GaussianParameters {
    /// Reads the mean of `d` columns, and any factors or else the matrix under `key`.
    pub fn read_keys(keys: &Keys, d: usize, key: &str, shape: Shape) -> Result<Self, String> {
        let mean = read_numbers(keys, "mean", d)?;
        let covariance = match (shape.get_factor_count(), read_diagonal(keys, key, d)?) {
            (Some(rank), _) if keys.contains_key("loadings") => read_factors(keys, d, rank)?,
            (_, Some(variances)) => CovarianceMatrix::Diagonal(variances),
            _ => read_matrix(keys, d, key, shape)?,
        };
        Ok(Self { mean, covariance })
    }

    pub fn write_keys(&self, key: &str, shape: Shape) -> Keys {
        let (d, covariance) = (self.mean.len(), &self.covariance);
        let factors = covariance.as_low_rank().filter(|own| Some(own.rank()) == shape.get_factor_count());
        let mut keys = Keys::from_iter([("mean".to_owned(), json!(self.mean))]);
        if factors.is_none() || d <= MAX_EXPANDED_COLUMNS {
            keys.extend([write_matrix(key, covariance, shape.is_diagonal(d) && covariance.is_diagonal())]);
        }
        if let Some(factors) = factors {
            keys.insert("loadings".to_owned(), json!(factors.list_factors().collect::<Vec<_>>()));
            keys.insert("noise_variances".to_owned(), json!(factors.noise()));
        }
        keys
    }
}

fn read_rows(keys: &Keys, key: &str, row_count: usize, d: usize) -> Result<Vec<Vec<f64>>, String> {
    let expected = format!("{row_count} rows of {d} numbers");
    let rows: Vec<Vec<f64>> = read_key(keys, key, &expected)?;
    if rows.len() != row_count || rows.iter().any(|row| row.len() != d) {
        return Err(format!("needs {expected} in its {key}"));
    }
    Ok(rows)
}

fn read_factors(keys: &Keys, d: usize, rank: usize) -> Result<CovarianceMatrix, String> {
    let (noise, loadings) =
        (read_numbers(keys, "noise_variances", d)?, read_rows(keys, "loadings", rank, d)?);
    Ok(CovarianceMatrix::LowRank(LowRankMatrix::new(&noise, &loadings.concat())))
}

fn read_matrix(keys: &Keys, d: usize, key: &str, shape: Shape) -> Result<CovarianceMatrix, String> {
    let rows = read_rows(keys, key, d, d)?;
    let list_pairs = || (0..d).flat_map(|i| (0..i).map(move |j| (i, j)));
    let is_asymmetric = |&(i, j): &(usize, usize)| {
        (rows[i][j] - rows[j][i]).abs() > 1e-6 * rows[i][i].sqrt() * rows[j][j].sqrt()
    };
    if list_pairs().any(|pair| is_asymmetric(&pair)) {
        return Err(format!("has a {key} that is not symmetric"));
    }
    let off_diagonal = list_pairs().find(|&(i, j)| rows[i][j] != 0.0);
    if let Some((i, j)) = off_diagonal.filter(|_| shape.is_diagonal(d)) {
        let (value, row, column) = (rows[i][j], i + 1, j + 1);
        return Err(format!(
            "has {value} in row {row}, column {column} of its {key}, where a {shape} covariance has 0"
        ));
    }
    let covariance = CovarianceMatrix::from_lower_triangle(DMatrix::from_fn(d, d, |i, j| rows[i][j]));
    Ok(covariance.to_storage(off_diagonal.is_none()))
}
