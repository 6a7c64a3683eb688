//! Deterministic annealing (Ueda and Nakano, 1998).
//!
//! A document has so many words that its responsibilities are 0 or 1 after one step of EM, which then stays
//! near its start. Tempered responsibilities let the topics form before any document commits to one.

use crate::em::{Assignment, EmSolver, Precision};
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::numeric::SeededRng;
use crate::watch::Watch;

/// The inverse temperature rises by this factor in each step.
const COOLING_RATE: f64 = 1.025;

/// Each step perturbs the means by this many standard deviations, so that equal components can separate.
const PERTURBATION: f64 = 0.03;

pub fn anneal_parameters(
    solver: &EmSolver,
    start: &MixtureParameters,
    rng: &mut SeededRng,
    watch: &Watch,
) -> Result<MixtureParameters> {
    let mut parameters = solver.project_parameters(start);
    // Topics separate at a temperature that grows with the length of the documents.
    let initial = (2.0 / solver.data.get_cells_per_row()).min(0.08);
    let mut inverse_temperature = initial;
    while inverse_temperature < 6.0 * initial && parameters.k() > 1 {
        parameters = solver.family().perturb_components(&parameters, PERTURBATION, rng);
        let expectation = solver.data.run_e_step(
            &parameters,
            solver.options.shape(),
            Assignment::Tempered(inverse_temperature),
            Precision::Double,
            watch,
        )?;
        parameters = solver.run_m_step(&expectation.statistics, &parameters);
        inverse_temperature *= COOLING_RATE;
    }
    Ok(parameters)
}
