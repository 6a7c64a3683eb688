//! The parts of the screen that frame the views, or that several views share.

pub mod bars;
pub mod chain;
pub mod clusters;
pub mod components;
pub mod description;
pub mod format;
pub mod groups;
pub mod history;
pub mod k_table;
pub mod layout;
pub mod narration;
pub mod optimum;
pub mod row_table;
pub mod surface;
pub mod table;
pub mod topics;
pub mod verdict;
