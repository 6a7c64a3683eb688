//! The views. Each has its own cursor, background work and drawing.

mod basins;
mod bound;
mod choose;
mod columns;
mod data;
mod fit;
mod grid;
mod manager;
mod math;
mod race;
mod rows;
mod starts;
mod view;

pub use manager::ViewManager;
pub use view::Prompt;
