//! Finds an agent's instruction files and skills in one commit.
//! It takes only texts, and the files of skills: never a setting, a hook or an MCP server.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::found::{Conventions, CopiedFile, Document, RepositoryInstructions, RepositorySkill};
use super::markdown::Markdown;
use super::tree::{LARGEST_FILE, MOST_BYTES, Tree, Unreachable};
use crate::base::text;
use crate::git::command::Git;
use crate::model::mission::check_path;

/// The bytes of a prompt for the files that hold everywhere, and for those that hold only for some paths.
const ROOM: [usize; 2] = [128 << 10, 32 << 10];
const MOST_DOCUMENTS: usize = 200;
const DEEPEST_IMPORT: usize = 5;
const MOST_SKILLS: usize = 100;
pub const MOST_FILES: usize = 4000;
const MOST_LINKED_FOLDERS: usize = 500;
const LONGEST_FIELD: usize = 1024;
const MOST_NOTES: usize = 20;
const SKILL_FILE: &str = "SKILL.md";
/// Other people's packages.
const FOREIGN_FOLDERS: [&str; 3] = ["node_modules", "vendor", "third_party"];

/// A file as the repository names it, and where that leads.
#[derive(Clone)]
struct Located {
    path: String,
    real: String,
}

struct Search<'a> {
    tree: Tree<'a>,
    found: RepositoryInstructions,
    /// The real paths of the documents.
    seen: HashSet<String>,
    /// Each path, with its real one.
    to_copy: BTreeMap<String, String>,
    room: [usize; 2],
}

pub fn read(
    git: &Git,
    commit: &str,
    conventions: &Conventions,
    transit: &Path,
) -> Result<RepositoryInstructions> {
    let (found, seen, to_copy) = Default::default();
    let mut search = Search { tree: Tree::of(git, commit)?, found, seen, to_copy, room: ROOM };
    search.documents(conventions)?;
    for folders in &conventions.skills {
        if search.found.skills.is_empty() {
            folders.iter().try_for_each(|folder| search.skills(folder))?;
        }
    }
    search.copy(transit)
}

