//! How the screen is shared between the header, the page, the banners and the text field.
//! It draws nothing, so keys can ask how much room a page has.

use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};
use ratatui::text::Line;
use tui_textarea::TextArea;

use super::commands::Offer;
use super::keys::{self, Action};
use super::state::{Link, Login, Page, State};
use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::protocol::MissionState;
use crate::ui::kit::widgets;

const SMALLEST: Size = Size::new(24, 10);
const TALLEST_MESSAGE: usize = 8;
const TALLEST_MENU: usize = 8;
/// Of a question, in its banner.
const LONGEST_QUESTION: usize = 100;

pub(super) struct Areas {
    pub header: Rect,
    pub page: Rect,
    pub banners: Rect,
    pub menu: Rect,
    pub field: Rect,
    pub footer: Rect,
}

pub(super) fn fits(size: Size) -> bool {
    size.width >= SMALLEST.width && size.height >= SMALLEST.height
}

/// Where the rows of the transcript, or of a page, go.
pub(super) fn reading_area(state: &State) -> Rect {
    let page = areas(state, state.size).page;
    // The conversation has no side borders, so that its text can be selected and copied.
    page.inner(Margin::new(if is_chat(state) { 1 } else { 2 }, 1))
}

pub(super) fn is_chat(state: &State) -> bool {
    state.page == Page::Chat && state.help.is_none()
}

/// The commands that complete the draft.
pub(super) fn menu(state: &State) -> Vec<Offer<'_>> {
    if is_chat(state) { state.menu.offers() } else { Vec::new() }
}

pub(super) fn field(state: &State) -> Option<(&'static str, &TextArea<'static>)> {
    match state.page {
        _ if state.help.is_some() => None,
        Page::Chat => Some(("Message", &state.composer.editor)),
        Page::Question => {
            let answers = state.answers.as_ref().filter(|answers| answers.question().takes_text)?;
            Some((tr("Your answer", "Votre réponse"), &answers.draft().editor))
        }
        Page::Propose if state.missions.proposing => {
            Some((tr("Proposing…", "Envoi…"), &state.missions.editor))
        }
        Page::Propose => Some(("Mission", &state.missions.editor)),
        Page::Attach => Some((tr("Path", "Chemin"), &state.missions.path_editor)),
        Page::Login(Login::TypingKey) => Some((tr("API key", "Clé d'API"), &state.key_editor)),
        _ => None,
    }
}

pub(super) fn areas(state: &State, size: Size) -> Areas {
    let banners = (banners(state, size.width.saturating_sub(2)).len() as u16).min(size.height / 4);
    let field = match field(state) {
        None => 0,
        Some(_) if state.page == Page::Propose => size.height.saturating_sub(banners + 7).max(3),
        Some((_, editor)) => {
            let width = usize::from(size.width.saturating_sub(4));
            let lines = editor.lines().iter().take(TALLEST_MESSAGE);
            let rows =
                lines.map(|line| text::wrap(&text::shorten(line, width * TALLEST_MESSAGE), width).len());
            (rows.sum::<usize>().min(TALLEST_MESSAGE) as u16).min(size.height / 3) + 2
        }
    };
    let menu = match menu(state).len().min(TALLEST_MENU) as u16 {
        0 => 0,
        rows => rows.min(size.height / 3) + 2,
    };
    let heights = [
        Constraint::Length(1),
        Constraint::Fill(1),
        banners.into(),
        menu.into(),
        field.into(),
        Constraint::Length(1),
    ];
    let [header, page, banners, menu, field, footer] =
        Layout::vertical(heights).areas(Rect::new(0, 0, size.width, size.height));
    Areas { header, page, banners: banners.inner(Margin::new(1, 0)), menu, field, footer }
}

/// What needs the employee. A banner only ever names a key: it never takes one.
pub(super) fn banners(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let mut said = Vec::new();
    if let Some(notice) = &state.notice {
        said.push((notice.text.clone(), if notice.is_bad { theme.bad } else { theme.good }));
    }
    if let (Page::Missions | Page::Mission(_), Some(problem)) = (&state.page, &state.missions.problem) {
        said.push((
            t!("Missions are out of reach: {problem}.", "Les missions sont hors d'atteinte : {problem}."),
            theme.bad,
        ));
    }
    if is_chat(state) {
        if let Some((newest, others)) = state.missions.followed.news(&state.missions.list).split_first() {
            let more = if others.is_empty() {
                String::new()
            } else {
                t!(", and {} more ended", ", et {} autres finies", others.len())
            };
            let (id, ending, key) = (newest.id, term(newest.state.into()), keys::name(Action::Missions));
            said.push((
                t!(
                    "Mission {id}: {ending}{more}. {key} to read it.",
                    "Mission {id} : {ending}{more}. {key} pour la lire."
                ),
                if newest.state == MissionState::Done { theme.good } else { theme.warn },
            ));
        }
        if let Link::Down(reason) = &state.link {
            said.push((reason.clone(), theme.warn));
        } else if state.needs_login {
            said.push((
                t!(
                    "Your AI needs your login. {} to sign in.",
                    "Votre IA a besoin de votre connexion : {}.",
                    keys::name(Action::LogIn)
                ),
                theme.warn,
            ));
        }
    }
    if !state.approvals.is_empty() && !matches!(state.page, Page::Approval(_)) {
        let waiting = text::count(state.approvals.len() as u64, "command");
        let way = if is_chat(state) {
            t!("{} to review", "{} pour lire", keys::name(Action::Review))
        } else {
            t!("See the chat", "Voyez la conversation")
        };
        said.push((
            t!("▲ {waiting} to approve. {way}.", "▲ {waiting} à permettre. {way}."),
            theme.warn.bold(),
        ));
    }
    if let Some(asked) = state.next_questions().filter(|_| state.page != Page::Question) {
        let question = text::shorten(&text::one_line(&asked.list[0].text), LONGEST_QUESTION);
        let way = match is_chat(state) {
            true if state.approvals.is_empty() => {
                t!("{} to answer", "{} pour répondre", keys::name(Action::Review))
            }
            true => t!("The command comes first", "La commande d'abord"),
            false => t!("See the chat", "Voyez la conversation"),
        };
        said.push((
            t!("? Your AI asks: “{question}” {way}.", "? Votre IA demande : « {question} » {way}."),
            theme.warn.bold(),
        ));
    }
    said.iter()
        .flat_map(|(sentence, style)| widgets::paragraph(&text::shorten(sentence, 600), width, *style))
        .collect()
}
