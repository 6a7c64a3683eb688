//! What leaves the program: the model file, the readable report, CSV and segmented photographs.

#[cfg(feature = "app")]
pub mod animation;
#[cfg(feature = "app")]
mod csv;
#[cfg(feature = "app")]
mod k_table;
mod model_file;
#[cfg(feature = "app")]
pub mod output;
#[cfg(feature = "app")]
pub mod segments;
#[cfg(feature = "app")]
mod summary;
#[cfg(feature = "app")]
mod trace;

#[cfg(feature = "app")]
pub use self::{
    csv::{Predictions, write_description, write_draws, write_k_table, write_predictions, write_table},
    k_table::{format_k_table, format_k_table_key},
    summary::{Page, format_estimate, format_evaluation, summary},
    trace::TraceFormat,
};
