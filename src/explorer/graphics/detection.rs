//! Finds the graphics protocol by asking the terminal. Nothing waits for a reply.
//!
//! The first round has only queries that every terminal ignores or answers. The second has those that some would
//! print or act on, and goes only to a terminal whose first replies make them safe. Each round ends with a request
//! for the device attributes, whose reply shows that no other is still to come.

use clap::ValueEnum;
use ratatui::layout::Size;

use crate::figure::{GraphicsEncoder, GraphicsProtocol, Rgb};

const VERSION_QUERY: &str = "\x1b[>0q";
const CELL_SIZE_QUERY: &str = "\x1b[16t";
const ATTRIBUTES_QUERY: &str = "\x1b[c";
const KITTY_QUERY: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\";
/// XTSMGRAPHICS, for the number of color registers and the largest image.
const SIXEL_LIMITS_QUERY: &str = "\x1b[?1;1;0S\x1b[?2;1;0S";
/// The device attribute of a terminal with sixel graphics.
const SIXEL_ATTRIBUTE: u16 = 4;
/// Assumed when a protocol is forced, or scales its images, and the terminal reports no size.
const DEFAULT_CELL_SIZE: Size = Size::new(10, 20);
/// `MAX_GRAPHICS` in xterm's source. An image beyond these disappears when the window is redrawn.
const XTERM_MAX_IMAGES: usize = 16;
/// Earlier releases of iTerm2 may answer the kitty query, but fail to show the images.
const MIN_ITERM2_KITTY_VERSION: [u32; 3] = [3, 6, 6];

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum GraphicsMode {
    Auto,
    Kitty,
    Sixel,
    Iterm2,
    None,
}

pub struct SupportDetector {
    mode: GraphicsMode,
    unsent_queries: String,
    answered_rounds: u8,
    /// The reply to XTVERSION, such as `WezTerm 20240203`.
    version: Option<String>,
    has_kitty: bool,
    has_sixel: bool,
    color_count: usize,
    max_sixel_size: Size,
    cell_size: Option<Size>,
    pub background: Option<Rgb>,
}

impl SupportDetector {
    /// `get_variable` reads the environment. A multiplexer answers for itself, so it is not asked.
    pub fn new(mode: GraphicsMode, get_variable: impl Fn(&str) -> Option<String>) -> Self {
        let term = get_variable("TERM").unwrap_or_default();
        let is_in_tmux_or_screen = ["TMUX", "STY"].into_iter().any(|name| get_variable(name).is_some())
            || ["tmux", "screen"].iter().any(|prefix| term.starts_with(prefix));
        let mode = match mode {
            GraphicsMode::Sixel => mode,
            // These drop an iTerm2 image, and take a kitty image for the pane's title.
            _ if is_in_tmux_or_screen => GraphicsMode::None,
            GraphicsMode::Auto if get_variable("ZELLIJ").is_some() => GraphicsMode::None,
            _ => mode,
        };
        // The Windows console's input has no replies.
        let can_query = cfg!(unix) && mode != GraphicsMode::None;
        let queries = if can_query { &[VERSION_QUERY, CELL_SIZE_QUERY, ATTRIBUTES_QUERY][..] } else { &[] };
        Self {
            mode,
            unsent_queries: queries.concat(),
            answered_rounds: 0,
            version: None,
            has_kitty: false,
            has_sixel: false,
            color_count: 256,
            max_sixel_size: Size::new(u16::MAX, u16::MAX),
            cell_size: None,
            background: None,
        }
    }

    /// The queries to send with the next frame, whose acknowledgement then follows their replies.
    pub fn take_queries(&mut self) -> String {
        std::mem::take(&mut self.unsent_queries)
    }

    /// A resize may be a change of font, and xterm's largest image is its window.
    pub fn repeat_size_queries(&mut self) {
        if self.answered_rounds >= 2 && self.select_protocol().is_some() {
            self.unsent_queries =
                [CELL_SIZE_QUERY, if self.has_sixel { SIXEL_LIMITS_QUERY } else { "" }].concat();
        }
    }

