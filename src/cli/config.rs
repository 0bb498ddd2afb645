//! `opencomb config`

use std::path::{self, Path};

use anyhow::{Result, ensure};

use super::output::{Format, note};
use super::target::Target;
use crate::host;
use crate::protocol::{OwnerCommand, Reload};
use crate::ruche::{Config, Ruche};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Change one setting, such as `proxy.port 0`; `openclaw.node` and `openclaw.entry` are the host's, and need root
    Set {
        key: String,
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Print every setting of the ruche
    Show(Format),
    /// Have the supervisor read opencomb.toml again, after an edit by hand
    Reload,
}

pub fn run(command: Command, target: &Target) -> Result<()> {
    match command {
        Command::Set { key, value } if key.starts_with("openclaw.") => {
            target.require_here()?;
            target.require_writable()?;
            host::set_setting(&key, &value)?;
            note("Next: sudo opencomb setup");
            Ok(())
        }
        Command::Set { key, value } => {
            target.require_writable()?;
            target.forward(|| OwnerCommand::ConfigSet { key: key.clone(), value: value.clone() })?;
            if let ("horizon.phares", Ok(budget)) = (&*key, value.parse()) {
                Ruche::open_read_only(target.layout()?)?.phares().check_fit(budget)?;
            }
            let value = match &*key {
                "kubernetes.kubeconfig" if !value.is_empty() => {
                    let file = Path::new(&value);
                    ensure!(file.is_file(), "cannot find the kubeconfig {value}; check its path");
                    path::absolute(file)?.display().to_string()
                }
                _ => value,
            };
            Config::set(&target.layout()?, &key, &value)?;
            if let Some(client) = target.try_connect()? {
                client.call(Reload)?;
                if key == "proxy.port" {
                    note("The new port applies when the supervisor next starts.");
                }
            }
            Ok(())
        }
        Command::Show(format) => {
            target.forward(|| OwnerCommand::ConfigShow { json: format.json })?;
            let config = Config::load(&target.layout()?)?;
            let values = config.values()?;
            format.record(
                &config,
                &values.iter().map(|(key, value)| (key.as_str(), value.to_string())).collect::<Vec<_>>(),
            )
        }
        Command::Reload => target.connect()?.call(Reload),
    }
}
