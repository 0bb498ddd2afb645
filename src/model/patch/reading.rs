//! Reads a diff once, into files and numbered lines that point into its text.
//! It drops no line that it does not understand: that becomes a `Note`.

use std::ops::Range;

use super::content;
use super::headings::{BINARY, FILE_HEADING, NOT_SHOWN, SIZES, WHOLE_FILE};
use super::quoting::unquoted;

/// How many lines ahead a removed line looks for the added line that replaces it.
const FARTHEST_PARTNER: usize = 8;
/// A tool's mark counts in these first lines of a file.
const LINES_OF_A_BANNER: usize = 6;
/// A shorter new file is read whatever it says of itself.
const SHORTEST_SELF_DECLARED: u32 = 200;

#[derive(Debug, Default)]
pub struct Patch {
    text: String,
    pub files: Vec<File>,
    /// Those of all the files, in order.
    pub lines: Vec<Line>,
    /// Where the first file starts.
    preface: usize,
}

#[derive(Debug, Default)]
pub struct File {
    pub path: String,
    pub change: Change,
    /// As Git writes them, such as `100644`. Empty on a side where the file is absent, or if the diff does not say.
    pub modes: [String; 2],
    pub is_binary: bool,
    /// Its content is in Git LFS, so the diff has only its pointer.
    pub is_lfs: bool,
    /// The bytes of a binary file before and after.
    pub sizes: Option<[u64; 2]>,
    /// The lines and the bytes of its changes that the diff had no room for.
    pub missing: Option<[u64; 2]>,
    pub added: u32,
    pub removed: u32,
    /// Its place in `Patch::lines`.
    pub lines: Range<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub enum Change {
    #[default]
    Changed,
    Added,
    Deleted,
    RenamedFrom(String),
    /// Made or changed: its earlier content is not known.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generated {
    LockFile,
    ByItsName,
    ByItsOwnWord,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub kind: Kind,
    /// Its number before and after. 0 on a side that lacks it.
    pub numbers: [u32; 2],
    /// Without its sign.
    start: u32,
    end: u32,
    /// How far away the line is that it replaces, or that replaces it. 0 if there is none.
    partner: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Hunk,
    Same,
    Removed,
    Added,
    /// Such as Git's `\ No newline at end of file`.
    Note,
}

impl Patch {
    pub fn read(text: String) -> Self {
        let (mut files, mut lines) = (Vec::<File>::new(), Vec::new());
        let (mut preface, mut start, mut next) = (text.len(), 0, None);
        let last_end = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain(last_end) {
            let (line, at) = (&text[start..end], start);
            start = end + 1;
            if let Some(paths) = line.strip_prefix(FILE_HEADING) {
                (preface, next) = (preface.min(at), None);
                files.push(File { path: path_of(paths), lines: lines.len()..lines.len(), ..File::default() });
            } else if let Some(file) = files.last_mut()
                && let Some((kind, numbers)) = file.read(line, &mut next)
            {
                let start = at + usize::from(!matches!(kind, Kind::Hunk | Kind::Note));
                lines.push(Line { kind, numbers, start: start as u32, end: end as u32, partner: 0 });
                file.lines.end = lines.len();
            }
        }
        let mut patch = Self { text, files, lines, preface };
        patch.find_partners();
        patch
    }

    pub fn whole_text(&self) -> &str {
        &self.text
    }

    /// One line for each commit: its short id, and its subject.
    pub fn commits(&self) -> impl Iterator<Item = &str> {
        self.text[..self.preface].split('\n').take_while(|line| !line.is_empty() && !line.starts_with(' '))
    }

    pub fn text(&self, line: usize) -> &str {
        let Line { start, end, .. } = self.lines[line];
        &self.text[start as usize..end as usize]
    }

    pub fn partner(&self, line: usize) -> Option<usize> {
        Some(line.wrapping_add_signed(self.lines[line].partner as isize)).filter(|partner| *partner != line)
    }

    pub fn file_of(&self, line: usize) -> usize {
        self.files.partition_point(|file| file.lines.end <= line)
    }

