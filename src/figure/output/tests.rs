//! Decodes every output with a reader that shares no code with its writer.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::events::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use sixel_image::{SixelColor, SixelImage};

use super::raster::flatten_alpha;
use crate::error::Error;
use crate::figure::RgbaImage;
use crate::figure::{
    Animation, Axis, ColorDepth, ColorRole, Figure, FigureFormat, FigureSize, Glyphs, GraphicsEncoder,
    GraphicsProtocol, Mark, PixelPlot, Plot, Raster, Stroke, Theme, Ticks, write_gif,
};
use crate::watch::Watch;

const WHITE: [u8; 3] = [255; 3];

/// A plot without axes, so that a page and a terminal give its marks the same rectangle.
fn create_plot(shift: f64) -> Plot {
    let create_point = |index: usize| {
        let [x, y] = [0.618_034, 0.754_878].map(|step| (index as f64 * step).fract());
        ([0.1 + 0.8 * x, 0.1 + 0.8 * y], ColorRole::from_responsibilities(&[x, 1.0 - x], 2))
    };
    let mut plot = Plot { marks: vec![Mark::Points((0..400).map(create_point).collect())], ..Plot::blank() };
    plot.add_line([[0.1, 0.2 + shift], [0.9, 0.5 + shift]], ColorRole::Series(2), Stroke::Solid);
    plot.add_label([0.5, 0.8], "12", ColorRole::Series(1));
    plot
}

fn decode_png(bytes: &[u8]) -> RgbaImage {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut samples).unwrap();
    let mut pixels = samples.chunks(frame.color_type.samples());
    RgbaImage::from_fn(frame.width, frame.height, |_, _| {
        let pixel = pixels.next().unwrap();
        std::array::from_fn(|channel| pixel.get(channel).copied().unwrap_or(u8::MAX))
    })
}

fn export_pixels(plot: Plot, size: [f64; 2]) -> RgbaImage {
    let figure = Figure { size: Some(FigureSize::Pixels(size)), ..Figure::new("", vec![plot]) };
    decode_png(&figure.encode(FigureFormat::Png).unwrap())
}

