//! The bac on macOS: a contract, as a Seatbelt profile. It has not run on a Mac.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::contrat::{ContratDeLancement, Program};
use super::entry;
use super::process::Launch;
use crate::disk;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(super) fn find() -> Result<PathBuf> {
    ensure!(
        Path::new(SANDBOX_EXEC).exists(),
        "{SANDBOX_EXEC} is missing, so this macOS has no bac; use a Linux host"
    );
    Ok(SANDBOX_EXEC.into())
}

pub(super) fn prepare(contrat: &ContratDeLancement) -> Result<Launch> {
    // There is no private /tmp without mount namespaces.
    let temporary = contrat.home.join(".tmp");
    disk::private_folder(&temporary)?;
    let (profile, parameters) = profile(contrat);
    let mut launch =
        Launch::new(&find()?, "run the supervisor outside any other sandbox: Seatbelt does not nest")?;
    launch.command.args(["-p", &profile]);
    for (name, path) in parameters {
        // Rules match resolved paths only.
        let mut definition = OsString::from(format!("{name}="));
        definition.push(path.canonicalize().unwrap_or(path));
        launch.command.arg("-D").arg(definition);
    }
    let (Program::Inside(program) | Program::Lent(program)) = &contrat.program;
    let entry = entry::arguments(launch.lifeline(), None, program);
    launch.command.arg(&contrat.opencomb).args(entry).args(&contrat.args).current_dir(&contrat.workspace);
    launch.command.envs(contrat.environment(&contrat.home));
    launch.command.env("TMPDIR", &temporary).env("CLAUDE_CODE_TMPDIR", &temporary);
    Ok(launch)
}

/// The profile, and the paths that it names. A path is always a parameter, never part of the text.
fn profile(contrat: &ContratDeLancement) -> (String, Vec<(String, PathBuf)>) {
    let mut profile = include_str!("seatbelt.sb").to_owned();
    let mut parameters = Vec::new();
    let mut rule = |verdict: &str, path: &Path| {
        let name = format!("PATH_{}", parameters.len());
        profile += &format!("({verdict} (subpath (param \"{name}\")))\n");
        if verdict.starts_with("allow") {
            profile += &format!("(allow file-read-metadata (path-ancestors (param \"{name}\")))\n");
        }
        parameters.push((name, path.to_owned()));
    };
    // Later rules win: hide first, then open this bee's own folders, which lie inside the hidden ruche.
    for path in &contrat.hidden {
        rule("deny file-read* file-write*", path);
    }
    for path in [&contrat.home, &contrat.workspace] {
        rule("allow file-read* file-write*", path);
    }
    for path in [&contrat.folder, &contrat.opencomb] {
        rule("allow file-read*", path);
    }
    if let Program::Lent(path) = &contrat.program {
        rule("allow file-read*", path);
    }
    // The home and the workspace themselves cannot be swapped for a link that the next launch would resolve.
    for index in contrat.hidden.len()..contrat.hidden.len() + 2 {
        profile += &format!("(deny file-write-unlink (literal (param \"PATH_{index}\")))\n");
    }
    profile += &format!("(allow network-outbound (remote ip \"localhost:{}\"))\n", contrat.door.port());
    (profile, parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_door_is_reachable_and_no_path_is_in_the_text() {
        let contrat = ContratDeLancement::example();
        let (profile, parameters) = profile(&contrat);
        let network: Vec<_> = profile.lines().filter(|line| line.contains("network")).collect();
        assert_eq!(network, ["(allow network-outbound (remote ip \"localhost:4000\"))"]);
        assert!(profile.contains("(deny default)") && !profile.contains("scribe"));
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
        assert_eq!(parameters[3], ("PATH_3".to_owned(), contrat.workspace));
        assert!(
            profile.find("(deny file-read* file-write*")
                < profile.find("(allow file-read* file-write* (subpath")
        );
    }
}