    /// A mark that the diff adds to an existing file does not count, or any change could be made to look generated.
    pub fn generated(&self, file: &File) -> Option<Generated> {
        let is_long_and_new =
            matches!(file.change, Change::Added | Change::Whole) && file.added >= SHORTEST_SELF_DECLARED;
        let is_mark = |at: usize| {
            let Line { kind, numbers: [before, _], .. } = self.lines[at];
            let was_there = kind == Kind::Same && before as usize <= LINES_OF_A_BANNER;
            (was_there || is_long_and_new) && content::says_generated(self.text(at))
        };
        match &file.path {
            _ if matches!(file.change, Change::RenamedFrom(_)) || file.lines.is_empty() => None,
            path if content::is_lock_file(path) => Some(Generated::LockFile),
            path if content::has_generated_name(path) => Some(Generated::ByItsName),
            _ => {
                file.lines.clone().take(LINES_OF_A_BANNER + 1).any(is_mark).then_some(Generated::ByItsOwnWord)
            }
        }
    }

    /// The removed lines from `start` on, and the added lines that follow them.
    pub fn block(&self, start: usize) -> [Range<usize>; 2] {
        let run = |from: usize, kind| {
            from..from + self.lines[from..].iter().take_while(|line| line.kind == kind).count()
        };
        let removed = run(start, Kind::Removed);
        let added = run(removed.end, Kind::Added);
        [removed, added]
    }

    /// Pairs the lines of each block in order. The longer side passes over those of its lines that fit least.
    fn find_partners(&mut self) {
        let mut at = 0;
        while at < self.lines.len() {
            let [removed, added] = self.block(at);
            at = added.end.max(at + 1);
            let (short, mut long) =
                if removed.len() <= added.len() { (removed, added) } else { (added, removed) };
            for line in short.clone() {
                let spare = (long.len() - (short.end - line)).min(FARTHEST_PARTNER);
                let likeness = |other: &usize| likeness(self.text(line), self.text(*other));
                let best = (spare > 0).then(|| (long.start..=long.start + spare).rev().max_by_key(likeness));
                let best = best.flatten().unwrap_or(long.start);
                let distance = best as i32 - line as i32;
                (self.lines[line].partner, self.lines[best].partner) = (distance, -distance);
                long.start = best + 1;
            }
        }
    }
}

impl File {
    /// Its own and, if it was renamed, the one that it had.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let earlier = if let Change::RenamedFrom(path) = &self.change { Some(&**path) } else { None };
        [&*self.path].into_iter().chain(earlier)
    }

    /// Gives nothing for a line that only says something of the file. `next` has the numbers that come next.
    fn read(&mut self, line: &str, next: &mut Option<[u32; 2]>) -> Option<(Kind, [u32; 2])> {
        let step = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
        Some(match (line.as_bytes().first(), next.as_mut()) {
            (Some(b' '), Some([before, after])) => (Kind::Same, [step(before), step(after)]),
            (Some(b'-'), Some([before, _])) => {
                self.removed += 1;
                (Kind::Removed, [step(before), 0])
            }
            (Some(b'+'), Some([_, after])) => {
                self.added += 1;
                self.is_lfs |= line.starts_with("+oid sha256:");
                (Kind::Added, [0, step(after)])
            }
            (Some(b'@'), _) => {
                *next = Some(
                    two_numbers(line.split(' ').map(|range| range.trim_start_matches(['-', '+'])))
                        .unwrap_or([1; 2]),
                );
                (Kind::Hunk, [0; 2])
            }
            _ if self.read_heading(line).is_some() => return None,
            _ => (Kind::Note, [0; 2]),
        })
    }

    fn read_heading(&mut self, line: &str) -> Option<()> {
        let after = |start: &str| line.strip_prefix(start);
        let [before_mode, after_mode] = &mut self.modes;
        if let Some(mode) = after("new file mode ") {
            (self.change, *after_mode) = (Change::Added, mode.to_owned());
        } else if let Some(mode) = after("deleted file mode ") {
            (self.change, *before_mode) = (Change::Deleted, mode.to_owned());
        } else if let Some(mode) = after(WHOLE_FILE) {
            (self.change, *after_mode) = (Change::Whole, mode.to_owned());
        } else if let Some(mode) = after("old mode ") {
            *before_mode = mode.to_owned();
        } else if let Some(mode) = after("new mode ") {
            *after_mode = mode.to_owned();
        } else if let Some(ids) = after("index ") {
            if let Some((_, mode)) = ids.split_once(' ') {
                self.modes = [mode.to_owned(), mode.to_owned()];
            }
        } else if let Some(path) = after("rename from ") {
            self.change = Change::RenamedFrom(unquoted(path));
        } else if let Some(path) = after("rename to ") {
            self.path = unquoted(path);
        } else if let Some(sizes) = after(SIZES) {
            self.sizes = Some(two_numbers(sizes.split(' '))?);
        } else if let Some(missing) = after(NOT_SHOWN) {
            self.missing = Some(two_numbers(missing.split(' '))?);
        } else if line.starts_with(BINARY) {
            self.is_binary = true;
        } else {
            ["--- ", "+++ ", "similarity index "].into_iter().find_map(after)?;
        }
        Some(())
    }
}

