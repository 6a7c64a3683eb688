//! The iteration of a Student-t component as equations: the row weights u, and the Newton step in ln ν.

use nalgebra::{DMatrix, DVector};

use super::derivation::{Derivation, DerivationInput, Equation, MomentKind, WeightedMean};
use super::distributions::location_scale::{DEGREES_OF_FREEDOM, differentiate_constant};
use crate::numeric::Moments;

/// The largest change of ln ν in one M-step.
const MAX_LOG_DF_STEP: f64 = 1.5;

/// From the first two derivatives of Q in ν: its slope and its curvature in ln ν, and the limited Newton step.
pub fn compute_log_df_step(df: f64, [first, second]: [f64; 2]) -> [f64; 3] {
    let (slope, curvature) = (df * first, -(df * df * second + df * first));
    [slope, curvature, (slope / curvature.max(f64::MIN_POSITIVE)).clamp(-MAX_LOG_DF_STEP, MAX_LOG_DF_STEP)]
}

/// The squared Mahalanobis distance over the observed entries of `point`, and their count.
fn measure_distance(point: &[f64], mean: &[f64], [scale, precision]: &[DMatrix<f64>; 2]) -> [f64; 2] {
    let observed: Vec<usize> = (0..point.len()).filter(|&entry| !point[entry].is_nan()).collect();
    let offsets = DVector::from_iterator(observed.len(), observed.iter().map(|&j| point[j] - mean[j]));
    let solution = if observed.len() == point.len() {
        Some(precision * &offsets)
    } else {
        scale.select_rows(&observed).select_columns(&observed).cholesky().map(|factor| factor.solve(&offsets))
    };
    [solution.map_or(f64::NAN, |solution| solution.dot(&offsets)), observed.len() as f64]
}

/// Each of `old` and `new` is a location and a scale matrix, with the degrees of freedom.
pub fn derive_student(
    [(old, df), (new, new_df)]: [(Moments, f64); 2],
    is_df_free: bool,
    input: &DerivationInput,
    get_point: impl Fn(usize) -> Vec<f64>,
) -> Derivation {
    let (entry, scale) = (input.entry, old.covariance.to_dense());
    let precision = scale.clone().try_inverse().unwrap_or_else(|| &scale * f64::NAN);
    let matrices = [scale, precision];
    let constants: Vec<[f64; 2]> =
        (0..=old.mean.len()).map(|d| differentiate_constant(df, d as f64)).collect();
    let [count, weight, total, scatter] = input.sum_terms(|row| {
        let point = get_point(row);
        let [distance, dimension] = measure_distance(&point, &old.mean, &matrices);
        let u = (df + dimension) / (df + distance);
        [1.0, u, u * point[entry], u * (point[entry] - new.mean[entry]).powi(2)]
    });
    let [distance, dimension] = measure_distance(&get_point(input.row), &old.mean, &matrices);
    let row_factor = (df + dimension) / (df + distance);
    let mut updates = vec![
        Equation::new("Uₖ", "Σ γₖuₖ", "the total weight, in which outliers count less", weight),
        Equation::from_ratio("μₖ", "Σγₖuₖy / Uₖ", "location", [total, weight])
            .with_actual(new.mean[entry])
            .with_moment(MomentKind::Mean),
        Equation::from_ratio("s²ₖ", "Σγₖuₖ(y-μₖ)² / Nₖ", "squared scale", [scatter, count])
            .with_actual(new.covariance.get(entry, entry))
            .with_moment(MomentKind::Variance),
    ];
    if is_df_free {
        // A row counts here even if the displayed entry is missing.
        let derivatives = input.sum_terms(|row| {
            let [distance, dimension] = measure_distance(&get_point(row), &old.mean, &matrices);
            let (ratio, base) = (1.0 + dimension / df, 1.0 + distance / df);
            let (u, constant) = (ratio / base, constants[dimension as usize]);
            [
                constant[0] + (ratio - u - base.ln()) / 2.0,
                constant[1] + (base.recip() - 1.0) * (ratio + u - 2.0) / (2.0 * df),
            ]
        });
        let [slope, curvature, step] = compute_log_df_step(df, derivatives);
        let stepped = (df * step.exp()).clamp(DEGREES_OF_FREEDOM[0], DEGREES_OF_FREEDOM[1]);
        let slope_meaning = "ν/2 Σγₖ[ψ((ν+d)/2) - ψ(ν/2) - ln(1+δ/ν) + 1 - u], to be made 0";
        updates.extend([
            Equation::new("gₖ", "dQ / d ln ν", slope_meaning, slope),
            Equation::new("hₖ", "-dgₖ / d ln ν", "the curvature of Q", curvature),
            Equation::new(
                "νₖ",
                "νₖ exp(step)",
                "step = gₖ / hₖ within ±1.5, or 1.5 uphill if hₖ < 0; ν is 1 to 200",
                stepped,
            )
            .with_substitution("{} × exp({})", &[df, step])
            .with_actual(new_df),
        ]);
    }
    Derivation {
        density: "t(y | μₖ, s²ₖ, νₖ)",
        parameters: vec![
            Equation::new("μₖ", "", "location", old.mean[entry]).with_moment(MomentKind::Mean),
            Equation::new("s²ₖ", "", "squared scale", old.covariance.get(entry, entry))
                .with_moment(MomentKind::Variance),
            Equation::new("νₖ", "", "degrees of freedom", df),
        ],
        row_terms: vec![
            Equation::new("δₖ", "", "squared Mahalanobis distance, in d columns", distance),
            Equation::new(
                "uₖ",
                "(νₖ+d) / (νₖ+δₖ)",
                "the row's weight, which is low for an outlier",
                row_factor,
            )
            .with_substitution("{} / {}", &[df + dimension, df + distance]),
        ],
        updates,
        weighted_mean: Some(WeightedMean { row_factor: Some(row_factor), sums: [total, weight] }),
    }
}
