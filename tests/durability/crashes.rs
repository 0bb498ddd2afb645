//! The supervisor is killed at random points: as it starts, as it answers, and as cycles launch, fly, land and fold.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::thread;

use nix::libc;
use nix::sys::signal::SIGKILL;
use nix::unistd::getgid;
use serde_json::{Value, json};

use crate::support::{Dice, Outcome, Ruche, WAIT, assert_has, eventually, wait};
use crate::{assert_sound, assert_whole, rows};

/// All of a ruche is checked after each kill, so several small ones are quicker than a large one.
const RUCHES: u64 = 10;
const KILLS_EACH: usize = 20;
const BEES: [&str; 2] = ["one", "two"];
const WORKER: &str = r#"
    [ -z "$OPENCOMB_TASK" ] || exec echo Earlier work.
    mission=$(sed -n 's/^# Mission \(.*-.*\)/\1/p' "$OPENCOMB_INSTRUCTIONS")
    echo "$mission" >> ran
    setsid sleep 9000 > /dev/null 2>&1 &
    echo "Last seen: $mission" | "$OPENCOMB" tool carnet - >&2
    echo "A report on $mission, long enough that a few of them overflow the Vif."
"#;

/// What the supervisor has acknowledged.
#[derive(Default)]
struct Promises {
    missions: BTreeMap<i64, String>,
    approvals: BTreeSet<i64>,
    phares: BTreeMap<i64, String>,
    keys: BTreeSet<String>,
}

struct Connection(BufReader<wait::Timed<UnixStream>>);

impl Connection {
    fn open(ruche: &Ruche) -> Self {
        let mut connection = Self(BufReader::new(wait::connect(ruche.socket())));
        connection.ask(json!({"protocol": 1})).unwrap();
        connection
    }

    /// Nothing, once the supervisor is dead.
    fn ask(&mut self, request: Value) -> Option<Value> {
        self.0.get_mut().write_all(format!("{request}\n").as_bytes()).ok()?;
        let mut line = String::new();
        self.0.read_line(&mut line).ok().filter(|_| line.ends_with('\n'))?;
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        assert!(answer["error"].is_null(), "{request}: {answer}");
        Some(answer["ok"].take())
    }

    fn propose(&mut self, bee: &str, name: &str, promises: &mut Promises) -> Option<i64> {
        let text = format!("# Mission {name}\n");
        let id = self.ask(json!({"op": "mission_new", "bee": bee, "text": text}))?["id"].as_i64().unwrap();
        assert_eq!(promises.missions.insert(id, format!("Mission {name}")), None, "an id was given twice");
        Some(id)
    }

    fn launch(&mut self, bee: &str, name: &str, promises: &mut Promises) -> Option<()> {
        let id = self.propose(bee, name, promises)?;
        let digest = self.ask(json!({"op": "mission_show", "id": id}))?["digest"].take();
        self.ask(json!({"op": "mission_approve", "id": id, "digest": digest}))?;
        promises.approvals.insert(id);
        Some(())
    }

    /// Keeps the supervisor writing until it dies.
    fn work(&mut self, kill: usize, mut dice: Dice, promises: &mut Promises) -> Option<()> {
        let mut may_launch = true;
        for step in 0.. {
            let (bee, name) = (BEES[dice.roll(2) as usize], format!("{kill}-{step}"));
            match dice.roll(8) {
                // More would only lengthen the queue.
                0..=3 if std::mem::take(&mut may_launch) => self.launch(bee, &name, promises)?,
                0..=4 => drop(self.propose(bee, &name, promises)?),
                5 | 6 => {
                    let id = self.ask(json!({"op": "phare_add", "bee": bee, "text": name}))?["id"].as_i64();
                    assert_eq!(promises.phares.insert(id.unwrap(), name), None, "an id was given twice");
                }
                _ => {
                    let author = ["ruche", "operatrice:root"][dice.roll(2) as usize];
                    let key = self.ask(json!({"op": "key_rotate", "author": author}))?;
                    promises.keys.insert(key["id"].as_str().unwrap().to_owned());
                }
            }
        }
        None
    }
}

