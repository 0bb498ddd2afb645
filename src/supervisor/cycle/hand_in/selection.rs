//! Chooses which files an export holds when they do not all fit: source first, and small folders before large ones.
//! It reads no file, and the same files always give the same choice.

use std::collections::HashMap;

use crate::model::patch::has_source_ending;
use crate::model::records::Omission;

/// For each mission.
const MOST_BYTES: u64 = 256 << 20;
const MOST_OTHER_FILES: usize = 1000;
const LARGEST_SOURCE: u64 = 1 << 20;

/// Whether each of `files`, given with its size, is taken, or else why not.
pub fn select(files: &[(&str, u64)], most_source_files: usize) -> Vec<Option<Omission>> {
    let mut crowds: HashMap<(&str, &str), usize> = HashMap::new();
    for group in files.iter().flat_map(|(path, _)| groups(path)) {
        *crowds.entry(group).or_default() += 1;
    }
    let is_source = |(path, bytes): (&str, u64)| bytes <= LARGEST_SOURCE && has_source_ending(path);
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_cached_key(|index| {
        let (path, bytes) = files[*index];
        let crowd: Vec<_> = groups(path).map(|group| crowds[&group]).collect();
        (!is_source(files[*index]), bytes > LARGEST_SOURCE, crowd, bytes, path)
    });

    let mut verdicts = vec![None; files.len()];
    let mut bytes_left = MOST_BYTES;
    let mut sources_left = most_source_files;
    let mut others_left = MOST_OTHER_FILES;
    let mut large_left = MOST_OTHER_FILES;
    for index in order {
        let (_, bytes) = files[index];
        let files_left = match is_source(files[index]) {
            true => &mut sources_left,
            false if bytes > LARGEST_SOURCE => &mut large_left,
            false => &mut others_left,
        };
        if *files_left == 0 {
            verdicts[index] = Some(Omission::TooMany);
        } else if bytes > bytes_left {
            verdicts[index] = Some(Omission::TooLarge);
        } else {
            *files_left -= 1;
            bytes_left -= bytes;
        }
    }
    verdicts
}

/// The groups that a file is in, widest first: each of its folders, then its own folder's files with its ending.
fn groups(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    path.match_indices('/').map(|(slash, _)| (&path[..slash], "/")).chain([(folder, ending(path))])
}

fn ending(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or("", |(_, ending)| ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(files: &[(String, u64)]) -> Vec<(&str, Omission)> {
        let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), *bytes)).collect();
        let verdicts = files.iter().zip(select(&files, 1000));
        verdicts.filter_map(|((path, _), verdict)| Some((*path, verdict?))).collect()
    }

    #[test]
    fn a_deep_file_is_taken_before_a_crowd_of_its_kind() {
        for crowd in ["deps/{}.py", "src/{}.py", "src/app/api/v1/gen/{}.py", "{}.json", "{}"] {
            let mut files: Vec<_> = (0..1500).map(|n| (crowd.replace("{}", &n.to_string()), 1)).collect();
            files.extend(
                ["src/app/api/v1/handler.py", "src/app/api/v1/schema.json"].map(|path| (path.into(), 900)),
            );
            let refused = refused(&files);
            assert_eq!(refused.len(), 501, "{crowd}");
            assert!(refused.iter().all(|(path, why)| !path.contains("v1/h")
                && !path.contains("v1/s")
                && *why == Omission::TooMany));
        }
    }

    #[test]
    fn a_large_file_never_takes_the_room_of_small_ones() {
        let files = [("a.bin", 256 << 20), ("b.bin", 300 << 20), ("c.bin", 9 << 20), ("z/main.c", 10)];
        let files = files.map(|(path, bytes)| (path.to_owned(), bytes));
        assert_eq!(refused(&files), [("a.bin", Omission::TooLarge), ("b.bin", Omission::TooLarge)]);
    }
}
