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
    /// Its standard error, given the mixture's parameters.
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

impl ClassSums {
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
            let terms = || weights.iter().zip(self.classes.iter().map(|&assigned| &sums[assigned]));
            let size: f64 = terms().map(|(weight, own)| weight * own.values.weight).sum();
            let value = terms().map(|(weight, own)| weight * own.values.sum).sum::<f64>() / size;
            let sum_residuals =
                |own: &PowerSums| (own.squares - 2.0 * value * own.sum + value * value * own.weight).max(0.0);
            let variance: f64 =
                terms().map(|(weight, own)| weight * weight * sum_residuals(&own.errors)).sum();
            let standard_error = variance.sqrt() / size;
            estimates[class] =
                (size > 0.5 && standard_error.is_finite()).then_some(Estimate { value, standard_error });
        }
        estimates
    }
}
