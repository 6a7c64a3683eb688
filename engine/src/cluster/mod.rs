//! Clusters above components: components with no valley in the density between them describe one group.

mod sample;
mod stability;
mod tree;
mod valley;

pub use stability::{Stability, assess_stability};
pub use tree::{Merge, MergeTree, Verdict, is_isolated};
