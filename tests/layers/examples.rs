//! The rules on small made-up trees, so that a pass on the real one means something.
//! It never reads the real sources.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::{self, Import};
use crate::{modules, rules};

fn imports_of(files: &[(&str, &str)]) -> BTreeSet<Import> {
    let files: BTreeMap<_, _> = files.iter().copied().collect();
    imports::find(&modules::read(&|file| files.get(file).map(ToString::to_string)))
}

/// The steps on a circle in the folder `f`, whose file `b` imports `a`.
fn steps(folder_file: &str, a: &str) -> Vec<String> {
    let circles = rules::circles(&imports_of(&[
        ("main.rs", "mod f;"),
        ("f/mod.rs", &format!("mod a; mod b; {folder_file}")),
        ("f/a.rs", &format!("pub struct A; {a}")),
        ("f/b.rs", "use super::a::A; pub struct B; pub fn b() {} declare!(Declared);"),
    ]));
    circles.values().flatten().map(|step| step.split(':').next().unwrap().to_owned()).collect()
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    for (folder_file, a) in [
        ("", "use super::b::B;"),
        ("", "use super::b;"),
        ("", "use super::b::*;"),
        ("", "use self::super::b::Declared;"),
        ("", "use crate::{f::{b::{self as other}}};"),
        ("", "use crate::f; fn a() -> Vec<f::b::B> {}"),
        ("", "fn a() { use crate::f::b::B; }"),
        ("", "fn a() { super::b::B::new(); }"),
        ("", "fn a() { json!({\"b\": [crate::f::b::b()]}); }"),
        ("", "struct C { #[arg(value_parser = super::b::b)] c: u8 }"),
        ("", "mod inline { use super::super::b::B; }"),
        ("", "#[cfg(not(test))] use super::b::B;"),
        ("pub use b::B;", "use super::B;"),
        ("pub use b::Declared;", "use super::Declared;"),
        ("pub use self::b::B as Renamed;", "use crate::f::Renamed;"),
        ("pub use b::b;", "fn a() { super::b() }"),
        ("pub use b::*;", "use super::B;"),
        ("pub use b::*;", "use super::Declared;"),
        ("use b::B;", "use super::*; fn a(_: B) {}"),
    ] {
        assert_eq!(steps(folder_file, a), ["a -> b", "b -> a"], "{folder_file} {a}");
    }
}

#[test]
fn what_imports_nothing_makes_no_circle() {
    for (folder_file, a) in [
        ("pub use a::A; pub use b::B;", ""),
        ("pub use b::*; pub use a::*;", "fn a(_: super::A) {}"),
        ("pub struct Shared;", "use super::Shared;"),
        ("pub use a::A;", "pub(super) fn a() {} pub(in crate::f) fn c() {}"),
        ("pub use a::A; use anyhow::anyhow;", "use super::anyhow;"),
        ("", "use super::*; fn a(b: u8) -> u8 { b }"),
        ("", "/// [super::b::B]\nconst C: &str = \"super::b::B\";"),
        ("", "#[cfg(test)] mod tests { use crate::f::b::B; }"),
        ("", "impl A { #[cfg(all(test, unix))] fn a(_: super::b::B) {} }"),
    ] {
        assert_eq!(steps(folder_file, a), [""; 0], "{folder_file} {a}");
    }
}

#[test]
fn a_folders_own_file_is_one_of_its_parts() {
    let found = steps("pub struct Shared; fn run() { b::b() }", "use super::Shared;");
    assert_eq!(found, ["a -> mod", "b -> a", "mod -> b"]);
}

#[test]
fn two_folders_form_a_circle_even_when_no_two_files_do() {
    let circles = rules::circles(&imports_of(&[
        ("main.rs", "mod x; mod y;"),
        ("x/mod.rs", "mod high; mod low;"),
        ("x/high.rs", "use crate::y::Y;"),
        ("x/low.rs", "pub struct Low;"),
        ("y.rs", "pub struct Y(crate::x::low::Low);"),
    ]));
    assert_eq!(circles.keys().collect::<Vec<_>>(), [""]);
    assert_eq!(circles[""], ["x -> y: x/high uses crate::y::Y", "y -> x: y uses crate::x::low::Low"]);
}

#[test]
fn only_the_chat_crosses_from_one_program_to_another_and_nothing_goes_up() {
    let imports = imports_of(&[
        ("main.rs", "mod ui; mod supervisor; mod cell; mod base;"),
        ("ui/mod.rs", "mod chat; mod console;"),
        ("ui/chat.rs", "use crate::{base::Name, cell::Cell, supervisor::Core};"),
        ("ui/console.rs", "use crate::cell::Name;"),
        ("supervisor.rs", "pub struct Core(crate::base::Name);"),
        ("cell.rs", "pub struct Cell; pub use crate::base::Name;"),
        ("base.rs", "pub struct Name; use super::cell::Cell;"),
    ]);
    assert_eq!(
        rules::misdirected(&imports, &["main", "ui", "supervisor", "cell", "base"]),
        [
            "base uses super::cell::Cell",
            "ui/chat uses crate::supervisor::Core",
            "ui/console uses crate::cell::Name"
        ]
    );
}
