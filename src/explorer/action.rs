//! What a key, a click or a palette command asks for. An `isize` is a signed step count.

use super::terminal::Key;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Playback(PlaybackAction),
    Run(RunAction),
    View(ViewAction),
    Lesson(LessonAction),
    ShowView(ViewId),
    CycleView(isize),
    ShowDialog(DialogId),
    Undo,
    Redo,
    TogglePrior,
    /// Fits a mixture to the rows of the selected group.
    EnterGroup,
    RemoveFilter,
    CopyModel,
    CopyCommand,
    ToggleMouse,
    CycleGlyphs,
    Redraw,
    Suspend,
    Quit,
}

impl Action {
    /// Whether the action changes the run or the view, and nothing outside the explorer. Only these are
    /// allowed in a lesson file, and only these can make a lesson's caption false.
    pub fn is_scriptable(self) -> bool {
        use Action::*;
        matches!(
            self,
            Playback(_) | Run(_) | View(_) | ShowView(_) | CycleView(_) | Undo | Redo | TogglePrior
        )
    }
}

/// Moves through the current run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlaybackAction {
    Toggle,
    Step(isize),
    HalfStep,
    ChangeSpeed(isize),
}

/// Replaces the current run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunAction {
    NextSeed,
    Restart,
    ChangeComponentCount(isize),
    OpenBestFit,
    FindTwins,
    CycleInit,
    CycleAlgorithm,
    CycleCovarianceType,
    CycleFixedParameters,
}

/// Offered to the active view first. The controller has a default for those that the view ignores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewAction {
    Move {
        right: isize,
        up: isize,
    },
    Page(isize),
    /// Steps one plot axis (0 for x, 1 for y) through the columns.
    CycleAxis {
        axis: usize,
        step: isize,
    },
    CycleComponent(isize),
    SelectComponent(usize),
    /// Moves the view's cursor to a list item, or activates the item if the cursor is already there.
    SelectItem(usize),
    /// The same for one component's cell of an item.
    SelectCell {
        item: usize,
        component: usize,
    },
    /// Moves the cursor to an item, and changes its value by `step`.
    AdjustItem {
        index: usize,
        step: isize,
    },
    Widen(isize),
    ChangeMergeCount(isize),
    Split,
    Delete,
    CycleMode,
    /// Switches Grid between seeded starts and one start for each distinct optimum.
    ToggleDistinctOptima,
    ToggleTruth,
    CycleColoring,
    Activate,
    Cancel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LessonAction {
    NextStep,
    PreviousStep,
    RestoreStep,
    ToggleRecording,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DialogId {
    Palette,
    /// The palette, with this text already typed.
    PaletteQuery(&'static str),
    /// What the active view shows, and its keys.
    Help,
    AllKeys,
    /// The definition of the glossary's term with this index.
    Term(usize),
    Notes,
    Open,
    Export,
    NewData,
    AddRows,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewId {
    Columns,
    Fit,
    Starts,
    Basins,
    Grid,
    ChooseK,
    Rows,
    Math,
    Bound,
    Race,
    Data,
}

impl ViewId {
    /// In tab order, which is also the order of the discriminants.
    pub const ALL: [Self; 11] = [
        Self::Columns,
        Self::Fit,
        Self::Starts,
        Self::Basins,
        Self::Grid,
        Self::ChooseK,
        Self::Rows,
        Self::Math,
        Self::Bound,
        Self::Race,
        Self::Data,
    ];

    /// The view whose tab this one is under, which for most is itself.
    pub fn get_parent(self) -> Self {
        match self {
            Self::Basins | Self::Grid => Self::Starts,
            Self::Bound | Self::Race => Self::Math,
            _ => self,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Columns => "Columns",
            Self::Fit => "Fit",
            Self::Starts => "Starts",
            Self::Basins => "Basins",
            Self::Bound => "Bound",
            Self::ChooseK => "Choose K",
            Self::Rows => "Rows",
            Self::Math => "Math",
            Self::Race => "Race",
            Self::Grid => "Grid",
            Self::Data => "Data",
        }
    }
}

/// What a click on a region of the screen does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClickTarget {
    Action(Action),
    /// Presses a key, which also reaches a dialog.
    Key(Key),
    /// Selects an item of the open dialog's list.
    DialogItem(usize),
    /// Covers the targets beneath it.
    Ignore,
}

impl From<ViewAction> for ClickTarget {
    fn from(action: ViewAction) -> Self {
        Self::Action(Action::View(action))
    }
}
