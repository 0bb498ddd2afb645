//! Has the linker of a release on Linux put together the code that always runs, and pack the relocations.
//!
//! The kernel maps a program 64 KiB at a time, so code that never runs takes memory if it lies among code that does.
//! This only moves functions: a name that matches nothing, or a linker that takes no script, costs some memory.

#![allow(clippy::disallowed_methods, reason = "the list is of waits that tests/ must not use")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const HOT_CODE: &str = include_str!("hot-code.txt");

/// Each start reads the whole table of relocations, which is a megabyte unpacked. It takes glibc 2.36.
const PACKED_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let path = folder.join("hot-code.ld");
    fs::write(&path, script())?;
    for argument in [&format!("-T{}", path.display()), PACKED_RELOCATIONS] {
        if works_with(argument, &folder)? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

fn script() -> String {
    let starts = HOT_CODE.lines().filter(|line| !line.starts_with('#'));
    let rules: String = starts.map(|start| format!("*(.text.{start}*)\n")).collect();
    format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT AFTER .text;\n")
}

/// Links an empty program with the linker and the flags of this build, and runs it.
fn works_with(argument: &str, folder: &Path) -> io::Result<bool> {
    fs::write(folder.join("empty.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(folder.join("empty.rs")).arg("--out-dir").arg(folder).args(["--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let is_linked = rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success();
    Ok(is_linked && Command::new(folder.join("empty")).output().is_ok_and(|ran| ran.status.success()))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
