//! The engine's tests, outside its crate so that its optimised code is compiled once and not again with them.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod analysis;
mod data;
