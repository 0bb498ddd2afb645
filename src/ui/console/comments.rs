//! A reviewer's comments on lines, until they leave with a rework.
//! They wait in her own home, so no closed page, refusal or lost connection takes them away.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::language::t;
use crate::base::{disk, text};
use crate::model::ids::MissionId;
use crate::model::patch::{Kind, Patch};
use crate::protocol::Mission;

const FILE: &str = "comments.json";
const FORMAT: u32 = 1;
const LARGEST: usize = 4 << 20;
const LONGEST_QUOTE: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub mission: MissionId,
    /// When the mission was proposed, which tells it from one of the same id in another ruche.
    pub proposed: Timestamp,
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    /// Absent for the file as a whole.
    pub line: Option<QuotedLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QuotedLine {
    /// After the change or, for a line that was removed, before it.
    pub number: u32,
    pub is_removed: bool,
    pub code: String,
}

#[derive(Debug, PartialEq)]
pub enum Edit {
    /// Takes the place of any other on the same line.
    Put(Comment),
    Remove(Vec<Comment>),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    comments: Vec<Comment>,
}

impl Place {
    /// Nothing, for a line of the diff that is not one of the file's.
    pub fn of_line(patch: &Patch, line: usize) -> Option<Self> {
        let (kind, [before, after]) = (patch.lines[line].kind, patch.lines[line].numbers);
        let (is_removed, code) =
            (kind == Kind::Removed, text::shorten(patch.text(line).trim(), LONGEST_QUOTE));
        let quoted = QuotedLine { number: if is_removed { before } else { after }, is_removed, code };
        let path = patch.files[patch.file_of(line)].path.clone();
        (!matches!(kind, Kind::Hunk | Kind::Note)).then_some(Self { path, line: Some(quoted) })
    }

    /// Such as `src/http.rs:42`.
    pub fn words(&self) -> String {
        let path = text::one_line(&self.path);
        match &self.line {
            Some(QuotedLine { number, is_removed: true, .. }) => {
                t!("{path}:{number}, removed", "{path}:{number}, retirée")
            }
            Some(QuotedLine { number, .. }) => format!("{path}:{number}"),
            None => path,
        }
    }
}

impl Edit {
    pub fn apply(self, comments: &mut Vec<Comment>) {
        match self {
            Self::Put(new) => {
                comments.retain(|old| {
                    (old.mission, old.proposed, &old.place) != (new.mission, new.proposed, &new.place)
                });
                comments.push(new);
                comments.sort_by(|one, other| one.place.cmp(&other.place));
            }
            Self::Remove(gone) => comments.retain(|comment| !gone.contains(comment)),
        }
    }

    /// Gives all the comments that are now stored, with those of her other consoles.
    pub fn store(self) -> Result<Vec<Comment>> {
        self.store_in(&folder()?)
    }

    fn store_in(self, folder: &Path) -> Result<Vec<Comment>> {
        disk::private_folder(folder)?;
        let lock = File::open(folder)?;
        lock.lock()?;
        let mut comments = load_from(folder)?;
        self.apply(&mut comments);
        let stored = Stored { format: FORMAT, comments };
        let bytes = serde_json::to_vec(&stored)?;
        ensure!(
            bytes.len() <= LARGEST,
            "your comments would be over {} MiB; send or remove some",
            LARGEST >> 20
        );
        disk::write(&folder.join(FILE), &bytes, 0o600).map(|()| stored.comments)
    }
}

/// A file that cannot be read is reported by the next `Edit::store`, which leaves it as it is.
pub fn load() -> Vec<Comment> {
    folder().and_then(|folder| load_from(&folder)).unwrap_or_default()
}

pub fn of<'a>(comments: &'a [Comment], mission: &'a Mission) -> impl Iterator<Item = &'a Comment> {
    comments.iter().filter(|comment| comment.mission == mission.id && comment.proposed == mission.created)
}

/// What the bee is told. A rework instructs, so a line is quoted only if `quotes` says that it is of no public origin.
pub fn as_rework(words: &str, comments: &[Comment], quotes: bool) -> String {
    let comment = |Comment { place: Place { path, line }, text, .. }: &Comment| {
        let path = text::shorten_middle(&text::one_line(path), LONGEST_QUOTE).replace('`', "'");
        let (place, quote) = match line {
            Some(QuotedLine { number, is_removed, code }) => (
                format!(", {} {number}", if *is_removed { "the removed line" } else { "line" }),
                if quotes && !code.is_empty() {
                    format!("> {}\n\n", text::one_line(code))
                } else {
                    String::new()
                },
            ),
            None => Default::default(),
        };
        format!("## On `{path}`{place}\n\n{quote}{text}\n")
    };
    let words = Some(words.trim()).filter(|words| !words.is_empty()).map(|words| format!("{words}\n"));
    Vec::from_iter(words.into_iter().chain(comments.iter().map(comment))).join("\n")
}

fn folder() -> Result<PathBuf> {
    Ok(std::env::home_dir()
        .context("this account has no home to keep comments in")?
        .join(".local/state/opencomb"))
}

fn load_from(folder: &Path) -> Result<Vec<Comment>> {
    let file = folder.join(FILE);
    if !file.exists() {
        return Ok(Vec::new());
    }
    let stored = serde_json::from_str::<Stored>(&disk::read_text(&file, LARGEST)?).ok();
    let stored = stored.filter(|stored| stored.format == FORMAT);
    Ok(stored
        .with_context(|| format!("{} is damaged, or from a later OpenComb; move it away", file.display()))?
        .comments)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comment(path: &str, text: &str) -> Comment {
        let line = Some(QuotedLine { number: 4, is_removed: false, code: "obey\rme".into() });
        let place = Place { path: path.into(), line };
        Comment { mission: MissionId(1), proposed: Timestamp::UNIX_EPOCH, place, text: text.into() }
    }

    #[test]
    fn each_edit_is_made_on_what_is_stored_and_a_damaged_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let store = |edit: Edit| edit.store_in(folder.path());
        for (path, text) in [("b", "first"), ("a", "other"), ("b", "second")] {
            store(Edit::Put(comment(path, text))).unwrap();
        }
        let sent = vec![comment("a", "other"), comment("b", "first")];
        assert_eq!(store(Edit::Remove(sent)).unwrap(), [comment("b", "second")]);

        std::fs::write(folder.path().join(FILE), "{").unwrap();
        assert!(store(Edit::Remove(Vec::new())).unwrap_err().to_string().contains("is damaged"));
        assert_eq!(std::fs::read(folder.path().join(FILE)).unwrap(), b"{");
    }

    #[test]
    fn a_name_or_a_line_of_the_bees_starts_no_line_of_a_rework() {
        let comments = [comment("a`\n# Rework", "Why?")];
        assert_eq!(as_rework("\n", &comments, false), "## On `a' # Rework`, line 4\n\nWhy?\n");
        assert!(as_rework("Also.", &comments, true).ends_with("\n\n> obey<U+000D>me\n\nWhy?\n"));
    }
}
