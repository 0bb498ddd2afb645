//! Tags and submodules: where they come from, what a clone has of them, and what is delivered.

use serde_json::json;

use crate::hosted::{GITEA, Hosted, new_repository};
use crate::rig::Rig;
use crate::support::http::Server;
use crate::support::{Outcome, Ruche, assert_has};

/// `app` gets a tag and the submodule `lib`, which has the submodule `inner`. Both addresses are relative.
const NESTED: &str = r#"
    for name in inner lib; do
        git init -q --bare $name.git; git init -q $name; cd $name; git remote add origin "$PWD.git"
        printf 'out/\n.cache/\n' > .gitignore; git add -A; git commit -qm First; echo "$name 1" > file
        [ $name = inner ] || git submodule -q add ../inner.git
        git add -A; git commit -qm Second; git push -qu origin main; cd ..
    done
    cd app; git submodule -q add ../lib.git; git submodule -q update --init --recursive
    git commit -qm 'Add lib'; git tag -a v1 -m v1; git push -q --follow-tags"#;
const LISTED: &str = "--fetch-from lib.git --fetch-from inner.git";
/// What a clone has, on one line.
const LOOK: &str = r#"echo "<$(git describe --abbrev=0), $(cat lib/file), $(cat lib/inner/file), $(git status --short 2>&1)>""#;
const WHOLE: &str = "<v1, lib 1, inner 1, >";

fn nested() -> Rig {
    let rig = Rig::without_project(Ruche::served());
    rig.shell(NESTED);
    rig
}

fn lacks(rig: &Rig, id: i64) -> String {
    rig.show(id)["lacks"].to_string()
}

#[test]
fn the_clone_and_the_checkout_have_them_and_an_untouched_one_is_no_work() {
    let rig = nested();
    let setup =
        "--setup 'git submodule update --init --recursive; mkdir -p lib/.cache; touch lib/.cache/built'";
    rig.run(&format!("project add app origin.git {LISTED} {setup} --check '{LOOK}'")).ok();
    let id = rig.done(&format!("{LOOK}; cp lib/file copied"));
    assert_eq!(rig.logs(id).matches(WHOLE).count(), 2, "{}", rig.logs(id));
    let shown = rig.show(id);
    assert_eq!((&shown["left_out_count"], &shown["branch"]["commits"]), (&json!(0), &json!(1)), "{shown}");

    let logs = rig.rework(id, &format!("{LOOK}; git fsck --no-dangling && git show HEAD:copied > again"));
    assert_eq!(logs.matches(WHOLE).count(), 4, "{logs}");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.origin("show main:again"), "lib 1");
    assert!(!rig.has_clone(id));
    let before = rig.logs(id).matches(WHOLE).count();
    assert_eq!(rig.rework(id, &format!("{LOOK}; touch more")).matches(WHOLE).count(), before + 2);
}

#[test]
fn catching_up_moves_adds_and_removes_them_and_brings_new_tags() {
    let rig = nested();
    rig.run(&format!("project add app origin.git {LISTED}")).ok();
    let id = rig.done("echo two > a.txt; mkdir lib/out; touch lib/out/built");
    rig.shell("cd inner; echo 'inner 2' > file; git commit -qam Next; git push -q");
    rig.shell("cd lib; echo 'lib 2' > file; git -C inner pull -q; git commit -qam Next; git push -q");
    rig.push("git -C lib pull -q; git -C lib submodule -q update; git submodule -q add ../inner.git extra");
    rig.shell("cd app; git tag -a v2 -m v2; git push -q --tags");
    let catch_up = |script: &str| {
        rig.run(&format!("mission rework {id} --update")).arg(format!("$ {script}")).ok();
        let logs = rig.ends(id, "done");
        assert_eq!(
            rig.show(id)["branch"]["summary"],
            "1 file changed, 1 insertion(+), 1 deletion(-)",
            "{logs}"
        );
        logs
    };
    let logs = catch_up(&format!("{LOOK}; echo extra has $(cat extra/file); ls lib/out/*"));
    ["<v2, lib 2, inner 2, >", "extra has inner 2", "lib/out/built"]
        .iter()
        .for_each(|part| assert_has(&logs, part));

    rig.push("git rm -q extra lib");
    assert_has(&catch_up("echo left: $(ls) $(git status --short)."), "left: a.txt check.sh");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.origin("ls-tree --name-only main"), ".gitignore\n.gitmodules\na.txt\ncheck.sh");
}