fn measure_max_difference(a: &RgbaImage, b: &RgbaImage) -> u8 {
    assert_eq!((a.width(), a.height()), (b.width(), b.height()));
    a.pixels.as_flattened().iter().zip(b.pixels.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

fn decode_base64_png(data: &str) -> RgbaImage {
    decode_png(&BASE64_STANDARD.decode(data).unwrap())
}

fn decode_kitty(sequence: &str) -> RgbaImage {
    let commands = sequence.split("\x1b_G").skip(1).map(|command| command.strip_suffix("\x1b\\").unwrap());
    let chunks: Vec<(&str, &str)> = commands.map(|command| command.split_once(';').unwrap()).collect();
    assert!(
        chunks.len() > 1 && chunks[0].0.starts_with("a=T,f=100,") && chunks[0].0.contains("p=1,c=50,r=16")
    );
    for (index, (keys, data)) in chunks.iter().enumerate() {
        assert!(data.len() <= 4096 && keys.ends_with(if index + 1 < chunks.len() { "m=1" } else { "m=0" }));
    }
    decode_base64_png(&chunks.iter().map(|chunk| chunk.1).collect::<String>())
}

fn decode_iterm2(sequence: &str) -> RgbaImage {
    let (keys, data) = sequence.split_once("\x1b]1337;File=").unwrap().1.split_once(':').unwrap();
    assert!(keys.contains("inline=1") && keys.contains("width=50;height=16"));
    decode_base64_png(data.strip_suffix('\x07').unwrap())
}

fn decode_sixel(sequence: &str) -> RgbaImage {
    let image = SixelImage::new(&sequence.as_bytes()[sequence.find("\x1bP").unwrap()..]).unwrap();
    let (width, height) = (image.pixels[0].len(), image.pixels.iter().filter(|row| row[0].on).count());
    RgbaImage::from_fn(width as u32, height as u32, |x, y| {
        let pixel = image.pixels[y as usize][x as usize];
        let SixelColor::Rgb(red, green, blue) = image.color_registers[&pixel.color] else {
            panic!("not RGB")
        };
        [red, green, blue, 100 * u8::from(pixel.on)].map(|percent| (f32::from(percent) * 2.55).round() as u8)
    })
}

#[test]
fn each_protocol_sends_the_pixels_of_the_exported_figure() {
    let (area, cell_size) = (Rect::new(0, 0, 50, 16), Size::new(8, 17));
    // The page adds its margins around the same 400 × 272 pixels.
    let page = export_pixels(create_plot(0.0), [428.0, 303.0]);
    let expected = page.crop([14, 17], [400, 272]);
    let theme = Theme { glyphs: Glyphs::Braille, color_depth: ColorDepth::True };
    let viewport = create_plot(0.0).draw(area, &mut Buffer::empty(area), theme);
    let plots = PixelPlot::from_viewport(create_plot(0.0), &viewport);
    let cases = [
        (GraphicsProtocol::Kitty, decode_kitty as fn(&str) -> RgbaImage, 4),
        (GraphicsProtocol::Iterm2, decode_iterm2, 4),
        (
            GraphicsProtocol::Sixel { max_colors: 256, max_size: Size::new(1000, 1000), max_count: 16 },
            decode_sixel,
            24,
        ),
    ];
    for (protocol, decode, tolerance) in cases {
        let encoder = GraphicsEncoder { protocol, cell_size, background: Some(WHITE) };
        let mut sent = decode(&encoder.encode_image(encoder.rasterize_plot(&plots[0]), area, false).unwrap());
        flatten_alpha(&mut sent, WHITE, true);
        let difference = measure_max_difference(&sent, &expected);
        assert!(difference <= tolerance, "{protocol:?} differs by {difference}");
    }
}

#[test]
fn gif_frames_composite_to_the_exported_figures() {
    let (size, shifts) = ([400.0, 300.0], [0.0, 0.1, 0.1, 0.2, 0.3, 0.15, 0.0]);
    let mut animation =
        Animation::new(shifts.len(), move |index| Ok(Figure::new("", vec![create_plot(shifts[index])])));
    animation.size = Some(FigureSize::Pixels(size));
    let (mut bytes, watch) = (Vec::new(), Watch::default());
    write_gif(&animation, &mut bytes, &watch).unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let (mut decoder, mut screen) = (options.read_info(&bytes[..]).unwrap(), RgbaImage::new(400, 300));
    for shift in shifts {
        let frame = decoder.read_next_frame().unwrap().unwrap();
        let [left, top, width] = [frame.left, frame.top, frame.width].map(usize::from);
        for (index, pixel) in
            frame.buffer.as_chunks::<4>().0.iter().enumerate().filter(|(_, pixel)| pixel[3] > 0)
        {
            screen.pixels[(top + index / width) * 400 + left + index % width] = *pixel;
        }
        assert!(measure_max_difference(&screen, &export_pixels(create_plot(shift), size)) <= 24);
    }
    assert!(decoder.read_next_frame().unwrap().is_none());

    watch.cancel();
    let error = write_gif(&animation, &mut Vec::new(), &watch).unwrap_err();
    assert_eq!(error.downcast::<Error>().unwrap(), Error::Interrupted);
}

#[test]
fn names_stay_text_in_an_svg() {
    let plot = Plot::new(Axis::new("<script>a&b\x1b</script>", 0.0, 1.0), Axis::new("]]>", 0.0, 1.0));
    let svg = Figure::new("\"/><g>", vec![plot]).encode(FigureFormat::Svg).unwrap();
    let (mut reader, mut tags) = (quick_xml::Reader::from_reader(&svg[..]), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => tags.push(format!("{:?}", tag.name())),
            Event::Eof => break,
            _ => {}
        }
    }
    assert!(tags.iter().any(|tag| tag.contains("text")) && !tags.iter().any(|tag| tag.contains("script")));
    assert!(String::from_utf8(svg).unwrap().contains(">&lt;script&gt;a&amp;b?&lt;/script&gt;</text>"));
}

#[test]
fn pdf_has_the_requested_size_and_text_that_maps_back_to_unicode() {
    let title = "μ) Tj (é";
    let figure = Figure { size: "4x3in".parse().ok(), ..Figure::new(title, vec![Plot::blank()]) };
    let pdf = figure.encode(FigureFormat::Pdf).unwrap();
    let objects = String::from_utf8_lossy(&pdf);
    assert!(objects.contains("/MediaBox [0 0 288 216]") && objects.contains("/FontFile2"));
    assert!(title.chars().all(|character| objects.contains(&format!("> <{:04X}>", u32::from(character)))));
    let content_start = memchr::memmem::rfind(&pdf, b">>\nstream\n").unwrap() + 10;
    let mut content = String::new();
    flate2::read::ZlibDecoder::new(&pdf[content_start..]).read_to_string(&mut content).unwrap();
    assert_eq!(content.matches("Tj").count(), title.chars().count());
}

#[test]
fn pdf_maps_a_base_and_its_combining_mark_to_one_character_each() {
    let pdf = Figure::new("x\u{304} x", vec![Plot::blank()]).encode(FigureFormat::Pdf).unwrap();
    let objects = String::from_utf8_lossy(&pdf);
    assert!(objects.contains("> <0078>") && objects.contains("> <0304>") && !objects.contains("<00780304>"));
}

#[test]
fn png_shows_images_and_text_at_300_dots_per_inch() {
    let raster = Raster { width: 1, pixels: vec![Some(ColorRole::Rgb([200, 0, 50]))] };
    let figure =
        Figure { size: "4x3in".parse().ok(), ..Figure::new("Title", vec![Plot::from_raster("", raster)]) };
    let image = decode_png(&figure.encode(FigureFormat::Png).unwrap());
    assert_eq!((image.width(), image.height(), image.get_row(500)[600]), (1200, 900, [200, 0, 50, 255]));
    assert!(image.pixels[..90 * 1200].iter().any(|pixel| pixel[0] < 100));
}

#[test]
fn crowded_figure_encodes_at_the_smallest_size() {
    let names: Vec<_> = (0..40).map(|index| (f64::from(index) / 40.0, "a long name ".repeat(9))).collect();
    let axis = Axis::new("x".repeat(900), 0.0, 1.0).with_ticks(Ticks::Named(names.clone()));
    let legend =
        names.into_iter().enumerate().map(|(index, tick)| (ColorRole::Series(index), tick.1)).collect();
    let mut plot = Plot { x: axis.clone(), y: axis, legend, ..create_plot(f64::NAN) };
    plot.marks.push(Mark::Regions(Raster { width: 3, pixels: vec![Some(ColorRole::Series(0)), None, None] }));
    let figure = Figure { size: "150x150".parse().ok(), ..Figure::new("title", vec![plot; 12]) };
    for format in [FigureFormat::Svg, FigureFormat::Png, FigureFormat::Pdf] {
        assert!(figure.encode(format).unwrap().len() > 1000);
    }
}
