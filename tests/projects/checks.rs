//! The set-up and the check: where they run, and what each result does to a mission.

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, assert_has};

#[test]
fn a_red_check_goes_back_to_the_bee_as_data_and_costs_it_no_cycle() {
    let rig = Rig::new(CHECK);
    let id = rig.start(
        "w1",
        "# Change it\n$ echo bad > a.txt; echo '297 passed'\nmend$ echo \"$input\"; echo good > a.txt",
    );
    let logs = rig.ends(id, "done");
    assert_has(&logs, "check failed on");
    assert_has(&logs, "> 1 failed");
    assert_has(&logs, "3 passed");
    let mission = rig.show(id);
    assert_eq!((&mission["check"]["state"], &mission["delivery"]), (&"passed".into(), &"waiting".into()));
    assert_eq!(mission["check"]["commit"], mission["branch"]["tip"]);
    assert_eq!((mission["cycle_ids"].as_array().unwrap().len(), &mission["runs"]), (2, &1.into()));
    assert_has(&rig.run(&format!("mission diff {id}")).ok(), "+good");
}
