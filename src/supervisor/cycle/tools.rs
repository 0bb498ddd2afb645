//! The bee's own tools that read or change the ruche.

use anyhow::{Result, bail, ensure};

use super::call_gate::CallGate;
use super::plan_tool;
use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::horizon::{self, Entry, prompt};
use crate::model::ids::MissionId;
use crate::model::teinte::Teinte;
use crate::protocol::{Found, LineKind, ToolCall};
use crate::ruche::Ruche;
use crate::supervisor::egress::Egress;
use crate::supervisor::proposals;
use crate::supervisor::upkeep::DiskSpace;

const MOST_QUESTIONS_IN_A_ROUND: usize = 5;
const MOST_OPEN_QUESTIONS: usize = 50;
const LONGEST_QUESTION: usize = 2000;
const MOST_FOUND: usize = 5;
const LONGEST_FOUND: usize = 4000;

pub struct Tools<'a> {
    pub(super) ruche: &'a Ruche,
    pub(super) egress: &'a Egress,
    pub(super) disk: &'a DiskSpace,
    pub(super) gate: &'a CallGate,
    pub(super) mission: MissionId,
}

impl Tools<'_> {
    pub fn run(&self, call: ToolCall) -> Result<String> {
        match call {
            ToolCall::Carnet { text } => self.write_carnet(&text::normalise(&text)),
            ToolCall::Search { words } => self.search(&words),
            ToolCall::Ask { question } => self.ask(text::normalise(&question).trim()),
            ToolCall::Propose { bee, mission } => self.propose(&bee, &mission),
            ToolCall::Plan { plan } => {
                self.disk.require_room(self.ruche)?;
                plan_tool::hand_in(self.ruche, self.gate, &self.ruche.missions().get(self.mission)?, &plan)
            }
            ToolCall::Finish { report } => Ok(self.finish(report)),
            ToolCall::News | ToolCall::Hook { .. } | ToolCall::Swarmlet { .. } => {
                bail!("this tool is served at the door")
            }
        }
    }

    fn write_carnet(&self, text: &str) -> Result<String> {
        let used = horizon::used([text]);
        let budget = self.ruche.config.horizon.carnet.get();
        ensure!(used <= budget, "that is {used} characters, and the carnet holds {budget}; shorten it");
        let bee = self.ruche.bees().get(self.bee())?;
        self.ruche.horizons().write_carnet(&bee, text, self.gate.teinte(), &Author::bee(&bee.name))?;
        self.note(&format!("its carnet is now {}", text::count(used as u64, "character")));
        Ok(format!("Your carnet is sealed: {used} of {budget} characters."))
    }

    fn search(&self, words: &str) -> Result<String> {
        let entry = |found: Found| Entry {
            number: 0,
            source: format!("{}, {}", found.entry.source, found.created),
            text: text::shorten_middle(&found.entry.text, LONGEST_FOUND),
            teinte: found.entry.teinte,
        };
        let found: Vec<_> =
            self.ruche.archive().search(self.bee(), words)?.into_iter().take(MOST_FOUND).map(entry).collect();
        if found.is_empty() {
            return Ok("Nothing in your archive has all those words.".to_owned());
        }
        self.gate.mark(self.ruche, self.egress, &Teinte::mix(found.iter().map(|entry| &entry.teinte)))?;
        Ok(prompt::zone("Archive", &found))
    }

    fn ask(&self, question: &str) -> Result<String> {
        let length = question.chars().count();
        ensure!(
            (1..=LONGEST_QUESTION).contains(&length),
            "a question has 1 to {LONGEST_QUESTION} characters"
        );
        let mission = self.ruche.missions().get(self.mission)?;
        let mut open = self.ruche.questions().open()?;
        open.retain(|question| question.bee == *self.bee());
        let holding = open.iter().filter(|question| question.holds(&mission)).count();
        ensure!(
            holding < MOST_QUESTIONS_IN_A_ROUND && open.len() < MOST_OPEN_QUESTIONS,
            "{} of your questions still wait for an answer; end the cycle",
            open.len()
        );
        let id = self.ruche.questions().ask(
            self.bee(),
            mission.id,
            mission.round,
            question,
            &self.gate.teinte(),
        )?;
        self.gate.seen.lock().questions.push(id);
        self.note(&format!("it asks question {id}"));
        Ok(format!(
            "Question {id} is with the operatrice. Go on with what does not depend on it, or end the cycle: \
             unless you finish the mission, you get another once she has answered."
        ))
    }

    fn propose(&self, to: &str, text: &str) -> Result<String> {
        let mut others = self.ruche.bees().names()?;
        others.retain(|name| name != self.bee());
        others.sort();
        let Some(other) = others.iter().find(|name| &***name == to) else {
            let names: Vec<&str> = others.iter().map(|name| &**name).collect();
            bail!("propose it to one of the other bees: [{}]", names.join(", "));
        };
        self.gate.require_may_speak()?;
        let author = Author::bee(self.bee());
        let project = self.ruche.missions().get(self.mission)?.cargo.project.map(|terms| terms.id);
        let id = proposals::propose_unattended(
            self.ruche,
            self.disk,
            &author,
            other,
            text,
            &self.gate.teinte(),
            project,
        )?;
        self.note(&format!("it proposes mission {id} to {other}"));
        Ok(format!("Mission {id} is sealed in your name, and waits for the operatrice's approval."))
    }

    fn finish(&self, report: Option<String>) -> String {
        let report = report.map(|report| report.trim().to_owned()).filter(|report| !report.is_empty());
        self.gate.seen.lock().finished = Some(report);
        self.note("it says that the mission is finished");
        "The mission ends with this cycle. End your turn now.".to_owned()
    }

    fn bee(&self) -> &Name {
        &self.gate.account.bee
    }

    fn note(&self, line: &str) {
        self.gate.log.line(LineKind::Note, line);
    }
}
