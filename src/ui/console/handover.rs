//! What the console lends its terminal to: a bee's shell, the user's editor, and sudo.
//! It runs on the screen's thread, which has nothing to draw meanwhile, and never sees a password.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::base::language::{t, tr, translate};
use crate::base::name::Name;
use crate::base::ssh_host::SshHost;
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::model::mission;
use crate::protocol::{LogId, Reload};
use crate::ui::kit::editor::{self, PrivateCopy};
use crate::ui::kit::{Foreground, Invocation};
use crate::ui::shell;

#[derive(Debug, PartialEq)]
pub enum Handover {
    /// The answer is its exit code.
    Shell(Name, Option<MissionId>),
    /// A copy to read. The answer is whether the user wrote to it.
    Page(String),
    /// As `Page`.
    Log(LogId),
    /// The ruche's own, which the supervisor then reads again.
    Settings(PathBuf),
    RootsFile(PathBuf),
}

impl Handover {
    pub fn run(self, client: &Client, foreground: &dyn Foreground) -> Result<Value> {
        if let (Self::Settings(file) | Self::RootsFile(file), Some(host)) = (&self, client.remote()) {
            let file = file.display();
            bail!(t!(
                "{file} is on {host}; edit it there, after `ssh {host}`",
                "{file} est sur {host} ; modifiez-le là-bas, après `ssh {host}`"
            ));
        }
        Ok(match self {
            Self::Shell(bee, mission) => shell::run(client, &bee, mission)?.into(),
            Self::Page(text) => {
                let mut copy = PrivateCopy::new("opencomb.txt")?;
                copy.append(&text)?;
                copy.show(foreground)?.into()
            }
            Self::Log(log) => {
                let mut copy = PrivateCopy::new("opencomb.log")?;
                client.read_log(&log, false, |text| copy.append(text))?;
                copy.show(foreground)?.into()
            }
            Self::Settings(file) => {
                let is_own = nix::unistd::access(&file, nix::unistd::AccessFlags::W_OK).is_ok();
                let refusal =
                    tr("only the ruche's owner can change", "seule la propriétaire de la ruche modifie");
                ensure!(is_own, "{refusal} {}", file.display());
                editor::open(&file, foreground)?;
                client.call(Reload)?.into()
            }
            Self::RootsFile(file) if nix::unistd::geteuid().is_root() => {
                editor::open(&file, foreground)?.into()
            }
            Self::RootsFile(file) => {
                let args = vec!["--edit".into(), "--".into(), file.into()];
                let code = foreground.run(&Invocation { program: "sudo".into(), args, folder: None })?;
                ensure!(code == 0, tr("sudo did not save it", "sudo ne l'a pas enregistré"));
                Value::Null
            }
        })
    }
}

/// The text of a field, as the editor saved it.
pub fn edit(text: &str, foreground: &dyn Foreground) -> Result<String> {
    let mut copy = PrivateCopy::new("opencomb.md")?;
    copy.append(text)?;
    copy.edit(foreground, mission::LARGEST)
}

pub fn needs_root_there(host: &SshHost, args: &[String]) -> String {
    let line = shlex::try_join(args.iter().map(String::as_str)).unwrap_or_default();
    t!(
        "That needs root on {host}. After `ssh {host}`, run: sudo opencomb {line}",
        "Il faut être root sur {host}. Après `ssh {host}`, lancez : sudo opencomb {line}"
    )
}

/// Runs `opencomb ARGS` through sudo, and leaves its output on the terminal to be read.
pub fn as_root(args: &[String], foreground: &dyn Foreground) {
    let run = || {
        let program = if nix::unistd::geteuid().is_root() { "env" } else { "sudo" }.into();
        let own = ["--".into(), std::env::current_exe()?.into()];
        let args = own.into_iter().chain(args.iter().map(OsString::from)).collect();
        foreground.run(&Invocation { program, args, folder: None })
    };
    let problem = run().err().map(|error| translate(&format!("{error:#}\n"))).unwrap_or_default();
    let _ = io::stderr().write_all(
        t!(
            "{problem}\nPress Enter to go back to the console. ",
            "{problem}\nEntrée pour revenir à la console. "
        )
        .as_bytes(),
    );
    let _ = io::stdin().read_line(&mut String::new());
}
