//! What a bee's own tools do. The door knows which cycle is calling, so a call never names its bee.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::core::Core;
use super::desk::Desk;
use crate::base::name::Name;
use crate::base::text;
use crate::model::horizon::{self, Entry, prompt};
use crate::model::teinte::Teinte;
use crate::protocol::{Bee, CycleState, LineKind, RunResult, ToolCall};

const MOST_CALLS: u32 = 500;
const MOST_QUESTIONS_IN_A_ROUND: usize = 5;
const MOST_OPEN_QUESTIONS: usize = 50;
const LONGEST_QUESTION: usize = 2000;
const MOST_FOUND: usize = 5;
const LONGEST_FOUND: usize = 4000;

pub async fn call(desk: Arc<Desk>, body: &[u8]) -> Result<String> {
    ensure!(desk.account.cycle.is_some(), "a summariser has no tools");
    let call: ToolCall = serde_json::from_slice(body).context("the call is not understood")?;
    match call {
        ToolCall::News => return Ok(desk.news()),
        ToolCall::Hook { subagent } => {
            desk.clear_unseen().await?;
            // News is given once, and would end with the subagent.
            return Ok(if subagent { String::new() } else { desk.news() });
        }
        _ => {}
    }
    let calls = {
        let mut state = desk.state();
        state.tool_calls += 1;
        state.tool_calls
    };
    ensure!(
        calls <= MOST_CALLS,
        "that is over {MOST_CALLS} calls to these tools in one cycle; end the cycle"
    );
    match call {
        ToolCall::Swarmlet { name, input } => run_swarmlet(desk, name.parse()?, &input).await,
        call => desk.core.clone().ask(true, move |core| core.use_tool(&desk, call)).await,
    }
}

async fn run_swarmlet(desk: Arc<Desk>, name: Name, input: &str) -> Result<String> {
    let input = serde_json::from_str(input).context("the input must be JSON")?;
    let caller = desk.clone();
    let start = move |core: &mut Core| {
        let bee = &caller.account.bee;
        let granted = core.ruche.swarmlet(&name).is_ok_and(|swarmlet| swarmlet.terms.grant.contains(bee));
        ensure!(granted, "no Swarmlet `{name}` is granted to you");
        require_voice(&caller)?;
        ensure!(
            !std::mem::replace(&mut caller.state().calls_a_swarmlet, true),
            "your last Swarmlet is still running; wait for it"
        );
        core.start_swarmlet(&name, input, caller.teinte(), &format!("bee:{bee}"))
            .inspect_err(|_| caller.state().calls_a_swarmlet = false)
    };
    let ended = desk.core.ask(true, start).await?.await;
    desk.state().calls_a_swarmlet = false;
    let RunResult { run, output } = ended?;
    // Even its failure may quote what it read.
    let (reader, teinte) = (desk.clone(), run.teinte.clone());
    desk.core.ask(true, move |core| core.mark_cycle(&reader, &teinte)).await?;
    let text =
        if run.state == CycleState::Done { output.to_string() } else { run.reason.unwrap_or_default() };
    let fenced = Entry {
        number: 0,
        source: format!("Swarmlet {} {}", run.swarmlet, run.state),
        text,
        teinte: run.teinte,
    }
    .quoted();
    ensure!(run.state == CycleState::Done, fenced);
    Ok(fenced)
}

/// A proposal or a Swarmlet's input would be a way out.
fn require_voice(desk: &Desk) -> Result<()> {
    let confidential = desk.state().confidential;
    ensure!(
        !(confidential && desk.teinte().is_public()),
        "you are confidential and have read text of public origin, so only the operatrice can hear you; put it in your report"
    );
    Ok(())
}

