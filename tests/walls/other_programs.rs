//! What the supervisor runs behind a wall besides a brain: Swarmlets, Git, and the bee's own tools.

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(a_swarmlet_runs_as_a_bees_tool, a_bee_works_on_a_clone);

fn a_swarmlet_runs_as_a_bees_tool(wall: Wall) {
    let host = Host::new(wall);
    let source = host
        .write("double.py", "import os\ndef run(input, ruche):\n    return [2 * input, os.listdir('.')]\n");
    host.run(&format!("swarmlet add double --enclos {wall} --grant scribe")).arg(source).ok();
    let mission = host.start("scribe", "\"$OPENCOMB\" tool swarmlet double 21");
    assert_has(&host.ends(mission, "done"), "> [42,[]]");
}

fn a_bee_works_on_a_clone(wall: Wall) {
    let host = Host::new(wall);
    let make = "git init -q site; cd site; echo 'echo new > page' > script; git add .; git commit -qm Start";
    host.bare("sh").args(["-ec", make]).ok();
    host.own("mission new scribe --repo site").arg(host.write("m.md", "Run the script.")).ok();
    host.run("mission approve 1").ok();
    host.ends(1, "done");
    host.own("mission take 1").ok();
    assert_eq!(host.bare("git").args(["-C", "site", "show", "opencomb/mission-1:page"]).ok(), "new\n");
}
