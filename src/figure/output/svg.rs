//! A drawing as an SVG document, whose text can be edited.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use png::Compression;

use super::png::encode_png;
use crate::figure::color::Rgb;
use crate::figure::drawing::{Drawing, Paint, Shape, TextShape};
use crate::figure::geometry::{Bounds, Point};
use crate::figure::mark::Align;

pub fn encode_svg(drawing: &Drawing) -> io::Result<Vec<u8>> {
    let (mut svg, [width, height]) = (Vec::new(), drawing.size.map(round_coordinate));
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" fill-rule="evenodd" stroke-linecap="round" stroke-linejoin="round">"#
    )?;
    if drawing.is_opaque {
        writeln!(
            svg,
            r#"<rect width="100%" height="100%" fill="{}"/>"#,
            format_color(drawing.scheme.background)
        )?;
    }
    drawing.shapes.iter().try_for_each(|shape| write_shape(&mut svg, shape))?;
    writeln!(svg, "</svg>")?;
    Ok(svg)
}

fn write_shape(svg: &mut Vec<u8>, shape: &Shape) -> io::Result<()> {
    match shape {
        Shape::Polygon { vertices, paint } => {
            writeln!(
                svg,
                r#"<polygon points="{}"{}/>"#,
                format_points(vertices),
                format_paint("fill", *paint)
            )
        }
        Shape::Polyline { points, paint, width, dash } => {
            let (points, paint) = (format_points(points), format_paint("stroke", *paint));
            let dash =
                dash.map_or_else(String::new, |[on, off]| format!(r#" stroke-dasharray="{on} {off}""#));
            writeln!(
                svg,
                r#"<polyline points="{points}" fill="none"{paint} stroke-width="{width:.2}"{dash}/>"#
            )
        }
        Shape::Discs { centers, radius, opacity } => {
            writeln!(svg, r#"<g fill-opacity="{opacity}">"#)?;
            for &([x, y], rgb) in centers {
                writeln!(
                    svg,
                    r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{}"/>"#,
                    format_color(rgb)
                )?;
            }
            writeln!(svg, "</g>")
        }
        Shape::Image { bounds: Bounds { left, top, width, height }, image, is_smooth } => {
            let data = BASE64_STANDARD.encode(encode_png(image, Compression::Balanced, None)?);
            // The attribute is for SVG 1.1 renderers, and the style for browsers.
            let rendering = if *is_smooth {
                ""
            } else {
                r#" image-rendering="optimizeSpeed" style="image-rendering:pixelated""#
            };
            writeln!(
                svg,
                r#"<image x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}" preserveAspectRatio="none"{rendering} xlink:href="data:image/png;base64,{data}"/>"#
            )
        }
        Shape::Text(shape) => write_text(svg, shape),
    }
}

fn write_text(
    svg: &mut Vec<u8>,
    TextShape { text, anchor, align, angle, rgb }: &TextShape,
) -> io::Result<()> {
    let ([x, y], size, fill) =
        (anchor.map(round_coordinate), round_coordinate(text.size), format_color(*rgb));
    let anchor = match align {
        Align::Left => "start",
        Align::Center => "middle",
        Align::Right => "end",
    };
    let rotation =
        if *angle == 0.0 { String::new() } else { format!(r#" transform="rotate({} {x} {y})""#, -angle) };
    let content = text.string.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    writeln!(
        svg,
        r#"<text x="{x}" y="{y}" font-size="{size}" fill="{fill}" text-anchor="{anchor}"{rotation}>{content}</text>"#
    )
}

fn round_coordinate(value: f64) -> f64 {
    (100.0 * value).round() / 100.0
}

fn format_points(points: &[Point]) -> String {
    let pairs = points.iter().map(|point| point.map(round_coordinate)).map(|[x, y]| format!("{x},{y}"));
    pairs.collect::<Vec<_>>().join(" ")
}

fn format_color([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn format_paint(attribute: &str, Paint { rgb, opacity }: Paint) -> String {
    let opacity = if opacity < 1.0 { format!(r#" {attribute}-opacity="{opacity}""#) } else { String::new() };
    format!(r#" {attribute}="{}"{opacity}"#, format_color(rgb))
}
