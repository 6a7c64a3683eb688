//! A drawing as a one-page PDF of vectors and searchable text.

use std::collections::BTreeSet;
use std::io;

use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Rect, Ref, TextStr};

use super::pdf_font::{PdfFile, PdfFonts, compress_stream};
use super::png::drop_alpha;
use crate::figure::drawing::{Drawing, Paint, Shape, TextShape};
use crate::figure::geometry::{Bounds, Point};
use crate::figure::pixels::RgbaImage;
use crate::figure::size::UNITS_PER_INCH;

const POINTS_PER_UNIT: f64 = 72.0 / UNITS_PER_INCH;

pub fn encode_pdf(drawing: &Drawing) -> io::Result<Vec<u8>> {
    let [width, height] = drawing.size.map(|side| (side * POINTS_PER_UNIT) as f32);
    let mut page = Page {
        file: PdfFile::new(),
        content: Content::new(),
        fonts: PdfFonts::default(),
        images: Vec::new(),
        opacities: BTreeSet::new(),
    };
    // The origin of a PDF is at the bottom left.
    let scale = POINTS_PER_UNIT as f32;
    page.content.transform([scale, 0.0, 0.0, -scale, 0.0, height]);
    page.content.set_line_cap(LineCapStyle::RoundCap).set_line_join(LineJoinStyle::RoundJoin);
    for shape in &drawing.shapes {
        page.content.save_state();
        page.draw_shape(shape)?;
        page.content.restore_state();
    }
    page.finish_file(Rect::new(0.0, 0.0, width, height))
}

/// A page in progress, with the resources that its content names.
struct Page {
    file: PdfFile,
    content: Content,
    fonts: PdfFonts,
    images: Vec<Ref>,
    /// In percent.
    opacities: BTreeSet<u8>,
}

fn format_name(prefix: char, index: usize) -> Vec<u8> {
    format!("{prefix}{index}").into_bytes()
}

/// Rounds to a precision that no printer exceeds, which halves the file.
fn round_number(value: f64) -> f32 {
    ((1000.0 * value).round() / 1000.0) as f32
}

fn convert_color(rgb: [u8; 3]) -> [f32; 3] {
    rgb.map(|channel| round_number(f64::from(channel) / 255.0))
}

impl Page {
    fn draw_shape(&mut self, shape: &Shape) -> io::Result<()> {
        match shape {
            Shape::Polygon { vertices, paint } => {
                self.set_paint(*paint);
                self.trace_path(vertices).fill_even_odd();
            }
            Shape::Polyline { points, paint, width, dash } => {
                self.set_paint(*paint);
                self.content.set_line_width(*width as f32);
                if let Some(lengths) = dash {
                    self.content.set_dash_pattern(lengths.map(|length| length as f32), 0.0);
                }
                self.trace_path(points).stroke();
            }
            Shape::Discs { centers, radius, opacity } => {
                // A very short line with round caps is a disc, in a fifth of the bytes of four curves.
                self.set_opacity(*opacity);
                self.content.set_line_width(round_number(2.0 * radius));
                for &([x, y], rgb) in centers {
                    let [red, green, blue] = convert_color(rgb);
                    self.content.set_stroke_rgb(red, green, blue);
                    self.trace_path(&[[x, y], [x + 0.01, y]]).stroke();
                }
            }
            Shape::Image { bounds, image, is_smooth } => self.draw_image(*bounds, image, *is_smooth)?,
            Shape::Text(text) => self.draw_text(text),
        }
        Ok(())
    }

    fn set_opacity(&mut self, opacity: f32) {
        let percent = (100.0 * opacity).round() as u8;
        if percent < 100 {
            self.opacities.insert(percent);
            self.content.set_parameters(Name(&format_name('G', percent.into())));
        }
    }

    fn set_paint(&mut self, paint: Paint) {
        let [red, green, blue] = convert_color(paint.rgb);
        self.content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
        self.set_opacity(paint.opacity);
    }