impl Core {
    fn use_tool(&self, desk: &Desk, call: ToolCall) -> Result<String> {
        ensure!(desk.log.progress().borrow().live, "the cycle has ended");
        let (bee, teinte) = (self.ruche.bee(&desk.account.bee)?, desk.teinte());
        let note = |line: String| desk.log.line(LineKind::Note, &line);
        match call {
            ToolCall::News | ToolCall::Hook { .. } | ToolCall::Swarmlet { .. } => {
                bail!("this tool is not served here")
            }
            ToolCall::Carnet { text } => {
                let text = text::normalise(&text);
                let (used, budget) = (horizon::used([&*text]), self.ruche.config.horizon.carnet.get());
                ensure!(
                    used <= budget,
                    "that is {used} characters, and the carnet holds {budget}; shorten it"
                );
                self.ruche.write_carnet(&bee, &text, teinte, &format!("bee:{}", bee.name))?;
                note(format!("its carnet is now {}", text::count(used as u64, "character")));
                Ok(format!("Your carnet is sealed: {used} of {budget} characters."))
            }
            ToolCall::Search { words } => self.search_for(&bee, &words, desk),
            ToolCall::Ask { question } => {
                let question = text::normalise(&question).trim().to_owned();
                let length = question.chars().count();
                ensure!(
                    (1..=LONGEST_QUESTION).contains(&length),
                    "a question has 1 to {LONGEST_QUESTION} characters"
                );
                let (mission, mut open) =
                    (self.ruche.mission(desk.account.mission)?, self.ruche.open_questions()?);
                open.retain(|question| question.bee == bee.name);
                let holding = open.iter().filter(|question| question.holds(&mission)).count();
                ensure!(
                    holding < MOST_QUESTIONS_IN_A_ROUND && open.len() < MOST_OPEN_QUESTIONS,
                    "{} of your questions still wait for an answer; end the cycle",
                    open.len()
                );
                let id = self.ruche.ask(&bee.name, mission.id, mission.round, &question, &teinte)?;
                note(format!("it asks question {id}"));
                Ok(format!(
                    "Question {id} is with the operatrice. Go on with what does not depend on it, or end the cycle: \
                     unless you finish the mission, you get another once she has answered."
                ))
            }
            ToolCall::Propose { bee: other, mission } => {
                let others: Vec<Name> = self
                    .ruche
                    .bees()?
                    .into_iter()
                    .map(|bee| bee.name)
                    .filter(|name| *name != bee.name)
                    .collect();
                let names = || others.iter().map(|name| &**name).collect::<Vec<_>>().join(", ");
                let other = others.iter().find(|name| ***name == *other);
                let other =
                    other.with_context(|| format!("propose it to one of the other bees: [{}]", names()))?;
                require_voice(desk)?;
                let id = self.propose_unattended(&format!("bee:{}", bee.name), other, &mission, &teinte)?;
                note(format!("it proposes mission {id} to {other}"));
                Ok(format!("Mission {id} is sealed in your name, and waits for the operatrice's approval."))
            }
            ToolCall::Finish { report } => {
                desk.state().finished =
                    Some(report.map(|report| report.trim().to_owned()).filter(|report| !report.is_empty()));
                note("it says that the mission is finished".to_owned());
                Ok("The mission ends with this cycle. End your turn now.".to_owned())
            }
        }
    }

    fn search_for(&self, bee: &Bee, words: &str, desk: &Desk) -> Result<String> {
        let found = self.ruche.search(&bee.name, words)?.into_iter().take(MOST_FOUND).map(|found| Entry {
            number: 0,
            source: format!("{}, {}", found.entry.source, found.created),
            text: text::shorten_middle(&found.entry.text, LONGEST_FOUND),
            teinte: found.entry.teinte,
        });
        let found: Vec<_> = found.collect();
        self.mark_cycle(desk, &Teinte::mix(found.iter().map(|entry| &entry.teinte)))?;
        Ok(if found.is_empty() {
            "Nothing in your archive has all those words.".to_owned()
        } else {
            prompt::zone("Archive", &found)
        })
    }
}
