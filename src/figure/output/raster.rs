//! A drawing as anti-aliased pixels.

use read_fonts::model::glyph::outline::{DrawMemory, DrawOptions, PathSink};
use tiny_skia::{
    FillRule, FilterQuality, LineCap, LineJoin, Path, PathBuilder, PixmapMut, PixmapPaint, PixmapRef,
    PremultipliedColorU8, Stroke, StrokeDash, Transform,
};

use crate::figure::color::Rgb;
use crate::figure::drawing::{Drawing, Paint, Shape, TextShape};
use crate::figure::geometry::{Bounds, Point};
use crate::figure::pixels::{Pixel, RgbaImage};

pub fn rasterize(drawing: &Drawing) -> RgbaImage {
    let [width, height] = drawing.pixel_size();
    let mut canvas = Canvas { image: RgbaImage::new(width, height), scale: drawing.scale as f32 };
    if drawing.is_opaque {
        let [red, green, blue] = drawing.scheme.background;
        canvas.image.pixels.fill([red, green, blue, u8::MAX]);
    }
    for shape in &drawing.shapes {
        match shape {
            Shape::Polygon { vertices, paint } => canvas.fill_polygon(vertices, *paint),
            Shape::Polyline { points, paint, width, dash } => {
                canvas.stroke_line(points, *paint, *width, *dash)
            }
            Shape::Discs { centers, radius, opacity } => {
                centers.iter().for_each(|&(center, rgb)| canvas.fill_disc(center, *radius, rgb, *opacity));
            }
            Shape::Image { bounds, image, is_smooth } => canvas.draw_image(*bounds, image, *is_smooth),
            Shape::Text(text) => canvas.fill_text(text),
        }
    }
    for pixel in canvas.image.pixels.iter_mut().filter(|pixel| (1..u8::MAX).contains(&pixel[3])) {
        if let Some(color) = PremultipliedColorU8::from_rgba(pixel[0], pixel[1], pixel[2], pixel[3]) {
            let color = color.demultiply();
            *pixel = [color.red(), color.green(), color.blue(), color.alpha()];
        }
    }
    canvas.image
}

/// Composites a colour with straight alpha over a premultiplied pixel.
fn blend_over(pixel: &mut Pixel, [red, green, blue, alpha]: Pixel) {
    let (source, alpha) = ([red, green, blue, u8::MAX], u16::from(alpha));
    *pixel = std::array::from_fn(|channel| {
        ((u16::from(source[channel]) * alpha + u16::from(pixel[channel]) * (255 - alpha) + 127) / 255) as u8
    });
}

/// Blends every pixel with `background`. Unless `is_opaque`, the nearly transparent ones become wholly so instead.
pub fn flatten_alpha(image: &mut RgbaImage, [red, green, blue]: Rgb, is_opaque: bool) {
    const MIN_ALPHA: u8 = 48;
    for pixel in &mut image.pixels {
        let color = std::mem::replace(pixel, [red, green, blue, u8::MAX]);
        match color[3] {
            ..MIN_ALPHA if !is_opaque => *pixel = [0; 4],
            0 => {}
            _ => blend_over(pixel, color),
        }
    }
}

fn build_path(points: &[Point]) -> Option<Path> {
    let (first, rest) = points.split_first()?;
    let mut builder = PathBuilder::with_capacity(points.len(), points.len());
    builder.move_to(first[0] as f32, first[1] as f32);
    rest.iter().for_each(|&[x, y]| builder.line_to(x as f32, y as f32));
    builder.finish()
}

fn convert_paint(Paint { rgb: [red, green, blue], opacity }: Paint) -> tiny_skia::Paint<'static> {
    let mut paint = tiny_skia::Paint::default();
    paint.set_color_rgba8(red, green, blue, (255.0 * opacity).round() as u8);
    paint
}

struct Canvas {
    /// Its colours are premultiplied while a drawing is in progress.
    image: RgbaImage,
    scale: f32,
}

impl Canvas {
    /// Calls `draw` with the pixels and the transform from units to them.
    fn with_pixmap(&mut self, draw: impl FnOnce(&mut PixmapMut, Transform)) {
        let (width, height) = (self.image.width(), self.image.height());
        if let Some(mut pixmap) = PixmapMut::from_bytes(self.image.pixels.as_flattened_mut(), width, height) {
            draw(&mut pixmap, Transform::from_scale(self.scale, self.scale));
        }
    }

    fn fill_polygon(&mut self, vertices: &[Point], paint: Paint) {
        let Some(path) = build_path(vertices) else { return };
        self.with_pixmap(|pixmap, transform| {
            pixmap.fill_path(&path, &convert_paint(paint), FillRule::EvenOdd, transform, None);
        });
    }

    fn stroke_line(&mut self, points: &[Point], paint: Paint, width: f64, dash: Option<[f64; 2]>) {
        let Some(path) = build_path(points) else { return };
        let stroke = Stroke {
            width: width as f32,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            dash: dash.and_then(|lengths| StrokeDash::new(lengths.map(|length| length as f32).to_vec(), 0.0)),
            ..Stroke::default()
        };
        self.with_pixmap(|pixmap, transform| {
            pixmap.stroke_path(&path, &convert_paint(paint), &stroke, transform, None);
        });
    }

