//! The iteration of a regression as equations: weighted least squares, which under a link is one step of IRLS.

use super::kernel::RegressionParameters;
use super::link::Link;
use crate::family::derivation::{Derivation, DerivationInput, Equation};

/// The equations of the intercept and of one slope. The other slopes enter at their new values, so that the two
/// normal equations hold for any number of terms.
pub fn derive_regression(
    link: Link,
    [old, new]: [&RegressionParameters; 2],
    input: &DerivationInput,
) -> Option<Derivation> {
    let (responses, terms) = input.rows.columns().split_last()?;
    let term = input.entry.min(terms.len().checked_sub(1)?);
    let predict = |parameters: &RegressionParameters, row: usize| {
        let products = terms.iter().zip(&parameters.coefficients[1..]).map(|(x, slope)| slope * x[row]);
        parameters.coefficients[0] + products.sum::<f64>()
    };
    let [intercept, slope] = [new.coefficients[0], new.coefficients[1 + term]];
    // The weight, the term, and the working response less the other terms.
    let linearize_row = |row: usize| {
        let (linear, x) = (predict(old, row), terms[term][row]);
        let weight = link.differentiate_mean(linear);
        let other_terms = predict(new, row) - intercept - slope * x;
        [weight, x, linear + (responses[row] - link.to_mean(linear)) / weight - other_terms]
    };
    let [weight, x_total, z_total] = input.sum_terms(|row| {
        let [weight, x, z] = linearize_row(row);
        [weight, weight * x, weight * z]
    });
    let (x_mean, z_mean) = (x_total / weight, z_total / weight);
    let [cross, square, residual, count] = input.sum_terms(|row| {
        let [weight, x, z] = linearize_row(row);
        let weighted = weight * (x - x_mean);
        [weighted * (z - z_mean), weighted * (x - x_mean), (responses[row] - predict(new, row)).powi(2), 1.0]
    });
    let (density, mean_formula, weight_meaning) = match link {
        Link::Identity => ("N(y | mₖ, σ²ₖ)", "aₖ + bₖx", "a row's weight is w = γₖ"),
        Link::Log => ("mₖ^y e^-mₖ / y!", "exp(aₖ + bₖx)", "a row's weight is w = γₖmₖ"),
        Link::Logit => ("mₖ^y (1-mₖ)^(1-y)", "logistic(aₖ + bₖx)", "a row's weight is w = γₖmₖ(1-mₖ)"),
    };
    let mean_formula = match (link, terms.len()) {
        (_, 1) => mean_formula,
        (Link::Identity, _) => "aₖ + Σ bₖx",
        (Link::Log, _) => "exp(aₖ + Σ bₖx)",
        (Link::Logit, _) => "logistic(aₖ + Σ bₖx)",
    };
    let (response_formula, response_meaning) = match (link, terms.len()) {
        (Link::Identity, 1) => ("y", "the response"),
        (Link::Identity, _) => ("y - other terms", "the response, less the other terms at their new slopes"),
        (_, 1) => ("link(mₖ) + (y-mₖ)γₖ/w", "the working response of IRLS"),
        _ => (
            "link(mₖ) + (y-mₖ)γₖ/w",
            "the working response of IRLS, less the other terms at their new slopes",
        ),
    };
    let mut parameters = vec![
        Equation::new("aₖ", "", "intercept", old.coefficients[0]),
        Equation::new("bₖ", "", "slope", old.coefficients[1 + term]),
    ];
    let mut updates = vec![
        Equation::new("z of the row", response_formula, response_meaning, linearize_row(input.row)[2]),
        Equation::new("Σw", "", weight_meaning, weight),
        Equation::from_ratio("Xₖ", "Σwx / Σw", "the weighted mean of the term", [x_total, weight]),
        Equation::from_ratio("Zₖ", "Σwz / Σw", "the weighted mean of z", [z_total, weight]),
        Equation::from_ratio(
            "bₖ",
            "Σw(x-Xₖ)z / Σw(x-Xₖ)²",
            "slope, by weighted least squares",
            [cross, square],
        )
        .with_actual(slope),
        Equation::new("aₖ", "Zₖ - bₖXₖ", "intercept", z_mean - cross / square * x_mean)
            .with_substitution("{} - {} × {}", &[z_mean, cross / square, x_mean])
            .with_actual(intercept),
    ];
    if link == Link::Identity {
        parameters.push(Equation::new("σ²ₖ", "", "residual variance", old.dispersion));
        updates.push(
            Equation::from_ratio(
                "σ²ₖ",
                "Σγₖ(y-mₖ)² / Nₖ",
                "residual variance about the new line",
                [residual, count],
            )
            .with_actual(new.dispersion),
        );
    }
    let row_terms = vec![Equation::new(
        "mₖ",
        mean_formula,
        "the prediction from all the terms",
        link.to_mean(predict(old, input.row)),
    )];
    Some(Derivation { density, parameters, row_terms, updates, weighted_mean: None })
}
