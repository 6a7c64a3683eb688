//! The quantiles and the mean of a distribution that is truncated to a range.

use std::f64::consts::PI;

use super::distribution::{Distribution, Theta};
use crate::family::Scale;

/// The tanh-sinh rule has this step, and this many nodes on each side. The last is at a probability of 2 × 10⁻¹⁴.
const QUADRATURE_STEP: f64 = 0.125;
const QUADRATURE_NODES: i32 = 24;
/// Counts that span fewer values are summed exactly. Wider ones are as smooth as a density.
const MAX_SUMMED_COUNTS: f64 = 2000.0;

/// By bisection over the floating-point numbers in order, which takes at most 64 steps.
pub fn find_truncated_quantile(
    distribution: &impl Distribution,
    theta: Theta,
    [low, high]: [f64; 2],
    probability: f64,
) -> f64 {
    let target = distribution.compute_log_probability(theta, [low, high]) + probability.ln();
    let is_reached = |value: f64| distribution.compute_log_probability(theta, [low, value]) >= target;
    let to_ordinal =
        |value: f64| if value < 0.0 { -((-value).to_bits() as i64) } else { value.abs().to_bits() as i64 };
    let to_value = |ordinal: i64| f64::from_bits(ordinal.unsigned_abs()).copysign(ordinal as f64);
    let [min, max] = distribution.describe().support.0;
    let (mut below, mut above) = (to_ordinal(low.max(min)) - 1, to_ordinal(high.min(max)));
    while above.abs_diff(below) > 1 {
        let middle = below.midpoint(above);
        *if is_reached(to_value(middle)) { &mut above } else { &mut below } = middle;
    }
    to_value(above)
}

/// The integral of the quantile function, in the data's units.
pub fn compute_truncated_mean(distribution: &impl Distribution, theta: Theta, range: [f64; 2]) -> f64 {
    let create_node = |index: i32| {
        let position = f64::from(index) * QUADRATURE_STEP;
        let probability = (1.0 + (-PI * position.sinh()).exp()).recip();
        (
            find_truncated_quantile(distribution, theta, range, probability),
            position.cosh() * probability * (1.0 - probability),
        )
    };
    let mut nodes: Vec<(f64, f64)> = (-QUADRATURE_NODES..=QUADRATURE_NODES).map(create_node).collect();
    let (first, last) = (nodes[0].0, nodes[nodes.len() - 1].0);
    if distribution.describe().scale == Scale::Count && last - first < MAX_SUMMED_COUNTS {
        let log_retained = distribution.compute_log_probability(theta, range);
        let get_mass =
            |count: f64| (distribution.compute_log_probability(theta, [count; 2]) - log_retained).exp();
        nodes = (first as u64..=last as u64).map(|count| (count as f64, get_mass(count as f64))).collect();
    }
    nodes.iter().map(|(value, weight)| value * weight).sum::<f64>()
        / nodes.iter().map(|node| node.1).sum::<f64>()
}
