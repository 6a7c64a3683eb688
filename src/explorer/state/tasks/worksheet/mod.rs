//! One iteration worked out as a textbook would: each formula, with this iteration's numbers substituted.

mod compute;
mod line;
mod notation;
mod sums;

pub use compute::{Worksheet, WorksheetSpec};
pub use line::{Line, Section};
