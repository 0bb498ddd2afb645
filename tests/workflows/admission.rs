//! What `workflow admit` takes, and what it refuses.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::skills::{REVIEW, admit, folder, put, select, states, stored};
use crate::support::{Outcome, Ruche, assert_has, wait};

#[test]
fn a_folder_as_people_save_it_is_the_same_release_as_a_clean_one() {
    let ruche = Ruche::served();
    let (clean, saved) = (ruche.path("clean"), ruche.path("saved"));
    put(&clean, "review/SKILL.md", REVIEW);
    put(&clean, "review/résumé.md", "a\nb\n");
    put(&clean, "review/copy.md", "a\nb\n");
    put(&clean, "review/empty", "");
    put(
        &saved,
        "review/SKILL.md",
        format!("\u{feff}\n\n{REVIEW}").replace("---", "--- ").replace('\n', "\r\n"),
    );
    put(&saved, "review/re\u{301}sume\u{301}.md", "a\r\nb\r\n");
    symlink("re\u{301}sume\u{301}.md", saved.join("review/copy.md")).unwrap();
    for litter in ["review/empty", ".git/HEAD", ".github/ci.yml", "review/.DS_Store", "review/._SKILL.md"] {
        put(&saved, litter, "");
    }
    ruche.run("workflow admit clean --version 1").ok();
    ruche.run("workflow admit saved --version 1").ok();
    assert_eq!(states(&ruche), "1 unused");

    // The manual's recipe gives the same hash.
    let manual = include_str!("../../docs/workflows.md");
    let recipe = manual
        .split("```sh\n")
        .find(|block| block.starts_with("find "))
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let computed = Command::new("sh").args(["-c", recipe]).current_dir(stored(&ruche, "1")).ok();
    assert_has(&computed, ruche.json("workflow list")[0]["sha256"].as_str().unwrap());
    assert_eq!(
        stored(&ruche, "1").join("review/SKILL.md").metadata().unwrap().permissions().mode() & 0o777,
        0o444
    );
    let manifest = ruche.root.join("workflows/workflow-1-r1.json");
    assert_has(&ruche.run("sceau verify").arg(manifest).ok(), "workflow 1");
}

#[test]
fn a_version_never_takes_other_content_even_once_it_is_collected() {
    let ruche = Ruche::served();
    admit(&ruche, "v1");
    folder(&ruche, "other");
    assert_has(&ruche.run("workflow admit other --version v1").refused(), "was admitted with other content");
    assert_has(&ruche.run("workflow admit other --version V1").refused(), "only by case");
    assert_has(&ruche.run("workflow admit other --version ../v2").refused(), "cannot be a version");
    ruche.run("workflow gc").ok();
    assert_eq!(fs::read_dir(ruche.root.join("workflows")).unwrap().count(), 0);
    assert_has(&ruche.run("workflow select v1").refused(), "no release `v1` is admitted");
    assert_has(&ruche.run("workflow admit other --version v1").refused(), "was admitted with other content");
    admit(&ruche, "v1");
    select(&ruche, "v1");
    assert_eq!(states(&ruche), "v1 selected");
}

#[test]
fn each_flaw_of_a_folder_is_named_and_nothing_is_stored() {
    fn file(folder: &Path, path: &str) {
        put(folder, path, "x");
    }
    type Flaw = fn(&Path);
    let flaws: [(&str, Flaw); 19] = [
        ("review/out is a link that leaves", |at| symlink("../../home", at.join("review/out")).unwrap()),
        ("review/out is a link that leads nowhere", |at| symlink("gone", at.join("review/out")).unwrap()),
        ("a folder that holds it", |at| symlink("..", at.join("review/parts/up")).unwrap()),
        ("review/pipe is a special file", |at| drop(Command::new("mkfifo").arg(at.join("review/pipe")).ok())),
        ("collide", |at| file(at, "review/PARTS/6")),
        ("collide", |at| ["review/é", "review/e\u{301}"].into_iter().for_each(|path| file(at, path))),
        ("collide", |at| ["review/straße", "review/STRASSE"].into_iter().for_each(|path| file(at, path))),
        ("hidden character", |at| file(at, "review/a\u{202e}b")),
        ("notes: it has no SKILL.md", |at| file(at, "notes/a")),
        ("triage/skill.md: letter case counts", |at| file(at, "triage/skill.md")),
        ("OpenComb's own", |at| file(at, "opencomb-release")),
        ("give that folder itself", |at| file(at, "skills/review/SKILL.md")),
        ("this folder is one skill", |at| file(at, "SKILL.md")),
        ("there is no skill here", |at| fs::remove_dir_all(at.join("review")).unwrap()),
        ("not UTF-8", |at| drop(put(at, "review/SKILL.md", b"\xff\xfe-\0"))),
        ("review/run: a script cannot start with CRLF", |at| drop(put(at, "review/run", "#!/bin/sh\r\n"))),
        ("folders deep", |at| file(at, &("review/".repeat(40) + "x"))),
        ("limited to 32 MiB", |at| File::create(at.join("review/large")).unwrap().set_len(1 << 40).unwrap()),
        ("at most 2000 files", |at| (0..2000).for_each(|number| file(at, &format!("review/{number}")))),
    ];
    let ruche = Ruche::served();
    for (number, (message, flaw)) in flaws.into_iter().enumerate() {
        let folder = folder(&ruche, &number.to_string());
        flaw(&folder);
        assert_has(&ruche.run("workflow admit --version 1").arg(folder).refused(), message);
    }
    assert_has(&ruche.run("workflow admit nowhere --version 1").refused(), "cannot admit nowhere");
    assert_eq!(states(&ruche), "");
}

