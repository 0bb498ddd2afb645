//! A ruche, the operatrice's checkout in `app`, and the bare repository `origin.git` that it pushes to.

#![allow(dead_code, reason = "each file uses a part of it")]

use std::ops::{Deref, DerefMut};
use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Ruche, eventually};

/// It fails if any `.txt` file holds the word `bad`.
pub const CHECK: &str = "--check 'sh check.sh'";

const FIRST_COMMIT: &str = r#"
    git config --global user.name Ops; git config --global user.email ops@corp.example
    git config --global init.defaultBranch main; git config --global protocol.file.allow always
    git init -q --bare origin.git; git init -q app; cd app
    echo one > a.txt; echo 'out/' > .gitignore
    echo 'if grep bad *.txt; then echo "1 failed"; exit 1; fi; echo "3 passed"' > check.sh
    git add -A; git commit -qm First; git remote add origin "$PWD/../origin.git"; git push -qu origin main"#;

/// Runs each line of its mission that starts with `$`, or only those of the last rework. When it is given a red
/// check, it runs those that start with `mend$` instead. `$input` is the data that it was given.
const BEE: &str = r#"input=$(cat)
    orders=$(awk '/^# Rework/ { text = "" } { text = text "\n" $0 } END { print text }' "$OPENCOMB_INSTRUCTIONS")
    if grep -q 'That check has failed' "$OPENCOMB_INSTRUCTIONS"; then start='mend\$'; else start='\$'; fi
    eval "$(printf '%s\n' "$orders" | sed -n "s/^$start //p")""#;

pub struct Rig(Ruche);

impl Rig {
    /// With the bee `w1`, and the project `app` on `origin.git`, added with these flags.
    pub fn new(flags: &str) -> Self {
        let rig = Self::without_project(Ruche::served());
        rig.run(&format!("project add app origin.git {flags}")).ok();
        rig
    }

    pub fn without_project(ruche: Ruche) -> Self {
        let rig = Self(ruche);
        rig.shell(FIRST_COMMIT);
        rig.bee("w1", "");
        rig
    }

    pub fn bee(&self, name: &str, flags: &str) {
        self.script_bee(name, flags, BEE);
    }

    /// As the operatrice, in the folder that holds `app`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.path("")).env("HOME", &self.home);
        shell.envs(self.variables.iter().cloned()).ok().trim().to_owned()
    }

    /// Somebody else commits what `script` does, and pushes it.
    #[track_caller]
    pub fn push(&self, script: &str) {
        self.shell(&format!(
            "cd app; git pull -q --ff-only; {script}; git add -A; git commit -qm Theirs; git push -q"
        ));
    }

    /// A Git command on `origin.git`.
    #[track_caller]
    pub fn origin(&self, words: &str) -> String {
        self.shell(&format!("git -C origin.git {words}"))
    }

    /// `words` are the bee, then any flags.
    #[track_caller]
    pub fn propose(&self, words: &str, text: &str) -> i64 {
        let file = self.write("mission.md", text);
        self.run(&format!("mission new {words}")).arg(file).ok().trim().parse().unwrap()
    }

    /// Proposes on `app`, and approves.
    #[track_caller]
    pub fn start(&self, words: &str, text: &str) -> i64 {
        let id = self.propose(&format!("{words} --project app"), text);
        self.run(&format!("mission approve {id}")).ok();
        id
    }

    /// A mission of `w1` that runs `script`, and must end well.
    #[track_caller]
    pub fn done(&self, script: &str) -> i64 {
        let id = self.start("w1", &format!("# A change\n$ {script}\n"));
        self.ends(id, "done");
        id
    }

    /// Gives its logs, once the rework has ended well.
    #[track_caller]
    pub fn rework(&self, id: i64, script: &str) -> String {
        self.run(&format!("mission rework {id}")).arg(format!("$ {script}")).ok();
        self.ends(id, "done")
    }

    #[track_caller]
    pub fn show(&self, id: i64) -> Value {
        self.json(&format!("mission show {id}"))
    }

    /// Makes each check that finds the file `hold.txt` print "holding", and wait while `gate/closed` is there.
    pub fn hold_checks(&self) {
        let gate = self.path("gate");
        self.shell("mkdir gate; touch gate/closed");
        self.run("bee set w1 --mount").arg(&gate).ok();
        let wait = format!("while [ -e {}/closed ]; do sleep 0.02; done", gate.display());
        self.run("project set app --check")
            .arg(format!("if [ -e hold.txt ]; then echo hold''ing; {wait}; fi; sh check.sh"))
            .ok();
    }

    /// Waits until the mission's checks have been held that many times.
    #[track_caller]
    pub fn held(&self, id: i64, times: usize) {
        eventually("a check that is held", || {
            (self.logs(id).matches("holding").count() == times).then_some(())
        });
    }

    pub fn has_clone(&self, id: i64) -> bool {
        self.root.join(format!("clones/{id}")).exists()
    }
}

impl Deref for Rig {
    type Target = Ruche;

    fn deref(&self) -> &Ruche {
        &self.0
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Ruche {
        &mut self.0
    }
}
