//! Pixel graphics: plots are drawn in cells first, and images replace those cells where the terminal can show them.

mod bandwidth;
mod compositor;
mod detection;
mod presenter;
#[cfg(test)]
mod tests;
mod tiles;
mod worker;

pub use compositor::Compositor;
pub use detection::GraphicsMode;

pub use tiles::PlacedPlot;
