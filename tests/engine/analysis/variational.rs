//! Variational Bayes, against the closed-form marginal likelihood.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use statrs::function::gamma::ln_gamma;

use super::{
    assert_near, assert_step_accepted, bundled, compute_bound, fit, groups, has_note, shaped, table,
};
use emscope_engine::analysis::{Analysis, Settings};
use emscope_engine::em::{Algorithm, Stop};
use emscope_engine::family::Shape;
use emscope_engine::watch::Watch;

fn create_settings(k: usize, shape: Shape) -> Settings {
    Settings { algorithm: Some(Algorithm::Variational), ..shaped(k, shape) }
}

/// ln p(X) under the normal-Wishart prior with `prior_df` degrees of freedom (Murphy, 2007, equation 266).
fn compute_log_evidence(columns: &[Vec<f64>], prior_df: f64) -> f64 {
    let (n, d) = (columns[0].len() as f64, columns.len());
    let centered =
        DMatrix::from_fn(n as usize, d, |row, j| columns[j][row] - columns[j].iter().sum::<f64>() / n);
    let scatter = centered.tr_mul(&centered);
    let prior_scatter = &scatter / (n - 1.0);
    let compute_normalizer = |df: f64, scatter: DMatrix<f64>| {
        (0..d).map(|j| ln_gamma((df - j as f64) / 2.0)).sum::<f64>() - df / 2.0 * scatter.determinant().ln()
    };
    compute_normalizer(prior_df + n, scatter + &prior_scatter)
        - compute_normalizer(prior_df, prior_scatter)
        - d as f64 / 2.0 * (n * PI.ln() + n.ln_1p())
}

#[test]
fn elbo_of_one_component_is_the_log_marginal_likelihood() {
    let columns = groups(80, 3, 2, 1);
    let get_elbo = |shape| *fit(&table(&columns), &create_settings(1, shape)).history.last().unwrap();
    assert_near(get_elbo(Shape::FULL), compute_log_evidence(&columns, 3.0), 1e-8);
    assert_near(
        get_elbo(Shape::DIAGONAL),
        columns.chunks(1).map(|column| compute_log_evidence(column, 3.0)).sum(),
        1e-8,
    );
}

#[test]
fn no_step_lowers_the_elbo_and_the_bound_touches_it() {
    let mut columns = groups(400, 3, 3, 2);
    (0..400).step_by(7).for_each(|row| columns[row % 3][row] = f64::NAN);
    for shape in [Shape::FULL, Shape::DIAGONAL] {
        let mut run = Analysis::new(&table(&columns), &create_settings(6, shape))
            .unwrap()
            .run(&Watch::default())
            .unwrap();
        for _ in 0..60 {
            let previous = run.clone();
            assert_step_accepted(&mut run, shape.name());
            let after_m_step = compute_bound(&previous, run.get_parameters()).f;
            assert!((previous.objective() - 1e-8..run.objective() + 1e-8).contains(&after_m_step));
        }
        assert_near(compute_bound(&run, run.get_parameters()).f, run.objective(), 1e-8);
    }
}

#[test]
fn surplus_components_fade_and_log_likelihood_is_that_of_the_model() {
    let table = bundled("faithful");
    let fit = fit(&table, &create_settings(6, Shape::FULL));
    assert_eq!(fit.model.components().iter().filter(|own| own.weight > 0.001).count(), 2);
    assert!(
        fit.stop == Stop::Converged
            && fit.parameters == 11
            && has_note(&fit, "faded")
            && !has_note(&fit, "empty")
    );
    let scores = fit.model.predict(&table).unwrap();
    assert_near((0..scores.rows()).map(|row| scores.log_density(row)).sum(), fit.log_likelihood, 1e-8);
}
