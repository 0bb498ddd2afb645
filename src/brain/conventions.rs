//! Where each agent looks in a repository for instructions and skills.
//! A repository that has none of an agent's own gives it another agent's.

use super::interface::{Brain, RepositoryFiles};
use super::list::BRAINS;
use crate::git::instructions::Conventions;

pub fn conventions(brain: &dyn Brain) -> Conventions {
    let own = brain.repository_files();
    let others = BRAINS.iter().map(|other| other.repository_files());
    let all: Vec<_> = [own, RepositoryFiles::SHARED].into_iter().chain(others).collect();
    Conventions {
        files: distinct(all.iter().flat_map(|files| files.instructions.iter().copied())),
        rules: own.rules.map(str::to_owned),
        skills: distinct(all.iter().map(|files| files.skills)),
    }
}

fn distinct<'a>(groups: impl Iterator<Item = &'a [&'a str]>) -> Vec<Vec<String>> {
    let mut kept: Vec<Vec<String>> = Vec::new();
    for group in groups {
        if !kept.iter().any(|earlier| earlier == group) {
            kept.push(group.iter().map(|name| name.to_string()).collect());
        }
    }
    kept
}
