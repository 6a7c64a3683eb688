//! The one table of commands. It yields the keys' actions, the palette, the key hints, the tabs, the help and
//! the list in the manual.

use super::action::ViewId::{
    self, Basins, Bound, ChooseK, Columns, Data, Fit, Grid, Math, Race, Rows, Starts,
};
use super::action::{Action, DialogId, LessonAction, PlaybackAction, RunAction, ViewAction};
use super::dialogs::{HelpSection, PaletteCommand, ViewKey};
use super::terminal::Key::{self, Char, Control};
use super::widgets::bars::KeyHint;

struct Command {
    /// The first is the one that is displayed.
    keys: &'static [Key],
    action: Action,
    name: &'static str,
    description: &'static str,
}

/// Related commands, which share a line of the help.
struct CommandGroup {
    keys_label: &'static str,
    summary: &'static str,
    commands: &'static [Command],
    /// The views that have a key hint for the group, each list with its label.
    hints: &'static [(&'static [ViewId], &'static str)],
}

macro_rules! group {
    ($keys_label:literal, $summary:literal, {$([$($key:expr),+] => $action:expr, $name:literal, $description:literal;)+} $(, $views:expr => $label:literal)*) => {
        CommandGroup {
            keys_label: $keys_label,
            summary: $summary,
            commands: &[$(Command { keys: &[$($key),+], action: $action, name: $name, description: $description }),+],
            hints: &[$((&$views, $label)),*],
        }
    };
}

/// More pages than any list has.
const ALL_PAGES: isize = 1 << 24;

