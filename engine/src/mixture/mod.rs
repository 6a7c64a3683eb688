//! A mixture as a product of column groups, with mixing weights and noise: its parameters, its densities, and
//! the `Model` that applies it to a table.

mod chain;
mod clusters;
mod component_edits;
mod conditional;
mod densities;
mod gating;
mod interpretation;
mod model;
mod naming;
mod parameters;
mod product;
mod recursions;
mod row_set;
mod sample;
mod score;
mod score_cache;
mod spec;
mod summary;
mod unit_pass;

pub use chain::Chain;
pub use densities::{MixtureDensities, MixtureStatistics};
pub use interpretation::CutOff;
pub use model::Model;
pub use parameters::{MAX_COMPONENTS, MixtureParameters};
pub use product::{ProductFamily, RowError};
pub use row_set::RowSet;
pub use score::{Scores, select_features};
pub use spec::{GroupSpec, ModelSpec};
pub use summary::{Component, Mixture, Noise};
pub use unit_pass::{Decoding, SpareBuffer, UnitPass, UnitPosterior};
