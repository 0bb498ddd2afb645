//! Tools, mounts and variables.

use std::fs;
use std::os::unix::fs::{chown, symlink};
use std::process::Command;

use serde_json::json;

use crate::host::{Host, OPERATRICE, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(tools_mounts_and_variables_come_and_go);

fn tools_mounts_and_variables_come_and_go(wall: Wall) {
    let host = Host::new(wall);
    host.program("home/my kit/bin/greet", "#!/bin/sh\ncat \"$(dirname \"$0\")/../greeting\"");
    host.write("home/my kit/greeting", "hello\n");
    host.write("notes", "noted\n");
    fs::create_dir(host.path("out")).unwrap();
    for own in ["out", "notes", "home/my kit"] {
        chown(host.path(own), Some(OPERATRICE), None).unwrap();
    }
    host.set(
        "--tool 'home/my kit' --mount notes --mount-writable out --env 'MOOD=calm; $(id) \"=' --env GONE=1",
    )
    .ok();
    host.set("--unset GONE").ok();
    let script = format!(
        "cd {}; greet; cat notes; echo \"$MOOD$GONE\"; echo made > out/file; ls -A home; touch notes 'home/my kit/x' 2>&1 | grep -c Read-only",
        host.path("").display()
    );
    assert_eq!(host.inside(&script).ok(), "hello\nnoted\ncalm; $(id) \"=\nmy kit\n2\n");
    assert_eq!(fs::read_to_string(host.path("out/file")).unwrap(), "made\n");

    host.set("--mount /etc/hosts --mount /etc/ssl/certs").ok();
    host.inside("grep -q files.example /etc/hosts && ! touch /etc/passwd").ok();

    host.set("-- greet").ok();
    assert_has(&host.fly("scribe", "Greet."), "hello");
    host.set("--unmount 'home/my kit' --unmount notes --unmount out").ok();
    assert_eq!(
        host.inside(&format!("command -v greet; ls {} 2>/dev/null; true", host.path("").display())).ok(),
        ""
    );
}

#[test]
fn a_mount_that_overlaps_what_is_private_is_refused_under_any_name() {
    let host = Host::new(Wall::Bac);
    symlink(&host.root, host.path("link")).unwrap();
    fs::create_dir(host.path("bound")).unwrap();
    Command::new("mount").arg("--bind").arg(&host.root).arg(host.path("bound")).ok();
    let run_folder = host.socket().parent().unwrap().display().to_string();
    for path in [
        "ruche",
        "ruche/workspaces",
        ".",
        "/",
        "home",
        "home/.config/opencomb",
        "link",
        "bound/workspaces",
        &run_folder,
    ] {
        for flag in ["--mount", "--mount-writable", "--tool"] {
            assert_has(&host.set(&format!("{flag} {path}")).refused(), "overlaps");
        }
    }
    Command::new("umount").arg(host.path("bound")).ok();
    assert_has(&host.run("bee add veille --brain command --mount ruche -- true").refused(), "overlaps");
    assert_eq!(host.json("bee show scribe")["mounts"], json!([]));
}

#[test]
fn a_bad_mount_or_variable_is_refused_with_its_cause() {
    let host = Host::new(Wall::Bac);
    for folder in ["a:b", "outer/inner"] {
        fs::create_dir_all(host.path(folder)).unwrap();
    }
    host.write("file", "");
    let cases = [
        ("--mount absent", "cannot find"),
        ("--tool file", "is not a folder"),
        ("--mount a:b", "rename it"),
        ("--mount /proc/sys", "has of its own"),
        ("--mount /etc", "has of its own"),
        ("--mount-writable /usr/local", "lend it read-only"),
        ("--mount-writable /var/lib", "every bee and check"),
        ("--mount-writable outer --tool outer/inner", "one lies in the other"),
        ("--unmount file", "is not lent"),
        ("--env https_proxy=x", "OpenComb sets"),
        ("--env PATH=/x", "--tool"),
        ("--env 1X=y", "not a variable's name"),
        ("--env 'X=a\nb'", "one line"),
        ("--unset X", "no variable"),
    ];
    let before = host.json("bee show scribe");
    for (flags, cause) in cases {
        assert_has(&host.set(flags).refused(), cause);
    }
    assert_eq!(host.json("bee show scribe"), before);
}

#[test]
fn a_mount_that_has_become_a_link_stops_the_launch() {
    let host = Host::new(Wall::Bac);
    let data = host.write("data", "");
    host.set("--mount data").ok();
    fs::remove_file(&data).unwrap();
    symlink(&host.root, &data).unwrap();
    let mission = host.propose("scribe", "Read the data.");
    assert_has(&host.run(&format!("mission approve {mission}")).refused(), "has become a link");
    assert_has(&host.inside("true").refused(), "has become a link");
    host.set("--unmount data").ok();
    host.inside("true").ok();
}
