//! Class means of a variable outside the model, corrected for classification error by the method of Bolck, Croon
//! and Hagenaars (2004), with the sandwich standard errors of Vermunt (2010).

use nalgebra::DMatrix;

use super::classification::ModalAssignment;

/// A larger correction means that two classes can hardly be told apart, and would only amplify noise.
const MAX_CORRECTION: f64 = 100.0;

/// A mean or a proportion within one component.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// Its standard error, given the mixture's parameters. NaN for a censored column, whose mean is the model's.
    pub standard_error: f64,
}

/// Σ w, Σ w y and Σ w y² over some rows.
#[derive(Debug, Clone, Copy, Default)]
pub struct PowerSums {
    pub weight: f64,
    pub sum: f64,
    pub squares: f64,
}

/// A variable's sums over the rows that are assigned to one class.
#[derive(Debug, Clone, Copy, Default)]
pub struct ClassSums {
    pub values: PowerSums,
    /// With each row's weight in a variance: a count as it is, and a sampling weight squared.
    pub errors: PowerSums,
}

impl PowerSums {
    /// Σ w (y − `center`)².
    fn sum_squares_about(&self, center: f64) -> f64 {
        (self.squares - 2.0 * center * self.sum + center * center * self.weight).max(0.0)
    }

    pub fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.sum += other.sum;
        self.squares += other.squares;
    }

    pub fn compute_deviation(&self) -> f64 {
        (self.sum_squares_about(self.sum / self.weight) / self.weight).sqrt()
    }
}

impl ClassSums {
    pub fn merge(&mut self, other: &Self) {
        self.values.merge(&other.values);
        self.errors.merge(&other.errors);
    }

    /// The weighted mean itself, with no correction.
    pub fn estimate_mean(&self) -> Option<Estimate> {
        combine_sums([(1.0, self)].into_iter())
    }

    pub fn add_value(&mut self, value: f64, [weight, error_weight]: [f64; 2]) {
        for (sums, weight) in [(&mut self.values, weight), (&mut self.errors, error_weight)] {
            sums.weight += weight;
            sums.sum += weight * value;
            sums.squares += weight * value * value;
        }
    }
}

/// The inverse of the matrix of P(assigned class | true class), over the classes that have rows.
pub struct BchWeights {
    /// The class of each row and column of `inverse`.
    classes: Vec<usize>,
    /// `(s, t)` is the weight in true class t of a row that is assigned to class s.
    inverse: DMatrix<f64>,
    /// False if the matrix is nearly singular, and the identity stands in for its inverse.
    pub is_corrected: bool,
}

impl BchWeights {
    pub fn new(assignment: &ModalAssignment) -> Self {
        let (sums, sizes) = (&assignment.responsibility_sums, assignment.list_class_sizes());
        let classes: Vec<usize> = (0..sizes.len()).filter(|&class| sizes[class] > 0.0).collect();
        let true_sizes: Vec<f64> =
            classes.iter().map(|&class| sums.iter().map(|own| own[class]).sum()).collect();
        let count = classes.len();
        let errors = DMatrix::from_fn(count, count, |t, s| sums[classes[s]][classes[t]] / true_sizes[t]);
        let inverse =
            errors.try_inverse().filter(|inverse| inverse.iter().all(|weight| weight.abs() < MAX_CORRECTION));
        Self {
            is_corrected: inverse.is_some(),
            inverse: inverse.unwrap_or_else(|| DMatrix::identity(count, count)),
            classes,
        }
    }

    /// The mean in each true class, from the sums in each assigned class. `None` for a class of under one row.
    pub fn estimate_means(&self, sums: &[ClassSums]) -> Vec<Option<Estimate>> {
        let mut estimates = vec![None; sums.len()];
        for (weights, &class) in self.inverse.column_iter().zip(&self.classes) {
            estimates[class] = combine_sums(
                weights.iter().copied().zip(self.classes.iter().map(|&assigned| &sums[assigned])),
            );
        }
        estimates
    }
}

/// The mean of the rows behind `terms`, each of which multiplies the weights of its rows.
fn combine_sums<'a>(terms: impl Iterator<Item = (f64, &'a ClassSums)> + Clone) -> Option<Estimate> {
    let size: f64 = terms.clone().map(|(factor, sums)| factor * sums.values.weight).sum();
    let value = terms.clone().map(|(factor, sums)| factor * sums.values.sum).sum::<f64>() / size;
    let variance: f64 =
        terms.map(|(factor, sums)| factor * factor * sums.errors.sum_squares_about(value)).sum();
    let standard_error = variance.sqrt() / size;
    (size > 0.5 && standard_error.is_finite()).then_some(Estimate { value, standard_error })
}
