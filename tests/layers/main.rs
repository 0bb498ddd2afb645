//! Imports run one way: a module uses only those that `docs/architecture.md` lists after it.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

const PROGRAMS: [&str; 3] = ["ui", "supervisor", "cell"];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().filter(|kind| *kind == "rs").map(|_| path.to_owned()).into_iter().collect()
        }
    }
}

/// The first name after each `crate::`, and each name in a `crate::{…}`.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    source.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').map(str::trim).collect(),
        None => vec![rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()],
    })
}

#[test]
fn imports_run_one_way() {
    let map = include_str!("../docs/architecture.md");
    let order: Vec<_> = map.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let rank = |module: &str| order.iter().position(|listed| *listed == module);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&root) {
        let top = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let module = top.trim_end_matches(".rs");
        assert!(rank(module).is_some(), "docs/architecture.md lacks `{module}`");
        for used in imports(&fs::read_to_string(&file).unwrap()).filter(|used| *used != module) {
            let upwards = rank(used).is_some_and(|at| Some(at) < rank(module)) && used != "main";
            let across = PROGRAMS.contains(&module)
                && PROGRAMS.contains(&used)
                && !file.starts_with(root.join("ui/chat"));
            assert!(!upwards && !across, "{} imports `{used}`", file.display());
        }
    }
}
