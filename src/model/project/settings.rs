//! Checks a project's settings as they are made or changed.

use anyhow::{Context, Result, ensure};

use super::address::Address;
use crate::base::text;
use crate::model::records::{IssueRoute, ProjectChanges, ProjectSettings};

const LONGEST_COMMAND: usize = 4000;
const LONGEST_REF: usize = 200;
const MOST_MINUTES: u32 = 24 * 60;
const LONGEST_LABEL: usize = 255;
const MOST_ROUTES: usize = 20;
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
        issues: changes.issues.as_deref().map_or_else(|| Ok(old.issues.clone()), routes)?,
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

fn routes(written: &[String]) -> Result<Vec<IssueRoute>> {
    ensure!(
        written.len() <= MOST_ROUTES,
        "a project takes issues of at most {MOST_ROUTES} labels; list fewer"
    );
    let mut routes: Vec<IssueRoute> = Vec::new();
    for route in written.iter().filter(|route| !route.trim().is_empty()) {
        let wrong = || format!("--issues `{}` is wrong", text::one_line(&text::shorten(route, 80)));
        let (label, bee) = route.rsplit_once('=').context("write it as LABEL=BEE").with_context(wrong)?;
        let label = label.trim().to_owned();
        // A forge reads a comma as the end of a label.
        let is_plain =
            (1..=LONGEST_LABEL).contains(&label.len()) && !label.contains(|c| c == ',' || text::is_hidden(c));
        ensure!(is_plain, "{}: name one label, with no comma, and repeat the flag for another", wrong());
        let is_repeated = routes.iter().any(|other| other.label.to_lowercase() == label.to_lowercase());
        ensure!(!is_repeated, "{}: that label goes to a bee already; give it once", wrong());
        routes.push(IssueRoute { label, bee: bee.trim().parse().with_context(wrong)? });
    }
    Ok(routes)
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
    fn a_route_is_one_label_and_one_bee() {
        let read = |written: &[&str]| routes(&Vec::from_iter(written.iter().map(|route| route.to_string())));
        let found = read(&["good first issue = w1", "", "kind=été=w2"]).unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(IssueRoute::to_string)),
            ["good first issue=w1", "kind=été=w2"]
        );
        for bad in [&["bee"][..], &["=w1"], &["bee="], &["a,b=w1"], &["bee=w1,w2"], &["bee=w1", "BEE=w2"]] {
            assert!(read(bad).unwrap_err().to_string().contains("--issues"), "{bad:?}");
        }
    }

    #[test]
    fn a_name_is_never_an_option_or_a_refspec() {
        assert!(check_ref("release/été-1.2").is_ok());
        for bad in ["", "-x", "+main", "a:b", "a..b", "*", "main^", "a b", "a//b", "HEAD@{1}", "a\n"] {
            assert!(check_ref(bad).is_err(), "{bad}");
        }
    }
}
