//! Raw mode and the alternate screen, restored exactly once however the program ends.

use std::io::{self, Write, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::style::{Attribute, Print, SetAttribute};
use crossterm::terminal::{
    self, Clear, ClearType, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
    WindowSize,
};
use crossterm::{cursor, execute};
use ratatui::layout::Size;

/// crossterm's mouse capture reports every motion. This limits it to clicks and drags.
const DISABLE_HOVER_REPORTS: &str = "\x1b[?1003l\x1b[?1002h";
const MAX_SIDE_CELLS: u16 = 1000;
/// The size in pixels that Windows OpenSSH reports for every window.
const PLACEHOLDER_WINDOW_PIXELS: [u16; 2] = [640, 480];

/// Shared with the panic hook. Restoring twice would move the cursor back over the panic message.
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

fn restore_terminal() {
    leave_alternate_screen();
    _ = terminal::disable_raw_mode();
}

fn leave_alternate_screen() {
    if IS_ACTIVE.swap(false, Ordering::SeqCst) {
        // Errors are ignored: a terminal that has hung up cannot be restored.
        _ = execute!(stdout(), DisableMouseCapture, DisableBracketedPaste);
        // Clearing is for terminals that have no alternate screen.
        _ = execute!(stdout(), SetAttribute(Attribute::Reset), Clear(ClearType::All), cursor::MoveTo(0, 0));
        _ = execute!(stdout(), EnableLineWrap, cursor::Show, LeaveAlternateScreen);
    }
}

fn compute_cell_size(window: &WindowSize) -> Option<Size> {
    let size = Size::new(window.width.checked_div(window.columns)?, window.height.checked_div(window.rows)?);
    ([window.width, window.height] != PLACEHOLDER_WINDOW_PIXELS).then_some(size)
}

/// The terminal, in raw mode until this is dropped.
pub struct Screen {
    is_mouse_enabled: bool,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let default_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // A reader catches the panics of a third-party decoder, and reports them as bad input.
            if !crate::data::is_panic_guarded() {
                restore_terminal();
                default_hook(panic);
            }
        }));
        let mut screen = Self { is_mouse_enabled: false };
        screen.enter_raw_mode()?;
        Ok(screen)
    }

    /// Also called after SIGCONT, when a shell may have changed the modes.
    pub fn enter_raw_mode(&mut self) -> io::Result<()> {
        // crossterm does nothing while it believes raw mode to be on.
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        self.is_mouse_enabled = false;
        if !IS_ACTIVE.swap(true, Ordering::SeqCst) {
            execute!(stdout(), EnterAlternateScreen)?;
        }
        // Without bracketed paste, pasted text would run commands. The legacy Windows console lacks it.
        _ = execute!(stdout(), EnableBracketedPaste);
        execute!(stdout(), cursor::Hide, DisableLineWrap)
    }

    /// Returns to the shell's screen, but stays in raw mode so that late replies are not echoed.
    pub fn leave(&mut self) {
        leave_alternate_screen();
    }

    /// Prints lines after [`Self::leave`]. Raw mode does not translate line feeds.
    pub fn print_lines(&mut self, lines: &[String]) -> io::Result<()> {
        let mut output = stdout().lock();
        lines.iter().try_for_each(|line| write!(output, "{line}\r\n")).and_then(|()| output.flush())
    }

    /// The size in cells. A serial line may report zero, and then gets 80×24.
    pub fn size(&self) -> Size {
        let reported = terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0);
        let (columns, rows) = reported.unwrap_or((80, 24));
        Size::new(columns.min(MAX_SIDE_CELLS), rows.min(MAX_SIDE_CELLS))
    }

    /// The size of a cell in pixels, if the terminal driver knows it.
    pub fn cell_size(&self) -> Option<Size> {
        compute_cell_size(&terminal::window_size().ok()?)
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        let mut output = stdout().lock();
        if IS_ACTIVE.load(Ordering::SeqCst) {
            output.write_all(text.as_bytes()).and_then(|()| output.flush())
        } else {
            Ok(())
        }
    }

    pub fn set_mouse_enabled(&mut self, is_enabled: bool) -> io::Result<()> {
        match (std::mem::replace(&mut self.is_mouse_enabled, is_enabled), is_enabled) {
            (false, true) => execute!(stdout(), EnableMouseCapture, Print(DISABLE_HOVER_REPORTS)),
            (true, false) => execute!(stdout(), DisableMouseCapture),
            _ => Ok(()),
        }
    }

    /// Sends OSC 11. Nothing waits for the reply, which may never come.
    pub fn query_background(&mut self) -> io::Result<()> {
        if cfg!(unix) { self.write("\x1b]11;?\x07") } else { Ok(()) }
    }

    /// Uses OSC 52, which reaches the user's own clipboard over SSH too.
    pub fn copy_to_clipboard(&mut self, text: &str) -> io::Result<()> {
        self.write(&format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)))
    }

    /// Restores the terminal and stops the process, as Ctrl-Z does. Returns after `fg`.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore_terminal();
        // The whole process group must stop, or the shell would keep waiting for the rest of a pipeline.
        #[cfg(unix)]
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        self.enter_raw_mode()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore_terminal();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_window_size_of_windows_openssh_gives_no_cell_size() {
        let window = WindowSize { columns: 160, rows: 50, width: 1600, height: 1000 };
        assert_eq!(compute_cell_size(&window), Some(Size::new(10, 20)));
        assert_eq!(compute_cell_size(&WindowSize { width: 640, height: 480, ..window }), None);
    }
}
