//! Clusters above components: where several components describe one skewed or flat group, they are merged.

mod overlap;
mod stability;
mod tree;

pub use stability::{Stability, assess_stability};
pub use tree::{Merge, MergeTree};
