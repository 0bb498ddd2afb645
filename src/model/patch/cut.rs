//! Fits a diff into its limit. The room is shared between its files, so a huge file cannot push a small one out.
//! Each file keeps its heading, and one that is cut says how much of it is missing.

use std::io::{self, BufRead, Write};

use super::headings::{BINARY, FILE_HEADING, NOT_SHOWN, SIZES};

/// In bytes, of the files' changes.
pub const LARGEST: u64 = 32 << 20;
/// What a shorter line counts for, which bounds the number of lines too.
const LEAST_COST: u64 = 32;

/// What a whole diff holds, whatever was written of it.
#[derive(Debug, Default)]
pub struct Sizes {
    /// That of each file's changes.
    costs: Vec<u64>,
    pub has_binary: bool,
    pub is_cut: bool,
}

impl Sizes {
    /// The most that each file may take, if they do not all fit.
    pub fn share(&self) -> Option<u64> {
        let mut costs = self.costs.clone();
        costs.sort_unstable();
        let mut room = LARGEST;
        for (left, cost) in (1..=costs.len() as u64).rev().zip(costs) {
            if cost > room / left {
                return Some(room / left);
            }
            room -= cost;
        }
        None
    }
}

/// Copies at most `share` of each file's changes. Give it `LARGEST` first, then the result's `share` if it has one.
/// `sizes_of` gives a binary file's bytes before and after, from the two ids of its `index` line.
pub fn copy(
    mut patch: impl BufRead,
    into: &mut impl Write,
    share: u64,
    sizes_of: impl Fn(&str, &str) -> Option<[u64; 2]>,
) -> io::Result<Sizes> {
    let (mut sizes, mut line, mut binary) = (Sizes::default(), Vec::new(), None);
    let (mut in_changes, mut written) = (false, 0);
    let mut missing = Missing::default();
    while patch.read_until(b'\n', &mut line)? > 0 {
        // Only headings are left to pass the limit, in a diff of several hundred thousand files.
        let has_room = written <= 2 * LARGEST;
        let cost = LEAST_COST.max(line.len() as u64);
        if line.starts_with(FILE_HEADING.as_bytes()) {
            if has_room {
                missing.write(into)?;
            }
            sizes.costs.push(0);
            in_changes = false;
        } else if let Some(ids) = line.strip_prefix(b"index ") {
            let ids =
                str::from_utf8(ids).ok().and_then(|ids| ids.split_whitespace().next()?.split_once(".."));
            binary = ids.and_then(|(before, after)| sizes_of(before, after));
        } else if line.starts_with(BINARY.as_bytes()) {
            sizes.has_binary = true;
            if let Some([before, after]) = binary.take() {
                writeln!(line, "{SIZES}{before} {after}")?;
            }
        }
        in_changes |= line.starts_with(b"@@");
        let fits = match sizes.costs.last_mut().filter(|_| in_changes) {
            Some(total) => {
                *total += cost;
                *total <= share
            }
            None => true,
        };
        if fits && has_room {
            into.write_all(&line)?;
            written += cost;
        } else {
            (missing.lines, missing.bytes) = (missing.lines + 1, missing.bytes + line.len() as u64);
            sizes.is_cut = true;
        }
        line.clear();
    }
    missing.write(into).map(|()| sizes)
}

#[derive(Default)]
struct Missing {
    lines: u64,
    bytes: u64,
}

impl Missing {
    fn write(&mut self, into: &mut impl Write) -> io::Result<()> {
        match std::mem::take(self) {
            Self { lines: 0, .. } => Ok(()),
            Self { lines, bytes } => writeln!(into, "{NOT_SHOWN}{lines} lines, {bytes} bytes"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_files_stay_whole_and_large_ones_share_what_is_left() {
        let share = |costs: &[u64]| Sizes { costs: costs.to_vec(), ..Sizes::default() }.share();
        assert_eq!(share(&[LARGEST - 100, 100]), None);
        assert_eq!(share(&[LARGEST, 100]), Some(LARGEST - 100));
        assert_eq!(share(&[9 * LARGEST, 100, LARGEST]), Some(LARGEST / 2 - 50));
    }

    #[test]
    fn a_file_that_is_cut_says_so_and_the_next_is_whole() {
        let patch =
            "diff --git a/a b/a\n@@ -0,0 +1,3 @@\n+1\n+2\n+3\ndiff --git a/b b/b\n@@ -0,0 +1 @@\n+b\n";
        let mut cut = Vec::new();
        assert!(copy(patch.as_bytes(), &mut cut, 2 * LEAST_COST, |_, _| None).unwrap().is_cut);
        assert_eq!(cut, patch.replace("+2\n+3\n", "\\ Not shown: 2 lines, 6 bytes\n").as_bytes());
    }
}