impl Search<'_> {
    fn documents(&mut self, conventions: &Conventions) -> Result<()> {
        let mut files: Vec<_> = self.files_of("", conventions).into_iter().map(|file| (file, None)).collect();
        let rules = conventions.rules.iter().flat_map(|folder| self.walk(folder)).collect::<Vec<_>>();
        let rules: Vec<_> =
            rules.into_iter().filter(|file| file.path.to_lowercase().ends_with(".md")).collect();
        self.tree.load(files.iter().map(|(file, _)| file).chain(&rules).map(|file| &*file.real))?;
        for rule in rules {
            let paths = self.text(&rule).and_then(|text| Markdown::of(&text).field("paths"));
            files.push((rule, paths.map(|paths| text::shorten(&paths, LONGEST_FIELD))));
        }
        for folder in self.nested_folders(conventions) {
            let scope = Some(format!("{folder}**"));
            files.extend(self.files_of(&folder, conventions).into_iter().map(|file| (file, scope.clone())));
        }
        self.tree.load(files.iter().take(MOST_DOCUMENTS).map(|(file, _)| &*file.real))?;
        // A file that holds everywhere must not be taken first as the import of one that does not.
        files.sort_by_key(|(_, scope)| scope.is_some());
        files.iter().try_for_each(|(file, scope)| self.add_document(file, scope, 0))
    }

    /// With a slash at their end, the highest first.
    fn nested_folders(&self, conventions: &Conventions) -> Vec<String> {
        let names: Vec<_> = conventions.files.iter().flatten().map(|name| format!("/{name}")).collect();
        let is_own = |folder: &&str| {
            !folder.split('/').any(|step| step.starts_with('.') || FOREIGN_FOLDERS.contains(&step))
        };
        let folders =
            self.tree.paths().flat_map(|path| names.iter().filter_map(|name| path.strip_suffix(name)));
        let by_depth: BTreeSet<_> =
            folders.filter(is_own).map(|folder| (folder.matches('/').count(), folder)).collect();
        by_depth.into_iter().map(|(_, folder)| format!("{folder}/")).collect()
    }

    fn files_of(&mut self, folder: &str, conventions: &Conventions) -> Vec<Located> {
        for group in &conventions.files {
            let paths: Vec<_> = group.iter().map(|name| self.spelling(folder, name)).collect();
            let mut files: Vec<_> = paths.into_iter().filter_map(|path| self.locate(path)).collect();
            files.retain(|file| self.tree.is_file(&file.real));
            if !files.is_empty() {
                return files;
            }
        }
        Vec::new()
    }

    /// On a Mac, `agents.md` works as well. Lower down, a file of that name is more often a page of a manual.
    fn spelling(&self, folder: &str, name: &str) -> String {
        let exact = format!("{folder}{name}");
        let is_absent = folder.is_empty() && !self.tree.is_file(&exact);
        let other = is_absent.then(|| self.tree.paths().find(|path| path.eq_ignore_ascii_case(name)));
        other.flatten().map_or(exact, str::to_owned)
    }

    fn locate(&mut self, path: String) -> Option<Located> {
        match self.tree.resolve(&path) {
            Ok(real) => return Some(Located { path, real }),
            Err(Unreachable::Absent) if self.tree.is_link(&path) => {
                self.leave_out(&path, "is a link to nothing")
            }
            Err(Unreachable::Absent) => {}
            Err(cause) => self.leave_out(&path, cause),
        }
        None
    }

    /// Every file under a folder, through its links too.
    fn walk(&mut self, top: &str) -> Vec<Located> {
        let (mut files, mut linked) = (Vec::new(), 0);
        // Each folder comes with those that led to it, to which no link may go back.
        let mut folders: Vec<_> =
            self.locate(top.to_owned()).map(|top| (top, Vec::new())).into_iter().collect();
        while let Some((folder, mut trail)) = folders.pop() {
            trail.push(folder.real.clone());
            let names: Vec<_> =
                self.tree.below(&folder.real).take(MOST_FILES + 1).map(str::to_owned).collect();
            for name in names {
                let Some(file) = self.locate(format!("{}/{name}", folder.path)) else { continue };
                if files.len() == MOST_FILES || linked == MOST_LINKED_FOLDERS {
                    self.leave_out(
                        top,
                        format_args!("is not taken whole: it has over {MOST_FILES} files, or too many links"),
                    );
                    return files;
                } else if self.tree.is_file(&file.real) {
                    files.push(file);
                } else if trail.iter().any(|earlier| Path::new(earlier).starts_with(&file.real)) {
                    self.leave_out(&file.path, Unreachable::Loop);
                } else {
                    linked += 1;
                    folders.push((file, trail.clone()));
                }
            }
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files
    }

    fn add_document(&mut self, file: &Located, scope: &Option<String>, depth: usize) -> Result<()> {
        if self.seen.contains(&file.real) {
            return Ok(());
        }
        if self.found.documents.len() == MOST_DOCUMENTS {
            self.leave_out(
                &file.path,
                format_args!("is past the limit of {MOST_DOCUMENTS} instruction files"),
            );
            return Ok(());
        }
        self.seen.insert(file.real.clone());
        self.tree.load([&*file.real])?;
        let Some(text) = self.text(file).filter(|_| self.plan_copy(file)) else { return Ok(()) };
        let markdown = Markdown::of(&text);
        let (body, room) = (text.trim(), &mut self.room[usize::from(scope.is_some())]);
        let fits = room.checked_sub(body.len()).map(|left| *room = left).is_some();
        if !body.is_empty() {
            let text = fits.then(|| body.to_owned());
            self.found.documents.push(Document { path: file.path.clone(), scope: scope.clone(), text });
        }
        for written in markdown.imports() {
            match self.import(file, written) {
                Some(imported) if depth < DEEPEST_IMPORT => self.add_document(&imported, scope, depth + 1)?,
                Some(imported) if !self.seen.contains(&imported.real) => {
                    self.leave_out(&imported.path, format_args!("is over {DEEPEST_IMPORT} imports deep"))
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Most words that start with `@` are people or packages, so one that names no file is no fault.
    fn import(&mut self, from: &Located, written: &str) -> Option<Located> {
        let bare = written.split('#').next()?.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*']);
        let mut cause = written.starts_with(['/', '~']).then_some(Unreachable::Outside);
        if cause.is_none() {
            for (base, name) in
                [&from.real, &from.path].into_iter().flat_map(|base| [(base, written), (base, bare)])
            {
                let folder = base.rsplit_once('/').map_or("", |(folder, _)| folder);
                match self.tree.resolve(&format!("{folder}/{name}")) {
                    Ok(real) if self.tree.is_file(&real) => {
                        return Some(Located { path: real.clone(), real });
                    }
                    Ok(_) | Err(Unreachable::Absent) => {}
                    Err(other) => cause = Some(other),
                }
            }
        }
        let cause = cause.or(bare.ends_with(".md").then_some(Unreachable::Absent))?;
        self.leave_out(&format!("@{bare} in {}", from.path), cause);
        None
    }

    fn skills(&mut self, top: &str) -> Result<()> {
        let files = self.walk(top);
        let is_skill = |file: &&Located| {
            file.path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
        };
        let mut heads: Vec<_> = files.iter().filter(is_skill).collect();
        heads.sort_by_key(|file| file.path.matches('/').count());
        self.tree.load(heads.iter().map(|file| &*file.real))?;
        let mut taken: Vec<&str> = Vec::new();
        for head in heads {
            let folder = &head.path[..head.path.len() - SKILL_FILE.len()];
            // Inside a skill, it is one of that skill's examples.
            if folder.len() == top.len() + 1 || taken.iter().any(|outer| folder.starts_with(outer)) {
                continue;
            }
            if self.add_skill(head) {
                taken.push(folder);
                for file in files.iter().filter(|file| file.path.starts_with(folder)) {
                    self.plan_copy(file);
                }
            }
        }
        Ok(())
    }

    fn add_skill(&mut self, head: &Located) -> bool {
        let Some(text) = self.text(head) else { return false };
        let markdown = Markdown::of(&text);
        let name = markdown.field("name").or_else(|| head.path.rsplit('/').nth(1).map(str::to_owned));
        let name = text::shorten(&name.unwrap_or_default(), 64);
        if self.found.skills.iter().any(|skill| skill.name == name) {
            return false;
        }
        if self.found.skills.len() == MOST_SKILLS {
            self.leave_out(&head.path, format_args!("is past the limit of {MOST_SKILLS} skills"));
            return false;
        }
        let first_line =
            || markdown.body.lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned);
        let description = markdown.field("description").or_else(first_line).unwrap_or_default();
        let on_request = markdown.field("disable-model-invocation").is_some_and(|value| value == "true");
        let description = text::shorten(&description, LONGEST_FIELD);
        let is_copied = self.plan_copy(head);
        self.found.skills.extend(is_copied.then(|| RepositorySkill {
            name,
            path: head.path.clone(),
            description,
            on_request,
        }));
        is_copied
    }

    fn text(&mut self, file: &Located) -> Option<String> {
        match self.tree.content(&file.real) {
            Some(bytes) if !bytes.contains(&0) => {
                return Some(text::normalise(&String::from_utf8_lossy(bytes)));
            }
            Some(_) => self.leave_out(&file.path, "is not UTF-8 text"),
            None => self.leave_out_for_size(&file.path),
        }
        None
    }

    fn plan_copy(&mut self, file: &Located) -> bool {
        if check_path(&file.path).is_err() {
            self.leave_out(&file.path, "has a name that is too long, or not plain");
        } else if self.to_copy.len() == MOST_FILES && !self.to_copy.contains_key(&file.path) {
            self.leave_out(&file.path, format_args!("is past the limit of {MOST_FILES} files"));
        } else {
            self.to_copy.insert(file.path.clone(), file.real.clone());
            return true;
        }
        false
    }

    fn copy(mut self, transit: &Path) -> Result<RepositoryInstructions> {
        let (to_copy, mut room) = (std::mem::take(&mut self.to_copy), MOST_BYTES);
        self.tree.load(to_copy.values().map(String::as_str))?;
        for (path, real) in to_copy {
            // Links can name one large file many times.
            let Some(content) = self.tree.content(&real).filter(|content| content.len() <= room) else {
                self.leave_out_for_size(&path);
                continue;
            };
            room -= content.len();
            fs::write(transit.join(CopiedFile::transit_name(self.found.files.len())), content)?;
            self.found.files.push(CopiedFile { path, executable: self.tree.is_executable(&real) });
        }
        Ok(self.found)
    }

    fn leave_out_for_size(&mut self, path: &str) {
        let (each, all) = (LARGEST_FILE >> 20, MOST_BYTES >> 20);
        self.leave_out(path, format_args!("is over {each} MiB, or past {all} MiB in all"));
    }

    fn leave_out(&mut self, path: &str, cause: impl Display) {
        let notes = &mut self.found.left_out;
        let note = match notes.len() {
            ..MOST_NOTES => format!("{} {cause}", text::one_line(&text::shorten(path, 200))),
            _ => "and more".to_owned(),
        };
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
}
