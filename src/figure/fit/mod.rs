//! The picture of a model on its data, in the form that suits each family.

mod categories;
mod curves;
mod discriminant;
mod em_step;
mod groups;
mod histogram;
mod history;
mod incomplete;
mod intervals;
mod kaplan_meier;
mod layout;
mod marginal;
mod outline;
mod pairs;
mod photograph;
mod plot_data;
mod plot_options;
mod predictor;
mod profiles;
mod projection;
mod regression;
mod replay;
mod request;
mod rose;
mod sample;
mod scatter;
mod selection;
mod series;
mod series_window;
mod survival;
#[cfg(test)]
mod tests;
mod trajectories;

pub use em_step::{MeanGeometry, StepGeometry};
pub use history::name_objective;
pub use layout::fit_figure;
pub use plot_data::{PlotData, Subject};
pub use plot_options::{PlotOptions, select_cluster_color};
pub use projection::Projection;
pub use replay::{ReplayFrame, find_next_frame, replay_run};
pub use request::{PlaneKind, PlotRequest, PlotType};
pub use selection::CandidateRanking;
pub use series_window::SeriesWindow;
