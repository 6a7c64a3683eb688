//! The explorer driven by keys, as a user would drive it, without a terminal.

mod animations;
mod clusters;
mod columns;
mod data_edits;
mod dialogs;
mod driver;
mod filters;
mod fit;
mod guide;
mod lesson_player;
mod lessons;
mod math;
mod reproduce;
mod screens;
mod selection;
mod twins;
mod undo;
mod units;
mod views;
