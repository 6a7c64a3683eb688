//! A frame being drawn: its cells, and the regions that respond to a click.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph, Widget, Wrap};

use crate::explorer::action::ClickTarget;
use crate::explorer::graphics::PlacedPlot;
use crate::figure::{ColorRole, Figure, Glyphs, PixelPlot, Plot, Theme, Viewport};
use crate::text::{escape_controls, take_prefix};

pub struct Surface {
    pub buffer: Buffer,
    pub theme: Theme,
    /// Later regions cover earlier ones.
    pub click_targets: Vec<(Rect, ClickTarget)>,
    /// The size of a cell in pixels, if plots will be shown as images.
    pub cell_size: Option<Size>,
    pub plots: Vec<PlacedPlot>,
}

impl Surface {
    pub fn new(area: Rect, theme: Theme) -> Self {
        Self {
            buffer: Buffer::empty(area),
            theme,
            click_targets: Vec::new(),
            cell_size: None,
            plots: Vec::new(),
        }
    }

    pub fn span(&self, text: impl AsRef<str>, color: ColorRole) -> Span<'static> {
        let text = escape_controls(text.as_ref());
        let text = if self.theme.glyphs == Glyphs::Ascii { spell_out_symbols(text) } else { text };
        Span::styled(text.into_owned(), self.theme.style(color))
    }

    pub fn plain(&self, text: impl AsRef<str>) -> Span<'static> {
        self.span(text, ColorRole::Plain)
    }

    pub fn muted(&self, text: impl AsRef<str>) -> Span<'static> {
        self.span(text, ColorRole::Muted)
    }

    pub fn accent(&self, text: impl AsRef<str>) -> Span<'static> {
        self.span(text, ColorRole::Accent)
    }

    /// The name of a series, after a bullet in its color or, without colors, its marker.
    pub fn tag(&self, name: impl std::fmt::Display, color: ColorRole, is_selected: bool) -> Span<'static> {
        let marker = if self.theme.has_color() { '●' } else { color.marker() };
        highlight_if(self.span(format!("{marker} {name}"), color).bold(), is_selected)
    }

    /// Does nothing if `area` has no such row.
    pub fn draw_line<'a>(&mut self, area: Rect, row: usize, line: impl Into<Line<'a>>) {
        if let Some(row_area) = area.rows().nth(row) {
            line.into().render(row_area, &mut self.buffer);
        }
    }

    pub fn draw_paragraph(&mut self, area: Rect, lines: Vec<Line>) {
        Paragraph::new(lines).wrap(Wrap { trim: false }).render(area, &mut self.buffer);
    }

    /// Centers a message in an area that has nothing else to show.
    pub fn draw_placeholder(&mut self, area: Rect, text: &str) {
        let lower = Rect { y: area.y + area.height / 3, height: area.height - area.height / 3, ..area };
        self.draw_paragraph(lower, vec![Line::from(self.muted(text)).centered()]);
    }

    pub fn draw_plot(&mut self, area: Rect, plot: &Plot) -> Viewport {
        let viewport = plot.draw(area, &mut self.buffer, self.theme);
        if self.cell_size.is_some() {
            self.plots
                .extend(PixelPlot::from_viewport(plot.clone(), &viewport).into_iter().map(PlacedPlot::new));
        }
        viewport
    }

    pub fn draw_figure(&mut self, area: Rect, figure: &Figure) -> Vec<Viewport> {
        figure
            .plots
            .iter()
            .zip(figure.split_area(area))
            .map(|(plot, area)| self.draw_plot(area, plot))
            .collect()
    }

    pub fn clear(&mut self, area: Rect) {
        Clear.render(area, &mut self.buffer);
        self.plots.iter_mut().for_each(|plot| plot.cover_area(area));
    }

    pub fn add_click_target(&mut self, area: Rect, target: impl Into<ClickTarget>) {
        self.click_targets.push((area, target.into()));
    }

    /// Wraps text to `width` cells, as it will be displayed.
    pub fn wrap(&self, text: &str, width: u16, color: ColorRole) -> Vec<Span<'static>> {
        let text = self.plain(text).content;
        // Breaking at hyphens would split the names of options.
        let options = textwrap::Options::new(usize::from(width.max(1)))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(&text, options).iter().map(|line| self.span(line, color)).collect()
    }
}

pub fn highlight_if(span: Span<'static>, is_selected: bool) -> Span<'static> {
    if is_selected { span.reversed() } else { span }
}

/// Ends the span with an ellipsis if it is wider than `width`.
pub fn truncate_span(span: &Span<'static>, width: usize) -> Span<'static> {
    if span.width() <= width {
        return span.clone();
    }
    Span::styled(format!("{}…", take_prefix(&span.content, width.saturating_sub(1))), span.style)
}

/// Replaces the mathematical symbols that no single ASCII character can stand for.
fn spell_out_symbols(text: Cow<str>) -> Cow<str> {
    const SPELLINGS: [(&str, &str); 22] = [
        ("ν", "nu"),
        ("ψ", "psi"),
        ("δ", "D"),
        ("κ", "kappa"),
        ("▲", "^"),
        ("±", "+/-"),
        ("α", "a"),
        ("γ", "r"),
        ("ξ", "xi"),
        ("μ", "m"),
        ("σ", "s"),
        ("λ", "l"),
        ("θ", "p"),
        ("φ", "f"),
        ("Σₖ", "Ck"),
        ("Σ", "Sum"),
        ("²", "^2"),
        ("ₖ", "k"),
        ("Π", "Prod"),
        ("π", "pi"),
        ("√", "sqrt"),
        ("×", "*"),
    ];
    if text.is_ascii() {
        return text;
    }
    SPELLINGS.iter().fold(text.into_owned(), |text, (symbol, spelling)| text.replace(symbol, spelling)).into()
}
