//! `emscope completions` and `emscope man`, both made from the same definitions as `--help`.

use std::io::{self, Write};

use clap_complete::Shell;
use clap_mangen::Man;

use super::output::to_stdout;
use crate::error::Result;

const EXIT_STATUS: &str =
    ".SH EXIT STATUS\n0 done, 1 unusable input or failed output, 2 wrong usage, 130 interrupted.\n";

pub fn completions(shell: Shell, mut program: clap::Command) -> Result<()> {
    // The generator panics if a write fails, so it gets a buffer rather than a pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "emscope", &mut script);
    to_stdout(|stdout| stdout.write_all(&script))
}

/// One page, with a section for each command in place of a page for each.
pub fn man(program: clap::Command) -> Result<()> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    to_stdout(|stdout| {
        let page = Man::new(program.clone());
        for section in [
            Man::render_title,
            Man::render_name_section,
            Man::render_synopsis_section,
            Man::render_options_section,
        ] {
            section(&page, stdout)?;
        }
        program.get_subcommands().try_for_each(|command| command_section(&program, command, stdout))?;
        let examples = program.get_after_help().map(ToString::to_string).unwrap_or_default();
        writeln!(stdout, ".SH EXAMPLES")?;
        for (command, purpose) in examples.lines().filter_map(|line| line.trim().split_once("  ")) {
            writeln!(stdout, ".TP\n\\fB{}\\fR\n{}", command.replace('-', "\\-"), purpose.trim())?;
        }
        stdout.write_all(EXIT_STATUS.as_bytes())
    })
}

/// A command's purpose, its usage, and the options that the program itself does not have.
fn command_section(
    program: &clap::Command,
    command: &clap::Command,
    writer: &mut dyn Write,
) -> io::Result<()> {
    let is_shared = |argument: &clap::Arg| {
        let is_same = |other: &clap::Arg| {
            other.get_long() == argument.get_long() && other.get_help() == argument.get_help()
        };
        !argument.is_positional() && program.get_arguments().any(is_same)
    };
    let shares = command.get_arguments().filter(|&argument| is_shared(argument)).count();
    let own = command.clone().mut_args(|argument| {
        if is_shared(&argument) { argument.hide(true) } else { argument.help_heading(None) }
    });
    let mut sections = Vec::new();
    let page = Man::new(own);
    page.render_synopsis_section(&mut sections)?;
    page.render_options_section(&mut sections)?;

    writeln!(writer, ".SH \"EMSCOPE {}\"", command.get_name().to_uppercase())?;
    writeln!(writer, "{}.\n.PP", command.get_about().unwrap_or_default())?;
    String::from_utf8_lossy(&sections)
        .lines()
        .filter(|line| !line.starts_with(".SH"))
        .try_for_each(|line| writeln!(writer, "{line}"))?;
    // Every command has --help and --threads.
    if shares > 2 {
        writeln!(writer, ".PP\nIts other options are described above; \\fB\\-\\-help\\fR lists them.")
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use crate::cli::Cli;

    /// The options of a command that none of `earlier` has, as a Markdown table.
    fn table(command: &clap::Command, earlier: &[&clap::Command]) -> String {
        let key = |argument: &clap::Arg| (argument.to_string(), argument.get_help().map(ToString::to_string));
        let known: Vec<_> = earlier.iter().flat_map(|command| command.get_arguments()).map(key).collect();
        let row = |argument: &clap::Arg| {
            let short = argument.get_long().and(argument.get_short()).map(|short| format!("-{short}, "));
            let values: Vec<_> = argument
                .get_possible_values()
                .iter()
                .map(|value| format!("`{}`", value.get_name()))
                .collect();
            let values =
                if values.is_empty() { String::new() } else { format!(". One of {}", values.join(", ")) };
            let default =
                argument.get_default_values().first().filter(|_| argument.get_action().takes_values());
            let default = default.map(|value| format!(" [default: {}]", value.display())).unwrap_or_default();
            let (name, help) = key(argument);
            let cells = [
                format!("`{}{name}`", short.unwrap_or_default()),
                help.unwrap_or_default() + &default + &values,
            ];
            format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
        };
        let is_new = |argument: &&clap::Arg| argument.get_id() != "help" && !known.contains(&key(argument));
        let rows: String = command.get_arguments().filter(is_new).map(row).collect();
        if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
    }

    /// `UPDATE_DOCS=1 cargo test` rewrites the page from its first command down.
    #[test]
    fn the_reference_has_every_command_and_option() {
        let mut program = Cli::command().disable_help_subcommand(true);
        program.build();
        let fit = program.find_subcommand("fit").unwrap();
        let mut expected = String::new();
        for command in program.get_subcommands() {
            let (name, about) = (command.get_name(), command.get_about().unwrap());
            let earlier = if name == "fit" { vec![] } else { vec![fit] };
            expected += &format!("\n## `emscope {name}`\n\n{about}.\n{}", table(command, &earlier));
        }
        let shared = "The explorer takes the options of `fit` apart from its outputs, and these.";
        expected += &format!("\n## `emscope [DATA]`\n\n{shared}\n{}", table(&program, &[fit]));

        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/options.md");
        let page = std::fs::read_to_string(path).unwrap();
        let (introduction, reference) = page.split_at(page.find("\n## `emscope").unwrap_or(page.len()));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, format!("{introduction}{expected}")).unwrap();
        } else {
            assert_eq!(reference, expected);
        }
    }
}
