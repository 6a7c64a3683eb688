use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::Span;

use crate::figure::{
    Align, Axis, Bar, ColorDepth, ColorRole, ErrorBar, Figure, Glyphs, Mark, Marker, Plot, Raster, Stroke,
    Theme, Ticks,
};

const MONOCHROME: Theme = Theme { glyphs: Glyphs::Braille, color_depth: ColorDepth::None };
const COLORED: Theme = Theme { glyphs: Glyphs::Braille, color_depth: ColorDepth::Indexed };

fn create_figure() -> Figure {
    let (first, second) = (ColorRole::Series(0), ColorRole::Series(1));
    let mut plot = Plot::new(Axis::new("身高", 0.0, 10.0), Axis::new("count", 0.0, 100.0));
    plot.marks = vec![
        Mark::Bars(vec![Bar { left: 7.0, right: 9.0, height: 35.0, color: ColorRole::Faint }]),
        Mark::Polygon(vec![[0.0, 30.0], [3.0, 30.0], [0.0, 70.0]], ColorRole::Series(3)),
        Mark::Points(vec![([1.0, 80.0], first), ([3.0, 90.0], second)]),
        Mark::ErrorBars(vec![ErrorBar { ends: [[4.5, 95.0], [7.5, 95.0]], color: second }]),
        Mark::Markers(vec![[6.0, 95.0]], Marker::Square, second),
        Mark::Text([10.0, 5.0], "end".into(), first, Align::Right),
    ];
    plot.add_line((0..=10).map(|x| [f64::from(x), f64::from(x * x)]), first, Stroke::Solid);
    plot.add_label([5.0, 60.0], "\x1b[2J1", first);
    plot.strip = vec![vec![(first, 1.0)], vec![(first, 0.2), (second, 0.8)]];
    Figure::new("", vec![plot])
}

fn draw_plot(marks: Vec<Mark>) -> Buffer {
    let mut buffer = Buffer::empty(Rect::new(0, 0, 30, 10));
    Plot { marks, ..Plot::blank() }.draw(buffer.area, &mut buffer, COLORED);
    buffer
}

fn join_symbols(buffer: &Buffer) -> String {
    buffer.content.iter().map(|cell| cell.symbol()).collect()
}

#[test]
fn each_glyph_set_draws_the_same_plot() {
    let drawn = [Glyphs::Braille, Glyphs::Blocks, Glyphs::Ascii]
        .map(|glyphs| create_figure().to_lines(40, 11, Theme { glyphs, ..MONOCHROME }).join("\n"));
    assert!(drawn[2].is_ascii() && !drawn.concat().contains('\x1b'));
    insta::assert_snapshot!(drawn.join("\n"));
}

#[test]
fn any_size_is_filled_and_none_is_overrun() {
    for (width, height) in (1..30).flat_map(|width| (0..12).map(move |height| (width, height))) {
        let lines = create_figure().to_lines(width, height, MONOCHROME);
        assert_eq!(lines.len(), usize::from(height));
        assert!(lines.iter().all(|line| Span::raw(line).width() <= usize::from(width)));
    }
}

#[test]
fn labels_at_one_point_stay_separate_words() {
    let create_label = |number: usize| Mark::Label([0.5, 0.5], number.to_string(), ColorRole::Series(number));
    let text = join_symbols(&draw_plot((7..15).map(create_label).collect()));
    let mut numbers: Vec<usize> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter(7..15));
}

#[test]
fn points_fitted_lines_and_reference_lines_share_no_glyph() {
    let diagonal: Vec<_> = (0..=500).map(|step| [f64::from(step * step) / 25e4; 2]).collect();
    let color = ColorRole::Series(0);
    let marks = [
        Mark::Points(diagonal.iter().map(|&point| (point, color)).collect()),
        Mark::Line(diagonal.clone(), color, Stroke::Solid),
        Mark::Line(diagonal, color, Stroke::Reference),
    ];
    let glyphs = marks.map(|mark| join_symbols(&draw_plot(vec![mark])).replace(' ', ""));
    for (index, own) in glyphs.iter().enumerate() {
        assert!(!own.is_empty() && !glyphs[(index + 1) % 3].contains(|glyph| own.contains(glyph)));
    }
}

#[test]
fn bars_keep_their_height_wherever_a_curve_passes() {
    let create_bar = |index: i32| {
        let left = f64::from(index) / 30.0;
        Bar { left, right: left + 1.0 / 30.0, height: left + 0.01, color: ColorRole::Fill }
    };
    let list_bar_cells = |curve: Vec<[f64; 2]>| -> Vec<_> {
        let bars = Mark::Bars((0..30).map(create_bar).collect());
        let buffer = draw_plot(vec![bars, Mark::Line(curve, ColorRole::Series(0), Stroke::Solid)]);
        buffer
            .content
            .iter()
            .map(|cell| (cell.bg, cell.symbol().contains(|glyph| ('▁'..='█').contains(&glyph))))
            .collect()
    };
    assert_eq!(list_bar_cells(vec![[0.0, 0.0], [1.0, 1.0]]), list_bar_cells(vec![[0.0, 1.0], [0.1, 1.0]]));
}

#[test]
fn regions_are_flat_with_dots_only_along_the_boundary() {
    let map = Raster { width: 2, pixels: vec![Some(ColorRole::Series(0)), Some(ColorRole::Series(1))] };
    let buffer = draw_plot(vec![Mark::Regions(map)]);
    for position in buffer.area.positions() {
        assert_eq!(buffer[position].symbol() != " ", position.x == 14);
        assert_eq!(buffer[position].bg, Color::Indexed(if position.x < 15 { 33 } else { 172 }));
    }
}

#[test]
fn outline_passes_behind_points_and_keeps_its_color() {
    let points: Vec<_> =
        (0..3000).map(|index| ([f64::from(index) / 6001.0, 0.55], ColorRole::Series(0))).collect();
    let outline = Mark::Line(vec![[0.0, 0.55], [1.0, 0.55]], ColorRole::Series(1), Stroke::Outline);
    let buffer = draw_plot(vec![Mark::Points(points), outline]);
    for x in 0..30 {
        assert_eq!(buffer[(x, 4)].fg, COLORED.color(ColorRole::Series(usize::from(x >= 15))), "column {x}");
    }
}

#[test]
fn many_points_are_shaded_by_density() {
    let stacks = [(0.1, 1), (0.3, 40), (0.5, 150), (0.7, 400), (0.9, 1000)];
    let points = stacks.into_iter().flat_map(|(x, count)| vec![([x, 0.5], ColorRole::Series(0)); count]);
    assert_eq!(join_symbols(&draw_plot(vec![Mark::Points(points.collect())])).replace(' ', ""), "·░▒▓█");
}

#[test]
fn long_tick_label_keeps_its_level() {
    let ticks = Ticks::Named(vec![(0.5, "number_of_voice_mail_messages = 0".to_owned())]);
    let plot = Plot::new(Axis::hidden(0.0, 1.0), Axis::new("", 0.0, 1.0).with_ticks(ticks));
    let text = Figure::new("", vec![plot]).to_lines(40, 5, MONOCHROME).concat();
    assert!(text.contains("number") && text.contains(" = 0 ┤"), "{text}");
}
