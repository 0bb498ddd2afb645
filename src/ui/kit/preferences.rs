//! One user's own taste: `console.toml` and `theme.toml`, in `~/.config/opencomb`.
//! A mistake in either never keeps anyone from their screen: it is shown there, and the defaults serve.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml_edit::{DocumentMut, value};

use super::key::Key;
use super::theme::{Depth, Palette, Theme};
use crate::base::language::Language;
use crate::base::ssh_host::SshHost;
use crate::base::theme_name::ThemeName;
use crate::base::{disk, text, toml_text};

const FORMAT: u32 = 1;
const LARGEST: usize = 64 * 1024;
const MOST_HOSTS: usize = 32;
const CHOICES: &str = "console.toml";
const COLOURS: &str = "theme.toml";

#[derive(Clone, Debug, Default)]
pub struct Preferences {
    pub theme: ThemeName,
    pub language: Language,
    pub mouse: bool,
    pub quiet: bool,
    /// The keys of each command that the user has remapped.
    pub keys: BTreeMap<String, Vec<Key>>,
    /// Those that the console shows beside the one that it is opened on.
    pub hosts: Vec<SshHost>,
    /// What is wrong with the files.
    pub problem: Option<String>,
    colours: Palette,
    depth: Depth,
    folder: Option<PathBuf>,
}

/// One setting that can be changed from the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Theme(ThemeName),
    Language(Language),
    Mouse(bool),
    Quiet(bool),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stored {
    format: u32,
    theme: Option<ThemeName>,
    language: Option<Language>,
    mouse: bool,
    quiet: bool,
    keys: BTreeMap<String, Vec<Key>>,
    hosts: Vec<SshHost>,
}

impl Preferences {
    /// This user's. `theme` and `language` serve where the files name none.
    pub fn load(theme: ThemeName, language: Language) -> Self {
        let folder = std::env::home_dir().map(|home| home.join(".config/opencomb"));
        Self { theme, language, depth: Depth::of_terminal(), folder, ..Self::default() }.overlaid()
    }

    pub fn styles(&self) -> Result<Theme> {
        Theme::new(self.theme, self.colours, self.depth)
    }

    pub fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Theme(theme) => self.theme = theme,
            Choice::Language(language) => self.language = language,
            Choice::Mouse(mouse) => self.mouse = mouse,
            Choice::Quiet(quiet) => self.quiet = quiet,
        }
    }

    /// Writes one setting, and keeps the rest of the file as it is.
    pub fn save(&self, choice: Choice) -> Result<()> {
        let folder = self.folder.as_ref().context("this account has no home")?;
        let path = folder.join(CHOICES);
        // Through a link, as from a folder of dotfiles, it is the target that changes.
        let path = path.canonicalize().unwrap_or(path);
        choices(&path)?;
        let mut document: DocumentMut = source(&path)?.parse()?;
        document["format"] = value(i64::from(FORMAT));
        match choice {
            Choice::Theme(theme) => document["theme"] = value(theme.to_string()),
            Choice::Language(language) => document["language"] = value(language.to_string()),
            Choice::Mouse(mouse) => document["mouse"] = value(mouse),
            Choice::Quiet(quiet) => document["quiet"] = value(quiet),
        }
        disk::private_folder(folder)?;
        disk::write(&path, document.to_string().as_bytes(), 0o600)
    }

    fn overlaid(self) -> Self {
        let Some(folder) = &self.folder else { return self };
        let (stored, colours) = (choices(&folder.join(CHOICES)), read(&folder.join(COLOURS)));
        let problem = stored.as_ref().err().or(colours.as_ref().err()).map(|error| format!("{error:#}"));
        let Stored { theme, language, mouse, quiet, keys, hosts, .. } = stored.unwrap_or_default();
        let (theme, language) = (theme.unwrap_or(self.theme), language.unwrap_or(self.language));
        Self {
            theme,
            language,
            mouse,
            quiet,
            keys,
            hosts,
            problem,
            colours: colours.unwrap_or_default(),
            ..self
        }
    }
}

fn choices(path: &Path) -> Result<Stored> {
    let stored: Stored = read(path)?;
    ensure!(stored.format <= FORMAT, "{} is from a later OpenComb; upgrade, or remove it", path.display());
    ensure!(
        stored.hosts.len() <= MOST_HOSTS,
        "{} names over {MOST_HOSTS} hosts; remove some",
        path.display()
    );
    Ok(stored)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml_text::parse(&source(path)?).with_context(|| format!("{} has a mistake", path.display()))
}

fn source(path: &Path) -> Result<String> {
    Ok(if path.exists() { text::normalise(&disk::read_text(path, LARGEST)?) } else { String::new() })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn loaded(folder: &Path) -> Preferences {
        Preferences { folder: Some(folder.to_owned()), ..Preferences::default() }.overlaid()
    }

    #[test]
    fn a_choice_is_saved_beside_what_the_user_wrote() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(CHOICES);
        fs::write(&path, "\u{feff}# Mine.\r\nmouse = true\r\n\r\n[keys]\r\nphare = ['ctrl-P', 'é']\r\n")
            .unwrap();
        loaded(folder.path()).save(Choice::Theme(ThemeName::Sixteen)).unwrap();
        let again = loaded(folder.path());
        assert_eq!((again.theme, again.mouse, again.problem), (ThemeName::Sixteen, true, None));
        assert_eq!(again.keys["phare"], [Key::Ctrl('p'), Key::Char('é')]);
        assert!(fs::read_to_string(&path).unwrap().contains("# Mine."));
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_its_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mistaken) = (folder.path().join(CHOICES), "mouse = true\n[keys]\nphare = ['Hyper-p']\n");
        fs::write(&path, mistaken).unwrap();
        let preferences = loaded(folder.path());
        assert!(preferences.problem.as_ref().unwrap().contains("console.toml has a mistake: line 3"));
        assert!(preferences.save(Choice::Mouse(false)).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), mistaken);
    }
}
