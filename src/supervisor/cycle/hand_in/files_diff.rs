//! The diff of a mission that has no repository, made from its files without Git.
//! A workspace keeps no earlier version of a file, so one is shown whole unless a review has kept its own.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use cap_std::fs::{Dir, MetadataExt};
use similar::TextDiff;

use super::files::{self, Changes};
use super::selection::select;
use super::survey::Survey;
use crate::base::text;
use crate::model::mission::MissionFile;
use crate::model::patch::{self, BINARY, FILE_HEADING, LARGEST, NOT_SHOWN, SAMPLE, SIZES, WHOLE_FILE};
use crate::model::records::{LeftOut, Omission};
use crate::ruche::{Export, Store};

/// After this long on one file, its diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

/// A diff that is ready to send.
pub struct MadeDiff {
    pub file: std::fs::File,
    pub is_cut: bool,
}

struct Version {
    bytes: u64,
    executable: bool,
    /// Only its start, if it is too large for any diff.
    content: Vec<u8>,
    is_text: bool,
}

/// The whole diff, before it is cut to its limit.
struct Draft<'a> {
    file: BufWriter<std::fs::File>,
    scratch: &'a Path,
    is_cut: bool,
}

/// From the files that were `reviewed`, if any, to those of `export`.
pub fn of_export(
    export: &Export,
    reviewed: &[MissionFile],
    store: &Store,
    scratch: &Path,
) -> Result<MadeDiff> {
    let mut versions = BTreeMap::<&str, [Option<&MissionFile>; 2]>::new();
    for (side, files) in [reviewed, &export.made].into_iter().enumerate() {
        files.iter().for_each(|file| versions.entry(&file.path).or_default()[side] = Some(file));
    }
    let read = |file: &MissionFile| {
        Version::read(&file.path, store.open(&file.sha256)?, file.bytes, file.executable)
    };
    let mut draft = Draft::new(scratch)?;
    for (path, [before, after]) in versions.into_iter().filter(|(_, [before, after])| before != after) {
        draft.add(path, before.map(read).transpose()?, after.map(read).transpose()?)?;
        if after.is_none() && export.left_out.iter().any(|entry| entry.overlaps(path)) {
            writeln!(draft.file, "\\ It may only be left out of the export")?;
        }
    }
    draft.finish()
}

/// What a hand-in would find in `workspace` now. Like a hand-in, it opens only plain files, and follows no link.
pub fn so_far(workspace: &Path, survey: &Path, earlier: &Export, scratch: &Path) -> Result<MadeDiff> {
    let survey = Survey::load(survey)?.context("its cycle has just ended; ask again")?;
    let root = Dir::open_ambient_dir(workspace, cap_std::ambient_authority())
        .context("cannot open the bee's working folder")?;
    let Changes { mut files, gone, mut left_out, .. } = files::changes(&root, &survey, earlier, false)?;
    let gone = BTreeSet::from_iter(gone);
    for file in earlier.made.iter().filter(|file| !gone.contains(&file.path)) {
        files.entry(file.path.clone()).or_insert(file.bytes);
    }
    let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), *bytes)).collect();
    let mut draft = Draft::new(scratch)?;
    for ((path, _), verdict) in files.iter().zip(select(&files, files::MOST_SOURCE_FILES)) {
        let read = || {
            let file = files::open(&root, path)?;
            let found = file.metadata()?;
            Version::read(path, file, found.len(), found.mode() & 0o100 != 0)
        };
        match verdict.map_or_else(|| read().or(Err(Omission::Unreadable)), Err) {
            Ok(version) => draft.add(path, None, Some(version))?,
            Err(reason) => left_out.push(LeftOut::new(path.as_bytes(), reason)),
        }
    }
    for path in &gone {
        draft.heading(path, "deleted file mode 100644")?;
    }
    for entry in LeftOut::bounded(left_out) {
        draft.heading(&entry.path, &format!("\\ Left out: {}", entry.words()))?;
    }
    draft.finish()
}

impl Version {
    fn read(path: &str, mut file: impl Read, bytes: u64, executable: bool) -> Result<Self> {
        let mut content = Vec::new();
        file.by_ref().take(SAMPLE as u64).read_to_end(&mut content)?;
        let is_text = patch::reads_as_text(path, &content);
        if bytes <= LARGEST {
            file.take(LARGEST).read_to_end(&mut content)?;
        }
        Ok(Self { bytes, executable, content, is_text })
    }

    fn mode(&self) -> &'static str {
        if self.executable { "100755" } else { "100644" }
    }
}

impl<'a> Draft<'a> {
    fn new(scratch: &'a Path) -> Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile_in(scratch)?), scratch, is_cut: false })
    }

    fn heading(&mut self, path: &str, line: &str) -> io::Result<()> {
        let [before, after] = ["a", "b"].map(|side| patch::quoted(&format!("{side}/{path}")));
        writeln!(self.file, "{FILE_HEADING}{before} {after}\n{line}")
    }

    fn add(&mut self, path: &str, before: Option<Version>, after: Option<Version>) -> Result<()> {
        let modes = match [&before, &after].map(|version| version.as_ref().map(Version::mode)) {
            [Some(old), Some(new)] => format!("old mode {old}\nnew mode {new}"),
            [Some(old), None] => format!("deleted file mode {old}"),
            [None, new] => format!("{WHOLE_FILE}{}", new.unwrap_or_default()),
        };
        self.heading(path, &modes)?;
        let [old, new] = [&before, &after].map(|version| version.as_ref().map_or(0, |version| version.bytes));
        if !before.iter().chain(&after).any(|version| version.is_text) {
            return Ok(writeln!(self.file, "{BINARY}differ\n{SIZES}{old} {new}")?);
        }
        if new.max(old) > LARGEST {
            self.is_cut = true;
            return Ok(writeln!(self.file, "{NOT_SHOWN}0 lines, {} bytes", new.max(old))?);
        }
        let [old, new] = [before, after]
            .map(|version| version.map(|version| text::from_bytes(version.content)).unwrap_or_default());
        // Only a line feed ends a line, as in Git.
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
        for hunk in diff.unified_diff().iter_hunks() {
            writeln!(self.file, "{}", hunk.header())?;
            for change in hunk.iter_changes() {
                let end =
                    if change.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                write!(self.file, "{}{}{end}", change.tag(), change.value())?;
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<MadeDiff> {
        let mut whole = self.file.into_inner()?;
        let mut copy = |share| {
            let mut cut = BufWriter::new(tempfile::tempfile_in(self.scratch)?);
            whole.rewind()?;
            let sizes = patch::copy(io::BufReader::new(&whole), &mut cut, share, |_, _| None)?;
            anyhow::Ok((cut.into_inner()?, sizes))
        };
        let (file, sizes) = copy(LARGEST)?;
        let (file, sizes) = sizes.share().map_or(Ok((file, sizes)), copy)?;
        Ok(MadeDiff { file, is_cut: self.is_cut || sizes.is_cut })
    }
}
