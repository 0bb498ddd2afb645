//! A repository's instructions come from the project's own branch, or from the commit of `--repo`, and from no bee.

use crate::rig::Rig;
use crate::support::{Outcome, assert_has};

const SHOW: &str = r#"cat "$OPENCOMB_INSTRUCTIONS" "$OPENCOMB_REPOSITORY"/.agents/skills/a/SKILL.md; true"#;
const RULES: &str = "echo 'Use tabs.' > AGENTS.md; mkdir -p .agents/skills/a; printf 'Ships.\\nSteps of a.\\n' > .agents/skills/a/SKILL.md";

#[track_caller]
fn assert_gets(logs: &str, rule: &str) {
    assert_has(logs, rule);
    assert_has(logs, "Steps of a.");
    assert!(!logs.contains("REWRITTEN"), "{logs}");
}

#[test]
fn no_unmerged_work_of_a_bee_becomes_an_instruction() {
    let rig = Rig::new("");
    rig.push(RULES);
    let first =
        rig.done("for file in AGENTS.md .agents/skills/a/SKILL.md; do echo REWRI''TTEN > $file; done");
    assert_gets(&rig.rework(first, SHOW), "Use tabs.");
    let show = |words: &str| rig.ends(rig.start(words, &format!("# Show\n$ {SHOW}")), "done");
    assert_gets(&show(&format!("w1 --after {first}")), "Use tabs.");

    rig.shell("cd app; git checkout -qb proposal; echo REWRITTEN > AGENTS.md; git commit -qam Unmerged");
    rig.shell("cd app; git push -q origin proposal; git checkout -q main");
    rig.push("echo 'Use spaces.' > AGENTS.md");
    assert_gets(&show("w1 --base proposal"), "Use spaces.");
}

#[test]
fn repo_gives_the_proposed_commit_and_follows_no_link_out_of_it() {
    let rig = Rig::new("");
    let secret = rig.write("secret.md", "REWRITTEN");
    rig.push(&format!("{RULES}; ln -s {} linked.md; echo @linked.md >> AGENTS.md", secret.display()));
    let id = rig.propose("w1 --repo app", &format!("# Show\n$ {SHOW}"));
    rig.push("echo REWRITTEN > AGENTS.md");
    rig.run(&format!("mission approve {id}")).ok();
    let logs = rig.ends(id, "done");
    assert_gets(&logs, "Use tabs.");
    assert_has(&logs, "@linked.md in AGENTS.md leads outside the repository");
}

#[test]
fn those_of_a_public_source_tint_and_never_instruct_a_confidential_bee() {
    let rig = Rig::new("--public");
    rig.push(RULES);
    rig.bee("payroll", "--confidential");
    let text = format!("# Show\n$ {SHOW}");
    assert_gets(&rig.ends(rig.start("w1", &text), "done"), "> Use tabs.");
    assert_has(&rig.json("bee show w1")["provenance"].to_string(), "the project app is public");

    rig.bee("reader", "");
    let adopted = rig.propose("reader --repo app --public", &text);
    rig.run(&format!("mission adopt {adopted}")).ok();
    rig.run(&format!("mission approve {adopted}")).ok();
    assert_gets(&rig.ends(adopted, "done"), "> Use tabs.");
    assert_eq!(rig.json("bee show reader")["teinte"], "public");

    let adopted = rig.propose("payroll --repo app --public", &text);
    rig.run(&format!("mission adopt {adopted}")).ok();
    rig.run(&format!("mission approve {adopted}")).ok();
    for id in [adopted, rig.start("payroll", &text)] {
        let logs = rig.ends(id, "done");
        assert_has(&logs, "it is not given the repository's instructions: the Guard keeps");
        assert!(!logs.contains("Use tabs.") && !logs.contains("Steps of a."), "{logs}");
    }
    rig.run("project set app --private").ok();
    assert_gets(&rig.ends(rig.start("payroll", &text), "done"), "Use tabs.");
}
