//! Opens a text in the user's own editor, as a private copy under a name of ours.
//! Nothing that another person wrote names the file, sets the editor's options or reaches the terminal as a code.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::foreground::{Foreground, Invocation};
use crate::base::language::{t, tr};
use crate::base::{disk, text};

const FALLBACKS: [&str; 3] = ["editor", "nano", "vi"];
/// After the user's own settings, and before the text is read.
const NO_MODELINES: [&str; 2] = ["--cmd", "autocmd BufReadPre * setlocal nomodeline"];

/// Dropping it removes the copy, and whatever the editor left beside it.
pub struct PrivateCopy {
    folder: TempDir,
    path: PathBuf,
    file: File,
}

impl PrivateCopy {
    /// Beside the Coffre's key, in a folder that can be lent to no bee. `TMPDIR` may well be in one that is.
    pub fn new(name: &'static str) -> Result<Self> {
        let home = std::env::home_dir().context(tr("HOME is not set", "HOME n'est pas défini"))?;
        let parent = home.join(".config/opencomb");
        if !parent.is_dir() {
            disk::private_folder(&parent)?;
        }
        let mut builder = tempfile::Builder::new();
        let folder =
            builder.prefix("editing-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
        let path = folder.path().join(name);
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        Ok(Self { folder, path, file })
    }

    pub fn append(&mut self, content: &str) -> Result<()> {
        Ok(self.file.write_all(text::visible(content).as_bytes())?)
    }

    /// Says whether the user wrote to it all the same.
    pub fn show(self, foreground: &dyn Foreground) -> Result<bool> {
        self.file.set_permissions(Permissions::from_mode(0o400))?;
        let written = || fs::metadata(&self.path).and_then(|found| found.modified()).ok();
        let before = written();
        open(&self.path, foreground)?;
        Ok(written() != before)
    }

    /// The text as it was saved. What cannot be taken back stays on disk, and the error says where.
    pub fn edit(mut self, foreground: &dyn Foreground, largest: usize) -> Result<String> {
        let before = fs::read(&self.path)?;
        let saved = open(&self.path, foreground).and_then(|()| disk::read_text(&self.path, largest));
        if saved.is_err() && fs::read(&self.path).is_ok_and(|now| now != before) {
            self.folder.disable_cleanup(true);
            let path = self.path.display();
            return saved.context(t!("your text is kept in {path}", "votre texte est gardé dans {path}"));
        }
        Ok(text::normalise(&saved?))
    }
}

/// Opens a file where it is. The editor starts in its folder, and so reads no other folder's settings.
pub fn open(file: &Path, foreground: &dyn Foreground) -> Result<()> {
    let editor = chosen(|name| std::env::var(name).ok())?;
    // Through a shell, as Git does, since the variable may hold arguments.
    let mut args = Vec::from(["-c", &format!("exec {editor} \"$@\""), "sh"].map(OsString::from));
    args.extend(NO_MODELINES.iter().filter(|_| is_vim(&editor)).map(OsString::from));
    args.push(file.into());
    let folder = file.parent().map(Path::to_owned);
    let code = foreground.run(&Invocation { program: "/bin/sh".into(), args, folder })?;
    ensure!(
        !matches!(code, 126 | 127),
        t!(
            "the editor `{editor}` cannot be run; set EDITOR to one that is installed",
            "l'éditeur `{editor}` ne se lance pas ; mettez dans EDITOR un éditeur installé"
        )
    );
    ensure!(
        code == 0,
        t!("`{editor}` ended with code {code}", "`{editor}` s'est terminé avec le code {code}")
    );
    Ok(())
}

fn chosen(variable: impl Fn(&str) -> Option<String>) -> Result<String> {
    let set = ["VISUAL", "EDITOR"].into_iter().filter_map(variable).find(|editor| !editor.trim().is_empty());
    let installed = || FALLBACKS.into_iter().find(|name| which::which(name).is_ok()).map(str::to_owned);
    set.or_else(installed).context(tr(
        "no editor is found; set EDITOR, and open the console again",
        "aucun éditeur n'est trouvé ; définissez EDITOR, et rouvrez la console",
    ))
}

/// `vi` and `editor` are links, which may lead to a program that has no `--cmd`.
fn is_vim(editor: &str) -> bool {
    let program =
        shlex::split(editor).and_then(|words| which::which(words.first()?).ok()?.canonicalize().ok());
    let name = program.as_deref().and_then(Path::file_stem).and_then(|name| name.to_str());
    matches!(name, Some("vim" | "nvim" | "gvim" | "mvim" | "vimx"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visual_comes_before_editor_unless_it_is_empty() {
        let with =
            |visual: &str| chosen(|name| Some(if name == "VISUAL" { visual } else { "ed" }.to_owned()));
        assert_eq!([with("code --wait").unwrap(), with(" ").unwrap()], ["code --wait", "ed"]);
    }
}
