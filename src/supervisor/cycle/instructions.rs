//! Shares out what a cycle is told between its system prompt and its input, and says whether its session can go on.
//! It never resumes a session under another system prompt: a provider would refuse that session's thinking.

use anyhow::Result;
use serde_json::json;

use crate::brain;
use crate::model::horizon::prompt::{self, Briefing, InstructionParts};
use crate::model::sceau;
use crate::protocol::{BeeSettings, Phare, TOOLS_VERSION};
use crate::ruche::Session;

#[derive(Default)]
pub struct Instructions {
    /// The file of instructions.
    pub text: String,
    pub briefing: Briefing,
    /// The session to resume.
    pub session: Option<Session>,
    /// Unset for a brain that keeps no session, and so finds everything in the file.
    pub lasts: bool,
    /// What a session that has `text` as its system prompt is stored with.
    pub digest: String,
    pub last_phare: i64,
}

impl Instructions {
    /// `parts` holds the texts of all of `phares`. `saved` is the session that the bee has.
    pub fn of(
        settings: &BeeSettings,
        parts: InstructionParts,
        phares: &[Phare],
        saved: Option<Session>,
    ) -> Result<Self> {
        let brain = brain::of(settings)?;
        let roll_call = prompt::roll_call(parts.phares);
        if !brain.keeps_sessions() {
            let briefing = Briefing { roll_call, ..Briefing::default() };
            return Ok(Self { text: prompt::instructions(&parts), briefing, ..Self::default() });
        }
        let with_phares_up_to = |last_phare: i64| {
            // A mission's own Phares end with it, and the session does not.
            let (first, later): (Vec<_>, Vec<_>) =
                phares.iter().partition(|phare| phare.id.0 <= last_phare && phare.mission.is_none());
            let first: Vec<_> = first.iter().map(|phare| phare.text.clone()).collect();
            let text = prompt::session_instructions(&InstructionParts { phares: &first, ..parts });
            let briefing = Briefing {
                identity: prompt::identity(parts.bee),
                instructions: text.clone(),
                mission: prompt::cycle_orders(&parts),
                roll_call: roll_call.clone(),
                phares: phares.iter().map(|phare| (phare.id, phare.text.clone())).collect(),
                later: later.iter().map(|phare| phare.id).collect(),
                repeats_phares: !brain.reports_compaction(),
            };
            Self { digest: digest(settings, &text), text, briefing, session: None, lasts: true, last_phare }
        };
        let resumed = saved.and_then(|session| {
            let same = with_phares_up_to(session.last_phare);
            session.digest.starts_with(&same.digest).then_some(Self { session: Some(session), ..same })
        });
        Ok(resumed.unwrap_or_else(|| with_phares_up_to(phares.last().map_or(0, |phare| phare.id.0))))
    }

    /// Completes the text with what only the cycle's own task can read, which may be nothing. Until then, the session
    /// has been judged by the first part of its digest alone.
    pub fn append(&mut self, section: &str) {
        if !section.is_empty() {
            self.text += section;
            self.briefing.instructions += section;
            self.digest += &sceau::sha256(section);
        }
        self.session.take_if(|session| session.digest != self.digest);
    }

    /// The part of the input that is not data.
    pub fn orders(&self, is_resumed: bool) -> String {
        let Briefing { mission, roll_call, later, .. } = &self.briefing;
        match (self.lasts, is_resumed || !later.is_empty()) {
            (false, _) => String::new(),
            (true, true) => format!("{roll_call}{mission}\n"),
            (true, false) => format!("{}\n", mission.trim_start()),
        }
    }
}

/// With the settings from which a CLI makes its own part of the system prompt, and its list of tools.
fn digest(settings: &BeeSettings, text: &str) -> String {
    let BeeSettings { model, program, args, enclos, walls, .. } = settings;
    sceau::sha256(
        json!([
            text,
            model,
            program.as_ref().map(|path| path.to_string_lossy()),
            args,
            settings.has_login(),
            enclos,
            walls.mcp,
            walls.variables,
            TOOLS_VERSION
        ])
        .to_string(),
    )
}