/// The first two words that are numbers, each up to any comma.
fn two_numbers<'a, T: std::str::FromStr>(words: impl Iterator<Item = &'a str>) -> Option<[T; 2]> {
    let mut numbers = words.filter_map(|word| word.split(',').next()?.parse().ok());
    Some([numbers.next()?, numbers.next()?])
}

/// In `a/PATH b/PATH` the halves are equally long, whatever the path holds. A rename gives its paths again below.
fn path_of(paths: &str) -> String {
    let second = paths.get(paths.len() / 2 + 1..).map(unquoted);
    second.as_deref().and_then(|path| path.strip_prefix("b/")).unwrap_or(paths).to_owned()
}

/// How many bytes two lines share at their starts and at their ends, but for their indents.
fn likeness(one: &str, other: &str) -> usize {
    let [one, other] = [one, other].map(|line| line.trim_ascii().as_bytes());
    let is_same = |(one, other): &(&u8, &u8)| one == other;
    one.iter().zip(other).take_while(is_same).count()
        + one.iter().rev().zip(other.iter().rev()).take_while(is_same).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn content_that_imitates_a_heading_is_still_content() {
        let patch = Patch::read(
            "1a2b3c4 diff --git a/x b/x\n\n a b/c | 4\ndiff --git a/a b/c b/a b/c\nindex 1..2 100644\n--- a/a b/c\n+++ b/a b/c\n\
             @@ -7,2 +9,3 @@ fn 12 13\n--- a/x\n+++ b/x\n+diff --git a/x b/x\n @@ -1 +1 @@\n\\ No newline at end of file"
                .into(),
        );
        let [file] = &patch.files[..] else { panic!("{patch:?}") };
        assert_eq!((&*file.path, file.added, file.removed, patch.commits().count()), ("a b/c", 2, 1, 1));
        let lines: Vec<_> = (1..5).map(|at| (patch.lines[at].numbers, patch.text(at))).collect();
        let numbers = [[7, 0], [0, 9], [0, 10], [8, 11]];
        assert!(numbers.into_iter().zip(["-- a/x", "++ b/x", "diff --git a/x b/x", "@@ -1 +1 @@"]).eq(lines));
        assert_eq!(patch.lines[5].kind, Kind::Note);
    }

    #[test]
    fn a_line_is_paired_with_the_one_that_is_most_like_it() {
        let patch =
            Patch::read("diff --git a/a b/a\n@@ -1 +1 @@\n-let a = 1;\n+// Why.\n+let a = 2;\n+more".into());
        assert_eq!([1, 2, 3].map(|line| patch.partner(line)), [Some(3), None, Some(1)]);
    }

    #[test]
    fn a_change_cannot_declare_itself_generated() {
        let generated = |rest: &str| {
            let patch = Patch::read(format!("diff --git {rest}"));
            patch.generated(&patch.files[0])
        };
        assert_eq!(generated("a/x/go.sum b/x/go.sum\n@@ -1 +1 @@\n+a"), Some(Generated::LockFile));
        assert_eq!(generated("a/a b/a\n@@ -1 +1 @@\n // @generated\n+a"), Some(Generated::ByItsOwnWord));
        assert_eq!(generated("a/a b/a\n@@ -1 +1 @@\n+// @generated\n+a"), None);
        assert_eq!(generated("a/a b/a\nnew file mode 100644\n@@ -0,0 +1 @@\n+// @generated\n+a"), None);
        assert_eq!(
            generated("a/a.js b/a.min.js\nrename from a.js\nrename to a.min.js\n@@ -1 +1 @@\n+a"),
            None
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_text_is_read_and_every_added_line_is_kept(lines in prop::collection::vec("(diff --git |@@ |[-+ \\\\])?[aé\" 1/]{0,6}", 0..30)) {
            let lines: Vec<_> = lines.iter().map(|line| line.replace("diff --git ", "diff --git é\n@@ ")).collect();
            let patch = Patch::read(format!("diff --git a/a b/a\n@@\n{}", lines.join("\n")));
            let added = (0..patch.lines.len()).filter(|at| patch.lines[*at].kind == Kind::Added);
            prop_assert!(added.map(|at| patch.text(at)).eq(lines.iter().filter_map(|line| line.strip_prefix('+'))));
        }
    }
}
