//! What the operatrice can choose about a Cell, checked before anything on the host changes.
//! It never lets through text that would mean something to passwd, Git or a terminal.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use crate::base::text;
use crate::cell::system::{OS, Os, ssh_keys};
use crate::host::{CommandPolicy, Provider, Record};
use crate::protocol::{AllowanceChange, CellTerms, optional_setting};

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
    /// ChatGPT's default model, or those at that endpoint; the employee picks one, and the first is the default
    #[arg(long, value_name = "MODEL[,MODEL...]")]
    pub model: Option<String>,
    /// The size of that model's context, at which a conversation is compacted; '' goes back to the model's own
    #[arg(long, value_name = "TOKENS")]
    pub context: Option<String>,
    /// The most memory for their Gateway and its commands together; '' lifts the cap
    #[arg(long, value_name = "MIB")]
    pub memory: Option<String>,
    /// The most cores that they keep busy, such as 1.5; '' lifts the cap
    #[arg(long, value_name = "N")]
    pub cpus: Option<String>,
    /// Start no turn once the day's have used this many tokens; '' lifts the budget
    #[arg(long, value_name = "N")]
    pub daily_tokens: Option<String>,
    /// Start no turn once the day's have cost this much, by --price; '' lifts the budget
    #[arg(long, value_name = "USD")]
    pub daily_dollars: Option<String>,
    /// Their model's dollars for a million tokens, so that `cell usage` shows a cost
    #[arg(long, value_name = "IN/OUT[/CACHED]")]
    pub price: Option<String>,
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
        record.terms = self.terms(record.terms, record.provider.is_none())?;
        Ok(record)
    }

    /// For the journal.
    pub(super) fn words(&self) -> String {
        let texts = [
            ("full name", &self.full_name),
            ("email", &self.email),
            ("path", &self.path),
            ("base URL", &self.base_url),
            ("model", &self.model),
            ("context", &self.context),
            ("memory", &self.memory),
            ("cpus", &self.cpus),
            ("daily tokens", &self.daily_tokens),
            ("daily dollars", &self.daily_dollars),
            ("price", &self.price),
        ];
        let texts =
            texts.into_iter().filter_map(|(name, value)| Some(format!("{name} {:?}", value.as_ref()?)));
        let others = [
            self.ssh_key.as_ref().map(|_| "new SSH keys".to_owned()),
            self.commands.map(|policy| format!("commands {policy:?}").to_lowercase()),
            self.sftp.map(|is_on| format!("sftp {is_on}")),
        ];
        texts.chain(others.into_iter().flatten()).collect::<Vec<_>>().join("; ")
    }

    fn terms(&self, old: CellTerms, is_chatgpt: bool) -> Result<CellTerms> {
        fn within<T: FromStr + PartialOrd>(
            range: RangeInclusive<T>,
            usage: &'static str,
        ) -> impl Fn(&str) -> Result<T> {
            move |text| text.parse().ok().filter(|number| range.contains(number)).context(usage)
        }
        let one_model = |name: &str| {
            ensure!(
                is_plain(name) && !name.contains([',', '/']),
                "with ChatGPT, --model takes one name, such as gpt-6-astra"
            );
            Ok(name.to_owned())
        };
        let [daily_tokens, daily_dollars, price] =
            [&self.daily_tokens, &self.daily_dollars, &self.price].map(Clone::clone);
        let allowance = old.allowance.changed(&AllowanceChange { daily_tokens, daily_dollars, price })?;
        ensure!(
            allowance.daily_dollars.is_none() || allowance.price.is_some(),
            "a budget in dollars needs the model's price; pass --price IN/OUT, or --daily-dollars ''"
        );
        let memory =
            within(256..=1 << 22, "--memory takes MiB, from 256 up; a Gateway alone needs about 1024");
        let cpus = within(0.1..=1024.0, "--cpus takes a number of cores from 0.1 up, such as 1.5");
        let context =
            within(16_000..=10_000_000, "--context takes a number of tokens, from 16000 to 10000000");
        Ok(CellTerms {
            memory_mib: optional_setting(old.memory_mib, &self.memory, memory)?,
            cpus: optional_setting(old.cpus, &self.cpus, cpus)?,
            chatgpt_model: if is_chatgpt {
                optional_setting(old.chatgpt_model, &self.model, one_model)?
            } else {
                None
            },
            context_tokens: optional_setting(old.context_tokens, &self.context, context)?,
            allowance,
        })
    }

    pub(super) fn keys(&self) -> Result<Option<Vec<String>>> {
        self.ssh_key.as_deref().map(ssh_keys::read).transpose()
    }

    fn provider(&self, old: Option<Provider>) -> Result<Option<Provider>> {
        let (old_url, old_model) = old.map(|old| (old.base_url, old.model)).unzip();
        let Some(base_url) = self.base_url.clone().or(old_url).filter(|url| !url.is_empty()) else {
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

/// OpenClaw would read `${NAME}` as a variable of its environment.
fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'$')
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
    fn terms_are_set_checked_and_lifted() {
        #[derive(clap::Parser)]
        struct Line {
            #[command(flatten)]
            change: Change,
        }
        let apply = |line: &str, old: &Record| {
            let Line { change } = clap::Parser::parse_from(shlex::split(&format!("set {line}")).unwrap());
            change.applied_to(old)
        };
        let plain = Record::example("support", 3000, 20_000);
        let set = apply(
            "--model m2 --context 64000 --memory 2048 --cpus 1.5 --daily-dollars 2 --price 1/2",
            &plain,
        )
        .unwrap();
        assert_eq!(
            (set.terms.chatgpt_model.as_deref(), set.terms.cpus, &set.provider),
            (Some("m2"), Some(1.5), &None)
        );
        assert_eq!(
            apply("--model= --context= --memory= --cpus= --daily-dollars= --price=", &set).unwrap(),
            plain
        );
        assert!(apply("--price=", &set).is_err());
        for bad in [
            "--memory 4",
            "--memory 2G",
            "--cpus 0",
            "--cpus NaN",
            "--context 128k",
            "--model a,b",
            "--daily-dollars 2",
        ] {
            assert!(apply(bad, &plain).is_err(), "{bad}");
        }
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
