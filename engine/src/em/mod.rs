//! One run of EM, a step at a time: the E-step as a pass over the data, the M-step, and when to stop.

mod acceleration;
mod bound;
mod candidate_lists;
mod classes;
mod distinct;
mod e_step;
mod estimation;
mod neighbourhoods;
mod options;
mod precision;
mod run;
mod solver;
mod step_history;
mod stopping;
mod training_data;
mod truncated;
mod variational;

pub use bound::Bound;
pub use e_step::Expectation;
pub use neighbourhoods::Truncation;
pub use options::{Algorithm, Assignment, EmOptions, Fixed, Part};
pub use precision::Precision;
pub use run::{Run, StepOutcome};
pub use solver::EmSolver;
pub use stopping::{Stop, Stopping};
pub use training_data::TrainingData;
pub use truncated::{RoundsEnd, TruncatedRun};
pub use variational::list_active_components;
