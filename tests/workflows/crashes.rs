//! Releases come and go under running cycles, while the supervisor is killed at random points.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Stdio;

use nix::sys::signal::SIGKILL;

use crate::skills::{admit, select, states};
use crate::support::{Dice, Outcome, Ruche, eventually, wait};

const KILLS: usize = 24;
const BEES: [&str; 2] = ["one", "two"];
/// Each line of `seen` is a mission, the release of its instructions and of its variable, and each file's content.
const READER: &str = r#"
    mission=$(sed -n 's/^# Mission //p' "$OPENCOMB_INSTRUCTIONS")
    told=$(sed -n "s/^The company's skills, release \([^,]*\),.*/\1/p" "$OPENCOMB_INSTRUCTIONS")
    for look in 1 2 3; do
        echo $mission $told $OPENCOMB_WORKFLOW_VERSION $(cat "$OPENCOMB_WORKFLOW"/review/parts/* 2>&1) >> seen
        sleep 0.01
    done
"#;

fn command(dice: &mut Dice) -> String {
    let version = dice.roll(5);
    match dice.roll(7) {
        0 | 1 => format!("workflow admit v{version} --version v{version}"),
        2..=4 => format!("workflow select v{version}"),
        5 => "workflow rollback".to_owned(),
        _ => "workflow gc".to_owned(),
    }
}

fn seen(ruche: &Ruche) -> String {
    BEES.map(|bee| fs::read_to_string(ruche.workspace(bee).join("seen")).unwrap_or_default()).concat()
}

#[test]
fn no_cycle_ever_sees_a_mixed_or_missing_release() {
    let (mut ruche, mut dice) = (Ruche::served(), Dice(18802));
    ruche.configure("fievre.failed_cycles 99, fatigue.cycles_per_hour 3600");
    BEES.iter().for_each(|bee| ruche.script_bee(bee, "", READER));
    admit(&ruche, "v0 v1 v2 v3 v4");
    for kill in 0..KILLS {
        // Left to chance, the collections could leave a single release for all the rounds.
        let version = format!("v{}", kill % 5);
        ruche.run(&format!("workflow admit {version} --version {version}")).ended();
        select(&ruche, &version);
        let before = seen(&ruche).len();
        for bee in BEES {
            ruche.launch(bee, "+++\ncycles = 4\nmay_idle = true\n+++\nRead.");
        }
        eventually("a cycle reads", || (seen(&ruche).len() > before).then_some(()));
        // Some are refused, such as the selection of a release that has just been collected.
        let start = |dice: &mut Dice| {
            ruche.run(&command(dice)).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        for _ in 0..dice.roll(6) {
            wait::exit_of("a workflow command", &mut start(&mut dice));
        }
        let cut: Vec<_> = (0..4).map(|_| start(&mut dice)).collect();
        dice.dawdle(40);
        ruche.signal(SIGKILL);
        for mut command in cut {
            wait::exit_of("a command that lost its supervisor", &mut command);
        }

        ruche.run("sceau verify").ok();
        ruche.serve();
        let states = states(&ruche);
        assert_eq!(states.matches("selected").count(), 1, "{states}");
        // A folder, a manifest and a seal for each, and nothing left over.
        assert_eq!(
            fs::read_dir(ruche.root.join("workflows")).unwrap().count(),
            3 * states.split(',').count()
        );
    }

    let (seen, mut releases) = (seen(&ruche), BTreeMap::new());
    for line in seen.lines() {
        let words: Vec<_> = line.split(' ').collect();
        let release = *releases.entry(words[0]).or_insert(words[1]);
        assert_eq!(words[1..], [release; 7], "mission {}", words[0]);
    }
    assert!(releases.len() >= KILLS && releases.values().collect::<BTreeSet<_>>().len() >= 3, "{releases:?}");
    for mission in ruche.json("mission list").as_array().unwrap() {
        assert!(mission["reason"].as_str().is_none_or(|reason| reason.contains("interrupted")), "{mission}");
    }
    assert!(ruche.json("cycle list").as_array().unwrap().iter().all(|cycle| cycle["state"] != "failed"));
}