    fn trace_path(&mut self, points: &[Point]) -> &mut Content {
        for (index, [x, y]) in points.iter().map(|point| point.map(round_number)).enumerate() {
            if index == 0 {
                self.content.move_to(x, y)
            } else {
                self.content.line_to(x, y)
            };
        }
        &mut self.content
    }

    fn draw_image(&mut self, bounds: Bounds, image: &RgbaImage, is_smooth: bool) -> io::Result<()> {
        let [color_id, mask_id] = self.file.allocate_ids();
        let alphas: Vec<u8> = image.pixels.iter().map(|pixel| pixel[3]).collect();
        for (id, samples) in [(color_id, drop_alpha(image)), (mask_id, alphas)] {
            let samples = compress_stream(&samples)?;
            let mut object = self.file.pdf.image_xobject(id, &samples);
            object.filter(Filter::FlateDecode);
            object.width(image.width() as i32).height(image.height() as i32);
            object.bits_per_component(8).interpolate(is_smooth);
            if id == color_id {
                object.s_mask(mask_id).color_space().device_rgb();
            } else {
                object.color_space().device_gray();
            }
        }
        let matrix = [bounds.width, 0.0, 0.0, -bounds.height, bounds.left, bounds.bottom()];
        self.content.transform(matrix.map(round_number)).x_object(Name(&format_name('I', self.images.len())));
        self.images.push(color_id);
        Ok(())
    }

    fn draw_text(&mut self, shape: &TextShape) {
        self.set_paint(shape.rgb.into());
        let [a, b, c, d, e, f] = shape.compute_matrix();
        self.content.begin_text();
        for cluster in shape.text.glyphs.chunk_by(|left, right| left.source == right.source) {
            let text = &shape.text.string[cluster[0].source.clone()];
            let (codes, is_mapped) = self.fonts.add_cluster(cluster, text);
            if !is_mapped {
                self.content
                    .begin_marked_content_with_properties(Name(b"Span"))
                    .properties()
                    .actual_text(TextStr(text));
            }
            for (glyph, (font_index, code)) in cluster.iter().zip(codes) {
                let [x, y] = glyph.offset;
                self.content.set_font(Name(&format_name('F', font_index)), 1.0);
                self.content
                    .set_text_matrix([a, b, c, d, e + a * x + c * y, f + b * x + d * y].map(round_number));
                self.content.show(pdf_writer::Str(&code.to_be_bytes()));
            }
            if !is_mapped {
                self.content.end_marked_content();
            }
        }
        self.content.end_text();
    }

    fn finish_file(mut self, media_box: Rect) -> io::Result<Vec<u8>> {
        let fonts = self.fonts.write_fonts(&mut self.file)?;
        let [catalog_id, tree_id, page_id, content_id] = self.file.allocate_ids();
        let mut pdf = self.file.pdf;
        pdf.catalog(catalog_id).pages(tree_id);
        pdf.pages(tree_id).kids([page_id]).count(1);
        pdf.stream(content_id, &compress_stream(&self.content.finish())?).filter(Filter::FlateDecode);
        let mut page = pdf.page(page_id);
        let mut resources = page.media_box(media_box).parent(tree_id).contents(content_id).resources();
        for (key, prefix, ids) in [(&b"Font"[..], 'F', fonts), (b"XObject", 'I', self.images)] {
            let mut dictionary = resources.insert(Name(key)).dict();
            for (index, id) in ids.into_iter().enumerate() {
                dictionary.pair(Name(&format_name(prefix, index)), id);
            }
        }
        let mut states = resources.ext_g_states();
        for percent in self.opacities {
            let (state, alpha) =
                (states.insert(Name(&format_name('G', percent.into()))), f32::from(percent) / 100.0);
            state
                .start::<pdf_writer::writers::ExtGraphicsState>()
                .stroking_alpha(alpha)
                .non_stroking_alpha(alpha);
        }
        states.finish();
        resources.finish();
        page.finish();
        Ok(pdf.finish())
    }
}
