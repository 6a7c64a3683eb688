//! The keys that have their own meaning in the guide.

use super::App;
use super::guide::{HALF_STEP, NEXT, STARTS_SAMPLE, STARTS_SEED, Topic, find_topic};
use crate::error::Result;
use crate::explorer::action::{Action, ViewId};
use crate::explorer::state::request::Request;
use crate::flags::format_error;

impl App {
    /// Gives `action` its meaning in the guide. Returns true if that replaces its default meaning.
    pub(super) fn handle_guide_action(&mut self, action: Action) -> bool {
        let (Some(guide), Some(views)) = (&mut self.guide, &mut self.views) else { return false };
        match (action, find_topic(&views.controller)) {
            (HALF_STEP, Some(_)) => {
                // Near convergence a half step changes nothing visible, so the first one rewinds.
                let player = &views.controller.player;
                if guide.is_introducing(views) && (player.is_playing() || player.has_finished()) {
                    views.controller.replay_start(views.controller.config.seeded_start);
                }
                guide.has_half_stepped = true;
                return false;
            }
            (NEXT, Some(Topic::Steps)) => {
                views.active = ViewId::Fit;
                views.controller.player.set_playing(true);
                if let Err(error) = self.open_starts_sample() {
                    self.notify(format_error(&error));
                }
            }
            (NEXT, Some(Topic::Starts)) => self.guide = None,
            _ => return false,
        }
        true
    }

    fn open_starts_sample(&mut self) -> Result<()> {
        let parser = self.preferences.parser;
        let (source, options) = parser.split_arguments(&[format!("@{STARTS_SAMPLE}")])?;
        self.open_request(Request::new(source, options.with("seed", STARTS_SEED), parser)?, false);
        Ok(())
    }
}