#[rustfmt::skip]
const SECTIONS: [(&str, &[CommandGroup]); 4] = {
    use Action::{Lesson, Playback, Run, ShowDialog, ShowView, View};
    [
        ("The run", &[
            group!("space", "run or pause", {
                [Char(' ')] => Playback(PlaybackAction::Toggle), "run or pause", "Play the iterations, or stop playing";
            }, [Fit, Bound, Grid, Data] => "run"),
            group!("s b", "one iteration on or back", {
                [Char('s')] => Playback(PlaybackAction::Step(1)), "step", "Do one iteration: an E-step and an M-step";
                [Char('b')] => Playback(PlaybackAction::Step(-1)), "step back", "Go back one iteration";
            }, [Fit, Bound, Math, Grid] => "step"),
            group!("e", "half a step: E, then M", {
                [Char('e')] => Playback(PlaybackAction::HalfStep), "half step", "Do the next E-step or M-step alone";
            }, [Fit, Bound, Math] => "half step"),
            group!("< >", "slower or faster", {
                [Char('<')] => Playback(PlaybackAction::ChangeSpeed(-1)), "slower", "Lower the playback speed";
                [Char('>')] => Playback(PlaybackAction::ChangeSpeed(1)), "faster", "Raise the playback speed";
            }),
            group!("r R", "next seed, or the same again", {
                [Char('r')] => Run(RunAction::NextSeed), "next seed", "Start again from another random start";
                [Char('R')] => Run(RunAction::Restart), "restart", "Replay this run from iteration 0";
            }, [Fit, Grid] => "reseed"),
            group!("+ -", "more or fewer components", {
                [Char('+'), Char('=')] => Run(RunAction::ChangeComponentCount(1)), "more components", "Raise K by one";
                [Char('-')] => Run(RunAction::ChangeComponentCount(-1)), "fewer components", "Lower K by one";
            }, [Fit, Starts] => "K"),
            group!("f", "go to the best fit", {
                [Char('f')] => Run(RunAction::OpenBestFit), "best fit", "Open the best optimum that a search finds for this model";
            }, [Fit] => "best"),
            group!("W O", "twins; in Grid, each optimum", {
                [Char('W')] => Run(RunAction::FindTwins), "twins", "Find two nearly identical starts that end at different optima";
                [Char('O')] => View(ViewAction::ToggleDistinctOptima), "each optimum", "In Grid, choose one start for each distinct optimum";
            }, [Grid] => "twins, optima"),
            group!("i a c", "next init, algorithm, type", {
                [Char('i')] => Run(RunAction::CycleInit), "next init", "Start again with the next kind of initialization";
                [Char('a')] => Run(RunAction::CycleAlgorithm), "next algorithm", "Start again with the next form of EM";
                [Char('c')] => Run(RunAction::CycleCovarianceType), "next covariance type", "Start again with the next constraint on the covariances";
            }),
            group!("p", "prior on or off", {
                [Char('p')] => Action::TogglePrior, "toggle prior", "Maximize the log posterior under a conjugate prior, or log L alone";
            }),
            group!("u U", "undo or redo a change", {
                [Char('u')] => Action::Undo, "undo", "Return to the run and the data before the last change";
                [Char('U')] => Action::Redo, "redo", "Repeat the change that was undone";
            }, [Data] => "undo"),
        ]),
        ("By hand", &[
            group!("[ ]", "select a group or component", {
                [Char('[')] => View(ViewAction::CycleComponent(-1)), "previous component", "Select the previous component";
                [Char(']')] => View(ViewAction::CycleComponent(1)), "next component", "Select the next component";
            }, [Fit, Basins] => "select", [Columns] => "group"),
            group!("arrows", "move it, or the cursor", {
                [Key::Down] => View(ViewAction::Move { right: 0, up: -1 }), "move down", "Move the selected component or the cursor";
                [Key::Up] => View(ViewAction::Move { right: 0, up: 1 }), "move up", "Move the selected component or the cursor";
                [Key::Left] => View(ViewAction::Move { right: -1, up: 0 }), "move left", "Move the selected component or the cursor";
                [Key::Right] => View(ViewAction::Move { right: 1, up: 0 }), "move right", "Move the selected component or the cursor";
            }, [Starts, Basins, ChooseK, Rows, Math, Race, Data] => "move"),
            group!("( )", "narrow or widen it; zoom", {
                [Char('(')] => View(ViewAction::Widen(-1)), "narrow", "Narrow the selected component, zoom in, or show fewer starts";
                [Char(')')] => View(ViewAction::Widen(1)), "widen", "Widen the selected component, zoom out, or show more starts";
            }, [Basins, Bound] => "zoom", [Grid] => "starts"),
            group!("S D", "split or delete it", {
                [Char('S')] => View(ViewAction::Split), "split", "Split the selected component in two; in Data, spray points";
                [Char('D')] => View(ViewAction::Delete), "delete", "Delete the selected component; in Data, the nearest point";
            }),
            group!("F", "fix the next kind of parameter", {
                [Char('F')] => Run(RunAction::CycleFixedParameters), "fix parameters", "Hold the means, covariances or weights where they are";
            }),
            group!("Enter", "open what the cursor is on", {
                [Key::Enter] => View(ViewAction::Activate), "open selection", "Open the start, cell or model under the cursor, or list the selected group's rows";
            }, [Starts, Basins, Race, Grid] => "replay", [ChooseK] => "open", [Math] => "type", [Data] => "apply", [Columns] => "fit/exclude"),
            group!("Esc", "deselect, or stop a view's work", {
                [Key::Escape] => View(ViewAction::Cancel), "deselect", "Deselect the component, and stop the view's work";
            }),
            group!("n P", "next or previous lesson step", {
                [Char('n')] => Lesson(LessonAction::NextStep), "next lesson step", "Go on in a lesson, or caption the step being recorded";
                [Char('P')] => Lesson(LessonAction::PreviousStep), "previous lesson step", "Go back one step in a lesson";
            }),
            group!("Bksp", "restore a lesson's step", {
                [Key::Backspace] => Lesson(LessonAction::RestoreStep), "restore lesson step", "Undo whatever was changed since the step began";
            }),
        ]),
        ("Looking", &[
            group!("0-9 C Tab", "the views; A is Race too", {
                [Char('C')] => ShowView(Columns), "view columns", "Every column, by how well it separates the groups; pick the columns to fit";
                [Char('1')] => ShowView(Fit), "view fit", "The run on its data";
                [Char('2')] => ShowView(Starts), "view starts", "Hundreds of starts, and the local optima that they reach";
                [Char('3')] => ShowView(Basins), "view basins", "A map of which start leads to which optimum";
                [Char('4')] => ShowView(Bound), "view bound", "The ELBO under log L: why the likelihood never falls";
                [Char('5')] => ShowView(ChooseK), "view choose K", "BIC, AIC or ICL against the number of components";
                [Char('6')] => ShowView(Rows), "view rows", "Each row's responsibilities";
                [Char('7')] => ShowView(Math), "view math", "The formulas with this iteration's numbers; type in any parameter";
                [Char('8'), Char('A')] => ShowView(Race), "view race", "Every algorithm from this start";
                [Char('9')] => ShowView(Grid), "view grid", "Two to nine starts side by side, in lockstep";
                [Char('0')] => ShowView(Data), "view data", "Add, spray, erase or generate points while EM goes on";
                [Key::Tab] => Action::CycleView(1), "next view", "Show the view to the right";
                [Key::BackTab] => Action::CycleView(-1), "previous view", "Show the view to the left";
            }),
            group!("v", "the view's other form", {
                [Char('v')] => View(ViewAction::CycleMode), "other form", "Show the view's next form: other axes, order or criterion";
            }, [Starts] => "compare", [Basins] => "surface", [Bound] => "parameter", [ChooseK] => "criterion", [Rows] => "sort", [Math] => "picture", [Data] => "tool", [Columns] => "log"),
            group!("/", "filter the rows", {
                [Char('/')] => ShowDialog(DialogId::PaletteQuery("where ")), "filter rows", "Fit again on the rows that satisfy a condition, such as plan=basic or age>=40";
            }, [Rows] => "filter, refit"),
            group!("z Z", "fit inside a group; go back", {
                [Char('z')] => Action::EnterGroup, "fit inside group", "Drill down: choose a mixture for the rows of the selected group";
                [Char('Z')] => Action::RemoveFilter, "go back", "Leave the group, or remove the last filter";
            }),
            group!("x y X Y", "next or previous column", {
                [Char('x')] => View(ViewAction::CycleAxis { axis: 0, step: 1 }), "next x column", "Plot the next column across";
                [Char('y')] => View(ViewAction::CycleAxis { axis: 1, step: 1 }), "next y column", "Plot the next column upward";
                [Char('X')] => View(ViewAction::CycleAxis { axis: 0, step: -1 }), "previous x column", "Plot the previous column across";
                [Char('Y')] => View(ViewAction::CycleAxis { axis: 1, step: -1 }), "previous y column", "Plot the previous column upward";
            }, [Columns] => "plot"),
            group!("t G", "truth; colour by a column", {
                [Char('t')] => View(ViewAction::ToggleTruth), "toggle truth", "Show or hide the true classes and parameters";
                [Char('G')] => View(ViewAction::CycleColoring), "colour by column", "Colour the rows, and describe the components, by the next column that was not fitted";
            }),
            group!("j J", "merge or unmerge clusters", {
                [Char('j')] => View(ViewAction::ChangeMergeCount(1)), "merge clusters", "Join the next two clusters in the tree of merges";
                [Char('J')] => View(ViewAction::ChangeMergeCount(-1)), "unmerge clusters", "Undo the last merge in the tree of merges";
            }),
            group!("PgDn PgUp", "page; Home and End too", {
                [Key::PageDown] => View(ViewAction::Page(1)), "page down", "Move down a list by a page";
                [Key::PageUp] => View(ViewAction::Page(-1)), "page up", "Move up a list by a page";
                [Key::Home] => View(ViewAction::Page(-ALL_PAGES)), "first item", "Go to the top of a list";
                [Key::End] => View(ViewAction::Page(ALL_PAGES)), "last item", "Go to the bottom of a list";
            }),
            group!("N", "notes on the data and the fit", {
                [Char('N')] => ShowDialog(DialogId::Notes), "notes", "Read the notes on the data and the fit";
            }),
            group!("m g", "mouse on or off; glyphs", {
                [Char('m')] => Action::ToggleMouse, "toggle mouse", "Use the mouse for clicks and drags, or for selecting text";
                [Char('g')] => Action::CycleGlyphs, "next glyphs", "Draw with pixels, braille, blocks or ASCII";
            }),
        ]),
        ("In and out", &[
            group!("o", "open data", {
                [Char('o')] => ShowDialog(DialogId::Open), "open data", "Open a file or a bundled set";
            }),
            group!("T I", "type new data; insert rows", {
                [Char('T')] => ShowDialog(DialogId::NewData), "type new data", "Replace the data on screen by typed or pasted numbers";
                [Char('I')] => ShowDialog(DialogId::AddRows), "insert rows", "Add typed or pasted rows to the data on screen";
            }),
            group!("l K", "open a lesson; record one", {
                [Char('l')] => ShowDialog(DialogId::PaletteQuery("lesson ")), "lessons", "Pick a guided lesson from a menu";
                [Char('K')] => Lesson(LessonAction::ToggleRecording), "record a lesson", "Start recording your own lesson, or save it";
            }),
            group!("w", "write model, rows, figure...", {
                [Char('w')] => ShowDialog(DialogId::Export), "write", "Export or save the model, rows, figure, start, iterations or data";
            }, [Starts, ChooseK, Rows, Race] => "write"),
            group!("M L", "copy model or command line", {
                [Char('M')] => Action::CopyModel, "copy model", "Copy the model file to the clipboard";
                [Char('L')] => Action::CopyCommand, "copy command", "Copy the command that reproduces the screen";
            }),
            group!("^Z ^L", "suspend; redraw", {
                [Control('z')] => Action::Suspend, "suspend", "Return to the shell until fg";
                [Control('l')] => Action::Redraw, "redraw", "Repaint the whole screen";
            }),
            group!(":", "find any command or option", {
                [Char(':')] => ShowDialog(DialogId::Palette), "command palette", "Find a command, option, lesson or definition by name";
            }, ViewId::ALL => "find"),
            group!("?", "this help", {
                [Char('?')] => ShowDialog(DialogId::Help), "help", "Explain this view, and list the keys";
            }, ViewId::ALL => "help"),
            group!("q", "quit, as Ctrl-C does", {
                [Char('q'), Control('c')] => Action::Quit, "quit", "Leave the explorer";
            }, ViewId::ALL => "quit"),
        ]),
    ]
};

