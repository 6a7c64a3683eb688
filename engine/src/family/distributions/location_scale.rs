//! The normal, lognormal and Student-t distributions of one column, for censored or truncated values.
//! They write the model-file keys of the multivariate families, so that either can read the other's.

use std::f64::consts::TAU;

use rand::RngExt;
use serde_json::json;
use statrs::function::gamma::{digamma, ln_gamma};

use super::POSITIVE;
use crate::family::keys::{Keys, read_diagonal, read_key, read_numbers, write_matrix};
use crate::family::layout::Scale;
use crate::family::univariate::{Description, Distribution, Notation, Theta, Transformed};
use crate::numeric::simd::take_logarithms;
use crate::numeric::tails::{LogTails, complete_log_tails, compute_log_beta_tails, compute_log_normal_tails};
use crate::numeric::{Coordinates, CovarianceMatrix, SeededRng};

/// The degrees of freedom of a Student-t component. At the upper end it is Gaussian to any eye.
pub const DEGREES_OF_FREEDOM: [f64; 2] = [1.0, 200.0];

/// Heavy enough that outliers do not drag a start, and light enough to reach the upper end in two steps.
pub const INITIAL_DEGREES_OF_FREEDOM: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub enum LocationScale {
    Normal,
    Lognormal,
    Student { fixed_df: Option<f64> },
}

/// What turns the Gaussian's −½ ln|2πΣ| into the constant of a t density in `dimension` columns.
pub fn compute_student_constant(df: f64, dimension: f64) -> f64 {
    ln_gamma(df.midpoint(dimension)) - ln_gamma(df / 2.0) - dimension / 2.0 * (df / 2.0).ln()
}

/// The first two derivatives in ν of [`compute_student_constant`].
pub fn differentiate_constant(df: f64, dimension: f64) -> [f64; 2] {
    let compute_slope =
        |df: f64| 0.5 * (digamma(df.midpoint(dimension)) - digamma(df / 2.0) - dimension / df);
    [compute_slope(df), (compute_slope(1.001 * df) - compute_slope(0.999 * df)) / (0.002 * df)]
}

/// A draw of 1 / √(the latent precision), by which a t variable is wider than a Gaussian one.
pub fn sample_student_factor(df: f64, rng: &mut SeededRng) -> f64 {
    rand_distr::ChiSquared::new(df)
        .map_or(1.0, |chi_squared| (df / rng.sample::<f64, _>(chi_squared).max(1e-100)).sqrt())
}

impl LocationScale {
    fn get_matrix_key(self) -> &'static str {
        if self.is_student() { "scale" } else { "covariance" }
    }

    fn is_student(self) -> bool {
        matches!(self, Self::Student { .. })
    }
}

impl Distribution for LocationScale {
    fn describe(&self) -> Description {
        const PARAMETERS: &[(&str, [f64; 2])] =
            &[("mean", [-1e140, 1e140]), ("variance", [1e-300, 1e290]), ("df", DEGREES_OF_FREEDOM)];
        let is_logarithmic = *self == Self::Lognormal;
        Description {
            parameters: &PARAMETERS[..2 + usize::from(self.is_student())],
            free_count: 2 + usize::from(*self == Self::Student { fixed_df: None }),
            scale: if is_logarithmic { Scale::Logarithmic } else { Scale::Linear },
            support: if is_logarithmic {
                (POSITIVE, "positive values")
            } else {
                ([-1e140, 1e140], "values under 1e140 in size")
            },
            is_linear: false,
            has_covariance_type: true,
            heading: match self {
                Self::Normal => "mean ± standard deviation",
                Self::Lognormal => "median ×/ geometric standard deviation",
                Self::Student { .. } => "location ± scale",
            },
        }
    }

    fn get_notation(&self) -> Notation {
        Notation {
            density: "p(y | μₖ, σ²ₖ)",
            symbols: if self.is_student() {
                &[("μₖ", "location"), ("s²ₖ", "squared scale"), ("νₖ", "degrees of freedom")]
            } else {
                &[("μₖ", "mean"), ("σ²ₖ", "variance")]
            },
            has_weighted_mean: false,
        }
    }

    fn transform_values(&self, positions: &mut [f64], _: &mut [f64], shared: &mut [f64]) {
        if *self == Self::Lognormal {
            take_logarithms(positions, f64::MIN_POSITIVE);
            shared.iter_mut().zip(positions).for_each(|(shared, log_x)| *shared = -*log_x);
        }
    }

