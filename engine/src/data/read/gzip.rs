//! gzip, decompressed within the limits.

use std::io::{self, BufRead, BufReader, Read, Take};

use flate2::bufread::GzDecoder;

use crate::data::limits;

/// Reads each member in turn. As in `gzip -d`, zeros after a member are padding, which tapes and `dd` add.
pub struct GzipReader<R> {
    /// The `Take` has no real limit, and counts the compressed bytes. Empty after the last member.
    member: Option<GzDecoder<BufReader<Take<R>>>>,
    decompressed_bytes: u64,
}

impl<R: Read> GzipReader<R> {
    pub fn new(compressed: R) -> Self {
        let compressed = BufReader::with_capacity(32 << 10, compressed.take(u64::MAX));
        Self { member: Some(GzDecoder::new(compressed)), decompressed_bytes: 0 }
    }
}

impl<R: Read> Read for GzipReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.decompressed_bytes += count as u64;
                let compressed_bytes = u64::MAX - member.get_ref().get_ref().limit();
                limits::check_decompressed(compressed_bytes, self.decompressed_bytes)
                    .map_err(io::Error::other)?;
                return Ok(count);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.member =
                self.member.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = reader.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zero_count => reader.consume(zero_count),
        }
    }
}
