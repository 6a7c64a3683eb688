//! Files and bundled samples to a table, and a table to the features that a fit uses.

mod artefacts;
mod cell;
mod column;
mod dataset;
mod escape;
pub mod limits;
mod memory;
mod missing_codes;
mod number_text;
mod observation;
mod predictors;
mod read;
mod reading_record;
mod samples;
mod select;
mod source;
mod spelling;
mod storage;
mod table;
mod texts;
mod words;

pub use artefacts::{
    PointMassTreatment, classify_point_masses, find_redundant_columns, join_point_masses, parse_point_masses,
    split_point_masses,
};
pub use cell::has_comment_marker;
pub use cell::{CensoredSide, Decimal};
pub use column::Column;
pub use dataset::{
    CategoryColumn, Dataset, Documents, Features, NumberColumn, Numbers, Schema, SparseRows, UNKNOWN,
};
pub use escape::{escape_cell, is_formula};
pub use number_text::push_number;
pub use observation::{ColumnLimits, Limits, Observation};
pub use predictors::{Predictors, Term};
pub use read::is_panic_guarded;
pub use read::{Batches, FollowEvent, Follower};
pub use reading_record::ReadingRecord;
pub use samples::{Group, Sample, samples};
pub use select::{ColumnRoles, Kind, Selection, UnfittedColumn};
pub use source::{ReadOptions, Source};
pub use storage::CensoredCell;
pub use table::Table;