    /// `reply` is a sequence without its leading ESC or its string terminator.
    pub fn record_reply(&mut self, reply: &str) {
        let parse_numbers = |prefix: &str, suffix: char| -> Option<Vec<u16>> {
            let parameters = reply.strip_prefix(prefix)?.strip_suffix(suffix)?;
            Some(parameters.split(';').map(|number| number.parse().unwrap_or(u16::MAX)).collect())
        };
        if let Some(attributes) = parse_numbers("[?", 'c') {
            // The first parameter is the conformance level.
            self.has_sixel = attributes[1..].contains(&SIXEL_ATTRIBUTE);
            self.finish_round();
        } else if let Some(version) = reply.strip_prefix("P>|") {
            self.version = Some(version.to_owned());
        } else if reply == "_Gi=31;OK" {
            self.has_kitty = true;
        }
        match parse_numbers("[6;", 't').or_else(|| parse_numbers("[?", 'S')).as_deref() {
            Some(&[height, width]) if reply.ends_with('t') => self.cell_size = Some(Size::new(width, height)),
            Some(&[1, 0, count @ (2..)]) => self.color_count = count.into(),
            Some(&[2, 0, width @ (1..), height @ (1..)]) => self.max_sixel_size = Size::new(width, height),
            _ => {}
        }
    }

    fn finish_round(&mut self) {
        self.answered_rounds = self.answered_rounds.saturating_add(1);
        let kitty_query = (self.version.is_some() && self.mode == GraphicsMode::Auto).then_some(KITTY_QUERY);
        let queries: String =
            kitty_query.into_iter().chain(self.has_sixel.then_some(SIXEL_LIMITS_QUERY)).collect();
        match self.answered_rounds {
            1 if queries.is_empty() || self.is_named(&["tmux"]) => self.answered_rounds = 2,
            1 => self.unsent_queries = queries + ATTRIBUTES_QUERY,
            _ => {}
        }
    }

    fn is_named(&self, names: &[&str]) -> bool {
        self.version.as_ref().is_some_and(|version| names.iter().any(|name| version.starts_with(name)))
    }

    /// The numbers in a version such as `iTerm2 3.6.6beta1`, after the name.
    fn parse_version_numbers(&self) -> Vec<u32> {
        let numbers = self.version.as_deref().and_then(|version| version.split(' ').nth(1)).unwrap_or("");
        numbers
            .split(|character: char| !character.is_ascii_digit())
            .map_while(|number| number.parse().ok())
            .collect()
    }

    fn select_protocol(&self) -> Option<GraphicsProtocol> {
        // An old xterm does not report its name.
        let may_be_xterm = self.version.is_none() || self.is_named(&["XTerm"]);
        let max_count = if may_be_xterm { XTERM_MAX_IMAGES } else { usize::MAX };
        let sixel = GraphicsProtocol::Sixel {
            max_colors: self.color_count,
            max_size: self.max_sixel_size,
            max_count,
        };
        match self.mode {
            GraphicsMode::None => None,
            GraphicsMode::Kitty | GraphicsMode::Iterm2 if self.is_named(&["tmux"]) => None,
            GraphicsMode::Kitty => Some(GraphicsProtocol::Kitty),
            GraphicsMode::Sixel => Some(sixel),
            GraphicsMode::Iterm2 => Some(GraphicsProtocol::Iterm2),
            GraphicsMode::Auto if self.answered_rounds < 2 || self.is_named(&["tmux", "Zellij"]) => None,
            // iTerm2 asks the user's permission for each image in its own protocol.
            GraphicsMode::Auto if self.is_named(&["iTerm2"]) => {
                let is_recent = self.parse_version_numbers()[..] >= MIN_ITERM2_KITTY_VERSION[..];
                (self.has_kitty && is_recent).then_some(GraphicsProtocol::Kitty)
            }
            // This protocol has no query of its own.
            GraphicsMode::Auto if self.is_named(&["WezTerm"]) => Some(GraphicsProtocol::Iterm2),
            GraphicsMode::Auto if self.has_kitty => Some(GraphicsProtocol::Kitty),
            GraphicsMode::Auto => self.has_sixel.then_some(sixel),
        }
    }

    /// `None` while support is absent or uncertain. `tty_cell_size` is what the terminal driver reports.
    pub fn create_encoder(&self, tty_cell_size: Option<Size>) -> Option<GraphicsEncoder> {
        let protocol = self.select_protocol()?;
        let is_plausible = |size: &Size| (2..=64).contains(&size.width) && (4..=128).contains(&size.height);
        let cell_size = [self.cell_size, tty_cell_size].into_iter().flatten().find(is_plausible);
        // A sixel image is not scaled, so with a wrong cell size it would cover text.
        let needs_size =
            self.mode == GraphicsMode::Auto && matches!(protocol, GraphicsProtocol::Sixel { .. });
        let cell_size = if needs_size { cell_size? } else { cell_size.unwrap_or(DEFAULT_CELL_SIZE) };
        Some(GraphicsEncoder { protocol, cell_size, background: self.background })
    }
}
