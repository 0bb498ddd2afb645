//! The two rules: folders import only downwards, and the parts of a folder form no circle.
//! It never reads a file.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::Import;
use crate::modules::Path;

const PROGRAMS: [&str; 3] = ["ui", "supervisor", "cell"];

/// The imports that go up `order`, or from one program to another.
pub fn misdirected(imports: &BTreeSet<Import>, order: &[&str]) -> Vec<String> {
    let rank = |folder: &str| {
        let listed = order.iter().position(|listed| *listed == folder);
        listed.unwrap_or_else(|| panic!("docs/architecture.md lacks `{folder}`"))
    };
    let is_misdirected = |import: &&Import| {
        let [from, to] = [&import.from, &import.to].map(|file| file.first().map_or("main", String::as_str));
        let is_across = from != to && PROGRAMS.contains(&from) && PROGRAMS.contains(&to);
        let is_chat = from == "ui" && import.from.get(1).is_some_and(|part| part == "chat");
        rank(to) < rank(from) || is_across && !(is_chat && to == "cell")
    };
    imports.iter().filter(is_misdirected).map(describe).collect()
}

/// For each folder with a circle, one import for each step that is on a circle.
pub fn circles(imports: &BTreeSet<Import>) -> BTreeMap<String, Vec<String>> {
    let mut folders = BTreeMap::<&[String], Steps>::new();
    for import in imports {
        let depth = import.from.iter().zip(&import.to).take_while(|(from, to)| from == to).count();
        let step = (part(&import.from, depth), part(&import.to, depth));
        folders.entry(&import.from[..depth]).or_default().entry(step).or_insert(import);
    }
    let mut circles = BTreeMap::<String, Vec<String>>::new();
    for (folder, steps) in &folders {
        for (&(from, to), import) in steps {
            if leads(steps, to, from) {
                circles
                    .entry(folder.join("/"))
                    .or_default()
                    .push(format!("{from} -> {to}: {}", describe(import)));
            }
        }
    }
    circles
}

/// Which part of a folder imports which, with an example.
type Steps<'a> = BTreeMap<(&'a str, &'a str), &'a Import>;

/// The child that holds `file` in the folder at `depth`. The folder's own file is one of its parts.
fn part(file: &Path, depth: usize) -> &str {
    file.get(depth).map_or("mod", String::as_str)
}

fn leads(steps: &Steps, start: &str, goal: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(part) = pending.pop() {
        if seen.insert(part) {
            pending.extend(steps.keys().filter(|(from, _)| *from == part).map(|(_, to)| *to));
        }
    }
    seen.contains(goal)
}

fn describe(import: &Import) -> String {
    format!("{} uses {}", import.from.join("/"), import.written)
}
