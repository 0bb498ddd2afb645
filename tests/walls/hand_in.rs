//! Hand-in in each wall, under a supervisor that is an ordinary user.

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(
    work_comes_back_after_a_crash_and_the_next_cycle_goes_on,
    a_project_with_a_submodule_and_lfs_content_is_checked_and_merged
);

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

fn a_project_with_a_submodule_and_lfs_content_is_checked_and_merged(wall: Wall) {
    let host = Host::new(wall);
    host.write("bee.sh", "test -z \"$(git status --short)\" && cat lib/file a.bin > b.bin");
    host.write("m.md", "Run the script.");
    let make = r#"export GIT_AUTHOR_EMAIL=ops@corp.example
        git init -q -b main lib; cd lib; echo lent > file; git add -A; git commit -qm Start; cd ..
        git init -q -b main site; cd site; cp ../bee.sh script; git -c protocol.file.allow=always submodule -q add ../lib
        echo '*.bin filter=lfs' > .gitattributes; sum=$(echo large | sha256sum | cut -c-64)
        printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 6\n' $sum > a.bin
        store=.git/lfs/objects/$(echo $sum | cut -c1-2)/$(echo $sum | cut -c3-4); mkdir -p $store; echo large > $store/$sum
        git add -A; git commit -qm Start; git tag v1"#;
    host.bare("sh").args(["-ec", make]).ok();
    host.own("project add site site --check 'git describe --tags && echo has $(cat b.bin)'").ok();
    host.own("mission new scribe m.md --project site").ok();
    host.own("mission approve 1").ok();
    assert_has(&host.ends(1, "done"), "has lent large");
    host.own("mission merge 1").ok();
    let merged = "cd site; cat .git/lfs/objects/*/*/$(sed -n 's/oid sha256://p' b.bin)";
    assert_eq!(host.bare("sh").args(["-ec", merged]).ok(), "lent\nlarge\n");
    assert!(!host.root.join("clones/1").exists());
}