    #[inline(always)]
    fn write_log_densities(&self, [mean, variance, df]: Theta, [positions, _]: Transformed, out: &mut [f64]) {
        let (mut constant, mut slope, precision) = (-0.5 * (TAU * variance).ln(), -0.5, variance.recip());
        out.iter_mut().zip(positions).for_each(|(out, x)| *out = (x - mean) * (x - mean) * precision);
        if self.is_student() {
            out.iter_mut().for_each(|square| *square = 1.0 + *square / df);
            take_logarithms(out, 1.0);
            (constant, slope) = (constant + compute_student_constant(df, 1.0), -df.midpoint(1.0));
        }
        out.iter_mut().for_each(|out| *out = constant + slope * *out);
    }

    fn compute_log_tails(&self, [mean, variance, df]: Theta, value: f64) -> LogTails {
        let z = (self.describe().scale.to_position(value) - mean) / variance.sqrt();
        let log_both_tails = if self.is_student() {
            compute_log_beta_tails([df / 2.0, 0.5], [df / (df + z * z), (1.0 + df / (z * z)).recip()])[0]
        } else {
            compute_log_normal_tails(z)
        };
        complete_log_tails(log_both_tails - std::f64::consts::LN_2, z < 0.0)
    }

    fn to_coordinates(&self, [mean, variance, df]: Theta) -> (Coordinates, Coordinates) {
        (
            [mean, variance.ln() / 2.0, if self.is_student() { df.ln() } else { 0.0 }],
            [variance.sqrt(), 1.0, 1.0],
        )
    }

    fn to_theta(&self, [mean, log_deviation, log_df]: Coordinates) -> Theta {
        let df = if let Self::Student { fixed_df } = self { fixed_df.unwrap_or(log_df.exp()) } else { 0.0 };
        [mean, (2.0 * log_deviation).exp(), df]
    }

    fn compute_moments(&self, [mean, variance, _]: Theta) -> (f64, f64) {
        (mean, variance)
    }

    fn match_moments(&self, [.., df]: Theta, mean: f64, variance: f64) -> Theta {
        let df = if df.is_nan() { INITIAL_DEGREES_OF_FREEDOM } else { df };
        [mean, variance, if let Self::Student { fixed_df } = self { fixed_df.unwrap_or(df) } else { 0.0 }]
    }

    fn sample_value(&self, [mean, variance, df]: Theta, rng: &mut SeededRng) -> f64 {
        let factor = if self.is_student() { sample_student_factor(df, rng) } else { 1.0 };
        self.describe()
            .scale
            .to_data_units(mean + factor * variance.sqrt() * rng.sample::<f64, _>(rand_distr::StandardNormal))
    }

    fn compute_mean(&self, [mean, variance, _]: Theta) -> f64 {
        if *self == Self::Lognormal { (mean + variance / 2.0).exp() } else { mean }
    }

    fn write_keys(&self, columns: &[Theta]) -> Keys {
        let (means, variances): (Vec<f64>, Vec<f64>) =
            columns.iter().map(|theta| (theta[0], theta[1])).unzip();
        let mut keys = Keys::from_iter([
            ("mean".to_owned(), json!(means)),
            write_matrix(self.get_matrix_key(), &CovarianceMatrix::Diagonal(variances), true),
        ]);
        keys.extend(self.is_student().then(|| ("df".to_owned(), json!(columns[0][2]))));
        keys
    }

    fn read_keys(&self, keys: &Keys, column_count: usize) -> Result<Vec<Theta>, String> {
        let (key, expected) = (self.get_matrix_key(), format!("a diagonal matrix of {column_count} rows"));
        let means = read_numbers(keys, "mean", column_count)?;
        if let Some(variances) = read_diagonal(keys, key, column_count)?.filter(|_| !self.is_student()) {
            return Ok(means
                .into_iter()
                .zip(variances)
                .map(|(mean, variance)| [mean, variance, 0.0])
                .collect());
        }
        let matrix: Vec<Vec<f64>> = read_key(keys, key, &expected)?;
        let is_diagonal_row = |(i, row): (usize, &Vec<f64>)| {
            row.len() == column_count && row.iter().enumerate().all(|(j, &entry)| i == j || entry == 0.0)
        };
        // One latent scale serves all the columns of a t component, so they are never independent.
        if matrix.len() != column_count
            || !matrix.iter().enumerate().all(is_diagonal_row)
            || (self.is_student() && column_count > 1)
        {
            return Err(format!("needs independent columns, with {expected} in its {key}"));
        }
        let df = if self.is_student() { read_key(keys, "df", "a number")? } else { 0.0 };
        Ok(means.into_iter().enumerate().map(|(j, mean)| [mean, matrix[j][j], df]).collect())
    }
}
