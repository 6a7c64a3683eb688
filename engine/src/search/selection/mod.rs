//! Choosing K and the covariance type: every candidate gets a quick fit seeded from its neighbours, and those
//! near the lead get a real search.

mod promotion;
mod ranks;
mod selector;
mod space;
mod table;

pub use selector::select_model;
pub use space::SelectionSpace;
