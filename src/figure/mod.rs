//! What a plot holds, and how it is drawn to terminal cells, terminal graphics and files.
//!
//! A [`Plot`] knows nothing of its output, so the screen and a paper show the same figure. `cells` draws it with
//! characters. `drawing` lays it out as shapes, which each back end in `output` only has to copy.

mod animation;
mod axis;
mod cells;
mod color;
mod drawing;
mod fit;
mod geometry;
mod labels;
mod mark;
mod output;
mod pixels;
mod plot;
mod size;
mod theme;

pub use animation::Animation;
pub use axis::{Axis, Ticks};
pub use cells::{SgrState, Viewport, adapt_to_light_background, buffer_to_lines, gauge, sparkline, to_ascii};
pub use color::{ColorRole, Rgb};
pub use drawing::PixelPlot;
pub use fit::{
    CandidateRanking, MeanGeometry, PlaneKind, PlotData, PlotOptions, PlotRequest, PlotType, Projection,
    ReplayFrame, SeriesWindow, StepGeometry, Subject, find_next_frame, fit_figure, name_objective,
    replay_run, select_cluster_color,
};
pub use geometry::Point;
pub use mark::{Align, Bar, ErrorBar, Gauge, Mark, Marker, Raster, Stroke};
pub use output::{FigureFormat, GraphicsEncoder, GraphicsProtocol, write_gif};
pub use pixels::RgbaImage;
pub use plot::{Figure, Plot};
pub use size::FigureSize;
pub use theme::{ColorDepth, Glyphs, Theme};
