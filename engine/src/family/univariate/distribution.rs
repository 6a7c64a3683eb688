//! What tells one distribution of a single column from another.

use serde_json::json;

use crate::family::derivation::Equation;
use crate::family::keys::{Keys, read_numbers};
use crate::family::layout::Scale;
use crate::numeric::tails::{LogTails, compute_log_complement};
use crate::numeric::{Coordinates, SeededRng};

/// The parameters of one column, in the order of [`Description::parameters`].
pub type Theta = [f64; 3];

/// Two functions of each value, which all components share.
pub type Transformed<'a> = [&'a [f64]; 2];

#[derive(Clone, Copy)]
pub struct Description {
    /// Each parameter's name and range.
    pub parameters: &'static [(&'static str, [f64; 2])],
    /// How many of them, from the first, are estimated.
    pub free_count: usize,
    pub scale: Scale,
    /// The least and the greatest value, and the same in words.
    pub support: ([f64; 2], &'static str),
    /// Whether the log-density is linear in the transformed values.
    pub is_linear: bool,
    /// Whether a covariance type can make the components share their second coordinate.
    pub has_covariance_type: bool,
    pub heading: &'static str,
}

/// How textbooks write a distribution.
pub struct Notation {
    pub density: &'static str,
    /// Each parameter's symbol and name.
    pub symbols: &'static [(&'static str, &'static str)],
    /// Whether the M-step's mean is the weighted mean of the values.
    pub has_weighted_mean: bool,
}

/// Gives the responsibility-weighted mean of a function of the value.
pub type Average<'a> = &'a dyn Fn(&dyn Fn(f64) -> f64) -> f64;

pub trait Distribution: Send + Sync + 'static {
    fn describe(&self) -> Description;

    fn get_notation(&self) -> Notation;

    /// The likelihood equations at `theta`: each mean of the rows, then the function of the parameters that must
    /// equal it. A distribution that is only used for censored or truncated values needs none.
    fn list_equations(&self, _theta: Theta, _average: Average) -> Vec<Equation> {
        Vec::new()
    }

    /// Replaces a copy of the values in each of `first` and `second` by the transformed ones. The shared term of
    /// the log-density, which no parameter touches, goes in `shared`, which starts at zero.
    fn transform_values(&self, first: &mut [f64], second: &mut [f64], shared: &mut [f64]);

    /// The log-density of each value, less the shared term.
    fn write_log_densities(&self, theta: Theta, values: Transformed, out: &mut [f64]);

    /// The tails at a value inside the support.
    fn compute_log_tails(&self, theta: Theta, value: f64) -> LogTails;

    /// Unconstrained coordinates, of which the first depends on the mean alone, and for each the change that
    /// alters one row's distribution by about a standard deviation.
    fn to_coordinates(&self, theta: Theta) -> (Coordinates, Coordinates);

    fn to_theta(&self, coordinates: Coordinates) -> Theta;

    /// The mean and the variance, on the description's scale.
    fn compute_moments(&self, theta: Theta) -> (f64, f64);

    /// The parameters nearest to a mean and a variance, with any third parameter from `template`.
    fn match_moments(&self, template: Theta, mean: f64, variance: f64) -> Theta;

    fn sample_value(&self, theta: Theta, rng: &mut SeededRng) -> f64;

    /// For a linear distribution, parameters near the best for these means of the transformed values, where
    /// Newton's method could go astray from the current ones.
    fn guess_parameters(&self, _means: [f64; 2]) -> Option<Theta> {
        None
    }

    /// The nearest parameters with a variance of at least `floor`.
    fn apply_floor(&self, theta: Theta, floor: f64) -> Theta {
        let (mean, variance) = self.compute_moments(theta);
        if variance < floor { self.match_moments(theta, mean, floor) } else { theta }
    }

    /// The mean in the data's units.
    fn compute_mean(&self, theta: Theta) -> f64 {
        self.compute_moments(theta).0
    }

    /// A list for each parameter, with a number for each column; and the means, for other programs.
    fn write_keys(&self, columns: &[Theta]) -> Keys {
        let means: Vec<f64> = columns.iter().map(|&theta| self.compute_moments(theta).0).collect();
        let mut keys = Keys::from_iter([("mean".to_owned(), json!(means))]);
        for (index, (name, _)) in self.describe().parameters.iter().enumerate() {
            keys.insert((*name).to_owned(), columns.iter().map(|theta| theta[index]).collect());
        }
        keys
    }

    fn read_keys(&self, keys: &Keys, column_count: usize) -> Result<Vec<Theta>, String> {
        let mut columns = vec![[0.0; 3]; column_count];
        for (index, (name, _)) in self.describe().parameters.iter().enumerate() {
            columns
                .iter_mut()
                .zip(read_numbers(keys, name, column_count)?)
                .for_each(|(theta, value)| theta[index] = value);
        }
        Ok(columns)
    }

    /// The parameters inside their ranges.
    fn clamp_parameters(&self, mut theta: Theta) -> Theta {
        theta
            .iter_mut()
            .zip(self.describe().parameters)
            .for_each(|(value, (_, [min, max]))| *value = value.max(*min).min(*max));
        theta
    }

    /// ln P(`low` ≤ X ≤ `high`), from whichever tail keeps its digits.
    fn compute_log_probability(&self, theta: Theta, [low, high]: [f64; 2]) -> f64 {
        let Description { scale, support: ([min, max], _), .. } = self.describe();
        let (low, high) = if scale == Scale::Count { (low.ceil() - 1.0, high.floor()) } else { (low, high) };
        let [low, high] = [low, high].map(|value| match value {
            _ if value < min => [f64::NEG_INFINITY, 0.0],
            _ if value >= max => [0.0, f64::NEG_INFINITY],
            _ => self.compute_log_tails(theta, value),
        });
        let (outer, inner) = if low[0] < low[1] { (high[0], low[0]) } else { (low[1], high[1]) };
        // The bounds keep 0 × the log-probability of an empty interval at 0.
        outer.max(-1e200) + compute_log_complement((inner - outer).min(-1e-300))
    }
}
