//! Which components a truncated pass evaluates for each row.

/// The components that each run of `rows` indices needs.
pub struct CandidateLists {
    pub rows: usize,
    pub lists: Vec<Vec<u16>>,
    /// The mean length of a list.
    pub mean_len: f64,
}

impl CandidateLists {
    pub fn get_list(&self, index: usize) -> &[u16] {
        &self.lists[index / self.rows]
    }
}
