//! Compact storage for many strings.

/// Many strings in one allocation.
#[derive(Debug, Clone, Default)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
    /// The values of the first strings, for as long as all were added by [`Self::push_number`].
    numbers: Vec<f64>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    /// Adds the text of a plain number, with its value so that it need not be parsed again.
    pub fn push_number(&mut self, text: &str, number: f64) {
        if self.get_numbers().is_some() {
            self.numbers.push(number);
        }
        self.push(text);
    }

    /// The values, if every string is known to be a plain number.
    pub fn get_numbers(&self) -> Option<&[f64]> {
        (self.numbers.len() == self.len()).then_some(&self.numbers)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.joined[start..self.ends[index]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn select_rows(&self, rows: &[u32]) -> Self {
        let mut selected = Self::default();
        rows.iter().for_each(|&row| selected.push(self.get(row as usize)));
        selected.numbers.extend(
            self.get_numbers().iter().flat_map(|numbers| rows.iter().map(|&row| numbers[row as usize])),
        );
        selected
    }

    pub fn truncate(&mut self, length: usize) {
        self.ends.truncate(length);
        self.numbers.truncate(length);
        self.joined.truncate(self.ends.last().copied().unwrap_or(0));
    }

    pub fn append(&mut self, other: &Self) {
        if self.get_numbers().is_some() {
            self.numbers.extend_from_slice(&other.numbers);
        }
        let offset = self.joined.len();
        self.joined.push_str(&other.joined);
        self.ends.extend(other.ends.iter().map(|end| offset + end));
    }

    pub fn count_bytes(&self) -> usize {
        self.joined.len() + size_of_val(self.ends.as_slice()) + size_of_val(self.numbers.as_slice())
    }
}

/// Strings for some of a column's rows, by rising row.
#[derive(Debug, Clone, Default)]
pub struct SparseTexts {
    rows: Vec<usize>,
    texts: Texts,
}

impl SparseTexts {
    pub const EMPTY: Self = Self {
        rows: Vec::new(),
        texts: Texts { joined: String::new(), ends: Vec::new(), numbers: Vec::new() },
    };

    pub fn push(&mut self, row: usize, text: &str) {
        self.rows.push(row);
        self.texts.push(text);
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        self.rows.binary_search(&row).ok().map(|index| self.texts.get(index))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &str)> + Clone {
        self.rows.iter().copied().zip(self.texts.iter())
    }

    /// The strings of the ascending `rows`, each at its index among them.
    pub fn select_rows(&self, rows: &[u32]) -> Self {
        let mut selected = Self::default();
        for (row, text) in self.iter() {
            rows.binary_search(&(row as u32)).into_iter().for_each(|index| selected.push(index, text));
        }
        selected
    }

    pub fn truncate(&mut self, row_count: usize) {
        self.rows.retain(|&row| row < row_count);
        self.texts.truncate(self.rows.len());
    }

    /// Adds the strings of `other`, whose row 0 is `row_offset` here.
    pub fn append(&mut self, other: &Self, row_offset: usize) {
        self.rows.extend(other.rows.iter().map(|row| row + row_offset));
        self.texts.append(&other.texts);
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(self.rows.as_slice()) + self.texts.count_bytes()
    }
}
