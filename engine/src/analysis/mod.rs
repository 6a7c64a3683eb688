//! One job from start to finish: settings and a table in, a fit with its notes out.
//! The explorer, the commands and the library all go through here.

mod agreement;
mod apply;
mod bch;
mod classification;
mod clusters;
mod column_description;
mod conditioning;
mod dependence;
mod describe;
mod description;
mod evaluation;
mod families;
mod filter;
mod fit;
mod fitted_columns;
mod identification;
mod k_table;
mod notes;
mod percentile;
mod prepared;
mod resolve;
mod separation;
mod trace;
mod typed_start;

pub use crate::settings::{
    Artefacts, Clusters, Covariance, FamilyGroup, K, Membership, Settings, WeightType,
};
pub use agreement::Agreement;
pub use apply::{OutsideRows, note_outside_rows};
pub use bch::Estimate;
pub use classification::{Classification, MAX_CLASSIFIED_ROWS};
pub use column_description::ColumnDescription;
pub use description::Description;
pub use evaluation::Evaluation;
pub use filter::filter_rows;
pub use fit::Fit;
pub use k_table::KTableRow;
pub use percentile::DensityRanker;
pub use prepared::Analysis;
pub use trace::{Trace, TraceIteration};