impl Promises {
    fn assert_kept(&self, ruche: &Ruche) {
        let column = |line, field: &str| -> BTreeMap<_, _> {
            let cell = |row: Value| (row["id"].to_string(), row[field].as_str().unwrap_or("").to_owned());
            rows(ruche, line).into_iter().map(cell).collect()
        };
        let (missions, phares) = (rows(ruche, "mission list"), column("phare list", "text"));
        let journal = ruche.run("journal export").ok();
        for (id, title) in &self.missions {
            let mission = missions.iter().find(|mission| mission["id"] == *id).expect("a mission is lost");
            assert_eq!(mission["title"], **title);
            assert!(!self.approvals.contains(id) || mission["state"] != "proposed", "{mission}");
        }
        // An approval that was not acknowledged is there with its entry, or not at all.
        for mission in &missions {
            let entries = journal.matches(&format!("approved mission {},", mission["id"])).count();
            assert_eq!(entries, usize::from(mission["state"] != "proposed"), "{mission}");
        }
        self.phares.iter().for_each(|(id, text)| assert_eq!(phares.get(&id.to_string()), Some(text)));
        assert_eq!(journal.matches("\"kind\":\"phare\"").count(), phares.len());
        let keys = ruche.run("key list").ok();
        self.keys.iter().for_each(|key| assert_has(&keys, key));
    }
}

/// A line for each time that a brain has started.
fn ran(ruche: &Ruche) -> String {
    BEES.map(|bee| fs::read_to_string(ruche.workspace(bee).join("ran")).unwrap_or_default()).concat()
}

/// No two tests may take the same group. No process in an enclos can leave it.
fn mark_descendants(group: u32) {
    // SAFETY: it takes no pointer. Unlike libc's wrapper, the bare call changes only this thread and what it starts.
    assert_eq!(unsafe { libc::syscall(libc::SYS_setresgid, group, group, group) }, 0);
}

/// The living processes that this test has started, however indirectly.
fn descendants() -> String {
    let listed = Command::new("ps").args(["-e", "-ww", "-o", "rgid=,stat=,args="]).ok();
    let ours = |line: &&str| {
        let words: Vec<_> = line.split_whitespace().collect();
        words[0] == getgid().to_string() && !words[1].starts_with('Z') && words[2] != "ps"
    };
    listed.lines().filter(ours).collect::<Vec<_>>().join("\n")
}

/// A failure's output ends with those that stayed.
fn await_no_process() {
    let mut last = String::new();
    eventually("no process is left", || {
        let left = descendants();
        if left != last {
            println!("still alive: {left}");
        }
        last = left;
        last.is_empty().then_some(())
    });
}

/// Gives what was acknowledged, and the cycles.
fn kill_again_and_again(dice: &mut Dice) -> (Promises, Vec<Value>) {
    let (mut ruche, mut promises) = (Ruche::served(), Promises::default());
    ruche.configure("fatigue.cycles_per_hour 3600, horizon.vif 300");
    BEES.iter().for_each(|bee| ruche.script_bee(bee, "", WORKER));
    assert_has(&descendants(), "serve");
    Connection::open(&ruche).launch(BEES[0], "first-one", &mut promises).unwrap();

    for kill in 0..KILLS_EACH {
        let mut connection = Connection::open(&ruche);
        // A new supervisor probes its wall first, and most kills would fall in that.
        if dice.roll(3) > 0 {
            let before = ran(&ruche).len();
            connection.launch(BEES[kill % 2], &format!("{kill}-first"), &mut promises).unwrap();
            eventually("a brain starts", || (ran(&ruche).len() > before).then_some(()));
        }
        let own = Dice(1 + dice.roll(u64::MAX));
        thread::scope(|scope| {
            scope.spawn(|| connection.work(kill, own, &mut promises));
            dice.dawdle(120);
            ruche.signal(SIGKILL);
        });
        // Beyond the count, one start in four is cut too, in the midst of its recovery.
        if dice.roll(4) == 0 {
            let mut starting = ruche.run("serve").stderr(Stdio::null()).spawn().unwrap();
            dice.dawdle(40);
            wait::kill(&mut starting);
        }
        await_no_process();
        assert_whole(&ruche);
        ruche.serve();
        promises.assert_kept(&ruche);
    }

    let waits = |mission: &Value| mission["state"] == "approved" || mission["state"] == "running";
    let missions = ruche.until("mission list", |missions| !missions.as_array().unwrap().iter().any(waits));
    let (ran, cycles) = (ran(&ruche), rows(&ruche, "cycle list"));
    for mission in missions.as_array().unwrap() {
        let name = mission["title"].as_str().unwrap().strip_prefix("Mission ").unwrap();
        let starts = ran.lines().filter(|line| *line == name).count();
        let states: Vec<_> = cycles
            .iter()
            .filter(|cycle| cycle["mission"] == mission["id"])
            .map(|cycle| &cycle["state"])
            .collect();
        let right = match mission["state"].as_str().unwrap() {
            "proposed" => starts == 0 && states.is_empty(),
            "done" => starts == 1 && states == ["done"],
            _ => starts <= 1 && states == ["interrupted"],
        };
        assert!(right, "{starts} starts and the cycles {states:?} for {mission}");
    }
    let alerts = rows(&ruche, "alert list");
    assert!(alerts.iter().all(|alert| alert["severity"] != "critical"), "{alerts:?}");
    ruche.signal(nix::sys::signal::SIGTERM);
    assert_whole(&ruche);
    assert_sound(&ruche);
    assert_eq!(Command::new("find").arg(&ruche.root).args(["-name", ".draft-*"]).ok(), "");
    (promises, cycles)
}