#[test]
fn each_flaw_of_a_front_matter_is_named() {
    let ruche = Ruche::served();
    let fenced = |fields: &str| format!("---\n{fields}\n---\n");
    let with = |more: &str| fenced(&format!("name: review\ndescription: Reviews.\n{more}"));
    for (content, message) in [
        ("# Review".to_owned(), "review/SKILL.md: it has no front matter"),
        ("---\nname: review".to_owned(), "never ends"),
        (fenced("name: review"), "has no `description`"),
        (fenced("{name: triage, description: x}"), "write the line `name: review`"),
        (fenced("name: review\ndescription: [x]"), "is not text"),
        (fenced("name: review\ndescription: Use it: now"), "line 3 is not valid YAML"),
        (with("name: other"), "not valid YAML"),
        (with("a: &a [x, x]\nb: [*a, *a]"), "alias"),
        (with(&format!("a:\n{}x", "- ".repeat(5000))), "nests more than 16"),
        (with("") + &"x".repeat(256_000), "over 256,000 bytes"),
    ] {
        put(&ruche.path("skills"), "review/SKILL.md", content);
        assert_has(&ruche.run("workflow admit skills --version 1").refused(), message);
    }
}

#[test]
fn the_supervisor_checks_again_what_a_client_sends() {
    let ruche = Ruche::served();
    for (path, message) in [
        ("review/../../x", "cannot name"),
        ("Review/x", "collide"),
        ("review/SKILL.md/x", "twice"),
        ("notes/x", "no SKILL.md"),
    ] {
        let mut socket = wait::connect(ruche.socket());
        let attach =
            |path| json!({"op": "workflow_attach", "path": path, "data": BASE64_STANDARD.encode(REVIEW)});
        let admit = json!({"op": "workflow_admit", "version": "1"});
        for line in [json!({"protocol": 1}), attach("review/SKILL.md"), attach(path), admit] {
            writeln!(socket, "{line}").unwrap();
        }
        assert_has(&BufReader::new(socket).lines().nth(3).unwrap().unwrap(), message);
    }
    assert_eq!(states(&ruche), "");
}

#[test]
fn skills_as_people_publish_them_are_admitted_with_a_notice() {
    let ruche = Ruche::served();
    for (folder, front) in [
        ("hook-development", "name: Hook Development\r\ndescription: Hooks.".to_owned()),
        ("nameless", "description: None.".to_owned()),
        ("wordy", format!("name: wordy\ndescription: {}", "é".repeat(1068))),
    ] {
        std::fs::create_dir_all(ruche.path("published").join(folder)).unwrap();
        ruche.write(&format!("published/{folder}/SKILL.md"), format!("---\n{front}\n---\nDo it.\n"));
    }
    let admitted = ruche.run("workflow admit published --version 1").ended();
    let notices = String::from_utf8(admitted.stderr).unwrap();
    assert!(admitted.status.success(), "{notices}");
    assert_has(&notices, "hook-development/SKILL.md: its `name` is not that of its folder");
    assert_has(&notices, "wordy/SKILL.md: its `description` is over 1024 characters");
    assert_eq!(
        ruche.json("workflow list")[0]["skills"],
        serde_json::json!(["hook-development", "nameless", "wordy"])
    );

    std::fs::rename(ruche.path("published/wordy"), ruche.path("published/Wordy Skill")).unwrap();
    assert_has(&ruche.run("workflow admit published --version 2").refused(), "no capital or accent");
}
