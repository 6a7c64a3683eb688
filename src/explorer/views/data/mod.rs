//! The Data view: adding, spraying and erasing points, or generating them, while EM goes on.

mod brush;

use brush::Brush;
use ratatui::layout::Rect;

use super::view::{Response, View};
use crate::error::{Result, UsageError};
use crate::explorer::action::{Action, ClickTarget, DialogId, ViewAction};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::generator::{GENERATOR_SETTINGS, Generator};
use crate::explorer::state::list::{cycle_choice, move_clamped};
use crate::explorer::terminal::Mouse;
use crate::explorer::widgets::layout::{draw_rule, split_side_panel, take_left, take_right, take_top};
use crate::explorer::widgets::surface::{Surface, highlight_if};
use crate::explorer::widgets::{components, history};
use crate::figure::{Figure, PlotOptions, Viewport};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Tool {
    #[default]
    Add,
    Spray,
    Erase,
    Generate,
}

const TOOLS: [Tool; 4] = [Tool::Add, Tool::Spray, Tool::Erase, Tool::Generate];

#[derive(Default)]
pub struct DataView {
    tool: Tool,
    /// `None` for data that have no axes.
    brush: Option<Brush>,
    generator: Generator,
    setting_index: usize,
    /// The number of groups in the last generated data.
    generated_group_count: Option<usize>,
    viewport: Option<Viewport>,
}

impl DataView {
    fn update_brush(&mut self, controller: &RunController) {
        // Generated data set their own axes.
        let previous = self.brush.take().filter(|_| self.tool != Tool::Generate);
        self.brush = Brush::fit_to_data(previous, controller);
    }

    fn apply_tool(&mut self, tool: Tool, controller: &mut RunController) -> Result<()> {
        self.update_brush(controller);
        match (tool, &mut self.brush) {
            (Tool::Generate, _) => {
                let group_count = Some(self.generator.group_count());
                let continues =
                    std::mem::replace(&mut self.generated_group_count, group_count) == group_count;
                controller.open_generated_data(self.generator, continues)
            }
            (_, None) => Err(UsageError::invalid_request("these data have no axes to draw on")
                .with_remedy("I adds typed rows")),
            (Tool::Add, Some(brush)) => brush.add_point(controller),
            (Tool::Spray, Some(brush)) => brush.spray_points(controller),
            (Tool::Erase, Some(brush)) => brush.erase_points(controller),
        }
    }

    fn draw_tools(&self, area: &mut Rect, surface: &mut Surface) {
        let mut row_area = take_top(area, 1);
        for (index, tool) in TOOLS.into_iter().enumerate() {
            let name = highlight_if(surface.accent(format!("{tool:?}")), tool == self.tool);
            let name_area = take_left(&mut row_area, name.width() + if area.width >= 28 { 2 } else { 1 });
            surface.draw_line(name_area, 0, name);
            surface.add_click_target(name_area, ViewAction::SelectItem(index));
        }
        if self.tool == Tool::Generate {
            return self.draw_settings(area, surface);
        }
        for (key, text, dialog) in [
            ("T", " type new data", DialogId::NewData),
            ("I", " insert typed rows", DialogId::AddRows),
            ("w", " save the data", DialogId::Export),
        ] {
            let row_area = take_top(area, 1);
            surface.draw_line(row_area, 0, vec![surface.accent(key), surface.muted(text)]);
            surface.add_click_target(row_area, ClickTarget::Action(Action::ShowDialog(dialog)));
        }
    }

    fn draw_settings(&self, area: &mut Rect, surface: &mut Surface) {
        for (index, (setting, value)) in
            GENERATOR_SETTINGS.iter().zip(self.generator.list_values()).enumerate()
        {
            let mut row_area = take_top(area, 1);
            row_area.width = row_area.width.min(24);
            surface.add_click_target(row_area, ViewAction::AdjustItem { index, step: 0 });
            let mut control_area = take_right(&mut row_area, 11);
            surface.draw_line(
                row_area,
                0,
                highlight_if(surface.plain(setting.name), index == self.setting_index),
            );
            for (span, step) in [
                (surface.accent("← "), -1),
                (surface.plain(format!("{value:^7}")), 0),
                (surface.accent(" →"), 1),
            ] {
                let span_area = take_left(&mut control_area, span.width());
                surface.draw_line(span_area, 0, span);
                surface.add_click_target(span_area, ViewAction::AdjustItem { index, step });
            }
        }
    }

    fn adjust_setting(&mut self, index: usize, step: isize, controller: &mut RunController) -> Result<()> {
        self.setting_index = index;
        self.generator.adjust(index, step);
        if step == 0 { Ok(()) } else { self.apply_tool(Tool::Generate, controller) }
    }
}

