//! The `emscope fit` command that reproduces the screen.

use super::controller::RunController;
use super::options::{OptionList, START_OPTIONS};
use super::parameters::estimate_size_bytes;
use super::run_config::StartOrigin;
use super::search::{Merging, SearchOutcome};
use crate::em::Stop;
use crate::mixture::MixtureParameters;
use crate::text::escape_controls;

/// The default name for saved edits to the data.
pub const DATA_FILE_NAME: &str = "edited.csv";
/// The default name for an exported start.
pub const START_FILE_NAME: &str = "start.json";
/// A start with more parameters than this goes in a file instead of on the command line.
const MAX_INLINE_START_BYTES: usize = 2000;
/// Linux's limit for one argument.
const MAX_ARGUMENT_BYTES: usize = 128 * 1024;

pub struct FitCommand {
    /// Quoted for a POSIX shell.
    pub text: String,
    /// What the user must know or do for the command to give the fit on screen.
    pub caveat: Option<String>,
}

/// The options that open the current run at iteration 0, except for an explicit start.
fn build_run_options(controller: &RunController) -> OptionList {
    let config = &controller.config;
    let options = controller.dataset.build_model_options(&config.model).without(&["init", "starts"]);
    match config.explicit_start {
        Some(_) => options,
        None => options.with("init", config.seeded_start.init).with("seed", config.seeded_start.seed),
    }
}

/// A mixture as a model file.
pub fn serialize_start(controller: &RunController, mixture: &MixtureParameters) -> serde_json::Value {
    serde_json::from_str(&controller.create_model(mixture).to_json()).unwrap_or_default()
}

/// Quotes the source and the options for a POSIX shell.
pub fn quote_arguments(source: &str, options: &OptionList) -> String {
    let source =
        if source.len() > 1 && source.starts_with('-') { format!("./{source}") } else { source.to_owned() };
    let arguments: Vec<String> = std::iter::once(source).chain(options.to_arguments()).collect();
    // Only a NUL cannot be quoted, and `printable` has replaced it.
    let arguments: Vec<_> = arguments.iter().map(|argument| escape_controls(argument)).collect();
    shlex::try_join(arguments.iter().map(|argument| &**argument)).unwrap_or_default()
}

pub fn build_command(controller: &RunController) -> FitCommand {
    let ((options, mut caveat), request) = (build_fit_options(controller), &controller.dataset.request);
    let source = match request.edited_data.as_ref().map(|data| data.saved_path()) {
        None => request.source.argument(),
        Some(Some(path)) => path.to_string_lossy().into_owned(),
        Some(None) => {
            caveat = Some(format!("The data are only in memory: write them to {DATA_FILE_NAME} with w."));
            DATA_FILE_NAME.to_owned()
        }
    };
    // A search's own clusters need no option.
    let is_default = |merging: &&Merging| !merging.is_edited && find_displayed_outcome(controller).is_some();
    let options = match controller.config.merging.as_ref().filter(|merging| !is_default(merging)) {
        Some(merging) => options.with("clusters", merging.list_clusters().len()),
        None => options,
    };
    let arguments = quote_arguments(&source, &options);
    if options.0.iter().any(|(name, value)| {
        name == "within" && value.as_ref().is_some_and(|value| value.len() > MAX_ARGUMENT_BYTES)
    }) {
        caveat = Some("The outer model is too large for a command line: after Z, write it with w, and give --within GROUP:FILE.".to_owned());
    }
    FitCommand { text: format!("emscope fit {arguments}"), caveat }
}

/// Whether `mixture` is still the start that `--means` gave.
fn is_typed_start(controller: &RunController, mixture: &MixtureParameters) -> bool {
    controller.dataset.settings().means.is_some() && controller.dataset.start.as_ref() == Some(mixture)
}

/// The search whose unchanged answer is displayed.
fn find_displayed_outcome(controller: &RunController) -> Option<&SearchOutcome> {
    let is_unchanged = controller.player.current_frame().is_none_or(|frame| frame.run.iteration() == 0);
    controller.config.search_outcome().filter(|_| is_unchanged).map(|outcome| &**outcome)
}

fn build_fit_options(controller: &RunController) -> (OptionList, Option<String>) {
    let (config, frame) = (&controller.config, controller.player.current_frame());
    if let Some(outcome) = find_displayed_outcome(controller) {
        return (outcome.options.clone(), None);
    }
    let (mut options, mut caveat) = (build_run_options(controller), None);
    options = match config.explicit_start.as_ref().map(|start| (&start.origin, &*start.mixture)) {
        Some((StartOrigin::File(path), _)) => options.with("start", path.display()),
        Some((_, mixture)) if is_typed_start(controller, mixture) => {
            let typed = controller
                .dataset
                .request
                .options
                .0
                .iter()
                .filter(|(name, _)| START_OPTIONS.contains(&&**name));
            OptionList(options.0.into_iter().chain(typed.cloned()).collect())
        }
        Some((_, mixture))
            if estimate_size_bytes(controller.dataset.family(), mixture.k()) <= MAX_INLINE_START_BYTES =>
        {
            options.with("start", serialize_start(controller, mixture))
        }
        Some(_) => {
            caveat = Some(format!(
                "This start is too large for a command line: write it to {START_FILE_NAME} with w."
            ));
            options.with("start", START_FILE_NAME)
        }
        None => {
            let is_sorted = |mixture: &MixtureParameters| {
                controller.dataset.sort_components(&config.model, mixture) == *mixture
            };
            let is_renumbered = frame.is_some_and(|frame| !is_sorted(frame.run.get_parameters()));
            caveat = is_renumbered
                .then(|| "fit lists the same components in the order of their means.".to_owned());
            options.with("starts", 1)
        }
    };
    // A start gives the families of its groups, and `fit` refuses them twice.
    if options.contains("start")
        && options
            .get("family")
            .is_some_and(|family| family.contains(':') || controller.dataset.family().spec.groups.len() > 1)
    {
        options = options.without(&["family"]);
    }
    // A start gives the logarithms too.
    if options.contains("start") {
        options = options.without(&["log"]);
    }
    // A run that was stepped past convergence has gone further than `fit` would.
    let unfinished = frame.filter(|frame| {
        matches!(frame.stop, None | Some(Stop::MaxIter))
            || frame.previous.as_ref().is_none_or(|previous| previous.stop().is_some())
    });
    if let Some(frame) = unfinished {
        options = options.with("tol", 0).with("max-iter", frame.run.iteration());
    }
    (options, caveat)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_splits_the_quoted_arguments_as_given() {
        let options =
            OptionList::default().with("columns", "it's $(x),a b").with("means", "-3,3").with("k", 2);
        let expected = ["./-data.csv", "--columns", "it's $(x),a b", "--means=-3,3", "-k", "2"];
        assert_eq!(shlex::split(&quote_arguments("-data.csv", &options)).unwrap(), expected);
    }
}
