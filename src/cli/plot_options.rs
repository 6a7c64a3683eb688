//! The options of `emscope fit` that write figures and animations.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::analysis::{Analysis, Fit};
use crate::em::Run;
use crate::error::Result;
use crate::figure::{Figure, FigureFormat, FigureSize, PlaneKind, PlotRequest, PlotType, replay_run};
use crate::report::animation::{list_animation_paths, write_animation};
use crate::report::output::write_whole;
use crate::watch::Watch;

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Figures", group = ArgGroup::new("figure").multiple(true))]
pub struct PlotArguments {
    /// Draw a figure to an SVG, PNG or PDF file
    #[arg(long, value_name = "FIG.svg|png|pdf", group = "figure")]
    plot: Option<PathBuf>,
    /// Which figure [default: survival with --event, otherwise fit]
    #[arg(long, value_name = "TYPE", requires = "plot")]
    plot_type: Option<PlotType>,
    /// The fitted columns to draw
    #[arg(long, value_name = "X,Y", value_delimiter = ',', requires = "figure")]
    plot_columns: Vec<String>,
    /// The plane that three columns or more are drawn on [default: discriminant]
    #[arg(long, value_name = "PLANE", requires = "figure")]
    plot_projection: Option<PlaneKind>,
    /// In pixels, as 1200x700, or for print, as 6x4in, 12x8cm or 85x60mm
    #[arg(long, value_name = "WxH", requires = "figure")]
    plot_size: Option<FigureSize>,
    /// The title of the figure or the animation [default: the data and the model]
    #[arg(long, value_name = "TEXT", requires = "figure")]
    title: Option<String>,
    /// Replay the winning run as a GIF, or as numbered SVG, PNG or PDF frames
    #[arg(long, value_name = "OUT.gif", group = "figure")]
    animate: Option<PathBuf>,
    /// Give each E-step and each M-step a frame
    #[arg(long, requires = "animate")]
    half_steps: bool,
}

impl PlotArguments {
    /// The files that may be written, if their formats are known.
    pub fn list_paths(&self) -> Result<Vec<PathBuf>> {
        self.plot.as_deref().map(FigureFormat::from_path).transpose()?;
        let frames = self.animate.as_deref().map(list_animation_paths).transpose()?;
        Ok(self.plot.iter().cloned().chain(frames.into_iter().flatten()).collect())
    }

    fn create_request(&self) -> PlotRequest<'_> {
        let plane = self.plot_projection.unwrap_or_default();
        PlotRequest { plot_type: self.plot_type, columns: &self.plot_columns, plane }
    }

    pub fn check_columns(&self, analysis: &Analysis) -> Result<()> {
        self.plot
            .as_ref()
            .or(self.animate.as_ref())
            .map_or(Ok(()), |_| self.create_request().validate(analysis))
    }

    pub fn write_plot(&self, analysis: &Analysis, fit: &Fit, run: &Run, inputs: &[PathBuf]) -> Result<()> {
        let Some(path) = &self.plot else { return Ok(()) };
        let figure = self.create_request().build_figure(analysis, fit, run)?;
        let figure =
            Figure { size: self.plot_size, title: self.title.clone().unwrap_or(figure.title), ..figure };
        let bytes = figure.encode(FigureFormat::from_path(path)?)?;
        write_whole(path, inputs, |file| file.write_all(&bytes))
    }

    pub fn write_animation(
        &self,
        analysis: &Analysis,
        fit: &Fit,
        run: &Run,
        inputs: &[PathBuf],
        watch: &Watch,
    ) -> Result<()> {
        let Some(path) = &self.animate else { return Ok(()) };
        let (mut plot_data, axes) = self.create_request().prepare_scene(analysis, fit)?;
        plot_data.name = self.title.clone().unwrap_or(plot_data.name);
        let is_finished = |replay: &Run| replay.iteration() >= run.iteration();
        let (frames, order) = (
            replay_run(run.restart(watch)?, is_finished, self.half_steps, watch)?,
            analysis.order_components(run),
        );
        let model = fit.model.clone();
        let create_model = move |replay: &Run| {
            // Without the fit's clusters, the groups' numbers and names would go to single components.
            let frame_model = model.with_parameters(replay.get_parameters().select_components(&order));
            match model.clusters() {
                Some(clusters) => frame_model.with_clusters(clusters.to_vec()),
                None => frame_model,
            }
        };
        let mut animation = plot_data.animate_run(frames, axes, create_model);
        animation.size = self.plot_size;
        write_animation(&animation, path, inputs, watch)
    }
}
