//! Where a command's results and notes go.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::{InputError, Result};
use crate::figure::{ColorDepth, Theme};
use crate::note::Note;
use crate::report::output::{failure, is_input, write_whole};
use crate::text::escape_controls;
use crate::watch::Watch;

/// Writes a result to stdout. A closed pipe means that the reader has had enough, which is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(failure("the output", error)),
        _ => Ok(()),
    }
}

/// Writes a long result to a file, which an interruption leaves as it was, or else to stdout.
pub fn to_file_or_stdout(
    path: Option<&Path>,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path.filter(|&path| path.as_os_str() != "-") else {
        if is_input(Path::new("/dev/stdout"), inputs) {
            return Err(InputError::operation_failed("write the output", "stdout goes to an input")
                .with_remedy("redirect it to another file"));
        }
        return to_stdout(write);
    };
    let watch = Watch::default();
    cancel_on_signals(&watch, &[SIGINT, SIGTERM])?;
    #[cfg(unix)]
    if is_hangup_fatal() {
        cancel_on_signals(&watch, &[signal_hook::consts::SIGHUP])?;
    }
    write_whole(path, inputs, |writer| {
        let mut writer = Interruptible { writer, watch };
        // Ctrl-C also ends a program that feeds this one, which must not pass for the end of the data.
        write(&mut writer).and_then(|()| writer.flush())
    })
}

/// Whether SIGHUP would end the process. Under `nohup` it is ignored, and catching it would undo that.
#[cfg(unix)]
fn is_hangup_fatal() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (signal_hook::consts::SIGHUP - 1)) == 0)
}

/// Lets a signal cancel the work rather than end the program. A second one still ends it at once.
pub fn cancel_on_signals(watch: &Watch, signals: &[i32]) -> Result<()> {
    for &signal in signals {
        let caught = flag::register_conditional_shutdown(signal, 128 + signal, watch.flag())
            .and(flag::register(signal, watch.flag()));
        caught.map_err(|error| InputError::operation_failed("catch Ctrl-C", error))?;
    }
    Ok(())
}

struct Interruptible<'a> {
    writer: &'a mut dyn Write,
    watch: Watch,
}

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.watch.check().map_err(io::Error::other)?;
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.watch.check().map_err(io::Error::other)?;
        self.writer.flush()
    }
}

pub fn print_notes<'a>(notes: impl IntoIterator<Item = &'a Note>) {
    notes.into_iter().for_each(|note| _ = writeln!(io::stderr(), "note: {}", escape_controls(&note.message)));
}

/// The terminal's theme, without colours if stdout goes elsewhere.
pub fn stdout_theme() -> Theme {
    let theme = Theme::detect();
    if io::stdout().is_terminal() { theme } else { Theme { color_depth: ColorDepth::None, ..theme } }
}
