//! Makes each commit of a project's mission name its bee and its mission, and makes its message inert on a forge.
//! The same commit always gives the same one, and a commit that has been through here stays as it is.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::command::{Git, lines};
use super::forge::inert_in_commit;
use crate::model::ids::MissionId;

#[derive(Clone)]
pub struct Trailers(String);

impl Trailers {
    pub fn new(bee: &str, mission: MissionId) -> Self {
        Self(format!("OpenComb-Bee: {bee}\nOpenComb-Mission: {mission}\n"))
    }

    pub fn after(&self, message: &str) -> String {
        let message = inert_in_commit(message.strip_suffix(&self.0).unwrap_or(message));
        let message = Some(message.trim()).filter(|message| !message.is_empty()).unwrap_or("(no message)");
        let is_trailer = |line: &str| line.split_once(": ").is_some_and(|(key, _)| !key.contains(' '));
        // Git reads trailers only in the last paragraph, so ours join any that are there.
        let has_trailers = message.rsplit_once("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer));
        format!("{message}\n{}{}", if has_trailers { "" } else { "\n" }, self.0)
    }

    /// Rewrites what `commits` reach and no tag or commit in `given` does. Gives the new id of each that changed.
    pub fn add_to(&self, git: &Git, commits: &[&str], given: &[&str]) -> Result<HashMap<String, String>> {
        let revisions = commits
            .iter()
            .map(|commit| (*commit).to_owned())
            .chain(given.iter().map(|commit| format!("^{commit}")));
        let order = git.feed(
            &["rev-list", "--reverse", "--topo-order", "--stdin", "--not", "--tags"],
            &lines(revisions),
        )?;
        let order = String::from_utf8(order)?;
        let objects = git.objects("commit", order.lines(), usize::MAX)?;
        let mut renamed = HashMap::new();
        for id in order.lines() {
            let old = objects.get(id).context("Git lacks a commit that it listed")?;
            let new = self.rewritten(old, &renamed);
            if new != *old {
                let written = git.feed(&["hash-object", "-t", "commit", "-w", "--stdin"], &new)?;
                renamed.insert(id.to_owned(), String::from_utf8(written)?.trim().to_owned());
            }
        }
        Ok(renamed)
    }

    /// A signature would no longer hold, so only the four plain kinds of header stay.
    fn rewritten(&self, commit: &[u8], renamed: &HashMap<String, String>) -> Vec<u8> {
        let commit = String::from_utf8_lossy(commit);
        let (headers, message) = commit.split_once("\n\n").unwrap_or((&commit, ""));
        let header = |line: &str| match line.split_once(' ')? {
            ("parent", id) => Some(format!("parent {}\n", renamed.get(id).map_or(id, String::as_str))),
            ("tree" | "author" | "committer", _) => Some(format!("{line}\n")),
            _ => None,
        };
        format!("{}\n{}", headers.lines().filter_map(header).collect::<String>(), self.after(message))
            .into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_trailers_end_a_message_and_a_second_pass_changes_nothing() {
        let trailers = Trailers::new("w1", MissionId(7));
        assert_eq!(trailers.after("Add it\n"), "Add it\n\nOpenComb-Bee: w1\nOpenComb-Mission: 7\n");
        assert!(
            trailers
                .after("Add it\n\nAcked-by: Ops\n")
                .ends_with("Ops\nOpenComb-Bee: w1\nOpenComb-Mission: 7\n")
        );
        for message in
            ["", "Add it", "Add it\n\nCloses #7\n\nOpenComb-Bee: w2\nopencomb-mission: 1\n", "a: b"]
        {
            let once = trailers.after(message);
            assert_eq!(trailers.after(&once), once);
            let ours = once.lines().filter(|line| line.to_lowercase().starts_with("opencomb-"));
            assert_eq!(ours.collect::<Vec<_>>(), ["OpenComb-Bee: w1", "OpenComb-Mission: 7"]);
        }
    }
}