#[test]
fn two_hundred_kills_lose_nothing_repeat_nothing_and_leave_no_process() {
    mark_descendants(4242);
    let mut dice = Dice(18802);
    let (promises, cycles): (Vec<_>, Vec<_>) = (0..RUCHES).map(|_| kill_again_and_again(&mut dice)).unzip();

    let cycles = |state: &str| cycles.iter().flatten().filter(|cycle| cycle["state"] == state).count();
    let kept = |count: fn(&Promises) -> usize| promises.iter().map(count).sum::<usize>();
    let work = [
        ("missions", kept(|promises| promises.missions.len())),
        ("approvals", kept(|promises| promises.approvals.len())),
        ("Phares", kept(|promises| promises.phares.len())),
        ("keys", kept(|promises| promises.keys.len())),
        ("cycles done", cycles("done")),
        ("cycles cut", cycles("interrupted")),
    ];
    println!("{work:?}");
    assert!(work.iter().all(|(_, count)| *count > 0), "the kills met too little work: {work:?}");
}

/// The real Bubblewrap, which reports to a full pipe, and so stops between its fork and the release of its child.
const STALLED_BWRAP: &str = r#"#!/usr/bin/python3
import fcntl, os, sys
out, into = os.pipe2(0)
os.write(into, bytes(fcntl.fcntl(into, fcntl.F_GETPIPE_SZ)))
os.execv("/usr/bin/bwrap", ["stalled-bwrap", "--die-with-parent", "--info-fd", str(into), *sys.argv[1:]])
"#;

#[test]
fn a_crash_while_bubblewrap_starts_leaves_no_process() {
    mark_descendants(4243);
    let mut ruche = Ruche::new();
    fs::create_dir(ruche.path("bin")).unwrap();
    fs::set_permissions(ruche.write("bin/bwrap", STALLED_BWRAP), fs::Permissions::from_mode(0o755)).unwrap();
    ruche.variables.push(("PATH", format!("{}:/usr/bin", ruche.path("bin").display())));
    ruche.serve();
    ruche.script_bee("scribe", "", "true");
    ruche.launch("scribe", "Start.");
    eventually("Bubblewrap has forked", || {
        (descendants().matches("stalled-bwrap").count() >= 2).then_some(())
    });
    ruche.signal(SIGKILL);
    await_no_process();
}

#[test]
fn a_stop_that_was_acknowledged_outlasts_a_crash_before_the_cycle_lands() {
    let mut ruche = Ruche::served();
    ruche.script_bee("stubborn", "", &format!("trap '' TERM; echo deaf; {WAIT}"));
    let mission = ruche.launch("stubborn", "+++\ncycles = 3\n+++\nStay.");
    ruche.logs_with(mission, "deaf");
    assert_eq!(ruche.ask(&json!({"op": "cycle_stop", "id": 1})), json!({"ok": null}));
    ruche.signal(SIGKILL);
    ruche.serve();
    assert_has(&ruche.ends(mission, "stopped"), "stopped by root");
}

#[test]
fn a_crash_while_the_coffre_changes_its_key_leaves_one_that_opens_everything() {
    let (mut ruche, mut dice) = (Ruche::served(), Dice(7));
    ruche.set_secret("forge", "made-up");
    for _ in 0..20 {
        let mut connection = Connection::open(&ruche);
        thread::scope(|scope| {
            scope.spawn(|| while connection.ask(json!({"op": "coffre_rotate"})).is_some() {});
            dice.dawdle(40);
            ruche.signal(SIGKILL);
        });
        assert_whole(&ruche);
        ruche.serve();
        // It opens every secret and every signing key.
        ruche.run("coffre rotate").ok();
    }
}
