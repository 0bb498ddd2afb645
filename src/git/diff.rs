//! Writes the diff that a person reads: from where it starts, and with nothing hidden by a NUL byte or by sheer size.
//! No attribute of the bee's has a part in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use anyhow::{Context, Result};

use super::command::{Git, joined, lines, records};
use super::job::WrittenDiff;
use super::merge::Merged;
use super::mirror::Mirror;
use crate::base::text;
use crate::model::patch::{self, LARGEST, SAMPLE};

const LONGEST_LOG: usize = 1 << 20;

/// The size and the start of each blob, by its id.
type Blobs = BTreeMap<String, (u64, Vec<u8>)>;
/// A file's id and path, on one side of a change.
type Side = (String, Vec<u8>);

/// `from`, with as much of the project's branch as `tip` has merged since. So the diff has only the bee's own changes.
pub fn start(mirror: &Mirror, from: &str, tip: &str) -> Result<String> {
    let from = mirror.fork(from, tip)?.unwrap_or_else(|| from.to_owned());
    let upstream =
        mirror.project.as_ref().map(|project| &project.upstream).filter(|upstream| **upstream != from);
    Ok(match upstream.map(|upstream| mirror.fork(upstream, tip)).transpose()?.flatten() {
        Some(merged) if mirror.is_ancestor(&from, &merged)? => merged,
        Some(merged) if !mirror.is_ancestor(&merged, &from)? => {
            Merged::of(&mirror.git, &from, &merged).map_or(from, |both| both.tree)
        }
        _ => from,
    })
}

/// One line for each commit that `tip` has, and that neither `seen` has nor the bee was given.
pub fn log(mirror: &Mirror, tip: &str, seen: Option<&str>) -> Result<String> {
    let mut args = vec!["log", "--reverse", "--format=%h %s", tip, "--not"];
    args.extend(mirror.given().chain(seen));
    mirror.git.text(&args)
}

/// Writes `log`, then the changes, in the file of `transit` that is called `name`.
pub fn write(mirror: &Mirror, name: &str, log: &str, from: &str, to: &str) -> Result<WrittenDiff> {
    let attempt = |git: &Git, share: u64, blobs: &Blobs| {
        let mut file = BufWriter::new(File::create(mirror.transit.join(name))?);
        writeln!(file, "{}\n", text::shorten_middle(log, LONGEST_LOG))?;
        let size = |id: &str| {
            let found = blobs.range(id.to_owned()..).next().filter(|(whole, _)| whole.starts_with(id));
            found.map(|(_, (size, _))| *size).or(is_absent(id).then_some(0))
        };
        let args = ["diff", "--stat=100", "--summary", "--patch", "--ignore-submodules=none", from, to];
        let sizes = git.stream(&args, b"", |output| {
            Ok(patch::copy(BufReader::new(output), &mut file, share, |old, new| {
                Some([size(old)?, size(new)?])
            })?)
        })?;
        anyhow::Ok(file.flush().map(|()| sizes)?)
    };
    let (mut git, mut blobs) = (mirror.git.clone(), Blobs::new());
    let mut sizes = attempt(&git, LARGEST, &blobs)?;
    if sizes.has_binary {
        (git, blobs) = look_into_binaries(mirror, from, to)?;
        sizes = attempt(&git, LARGEST, &blobs)?;
    }
    if let Some(share) = sizes.share() {
        sizes = attempt(&git, share, &blobs)?;
    }
    let summary = git.text(&["diff", "--shortstat", from, to])?;
    let summary = if summary.is_empty() { "no file changed" } else { summary.trim() }.to_owned();
    Ok(WrittenDiff { summary, is_cut: sizes.is_cut })
}

