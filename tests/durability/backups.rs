//! Backups of a live ruche, and restores as another user, at another path, with another HOME.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use nix::libc;

use crate::support::{OPENCOMB, Outcome, PATIENCE, Ruche, WAIT, assert_has};
use crate::{assert_whole, rows};

const NEWCOMER: u32 = 2001;

fn key_file(ruche: &Ruche) -> PathBuf {
    ruche.json("config show")["coffre"]["key_file"].as_str().unwrap().into()
}

/// A HOME, and a place for a ruche that is not there yet.
fn elsewhere() -> Ruche {
    let other = Ruche::new();
    [&other.root, &other.home.join(".config")].into_iter().for_each(|made| fs::remove_dir_all(made).unwrap());
    other
}

fn restore(other: &Ruche, backup: &Path, key: &Path) -> Command {
    let mut command = other.run("restore --key");
    command.arg(key).arg(backup);
    command
}

fn back_up(ruche: &Ruche, name: &str) -> PathBuf {
    ruche.run("backup").arg(name).ok();
    ruche.path(name)
}

fn used() -> Ruche {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo A note. > note; echo A report on the kumquats.");
    ruche.fly("scribe", "Count.");
    ruche
}

/// The other host: `/mnt`, in a mount namespace of this thread's own, for a user who can read nothing of the first.
fn as_newcomer(line: &str) -> Command {
    let mut command = Command::new("/mnt/opencomb");
    command.args(shlex::split(line).unwrap()).uid(NEWCOMER).gid(NEWCOMER).current_dir("/mnt/new");
    command.env("HOME", "/mnt/new").env("OPENCOMB_RUCHE", "/mnt/new/rûche 2").env_remove("TMPDIR");
    command
}

