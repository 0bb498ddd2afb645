//! Takes out of a streamed chat completion the chunk of counts that only the door asked for.
//! That chunk has no choice in it, and a client that does not expect one would fail on it.

use bytes::Bytes;

use crate::base::json;

/// A longer line is no chunk of counts, and goes on as it comes.
const LONGEST_CHUNK: usize = 64 << 10;

#[derive(Default)]
pub struct UnaskedCounts {
    /// The start of a line.
    pending: Vec<u8>,
    is_long: bool,
    /// The blank line that ends a dropped event goes too.
    has_dropped: bool,
}

impl UnaskedCounts {
    /// What can go on so far.
    pub fn push(&mut self, chunk: &[u8]) -> Bytes {
        let mut passed = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.pending.extend_from_slice(piece);
            let has_ended = piece.ends_with(b"\n");
            self.is_long |= self.pending.len() > LONGEST_CHUNK;
            if self.is_long {
                passed.append(&mut self.pending);
                (self.is_long, self.has_dropped) = (!has_ended, false);
            } else if has_ended {
                let is_its_end = self.has_dropped && self.pending.trim_ascii().is_empty();
                self.has_dropped = is_only_counts(&self.pending);
                if !self.has_dropped && !is_its_end {
                    passed.extend_from_slice(&self.pending);
                }
                self.pending.clear();
            }
        }
        passed.into()
    }

    /// A last line that never ended.
    pub fn rest(self) -> Bytes {
        self.pending.into()
    }
}

fn is_only_counts(line: &[u8]) -> bool {
    let data = line.strip_prefix(b"data:").and_then(|data| str::from_utf8(data).ok());
    data.filter(|data| data.contains("prompt_tokens")).and_then(|data| json::read(data).ok()).is_some_and(
        |chunk| chunk["usage"].is_object() && chunk["choices"][0].is_null() && chunk["error"].is_null(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chunk_of_counts_goes_however_the_bytes_arrive() {
        let long = format!("data: {{\"choices\":[{{\"text\":\"{}\"}}]}}\n\n", "é".repeat(LONGEST_CHUNK));
        let both = "data: {\"choices\":[{}],\"usage\":{\"prompt_tokens\":1}}\n\n: ping\n\n";
        let counts = "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":1}}\r\n\r\n";
        let stream = format!("{long}{both}{counts}data: [DONE]");
        for size in [1, 7, usize::MAX] {
            let mut filter = UnaskedCounts::default();
            let mut passed: Vec<u8> =
                stream.as_bytes().chunks(size).flat_map(|chunk| filter.push(chunk)).collect();
            passed.extend(filter.rest());
            assert!(passed == format!("{long}{both}data: [DONE]").as_bytes(), "in pieces of {size}");
        }
    }
}
