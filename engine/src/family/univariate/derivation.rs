//! The iteration of one column's distribution as equations: the likelihood equations that Newton's method solves.

use super::distribution::{Distribution, Theta};
use crate::family::derivation::{Derivation, DerivationInput, Equation, MomentKind, WeightedMean};

/// The step of a central difference, as a fraction of a coordinate's scale.
const DIFFERENCE_STEP: f64 = 1e-4;

fn list_parameters(
    distribution: &impl Distribution,
    theta: Theta,
    meaning: Option<&'static str>,
) -> Vec<Equation> {
    let symbols = distribution.get_notation().symbols.iter().zip(theta);
    symbols
        .map(|(&(symbol, name), value)| Equation::new(symbol, "", meaning.unwrap_or(name), value))
        .collect()
}

/// The parameters before the iteration, led by the mean, through which they can be edited.
fn list_old_parameters(distribution: &impl Distribution, theta: Theta) -> Vec<Equation> {
    let mut parameters = list_parameters(distribution, theta, None);
    if parameters[0].symbol != "μₖ" {
        parameters.insert(0, Equation::new("μₖ", "", "mean", distribution.compute_moments(theta).0));
    }
    parameters[0].moment = Some(MomentKind::Mean);
    parameters
}

/// For a column whose `values` are all exact.
pub fn derive_complete(
    distribution: &impl Distribution,
    [old, new]: [Theta; 2],
    values: &[f64],
    input: &DerivationInput,
) -> Derivation {
    let (is_solved, notation) = (distribution.describe().is_linear, distribution.get_notation());
    let mut updates = distribution.list_equations(new, &|term| input.average_term(|row| term(values[row])));
    if !is_solved {
        // One Newton step only approaches the solution, so the two sides need not agree.
        updates.iter_mut().filter(|equation| equation.actual.is_some()).for_each(|equation| {
            (equation.actual, equation.meaning) =
                (None, "a likelihood equation, which holds once EM has converged");
        });
    }
    let meaning =
        if is_solved { "solves the equations above" } else { "one Newton step on the equations above" };
    updates.extend(list_parameters(distribution, new, Some(meaning)));
    let weighted_mean = notation
        .has_weighted_mean
        .then(|| WeightedMean { row_factor: None, sums: input.sum_terms(|row| [values[row], 1.0]) });
    let parameters = list_old_parameters(distribution, old);
    Derivation { density: notation.density, parameters, row_terms: Vec::new(), updates, weighted_mean }
}

/// For a censored or truncated column, where `evaluate_row` gives a row's log-probability.
pub fn derive_incomplete(
    distribution: &impl Distribution,
    [old, new]: [Theta; 2],
    evaluate_row: impl Fn(Theta, usize) -> f64,
    input: &DerivationInput,
) -> Derivation {
    const SLOPES: [([&str; 2], &str); 3] = [
        (["g1ₖ before", "g1ₖ after"], "dQ / d θ1"),
        (["g2ₖ before", "g2ₖ after"], "dQ / d θ2"),
        (["g3ₖ before", "g3ₖ after"], "dQ / d ln ν"),
    ];
    let compute_slope = |theta: Theta, index: usize| {
        let (origin, scales) = distribution.to_coordinates(theta);
        let step = DIFFERENCE_STEP * scales[index];
        let [above, below] = [step, -step].map(|offset| {
            let mut point = origin;
            point[index] += offset;
            distribution.to_theta(point)
        });
        input.sum_terms(|row| [evaluate_row(above, row) - evaluate_row(below, row)])[0] / (2.0 * step)
    };
    let meaning = "a slope of Q = Σγₖ ln φₖ, 0 at its maximum; θ1 sets the centre and θ2 the spread";
    let create_equations =
        |(index, &([before, after], formula)): (usize, &([&'static str; 2], &'static str))| {
            [(before, old), (after, new)]
                .map(|(symbol, theta)| Equation::new(symbol, formula, meaning, compute_slope(theta, index)))
        };
    let slopes =
        SLOPES.iter().take(distribution.describe().free_count).enumerate().flat_map(create_equations);
    Derivation {
        density: "P(recorded y | k)",
        parameters: list_old_parameters(distribution, old),
        updates: slopes
            .chain(list_parameters(distribution, new, Some("one Newton step towards g = 0")))
            .collect(),
        ..Derivation::default()
    }
}
