//! Colours by meaning, and their values in a terminal's palette or in pixels.

mod role;
mod scheme;
mod series;
mod xterm;

pub use role::ColorRole;
pub use scheme::ColorScheme;
pub use series::count_series_colors;
pub use xterm::{Rgb, index_to_rgb, mix_colors};
