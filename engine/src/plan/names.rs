//! What the name of a column suggests. A name only decides between readings that the values both allow.

const PREPOSITIONS: &str = "per to on of in by for at since from with";

/// The words that say what a column holds, in lower case: `customer id` for `customerID`, and only `minutes` for
/// `minutes_on_phone`.
pub struct ColumnName {
    words: Vec<String>,
    is_one_word: bool,
}

impl ColumnName {
    pub fn parse(name: &str) -> Self {
        let mut spaced = String::new();
        for (character, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
            spaced.extend((character.is_uppercase() && previous.is_lowercase()).then_some(' '));
            spaced.push(if character.is_alphanumeric() { character } else { ' ' });
        }
        let mut words: Vec<String> = spaced.split_whitespace().map(str::to_lowercase).collect();
        let is_one_word = words.len() == 1;
        if let Some(index) = words.iter().skip(1).position(|word| is_listed(PREPOSITIONS, word)) {
            words.truncate(index + 1);
        }
        Self { words, is_one_word }
    }

    /// Whether the whole name is one of the space-separated `candidates`.
    pub fn is_any(&self, candidates: &str) -> bool {
        self.is_one_word && self.ends_with_any(candidates)
    }

    pub fn ends_with_any(&self, candidates: &str) -> bool {
        self.words.last().is_some_and(|word| is_listed(candidates, word))
    }

    pub fn contains_any(&self, candidates: &str) -> bool {
        self.words.iter().any(|word| is_listed(candidates, word))
    }
}

fn is_listed(candidates: &str, word: &str) -> bool {
    candidates.split(' ').any(|candidate| candidate == word)
}