/// How many hints at the end of [`list_key_hints`] apply to every view.
pub const GLOBAL_HINT_COUNT: usize = 3;

fn list_groups() -> impl Iterator<Item = &'static CommandGroup> {
    SECTIONS.into_iter().flat_map(|(_, groups)| groups)
}

fn list_commands() -> impl Iterator<Item = &'static Command> {
    list_groups().flat_map(|group| group.commands)
}

pub fn find_action(key: Key) -> Option<Action> {
    list_commands().find(|command| command.keys.contains(&key)).map(|command| command.action)
}

pub fn find_key(action: Action) -> Option<Key> {
    list_commands().find(|command| command.action == action).map(|command| command.keys[0])
}

/// A hint for one action, outside the table's own.
pub fn build_key_hint(action: Action, label: &'static str) -> KeyHint {
    KeyHint::new(find_key(action).as_slice(), label)
}

pub fn list_key_hints(view: ViewId) -> Vec<KeyHint> {
    let build_hint = |group: &CommandGroup| {
        let &(_, label) = group.hints.iter().find(|(views, _)| views.contains(&view))?;
        Some(KeyHint { keys: group.commands.iter().map(|command| command.keys[0]).collect(), label })
    };
    list_groups().filter_map(build_hint).collect()
}

/// The groups that have a key hint in `view`.
pub fn list_view_keys(view: ViewId) -> Vec<ViewKey> {
    let build_row = |group: &CommandGroup| {
        let &(_, label) = group.hints.iter().find(|(views, _)| views.contains(&view))?;
        Some(ViewKey { keys: group.keys_label, label, summary: group.summary })
    };
    list_groups().filter_map(build_row).collect()
}

