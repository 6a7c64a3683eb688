//! The M-step for one column, by Newton's method inside the parameters' ranges and above the variance floor.

use super::distribution::{Distribution, Theta};
use super::kernel::ColumnStatistics;
use crate::numeric::{Coordinates, QuadraticModel};

const MAX_NEWTON_STEPS: usize = 100;

pub struct ColumnStep<'a, D> {
    pub distribution: &'a D,
    pub variance_floor: f64,
}

impl<D: Distribution> ColumnStep<'_, D> {
    pub fn project_parameters(&self, theta: Theta) -> Theta {
        self.distribution.clamp_parameters(
            self.distribution.apply_floor(self.distribution.clamp_parameters(theta), self.variance_floor),
        )
    }

    pub fn create_model(&self, theta: Theta) -> QuadraticModel {
        let (origin, scales) = self.distribution.to_coordinates(theta);
        QuadraticModel::new(origin, scales, self.distribution.describe().free_count)
    }

    /// `fraction` of the way from `current` to the best parameters, in the coordinates that `is_free` marks.
    pub fn update_parameters(
        &self,
        statistics: &ColumnStatistics,
        current: Theta,
        is_free: [bool; 3],
        fraction: f64,
    ) -> Theta {
        match *statistics {
            _ if is_free == [false; 3] => current,
            ColumnStatistics::Local(ref model) => {
                self.take_step(model, self.distribution.to_coordinates(current).0, is_free, fraction)
            }
            ColumnStatistics::Sufficient { weight, .. } if weight <= f64::MIN_POSITIVE => current,
            ColumnStatistics::Sufficient { weight, sums } => {
                self.maximize(sums.map(|sum| sum / weight), current, is_free, fraction)
            }
        }
    }

    /// A coordinate that the step takes past its bound is held there, and the step is taken again in the others.
    fn take_step(
        &self,
        model: &QuadraticModel,
        point: Coordinates,
        is_free: [bool; 3],
        fraction: f64,
    ) -> Theta {
        let unprojected = self.distribution.to_theta(model.take_step(point, is_free, fraction));
        let projected = self.project_parameters(unprojected);
        if projected == unprojected {
            return projected;
        }
        let [free, bounded] = [unprojected, projected].map(|theta| self.distribution.to_coordinates(theta).0);
        let is_bounded = |j: usize| (free[j] - bounded[j]).abs() > 1e-9 * model.scales[j];
        let point = std::array::from_fn(|j| if is_bounded(j) { bounded[j] } else { point[j] });
        let point = model.take_step(point, std::array::from_fn(|j| is_free[j] && !is_bounded(j)), fraction);
        self.project_parameters(self.distribution.to_theta(point))
    }

    /// The log-density is linear in the transformed values, so Q per row is the log-density at their `means`.
    fn maximize(&self, means: [f64; 2], current: Theta, is_free: [bool; 3], fraction: f64) -> Theta {
        let evaluate = |theta: Theta| {
            let mut out = [0.0];
            self.distribution.write_log_densities(theta, [&means[..1], &means[1..]], &mut out);
            out[0]
        };
        let guess = self
            .distribution
            .guess_parameters(means)
            .filter(|_| is_free == [true; 3] && fraction == 1.0)
            .map(|own| self.project_parameters(own));
        let mut theta = guess.filter(|&guess| evaluate(guess) > evaluate(current)).unwrap_or(current);
        for _ in 0..if fraction < 1.0 { 1 } else { MAX_NEWTON_STEPS } {
            let mut model = self.create_model(theta);
            model
                .list_points()
                .enumerate()
                .for_each(|(index, point)| model.values[index] = evaluate(self.distribution.to_theta(point)));
            let (value, fractions) =
                (evaluate(theta), (0..8).map(|halvings| fraction / f64::from(1 << (2 * halvings))));
            let mut steps = fractions
                .map(|fraction| self.take_step(&model, model.origin, is_free, fraction))
                .map(|next| (next, evaluate(next) - value));
            let Some((next, gain)) = steps.find(|&(_, gain)| gain > -1e-15) else { break };
            theta = next;
            // Convergence is quadratic, so what is left is about the square of this.
            if gain < 1e-9 {
                break;
            }
        }
        theta
    }
}
