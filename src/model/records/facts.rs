//! The views in words, so that the console and the command line say the same things.

use jiff::Timestamp;

use super::{Allowance, Bee, Cycle};
use crate::base::language::{t, term};
use crate::base::text;

/// Labels and values. An empty value has nothing to say.
pub type Facts = Vec<(&'static str, String)>;

impl Bee {
    pub fn facts(&self, now: Timestamp) -> Facts {
        let settings = &self.settings;
        let paused_by =
            self.paused_by.map(|role| t!(" by {}", " par {}", term(&role.to_string()))).unwrap_or_default();
        let Allowance { daily_tokens, daily_dollars, price } = settings.allowance;
        let daily = daily_tokens
            .map(|tokens| text::count(tokens, "token"))
            .into_iter()
            .chain(daily_dollars.map(|usd| text::dollars(Some(usd))));
        let mut facts = vec![
            ("name", self.name.to_string()),
            ("about", settings.about.clone()),
            ("state", format!("{}{paused_by}", term(self.state.into()))),
            ("vitals", self.rest.as_ref().map(|rest| rest.words(now)).unwrap_or_default()),
            ("Teinte", self.teinte.trace()),
            ("brain", settings.brain.to_string()),
            ("program", self.command_line()),
            ("model", settings.model.clone().unwrap_or_default()),
            ("base URL", settings.base_url.clone().unwrap_or_default()),
            ("key", settings.key.clone().unwrap_or_default()),
            ("login", settings.login.as_ref().map(|home| home.display().to_string()).unwrap_or_default()),
            ("each day", daily.collect::<Vec<_>>().join(", ")),
            ("price", price.map(|price| price.to_string()).unwrap_or_default()),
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

impl Cycle {
    /// How long it ran, or has been running.
    pub fn elapsed(&self, now: Timestamp) -> String {
        text::duration(self.ended.unwrap_or(now).as_second() - self.started.as_second())
    }
}
