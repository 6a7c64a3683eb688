//! Bernoulli, Poisson, categorical and multinomial components, on tables or on text.
//!
//! A row is a sparse list of *features*: its non-zero counts and, where a table's columns are independent,
//! a marker for each missing cell that cancels the column's intercept. The statistics are the features' means.
//! A multinomial row's markers come after its features, and hold its observed total.

mod distributions;
mod family;
mod kernel;

pub use distributions::{Bernoulli, Categorical, Multinomial, Poisson};
pub use family::create_family;
