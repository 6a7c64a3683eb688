//! Reduces an image to a palette, for GIF and sixel.
//!
//! There is no dithering: it would make flat areas noisy, and several times as large to send.

use crate::figure::color::Rgb;
use crate::figure::pixels::RgbaImage;

/// The index of a pixel whose alpha is 0. No palette is long enough to include it.
pub const TRANSPARENT_INDEX: u8 = u8::MAX;
/// Colours that agree in this many high bits of each channel share a bin of the histogram.
const BIN_BITS: u8 = 5;

pub struct IndexedImage {
    pub width: usize,
    pub palette: Vec<Rgb>,
    pub indices: Vec<u8>,
}

/// The pixels of one bin of the histogram.
struct Bin {
    key: usize,
    mean: [f64; 3],
    count: f64,
}

fn compute_key(rgb: &[u8]) -> usize {
    rgb[..3].iter().fold(0, |key, &channel| key << BIN_BITS | usize::from(channel >> (8 - BIN_BITS)))
}

/// Bins that share one colour of the palette.
struct Cluster<'a> {
    bins: &'a mut [Bin],
    /// The channel with the largest sum of squares, its mean, and that sum.
    widest: (usize, f64, f64),
}

impl<'a> Cluster<'a> {
    fn new(bins: &'a mut [Bin]) -> Self {
        // By the square root of its count, a thin line still gets its colour beside a large area.
        let sum =
            |term: &dyn Fn(&Bin) -> f64| bins.iter().map(|bin| bin.count.sqrt() * term(bin)).sum::<f64>();
        let measure_channel = |channel: usize| {
            let mean = sum(&|bin| bin.mean[channel]) / sum(&|_| 1.0);
            (channel, mean, sum(&|bin| (bin.mean[channel] - mean).powi(2)))
        };
        let widest = (0..3).map(measure_channel).max_by(|a, b| a.2.total_cmp(&b.2)).unwrap_or_default();
        Self { bins, widest }
    }

    fn split(self) -> [Self; 2] {
        let (channel, mean, _) = self.widest;
        self.bins.sort_unstable_by(|a, b| a.mean[channel].total_cmp(&b.mean[channel]));
        let middle = self.bins.partition_point(|bin| bin.mean[channel] < mean).clamp(1, self.bins.len() - 1);
        <[_; 2]>::from(self.bins.split_at_mut(middle)).map(Self::new)
    }

    fn compute_color(&self) -> Rgb {
        let count: f64 = self.bins.iter().map(|bin| bin.count).sum();
        let sum_channel =
            |channel: usize| self.bins.iter().map(|bin| bin.count * bin.mean[channel]).sum::<f64>();
        [0, 1, 2].map(|channel| (sum_channel(channel) / count).round() as u8)
    }
}

fn build_histogram(pixels: &[[u8; 4]]) -> Vec<Bin> {
    let mut sums = vec![[0u64; 4]; 1 << (3 * BIN_BITS)];
    for run in pixels.chunk_by(|a, b| a == b).filter(|run| run[0][3] > 0) {
        let [red, green, blue, _] = run[0].map(u64::from);
        let sum = &mut sums[compute_key(&run[0])];
        *sum =
            std::array::from_fn(|channel| sum[channel] + run.len() as u64 * [red, green, blue, 1][channel]);
    }
    let to_bin = |(key, sum): (usize, &[u64; 4])| {
        let [red, green, blue, count] = sum.map(|value| value as f64);
        Bin { key, mean: [red / count, green / count, blue / count], count }
    };
    sums.iter().enumerate().filter(|(_, sum)| sum[3] > 0).map(to_bin).collect()
}

/// Chooses up to `max_colors`, and never over 255, by splitting the cluster with the largest error at its mean.
pub fn quantize(image: &RgbaImage, max_colors: usize) -> IndexedImage {
    let pixels = &image.pixels;
    let mut bins = build_histogram(pixels);
    let mut clusters = if bins.is_empty() { Vec::new() } else { vec![Cluster::new(&mut bins)] };
    while clusters.len() < max_colors.min(TRANSPARENT_INDEX.into()) {
        let divisible = clusters.iter().enumerate().filter(|(_, cluster)| cluster.bins.len() > 1);
        let Some((index, _)) = divisible.max_by(|a, b| a.1.widest.2.total_cmp(&b.1.widest.2)) else { break };
        let halves = clusters.swap_remove(index).split();
        clusters.extend(halves);
    }
    let mut index_by_key = vec![0; 1 << (3 * BIN_BITS)];
    for (index, cluster) in clusters.iter().enumerate() {
        cluster.bins.iter().for_each(|bin| index_by_key[bin.key] = index as u8);
    }
    let to_index =
        |pixel: &[u8; 4]| if pixel[3] == 0 { TRANSPARENT_INDEX } else { index_by_key[compute_key(pixel)] };
    let mut indices = Vec::with_capacity(pixels.len());
    for run in pixels.chunk_by(|a, b| a == b) {
        indices.resize(indices.len() + run.len(), to_index(&run[0]));
    }
    IndexedImage {
        width: image.width() as usize,
        palette: clusters.iter().map(Cluster::compute_color).collect(),
        indices,
    }
}
