//! Text shaped into positioned glyphs, with kerning, ligatures and right-to-left scripts.

use std::ops::Range;
use std::sync::Arc;

use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use ratatui::text::Span;
use unicode_bidi::ParagraphBidiInfo;
use unicode_segmentation::UnicodeSegmentation;

use super::font::{Face, select_face};
use crate::text::{escape_controls, shorten_label};

/// No figure is wide enough for more, and shaping a whole document would be slow.
const MAX_GRAPHEMES: usize = 300;
/// A name is shrunk to this fraction of its size at most.
const MIN_SCALE: f64 = 0.75;

#[derive(Clone)]
pub struct Glyph {
    pub face: Arc<Face>,
    pub id: u32,
    /// The position from the start of the baseline, in ems, with y upwards.
    pub offset: [f64; 2],
    /// The bytes of the text that the glyph draws.
    pub source: Range<usize>,
}

/// One line of text at a font size.
#[derive(Clone)]
pub struct ShapedText {
    /// The text without control characters.
    pub string: String,
    pub glyphs: Vec<Glyph>,
    pub size: f64,
    pub width: f64,
}

impl ShapedText {
    /// Shapes `text`, truncated with an ellipsis if it is wider than `max_width`.
    pub fn new(text: &str, size: f64, max_width: f64) -> Self {
        let text = escape_controls(text);
        let ends: Vec<usize> =
            text.grapheme_indices(true).map(|(end, _)| end).take(MAX_GRAPHEMES + 1).collect();
        let mut count = ends.len().min(MAX_GRAPHEMES);
        loop {
            let string =
                ends.get(count).map_or_else(|| text.to_string(), |&end| format!("{}…", &text[..end]));
            let shaped = Self::shape_line(string, size);
            if shaped.width <= max_width || count == 0 {
                return shaped;
            }
            count = ((count as f64 * max_width / shaped.width) as usize).min(count - 1);
        }
    }

    /// Shapes a name. If it is wider than `max_width` it is shrunk by up to a quarter, and then loses its middle.
    pub fn fit_width(text: &str, size: f64, max_width: f64) -> Self {
        let factor = 0.99 * max_width / Self::new(text, size, f64::MAX).width;
        let size = size * if factor < 1.0 { factor.max(MIN_SCALE) } else { 1.0 };
        let mut cell_count = MAX_GRAPHEMES;
        loop {
            let shaped = Self::new(&shorten_label(text, cell_count), size, f64::MAX);
            if shaped.width <= max_width || cell_count == 0 {
                return shaped;
            }
            let shown_count = cell_count.min(Span::raw(&shaped.string).width());
            cell_count = ((shown_count as f64 * max_width / shaped.width) as usize).min(cell_count - 1);
        }
    }

    /// [`Self::fit_width`], but in two small lines if one would lose its middle and `text` has several words.
    pub fn fit_lines(text: &str, size: f64, max_width: f64) -> Vec<Self> {
        let is_too_wide = Self::new(text, MIN_SCALE * size, f64::MAX).width > max_width;
        let breaks = text.match_indices([' ', '_', '.']).map(|(offset, _)| offset + 1);
        match breaks.min_by_key(|offset| offset.abs_diff(text.len() / 2)).filter(|_| is_too_wide) {
            Some(offset) => [&text[..offset], &text[offset..]]
                .map(|line| Self::fit_width(line.trim(), MIN_SCALE * size, max_width))
                .into(),
            None => vec![Self::fit_width(text, size, max_width)],
        }
    }

    fn shape_line(string: String, size: f64) -> Self {
        let mut shaped = Self { string: string.clone(), glyphs: Vec::new(), size, width: 0.0 };
        if string.is_empty() {
            return shaped;
        }
        let (levels, runs) = ParagraphBidiInfo::new(&string, None).visual_runs(0..string.len());
        for run in runs {
            let is_reversed = levels[run.start].is_rtl();
            let mut spans = split_by_face(&string, run);
            if is_reversed {
                spans.reverse();
            }
            spans.into_iter().for_each(|(face, span)| shaped.append_span(&face, span, is_reversed));
        }
        shaped
    }

    fn append_span(&mut self, face: &Arc<Face>, span: Range<usize>, is_reversed: bool) {
        let mut buffer = Buffer::new();
        buffer.push_str(&self.string[span.clone()]);
        buffer.set_direction(if is_reversed { Direction::RightToLeft } else { Direction::LeftToRight });
        buffer.guess_segment_properties();
        if harfrust::shape(&ShaperFont::new(&face.font), &mut buffer, ShapeOptions::new()).is_err() {
            return;
        }
        let starts = || buffer.glyph_infos().iter().map(|info| span.start + info.cluster as usize);
        let to_ems = |units: i32| f64::from(units) * face.unit_size();
        for ((info, position), start) in
            buffer.glyph_infos().iter().zip(buffer.glyph_positions()).zip(starts())
        {
            let end = starts().filter(|&other| other > start).min().unwrap_or(span.end);
            let offset = [self.width / self.size + to_ems(position.x_offset), to_ems(position.y_offset)];
            self.glyphs.push(Glyph { face: face.clone(), id: info.glyph_id, offset, source: start..end });
            self.width += to_ems(position.x_advance) * self.size;
        }
    }
}

/// The spans of `text[run]` that one face draws. A combining mark stays with its base character.
fn split_by_face(text: &str, run: Range<usize>) -> Vec<(Arc<Face>, Range<usize>)> {
    let mut spans: Vec<(Arc<Face>, Range<usize>)> = Vec::new();
    for (offset, grapheme) in text[run.clone()].grapheme_indices(true) {
        let face = select_face(grapheme.chars().next().unwrap_or(' '), text);
        let range = run.start + offset..run.start + offset + grapheme.len();
        match spans.last_mut() {
            Some((last_face, span)) if Arc::ptr_eq(last_face, &face) => span.end = range.end,
            _ => spans.push((face, range)),
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hebrew_runs_right_to_left_within_latin_text() {
        let text = ShapedText::new("a אב z", 12.0, 1000.0);
        let visual_order: String =
            text.glyphs.iter().map(|glyph| &text.string[glyph.source.clone()]).collect();
        assert_eq!(visual_order, "a בא z");
    }

    #[test]
    fn long_name_keeps_its_level() {
        let text = ShapedText::fit_width("number_of_voice_mail_messages = 0", 12.0, 100.0);
        assert!(text.string.starts_with("num") && text.string.ends_with(" = 0") && text.width <= 100.0);
    }

    #[test]
    fn axis_name_wraps_before_it_loses_its_middle() {
        let list_lines = |max_width| -> Vec<String> {
            ShapedText::fit_lines("Culmen Depth (mm)", 12.0, max_width)
                .into_iter()
                .map(|line| line.string)
                .collect()
        };
        assert_eq!(list_lines(200.0), ["Culmen Depth (mm)"]);
        assert_eq!(list_lines(65.0), ["Culmen", "Depth (mm)"]);
    }

    #[test]
    fn long_text_is_truncated_to_max_width() {
        let text = ShapedText::new(&"wide ".repeat(5000), 12.0, 100.0);
        assert!(text.string.ends_with('…') && (60.0..=100.0).contains(&text.width));
    }
}