fn report_result(result: Result<()>, controller: &mut RunController) -> Response {
    result.unwrap_or_else(|error| controller.notify_error(&error));
    Response::Handled
}

impl View for DataView {
    fn is_tied_to_columns(&self) -> bool {
        false
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        self.update_brush(controller);
        let mut result = Ok(());
        match (action, self.tool, &mut self.brush) {
            (ViewAction::CycleMode, ..) => self.tool = cycle_choice(&TOOLS, self.tool),
            (ViewAction::SelectItem(index), ..) => self.tool = TOOLS[index],
            (ViewAction::AdjustItem { index, step }, ..) => {
                result = self.adjust_setting(index, step, controller)
            }
            (ViewAction::Move { right, up }, Tool::Generate, _) => {
                result = self.adjust_setting(
                    move_clamped(self.setting_index, -up, GENERATOR_SETTINGS.len()),
                    right,
                    controller,
                );
            }
            (ViewAction::Move { right, up }, _, Some(brush)) => brush.move_cursor(right, up),
            (ViewAction::Widen(step), _, Some(brush)) => brush.scale_radius(step),
            (ViewAction::Activate, tool, _) => result = self.apply_tool(tool, controller),
            (ViewAction::Split, ..) => result = self.apply_tool(Tool::Spray, controller),
            (ViewAction::Delete, _, Some(brush)) => result = brush.delete_nearest_point(controller),
            _ => return Response::Ignored,
        }
        report_result(result, controller)
    }

    fn handle_mouse(&mut self, mouse: Mouse, controller: &mut RunController) -> Response {
        let (Mouse::Press(position) | Mouse::Drag(position)) = mouse else {
            let Mouse::Wheel(notches) = mouse else { return Response::Ignored };
            return self.handle_action(ViewAction::Widen(notches), controller);
        };
        let point = self.viewport.as_ref().and_then(|viewport| viewport.point(position));
        let (Some(point), Some(brush), false) = (point, &mut self.brush, self.tool == Tool::Generate) else {
            return Response::Ignored;
        };
        brush.set_cursor(point);
        report_result(self.apply_tool(self.tool, controller), controller)
    }

    fn draw(&mut self, controller: &RunController, area: Rect, surface: &mut Surface) {
        self.update_brush(controller);
        let [main, mut side] = split_side_panel(area, 0.39, surface);
        self.draw_tools(&mut side, surface);
        let (Some(frame), Some(model)) = (controller.player.displayed_frame(), controller.displayed_model())
        else {
            return;
        };
        draw_rule(take_top(&mut side, 1), vec![surface.muted("the fit")], surface);
        let row_count = components::draw(controller, &model, None, side, surface);
        take_top(&mut side, row_count);
        history::draw(controller, &frame.run, side, surface);

        let responsibility_model = controller.responsibility_model();
        let plot_options = PlotOptions {
            series: None,
            axes: self.brush.as_ref().map(Brush::columns),
            judge: responsibility_model.as_ref(),
            truth: controller.display.shows_truth,
            ..controller.create_plot_options(&model, Some(main.as_size()))
        };
        let plot_data = &controller.dataset.plot_data;
        let mut figure = match plot_options.axes {
            Some(axes) => Figure::new("", vec![plot_data.build_cartesian_plot(&plot_options, axes)]),
            None => plot_data.figure(&plot_options),
        };
        if let (Some(brush), Some(plot), false) =
            (&self.brush, figure.plots.first_mut(), self.tool == Tool::Generate)
        {
            brush.add_to_plot(plot, self.tool != Tool::Add);
        }
        self.viewport = surface.draw_figure(main, &figure).pop();
    }

    fn build_caption(&self, _: &RunController) -> String {
        let cursor = self.brush.as_ref().map(Brush::format_cursor);
        match (self.tool, cursor) {
            (Tool::Generate, _) if self.generated_group_count.is_none() => {
                "Enter replaces the data by a draw from a mixture; the arrows change it live.".to_owned()
            }
            (Tool::Generate, _) => GENERATOR_SETTINGS[self.setting_index].description.to_owned(),
            (_, None) => "These data have no axes to draw on. I inserts typed rows.".to_owned(),
            (Tool::Add, Some(cursor)) => {
                format!("Enter or a click adds a point at {cursor}. D deletes the nearest.")
            }
            (Tool::Spray, Some(cursor)) => {
                format!("Enter or a drag sprays a cloud at {cursor}. ( ) change its size.")
            }
            (Tool::Erase, Some(cursor)) => {
                format!("Enter or a drag erases the points around {cursor}. ( ) change the size.")
            }
        }
    }
}