#[test]
fn a_live_ruche_moves_to_another_user_path_and_home_and_goes_on() {
    let ruche = Ruche::served();
    ruche.set_secret("forge", "made-up-secret");
    fs::create_dir_all(ruche.path("skills/review")).unwrap();
    ruche.write("skills/review/SKILL.md", "---\nname: review\ndescription: Reviews a change.\n---\nRead.\n");
    ruche.write("echo.py", "def run(input, ruche):\n    return [ruche.previous(), input]\n");
    ruche.write("data", "Some data.\n");
    let brain = r#"[ -e tool ] || { echo 'echo My own tool.' > tool; chmod +x tool; ln -s tool déjà; echo kept > ~/mine; }
        ./déjà; cat ~/mine "$OPENCOMB_INSTRUCTIONS" - "$OPENCOMB_FILES"/* >&2; echo A report on the kumquats."#;
    ruche.run("bee add scribe --brain command -- sh -c").arg(brain).ok();
    ruche.script_bee("slow", "", &format!("echo begun; {WAIT}"));
    ruche.write("text", "Count.");
    for line in [
        "workflow admit skills --version 1",
        "workflow select 1",
        "swarmlet add echo echo.py",
        "swarmlet run echo",
    ] {
        ruche.run(line).ok();
    }
    ruche.run("phare add --all 'Be brief.'").ok();
    let done = ruche.launch("scribe", "Begin.");
    ruche.ends(done, "done");
    ruche.run("bee pause scribe").ok();
    ruche.run("mission new scribe text --file data").ok();
    ruche.run("mission approve 2").ok();
    let flying = ruche.launch("slow", "Stay.");
    ruche.logs_with(flying, "begun");

    let (said, key) = (ruche.run("backup ruche.tar.gz").ok(), key_file(&ruche));
    assert_has(&said, &format!("the Coffre's key {}", key.display()));
    assert_eq!(ruche.path("ruche.tar.gz").metadata().unwrap().mode() & 0o777, 0o600);
    let inside = Command::new("tar").arg("-xzOf").arg(ruche.path("ruche.tar.gz")).ended();
    assert!(inside.status.success());
    let inside = String::from_utf8_lossy(&inside.stdout);
    assert!(inside.contains("kumquats") && !inside.contains("made-up-secret"));
    assert!(!inside.contains(fs::read_to_string(&key).unwrap().trim()));
    ruche.release("slow");
    ruche.ends(flying, "done");

    // SAFETY: unshare takes no pointer, and moves only this thread and what it starts.
    assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNS) }, 0);
    let host = r#"mount --make-rprivate /; exec 3< "$1"; mount -t tmpfs -o mode=755 tmpfs /mnt
        install -m 755 /proc/self/fd/3 /mnt/opencomb; install -d -o 2001 /mnt/new; install -o 2001 ruche.tar.gz /mnt/new"#;
    Command::new("sh").args(["-euc", host, "sh", OPENCOMB]).current_dir(ruche.path("")).ok();
    fs::copy(&key, "/mnt/key").unwrap();
    chown("/mnt/key", Some(NEWCOMER), None).unwrap();
    drop(ruche);

    let refusal = as_newcomer("restore ruche.tar.gz").refused();
    let fingerprint = said.split("fingerprint ").nth(1).unwrap().split(')').next().unwrap();
    [fingerprint, key.to_str().unwrap(), "--key FILE"]
        .into_iter()
        .for_each(|part| assert_has(&refusal, part));
    let restored = as_newcomer("restore ruche.tar.gz --key /mnt/key").ended();
    assert!(restored.status.success(), "{restored:?}");
    assert_has(&String::from_utf8_lossy(&restored.stderr), "slow.sh, which this host lacks");
    fs::remove_file("/mnt/key").unwrap();

    as_newcomer("serve --detach").ok();
    assert_has(&as_newcomer("mission logs 1").ok(), "kumquats");
    assert_has(&as_newcomer("mission wait 3").refused(), "interrupted");
    assert_eq!(as_newcomer("bee list").ok().matches("paused").count(), 2);
    as_newcomer("bee resume --all").ok();
    as_newcomer("mission wait 2").ok();
    let logs = as_newcomer("mission logs 2").ok();
    for part in [
        "My own tool.",
        "kept",
        "Be brief.",
        "Reviews a change.",
        "> A report on the kumquats.",
        "Some data.",
    ] {
        assert_has(&logs, part);
    }
    assert_has(&as_newcomer("journal list").ok(), "restored the backup of");
    for line in [
        "swarmlet run echo",
        "phare add --all Mine.",
        "coffre rotate",
        "sceau verify",
        "journal verify",
        "stop",
    ] {
        as_newcomer(line).ok();
    }
}

#[test]
fn each_backup_of_a_busy_ruche_restores_whole_with_all_that_came_before_it() {
    let ruche = Ruche::served();
    ruche.configure("fatigue.cycles_per_hour 3600");
    ruche.script_bee(
        "scribe",
        "",
        "rm -rf files; mkdir files; seq 20 | split -l 1 - files/; date +%N | tee made",
    );
    ruche.script_bee("fed", "", "echo Earlier work.");
    ruche.launch("scribe", "+++\ncycles = 3000\nmay_idle = true\n+++\nChurn.");
    let (note, over) = (ruche.write("note", "A note."), AtomicBool::new(false));
    let backups: Vec<_> = thread::scope(|scope| {
        // Each feed writes a revision, and from the twentieth on removes one.
        (0..20).for_each(|_| drop(ruche.run("bee feed fed").arg(&note).ok()));
        scope.spawn(|| {
            let deadline = Instant::now() + PATIENCE;
            while !over.load(Ordering::Relaxed) {
                assert!(Instant::now() < deadline, "timed out waiting for the last backup");
                ruche.run("bee feed fed").arg(&note).ended();
            }
        });
        let one = |number| {
            let mission = ruche.run("mission new fed").arg(&note).ended();
            (mission, ruche.run(&format!("backup {number}.tar.gz")).ended())
        };
        let backups = (0..5).map(one).collect();
        over.store(true, Ordering::Relaxed);
        backups
    });
    ruche.run("mission stop 1").ok();
    for (number, (mission, backup)) in backups.iter().enumerate() {
        assert!(mission.status.success() && backup.status.success(), "{mission:?} {backup:?}");
        let mut other = elsewhere();
        restore(&other, &ruche.path(&format!("{number}.tar.gz")), &key_file(&ruche)).ok();
        other.serve();
        assert_eq!(rows(&other, "mission list").len(), number + 2);
        assert_whole(&other);
    }
}

#[test]
fn a_restore_refuses_a_wrong_key_or_a_changed_file_and_leaves_nothing() {
    let (ruche, other) = (used(), elsewhere());
    let (backup, key) = (back_up(&ruche, "ruche.tar.gz"), key_file(&ruche));
    let (whole, stranger) = (fs::read(&backup).unwrap(), Ruche::new());
    let mut flipped = whole.clone();
    flipped[whole.len() - 400] ^= 1;
    for (bytes, key, cause) in [
        (&whole[..], &key_file(&stranger), "is another"),
        (&whole[..], &backup, "is not a Coffre key"),
        (&whole[..whole.len() - 100], &key, "cut short"),
        (&flipped[..], &key, "damaged or changed"),
        (b"Some notes.\n", &key, "not a backup"),
        (b"", &key, "not a backup"),
    ] {
        assert_has(&restore(&other, &other.write("copy", bytes), key).refused(), cause);
        assert!(!other.root.exists() && !other.home.join(".config").exists());
    }
    assert_has(&restore(&stranger, &backup, &key).refused(), "a restore overwrites nothing");
    assert_has(&ruche.run("backup ruche.tar.gz").refused(), "exists; choose another name");
    assert_has(&ruche.run("backup ruche/inside.tar.gz").refused(), "cannot be inside the ruche");
    assert_eq!(fs::read(&backup).unwrap(), whole);

    // As a mail or an editor may leave it.
    let saved =
        other.write("key", format!("\u{feff}{}", fs::read_to_string(key).unwrap().replace('\n', "\r\n")));
    restore(&other, &backup, &saved).ok();
}

#[test]
fn a_backup_from_before_a_new_key_finds_the_old_one_on_its_own_host() {
    let mut ruche = used();
    ruche.run("backup --records-only before.tar.gz").ok();
    ruche.run("coffre rotate").ok();
    ruche.signal(nix::sys::signal::SIGTERM);
    fs::rename(&ruche.root, ruche.path("aside")).unwrap();
    ruche.run("restore before.tar.gz").ok();
    ruche.run("--ruche aside journal verify").ok();

    ruche.serve();
    assert_has(&ruche.logs(1), "it was left out of a backup");
    assert!(!ruche.workspace("scribe").join("note").exists());
    assert_eq!(ruche.run("mission export 1 result").ok(), "result/note\n");
    ruche.run("bee resume scribe").ok();
    ruche.fly("scribe", "Again.");
    assert_whole(&ruche);
}

#[test]
fn a_damaged_ruche_is_backed_up_with_a_warning_and_restored_only_on_request() {
    let (ruche, other) = (used(), elsewhere());
    let mission = ruche.root.join("missions/1/mission-1-r1.md");
    fs::set_permissions(&mission, Permissions::from_mode(0o600)).unwrap();
    fs::write(mission, "Burn.").unwrap();
    assert_has(&ruche.run("backup ruche.tar.gz").refused(), "mission-1-r1.md");
    let mut restore = restore(&other, &ruche.path("ruche.tar.gz"), &key_file(&ruche));
    assert_has(&restore.refused(), "--damaged");
    assert!(!other.root.exists());
    assert_has(&restore.arg("--damaged").ok(), "It is damaged.");
}

#[test]
fn a_bees_links_stay_links_and_its_pipes_and_hollow_files_hold_nothing_up() {
    let (ruche, other) = (Ruche::served(), elsewhere());
    let key = key_file(&ruche);
    ruche.script_bee(
        "sly",
        "",
        &format!("ln -s {} key; ln -s / all; mkfifo pipe; truncate -s 1T ~/hollow", key.display()),
    );
    ruche.fly("sly", "Go.");
    let made = ruche.run("backup ruche.tar.gz").ended();
    assert_has(&String::from_utf8_lossy(&made.stderr), "left out: .home/sly/hollow");
    restore(&other, &ruche.path("ruche.tar.gz"), &key).ok();
    assert_eq!(fs::read_link(other.workspace("sly").join("key")).unwrap(), key);
    assert_eq!(fs::read_dir(other.workspace("sly")).unwrap().count(), 2);
}

#[test]
fn folders_that_were_moved_to_another_disk_are_followed_and_a_deeper_link_is_refused() {
    let (ruche, other) = (used(), elsewhere());
    let move_out = |path: &str, to: &str| {
        fs::rename(ruche.root.join(path), ruche.path(to)).unwrap();
        std::os::unix::fs::symlink(ruche.path(to), ruche.root.join(path)).unwrap();
    };
    move_out("logs", "far-logs");
    move_out("workspaces", "far-work");
    restore(&other, &back_up(&ruche, "ruche.tar.gz"), &key_file(&ruche)).ok();
    assert_has(&fs::read_to_string(other.root.join("logs/cycle-1.log")).unwrap(), "kumquats");
    assert_eq!(other.read("scribe", "note"), "A note.\n");

    move_out("workspaces/scribe", "farther");
    assert_has(&ruche.run("backup later.tar.gz").refused(), "workspaces/scribe is a link");
}

#[test]
fn a_trial_restore_names_its_own_ruche_and_the_paused_bees_and_lends_no_bee_its_key() {
    let ruche = used();
    ruche.run("bee pause scribe").ok();
    let mut trial = Command::new(OPENCOMB);
    trial.arg("restore").arg(back_up(&ruche, "ruche.tar.gz")).arg("--ruche").arg(ruche.path("trial"));
    let said = trial.env("HOME", &ruche.home).ok();
    assert_has(&said, "by name: scribe.");
    assert_has(&said, &format!("`opencomb --ruche {} bee resume NAME`", ruche.path("trial").display()));
    let copy = said.lines().find_map(|line| line.strip_prefix("Its Coffre's key is now ")).unwrap();
    assert_has(&ruche.run("bee set scribe --mount").arg(copy.trim_end_matches('.')).refused(), "overlaps");
}

#[test]
fn the_wrong_kind_of_file_is_named_as_such() {
    let (ruche, other) = (used(), elsewhere());
    assert_has(&ruche.run("backup new/").refused(), "is a folder");
    assert_has(&other.run("restore /dev/zero").refused(), "must be a plain file");
}
