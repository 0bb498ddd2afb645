//! A brain or a wall is known to its own files and to one list, so that a new one touches nothing else.
//! It reads the program's sources, and leaves out their tests.

use std::fs;
use std::path::{Path, PathBuf};

/// The files under `src` that match, by their path there.
fn sources_where(matches: impl Fn(&str) -> bool) -> Vec<String> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    let mut pending = vec![src.clone()];
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(&src).unwrap().display().to_string();
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        } else if path.is_dir() {
            pending.extend(children(&path));
        } else if name.ends_with(".rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            found.extend(matches(&format!("{name}\n{code}")).then_some(name));
        }
    }
    found.sort();
    found
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn outside(folder: &str, mut files: Vec<String>) -> Vec<String> {
    files.retain(|file| !file.starts_with(folder));
    files
}

#[test]
fn gemini_is_named_only_in_its_folder_and_in_the_list() {
    let naming = sources_where(|text| text.to_lowercase().contains("gemini"));
    assert_eq!(outside("brain/gemini/", naming), ["brain/list.rs"]);
}

/// The other names also mean other things: a Cell's runtime is called Codex, and every program has a command.
#[test]
fn no_code_outside_a_brains_folder_tells_it_from_the_others() {
    let brains = children(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/brain"));
    let brains: Vec<_> = brains.iter().filter(|path| path.is_dir()).collect();
    assert!(brains.len() >= 4);
    for folder in brains {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let in_list = sources_where(|text| text.starts_with("brain/") && text.contains(&format!("{name}::")));
        assert_eq!(outside(&format!("brain/{name}/"), in_list), ["brain/list.rs"]);

        let by_name = sources_where(|text| {
            text.lines()
                .any(|line| line.to_lowercase().contains("brain") && line.contains(&format!("\"{name}\"")))
        });
        assert_eq!(
            outside(&format!("brain/{name}/"), by_name),
            [""; 0],
            "these compare a brain with `{name}`"
        );
    }
}

#[test]
fn a_wall_is_used_only_by_the_list() {
    for (module, wall) in [("bubblewrap", "Bubblewrap"), ("seatbelt", "Seatbelt"), ("podman", "Podman")] {
        let using = sources_where(|text| text.contains(&format!("::{wall}")));
        assert_eq!(outside(&format!("propolis/enclos/{module}"), using), ["propolis/enclos/walls.rs"]);
    }
}
