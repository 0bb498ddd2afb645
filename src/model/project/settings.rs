//! Checks a project's settings as they are made or changed.

use anyhow::{Context, Result, ensure};

use super::address::Address;
use crate::base::text;
use crate::model::records::{ProjectChanges, ProjectSettings};

const LONGEST_COMMAND: usize = 4000;
const LONGEST_REF: usize = 200;
const MOST_MINUTES: u32 = 24 * 60;
const MOST_LISTED: usize = 100;

/// An empty branch stands for the repository's default, which only a look at it can name.
pub fn changed(old: &ProjectSettings, changes: &ProjectChanges) -> Result<ProjectSettings> {
    let text = |new: &Option<String>, old: &Option<String>| match new {
        Some(new) => Some(text::normalise(new).trim().to_owned()).filter(|new| !new.is_empty()),
        None => old.clone(),
    };
    let plain = |address: &String| address.trim().parse::<Address>().map(|address| address.to_string());
    let listed = changes.fetch_from.as_ref().unwrap_or(&old.fetch_from);
    ensure!(listed.len() <= MOST_LISTED, "a project lists at most {MOST_LISTED} other addresses; list fewer");
    let settings = ProjectSettings {
        address: plain(changes.address.as_ref().unwrap_or(&old.address))?,
        branch: changes.branch.as_ref().unwrap_or(&old.branch).trim().to_owned(),
        setup: text(&changes.setup, &old.setup),
        check: text(&changes.check, &old.check),
        minutes: changes.minutes.unwrap_or(old.minutes),
        key: text(&changes.key, &old.key),
        forge: changes.forge.or(old.forge),
        forge_api: text(&changes.forge_api, &old.forge_api),
        fetch_from: listed.iter().filter(|address| !address.is_empty()).map(plain).collect::<Result<_>>()?,
        open_to: changes.open_to.clone().unwrap_or_else(|| old.open_to.clone()),
        public: changes.public.unwrap_or(old.public),
    };
    if !settings.branch.is_empty() {
        check_ref(&settings.branch).context("--branch is wrong")?;
    }
    for command in settings.setup.iter().chain(&settings.check) {
        ensure!(
            command.len() <= LONGEST_COMMAND,
            "a command is over {LONGEST_COMMAND} bytes; put it in a script"
        );
        let is_hidden = |letter: char| text::is_hidden(letter) && !matches!(letter, '\n' | '\t');
        ensure!(!command.contains(is_hidden), "a command holds a control character; type it again");
    }
    ensure!((1..=MOST_MINUTES).contains(&settings.minutes), "--minutes must be from 1 to {MOST_MINUTES}");
    Ok(settings)
}

/// A branch, a tag or a commit's id, which Git can read as nothing else.
pub fn check_ref(name: &str) -> Result<()> {
    let is_special =
        |letter: char| text::is_hidden(letter) || letter.is_whitespace() || "~^:?*[\\".contains(letter);
    let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    ensure!(
        name.len() <= LONGEST_REF
            && !name.starts_with(['-', '+'])
            && !name.contains(is_special)
            && !name.contains("..")
            && !name.contains("@{")
            && name.split('/').all(is_plain),
        "`{}` cannot name a branch, a tag or a commit",
        text::one_line(&text::shorten(name, 80))
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_keeps_the_rest_and_an_empty_text_clears() {
        let first = ProjectChanges {
            address: Some("/srv/app/".into()),
            check: Some("make\r\nmake test\r\n".into()),
            setup: Some("npm ci".into()),
            ..ProjectChanges::default()
        };
        let old = changed(&ProjectSettings::default(), &first).unwrap();
        assert_eq!((&*old.address, old.check.as_deref()), ("/srv/app", Some("make\nmake test")));
        let new =
            changed(&old, &ProjectChanges { setup: Some(" ".into()), ..ProjectChanges::default() }).unwrap();
        assert_eq!(new, ProjectSettings { setup: None, ..old });
    }

    #[test]
    fn a_name_is_never_an_option_or_a_refspec() {
        assert!(check_ref("release/été-1.2").is_ok());
        for bad in ["", "-x", "+main", "a:b", "a..b", "*", "main^", "a b", "a//b", "HEAD@{1}", "a\n"] {
            assert!(check_ref(bad).is_err(), "{bad}");
        }
    }
}
