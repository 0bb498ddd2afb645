//! The rows of every page but the conversation itself: lists, an approval, a mission, the login, the help.
//! It draws nothing, so keys can ask how long a page is.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::keys::{self, Action, Place};
use super::state::{Login, Page, State};
use super::{markdown, view};
use crate::gateway::Approval;
use crate::protocol::{Mission, MissionDetail, MissionState};
use crate::screen::{Theme, widgets};
use crate::text;

type Rows = Vec<Line<'static>>;

/// The number of rows to choose from, when the page is a list that has some.
pub(super) fn choices(state: &State) -> Option<usize> {
    let count = match state.page {
        Page::Conversations => state.conversations.len(),
        Page::Missions => state.missions.list.len(),
        _ => 0,
    };
    (count > 0 && state.help.is_none()).then_some(count)
}

pub(super) fn last_cursor(state: &State) -> usize {
    match choices(state) {
        Some(count) => count - 1,
        None => rows(state).len().saturating_sub(view::reading_area(state).height.into()),
    }
}

pub(super) fn shows_the_end(state: &State) -> bool {
    view::fits(state.size) && state.cursor >= last_cursor(state)
}

pub(super) fn title(state: &State) -> String {
    match &state.page {
        _ if state.help.is_some() => "Help".to_owned(),
        Page::Chat => state.title_of(&state.thread.key),
        Page::Conversations => "Conversations".to_owned(),
        Page::Approval(_) => "Your AI asks to run this, as you".to_owned(),
        Page::Missions => "Your missions".to_owned(),
        Page::Mission(id) => format!("Mission {id}"),
        Page::Propose => "New mission".to_owned(),
        Page::Login(_) => "Sign in".to_owned(),
    }
}

pub(super) fn rows(state: &State) -> Rows {
    let mut page = Writer { theme: &state.theme, width: view::reading_area(state).width, rows: Vec::new() };
    match &state.page {
        _ if state.help.is_some() => page.help(),
        Page::Chat => page.welcome(state),
        Page::Conversations => page.conversations(state),
        Page::Approval(approval) => page.approval(state, approval),
        Page::Missions => page.missions(state),
        Page::Mission(id) => match state.missions.detail.as_ref().filter(|detail| detail.mission.id == *id) {
            Some(detail) => page.mission(detail),
            None => page.aside("Loading…"),
        },
        Page::Propose => page.bee(state),
        Page::Login(login) => page.login(login, state.uses_key),
    }
    page.rows
}

struct Writer<'a> {
    theme: &'a Theme,
    width: u16,
    rows: Rows,
}

