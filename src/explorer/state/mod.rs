//! The explorer's state, and the only layer that calls the engine. Nothing here draws.

pub mod command;
pub mod controller;
pub mod dataset;
pub mod export;
pub mod filter;
pub mod frame;
pub mod generator;
pub mod lesson;
pub mod list;
pub mod loader;
pub mod model_config;
pub mod optima;
pub mod options;
pub mod parameters;
pub mod player;
pub mod request;
pub mod run_config;
pub mod search;
pub mod tasks;
pub mod typed_data;
mod undo;
