//! Tells the folders that tools generate (environments, caches, Git's own) from a bee's work.
//! When in doubt it says that a folder is work: a name that source code could have is never enough.

use super::records::Omission;

const ENVIRONMENTS: [&str; 9] = [
    ".direnv",
    ".eggs",
    ".nox",
    ".pixi",
    ".tox",
    ".venv",
    "bower_components",
    "node_modules",
    "site-packages",
];
const CACHES: [&str; 20] = [
    ".cache",
    ".dart_tool",
    ".gradle",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".next",
    ".npm",
    ".nuxt",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".sass-cache",
    ".stack-work",
    ".svelte-kit",
    ".terraform",
    ".turbo",
    ".zig-cache",
    "__pycache__",
];
/// All that Python's tools put at the top of a virtual environment, but for hidden files.
const IN_A_VENV: [&str; 11] = [
    "CACHEDIR.TAG",
    "Include",
    "Lib",
    "Scripts",
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "pyvenv.cfg",
    "share",
];

/// `entries` are the names in the folder called `name`.
pub fn generated_folder(name: &[u8], entries: &[&[u8]]) -> Option<Omission> {
    let among = |names: &[&str], name: &[u8]| names.iter().any(|known| known.as_bytes() == name);
    let holds = |marker: &str| entries.contains(&marker.as_bytes());
    // `python -m venv .` in a source folder leaves it a source folder; its `site-packages` is still left out.
    let is_venv = holds("pyvenv.cfg")
        && (name.to_ascii_lowercase().windows(3).any(|part| part == b"env")
            || entries.iter().all(|entry| entry.starts_with(b".") || among(&IN_A_VENV, entry)));
    if among(&ENVIRONMENTS, name) || is_venv || holds("conda-meta") {
        Some(Omission::Environment)
    } else if among(&CACHES, name)
        || holds("CACHEDIR.TAG")
        || (name == b"target" && (holds(".rustc_info.json") || holds("maven-status")))
    {
        Some(Omission::Cache)
    } else {
        ["HEAD", "objects", "refs"].into_iter().all(holds).then_some(Omission::GitFolder)
    }
}

#[cfg(test)]
mod tests {
    use super::Omission::*;
    use super::*;

    #[test]
    fn a_folder_is_known_by_a_marker_or_by_a_name_that_no_source_has() {
        for (name, entries, expected) in [
            ("node_modules", "left-pad", Some(Environment)),
            ("tools", "pyvenv.cfg bin lib .gitignore", Some(Environment)),
            ("my-env", "pyvenv.cfg bin man", Some(Environment)),
            ("py", "conda-meta bin", Some(Environment)),
            ("out", "CACHEDIR.TAG debug", Some(Cache)),
            ("target", ".rustc_info.json debug", Some(Cache)),
            ("backup.git", "HEAD config objects refs", Some(GitFolder)),
            ("venv", "__init__.py scripts", None),
            ("target", "mod.rs x86.rs", None),
            ("cache", "lru.go", None),
            ("app", "pyvenv.cfg bin lib main.py", None),
        ] {
            let entries: Vec<_> = entries.split(' ').map(str::as_bytes).collect();
            assert_eq!(generated_folder(name.as_bytes(), &entries), expected, "{name}");
        }
    }
}
