//! The demo's project: a small repository, and the decisions that the demo takes on it in the visitor's place.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::base::disk;
use crate::base::name::Name;
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::protocol::{MissionMerge, MissionRework, MissionWait, ProjectAdd, ProjectChanges};

const FILES: [(&str, &str); 3] = [
    ("README.md", include_str!("project/README.md")),
    ("slug.sh", include_str!("project/slug.sh")),
    ("test.sh", include_str!("project/test.sh")),
];

/// Makes the repository in `folder`, with none of the visitor's Git settings.
pub fn add(client: &Client, folder: &Path) -> Result<Name> {
    let program = which::which("git").ok().context("Git is missing; install the package git")?;
    let git = |args: &[&str]| {
        let mut git = Command::new(&program);
        git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder).stdin(Stdio::null());
        let output =
            git.args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]).args(args).output()?;
        ensure!(output.status.success(), "Git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(())
    };
    disk::private_folder(folder)?;
    FILES.iter().try_for_each(|(file, text)| disk::write(&folder.join(file), text.as_bytes(), 0o644))?;
    git(&["init", "--initial-branch=main"])?;
    git(&["add", "."])?;
    git(&["commit", "--message=Start"])?;

    let name: Name = "slug".parse()?;
    let (address, check) = (Some(folder.display().to_string()), Some("sh test.sh".to_owned()));
    let settings = ProjectChanges { address, check, ..ProjectChanges::default() };
    client.call(ProjectAdd { name: name.clone(), settings, progress: false })?;
    Ok(name)
}

pub fn rework_and_merge(client: &Client, id: MissionId) -> Result<()> {
    let text = "Say so in the README too.".to_owned();
    client.call(MissionRework { id, text, tokens: None, dollars: None, update: false, reviewed: None })?;
    client.call(MissionWait::until_settled(id))?;
    client.call(MissionMerge { id, tip: None })?;
    client.call(MissionWait::until_settled(id)).map(drop)
}
