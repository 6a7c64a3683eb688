//! The interface of a view.

use ratatui::layout::Rect;

use crate::analysis::KTableRow;
use crate::em::Run;
use crate::error::Result;
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::BackgroundWork;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::export::{Animator, create_replay_animator};
use crate::explorer::terminal::Mouse;
use crate::explorer::widgets::surface::Surface;
use crate::figure::Figure;

/// What a view did with an action or a mouse event.
pub enum Response {
    Handled,
    /// The controller's default applies, if there is one.
    Ignored,
    /// The view opened a run, which the Fit view should show.
    OpenedRun,
    /// The view needs a line of text, which it receives through [`View::handle_text`].
    Prompt(Prompt),
}

pub struct Prompt {
    pub title: String,
    pub help: String,
}

pub trait View {
    /// Starts the jobs for whatever the view lacks. Called after every event while the view is active.
    fn request_work(&mut self, _: &RunController) {}

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        Vec::new()
    }

    /// Whether the view's state must be discarded when the data's columns change.
    fn is_tied_to_columns(&self) -> bool {
        true
    }

    /// The iteration that playback must reach in this view, even after the displayed run has converged.
    fn min_final_iteration(&self) -> usize {
        0
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response;

    /// An error is shown in the prompt, which stays open.
    fn handle_text(&mut self, _: &str, _: &mut RunController) -> Result<()> {
        Ok(())
    }

    fn handle_mouse(&mut self, mouse: Mouse, controller: &mut RunController) -> Response {
        match mouse {
            Mouse::Wheel(notches) => {
                self.handle_action(ViewAction::Move { right: 0, up: -notches }, controller)
            }
            _ => Response::Ignored,
        }
    }

    /// Takes `&mut self` so that the view can remember its layout, for mouse events and for sizing its work.
    fn draw(&mut self, controller: &RunController, area: Rect, surface: &mut Surface);

    /// One line about what is shown.
    fn build_caption(&self, controller: &RunController) -> String;

    /// The view's plots, for export.
    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        controller.build_figure(None)
    }

    /// The view's table of K, for export.
    fn list_k_table_rows(&self) -> Vec<KTableRow> {
        Vec::new()
    }

    /// The view's run from iteration 0 to its end, for export.
    fn create_animator(&self, controller: &RunController, has_half_steps: bool) -> Option<Animator> {
        let (dataset, config, axes) =
            (controller.dataset.clone(), controller.config.model.clone(), controller.display.axes);
        let mut plot_data = dataset.plot_data.clone();
        if controller.display.prefers_histogram {
            plot_data.disable_survival();
        }
        create_replay_animator(controller, has_half_steps, move |frames, _| {
            let create_model = move |run: &Run| dataset.create_model(&config, run.get_parameters().clone());
            Ok(plot_data.animate_run(frames, axes, create_model))
        })
    }
}
