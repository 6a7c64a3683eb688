//! Tests that run the real program.
#![cfg(feature = "app")]
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

#[cfg(unix)]
mod explorer;
mod figures;
mod inspection;
mod option_pairs;
mod outputs;
mod plan;
mod predict;
mod report;
mod results;
mod support;
#[cfg(unix)]
mod terminal;
