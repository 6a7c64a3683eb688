//! Every algorithm, run from one start.

use crate::em::{Algorithm, Run};
use crate::error::Result;
use crate::explorer::jobs::JobContext;
use crate::explorer::state::dataset::{LoadedDataset, SampledSolver};
use crate::explorer::state::model_config::ModelConfig;
use crate::mixture::MixtureParameters;

/// Rows are subsampled to this many nanoseconds per iteration.
const ITERATION_COST: f64 = 1e6;

#[derive(Clone)]
pub struct RaceEntry {
    pub algorithm: Algorithm,
    pub run: Run,
    /// log L at each iteration, which is comparable between algorithms, unlike their objectives.
    pub log_likelihoods: Vec<f64>,
}

#[derive(Clone)]
pub struct Race {
    pub entries: Vec<RaceEntry>,
    pub sample_size: Option<usize>,
}

impl Race {
    pub fn run(
        dataset: &LoadedDataset,
        config: &ModelConfig,
        start: &MixtureParameters,
        context: &JobContext<Self>,
    ) -> Result<Self> {
        let SampledSolver { solver: sampled, sample_size } = dataset.create_sampled_solver(
            &ModelConfig { algorithm: Algorithm::Em, ..config.clone() },
            ITERATION_COST,
        )?;
        let mut race = Self { entries: Vec::new(), sample_size };
        // Variational Bayes fits another model, with priors of its own.
        for &algorithm in Algorithm::ALL.iter().filter(|&&algorithm| algorithm != Algorithm::Variational) {
            if dataset.validate_config(&ModelConfig { algorithm, ..config.clone() }).is_ok() {
                let mut solver = sampled.clone();
                solver.options.algorithm = algorithm;
                let run = Run::new(&solver, start, &context.watch)?;
                race.entries.push(RaceEntry { algorithm, log_likelihoods: vec![run.log_likelihood()], run });
            }
        }
        let mut target_iteration = 1;
        while race.entries.iter().any(|entry| entry.run.stop().is_none()) {
            for RaceEntry { run, log_likelihoods, .. } in &mut race.entries {
                while run.stop().is_none() && run.iteration() < target_iteration {
                    run.step(&context.watch)?;
                    log_likelihoods.push(run.log_likelihood());
                }
            }
            target_iteration += 1 + target_iteration / 4;
            context.post(race.clone());
        }
        Ok(race)
    }
}
