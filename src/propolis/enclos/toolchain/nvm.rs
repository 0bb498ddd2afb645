//! Finds the Node that nvm gives a new shell.
//! It reads nvm's aliases, and never runs nvm.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Aliases may form a circle.
const MOST_ALIASES: usize = 8;

/// The folder of the `default` alias, or of the newest version if there is no such alias.
pub fn default_version(nvm: &Path) -> Option<PathBuf> {
    let mut wanted = "default".to_owned();
    for _ in 0..MOST_ALIASES {
        let is_alias = Path::new(&wanted).components().all(|step| matches!(step, Component::Normal(_)));
        match is_alias.then(|| fs::read_to_string(nvm.join("alias").join(&wanted))) {
            Some(Ok(text)) => text.trim().clone_into(&mut wanted),
            _ => break,
        }
    }
    let start =
        if ["default", "node", "stable"].contains(&&*wanted) { Vec::new() } else { numbers(&wanted)? };
    let installed = fs::read_dir(nvm.join("versions/node")).ok()?.flatten();
    let versions = installed.filter_map(|entry| Some((numbers(entry.file_name().to_str()?)?, entry.path())));
    versions.filter(|(version, _)| version.starts_with(&start)).max().map(|(_, folder)| folder)
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version.trim_start_matches('v').split('.').map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_found_through_aliases_and_partial_versions() {
        let nvm = tempfile::tempdir().unwrap();
        let at = |name: &str| nvm.path().join(name);
        for folder in ["v8.17.0", "v20.9.0", "v20.11.1", "v22.1.0"] {
            fs::create_dir_all(at("versions/node").join(folder)).unwrap();
        }
        fs::create_dir_all(at("alias/lts")).unwrap();
        for (alias, text) in [("lts/*", "lts/iron\n"), ("lts/iron", "v20.9.0\n")] {
            fs::write(at("alias").join(alias), text).unwrap();
        }
        let found = || default_version(nvm.path()).map(|path| path.file_name().unwrap().to_owned());
        assert_eq!(found().unwrap(), "v22.1.0");
        for (default, version) in [
            ("20\r\n", Some("v20.11.1")),
            ("v8.17.0", Some("v8.17.0")),
            ("lts/*", Some("v20.9.0")),
            ("node", Some("v22.1.0")),
            ("2", None),
            ("system", None),
            ("", None),
        ] {
            fs::write(at("alias/default"), default).unwrap();
            assert_eq!(found(), version.map(Into::into), "{default}");
        }
    }
}