/// Those of `paths` that the project's own `.gitattributes` call generated. The bee's are not asked.
pub fn generated<'a>(mirror: &Mirror, paths: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    const ATTRIBUTE: &str = "linguist-generated";
    let trusted = mirror.project.as_ref().map_or(&mirror.base, |project| &project.project_tip);
    if !mirror.git.ask(&["grep", "-q", ATTRIBUTE, trusted, "--", ":(glob)**/.gitattributes"], b"")?.0 {
        return Ok(Vec::new());
    }
    let git = mirror.git.with_index(&mirror.transit.join("attributes-index"));
    git.text(&["read-tree", trusted])?;
    let answers = git.feed(&["check-attr", "--cached", "-z", "--stdin", ATTRIBUTE], &joined(paths))?;
    let answers: Vec<_> = answers.split(|byte| *byte == 0).map(String::from_utf8_lossy).collect();
    let marked = answers.as_chunks().0.iter().filter(|[_, _, value]| matches!(&**value, "set" | "true"));
    Ok(marked.map(|[path, ..]| path.to_string()).collect())
}

/// Gives a Git that shows as text each file which only looks binary, and the blobs that it took for binary.
fn look_into_binaries(mirror: &Mirror, from: &str, to: &str) -> Result<(Git, Blobs)> {
    let binaries = binaries(&mirror.git, from, to)?;
    let blobs = sample(&mirror.git, binaries.iter().flatten().map(|(id, _)| &**id))?;
    let is_text = |(id, path): &Side| {
        blobs.get(id).is_some_and(|(_, start)| {
            !start.is_empty() && patch::reads_as_text(&String::from_utf8_lossy(path), start)
        })
    };
    let texts = binaries.iter().filter(|sides| sides.iter().any(is_text)).flatten();
    let file = mirror.transit.join("attributes");
    fs::write(&file, texts.map(|(_, path)| format!("{} diff\n", pattern(path))).collect::<String>())?;
    Ok((mirror.git.with_setting(format!("core.attributesFile={}", file.display())), blobs))
}

/// Each file that Git would not show, before and after.
fn binaries(git: &Git, from: &str, to: &str) -> Result<Vec<[Side; 2]>> {
    let args = ["diff", "--raw", "--numstat", "-z", "--no-abbrev", "--ignore-submodules=none", from, to];
    let listing = git.feed(&args, b"")?;
    let mut records = records(&listing).peekable();
    let mut changes = Vec::new();
    while let Some(change) = records.next_if(|record| record.starts_with(b":")) {
        let change: Vec<_> = str::from_utf8(change)?.split(' ').collect();
        let ([_, _, before, after, status], Some(old)) = (&change[..], records.next()) else { break };
        let new = if status.starts_with('R') { records.next().unwrap_or(old) } else { old };
        changes.push([(before, old), (after, new)].map(|(id, path)| ((*id).to_owned(), path.to_vec())));
    }
    // The counts come in the same order. Those of a rename are followed by its two paths.
    changes.retain(|[(_, old), (_, new)]| {
        let is_binary = records.next().is_some_and(|counts| counts.starts_with(b"-"));
        if old != new {
            records.nth(1);
        }
        is_binary
    });
    Ok(changes)
}

fn sample<'a>(git: &Git, ids: impl Iterator<Item = &'a str>) -> Result<Blobs> {
    git.stream(&["cat-file", "--buffer", "--batch"], &lines(ids.filter(|id| !is_absent(id))), |output| {
        let (mut output, mut blobs, mut heading) = (BufReader::new(output), Blobs::new(), String::new());
        while output.read_line(&mut heading)? > 0 {
            // A submodule's commit is missing here, and has no content after its heading.
            if let [id, _, size] = heading.split_whitespace().collect::<Vec<_>>()[..] {
                let (size, mut start) = (size.parse::<u64>().context("Git named no size")?, Vec::new());
                output.by_ref().take(size.min(SAMPLE as u64)).read_to_end(&mut start)?;
                io::copy(&mut output.by_ref().take(size + 1 - start.len() as u64), &mut io::sink())?;
                blobs.insert(id.to_owned(), (size, start));
            }
            heading.clear();
        }
        Ok(blobs)
    })
}

fn is_absent(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

/// Matches the file's name in any folder: Git ignores a line of attributes that is as long as a path can be.
fn pattern(path: &[u8]) -> String {
    let escaped = |byte: &u8| match byte.is_ascii_alphanumeric() {
        true => char::from(*byte).to_string(),
        false => format!("\\\\\\{byte:03o}"),
    };
    format!("\"{}\"", super::walk::name(path).iter().map(escaped).collect::<String>())
}
