//! The threads that forward terminal input and signals to the main thread's channel.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::decoder::Decoder;
use super::event::{Event, Key, Mouse};

/// How long one or two bytes wait for the rest of a sequence before they count as Escape or an Alt key.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(120);
/// A longer prefix can only be a sequence, whose remainder may be delayed by a retransmission.
const SEQUENCE_TIMEOUT: Duration = Duration::from_secs(2);

/// The threads are never joined, because they may be blocked in a read.
pub fn spawn_input_threads(events: &Sender<Event>) -> io::Result<()> {
    let sender = events.clone();
    thread::spawn(move || {
        _ = if cfg!(unix) { forward_bytes(&sender) } else { forward_console_records(&sender) };
        sender.send(Event::Disconnected)
    });
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
        let mut signals =
            signal_hook::iterator::Signals::new([SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH])?;
        let sender = events.clone();
        let to_event = |signal| match signal {
            SIGCONT => Event::Continued,
            SIGWINCH => Event::Resized,
            _ => Event::Terminated,
        };
        thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(to_event(signal))));
    }
    Ok(())
}

/// Reads the terminal until it hangs up, when crossterm's reader would spin forever.
fn forward_bytes(events: &Sender<Event>) -> io::Result<()> {
    let (chunks, mut decoder) = (spawn_reader()?, Decoder::default());
    loop {
        let chunk = match decoder.pending_length() {
            0 => chunks.recv().map_err(RecvTimeoutError::from),
            1 | 2 => chunks.recv_timeout(ESCAPE_TIMEOUT),
            _ => chunks.recv_timeout(SEQUENCE_TIMEOUT),
        };
        let decoded = match chunk {
            Ok(bytes) => decoder.decode(&bytes),
            Err(RecvTimeoutError::Timeout) => Vec::from_iter(decoder.flush()),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        decoded.into_iter().try_for_each(|event| events.send(event)).map_err(io::Error::other)?;
    }
}

/// Reads on a thread of its own, so that the decoder can wait with a timeout.
fn spawn_reader() -> io::Result<Receiver<Vec<u8>>> {
    let mut terminal: Box<dyn Read + Send> =
        if io::stdin().is_terminal() { Box::new(io::stdin()) } else { Box::new(File::open("/dev/tty")?) };
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        loop {
            match terminal.read(&mut buffer) {
                Ok(length @ 1..) if sender.send(buffer[..length].to_vec()).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    });
    Ok(chunks)
}

/// Reads the Windows console, which delivers input records instead of bytes.
fn forward_console_records(events: &Sender<Event>) -> io::Result<()> {
    loop {
        let event = match event::read()? {
            event::Event::Key(event) if !event.is_release() => convert_key(event).map(Event::Key),
            event::Event::Mouse(event) => convert_mouse(event).map(Event::Mouse),
            event::Event::Resize(..) => Some(Event::Resized),
            _ => None,
        };
        event.into_iter().try_for_each(|event| events.send(event)).map_err(io::Error::other)?;
    }
}

fn convert_key(event: KeyEvent) -> Option<Key> {
    let [has_control, has_alt] =
        [KeyModifiers::CONTROL, KeyModifiers::ALT].map(|modifier| event.modifiers.contains(modifier));
    Some(match event.code {
        // Windows reports AltGr, which types brackets on many keyboards, as Control with Alt.
        _ if has_alt && !has_control => return None,
        KeyCode::Char(character) if has_control && !has_alt => Key::Control(character),
        KeyCode::Char(character) => Key::Char(character),
        KeyCode::Enter => Key::Enter,
        KeyCode::Esc => Key::Escape,
        KeyCode::Backspace | KeyCode::Delete => Key::Backspace,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        _ => return None,
    })
}

fn convert_mouse(event: MouseEvent) -> Option<Mouse> {
    let position = Position::new(event.column, event.row);
    match event.kind {
        MouseEventKind::Down(MouseButton::Left) => Some(Mouse::Press(position)),
        MouseEventKind::Drag(MouseButton::Left) => Some(Mouse::Drag(position)),
        MouseEventKind::ScrollDown => Some(Mouse::Wheel(1)),
        MouseEventKind::ScrollUp => Some(Mouse::Wheel(-1)),
        _ => None,
    }
}
