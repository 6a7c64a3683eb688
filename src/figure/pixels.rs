//! An image in memory.

/// Red, green, blue and alpha.
pub type Pixel = [u8; 4];

/// Rows of pixels, from the top.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RgbaImage {
    width: u32,
    pub pixels: Vec<Pixel>,
}

impl RgbaImage {
    /// A transparent image.
    pub fn new(width: u32, height: u32) -> Self {
        Self { width, pixels: vec![[0; 4]; width as usize * height as usize] }
    }

    pub fn from_fn(width: u32, height: u32, mut get_pixel: impl FnMut(u32, u32) -> Pixel) -> Self {
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        (0..height).for_each(|y| pixels.extend((0..width).map(|x| get_pixel(x, y))));
        Self { width, pixels }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.pixels.len().checked_div(self.width as usize).unwrap_or(0) as u32
    }

    pub fn get_row(&self, y: u32) -> &[Pixel] {
        &self.pixels[y as usize * self.width as usize..][..self.width as usize]
    }

    /// A copy of a rectangle, which must lie inside the image.
    pub fn crop(&self, [left, top]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        let rows = (top..top + height).map(|y| &self.get_row(y)[left as usize..][..width as usize]);
        Self { width, pixels: rows.collect::<Vec<_>>().concat() }
    }
}
