//! Imports run one way: down the table of `docs/architecture.md`, and in no circle inside any folder.
//! It reads the sources, and never runs the program.

#![allow(clippy::unwrap_used, clippy::panic)]

mod examples;
mod imports;
mod modules;
mod names;
mod rules;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

fn our_imports() -> BTreeSet<imports::Import> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    imports::find(&modules::read(&|file| fs::read_to_string(src.join(file)).ok()))
}

#[test]
fn folders_import_only_downwards() {
    let map = include_str!("../../docs/architecture.md");
    let order: Vec<_> = map.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let misdirected = rules::misdirected(&our_imports(), &order);
    assert!(misdirected.is_empty(), "these imports go the wrong way:\n{}", misdirected.join("\n"));
}

#[test]
fn no_folder_has_an_import_circle() {
    let circles = rules::circles(&our_imports());
    assert!(circles.is_empty(), "these folders have circles: {circles:#?}");
}
