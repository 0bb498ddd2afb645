//! The files of one commit, read from Git's objects.
//! A link is followed only to another path of that commit, so nothing here ever opens a file of the host.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use crate::git::command::{Git, lines, records};

pub const LARGEST_FILE: usize = 8 << 20;
pub const MOST_BYTES: usize = 64 << 20;
const LONGEST_LINK: usize = 4096;
const MOST_LINKS: usize = 16;

pub struct Tree<'a> {
    git: &'a Git,
    entries: BTreeMap<String, Entry>,
    /// By object.
    contents: HashMap<String, Vec<u8>>,
    bytes: usize,
}

struct Entry {
    mode: Mode,
    id: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Unreachable {
    #[strum(to_string = "is not in the commit")]
    Absent,
    #[strum(to_string = "leads outside the repository")]
    Outside,
    #[strum(to_string = "leads into a submodule")]
    Submodule,
    #[strum(to_string = "is a loop of links")]
    Loop,
}

impl<'a> Tree<'a> {
    pub fn of(git: &'a Git, commit: &str) -> Result<Self> {
        let entry = |record: &[u8]| {
            let (heading, path) = str::from_utf8(record).ok()?.split_once('\t')?;
            let mode = match heading.split(' ').next()? {
                "120000" => Mode::Link,
                "160000" => Mode::Submodule,
                "100755" => Mode::Executable,
                _ => Mode::File,
            };
            Some((path.to_owned(), Entry { mode, id: heading.rsplit(' ').next()?.to_owned() }))
        };
        let listed = git.feed(&["ls-tree", "-r", "-z", commit], b"")?;
        let entries: BTreeMap<_, _> = records(&listed).filter_map(entry).collect();
        let links = entries.values().filter(|entry| entry.mode == Mode::Link);
        let contents = git.objects("blob", links.map(|entry| &*entry.id), LONGEST_LINK)?;
        Ok(Self { git, entries, contents, bytes: 0 })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The path, with no link in it, of the file or the folder that `path` leads to.
    pub fn resolve(&self, path: &str) -> Result<String, Unreachable> {
        let (mut done, mut links) = (Vec::new(), 0);
        let mut to_do: Vec<&str> = path.rsplit('/').collect();
        while let Some(step) = to_do.pop() {
            match step {
                "" | "." => continue,
                ".." => {
                    done.pop().ok_or(Unreachable::Outside)?;
                    continue;
                }
                name => done.push(name),
            }
            match self.entries.get(&done.join("/")) {
                Some(Entry { mode: Mode::Submodule, .. }) => return Err(Unreachable::Submodule),
                Some(Entry { mode: Mode::Link, id }) => {
                    let target = self.contents.get(id).and_then(|target| str::from_utf8(target).ok());
                    let target =
                        target.filter(|target| !target.starts_with('/')).ok_or(Unreachable::Outside)?;
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(Unreachable::Loop);
                    }
                    done.pop();
                    to_do.extend(target.rsplit('/'));
                }
                _ => {}
            }
        }
        let real = done.join("/");
        let exists = self.is_file(&real) || self.below(&real).next().is_some();
        if exists { Ok(real) } else { Err(Unreachable::Absent) }
    }

    pub fn is_file(&self, real: &str) -> bool {
        self.entries.contains_key(real)
    }

    pub fn is_link(&self, path: &str) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.mode == Mode::Link)
    }

    pub fn is_executable(&self, real: &str) -> bool {
        self.entries.get(real).is_some_and(|entry| entry.mode == Mode::Executable)
    }

    /// The files and links in a folder and all its folders, from that folder on.
    pub fn below(&self, real: &str) -> impl Iterator<Item = &str> {
        let prefix = if real.is_empty() { String::new() } else { format!("{real}/") };
        self.entries.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    /// Reads these files in one go, in their order, but for any that is past a limit.
    pub fn load<'p>(&mut self, reals: impl IntoIterator<Item = &'p str>) -> Result<()> {
        let ids = reals.into_iter().filter_map(|real| Some(&*self.entries.get(real)?.id));
        let asked = lines(ids.filter(|id| !self.contents.contains_key(*id)));
        if asked.is_empty() {
            return Ok(());
        }
        let sizes = self.git.feed(&["cat-file", "--batch-check=%(objectname) %(objectsize)"], &asked)?;
        let sizes = String::from_utf8(sizes)?;
        let fitting = sizes.lines().filter_map(|line| {
            let (id, size) = line.split_once(' ')?;
            let room = LARGEST_FILE.min(MOST_BYTES - self.bytes);
            self.bytes += size.parse::<usize>().ok().filter(|size| *size <= room)?;
            Some(id)
        });
        let fitting: Vec<_> = fitting.collect();
        self.contents.extend(self.git.objects("blob", fitting, LARGEST_FILE)?);
        Ok(())
    }

    /// Nothing, unless it has been loaded.
    pub fn content(&self, real: &str) -> Option<&[u8]> {
        self.contents.get(&self.entries.get(real)?.id).map(Vec::as_slice)
    }
}
