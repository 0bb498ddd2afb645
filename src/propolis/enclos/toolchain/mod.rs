//! What `--tool DIR` lends: the programs of a toolchain, without the logins that its installer keeps beside them.
//! It only looks at the host, and names nothing outside the folders that the bee's settings list.

mod nvm;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};

/// Where package managers keep logins, in a toolchain's folder.
const LOGINS: [&str; 8] =
    [".condarc", ".netrc", ".npmrc", ".pypirc", "credentials.toml", "etc/gemrc", "etc/npmrc", "pip.conf"];
/// Names that are too common to withhold from any other folder.
const CARGO_LOGINS: [&str; 3] = ["config", "config.toml", "credentials"];
const NODE_PARTS: [&str; 4] = ["bin", "include", "lib", "share"];
/// Its `var` has databases, and the rest of its `etc` their settings.
const HOMEBREW_PARTS: [&str; 11] = [
    "Cellar",
    "Frameworks",
    "bin",
    "etc/ca-certificates",
    "etc/fonts",
    "etc/openssl@3/openssl.cnf",
    "include",
    "lib",
    "opt",
    "sbin",
    "share",
];

#[derive(Debug, Default, PartialEq)]
pub struct Toolchain {
    /// What is mounted, read-only.
    pub parts: Vec<PathBuf>,
    /// The folders that go on PATH.
    pub programs: Vec<PathBuf>,
    /// Defaults.
    pub variables: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    CargoHome,
    RustupHome,
    Nvm,
    /// One of nvm's versions.
    Node,
    /// pyenv, or one of its like, by its name.
    Shims(&'static str),
    Homebrew,
    Plain,
}

fn kind(folder: &Path) -> Kind {
    let has = |name: &str| folder.join(name).exists();
    let name = folder.file_name().unwrap_or_default();
    // Any prefix may have rustup among its programs. Only its installer writes `env` beside them.
    if name == ".cargo" || has(".package-cache") || (has("bin/rustup") && (has("env") || name == "cargo")) {
        Kind::CargoHome
    } else if has("toolchains") && has("settings.toml") {
        Kind::RustupHome
    } else if folder.parent().is_some_and(|parent| parent.ends_with("versions/node")) {
        Kind::Node
    } else if has("shims")
        && let Some(name) =
            ["pyenv", "rbenv", "nodenv"].into_iter().find(|name| has(&format!("libexec/{name}")))
    {
        Kind::Shims(name)
    } else if name == ".nvm" || has("nvm.sh") || has("versions/node") {
        Kind::Nvm
    } else if has("Cellar") && has("bin/brew") {
        Kind::Homebrew
    } else {
        Kind::Plain
    }
}

impl Toolchain {
    pub fn at(folder: &Path) -> Self {
        let within = |names: &[&str]| -> Vec<PathBuf> {
            names.iter().map(|name| folder.join(name)).filter(|path| path.exists()).collect()
        };
        let only = |parts| Self { parts: within(parts), programs: within(&["bin"]), variables: Vec::new() };
        let whole = |programs, variable: Option<String>| Self {
            parts: vec![folder.to_owned()],
            programs,
            variables: Vec::from_iter(variable.map(|name| (name, folder.display().to_string()))),
        };
        match kind(folder) {
            // Cargo then keeps its downloads in the bee's own `~/.cargo`.
            Kind::CargoHome => only(&["bin"]),
            Kind::RustupHome => whole(Vec::from_iter(default_rust(folder)), Some("RUSTUP_HOME".to_owned())),
            Kind::Nvm => nvm::default_version(folder).map(|node| Self::at(&node)).unwrap_or_default(),
            Kind::Node => only(&NODE_PARTS),
            Kind::Shims(name) => {
                whole(within(&["shims", "bin"]), Some(format!("{}_ROOT", name.to_uppercase())))
            }
            Kind::Homebrew => {
                // Its OpenSSL finds them through a link, which cannot be lent.
                let roots = within(&["etc/ca-certificates/cert.pem"]).pop();
                let variable = roots.map(|file| ("SSL_CERT_FILE".to_owned(), file.display().to_string()));
                Self { variables: Vec::from_iter(variable), ..only(&HOMEBREW_PARTS) }
            }
            Kind::Plain => {
                let bin = Some(folder.join("bin")).filter(|bin| bin.is_dir());
                whole(vec![bin.unwrap_or(folder.to_owned())], None)
            }
        }
    }
}

/// The files of the toolchain in `folder` that may hold a login.
pub fn logins(folder: &Path) -> Vec<PathBuf> {
    let lists = ["versions", "versions/node"].map(|name| fs::read_dir(folder.join(name)));
    let versions = lists.into_iter().flatten().flatten().flatten();
    let prefixes = versions.map(|version| version.path()).chain([folder.to_owned()]);
    // Where a link leads is shown only if it is lent.
    let is_plain = |path: &PathBuf| path.is_file() && path.canonicalize().is_ok_and(|real| real == *path);
    let of_cargo = (kind(folder) == Kind::CargoHome).then(|| CARGO_LOGINS.map(|name| folder.join(name)));
    let named = prefixes.flat_map(|prefix| LOGINS.map(|name| prefix.join(name)));
    named.chain(of_cargo.into_iter().flatten()).filter(is_plain).collect()
}

/// The folders to list for `--tool GIVEN`, in the order of PATH. `given` has its links resolved.
pub fn named_by(given: &Path) -> Vec<PathBuf> {
    let folder = root(given);
    let beside = |variable: &str, names: [&str; 2], wanted: Kind| {
        let places = names.map(|name| folder.with_file_name(name)).into_iter();
        let mut places = places.chain(env::var_os(variable).map(PathBuf::from));
        places.find(|place| kind(place) == wanted && place.exists())?.canonicalize().ok()
    };
    let has_rustup = |cargo: &PathBuf| cargo.join("bin/rustup").exists();
    let pair = match kind(&folder) {
        Kind::CargoHome if has_rustup(&folder) => {
            [Some(folder.clone()), beside("RUSTUP_HOME", [".rustup", "rustup"], Kind::RustupHome)]
        }
        Kind::RustupHome => [
            beside("CARGO_HOME", [".cargo", "cargo"], Kind::CargoHome).filter(has_rustup),
            Some(folder.clone()),
        ],
        _ => [Some(folder.clone()), None],
    };
    pair.into_iter().flatten().collect()
}

/// Refuses an installer's folder that would give the bee no program.
pub fn check(folder: &Path) -> Result<()> {
    let (shown, found) = (folder.display(), Toolchain::at(folder));
    match kind(folder) {
        Kind::Nvm => ensure!(
            !found.programs.is_empty(),
            "nvm's default Node is not installed in {shown}; run `nvm install` and `nvm alias default VERSION`, \
             or give a folder in its versions/node"
        ),
        Kind::CargoHome => {
            ensure!(
                !found.programs.is_empty(),
                "{shown} has no `bin`; give the folder that Rust is installed in"
            );
        }
        _ => {}
    }
    Ok(())
}

/// People give what `which` printed, or the folder of all versions. Neither works without the rest.
fn root(given: &Path) -> PathBuf {
    let Some(parent) = given.parent() else { return given.to_owned() };
    let is_version = parent.parent().is_some_and(|all| {
        (all.ends_with("toolchains") || all.ends_with("versions"))
            && all.parent().is_some_and(|installer| kind(installer) != Kind::Plain)
    });
    match given.file_name().and_then(|name| name.to_str()) {
        Some("bin") if is_version => parent.to_owned(),
        Some("node") if parent.ends_with("versions") => root(parent),
        Some("bin" | "shims" | "toolchains" | "versions") if kind(parent) != Kind::Plain => parent.to_owned(),
        _ => given.to_owned(),
    }
}

/// For a host whose rustup is a package, and so has no proxies in `~/.cargo/bin`.
fn default_rust(rustup: &Path) -> Option<PathBuf> {
    let settings: toml::Table = fs::read_to_string(rustup.join("settings.toml")).ok()?.parse().ok()?;
    let name = settings.get("default_toolchain")?.as_str()?;
    // The name may lack its platform.
    let installed = fs::read_dir(rustup.join("toolchains")).ok()?.flatten().map(|entry| entry.file_name());
    let is_it =
        |full: &str| full.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    let full = installed
        .filter_map(|full| full.into_string().ok())
        .filter(|full| is_it(full))
        .min_by_key(String::len)?;
    Some(rustup.join("toolchains").join(full).join("bin"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: &str = ".cargo/bin/rustup .cargo/credentials.toml .rustup/toolchains/stable-made-up/bin/rustc \
        .nvm/nvm.sh .nvm/versions/node/v20.1.0/bin/node .nvm/versions/node/v20.1.0/lib/x \
        .nvm/versions/node/v20.1.0/etc/npmrc .pyenv/shims/python .pyenv/libexec/pyenv .pyenv/versions/3.12.1/bin/python \
        .pyenv/versions/3.12.1/pip.conf .local/bin/rustup brew/Cellar/x brew/bin/brew brew/var/db brew/etc/my.cnf";

    /// What `--tool GIVEN` mounts, and its PATH, in a made-up home.
    fn lent(given: &str) -> [String; 2] {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        for file in FILES.split(' ').map(|name| home.join(name)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        fs::write(home.join(".rustup/settings.toml"), "default_toolchain = \"stable\"\n").unwrap();
        let found: Vec<_> = named_by(&home.join(given)).iter().map(|folder| Toolchain::at(folder)).collect();
        let names = |paths: Vec<&PathBuf>| {
            let names = paths.iter().map(|path| path.strip_prefix(&home).unwrap().to_str().unwrap());
            names.collect::<Vec<_>>().join(" ")
        };
        [
            names(found.iter().flat_map(|tool| &tool.parts).collect()),
            names(found.iter().flat_map(|tool| &tool.programs).collect()),
        ]
    }

    #[test]
    fn each_way_to_name_a_toolchain_lends_the_same() {
        let node = ".nvm/versions/node/v20.1.0";
        for (ways, parts, path) in [
            (
                ".cargo .cargo/bin .rustup .rustup/toolchains",
                ".cargo/bin .rustup",
                ".cargo/bin .rustup/toolchains/stable-made-up/bin",
            ),
            (
                ".rustup/toolchains/stable-made-up .rustup/toolchains/stable-made-up/bin",
                ".rustup/toolchains/stable-made-up",
                ".rustup/toolchains/stable-made-up/bin",
            ),
            (
                &format!(".nvm .nvm/versions .nvm/versions/node {node} {node}/bin"),
                &format!("{node}/bin {node}/lib"),
                &format!("{node}/bin"),
            ),
            (".pyenv .pyenv/shims .pyenv/versions", ".pyenv", ".pyenv/shims"),
            (".pyenv/versions/3.12.1/bin", ".pyenv/versions/3.12.1", ".pyenv/versions/3.12.1/bin"),
            ("brew brew/bin", "brew/Cellar brew/bin", "brew/bin"),
            // Any other `bin` stands alone: its parent may hold anything.
            (".local/bin", ".local/bin", ".local/bin"),
        ] {
            for given in ways.split(' ') {
                assert_eq!(lent(given), [parts, path], "{given}");
            }
        }
    }
}
