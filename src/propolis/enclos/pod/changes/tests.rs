//! Changes that go there and back, and those that a hostile pod could send.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::process::Command;

use super::format::{Hashed, Head};
use super::{Listing, list, receive, send};

fn shell(folder: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn carry(from: &Path, since: &Listing, to: &Path) {
    let mut bytes = Vec::new();
    send(from, since, &mut bytes).unwrap();
    receive(&bytes[..], to.parent().unwrap(), u64::MAX).unwrap().apply(to).unwrap();
}

#[test]
fn only_what_changed_comes_back_and_what_changed_here_meanwhile_stays() {
    let scratch = tempfile::tempdir().unwrap();
    let [here, there] = ["here", "there"].map(|name| scratch.path().join(name));
    shell(
        scratch.path(),
        "mkdir -p here/old here/swap there; cd here; echo 1 | tee same edit old/a swap/b > é",
    );
    carry(&here, &Listing::default(), &there);
    let (staged, same) = (list(&there).unwrap(), here.join("same").metadata().unwrap());
    assert_eq!(there.join("same").metadata().unwrap().modified().unwrap(), same.modified().unwrap());

    shell(
        &there,
        "echo 2 > edit; chmod +x é; rm -r old swap; ln -s /etc swap; mkdir -p new/empty; mkfifo pipe",
    );
    shell(&here, "echo hers > old/hers");
    carry(&there, &staged, &here);
    let found = shell(&here, "find . | LC_ALL=C sort | xargs; cat edit; readlink swap; test -x é");
    assert_eq!(found, ". ./edit ./new ./new/empty ./old ./old/hers ./same ./swap ./é\n2\n/etc\n");
    assert_eq!(here.join("same").metadata().unwrap().ino(), same.ino());
}

/// Each entry is a path, with a link's target or else a file's content.
fn forged(entries: &[(&str, Option<&str>)], count: u64) -> Vec<u8> {
    let mut out = Hashed::new(Vec::new());
    for (path, target) in entries {
        let file = Head::File { mode: 0o4755, bytes: 4, written: (i64::MAX, u32::MAX) };
        out.write_head(if target.is_some() { &Head::Link } else { &file }).unwrap();
        out.write_path(path.as_ref()).unwrap();
        match target {
            Some(target) => out.write_path(target.as_ref()).unwrap(),
            None => out.write_all(b"evil").unwrap(),
        }
    }
    out.write_head(&Head::End { count }).unwrap();
    [&out.stream[..], &out.digest()].concat()
}

#[test]
fn a_hostile_or_broken_stream_is_refused_and_leaves_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let refusal = |bytes: &[u8], most| {
        let error = receive(bytes, scratch.path(), most).err().expect("it was accepted");
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
        error.to_string()
    };
    for path in ["../out", "/out", "a/../../out", "", "."] {
        assert!(refusal(&forged(&[(path, None)], 1), 100).contains("leaves its folder"), "{path}");
    }
    for second in ["link/file", "link", "earlier"] {
        assert!(refusal(&forged(&[("link", Some("/tmp")), (second, None)], 2), 100).contains("under a link"));
    }
    let good = forged(&[("a", None), ("b", None)], 2);
    assert!(refusal(&good, 7).contains("take over"));
    assert!(refusal(&forged(&[("a", None)], 2), 100).contains("count or hash"));
    let altered = good.iter().map(|byte| if *byte == b'v' { b'w' } else { *byte });
    assert!(refusal(&Vec::from_iter(altered), 100).contains("count or hash"));
    (0..good.len()).for_each(|length| drop(refusal(&good[..length], 100)));
}

#[test]
fn a_link_that_is_already_there_is_not_followed_and_no_special_mode_comes_in() {
    let scratch = tempfile::tempdir().unwrap();
    let [folder, outside] = ["folder", "outside"].map(|name| scratch.path().join(name));
    shell(scratch.path(), "mkdir folder outside; echo safe > outside/file");
    symlink(&outside, folder.join("link")).unwrap();
    symlink(outside.join("file"), folder.join("other")).unwrap();
    let bytes = forged(&[("link/file", None), ("other", None)], 2);
    receive(&bytes[..], scratch.path(), 100).unwrap().apply(&folder).unwrap();
    assert_eq!(shell(scratch.path(), "cat outside/file folder/link/file folder/other"), "safe\nevilevil");
    assert_eq!(folder.join("other").metadata().unwrap().mode() & 0o7777, 0o755);
}

#[test]
fn a_path_that_cannot_be_written_is_named_and_costs_no_other() {
    let scratch = tempfile::tempdir().unwrap();
    let bytes = forged(&[(&"a".repeat(300), None), ("b", None)], 2);
    let missing = receive(&bytes[..], scratch.path(), 100).unwrap().apply(scratch.path()).unwrap();
    assert!(missing.unwrap().starts_with("aaa") && scratch.path().join("b").exists());
}
