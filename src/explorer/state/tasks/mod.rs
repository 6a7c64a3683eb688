//! The computations behind the views. Each runs in a job, and returns plain data.

pub mod basins;
pub mod bound;
pub mod columns;
pub mod distinct;
pub mod grid;
pub mod groups;
pub mod listing;
pub mod plane;
pub mod race;
pub mod rows;
pub mod series;
pub mod starts;
pub mod twins;
pub mod worksheet;
