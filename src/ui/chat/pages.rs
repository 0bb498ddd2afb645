//! The rows of every page but the conversation itself: lists, an approval, a mission, the login, the help.
//! It draws nothing, so keys can ask how long a page is.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::keys::{self, Action, Place};
use super::state::{Login, Page, State};
use super::{layout, markdown};
use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::cell::gateway::Approval;
use crate::protocol::{Mission, MissionDetail, MissionState};
use crate::ui::kit::{Theme, widgets};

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
        None => rows(state).len().saturating_sub(layout::reading_area(state).height.into()),
    }
}

pub(super) fn shows_the_end(state: &State) -> bool {
    layout::fits(state.size) && state.cursor >= last_cursor(state)
}

pub(super) fn title(state: &State) -> String {
    match &state.page {
        _ if state.help.is_some() => t!("Help", "Aide"),
        Page::Chat => state.title_of(&state.thread.key),
        Page::Conversations => "Conversations".to_owned(),
        Page::Approval(_) => {
            t!("Your AI asks to run this, as you", "Votre IA demande à lancer ceci, en votre nom")
        }
        Page::Missions => t!("Your missions", "Vos missions"),
        Page::Mission(id) => format!("Mission {id}"),
        Page::Propose => t!("New mission", "Nouvelle mission"),
        Page::Login(_) => t!("Sign in", "Connexion"),
    }
}

