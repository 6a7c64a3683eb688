//! A quadratic model of a function of up to three coordinates, by finite differences, and its Newton step.

use nalgebra::{Matrix3, Vector3};

pub type Coordinates = [f64; 3];

/// The difference step, in standardised units. It leaves about 10⁻⁷ of truncation error in the gradient and
/// 10⁻¹⁰ of rounding error in the Hessian.
const DIFFERENCE_STEP: f64 = 1e-3;

/// The stencil, ordered so that n coordinates need only its first 1, 3, 6 or 10 points.
const STENCIL: [[f64; 3]; 10] = [
    [0.0, 0.0, 0.0],
    [1.0, 0.0, 0.0],
    [-1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, -1.0, 0.0],
    [1.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [0.0, 0.0, -1.0],
    [1.0, 0.0, 1.0],
    [0.0, 1.0, 1.0],
];

/// The trust region: no step is longer than this in any standardised coordinate.
const MAX_STEP: f64 = 1.5;

#[derive(Debug, Clone, Copy)]
pub struct QuadraticModel {
    pub origin: Coordinates,
    /// The size of one standardised unit in each coordinate.
    pub scales: Coordinates,
    pub coordinate_count: usize,
    /// The function at each of [`Self::list_points`].
    pub values: [f64; 10],
}

impl QuadraticModel {
    pub fn new(origin: Coordinates, scales: Coordinates, coordinate_count: usize) -> Self {
        Self { origin, scales, coordinate_count, values: [0.0; 10] }
    }

    /// Where the function has to be evaluated, from the origin on.
    pub fn list_points(&self) -> impl Iterator<Item = Coordinates> + use<> {
        let Self { origin, scales, coordinate_count: n, .. } = *self;
        let to_point = move |offset: &[f64; 3]| {
            std::array::from_fn(|j| origin[j] + DIFFERENCE_STEP * offset[j] * scales[j])
        };
        STENCIL[..(n + 1) * (n + 2) / 2].iter().map(to_point)
    }

    /// The gradient at `point`, and the negated Hessian, both in standardised units.
    pub fn differentiate(&self, point: Coordinates) -> (Vector3<f64>, Matrix3<f64>) {
        const FORWARD: [usize; 3] = [1, 3, 6];
        let (values, n, h) =
            (self.values.map(|value| value - self.values[0]), self.coordinate_count, DIFFERENCE_STEP);
        let gradient = Vector3::from_fn(|j, _| {
            if j < n { (values[FORWARD[j]] - values[FORWARD[j] + 1]) / (2.0 * h) } else { 0.0 }
        });
        let curvature = Matrix3::from_fn(|i, j| match (i.min(j), i.max(j)) {
            (_, high) if high >= n => 0.0,
            (low, high) if low == high => -(values[FORWARD[low]] + values[FORWARD[low] + 1]) / (h * h),
            (low, high) => {
                (values[FORWARD[low]] + values[FORWARD[high]] - values[FORWARD[high] + 2 + low]) / (h * h)
            }
        });
        let offset = Vector3::from_fn(|j, _| (point[j] - self.origin[j]) / self.scales[j]);
        (gradient - curvature * offset, curvature)
    }

    /// `fraction` of the Newton step towards the maximum from `point`, in the coordinates that `is_free` marks.
    /// Where the model is not concave, it uses the size of the curvature, so that the step still rises.
    pub fn take_step(&self, point: Coordinates, is_free: [bool; 3], fraction: f64) -> Coordinates {
        let (gradient, curvature) = self.differentiate(point);
        let (size, is_free) = (curvature.amax(), |j: usize| is_free[j] && j < self.coordinate_count);
        if !(size.is_normal() && gradient.sum().is_finite()) {
            return point;
        }
        let gradient = gradient.map_with_location(|j, _, value| if is_free(j) { value / size } else { 0.0 });
        let curvature = curvature.map_with_location(|i, j, value| {
            if is_free(i) && is_free(j) { value / size } else { f64::from(i == j) }
        });
        let mut eigen = curvature.symmetric_eigen();
        // Each direction is limited on its own, so that a flat one does not shorten the step in the others.
        let slopes = eigen.eigenvectors.tr_mul(&gradient);
        eigen.eigenvalues.zip_apply(&slopes, |value, slope| {
            *value = (slope / value.abs().max(1e-12)).clamp(-MAX_STEP, MAX_STEP)
        });
        let step = eigen.eigenvectors * eigen.eigenvalues;
        std::array::from_fn(|j| {
            if is_free(j) { point[j] + fraction * step[j] * self.scales[j] } else { point[j] }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_reaches_the_maximum_of_a_quadratic() {
        let evaluate = |[x, y, z]: Coordinates| {
            -(x - 1.0).powi(2) - (x - y).powi(2) - (z + x - 0.5).powi(2) - (y + z - 0.5).powi(2)
        };
        let mut model = QuadraticModel::new([0.7, 0.8, -0.2], [1.0, 2.0, 0.5], 3);
        model.list_points().enumerate().for_each(|(index, point)| model.values[index] = evaluate(point));
        for (actual, expected) in
            model.take_step(model.origin, [true; 3], 1.0).into_iter().zip([1.0, 1.0, -0.5])
        {
            assert!((actual - expected).abs() < 1e-6);
        }
        assert_eq!(model.take_step(model.origin, [true, false, true], 1.0)[1], 0.8);
    }
}
