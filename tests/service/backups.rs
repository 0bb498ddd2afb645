//! A whole host comes back on a new machine, and a Cell that was removed on its own.

use std::fs::{self, File};

use crate::rig::Machine;
use crate::support::{Outcome, assert_has};

/// Each commit keeps the sum at 0, so a copy of two moments shows.
const WRITER: &str = r#"mkdir -p .openclaw; cat > work <<'END'
python3 -c '
import sqlite3
state = sqlite3.connect(".openclaw/state.sqlite")
state.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS t (n, filler)")
while True:
    with state:
        state.execute("INSERT INTO t VALUES (1, randomblob(5000)), (-1, randomblob(5000))")
        state.execute("DELETE FROM t WHERE rowid <= (SELECT MAX(rowid) - 400 FROM t)")
    open("written", "w").close()
'
END
"#;
/// It leaves a journal, which only a writer can roll back.
const KILLED_WRITER: &str = r#"python3 -c 'import os, sqlite3
notes = sqlite3.connect("notes.sqlite")
notes.executescript("PRAGMA cache_size = 1; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
notes.executemany("INSERT INTO t VALUES (randomblob(5000))", [()] * 200)
os._exit(0)'"#;
/// As a browser keeps its history.
const LOCKER: &str = r#"python3 -c 'import sqlite3, signal
history = sqlite3.connect("history.sqlite")
history.executescript("PRAGMA locking_mode = EXCLUSIVE; CREATE TABLE t (n)")
open("locked", "w").close()
signal.pause()' > /dev/null 2>&1 &"#;
const HOME: &str = r#"echo kumquat > 'workspace/l été'; chmod 751 'workspace/l été'
    ln -s /home/sales/secret theirs; ln -s /etc/shadow roots; mkfifo pipe"#;
const READ_STATE: &str = r#"python3 -c 'import sqlite3; state = sqlite3.connect(".openclaw/state.sqlite")
print(*state.execute("PRAGMA integrity_check").fetchone(), *state.execute("SELECT SUM(n) FROM t").fetchone())'"#;

#[test]
fn a_host_comes_back_on_a_new_machine_and_a_removed_cell_on_its_own() {
    let old = Machine::new();
    old.add_cell("support", "--no-start --cpus 0.3 --daily-tokens 5000");
    old.add_cell("sales", "--no-start");
    old.user("support", &format!("{WRITER}{HOME}")).ok();
    old.user("sales", &format!("echo quince > secret; touch .gitconfig.lock; {KILLED_WRITER}")).ok();
    old.ops(&format!("sudo opencomb role grant night on-call {}", old.key("night"))).ok();
    old.ops(
        "echo Be kind. > rules; sudo opencomb cell rules rules; echo made-up | opencomb coffre set forge",
    )
    .ok();
    old.ops("opencomb bee add scribe --brain command -- true; sudo opencomb cell disable sales").ok();
    old.ops("sudo opencomb cell start --all").ok();
    old.user("support", LOCKER).ok();
    for file in ["written", "locked"] {
        old.until("sudo ls /home/support", file);
    }

    assert_has(&old.ops("opencomb backup --whole-host b").refused(), "this needs root");
    assert_has(&old.root("opencomb backup --whole-host /home/support/b").refused(), "cannot be inside");
    old.root("mkdir /var/lib/opencomb/scratch-left").ok();
    let said = old.root("opencomb backup --whole-host /srv/host.backup 2>&1; ls /var/lib/opencomb").ok();
    assert!(said.contains("history.sqlite: a copy at one commit") && !said.contains("scratch-"), "{said}");
    assert_eq!(
        old.root("stat -c '%a %U' /srv/host.backup /etc/opencomb/backup.key").ok(),
        "600 root\n".repeat(2)
    );
    let backup = fs::read(old.disk("/srv/host.backup")).unwrap();
    assert!(!backup.windows(7).any(|word| word == b"support"));
    assert_has(&old.root("opencomb restore /srv/host.backup").refused(), "overwrites nothing");
    old.ops("sudo opencomb cell stop --all").ok();

    let new = Machine::new();
    for file in ["/srv/host.backup", "/etc/opencomb/backup.key", "/srv/keys/night"] {
        let copy = format!("umask 077; cat > {}", file.replace("/etc/opencomb", "/srv"));
        new.root(&copy).stdin(File::open(old.disk(file)).unwrap()).ok();
    }
    a_cell_is_removed_and_comes_back(&old);
    drop(old);
    only_a_whole_backup_with_its_key_is_taken(&new);

    // Other accounts have the old ids here, and the first try meets a full disk.
    new.root("useradd --uid 3000 stranger; useradd --uid 3002 other").ok();
    let restore = "opencomb restore /srv/host.backup --key /srv/backup.key";
    new.root("systemctl stop opencomb; cp -a /home/ops /srv; mount -t tmpfs -o size=64k,mode=755 tmpfs /home; mount --mkdir --bind /srv/ops /home/ops").ok();
    new.ops("sudo systemctl start opencomb").ok();
    new.until("opencomb status", "running");
    assert_has(&new.root(restore).refused(), "sales is not back yet");
    assert_has(&new.root("opencomb cell add sales").refused(), "run that restore again");
    new.root("mount -o remount,size=64m /home").ok();
    new.root(restore).ok();

    assert_eq!(
        new.root("find /home/support ! -user support -o ! -group support; find /home/sales ! -user sales")
            .ok(),
        ""
    );
    let files = "cat workspace/l*; stat -c %a . workspace/l*; readlink theirs roots";
    assert_eq!(new.user("support", files).ok(), "kumquat\n700\n751\n/home/sales/secret\n/etc/shadow\n");
    assert_eq!(new.user("support", READ_STATE).ok(), "ok 0\n");
    let count =
        r#"python3 -c 'import sqlite3; print(*sqlite3.connect("notes.sqlite").execute("SELECT * FROM t"))'"#;
    assert_eq!(new.user("sales", count).ok(), "(1,)\n");
    let [support, sales] = ["support", "sales"].map(|name| new.json(&format!("cell show {name}")));
    assert_eq!(
        (&support["terms"]["cpus"], &sales["enabled"], &sales["uid"]),
        (&0.3.into(), &false.into(), &3001.into())
    );
    assert_eq!(new.ops("opencomb cell rules").ok(), "Be kind.\n");
    assert_has(&new.ssh("night", "bee list").ok(), "scribe");
    assert_has(
        &new.ops("opencomb coffre list; opencomb journal verify; opencomb sceau verify").ok(),
        "forge",
    );
    let journal = new.ops("opencomb journal list").ok();
    assert!(
        journal.contains("restored the Cell sales") && journal.matches("added the Cell sales").count() == 1,
        "{journal}"
    );
    new.ops("sudo opencomb cell start --all").ok();
}

fn only_a_whole_backup_with_its_key_is_taken(new: &Machine) {
    assert_has(&new.root("opencomb restore /srv/host.backup").refused(), "bring it and pass --key FILE");
    assert_has(&new.root("opencomb restore /srv/host.backup --key /etc/hosts").refused(), "not a backup key");
    for harm in
        ["truncate -s -45 bad", "echo >> bad", "printf 12345678 | dd of=bad bs=1 seek=9000 conv=notrunc"]
    {
        let line =
            format!("cd /tmp; cp /srv/host.backup bad; {harm}; opencomb restore bad --key /srv/backup.key");
        assert_has(&new.root(&line).refused(), "use another copy");
    }
    assert_eq!(new.json("cell list"), serde_json::json!([]));
}

fn a_cell_is_removed_and_comes_back(machine: &Machine) {
    machine.root("mount --mkdir --bind /srv/keys /home/support/team").ok();
    assert_has(&machine.root("opencomb cell remove support").refused(), "unmount it first");
    machine.root("umount /home/support/team; rmdir /home/support/team").ok();
    machine.root("echo medlar > /home/support/roots-own; chmod 600 /home/support/roots-own").ok();
    assert_has(&machine.root("opencomb cell remove support").refused(), "would lack /home/support/roots-own");
    machine.root("chown support /home/support/roots-own; opencomb cell remove support").ok();
    assert_eq!(
        machine.root("id support || ls -d /home/s* /etc/systemd/system/opencomb-cell* || true").ok(),
        "/home/sales\n"
    );

    // A deleted account's home, and a removed Cell, both keep their ids from a newcomer.
    machine.root("install -d -o 3003 /home/departed").ok();
    machine.add_cell("newcomer", "--no-start");
    assert_eq!(machine.json("cell show newcomer")["uid"], 3004);

    machine.root("opencomb restore /var/lib/opencomb/archives/support-*; opencomb cell enable support").ok();
    assert_eq!(machine.user("support", "id -u; cat roots-own").ok(), "3000\nmedlar\n");
    assert!(!machine.root("cat /etc/opencomb/retired.toml").ok().contains("support"));
}
