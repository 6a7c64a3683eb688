//! What leaves the program: the readable report, CSV and segmented photographs.

pub mod animation;
mod csv;
mod k_table;
pub mod output;
mod plan;
pub mod segments;
pub mod sentences;
mod summary;
mod trace;
mod verdict;

pub use self::{
    csv::{
        Predictions, write_description, write_draws, write_k_table, write_parameters, write_predictions,
        write_table,
    },
    k_table::{format_k_table, format_k_table_key},
    plan::format_plan,
    summary::{Page, format_estimate, format_evaluation, format_report},
    trace::TraceFormat,
    verdict::format_verdict,
};
