//! The families of distributions. Each describes one group of columns through the traits in `traits.rs`, and
//! the rest of the crate reaches it only through those. Nothing here iterates.

mod counts;
mod degeneracy;
mod dependence;
mod derivation;
pub mod design;
mod distributions;
mod erased;
mod floor;
mod gaussian;
mod heaps;
mod keys;
mod layout;
mod profile;
mod registry;
mod regression;
mod rows;
mod shape;
mod student;
mod student_derivation;
mod support;
mod traits;
mod univariate;

pub use degeneracy::{Degeneracy, DegeneracyContext, DegeneracyThresholds};
pub use derivation::{Derivation, DerivationInput, Equation, MomentKind, WeightedMean};
pub use distributions::location_scale::DEGREES_OF_FREEDOM;
pub use erased::{AnyDensities, AnyFamily, AnyKernel, ComponentEdit, GroupParameters, GroupStatistics};
pub use gaussian::evaluate_normal_density;
pub use keys::{Keys, check_range, read_key, read_numbers};
pub use layout::{GroupLayout, Properties, Scale};
pub use profile::Profile;
pub use registry::FamilyKind;
pub use rows::{Block, RowCost, Rows, fill_missing, select, select_sparse};
pub use shape::{Shape, Sharing};
pub use support::INSIDE_TRUNCATION;
pub use support::SupportError;
pub use traits::{Constraints, Cost, NamedParameter, Prior, SinglePrecisionBlock};
