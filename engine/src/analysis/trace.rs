//! The parameters of a run at every iteration.

use super::prepared::Analysis;
use crate::em::{Run, Stop};
use crate::error::Result;
use crate::watch::Watch;

/// Every iteration of one run, from [`Analysis::trace`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The names of a component's parameters after its weight, as [`Model::parameters`](crate::mixture::Model::parameters) gives them.
    pub parameter_names: Vec<String>,
    /// From iteration 0.
    pub iterations: Vec<TraceIteration>,
}

/// The parameters at one iteration.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TraceIteration {
    /// log L of these parameters.
    pub log_likelihood: f64,
    /// For each component, its weight and then the values of [`Trace::parameter_names`].
    pub components: Vec<Vec<f64>>,
    /// The weight of the noise component, if there is one.
    pub noise_weight: Option<f64>,
}

impl Analysis {
    /// Replays `run` from its start up to its current iteration, with its components in its own order.
    ///
    /// # Errors
    /// [`Error::Interrupted`](crate::error::Error::Interrupted) if `watch` is cancelled.
    pub fn trace(&self, run: &Run, watch: &Watch) -> Result<Trace> {
        self.record_trace(
            run,
            &Vec::from_iter(0..run.k()),
            |replay| replay.iteration() >= run.iteration(),
            watch,
        )
    }

    /// Replays the winning run of a search to its end, with its components in the order of the report. The
    /// search may have paused it and cleared its accelerator, so the replay can take a few steps more or fewer.
    #[doc(hidden)]
    pub fn trace_winner(&self, run: &Run, watch: &Watch) -> Result<Trace> {
        // Only the search detects a plateau, so the replay would run past it.
        let last_iteration = if run.stop() == Some(Stop::Plateau) { run.iteration() } else { usize::MAX };
        let is_done = |replay: &Run| replay.stop().is_some() || replay.iteration() >= last_iteration;
        self.record_trace(run, &self.order_components(run), is_done, watch)
    }

    fn record_trace(
        &self,
        run: &Run,
        order: &[usize],
        is_done: impl Fn(&Run) -> bool,
        watch: &Watch,
    ) -> Result<Trace> {
        let parameter_names = self.model(run).parameters(0).into_iter().map(|(name, _)| name).collect();
        let (mut replay, mut iterations) = (run.restart(watch)?, Vec::new());
        loop {
            let parameters = &replay.solver().family().convert_truncated_weights(replay.get_parameters(), -1);
            let list_values = |&index: &usize| {
                let values = replay
                    .solver()
                    .family()
                    .list_parameters(parameters, index)
                    .into_iter()
                    .map(|parameter| parameter.value);
                std::iter::once(parameters.weights[index]).chain(values).collect()
            };
            iterations.push(TraceIteration {
                log_likelihood: replay.log_likelihood(),
                components: order.iter().map(list_values).collect(),
                noise_weight: parameters.weights.get(parameters.k()).copied(),
            });
            if is_done(&replay) {
                return Ok(Trace { parameter_names, iterations });
            }
            replay.step(watch)?;
        }
    }
}
