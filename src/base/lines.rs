//! Splits a stream of bytes into lines of text.
//! It never holds more than its limit: a longer line comes out in pieces.

use std::borrow::Cow;

pub struct Lines {
    pending: Vec<u8>,
    limit: usize,
    /// The start of the pending line has already gone out as a piece.
    broken: bool,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { pending: Vec::new(), limit, broken: false }
    }

    /// Calls `emit` with each line, and whether it is whole rather than a piece.
    pub fn push(&mut self, chunk: &[u8], mut emit: impl FnMut(&str, bool)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            self.extend(&chunk[start..end], &mut emit);
            self.end_line(&mut emit);
            start = end + 1;
        }
        self.extend(&chunk[start..], &mut emit);
    }

    /// Gives the last line, if the stream ended without a line feed.
    pub fn finish(&mut self, mut emit: impl FnMut(&str, bool)) {
        if !self.pending.is_empty() {
            self.end_line(&mut emit);
        }
    }

    fn extend(&mut self, bytes: &[u8], emit: &mut impl FnMut(&str, bool)) {
        self.pending.extend_from_slice(bytes);
        while self.pending.len() > self.limit {
            let starts_character = |at: &usize| self.pending[*at] & 0xc0 != 0x80;
            let end = (1..=self.limit).rev().take(4).find(starts_character).unwrap_or(self.limit);
            emit(&decode(&self.pending[..end]), false);
            self.pending.drain(..end);
            self.broken = true;
        }
    }

    fn end_line(&mut self, emit: &mut impl FnMut(&str, bool)) {
        emit(&decode(self.pending.strip_suffix(b"\r").unwrap_or(&self.pending)), !self.broken);
        self.pending.clear();
        self.broken = false;
    }
}

/// The strict check takes ASCII a word at a time, and the lossy one a byte at a time.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_break_between_characters_however_the_bytes_arrive() {
        let stream = "ab\r\n\naéééé\nend".as_bytes();
        for size in 1..=stream.len() {
            let (mut lines, mut seen) = (Lines::new(6), Vec::new());
            let mut keep = |line: &str, whole| seen.push(format!("{line}{}", if whole { "" } else { "~" }));
            stream.chunks(size).for_each(|chunk| lines.push(chunk, &mut keep));
            lines.finish(&mut keep);
            assert_eq!(seen, ["ab", "", "aéé~", "éé~", "end"]);
        }
    }
}