pub fn list_tabs() -> Vec<(Key, ViewId)> {
    ViewId::ALL.into_iter().filter_map(|view| Some((find_key(Action::ShowView(view))?, view))).collect()
}

pub fn list_palette_commands() -> impl Iterator<Item = PaletteCommand> {
    list_commands().map(|&Command { keys, action, name, description }| PaletteCommand {
        name,
        description,
        key: keys[0],
        action,
    })
}

pub fn list_help_sections() -> Vec<HelpSection> {
    let list_rows =
        |groups: &[CommandGroup]| groups.iter().map(|group| (group.keys_label, group.summary)).collect();
    SECTIONS.into_iter().map(|(title, groups)| HelpSection { title, rows: list_rows(groups) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_names_are_unique() {
        for command in list_commands() {
            assert!(
                command.keys.iter().all(|&key| find_action(key) == Some(command.action)),
                "{}",
                command.name
            );
            assert_eq!(
                list_commands().filter(|other| other.name == command.name).count(),
                1,
                "{}",
                command.name
            );
        }
    }

    #[test]
    fn every_view_but_columns_has_a_digit() {
        let is_digit = |(key, _): &&(Key, ViewId)| matches!(key, Char('0'..='9'));
        assert_eq!(list_tabs().iter().filter(is_digit).count(), ViewId::ALL.len() - 1);
    }

    #[test]
    fn the_manual_lists_exactly_these_keys() {
        let rows: String =
            list_groups().map(|group| format!("| `{}` | {} |\n", group.keys_label, group.summary)).collect();
        let table = format!("| Key | Action |\n|---|---|\n{rows}\n");
        assert!(
            include_str!("../../docs/explorer.md").contains(&table),
            "docs/explorer.md should contain\n{table}"
        );
    }
}
