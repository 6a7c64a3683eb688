//! A table and settings to a plan: the role, the family and the artefacts of each column, with the reasons.

mod artefacts;
mod column_plan;
mod column_type;
mod conditioning;
mod frequency_table;
mod groups;
mod names;
mod point_masses;
mod rating_codes;
mod redundancy;
mod repeats;
mod roles;
mod selection;
mod thresholds;
mod unfitted;
mod units;
mod value_counts;
mod weights;

pub use column_plan::{Artefact, ArtefactKind, ColumnPlan, Plan, Role};
pub use groups::select_dataset;
pub(crate) use rating_codes::detect_reading;
pub use repeats::find_repeated_identifier;
pub use unfitted::UnfittedColumn;
pub use units::check_covariates;
