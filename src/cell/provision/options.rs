//! What the operatrice can choose about a Cell, checked before anything on the host changes.
//! It never lets through text that would mean something to passwd, Git or a terminal.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::base::text;
use crate::cell::system::{OS, Os, ssh_keys};
use crate::host::{CommandPolicy, Provider, Record};

#[derive(clap::Args)]
pub struct AddOptions {
    #[command(flatten)]
    pub change: Change,
    /// On a Mac, run the Gateway in the employee's GUI session, for Xcode, Simulator and the Keychain
    #[arg(long)]
    pub gui: bool,
    /// Make the existing account of this name a Cell; it loses its SSH shell
    #[arg(long)]
    pub adopt: bool,
}

// What is absent stays as it is.
#[derive(clap::Args, Default, PartialEq)]
pub struct Change {
    /// The author of their commits
    #[arg(long, value_name = "NAME")]
    pub full_name: Option<String>,
    /// The address in their commits
    #[arg(long)]
    pub email: Option<String>,
    /// A file of SSH public keys, which replace any earlier ones
    #[arg(long, value_name = "FILE")]
    pub ssh_key: Option<PathBuf>,
    /// What happens when their AI wants to run a command [at first: ask]
    #[arg(long, value_name = "POLICY")]
    pub commands: Option<CommandPolicy>,
    /// Let them move files with sftp [at first: false]
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    pub sftp: Option<bool>,
    /// The PATH of their AI's commands
    #[arg(long)]
    pub path: Option<String>,
    /// Use this OpenAI-compatible endpoint and their own key; an empty URL goes back to ChatGPT
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The model at that endpoint; with several, the employee picks one, and the first is the default
    #[arg(long, value_name = "MODEL[,MODEL...]")]
    pub model: Option<String>,
}

impl Change {
    pub(super) fn applied_to(&self, record: &Record) -> Result<Record> {
        let mut record = record.clone();
        record.full_name = self.full_name.as_deref().map_or(Ok(record.full_name), full_name)?;
        record.email = self.email.as_deref().map_or(Ok(record.email), email)?;
        record.path = self.path.as_deref().map_or(Ok(record.path), search_path)?;
        record.commands = self.commands.unwrap_or(record.commands);
        record.sftp = self.sftp.unwrap_or(record.sftp);
        record.provider = self.provider(record.provider)?;
        Ok(record)
    }

    pub(super) fn keys(&self) -> Result<Option<Vec<String>>> {
        self.ssh_key.as_deref().map(ssh_keys::read).transpose()
    }

    fn provider(&self, old: Option<Provider>) -> Result<Option<Provider>> {
        let (old_url, old_model) = old.map(|old| (old.base_url, old.model)).unzip();
        let Some(base_url) = self.base_url.clone().or(old_url).filter(|url| !url.is_empty()) else {
            ensure!(self.model.is_none(), "--model needs --base-url");
            return Ok(None);
        };
        let model = self.model.clone().or(old_model).context("--base-url needs --model")?;
        let url = base_url
            .parse::<hyper::Uri>()
            .ok()
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let address = url.as_ref().and_then(|url| url.authority());
        let address = address.context("--base-url must look like https://models.example/v1")?;
        ensure!(
            !address.as_str().contains('@'),
            "--base-url is readable by all; give the key to `cell login`"
        );
        ensure!(address.host() != "localhost", "OpenClaw refuses `localhost` in --base-url; write 127.0.0.1");
        // OpenClaw would read `${NAME}` as a variable of its environment.
        let is_plain =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'$');
        ensure!(
            is_plain(&model) && is_plain(&base_url),
            "--base-url and --model take ASCII with no space and no `$`"
        );
        let provider = Provider { base_url, model };
        let mut named = HashSet::new();
        ensure!(
            provider.models().all(|model| !model.is_empty() && named.insert(model)),
            "--model takes different names with commas between them, such as large,small"
        );
        Ok(Some(provider))
    }
}

pub(super) fn default_path() -> String {
    let homebrew = if OS == Os::MacOs { "/opt/homebrew/bin:" } else { "" };
    format!("{homebrew}/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin")
}

fn full_name(name: &str) -> Result<String> {
    let name = name.trim();
    ensure!(
        name.starts_with(|first: char| first != '-')
            && name.contains(char::is_alphanumeric)
            && name.len() <= 200,
        "--full-name needs a name of at most 200 bytes that does not start with `-`"
    );
    ensure!(is_text(name, ":<>"), "--full-name cannot hold `:`, `<`, `>` or a control character");
    Ok(name.to_owned())
}

fn email(address: &str) -> Result<String> {
    let address = address.trim();
    let has_parts = address.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    ensure!(
        has_parts && address.len() <= 254 && is_text(address, " <>"),
        "--email must look like name@example.com"
    );
    Ok(address.to_owned())
}

fn search_path(path: &str) -> Result<String> {
    ensure!(
        path.split(':').all(|folder| folder.starts_with('/')) && is_text(path, "") && path.len() <= 4096,
        "--path takes full paths joined by `:`, such as /usr/local/bin:/usr/bin:/bin"
    );
    Ok(path.to_owned())
}

fn is_text(value: &str, forbidden: &str) -> bool {
    !value.contains(|each: char| each.is_control() || text::is_hidden(each) || forbidden.contains(each))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_means_something_elsewhere_is_refused() {
        for bad in ["", "  ", "a:0:0", "a\n[core]", "a <b@c>", "-x", "a\u{1b}[2J", "a\u{202e}b"] {
            assert!(full_name(bad).is_err(), "{bad:?}");
        }
        for bad in ["", "a", "@b", "a@", "a b@c", "a@b>\n"] {
            assert!(email(bad).is_err(), "{bad:?}");
        }
        for bad in ["", "bin", "/bin:", "/bin::/sbin", "/bin:."] {
            assert!(search_path(bad).is_err(), "{bad:?}");
        }
        assert_eq!(full_name(" Équipe d'été, \"iOS\" $(x) ").unwrap(), "Équipe d'été, \"iOS\" $(x)");
    }

    #[test]
    fn an_endpoint_is_set_changed_and_cleared() {
        let apply = |url: Option<&str>, model: Option<&str>, old| {
            Change { base_url: url.map(Into::into), model: model.map(Into::into), ..Change::default() }
                .provider(old)
        };
        let first = apply(Some("https://models.example/v1"), Some("m1"), None).unwrap();
        assert_eq!(apply(None, Some("m2"), first.clone()).unwrap().unwrap().model, "m2");
        let several = apply(None, Some("m2,org/m3"), first.clone()).unwrap().unwrap();
        assert_eq!(Vec::from_iter(several.models()), ["m2", "org/m3"]);
        for bad in ["m1,", ",m1", "m1,m1", "m1, m2"] {
            assert!(apply(None, Some(bad), first.clone()).is_err(), "{bad}");
        }
        assert_eq!(apply(Some(""), None, first).unwrap(), None);
        for bad in
            ["models.example", "ftp://a/", "https://me:key@a/", "http://localhost:1/", "https://a/${HOME}"]
        {
            assert!(apply(Some(bad), Some("m1"), None).is_err(), "{bad}");
        }
    }
}
