//! Hand-in in each wall, under a supervisor that is an ordinary user.

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(work_comes_back_after_a_crash_and_the_next_cycle_goes_on);

fn work_comes_back_after_a_crash_and_the_next_cycle_goes_on(wall: Wall) {
    let mut host = Host::new(wall);
    let script = "if [ -e loose ]; then echo x > later; git add later; git commit -qm Later; echo x > shut; chmod 0 shut; exit; fi
        echo x > amended; git add amended; git commit -q --amend -m Amended; echo x > loose; : > .git/index.lock
        echo ready; sleep 9999";
    host.write("bee.sh", script);
    host.write("m.md", "Run the script.");
    let make = "git init -q -b main site; cd site; cp ../bee.sh script; git add script
        git -c user.name=Ops -c user.email=ops@corp.example commit -qm Start";
    host.bare("sh").args(["-ec", make]).ok();
    host.own("mission new scribe m.md --repo site").ok();
    host.own("mission approve 1").ok();
    host.logs_with(1, "  ready");
    host.kill_supervisor();
    host.restart();
    let taken = || {
        host.own("mission take 1").ok();
        host.bare("git").args(["-C", "site", "diff", "--name-only", "main", "opencomb/mission-1"]).ok()
    };
    host.ends(1, "failed");
    assert_eq!(taken(), "amended\nloose\n");

    host.own("mission retry 1").ok();
    host.own("mission approve 1").ok();
    assert_has(&host.ends(1, "done"), "shut (it cannot be read)");
    assert_eq!(taken(), "amended\nlater\nloose\n");
    assert_has(&host.own("mission export 1 result").ok(), "result/later");
    assert_eq!(host.json("mission show 1")["not_exported"][0]["reason"], "unreadable");
}
