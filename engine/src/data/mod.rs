//! Files and bundled samples to a table, and a table to the features that a fit uses.

mod cell;
mod column;
mod condition;
mod dataset;
mod escape;
mod indicators;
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
mod units;
mod words;

pub(crate) use cell::is_date;
pub use cell::{CensoredSide, Decimal};
pub use cell::{has_comment_marker, is_missing};
pub use column::Column;
pub use condition::Condition;
pub use dataset::{
    CategoryColumn, Dataset, Documents, Features, NumberColumn, Numbers, Schema, SparseRows, UNKNOWN,
};
pub use escape::{escape_cell, is_formula};
pub use indicators::{join_point_masses, list_indicator_levels, parse_point_masses, split_point_masses};
pub use number_text::push_number;
pub use observation::{ColumnLimits, Limits, Observation};
pub use predictors::{Predictors, Term};
pub use read::is_panic_guarded;
pub use read::{Batches, FollowEvent, Follower};
pub use reading_record::ReadingRecord;
pub use samples::{Group, Sample, samples};
pub use select::{Kind, Selection};
pub(crate) use select::{distinct, is_yes_or_no};
pub use source::{ReadOptions, Source};
pub use storage::CensoredCell;
pub use table::Table;
pub(crate) use table::{FOLDER_TEXT, unnamed};
pub use units::{SamplingUnit, Subject, Units};
pub(crate) use words::documents;
