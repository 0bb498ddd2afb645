//! The views in words, so that the console and the command line say the same things.

use jiff::Timestamp;

use super::{Bee, Cycle, Entry, Horizon, LineKind, Mission, MissionDetail, Spending, Zone};
use crate::teinte::Teinte;
use crate::text;

/// Labels and values. An empty value has nothing to say.
pub type Facts = Vec<(&'static str, String)>;

impl Bee {
    pub fn facts(&self) -> Facts {
        let settings = &self.settings;
        let paused_by = self.paused_by.map(|role| format!(" by {role}")).unwrap_or_default();
        let mut facts = vec![
            ("name", self.name.to_string()),
            ("about", settings.about.clone()),
            ("state", format!("{}{paused_by}", self.state)),
            ("brain", settings.brain.to_string()),
            ("program", self.command_line()),
            ("model", settings.model.clone().unwrap_or_default()),
            ("base URL", settings.base_url.clone().unwrap_or_default()),
            ("key", settings.key.clone().unwrap_or_default()),
        ];
        facts.extend(self.wall_facts());
        facts.extend([
            ("open to", settings.open_to.iter().map(|cell| &**cell).collect::<Vec<_>>().join(", ")),
            ("workspace", self.workspace.display().to_string()),
        ]);
        facts
    }

    pub fn command_line(&self) -> String {
        let words = self
            .settings
            .program
            .iter()
            .filter_map(|path| path.to_str())
            .chain(self.settings.args.iter().map(String::as_str));
        shlex::try_join(words).unwrap_or_default()
    }
}

impl Mission {
    pub fn limits(&self) -> String {
        match self.cycles {
            1 => format!("1 cycle of at most {} min", self.minutes),
            cycles => format!("up to {cycles} cycles of at most {} min", self.minutes),
        }
    }
}

impl MissionDetail {
    pub fn facts(&self) -> Facts {
        let mission = &self.mission;
        let decided_by =
            mission.decided_by.as_ref().map(|who| format!(" (decided by {who})")).unwrap_or_default();
        let public =
            if mission.teinte == Teinte::Public { "public: its text may come from anyone" } else { "" };
        vec![
            ("state", format!("{}{decided_by}", mission.state)),
            ("reason", mission.reason.clone().unwrap_or_default()),
            ("bee", mission.bee.to_string()),
            ("limits", mission.limits()),
            ("author", mission.author.clone()),
            ("Teinte", public.to_owned()),
            (
                "seal",
                self.seal_error.as_ref().map_or(format!("holds, revision {}", mission.revision), |error| {
                    format!("BROKEN: {error}")
                }),
            ),
            ("sha256", mission.sha256.clone()),
        ]
    }
}

impl Cycle {
    /// How long it ran, or has been running.
    pub fn elapsed(&self, now: Timestamp) -> String {
        text::duration(self.ended.unwrap_or(now).as_second() - self.started.as_second())
    }
}

impl Spending {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl Horizon {
    pub fn zones(&self) -> [(&'static str, &Zone); 3] {
        [("Phares", &self.phares), ("Récit", &self.recit), ("Vif", &self.vif)]
    }
}

impl Zone {
    pub fn fill(&self) -> String {
        format!("{} / {}", text::grouped(self.used as u64), text::grouped(self.budget as u64))
    }
}

impl Entry {
    pub fn origin(&self) -> String {
        format!("{}{}", self.source, if self.teinte == Teinte::Public { " · public" } else { "" })
    }
}

impl LineKind {
    /// Every line has one, so that a bee's own text cannot pass for a verdict or a note.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Output => " ",
            Self::Stderr => "!",
            Self::Tool => "▸",
            Self::Result => "│",
            Self::Error => "✗",
            Self::Allowed => "↗",
            Self::Refused => "⊘",
            Self::Note => "·",
        }
    }
}
