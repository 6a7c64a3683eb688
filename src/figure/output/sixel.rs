//! An indexed image as a sixel sequence, as chapter 14 of DEC's VT330/VT340 programmer's manual defines it.

use std::fmt::Write;

use super::indexed::{IndexedImage, TRANSPARENT_INDEX};

/// A sixel is a column of six pixels.
const BAND_HEIGHT: usize = 6;

/// The run-length encoding of one colour's sixels across a band.
#[derive(Default, Clone)]
struct ColorPass {
    encoded: String,
    /// The column after the last sixel.
    end: usize,
    /// The sixel of the open run, and the run's length.
    run: (u8, usize),
}

impl ColorPass {
    /// Adds `count` equal sixels at `column`, with empty ones over any gap.
    fn add_sixels(&mut self, column: usize, bits: u8, count: usize) {
        self.extend_run(0, column - self.end);
        self.extend_run(bits, count);
        self.end = column + count;
    }

    fn extend_run(&mut self, bits: u8, count: usize) {
        if count > 0 && bits != self.run.0 {
            self.close_run();
            self.run.0 = bits;
        }
        self.run.1 += count;
    }

    fn close_run(&mut self) {
        let (bits, count) = std::mem::take(&mut self.run);
        let character = char::from(b'?' + bits);
        match count {
            0..=3 => self.encoded.extend(std::iter::repeat_n(character, count)),
            _ => _ = write!(self.encoded, "!{count}{character}"),
        }
    }
}

pub fn encode_sixel(image: &IndexedImage) -> String {
    let width = image.width.max(1);
    // The second parameter leaves unset pixels as they are, and the raster attributes make pixels square.
    let mut sequence = format!("\x1bP0;1;0q\"1;1;{width};{}", image.indices.len() / width);
    for (index, rgb) in image.palette.iter().enumerate() {
        let [red, green, blue] = rgb.map(|channel| (100 * u16::from(channel) + 127) / 255);
        _ = write!(sequence, "#{index};2;{red};{green};{blue}");
    }
    let mut passes = vec![ColorPass::default(); image.palette.len()];
    let mut columns = vec![[TRANSPARENT_INDEX; BAND_HEIGHT]; width];
    for (band_index, band) in image.indices.chunks(BAND_HEIGHT * width).enumerate() {
        if band_index > 0 {
            sequence.push('-');
        }
        columns.fill([TRANSPARENT_INDEX; BAND_HEIGHT]);
        for (row, indices) in band.chunks(width).enumerate() {
            columns.iter_mut().zip(indices).for_each(|(column, &index)| column[row] = index);
        }
        split_colors(&columns, &mut passes);
        for (index, pass) in passes.iter_mut().enumerate().filter(|(_, pass)| pass.end > 0) {
            pass.close_run();
            _ = write!(sequence, "#{index}{}$", pass.encoded);
            pass.encoded.clear();
            pass.end = 0;
        }
    }
    sequence + "\x1b\\"
}

/// Adds each column of a band to the passes of its colours, in time that does not depend on the palette's size.
fn split_colors(columns: &[[u8; BAND_HEIGHT]], passes: &mut [ColorPass]) {
    let mut x = 0;
    for run in columns.chunk_by(|a, b| a == b) {
        let (column, mut remaining) = (run[0], 0b11_1111_u8);
        while remaining != 0 {
            let index = column[remaining.trailing_zeros() as usize];
            let bits = (0..BAND_HEIGHT).fold(0, |bits, row| bits | u8::from(column[row] == index) << row);
            remaining &= !bits;
            if index != TRANSPARENT_INDEX {
                passes[usize::from(index)].add_sixels(x, bits, run.len());
            }
        }
        x += run.len();
    }
}
