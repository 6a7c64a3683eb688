//! One iteration worked out as a textbook would: each formula, with this iteration's numbers substituted.

mod compute;
mod equations;
mod line;
mod m_step;
mod notation;
mod picture;
mod sums;
mod units;

pub use compute::{Worksheet, WorksheetSpec};
pub use line::{Line, Section};
pub use picture::Picture;
