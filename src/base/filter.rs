//! The words that a list is filtered or searched by, whatever their letter case and accents.
//! A row passes if it holds each word, and none of those that start with `!`.

use super::text;

/// Before a word that only a changed file's path can match.
const FILE: &str = "file:";

pub struct Filter(Vec<Word>);

struct Word {
    text: String,
    is_unwanted: bool,
    is_path: bool,
}

impl Filter {
    pub fn new(typed: &str) -> Self {
        let word = |typed: &str| {
            let plain = typed.strip_prefix('!').unwrap_or(typed);
            let text = plain.strip_prefix(FILE).unwrap_or(plain);
            Word { text: text.to_owned(), is_unwanted: plain != typed, is_path: text != plain }
        };
        Self(text::fold(typed).split_whitespace().map(word).filter(|word| !word.text.is_empty()).collect())
    }

    /// For a row with no files, in which `file:` is ordinary text.
    pub fn passes(&self, words: &str) -> bool {
        let words = text::fold(words);
        self.0.iter().all(|word| {
            let is_held = if word.is_path {
                words.contains(&format!("{FILE}{}", word.text))
            } else {
                words.contains(&word.text)
            };
            is_held != word.is_unwanted
        })
    }

    /// `texts` and `paths` are folded already.
    pub fn passes_with_files(&self, texts: &[&str], paths: &str) -> bool {
        self.0.iter().all(|word| {
            let in_texts = !word.is_path && texts.iter().any(|text| text.contains(&word.text));
            (in_texts || paths.contains(&word.text)) != word.is_unwanted
        })
    }

    /// Whether this path holds a word that is wanted.
    pub fn names(&self, path: &str) -> bool {
        let path = text::fold(path);
        self.0.iter().any(|word| !word.is_unwanted && path.contains(&word.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_is_looked_for_where_it_says() {
        let passes = |typed| Filter::new(typed).passes_with_files(&["done w1", "ecrire http"], "src/net.rs");
        for typed in ["", "!", "file:", "ÉCRIRE done", "net.rs w1", "file:src/ !file:http", "!failed"] {
            assert!(passes(typed), "{typed}");
        }
        for typed in ["file:http", "done failed", "!net", "w1ecrire"] {
            assert!(!passes(typed), "{typed}");
        }
        assert!(Filter::new("file:/tmp").passes("no File:/tmp") && !Filter::new("file:/tmp").passes("/tmp"));
    }
}
