//! The options of `fit` as text, so that the explorer can change them and parse them again.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use super::options::FitOptions;
use crate::analysis::Settings;
use crate::data::{ReadOptions, Source};
use crate::error::{Error, Result, UsageError};
use crate::explorer::{OptionList, OptionParser, OptionSpec};
use crate::family::Shape;

/// The options of `fit` that the explorer does not have.
const INFERENCE_OPTIONS: [&str; 1] = ["bootstrap"];

pub struct ClapOptionParser;

/// The options of `fit` that were on the command line. As a flattened field it must precede [`FitOptions`],
/// which removes its values from the matches.
#[derive(Debug)]
pub struct RawOptions(pub OptionList);

fn build_command() -> Command {
    FitOptions::augment_args(Command::new("emscope").no_binary_name(true).disable_help_flag(true))
}

fn get_name(argument: &Arg) -> String {
    argument.get_long().map_or_else(|| argument.get_id().to_string(), str::to_owned)
}

/// Keeps the first line of clap's message. The rest is about using the command line.
fn convert_error(error: clap::Error) -> Error {
    let message = error.to_string();
    UsageError::invalid_request(message.lines().next().unwrap_or("").trim_start_matches("error: ")).into()
}

impl RawOptions {
    fn from_matches(matches: &ArgMatches) -> Self {
        let mut options = Vec::new();
        for argument in build_command().get_arguments() {
            let id = argument.get_id().as_str();
            let occurrences = matches
                .get_raw_occurrences(id)
                .filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine));
            options.extend(occurrences.into_iter().flatten().map(|values| {
                let value = values.map(|value| value.to_string_lossy()).collect::<Vec<_>>().join(",");
                (get_name(argument), argument.get_action().takes_values().then_some(value))
            }));
        }
        Self(OptionList(options))
    }
}

impl FromArgMatches for RawOptions {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        Ok(Self::from_matches(matches))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        *self = Self::from_matches(matches);
        Ok(())
    }
}

impl Args for RawOptions {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl OptionParser for ClapOptionParser {
    fn parse_options(&self, options: &OptionList) -> Result<(ReadOptions, Settings)> {
        if let Some(name) = INFERENCE_OPTIONS.into_iter().find(|name| options.contains(name)) {
            return Err(UsageError::invalid_request(format!("the explorer has no --{name}"))
                .with_remedy("try emscope fit"));
        }
        let matches = build_command().try_get_matches_from(options.to_arguments()).map_err(convert_error)?;
        let options = FitOptions::from_arg_matches(&matches).map_err(convert_error)?;
        Ok((options.reading.options(), options.settings()?))
    }

    fn split_arguments(&self, arguments: &[String]) -> Result<(Source, OptionList)> {
        // A lesson always starts paused, so the flag is accepted and has no effect.
        let command = build_command().arg(Arg::new("data").required(true)).arg(clap::arg!(--paused));
        let matches = command.try_get_matches_from(arguments).map_err(convert_error)?;
        let source = matches.get_raw("data").into_iter().flatten().next().unwrap_or_default();
        Ok((Source::parse(source)?, RawOptions::from_matches(&matches).0))
    }

    fn list_options(&self) -> Vec<OptionSpec> {
        let describe = |argument: &Arg| {
            let name = get_name(argument);
            let choices = match &*name {
                "covariance" => ["auto"]
                    .into_iter()
                    .chain(Shape::ALL.map(Shape::name))
                    .chain(["factor"])
                    .map(str::to_owned)
                    .collect(),
                _ => argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect(),
            };
            let description = argument.get_help().map(ToString::to_string).unwrap_or_default();
            OptionSpec { name, description, is_flag: !argument.get_action().takes_values(), choices }
        };
        let mut options: Vec<OptionSpec> = build_command().get_arguments().map(describe).collect();
        options.retain(|option| !INFERENCE_OPTIONS.contains(&&*option.name));
        options
    }
}