#[test]
fn a_checkout_gives_its_own_copies_even_shallow_ones_and_she_is_told_what_it_lacks() {
    let rig = nested();
    rig.shell(
        "git clone -q --recurse-submodules --shallow-submodules file://$PWD/origin.git thin
        git clone -q origin.git half; git -C half submodule -q update --init
        cd thin; test $(git -C lib rev-parse --is-shallow-repository) = true; echo changed > a.txt; touch new",
    );
    let text = format!("# Look\n$ {LOOK}; git -C lib log --format='lib: %s'");
    let id = rig.propose("w1 --repo thin", &text);
    assert_has(&lacks(&rig, id), "the uncommitted changes to a.txt, new");
    rig.run(&format!("mission approve {id}")).ok();
    let logs = rig.ends(id, "done");
    [WHOLE, "lib: Second"].iter().for_each(|part| assert_has(&logs, part));
    assert!(rig.show(id)["branch"].is_null() && rig.show(id)["left_out_count"] == 0);
    assert_eq!(rig.rework(id, LOOK).matches(WHOLE).count(), 2);

    let told = rig.run("mission new w1 mission.md --repo half").ended().stderr;
    assert_has(&String::from_utf8_lossy(&told), "the submodule lib/inner: it is not checked out");

    // A nested address is relative to that of its parent, and not to her copy of it.
    rig.run(&format!("project add app half {LISTED}")).ok();
    assert_has(&rig.logs(rig.done(LOOK)), WHOLE);
}

#[test]
fn an_address_that_is_not_listed_is_named_and_never_contacted() {
    let (rig, listener) = (nested(), Server::page(""));
    let name = |path: &str, url: &str| {
        format!(
            "git config -f .gitmodules submodule.{path}.path {path}; git config -f .gitmodules submodule.{path}.url {url}; \
             mkdir -p {path}; git update-index --add --cacheinfo 160000,{},{path}",
            rig.shell(&format!("git init -q {path}; cd {path}; echo unlisted > {path}; git add .; git commit -qm {path}; git rev-parse HEAD"))
        )
    };
    let (web, host_path) = (format!("{}/a.git", listener.url()), rig.path("private").display().to_string());
    rig.push(&format!("{}; {}", name("web", &web), name("private", &host_path)));
    rig.run("project add app app --check 'cat private/* aside/* || true'").ok();
    let by_the_bee = format!("{}; {}; git commit -qam More", name("other", &web), name("aside", "./aside"));
    // A repository that merely lies in her checkout is no submodule of hers.
    rig.shell("mv aside app");
    let id = rig.propose("w1 --project app", &format!("# Look\n$ cat private/* lib/file; {by_the_bee}"));
    [&web, &host_path].iter().for_each(|url| assert_has(&lacks(&rig, id), &format!("--fetch-from {url}")));
    rig.run(&format!("mission approve {id}")).ok();
    let logs = rig.ends(id, "done");
    ["lib 1", "lacks the submodule other", "lacks the submodule aside"]
        .iter()
        .for_each(|part| assert_has(&logs, part));
    assert!(!logs.contains("unlisted"), "{logs}");
    assert_has(&rig.run(&format!("mission merge {id}")).refused(), "nobody else could fetch");
    assert!(listener.requests().is_empty());
}

#[test]
fn another_private_repository_of_the_forge_gets_the_token_only_once_it_is_listed() {
    let (rig, (name, lib)) = (Hosted::without_project(&[]), new_repository());
    rig.shell(&format!(
        "git init -q lib; cd lib; git lfs track '*.bin'; echo plain > file; echo large > a.bin
        git add -A; git commit -qm First; git remote add origin {}; git push -q origin main",
        GITEA.with_token(&lib)
    ));
    rig.push(&format!("git submodule -q add ../{name}.git lib"));
    rig.add("");
    let look = "echo \"<$(cat lib/file) $(cat lib/a.bin) $(git status --short 2>&1)>\"";
    let id = rig.done(look);
    assert_has(&lacks(&rig, id), &format!("{lib}, which is not listed"));
    assert_has(&rig.logs(id), "<  >");
    rig.run(&format!("project set app --fetch-from {lib}")).ok();
    let id = rig.done(look);
    assert_has(&rig.logs(id), "<plain large >");
    assert_eq!(rig.show(id)["left_out_count"], 0);
}

#[test]
fn a_commit_inside_a_submodule_is_delivered_only_after_it_was_pushed() {
    let rig = nested();
    rig.run(&format!("project add app origin.git {LISTED}")).ok();
    let inside = "cd lib; echo mine > file; git commit -qam Mine; cd ..";
    let id = rig.done(&format!("{inside}; git commit -qam 'Move lib'"));
    assert_has(&rig.run(&format!("mission merge {id}")).refused(), "the submodule lib");
    assert_has(&rig.run(&format!("mission take {id} --into app")).refused(), "the submodule lib");
    rig.shell(&format!("git -C lib.git fetch -q ../ruche/clones/{id}/work/lib HEAD:refs/heads/mine"));
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.shell("git clone -q --recurse-submodules origin.git fresh; cat fresh/lib/file"), "mine");

    for left in ["cd lib; echo more > file; git commit -qam More; cd ..", "echo more > lib/inner/file"] {
        let id = rig.done(&format!("{left}; date +%N > a.txt"));
        assert_eq!(rig.show(id)["left_out"][0]["reason"], "submodule");
        rig.run(&format!("mission merge {id}")).ok();
        assert!(rig.has_clone(id));
    }
}