pub(super) fn rows(state: &State) -> Rows {
    let mut page = Writer { theme: &state.theme, width: layout::reading_area(state).width, rows: Vec::new() };
    match &state.page {
        _ if state.help.is_some() => page.help(),
        Page::Chat => page.welcome(state),
        Page::Conversations => page.conversations(state),
        Page::Approval(approval) => page.approval(state, approval),
        Page::Missions => page.missions(state),
        Page::Mission(id) => match state.missions.detail.as_ref().filter(|detail| detail.mission.id == *id) {
            Some(detail) => page.mission(detail),
            None => page.aside(tr("Loading…", "Chargement…")),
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
            self.heading(&t!("Hello, {}.", "Bonjour, {}.", state.user));
            self.say(tr("\nThis is your own AI. Ask it a question, or give it a goal: it goes on working after you leave.", "\nVoici votre propre IA. Posez-lui une question, ou donnez-lui un but : elle continue après votre départ."), Style::new());
            self.aside(tr("\nIt can run commands as you, and read or change any file that your account can.", "\nElle peut lancer des commandes en votre nom, et lire ou changer tout fichier à la portée de votre compte."));
        }
    }

    fn help(&mut self) {
        self.aside(tr(
            "Your AI can run commands as you: your OS account is the boundary.",
            "Votre IA peut lancer des commandes en votre nom : votre compte est la limite.",
        ));
        for place in Place::iter() {
            self.heading(place.name());
            for row in keys::TABLE.iter().filter(|row| row.place == place) {
                let keys = row.keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                self.rows.push(Line::from(vec![
                    Span::styled(format!("  {keys:<16}"), self.theme.info),
                    row.help.get().into(),
                ]));
            }
        }
    }

    fn conversations(&mut self, state: &State) {
        if state.conversations.is_empty() {
            self.aside(tr(
                "No conversation yet. One starts with its first message.",
                "Aucune conversation encore. Elle commence à son premier message.",
            ));
        }
        for listed in &state.conversations {
            let (doing, style) = if state.approvals.iter().any(|approval| approval.conversation == listed.key)
            {
                (t!("needs you", "à vous"), self.theme.warn)
            } else if listed.busy {
                (t!("working", "au travail"), self.theme.good)
            } else {
                let age = listed.updated.map(|updated| state.now.duration_since(updated).as_secs());
                (
                    age.map(|age| t!("{} ago", "il y a {}", text::duration(age))).unwrap_or_default(),
                    self.theme.muted,
                )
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
            self.say(
                tr("This request no longer waits for you.\n", "Cette demande ne vous attend plus.\n"),
                self.theme.warn,
            );
        }
        self.aside(&t!("From: {}", "De : {}", state.title_of(&approval.conversation)));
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
                Span::styled(format!("{:<10}", term((*state).into())), self.standing(*state).1),
                Span::styled(format!("{bee:<bee_width$}  "), self.theme.info),
                text::one_line(title).into(),
            ]));
        }
        if missions.list.is_empty() {
            self.say(tr("A mission is an order for a bee: an agent that works alone, in a sandbox, once the operatrice has approved it.\n", "Une mission est un ordre pour une abeille : un agent qui travaille seul, dans un enclos, une fois que l'opératrice l'a approuvée.\n"), Style::new());
            match (missions.loaded, missions.bees.is_empty()) {
                (false, _) => {}
                (true, true) => self.aside(tr(
                    "No bee is open to you. Ask the operatrice to open one.",
                    "Aucune abeille ne vous est ouverte. Demandez à l'opératrice d'en ouvrir une.",
                )),
                (true, false) => self.aside(&t!(
                    "You have none yet. Press {} to write one.",
                    "Vous n'en avez pas encore. {} pour en écrire une.",
                    keys::name(Action::Compose)
                )),
            }
        }
    }

    fn mission(&mut self, detail: &MissionDetail) {
        let mission = &detail.mission;
        let (meaning, style) = self.standing(mission.state);
        self.say(&mission.title, Style::new().bold());
        self.say(&format!("{} · {} · {meaning}", term(mission.state.into()), mission.bee), style);
        if let Some(reason) = &mission.reason {
            self.heading(tr("Reason", "Motif"));
            self.say(reason, Style::new());
        }
        if let Some(report) = &detail.report {
            self.heading(tr("Result", "Résultat"));
            self.rows.extend(markdown::rows(report, self.theme, self.width));
        }
        self.heading(tr("Text", "Texte"));
        match (&detail.text, &detail.seal_error) {
            (Some(text), _) => self.say(text.trim_end(), Style::new()),
            (None, problem) => self.say(
                problem.as_deref().unwrap_or(tr("It cannot be read.", "Il est illisible.")),
                self.theme.bad,
            ),
        }
    }

    fn standing(&self, state: MissionState) -> (&'static str, Style) {
        match state {
            MissionState::Proposed => {
                (tr("it waits for the operatrice", "elle attend l'opératrice"), self.theme.warn)
            }
            MissionState::Approved | MissionState::Scheduled => {
                (tr("it waits for the bee", "elle attend l'abeille"), self.theme.info)
            }
            MissionState::Running => (tr("the bee is at work", "l'abeille est au travail"), self.theme.info),
            MissionState::Done => (tr("the bee has finished", "l'abeille a fini"), self.theme.good),
            MissionState::Rejected => (tr("it will not run", "elle ne partira pas"), self.theme.bad),
            MissionState::Failed | MissionState::Stopped => {
                (tr("it did not finish", "elle n'a pas abouti"), self.theme.bad)
            }
        }
    }

    fn bee(&mut self, state: &State) {
        let Some(name) = &state.missions.bee else { return };
        let about =
            state.missions.bees.iter().find(|bee| bee.name == *name).map(|bee| text::one_line(&bee.about));
        self.rows.push(Line::from(vec![
            Span::styled(tr("For ", "Pour "), self.theme.muted),
            Span::styled(format!("{name}  "), self.theme.accent),
            about.unwrap_or_default().into(),
        ]));
        self.aside(tr(
            "The operatrice reads it first. The bee gets this text, and none of your files.",
            "L'opératrice la lit d'abord. L'abeille reçoit ce texte, et aucun de vos fichiers.",
        ));
    }

    fn login(&mut self, login: &Login, uses_key: bool) {
        match login {
            Login::TypingKey => {
                self.say(
                    tr(
                        "Give the API key from your model provider.",
                        "Donnez la clé d'API de votre fournisseur de modèle.",
                    ),
                    Style::new(),
                );
                self.aside(tr(
                    "It is kept in your home, and only your Gateway uses it.",
                    "Elle reste dans votre dossier, et seule votre Gateway s'en sert.",
                ));
            }
            Login::Working if uses_key => self.aside(tr(
                "Saving your key… If your Gateway is starting, this waits for it.",
                "Enregistrement de votre clé… Si votre Gateway démarre, cela l'attend.",
            )),
            Login::Working => self.aside(tr(
                "Asking ChatGPT for a one-time code…",
                "Demande d'un code à usage unique à ChatGPT…",
            )),
            Login::Code(code) => {
                self.say(
                    tr(
                        "1. Open this page on any device, and sign in to your ChatGPT account:\n",
                        "1. Ouvrez cette page sur un appareil, et connectez-vous à votre compte ChatGPT :\n",
                    ),
                    Style::new(),
                );
                self.say(&format!("   {}\n", code.url), self.theme.info);
                self.say(
                    tr(
                        "2. Enter this code, and never give it to anyone:\n",
                        "2. Saisissez ce code, et ne le donnez jamais à personne :\n",
                    ),
                    Style::new(),
                );
                self.say(&format!("   {}\n", code.code), self.theme.accent);
                self.aside(tr(
                    "This page closes by itself once you have. The code lasts 15 minutes.",
                    "Cette page se ferme ensuite d'elle-même. Le code vaut 15 minutes.",
                ));
            }
            Login::Failed(reason) => {
                self.say(&t!("Not signed in: {reason}.", "Connexion manquée : {reason}."), self.theme.bad)
            }
        }
    }
}