impl Writer<'_> {
    fn say(&mut self, content: &str, style: Style) {
        self.rows.extend(widgets::paragraph(content, self.width, style));
    }

    fn aside(&mut self, content: &str) {
        self.say(content, self.theme.muted);
    }

    fn heading(&mut self, title: &str) {
        self.say(&format!("\n{title}"), self.theme.accent);
    }

    fn welcome(&mut self, state: &State) {
        if state.thread.loaded {
            self.heading(&format!("Hello, {}.", state.user));
            self.say("\nThis is your own AI. Ask it a question, or give it a goal: it goes on working after you leave.", Style::new());
            self.aside("\nIt can run commands as you, and read or change any file that your account can.");
        }
    }

    fn help(&mut self) {
        self.aside("Your AI can run commands as you: your OS account is the boundary.");
        for place in Place::iter() {
            self.heading(&place.to_string());
            for row in keys::TABLE.iter().filter(|row| row.place == place) {
                let keys = row.keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                self.rows.push(Line::from(vec![
                    Span::styled(format!("  {keys:<16}"), self.theme.info),
                    row.help.into(),
                ]));
            }
        }
    }

    fn conversations(&mut self, state: &State) {
        if state.conversations.is_empty() {
            self.aside("No conversation yet. One starts with its first message.");
        }
        for listed in &state.conversations {
            let (doing, style) = if state.approvals.iter().any(|approval| approval.conversation == listed.key)
            {
                ("needs you".to_owned(), self.theme.warn)
            } else if listed.busy {
                ("working".to_owned(), self.theme.good)
            } else {
                let age = listed.updated.map(|updated| state.now.duration_since(updated).as_secs());
                (age.map(|age| format!("{} ago", text::duration(age))).unwrap_or_default(), self.theme.muted)
            };
            let mark = if listed.key == state.thread.key { "● " } else { "  " };
            self.rows.push(Line::from(vec![
                Span::styled(format!("{doing:>10}  "), style),
                Span::styled(mark, self.theme.accent),
                state.title_of(&listed.key).into(),
            ]));
        }
    }

    fn approval(&mut self, state: &State, approval: &Approval) {
        if !state.is_pending(approval) {
            self.say("This request no longer waits for you.\n", self.theme.warn);
        }
        self.aside(&format!("From: {}", state.title_of(&approval.conversation)));
        for line in &approval.context {
            self.aside(line);
        }
        self.rows.push(Line::default());
        // A row that only wraps is told apart from a new line of the command.
        for line in approval.action.split('\n') {
            for (at, row) in text::wrap(line, self.width.saturating_sub(2).into()).into_iter().enumerate() {
                let margin = Span::styled(if at == 0 { "$ " } else { "  " }, self.theme.accent);
                self.rows.push(Line::from(vec![margin, Span::styled(row, Style::new().bold())]));
            }
        }
    }

    fn missions(&mut self, state: &State) {
        let missions = &state.missions;
        let bee_width = missions.list.iter().map(|mission| mission.bee.len()).max().unwrap_or(0);
        for Mission { id, state, bee, title, .. } in &missions.list {
            self.rows.push(Line::from(vec![
                Span::styled(format!("{id:>4}  "), self.theme.muted),
                Span::styled(format!("{:<10}", state.to_string()), self.standing(*state).1),
                Span::styled(format!("{bee:<bee_width$}  "), self.theme.info),
                text::one_line(title).into(),
            ]));
        }
        if missions.list.is_empty() {
            self.say("A mission is an order for a bee: an agent that works alone, in a sandbox, once the operatrice has approved it.\n", Style::new());
            match (missions.loaded, missions.bees.is_empty()) {
                (false, _) => {}
                (true, true) => self.aside("No bee is open to you. Ask the operatrice to open one."),
                (true, false) => self.aside(&format!(
                    "You have none yet. Press {} to write one.",
                    keys::name(Action::Compose)
                )),
            }
        }
    }

    fn mission(&mut self, detail: &MissionDetail) {
        let mission = &detail.mission;
        let (meaning, style) = self.standing(mission.state);
        self.say(&mission.title, Style::new().bold());
        self.say(&format!("{} · {} · {meaning}", mission.state, mission.bee), style);
        if let Some(reason) = &mission.reason {
            self.heading("Reason");
            self.say(reason, Style::new());
        }
        if let Some(report) = &detail.report {
            self.heading("Result");
            self.rows.extend(markdown::rows(report, self.theme, self.width));
        }
        self.heading("Text");
        match (&detail.text, &detail.seal_error) {
            (Some(text), _) => self.say(text.trim_end(), Style::new()),
            (None, problem) => self.say(problem.as_deref().unwrap_or("It cannot be read."), self.theme.bad),
        }
    }

    fn standing(&self, state: MissionState) -> (&'static str, Style) {
        match state {
            MissionState::Proposed => ("it waits for the operatrice", self.theme.warn),
            MissionState::Approved | MissionState::Scheduled => ("it waits for the bee", self.theme.info),
            MissionState::Running => ("the bee is at work", self.theme.info),
            MissionState::Done => ("the bee has finished", self.theme.good),
            MissionState::Rejected => ("it will not run", self.theme.bad),
            MissionState::Failed | MissionState::Stopped => ("it did not finish", self.theme.bad),
        }
    }

    fn bee(&mut self, state: &State) {
        let Some(name) = &state.missions.bee else { return };
        let about =
            state.missions.bees.iter().find(|bee| bee.name == *name).map(|bee| text::one_line(&bee.about));
        self.rows.push(Line::from(vec![
            Span::styled("For ", self.theme.muted),
            Span::styled(format!("{name}  "), self.theme.accent),
            about.unwrap_or_default().into(),
        ]));
        self.aside("The operatrice reads it first. The bee gets this text, and none of your files.");
    }

    fn login(&mut self, login: &Login, uses_key: bool) {
        match login {
            Login::TypingKey => {
                self.say("Give the API key from your model provider.", Style::new());
                self.aside("It is kept in your home, and only your Gateway uses it.");
            }
            Login::Working if uses_key => {
                self.aside("Saving your key… If your Gateway is starting, this waits for it.")
            }
            Login::Working => self.aside("Asking ChatGPT for a one-time code…"),
            Login::Code(code) => {
                self.say(
                    "1. Open this page on any device, and sign in to your ChatGPT account:\n",
                    Style::new(),
                );
                self.say(&format!("   {}\n", code.url), self.theme.info);
                self.say("2. Enter this code, and never give it to anyone:\n", Style::new());
                self.say(&format!("   {}\n", code.code), self.theme.accent);
                self.aside("This page closes by itself once you have. The code lasts 15 minutes.");
            }
            Login::Failed(reason) => self.say(&format!("Not signed in: {reason}."), self.theme.bad),
        }
    }
}
