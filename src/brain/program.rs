//! Decides how an enclos gets at a program: it is already in view, or its one file is lent.
//! It lends nothing that a bee could have put in place.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::model::records::WallSettings;
use crate::propolis::enclos::toolchain::Toolchain;
use crate::propolis::enclos::{self, Program};

/// Any program, such as `git`, as a bee with these walls would find it. `forbidden` are the paths that no enclos may
/// be lent a file from.
pub fn locate(walls: &WallSettings, program: &Path, forbidden: &[PathBuf]) -> Result<Program> {
    in_view(walls, program).map_or_else(|| lend(program, forbidden), Ok)
}

/// A program that the bee's tools, mounts or image already show, and so need not be lent.
pub(super) fn in_view(walls: &WallSettings, program: &Path) -> Option<Program> {
    let shown = if walls.pod.is_some() {
        true
    } else if program.is_absolute() {
        let tools = walls.tools.iter().flat_map(|tool| Toolchain::at(tool).parts);
        let mut lent = tools.chain(walls.mounts.iter().map(|mount| mount.path.clone()));
        (lent.any(|path| program.starts_with(path)) && program.is_file())
            || (walls.image.is_some() && enclos::is_system_path(program))
    } else {
        walls.image.is_some()
            || which::which_in(program, Some(enclos::search_path(&walls.tools)), "/").is_ok()
    };
    shown.then(|| Program::Inside(program.to_owned()))
}

pub(super) fn lend(program: &Path, forbidden: &[PathBuf]) -> Result<Program> {
    let shown = program.display();
    if program.is_relative() {
        // With a slash, it is in the bee's workspace.
        let found =
            program.components().count() > 1 || which::which_in(program, Some(enclos::PATH), "/").is_ok();
        ensure!(found, "`{shown}` is not in {}, which is a bee's PATH; give its full path", enclos::PATH);
        return Ok(Program::Inside(program.to_owned()));
    }
    let real =
        program.canonicalize().with_context(|| format!("cannot find the program {shown}; check its path"))?;
    // A bee can write in the ruche, and could leave a link there to any file that it wants lent.
    ensure!(
        !passes_through(program, forbidden),
        "{shown} is inside the ruche or the Coffre; keep the program elsewhere, or name it as ./FILE in the workspace"
    );
    let metadata = real.metadata()?;
    ensure!(
        metadata.is_file() && metadata.permissions().mode() & 0o111 != 0,
        "{shown} is not an executable file; run `chmod +x` on it, and start a script with a `#!` line"
    );
    let in_view = enclos::is_system_path(program) && enclos::is_system_path(&real);
    Ok(if in_view { Program::Inside(program.to_owned()) } else { Program::Lent(real) })
}

pub(super) fn passes_through(path: &Path, forbidden: &[PathBuf]) -> bool {
    let mut steps = path.ancestors().filter_map(|step| step.canonicalize().ok());
    steps.any(|step| forbidden.iter().any(|path| step.starts_with(path)))
}

/// A CLI that the bee names by its path, or else the one on the supervisor's PATH.
pub(super) fn find(asked: Option<&Path>, name: &str, package: &str) -> Result<PathBuf> {
    let program = asked.unwrap_or(name.as_ref());
    if program.is_absolute() {
        return Ok(program.to_owned());
    }
    which::which(program).ok().with_context(|| {
        format!(
            "`{}` is not on the supervisor's PATH; run `npm install -g {package}`, or give the bee `--program PATH`",
            program.display()
        )
    })
}

/// A file of the package that npm installs for this platform, beside or inside the `package` that holds `launcher`.
pub(super) fn native(launcher: &Path, package: &str, file: &str) -> Option<PathBuf> {
    let real = launcher.canonicalize().ok()?;
    let folder = real.ancestors().nth(2).filter(|folder| folder.ends_with(package))?;
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let places = [folder.ancestors().nth(2)?.to_owned(), folder.join("node_modules")];
    places
        .into_iter()
        .map(|place| place.join(format!("{package}-{system}-{processor}/{file}")))
        .find(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_in_the_ruche_lends_nothing() {
        let ruche = tempfile::tempdir().unwrap();
        let link = ruche.path().join("brain");
        std::os::unix::fs::symlink("/bin/sh", &link).unwrap();
        assert!(matches!(lend(&link, &[]), Ok(Program::Lent(_))));
        assert!(lend(&link, &[ruche.path().canonicalize().unwrap()]).is_err());
    }

    #[test]
    fn a_bare_name_must_be_on_the_path_inside() {
        assert_eq!(lend(Path::new("sh"), &[]).unwrap(), Program::Inside("sh".into()));
        assert!(lend(Path::new("no-such-brain"), &[]).unwrap_err().to_string().contains("full path"));
    }
}
