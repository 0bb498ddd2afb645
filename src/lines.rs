//! Splits a stream of bytes into lines of text.
//! It never holds more than its limit: a longer line comes out in pieces.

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
        for part in chunk.split_inclusive(|byte| *byte == b'\n') {
            let line = part.strip_suffix(b"\n");
            self.pending.extend_from_slice(line.unwrap_or(part));
            while self.pending.len() > self.limit {
                let starts_character = |at: &usize| self.pending[*at] & 0xc0 != 0x80;
                let end = (1..=self.limit).rev().take(4).find(starts_character).unwrap_or(self.limit);
                emit(&String::from_utf8_lossy(&self.pending[..end]), false);
                self.pending.drain(..end);
                self.broken = true;
            }
            if line.is_some() {
                self.end_line(&mut emit);
            }
        }
    }

    /// Gives the last line, if the stream ended without a line feed.
    pub fn finish(&mut self, mut emit: impl FnMut(&str, bool)) {
        if !self.pending.is_empty() {
            self.end_line(&mut emit);
        }
    }

    fn end_line(&mut self, emit: &mut impl FnMut(&str, bool)) {
        emit(
            &String::from_utf8_lossy(self.pending.strip_suffix(b"\r").unwrap_or(&self.pending)),
            !self.broken,
        );
        self.pending.clear();
        self.broken = false;
    }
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
