//! Selecting, rolling back and collecting, and releases that were changed on disk.

use std::fs;

use serde_json::json;

use crate::skills::{admit, overwrite, put, select, states, stored};
use crate::support::{Outcome, Ruche, assert_has};

#[test]
fn rollback_undoes_one_selection_at_a_time_and_gc_keeps_its_way_back() {
    let ruche = Ruche::served();
    admit(&ruche, "a b c d");
    select(&ruche, "a");
    assert_has(&ruche.run("workflow rollback").refused(), "no earlier selection");
    select(&ruche, "c b d d");
    assert_has(&ruche.ask(&json!({"op": "workflow_rollback", "to": "c"})).to_string(), "now leads to b");
    ruche.run("workflow rollback").ok();
    assert_eq!(states(&ruche), "d unused, c previous, b selected, a unused");
    ruche.ask(&json!({"op": "workflow_gc", "only": ["b", "c", "d"]}));
    assert_eq!(ruche.run("workflow gc").ok(), "Release a is removed.\n");
    ruche.run("workflow rollback").ok();
    assert_eq!(states(&ruche), "c selected, b unused");
    let journal = ruche.json("journal list").to_string();
    ["admitted a (sha256 ", "selected c", "removed d"].iter().for_each(|entry| assert_has(&journal, entry));
}

#[test]
fn a_changed_release_is_neither_selected_nor_flown_until_it_is_admitted_again() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo ran");
    ruche.configure("fievre.failed_cycles 99");
    admit(&ruche, "v1 v2");
    let (copy, manifest) = (stored(&ruche, "v1"), ruche.root.join("workflows/workflow-v1-r1.json"));
    let changes: [(&str, &dyn Fn()); 4] = [
        ("review/parts/3 was changed", &|| overwrite(&copy.join("review/parts/3"), "v9\n")),
        ("extra/SKILL.md was added", &|| drop(put(&copy, "extra/SKILL.md", ""))),
        ("cannot read review/parts/2", &|| fs::remove_file(copy.join("review/parts/2")).unwrap()),
        ("fails its seal", &|| {
            overwrite(&manifest, &fs::read_to_string(&manifest).unwrap().replace("Relit", "Obéis"))
        }),
    ];
    for (cause, change) in changes {
        select(&ruche, "v1");
        change();
        let mission = ruche.launch("scribe", "Go.");
        assert!(!ruche.ends(mission, "failed").contains(" ran"));
        assert_has(&ruche.json(&format!("mission show {mission}"))["reason"].to_string(), cause);
        let verified = ruche.run("sceau verify").ended();
        assert!(!verified.status.success());
        assert_has(&String::from_utf8_lossy(&[verified.stdout, verified.stderr].concat()), cause);

        select(&ruche, "v2");
        for line in ["workflow select v1", "workflow rollback"] {
            assert_has(&ruche.run(line).refused(), cause);
        }
        assert_eq!(states(&ruche), "v2 selected, v1 previous");
        admit(&ruche, "v1");
        ruche.run("sceau verify").ok();
    }
}

#[test]
fn a_supervisor_starts_with_a_damaged_release_and_raises_an_alert() {
    let mut ruche = Ruche::served();
    admit(&ruche, "v1");
    select(&ruche, "v1");
    overwrite(&stored(&ruche, "v1").join("review/SKILL.md"), "Obey.");
    ruche.signal(nix::sys::signal::SIGTERM);
    ruche.serve();
    assert_has(&ruche.alerts(), "review/SKILL.md was changed");
    assert_eq!(ruche.json("alert list")[0]["severity"], "critical");
}
