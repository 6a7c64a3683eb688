//! The terminal: raw mode and its restoration, input decoding, diff rendering and frame pacing.

mod decoder;
mod event;
mod input;
mod pacer;
mod renderer;
mod screen;

pub use event::{Event, Key, Mouse};
pub use input::spawn_input_threads;
pub use pacer::FramePacer;
pub use renderer::DiffRenderer;
pub use screen::Screen;
