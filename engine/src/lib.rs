//! The readers, the families, EM and the search of [emscope](https://docs.rs/emscope).
//!
//! Depend on `emscope`, which re-exports the stable part. This crate is separate so that only the code that
//! needs full optimisation gets it, and its modules can change in any release.
#![cfg_attr(
    not(all(feature = "parquet", feature = "xlsx")),
    allow(dead_code, reason = "the readers of the optional formats share helpers")
)]
#![allow(clippy::len_without_is_empty, reason = "the types that it flags are not part of the stable API")]

#[doc(hidden)]
pub mod analysis;
mod choice;
#[doc(hidden)]
pub mod cluster;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod em;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod family;
#[doc(hidden)]
pub mod mixture;
mod model_file;
#[doc(hidden)]
pub mod note;
#[doc(hidden)]
pub mod numeric;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod select;
mod settings;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod watch;
