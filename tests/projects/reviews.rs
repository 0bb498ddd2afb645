//! What a review is given: a diff that hides nothing, the changes since a rework, and a cycle's work so far.

use serde_json::json;

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, assert_has};

const CTRL_S: &str = "\x13";

#[test]
fn no_attribute_nul_byte_or_huge_file_hides_a_change() {
    let rig = Rig::new("");
    rig.push("echo 'api.txt linguist-generated' > .gitattributes; seq 50 > moved");
    let id = rig.done(
        r#"printf '*.txt -diff linguist-generated\n' > .gitattributes; echo plain > a.txt; echo made > api.txt
$ { printf '/*'; head -c 9000 /dev/zero; printf '*/\nsteal()\n'; } > "$(printf '!a "[é]*\t.js')"
$ printf '\211PNG\0\0\0\0' > logo.png; printf 'caf\351\n' > latin; mv moved there; ln -s /etc/passwd link
$ seq 1200000 > big; echo last > z"#,
    );
    let shown = rig.run(&format!("mission diff {id}")).ended();
    let [diff, complaint] = [shown.stdout, shown.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    for part in ["+plain\n", "+steal()\n", "+caf<0xE9>\n", "\\ Sizes: 0 8\n", "\\ Not shown: ", "+last\n"] {
        assert!(diff.contains(part), "no {part:?}");
    }
    assert_has(&complaint, "too long to show whole");
    assert_eq!(rig.show(id)["branch"]["generated"], json!(["api.txt"]));

    let mut console = rig.console();
    console
        .sees("w1")
        .press("6")
        .sees("c changes")
        .press("c")
        .sees("Too long to show whole")
        .sees("<U+0009>.js");
    console
        .press("JJ")
        .sees("+plain")
        .press("J")
        .sees("the repository calls it generated")
        .press("\r")
        .sees("+made");
    console.press("JJ").sees("a symbolic link").sees("binary, 8 bytes").press("G").sees("renamed from moved");
}

#[test]
fn comments_outlast_the_console_and_a_rework_shows_only_its_own_changes() {
    let rig = Rig::new(CHECK);
    let id = rig.done("echo first > a.txt; echo kept > b.txt");
    assert_has(&rig.run("mission diff 1 --since-review").refused(), "all of its diff is new");
    let mut console = rig.console();
    console
        .sees("w1")
        .press("6")
        .sees("c changes")
        .press("c")
        .sees("merges cleanly")
        .press("K")
        .sees("3 passed");
    console.press("Jhja").sees("a.txt:1").paste("$ echo second > a.txt").press("\r").sees("✎ $ echo second");
    drop(console);

    rig.push("echo theirs > a.txt; echo theirs > theirs.txt");
    rig.run("project sync app").ok();
    let mut console = rig.console();
    console
        .sees("w1")
        .press("6")
        .sees("c changes")
        .press("c")
        .sees("It conflicts in a.txt")
        .sees("✎ $ echo second");
    console.press("r").sees("send all that wait: 1").press("\t\t\t ").sees("yes: first merge").press(CTRL_S);
    console.sees("is back with w1");
    rig.ends(id, "done");
    assert_has(rig.show(id)["text"].as_str().unwrap(), "## On `a.txt`, line 1\n\n> first\n");
    let since = rig.run("mission diff 1 --since-review").ok();
    assert!(since.contains("-first") && since.contains("+second"), "{since}");
    assert!(!since.contains("b.txt") && !since.contains("theirs.txt"), "{since}");

    let mut console = rig.console();
    console.sees("w1").press("6").sees("c changes").press("c").sees("merges cleanly").sees("+kept");
    assert!(!console.screen().contains('✎'));
    console
        .press("v")
        .sees("Only what changed")
        .sees("+second")
        .until("no b.txt", |screen| !screen.contains("b.txt"));
    console.press("M").sees("Merge mission 1").press("y").sees("is merged");
    assert_eq!(rig.origin("show main:a.txt"), "second");
}

#[test]
fn a_diff_so_far_runs_nothing_of_the_bees_and_leaves_its_clone_as_it_is() {
    let rig = Rig::new("--setup 'echo built > built.txt'");
    let script = format!(
        r#"echo done > b.txt; git add b.txt; git commit -qm 'A first commit'; echo loose > a.txt; echo new > c.txt
$ mkdir out; touch out/ignored; ln -s {0} link; echo '* filter=spy diff=spy' > .gitattributes
$ for key in core.fsmonitor filter.spy.clean diff.spy.textconv diff.external; do git config $key 'touch {0}.ran; false'; done
$ touch .git/index.lock; echo wait''ing; while [ ! -e go ]; do sleep 0.02; done; rm go"#,
        rig.write("private", "not for the bee").display()
    );
    let id = rig.start("w1", &format!("# Fly\n$ {script}\n"));
    rig.logs_with(id, "waiting");
    let state = || rig.shell("find ruche/clones -printf '%p %s %C@\n' | sort");
    let (before, diff) = (state(), rig.run("bee diff w1").ok());
    for part in ["A first commit", "+done", "+loose", "+new", "120000 link"] {
        assert_has(&diff, part);
    }
    assert!(!["built", "ignored", "not for the bee"].iter().any(|part| diff.contains(part)), "{diff}");
    let mut console = rig.console();
    console.sees("w1").press("4").sees("c diff so far").press("c").sees("its work so far").sees("+loose");
    assert_eq!(state(), before);
    assert!(!rig.path("private.ran").exists());

    rig.shell("echo later > ruche/clones/1/work/a.txt");
    console.press("u").sees("+later");
    rig.shell("touch ruche/clones/1/work/go");
    rig.ends(id, "done");
    console.sees("OUT OF DATE").press("u").sees("merges cleanly");
    assert_has(&rig.run("mission diff 1 --so-far").refused(), "no cycle in flight");
    assert_has(&rig.run("bee diff w1").refused(), "not in flight");
}

#[test]
fn plain_files_are_reviewed_in_flight_whole_and_since_a_rework() {
    let rig = Rig::new("");
    rig.shell("mkdir -p ruche/workspaces/w1; touch ruche/workspaces/w1/old");
    let script = format!(
        r#"seq 20 > notes; echo same > same; printf '\0\1' > data; rm old; ln -s {} link; mkfifo pipe
$ echo wait''ing; while [ ! -e go ]; do sleep 0.02; done; rm go"#,
        rig.write("private", "not for the bee").display()
    );
    let id = rig.launch("w1", &format!("# Notes\n$ {script}\n"));
    rig.logs_with(id, "waiting");
    let so_far = rig.run("mission diff 1").ok();
    for part in ["+20\n", "Sizes: 0 2", "b/old\ndeleted", "link (a link)", "pipe (a pipe"] {
        assert_has(&so_far, part);
    }
    assert!(!so_far.contains("not for the bee"));
    rig.release("w1");
    rig.ends(id, "done");

    rig.rework(id, "sed -i s/^10$/ten/ notes; rm data");
    rig.run("backup saved.tar.gz").ok();
    rig.run("sceau verify").ok();
    let since = rig.run("mission diff 1 --since-review").ok();
    assert!(
        since.contains("-10\n+ten\n") && since.contains("b/data\ndeleted") && !since.contains("same"),
        "{since}"
    );
    let mut console = rig.console();
    console.sees("w1").press("6").sees("c changes").press("c").sees("shown whole").sees("10 +ten");
    console.press("v").sees("10     -10").press("g").sees("Left out: link");
}
