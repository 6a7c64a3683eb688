//! The events that wake the main thread.

use std::fmt;

use ratatui::layout::Position;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Control(char),
    Enter,
    Escape,
    Backspace,
    Tab,
    BackTab,
    Left,
    Right,
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    End,
}

const KEY_NAMES: [(Key, &str); 14] = [
    (Key::Char(' '), "space"),
    (Key::Enter, "Enter"),
    (Key::Escape, "Esc"),
    (Key::Backspace, "Backspace"),
    (Key::Tab, "Tab"),
    (Key::BackTab, "BackTab"),
    (Key::Left, "left"),
    (Key::Right, "right"),
    (Key::Up, "up"),
    (Key::Down, "down"),
    (Key::PageUp, "PgUp"),
    (Key::PageDown, "PgDn"),
    (Key::Home, "Home"),
    (Key::End, "End"),
];

impl Key {
    /// Parses one character, or a key's name in any letter case, as lesson files write them.
    pub fn from_name(name: &str) -> Option<Self> {
        let named_key = KEY_NAMES.iter().find(|(_, key_name)| key_name.eq_ignore_ascii_case(name));
        named_key.map(|&(key, _)| key).or_else(|| name.parse().ok().map(Self::Char))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (KEY_NAMES.iter().find(|(key, _)| key == self), self) {
            (None, Self::Char(character)) => write!(formatter, "{character}"),
            (None, Self::Control(character)) => write!(formatter, "^{}", character.to_ascii_uppercase()),
            (entry, _) => formatter.write_str(entry.map_or("", |(_, name)| name)),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mouse {
    Press(Position),
    Drag(Position),
    /// One notch of the wheel: 1 is down and -1 is up.
    Wheel(isize),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Key(Key),
    Mouse(Mouse),
    /// The text of a bracketed paste.
    Paste(String),
    Resized,
    /// A cursor position report, which acknowledges the oldest frame in flight.
    FrameAcknowledged,
    /// The terminal's background color, in reply to OSC 11.
    Background([u8; 3]),
    /// Any other control sequence or control string, without its leading ESC or its string terminator.
    Reply(String),
    /// A job has posted a result or finished.
    JobProgress,
    JobPanicked,
    /// Plots have been rendered to images.
    ImagesReady,
    /// SIGCONT.
    Continued,
    /// A terminating signal.
    Terminated,
    /// End of file on the terminal.
    Disconnected,
}