    /// Coverage comes from the distance to the centre, which is many times faster than filling a path.
    fn fill_disc(&mut self, center: Point, radius: f64, [red, green, blue]: Rgb, opacity: f32) {
        let [x, y] = center.map(|coordinate| coordinate as f32 * self.scale);
        let outer_radius = radius as f32 * self.scale + 0.5;
        let (width, height) = (self.image.width() as usize, self.image.height() as usize);
        let to_range = |middle: f32, count: usize| {
            (middle - outer_radius + 0.5) as usize..((middle + outer_radius + 0.5) as usize).min(count)
        };
        let pixels = &mut self.image.pixels[..];
        for row in to_range(y, height) {
            for column in to_range(x, width) {
                let (dx, dy) = (column as f32 + 0.5 - x, row as f32 + 0.5 - y);
                let coverage = (outer_radius - (dx * dx + dy * dy).sqrt()).clamp(0.0, 1.0);
                blend_over(
                    &mut pixels[row * width + column],
                    [red, green, blue, (255.0 * opacity * coverage) as u8],
                );
            }
        }
    }

    fn draw_image(&mut self, bounds: Bounds, image: &RgbaImage, is_smooth: bool) {
        let [left, top, width, height] = [bounds.left, bounds.top, bounds.width, bounds.height]
            .map(|value| (value as f32 * self.scale).round() as usize);
        let (source_width, source_height) = (image.width() as usize, image.height() as usize);
        if is_smooth && width.abs_diff(source_width) > 1 {
            return self.interpolate_image(bounds, image);
        }
        let to_source =
            |index: usize, count: usize, source_count: usize| (2 * index + 1) * source_count / (2 * count);
        let columns: Vec<usize> = (0..width).map(|column| to_source(column, width, source_width)).collect();
        let (source, canvas_width) = (&image.pixels, self.image.width() as usize);
        for (row, pixels) in self.image.pixels.chunks_mut(canvas_width).skip(top).take(height).enumerate() {
            let source_row = &source[to_source(row, height, source_height) * source_width..];
            for (pixel, &column) in pixels.iter_mut().skip(left).zip(&columns) {
                match source_row[column] {
                    [.., 0] => {}
                    opaque @ [.., u8::MAX] => *pixel = opaque,
                    translucent => blend_over(pixel, translucent),
                }
            }
        }
    }

    fn interpolate_image(&mut self, bounds: Bounds, image: &RgbaImage) {
        let mut premultiplied = vec![[0; 4]; image.pixels.len()];
        premultiplied.iter_mut().zip(&image.pixels).for_each(|(pixel, color)| blend_over(pixel, *color));
        let Some(source) = PixmapRef::from_bytes(premultiplied.as_flattened(), image.width(), image.height())
        else {
            return;
        };
        let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
        self.with_pixmap(|pixmap, transform| {
            let transform = transform.pre_translate(bounds.left as f32, bounds.top as f32).pre_scale(
                bounds.width as f32 / image.width() as f32,
                bounds.height as f32 / image.height() as f32,
            );
            pixmap.draw_pixmap(0, 0, source, &paint, transform, None);
        });
    }

    fn fill_text(&mut self, shape: &TextShape) {
        let mut outline = OutlineBuilder::default();
        for glyph in &shape.text.glyphs {
            (outline.origin, outline.unit_size) =
                (glyph.offset.map(|ems| ems as f32), glyph.face.unit_size() as f32);
            if let Some(source) = glyph.face.font.outline_glyphs().get(glyph.id.into()) {
                // A damaged glyph of a system font is left out, and the rest of the text is still drawn.
                _ = source.draw(&DrawOptions::default(), DrawMemory::Scratch, &mut outline);
            }
        }
        let Some(path) = outline.path.finish() else { return };
        let [a, b, c, d, e, f] = shape.compute_matrix().map(|entry| entry as f32);
        self.with_pixmap(|pixmap, transform| {
            let transform = transform.pre_concat(Transform::from_row(a, b, c, d, e, f));
            pixmap.fill_path(&path, &convert_paint(shape.rgb.into()), FillRule::Winding, transform, None);
        });
    }
}

/// Joins the outlines of glyphs into one path, in ems.
#[derive(Default)]
struct OutlineBuilder {
    path: PathBuilder,
    origin: [f32; 2],
    unit_size: f32,
}

impl OutlineBuilder {
    fn to_ems(&self, x: f32, y: f32) -> (f32, f32) {
        (self.origin[0] + x * self.unit_size, self.origin[1] + y * self.unit_size)
    }
}

impl PathSink for OutlineBuilder {
    fn move_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.to_ems(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.to_ems(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let ((x1, y1), (x, y)) = (self.to_ems(x1, y1), self.to_ems(x, y));
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let ((x1, y1), (x2, y2), (x, y)) = (self.to_ems(x1, y1), self.to_ems(x2, y2), self.to_ems(x, y));
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
