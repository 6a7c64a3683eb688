//! The controller and its views, of which one is active. Inactive views do no work.

use super::view::{Prompt, Response, View};
use super::{basins, bound, choose, columns, data, fit, grid, math, race, rows, starts};
use crate::explorer::action::{ViewAction, ViewId};
use crate::explorer::jobs::BackgroundWork;
use crate::explorer::state::controller::RunController;
use crate::explorer::terminal::Mouse;
use crate::explorer::widgets::narration::find_warning;

pub struct ViewManager {
    pub controller: RunController,
    pub active: ViewId,
    views: [Box<dyn View>; ViewId::ALL.len()],
    /// The controller's generation that `views` were created for.
    generation: u64,
    had_warning: bool,
}

fn create_view(id: ViewId) -> Box<dyn View> {
    match id {
        ViewId::Columns => Box::<columns::ColumnsView>::default(),
        ViewId::Fit => Box::<fit::FitView>::default(),
        ViewId::Starts => Box::<starts::StartsView>::default(),
        ViewId::Basins => Box::<basins::BasinsView>::default(),
        ViewId::Bound => Box::<bound::BoundView>::default(),
        ViewId::ChooseK => Box::<choose::ChooseView>::default(),
        ViewId::Rows => Box::<rows::RowsView>::default(),
        ViewId::Math => Box::<math::MathView>::default(),
        ViewId::Data => Box::<data::DataView>::default(),
        ViewId::Race => Box::<race::RaceView>::default(),
        ViewId::Grid => Box::<grid::GridView>::default(),
    }
}

impl ViewManager {
    pub fn new(controller: RunController) -> Self {
        let (views, generation) = (ViewId::ALL.map(create_view), controller.generation);
        Self { controller, active: ViewId::Fit, views, generation, had_warning: false }
    }

    /// The active view, and the controller that its methods take.
    pub fn split_borrow(&mut self) -> (&mut dyn View, &mut RunController) {
        if std::mem::replace(&mut self.generation, self.controller.generation) != self.generation {
            let tied = self.views.iter_mut().zip(ViewId::ALL).filter(|(view, _)| view.is_tied_to_columns());
            tied.for_each(|(view, id)| *view = create_view(id));
        }
        (self.views[self.active as usize].as_mut(), &mut self.controller)
    }

    /// Whether Enter in the active view is for groups, and not for starts, models or parameters.
    pub fn shows_groups(&self) -> bool {
        use ViewId::{Basins, Bound, ChooseK, Data, Grid, Math, Race, Starts};
        !matches!(self.active, Starts | Basins | Bound | ChooseK | Math | Race | Grid | Data)
    }

    pub fn handle_action(&mut self, action: ViewAction) -> Option<Prompt> {
        let opens_group = action == ViewAction::Activate && self.shows_groups();
        let (view, controller) = self.split_borrow();
        if action == ViewAction::Cancel {
            view.list_work().into_iter().for_each(BackgroundWork::stop);
        }
        match view.handle_action(action, controller) {
            Response::Handled => {}
            Response::Ignored if opens_group => match controller.display.selected_component {
                Some(_) => self.active = ViewId::Rows,
                None => controller.handle_view_action(ViewAction::SelectComponent(0)),
            },
            Response::Ignored => controller.handle_view_action(action),
            Response::OpenedRun => self.active = ViewId::Fit,
            Response::Prompt(prompt) => return Some(prompt),
        }
        None
    }

    pub fn handle_mouse(&mut self, mouse: Mouse) {
        let (view, controller) = self.split_borrow();
        if let Response::OpenedRun = view.handle_mouse(mouse, controller) {
            self.active = ViewId::Fit;
        }
    }

    /// Takes the jobs' results, and starts the jobs that are now needed.
    pub fn update(&mut self) {
        self.controller.player.update();
        for (view, id) in self.views.iter_mut().zip(ViewId::ALL) {
            for work in view.list_work() {
                work.poll();
                if id != self.active {
                    work.discard_partial();
                }
            }
        }
        let shows_comparison = self.active == ViewId::ChooseK;
        let (view, controller) = self.split_borrow();
        view.request_work(controller);
        controller.player.set_min_final_iteration(view.min_final_iteration());
        controller.update(shows_comparison, view.list_work().iter().any(|work| work.progress().is_some()));
        // A new warning replaces the notice, which would otherwise hide it until the next key.
        let has_warning = find_warning(controller).is_some();
        if !std::mem::replace(&mut self.had_warning, has_warning) && has_warning {
            self.controller.notice = None;
        }
    }

    pub fn is_view_busy(&mut self) -> bool {
        self.split_borrow().0.list_work().iter().any(|work| work.progress().is_some())
    }

    pub fn is_busy(&mut self) -> bool {
        self.controller.is_changing() || self.controller.is_searching() || self.is_view_busy()
    }
}
