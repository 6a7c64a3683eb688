//! The transition matrix of a hidden Markov model, with the mean duration of each state.

use ratatui::layout::Rect;

use super::layout::take_top;
use super::surface::Surface;
use super::table::TextTable;
use crate::figure::ColorRole;
use crate::mixture::Model;

/// A smaller probability is muted, so that the pattern of the others stands out.
const MIN_PROMINENT_PROBABILITY: f64 = 0.05;

/// Takes its rows from the top of `area`. It draws nothing for a model without a chain.
pub fn draw(model: &Model, area: &mut Rect, surface: &mut Surface) {
    let state_count = model.mixture.k();
    let Some(chain) = model.chain().filter(|_| state_count > 1) else { return };
    let mut table = TextTable::new(&[0]);
    let targets = (0..state_count).map(|to| surface.span(format!("→{}", to + 1), ColorRole::Series(to)));
    table.push([surface.muted("")].into_iter().chain(targets).chain([surface.muted("lasts")]).collect());
    let decimals = if state_count > 3 { 2 } else { 3 };
    for from in 0..state_count {
        let cells = chain.transitions(from).iter().map(|&probability| {
            let color =
                if probability < MIN_PROMINENT_PROBABILITY { ColorRole::Muted } else { ColorRole::Plain };
            let text = format!("{probability:.decimals$}");
            surface.span(if state_count > 2 { text.trim_start_matches('0') } else { &text }, color)
        });
        let duration = chain
            .compute_expected_duration(from)
            .map_or("∞".to_owned(), |rows| format!("{rows:.*}", usize::from(rows < 10.0)));
        let name = surface.span((from + 1).to_string(), ColorRole::Series(from));
        table.push([name].into_iter().chain(cells).chain([surface.plain(duration)]).collect());
    }
    table.draw(take_top(area, table.height()), surface);
    take_top(area, 1);
}
