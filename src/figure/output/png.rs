//! Pixels as a PNG.

use std::io;

use png::{ColorType, Compression, Encoder, Filter, PixelDimensions, Unit};

use crate::figure::pixels::RgbaImage;

/// Encodes `image`, without its alpha channel if it is opaque: some journals refuse one.
pub fn encode_png(
    image: &RgbaImage,
    compression: Compression,
    dots_per_inch: Option<f64>,
) -> io::Result<Vec<u8>> {
    const INCHES_PER_METER: f64 = 1000.0 / 25.4;
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, image.width(), image.height());
    let rgb = image.pixels.iter().all(|pixel| pixel[3] == u8::MAX).then(|| drop_alpha(image));
    encoder.set_color(if rgb.is_some() { ColorType::Rgb } else { ColorType::Rgba });
    encoder.set_compression(compression);
    // Plots have large flat areas, for which trying every filter gains little.
    encoder.set_filter(Filter::Up);
    let dots_per_meter = dots_per_inch.map(|dots| (dots * INCHES_PER_METER).round() as u32);
    encoder.set_pixel_dims(dots_per_meter.map(|dots| PixelDimensions {
        xppu: dots,
        yppu: dots,
        unit: Unit::Meter,
    }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb.as_deref().unwrap_or(image.pixels.as_flattened()))?;
    writer.finish()?;
    Ok(bytes)
}

/// The red, green and blue of every pixel.
pub fn drop_alpha(image: &RgbaImage) -> Vec<u8> {
    let pixels: Vec<[u8; 3]> = image.pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    pixels.into_flattened()
}
