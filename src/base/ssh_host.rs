//! The name of another host, as the person's own `ssh` knows it.
//! It can never be taken for an option, nor hold anything that a shell would expand.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Error, Result, ensure};
use serde::Deserialize;

use super::text;

const LONGEST: usize = 255;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct SshHost(String);

impl SshHost {
    /// For a path that is to be opened there. An empty one passes.
    pub fn require_full(&self, path: &Path) -> Result<()> {
        ensure!(
            path.is_absolute() || path.as_os_str().is_empty(),
            "{} would be opened on {self}, not here; give its full path there",
            path.display()
        );
        Ok(())
    }
}

impl FromStr for SshHost {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.trim();
        let is_plain = |character: char| character.is_alphanumeric() || "._-@:/[]".contains(character);
        ensure!(
            (1..=LONGEST).contains(&name.len()) && !name.starts_with('-') && name.chars().all(is_plain),
            "`{}` is not a host; write it as for ssh: NAME, USER@NAME or ssh://USER@NAME:PORT",
            text::shorten(name, 60)
        );
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for SshHost {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl fmt::Display for SshHost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_an_option_or_a_command() {
        for good in ["mini-01", "night@mini.corp.example", "ssh://ops@[::1]:2222"] {
            assert_eq!(good.parse::<SshHost>().unwrap().to_string(), good);
        }
        for bad in ["", "-oProxyCommand=id", "a b", "a;id", "$(id)", "a\nb"] {
            assert!(bad.parse::<SshHost>().is_err(), "{bad}");
        }
    }
}
