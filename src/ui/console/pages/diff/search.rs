//! Looks for words in a diff's lines as they are shown: whatever their case and accents, and with hidden characters spelled out.

use memchr::memmem::Finder;

use crate::base::text;

pub struct Needle {
    finder: Finder<'static>,
    /// Used again for each line.
    lower: Vec<u8>,
}

impl Needle {
    pub fn new(words: &str) -> Self {
        Self { finder: Finder::new(&text::fold(words)).into_owned(), lower: Vec::new() }
    }

    /// How far a match can reach past the byte at which it starts.
    pub fn reach(&self) -> usize {
        self.finder.needle().len() * char::MAX_LEN_UTF8
    }

    pub fn is_in(&mut self, line: &str) -> bool {
        self.lower.clear();
        if line.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
            self.lower.extend_from_slice(line.as_bytes());
            self.lower.make_ascii_lowercase();
        } else {
            self.lower.extend(text::fold(&text::visible(line)).bytes());
        }
        self.finder.find(&self.lower).is_some()
    }
}
