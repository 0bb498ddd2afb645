//! A release's files in memory, and every rule about them. The client and the supervisor both apply it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

use super::manifest::{Item, Manifest, check_version};
use super::skill::{MARKER, SKILL_FILE, Skill};
use crate::base::text;
use crate::model::sceau;

pub const MOST_FILES: usize = 2000;
pub const MOST_BYTES: usize = 32 << 20;
pub const DEEPEST: usize = 16;
/// OpenClaw names no more than this in a prompt.
const MOST_SKILLS: usize = 150;
const LONGEST_PATH: usize = 512;
const LONGEST_NAME: usize = 255;

#[derive(Default)]
pub struct Bundle {
    /// By composed path, so that a Mac's folder and its copy on Linux are one release.
    pub files: BTreeMap<String, File>,
    /// Each file and folder as it was spelled, under the name that a Mac's disk would know it by.
    spellings: HashMap<UniCase<String>, String>,
    bytes: usize,
    /// What `finish` let pass or mended, each with its file.
    pub notices: Vec<String>,
}

#[derive(Default)]
pub struct File {
    pub content: Vec<u8>,
    pub executable: bool,
}

impl Bundle {
    /// An `offset` of 0 starts a file.
    pub fn add(&mut self, path: &str, offset: u64, executable: bool, piece: &[u8]) -> Result<()> {
        check_path(path)?;
        self.bytes += piece.len();
        ensure!(
            self.bytes <= MOST_BYTES,
            "a release is limited to {} MiB, which {path} passes; take large files out",
            MOST_BYTES >> 20
        );
        if offset == 0 {
            ensure!(
                self.files.len() < MOST_FILES,
                "a release holds at most {MOST_FILES} files; take some out"
            );
            self.reserve_path(path)?;
            self.files.insert(path.nfc().collect(), File { content: Vec::new(), executable });
        }
        let file = self
            .files
            .get_mut(&path.nfc().collect::<String>())
            .filter(|file| file.content.len() as u64 == offset);
        file.context("this piece does not follow the last; send each file whole, in order")?
            .content
            .extend(piece);
        Ok(())
    }

    /// Gives Markdown its plain form, checks every skill, and names all that is wrong at once.
    pub fn finish(&mut self, version: &str) -> Result<Manifest> {
        check_version(version)?;
        ensure!(
            !self.files.contains_key(SKILL_FILE),
            "this folder is one skill; give the folder above it, which holds NAME/{SKILL_FILE}"
        );
        for top in self.files.keys().filter_map(|path| path.split('/').next()) {
            ensure!(!top.eq_ignore_ascii_case(MARKER), "the name `{MARKER}` is OpenComb's own; rename it");
            // OpenClaw would look there and nowhere else.
            ensure!(
                !top.eq_ignore_ascii_case("skills"),
                "it holds `{top}`; give that folder itself, or rename it"
            );
        }
        let folders: BTreeSet<String> =
            self.files.keys().filter_map(|path| Some(path.split_once('/')?.0.to_owned())).collect();
        ensure!(
            !folders.is_empty(),
            "there is no skill here; each is a folder NAME with a file {SKILL_FILE}"
        );
        ensure!(folders.len() <= MOST_SKILLS, "a release holds at most {MOST_SKILLS} skills; take some out");

        let mut problems: Vec<_> =
            self.files.iter_mut().filter_map(|(path, file)| file.normalise(path).err()).collect();
        let skills = folders
            .iter()
            .filter_map(|folder| self.skill(folder).map_err(|error| problems.push(error)).ok())
            .collect();
        let problems: Vec<_> = problems.iter().map(|problem| format!("{problem:#}")).collect();
        ensure!(problems.is_empty(), "{}", problems.join("\n"));
        Ok(Manifest::new(version, skills, self.items()))
    }

    pub(super) fn items(&self) -> Vec<Item> {
        let item = |(path, file): (&String, &File)| Item {
            path: path.clone(),
            bytes: file.content.len() as u64,
            executable: file.executable,
            sha256: sceau::sha256(&file.content),
        };
        self.files.iter().map(item).collect()
    }

    fn reserve_path(&mut self, path: &str) -> Result<()> {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        for name in folders.chain([path]) {
            let is_file = name == path || self.files.contains_key(&name.nfc().collect::<String>());
            match self.spellings.insert(UniCase::new(name.nfkd().collect()), name.to_owned()) {
                Some(other) if other != name => {
                    bail!(
                        "`{other}` and `{name}` collide: they differ only by case or Unicode form; rename one"
                    )
                }
                Some(_) if is_file => bail!("`{name}` comes twice; send each file once"),
                _ => {}
            }
        }
        Ok(())
    }

    fn skill(&mut self, folder: &str) -> Result<Skill> {
        let path = format!("{folder}/{SKILL_FILE}");
        let Some(file) = self.files.get_mut(&path) else {
            match self.files.keys().find(|other| other.eq_ignore_ascii_case(&path)) {
                Some(other) => bail!("{other}: letter case counts; rename it {SKILL_FILE}"),
                None => bail!("{folder}: it has no {SKILL_FILE}; add one, or move the folder out"),
            }
        };
        let notice = |notice| self.notices.push(format!("{path}: {notice}"));
        let (skill, content) = Skill::parse(folder, &file.content, notice).with_context(|| path.clone())?;
        file.content = content.into();
        Ok(skill)
    }
}

impl File {
    fn normalise(&mut self, path: &str) -> Result<()> {
        if path.to_lowercase().ends_with(".md")
            && let Ok(markdown) = str::from_utf8(&self.content)
        {
            // Some disks and archives mark every file as a program.
            *self = Self { content: text::normalise(markdown).into(), executable: false };
        }
        let first_line = self.content.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let windows_script = first_line.starts_with("\u{feff}#!".as_bytes())
            || (first_line.starts_with(b"#!") && first_line.ends_with(b"\r"));
        ensure!(
            !windows_script,
            "{path}: a script cannot start with CRLF line ends or a byte order mark; save it with LF and no mark"
        );
        Ok(())
    }
}

fn check_path(path: &str) -> Result<()> {
    let shown = || text::one_line(&text::shorten(path, 80));
    let plain = |name: &str| !matches!(name, "" | "." | "..") && name.len() <= LONGEST_NAME;
    ensure!(
        path.len() <= LONGEST_PATH
            && path.split('/').all(plain)
            && !path.chars().any(|c| c.is_control() || text::is_hidden(c)),
        "`{}` cannot name a release's file; use a relative path of up to {LONGEST_PATH} bytes, with no hidden character",
        shown()
    );
    ensure!(
        path.split('/').count() <= DEEPEST,
        "`{}` is more than {DEEPEST} folders deep; flatten it",
        shown()
    );
    Ok(())
}
