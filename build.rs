//! Has the linker of a release on Linux lay the code out by subject, and pack its relocations.
//!
//! The kernel maps a program 64 KiB at a time, so code that never runs takes memory if it lies among code that does.
//! This only moves functions: a name that matches nothing, or a linker that takes no script, costs some memory.

#![allow(clippy::disallowed_methods, reason = "the list is of waits that tests/ must not use")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Code that is used together, or not at all. A function goes with the first group that has a part of its name, which
/// for generic code includes the type that it is for.
const GROUPS: &[&[&str]] = &[
    &["unlikely", "fmt::Debug", "gimli", "addr2line", "rustc_demangle"],
    &["fts3", "fts5", "rtree", "miniz_oxide"],
    &["rmcp", "schemars"],
    &["simple_dns", "proxy::transparent", "enclos::transparent"],
    &[
        "rcgen",
        "yasna",
        "ZN3pem",
        "ZN4sha1",
        "proxy::secret",
        "proxy::grants",
        "enclos::trust",
        "egress::secrets",
    ],
    &["rustls", "webpki", "ring_core", "ZN4ring", "untrusted", "data_encoding", "tungstenite"],
    &["hyper", "ZN4http", "http_body_util", "ZN5bytes"],
    &["proxy::dialect", "proxy::egress", "proxy::fetch", "proxy::model", "proxy::service"],
    &[
        "proxy::answer",
        "proxy::meter",
        "proxy::usage",
        "proxy::tunnel",
        "proxy::dial",
        "proxy::reply",
        "proxy::tool",
    ],
    &["proxy::upstream", "proxy::provider", "proxy::trace", "proxy::admission", "opencomb::base::json"],
    &[
        "vitals::likeness",
        "vitals::words",
        "vitals::shell",
        "vitals::census",
        "vitals::vertige",
        "call_gate::placements",
    ],
    &[
        "brain::list::acp",
        "brain::list::claude",
        "brain::list::codex",
        "brain::list::gemini",
        "brain::cli_home",
    ],
    &[
        "cycle::compaction",
        "cycle::summariser",
        "cycle::self_reported_usage",
        "cycle::tools",
        "cycle::door_events",
    ],
    &[
        "cycle::repository",
        "cycle::readying",
        "supervisor::clones",
        "supervisor::projects",
        "project_command",
    ],
    &[
        "supervisor::swarmlets",
        "requests::swarmlets",
        "requests::workflows",
        "requests::keys",
        "requests::teinte",
    ],
    &["requests::memory", "requests::enclos", "requests::egress", "requests::cells", "requests::uploads"],
    &["enclos::podman", "enclos::seatbelt", "enclos::toolchain", "enclos::entry", "conformance::probe"],
    &["console::pages", "console::form", "console::commands"],
    &["model::plan", "requests::plans", "goal_tree", "step_merge", "step_outcome", "team_input", "plan_tool"],
    &["cli::delegate", "cli::plan", "cli::mcp", "forge::issues"],
    &["upstream_proxy", "proxy::route", "ipnet", "pasted_key"],
    &["yaml_rust2", "pulldown_cmark", "tui_markdown", "ratatui_textarea", "nucleo_matcher", "toml_edit"],
    &["clap_complete", "clap_mangen", "help_template", "plist", "croner", "sysinfo"],
    &["ruche::backup", "ruche::audit", "ZN3tar", "flate2"],
    &[
        "opencomb::git",
        "mission_transfer",
        "requests::projects",
        "requests::delivery",
        "opencomb::model::project",
    ],
    &["delivery::task", "delivery::check", "delivery::merge", "delivery::cleaning", "delivery::pull_request"],
    &[
        "cli::backup",
        "cli::cell",
        "cli::demo",
        "cli::project",
        "cli::tool",
        "mission::decisions",
        "FromArgMatches",
    ],
    &["sort::stable::merge", "sort::unstable", "object_reallocate_boxed", "OptionVisitor", "mpmc::array"],
    &["opencomb::cell", "opencomb::workflow", "opencomb::ui::chat"],
    &["opencomb::cli", "clap_builder"],
    &["opencomb::ui", "ratatui", "crossterm", "kasuari"],
    &["opencomb::supervisor"],
    &["opencomb::propolis", "opencomb::brain"],
    &["opencomb::ruche", "sqlite"],
    &["tokio"],
    &["toml"],
    &["serde"],
];

/// Each start reads the whole table of relocations, which is a megabyte unpacked. It takes glibc 2.36.
const PACKED_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let path = folder.join("groups.ld");
    fs::write(&path, script())?;
    for argument in [&format!("-T{}", path.display()), PACKED_RELOCATIONS] {
        if works_with(argument, &folder)? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

fn script() -> String {
    let rule = |group: &&[&str]| {
        let names = group.iter().flat_map(|path| spellings(path));
        format!("*({})\n", names.map(|name| format!(".text.*{name}* ")).collect::<String>())
    };
    let rules: String = GROUPS.iter().map(rule).collect();
    format!("SECTIONS {{ .text.grouped : {{\n{rules}}} }} INSERT AFTER .text;\n")
}

/// A symbol spells its own path as `a1b`, and that of a type as `a..b`.
fn spellings(path: &str) -> Vec<String> {
    let Some((first, rest)) = path.split_once("::") else { return vec![path.to_owned()] };
    let counted: String = rest.split("::").map(|part| format!("{}{part}", part.len())).collect();
    vec![format!("{first}{counted}"), path.replace("::", "..")]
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
