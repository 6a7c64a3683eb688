//! Where the titles end and the rows begin, and which line between them holds the names.

use super::record::Record;
use crate::data::cell::{Cell, is_date, is_unit};

/// The most lines of titles and settings that may look like rows.
const LONGEST_PREAMBLE: usize = 100;

/// The first records of a table, with what most of them show.
pub struct Head<'a> {
    /// Without remarks and rules.
    pub records: Vec<&'a Record<'a>>,
    /// Whether each column mostly holds numbers.
    pub numeric: Vec<bool>,
    /// Which columns hold anything.
    pub used: Vec<bool>,
}

impl Head<'_> {
    /// The positions of the header, if there is one, and of the first row.
    pub fn locate(&self, no_header: bool) -> (Option<usize>, usize) {
        let full = self.records.iter().position(|record| self.could_name(record)).unwrap_or(0);
        let Some(first) = self.records.iter().position(|record| self.is_row(record)) else {
            let has_header = !no_header && !self.words_recur(full);
            return (has_header.then_some(full), full + usize::from(has_header));
        };
        if no_header {
            return (None, first.min(full));
        }
        let first = self.after_settings(first);
        match self.header_above(first) {
            Some(header) => {
                // Rows with missing or few cells may come before the first plain one.
                let is_title =
                    |&index: &usize| self.tally(self.records[index]).1 > 0 && !self.has_values(index);
                (Some(header), (header + 1..first).rfind(is_title).unwrap_or(header) + 1)
            }
            None if first > 0 && self.names_all_but_an_index(first - 1) => (Some(first - 1), first),
            None if self.has_numbers_for_names(first) => (Some(first), first + 1),
            None => {
                // With no header, the rows start with any that have only missing cells where numbers belong.
                let is_empty_row = |record: &&&Record| {
                    record.cells.len() == self.used.len()
                        && self.tally(record).1 == 0
                        && (self.numeric[0] || record.filled().count() > 1)
                };
                (None, first - self.records[..first].iter().rev().take_while(is_empty_row).count())
            }
        }
    }

    /// How many of the columns of numbers hold a number here, and how many a word.
    fn tally(&self, record: &Record) -> (usize, usize) {
        let cells = self.numeric_columns().map(|column| Cell::read(record.cell(column), None));
        // On a first line with no finite number, `inf` is a name.
        let has_names = record.line == self.records[0].line && !cells.clone().any(Cell::is_finite);
        cells.map(|cell| if has_names && cell.is_numeric() { Cell::Word } else { cell }).fold(
            (0, 0),
            |(numbers, words), cell| {
                (numbers + usize::from(cell.is_numeric()), words + usize::from(cell == Cell::Word))
            },
        )
    }

    fn numeric_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.numeric.len()).filter(|&column| self.numeric[column])
    }

    /// Whether a line has a number, or an attempt at one such as `~0.5` or `inf`, where numbers belong.
    fn has_values(&self, index: usize) -> bool {
        let is_value = |word: &str| word.trim_start_matches(['<', '>', '~', '=']).parse::<f64>().is_ok();
        let record = self.records[index];
        self.tally(record).0 > 0
            || self.repeats_words(index)
            || self.numeric_columns().any(|column| record.cell(column).split(' ').any(is_value))
    }

    /// Whether a line has the same words as one beside it where numbers belong, as a run of `BDL` does.
    fn repeats_words(&self, index: usize) -> bool {
        let record = self.records[index];
        let is_alike = |other: &Record| {
            other.cells.len() == record.cells.len()
                && self.numeric_columns().all(|column| other.cell(column) == record.cell(column))
        };
        let mut neighbours =
            [index.wrapping_sub(1), index + 1].into_iter().filter_map(|other| self.records.get(other));
        self.tally(record).1 > 0 && neighbours.any(|other| is_alike(other))
    }

    fn is_row(&self, record: &Record) -> bool {
        let (numbers, words) = self.tally(record);
        numbers > words
            && record.cells.len() >= self.used.iter().rposition(|&used| used).map_or(0, |last| last + 1)
    }

    /// Whether it has a cell for each column, but perhaps for one of row names, and no more.
    fn could_name(&self, record: &Record) -> bool {
        let (used, filled) = (self.used.iter().filter(|&&used| used).count(), record.filled().count());
        let is_padded_title = filled == 1 && used > 1 && record.extent() < record.cells.len();
        let is_aligned = record.cells.len() == self.used.len();
        !is_padded_title
            && (filled + 1 >= used || (is_aligned && 2 * filled > used))
            && filled > 0
            && (record.extent() <= self.used.len()
                || self.used.len() > 1 && filled <= 2 * used && !record.has_number())
    }

    /// The nearest line of names above the row `first`, passing over one of units or a row with a stray word.
    fn header_above(&self, first: usize) -> Option<usize> {
        let names = |&index: &usize| {
            let (record, (_, words)) = (self.records[index], self.tally(self.records[index]));
            self.could_name(record)
                && (words > 0
                    || record.cells.len() < self.used.len()
                        && record.cell(0).len() > 2
                        && !record.has_number())
        };
        let nearest = (0..first)
            .filter(|&index| !self.repeats_words(index))
            .rfind(names)
            .or_else(|| (0..first).rfind(names))?;
        if let Some(header) = self.find_names_above_descriptions(nearest) {
            return Some(header);
        }
        let filled = |index: usize| self.records[index].filled().count();
        let used = self.used.iter().filter(|&&used| used).count();
        let is_damaged_row = self.has_values(nearest);
        let is_under_names = |&above: &usize| {
            names(&above)
                && filled(above) >= filled(nearest)
                && filled(above) <= self.used.len()
                && (is_units(self.records[nearest])
                    || (is_damaged_row
                        && !self.has_values(above)
                        && self.records[above].line + 1 == self.records[nearest].line)
                    || (filled(nearest) < used && filled(above) == used && self.used.len() > 2))
        };
        Some(nearest.checked_sub(1).filter(is_under_names).unwrap_or(nearest))
    }

    /// Survey tools such as Qualtrics put a line of questions under the names, and then one of JSON.
    fn find_names_above_descriptions(&self, nearest: usize) -> Option<usize> {
        let count_words =
            |record: &Record| record.filled().map(|cell| cell.split_whitespace().count()).max().unwrap_or(0);
        let is_json =
            self.records[nearest].filled().all(|cell| cell.starts_with("{\"") && cell.ends_with('}'));
        let header = nearest.checked_sub(1 + usize::from(is_json))?;
        let (names, questions) = (self.records[header], self.records[header + 1]);
        let has_questions =
            is_json || (count_words(names) == 1 && count_words(questions) > 4 && self.used.len() > 2);
        (has_questions
            && names.filled().count() == self.records[nearest].filled().count()
            && !names.has_number())
        .then_some(header)
    }

    /// Settings such as `Samples,500` look like rows. The real ones then follow a full line of names.
    fn after_settings(&self, first: usize) -> usize {
        let headed = self.header_above(first);
        let is_new_header = |&index: &usize| {
            let record = self.records[index];
            let after_gap =
                record.line > self.records[index - 1].line + 1 || self.records[index - 1].extent() == 0;
            self.could_name(record)
                && record.filled().count() > 1
                && self.tally(record) == (0, self.numeric_columns().count())
                && headed.is_none_or(|header| after_gap && self.records[header].cells != record.cells)
        };
        (first + 1..(self.records.len() / 2).min(LONGEST_PREAMBLE))
            .find(is_new_header)
            .and_then(|header| (header..self.records.len()).find(|&index| self.is_row(self.records[index])))
            .unwrap_or(first)
    }

    /// Whether a line alone leaves the first column empty, as pandas and R do above their row names.
    fn has_corner(&self, index: usize) -> bool {
        let is_empty = |record: &&Record| record.cell(0).is_empty();
        self.used[0] && is_empty(&self.records[index]) && !self.records[index + 1..].iter().any(is_empty)
    }

    /// Whether a line names a table whose only numbers are its row names.
    fn names_all_but_an_index(&self, index: usize) -> bool {
        self.has_corner(index) && self.numeric_columns().eq([0]) && !self.words_recur(index)
    }

    /// Whether a first line of mostly numbers names the columns: `,0,1`, `id,400,410` or `2021,2022,2023`.
    fn has_numbers_for_names(&self, first: usize) -> bool {
        let (record, below) = (self.records[first], &self.records[first + 1..]);
        if below.is_empty() {
            return false;
        }
        let has_corner = self.has_corner(first);
        let number = |record: &Record, column: usize| record.cell(column).parse::<f64>().ok();
        let names: Vec<f64> = self.numeric_columns().filter_map(|column| number(record, column)).collect();
        let values =
            || below.iter().flat_map(|row| self.numeric_columns().filter_map(|column| number(row, column)));
        let (Some(&least), Some(&most)) = (names.first(), names.last()) else {
            return has_corner || self.has_limits_for_names(first);
        };
        let (low, high) =
            values().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let rises = names.len() > 2 && names.is_sorted_by(|a, b| a < b);
        let stands_apart = rises && (high < least - (most - least) || low > most + 5.0 * (most - least));
        // pandas numbers its columns from 0 when they have no names.
        let is_numbering =
            (self.numeric_columns().filter(|&column| number(record, column).is_some()).enumerate())
                .all(|(index, column)| record.cell(column) == index.to_string());
        let is_name = |column: usize| {
            record.cell(column).starts_with(char::is_alphabetic)
                && Cell::read(record.cell(column), None) == Cell::Word
        };
        let counts_on = number(below[0], 0) == Some(most + 1.0) && number(below[0], 1) == Some(most + 2.0);
        let is_unlike_rows = match names.len() {
            1 => low > high - low && below.len() > 5,
            count => {
                self.numeric_columns().any(is_name)
                    || (count == self.numeric_columns().count() && values().any(|value| value.fract() != 0.0))
                    || (count > 2 && !counts_on)
            }
        };
        has_corner
            || (self.numeric[0] && Cell::read(record.cell(0), None) == Cell::Word)
            || stands_apart
            || (is_numbering && is_unlike_rows)
    }

    /// Whether a first line such as `<18,18-65,>65` names ranges: it has no exact number, and no cell below it
    /// is censored.
    fn has_limits_for_names(&self, first: usize) -> bool {
        let read_cells = |index: usize| {
            self.numeric_columns().map(move |column| Cell::read(self.records[index].cell(column), None))
        };
        let is_censored = |cell: Cell| matches!(cell, Cell::Censored { .. });
        read_cells(first).filter(|&cell| is_censored(cell)).count() > 1
            && read_cells(first).all(|cell| is_censored(cell) || cell == Cell::Word)
            && !(first + 1..self.records.len()).flat_map(read_cells).any(is_censored)
    }

    /// Whether a line of words is a row like those below it, or a document, rather than names.
    fn words_recur(&self, index: usize) -> bool {
        let (record, below) = (self.records[index], &self.records[index + 1..]);
        let recurs = |&column: &usize| {
            let same = below
                .iter()
                .filter(|row| row.cell(column) == record.cell(column) && row.cells != record.cells);
            !record.cell(column).is_empty() && same.count() > 1
        };
        let is_sentence = record.cells.len() == 1 && record.cell(0).split_whitespace().count() > 3;
        let are_dates = record.filled().all(is_date) && below.iter().all(|row| is_date(row.cell(0)));
        is_sentence || are_dates || 2 * (0..record.cells.len()).filter(recurs).count() >= record.cells.len()
    }
}

fn is_units(record: &Record) -> bool {
    let is_like_unit =
        |cell: &&str| cell.starts_with(['[', '(']) || matches!(*cell, "-" | "%") || is_unit(cell);
    2 * record.filled().filter(is_like_unit).count() >= record.filled().count()
}
