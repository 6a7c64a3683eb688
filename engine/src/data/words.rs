//! Documents to counts of words, by Unicode's rules for word boundaries.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use unicode_segmentation::UnicodeSegmentation;

use super::column::Column;
use super::dataset::{Documents, SparseRows};
use crate::numeric::map_parallel;

/// A word in fewer documents than this says little about any topic.
const MIN_DOCUMENTS: u32 = 3;
/// A corpus whose vocabulary would be smaller than this keeps its rarer words too.
const MIN_WORDS: usize = 20;
const MAX_WORDS: usize = 100_000;
/// Longer runs of letters are addresses or encoded data.
const LONGEST_WORD: usize = 60;

/// Calls `visit` with each word in lower case. Scripts written without spaces give each character and
/// each pair of neighbours.
fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    let text = text.to_lowercase().replace('’', "'");
    let mut previous: Option<Range<usize>> = None;
    for (start, word) in text.unicode_word_indices() {
        if word.len() <= LONGEST_WORD {
            visit(word);
        }
        let span = word.starts_with(is_unspaced).then_some(start..start + word.len());
        if let (Some(previous), Some(span)) = (&previous, &span)
            && previous.end == span.start
        {
            visit(&text[previous.start..span.end]);
        }
        previous = span;
    }
}

/// Han, Hiragana, Thai, Lao, Burmese and Khmer.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{309f}'
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Some documents, counted with a numbering of words of their own.
#[derive(Default)]
struct Part {
    numbers: HashMap<Box<str>, u32>,
    counts: SparseRows,
    /// How many documents hold each word.
    spread: Vec<u32>,
}

impl Part {
    fn count(column: &Column, rows: Range<usize>) -> Self {
        let mut part = Self::default();
        let mut found = Vec::new();
        for row in rows {
            found.clear();
            for_each_word(&column.cell(row), |word| {
                found.push(part.numbers.get(word).copied().unwrap_or_else(|| {
                    let number = part.spread.len() as u32;
                    part.numbers.insert(word.into(), number);
                    part.spread.push(0);
                    number
                }));
            });
            found.sort_unstable();
            let runs = found.chunk_by(|a, b| a == b).inspect(|run| part.spread[run[0] as usize] += 1);
            part.counts.push(runs.map(|run| (run[0], run.len() as f32)));
        }
        part
    }

    /// Appends the documents in the numbering of a vocabulary, without the words that it lacks.
    fn renumber(&self, vocabulary: &HashMap<&str, u32>, into: &mut SparseRows) {
        let mut new_numbers = vec![None; self.spread.len()];
        for (word, &number) in &self.numbers {
            new_numbers[number as usize] = vocabulary.get(&**word).copied();
        }
        let mut entries = Vec::new();
        for row in 0..self.counts.rows() {
            entries.extend(
                self.counts
                    .row(row)
                    .iter()
                    .filter_map(|&(word, count)| Some((new_numbers[word as usize]?, count))),
            );
            entries.sort_unstable_by_key(|entry| entry.0);
            into.push(entries.drain(..));
        }
    }
}

/// Counts the words of a model's `vocabulary`, or of one drawn from these documents.
pub fn documents(column: &Column, vocabulary: Option<&Arc<Vec<String>>>) -> Documents {
    let (rows, share) = (column.rows(), column.rows().div_ceil(2 * rayon::current_num_threads()).max(256));
    let count = |part: usize| Part::count(column, part * share..rows.min((part + 1) * share));
    let parts: Vec<Part> = map_parallel(0..rows.div_ceil(share), count);
    let vocabulary = vocabulary.cloned().unwrap_or_else(|| common_words(&parts).into());
    let numbers = vocabulary.iter().map(String::as_str).zip(0..).collect();
    let mut counts = SparseRows::default();
    parts.into_iter().for_each(|part| part.renumber(&numbers, &mut counts));
    Documents { name: column.name.clone(), vocabulary, counts: counts.into() }
}

/// The words in enough documents, in alphabetical order.
fn common_words(parts: &[Part]) -> Vec<String> {
    let mut spread: HashMap<&str, u32> = HashMap::new();
    for part in parts {
        part.numbers
            .iter()
            .for_each(|(word, &number)| *spread.entry(word).or_default() += part.spread[number as usize]);
    }
    let suffices =
        |&least: &u32| spread.values().filter(|&&documents| documents >= least).count() >= MIN_WORDS;
    let least = (1..=MIN_DOCUMENTS).rfind(suffices).unwrap_or(1);
    let mut words: Vec<(&str, u32)> =
        spread.into_iter().filter(|&(_, documents)| documents >= least).collect();
    words.sort_unstable_by_key(|&(word, documents)| (std::cmp::Reverse(documents), word));
    words.truncate(MAX_WORDS);
    words.sort_unstable();
    words.into_iter().map(|(word, _)| word.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::storage::Cells;

    fn words(text: &str) -> Vec<String> {
        let mut words = Vec::new();
        for_each_word(text, |word| words.push(word.to_owned()));
        words
    }

    #[test]
    fn words_follow_unicode() {
        assert_eq!(words("Don’t PANIC: Café, 3.5!"), ["don't", "panic", "café", "3.5"]);
        assert_eq!(words("考研英，语"), ["考", "研", "考研", "英", "研英", "语"]);
    }

    #[test]
    fn a_tiny_corpus_keeps_its_words_and_a_vocabulary_is_obeyed() {
        let mut cells = Cells::text();
        ["b a b", "", "c b"].iter().for_each(|text| cells.push_text(text, None));
        let column = Column::new("text", cells, None);
        let own = documents(&column, None);
        assert_eq!(*own.vocabulary, ["a", "b", "c"]);
        assert_eq!([own.counts.row(0), own.counts.row(1)], [&[(0, 1.0), (1, 2.0)][..], &[]]);
        let given = documents(&column, Some(&Arc::new(vec!["c".into(), "b".into()])));
        assert_eq!([given.counts.row(0), given.counts.row(2)], [&[(1, 2.0)][..], &[(0, 1.0), (1, 1.0)]]);
    }
}
