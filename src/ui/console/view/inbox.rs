//! The inbox: in brief on the overview, and in its tab over the picked item.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::list::{self, List};
use super::parts::{self, badge, plain};
use super::{egress, history, mission};
use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::ids::{AlertId, HostRequestId, QuestionId};
use crate::protocol::Right;
use crate::ui::console::inbox::{Kind, Waiting};
use crate::ui::console::keys::Action;
use crate::ui::console::pane::Pane;
use crate::ui::console::state::State;
use crate::ui::kit::{Theme, widgets};

const WIDTH_FOR_WORDS: u16 = 40;

pub fn summary(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, all) = (&state.theme, &state.inbox);
    let title =
        if state.may(Right::Operate) { tr("Needs you", "Vous attend") } else { tr("Waiting", "En attente") };
    let room = usize::from(area.height.saturating_sub(2));
    let shown = if all.len() > room { room.saturating_sub(1) } else { room };
    parts::panel(theme, frame, area, title, |width| {
        let line = |item: &Waiting| {
            let kind = parts::sign_if(width < WIDTH_FOR_WORDS, kind(theme, item.kind));
            let words = if item.kind == Kind::Mission {
                format!(" {}", item.text)
            } else {
                format!(" {}: {}", item.from, item.text)
            };
            let words =
                plain(text::fit(&text::one_line(&words), usize::from(width).saturating_sub(kind.width())));
            Line::from(vec![kind, words])
        };
        let key = state.keys.key(Action::Tab(Pane::Inbox));
        let rest = match all.len().saturating_sub(shown) {
            _ if all.is_empty() => t!("✓ Nothing.", "✓ Rien."),
            0 => String::new(),
            more => t!("and {more} more: {key}", "et {more} de plus : {key}"),
        };
        all.iter().take(shown).map(line).chain([Line::styled(rest, theme.muted)]).collect()
    });
}

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.inbox);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let from = list::name_width(rows.iter().map(|item| &*item.from));
    let columns = [
        (tr("KIND", "GENRE"), 11),
        (tr("SINCE", "DEPUIS"), 7),
        (tr("FROM", "DE"), from),
        (tr("WHAT", "QUOI"), 0),
    ];
    let empty = tr(
        "Nothing waits. Missions to approve, questions, requests for a host and alerts show here.",
        "Rien n'attend. Les missions à approuver, les questions, les demandes d'hôte et les alertes viennent ici.",
    );
    List { title: Pane::Inbox.name(), rows, picked: state.waiting(), columns, empty }.draw(
        state,
        frame,
        top,
        |item| {
            [
                kind(theme, item.kind),
                plain(history::when(state, item.since)),
                plain(&item.from),
                plain(&item.text),
            ]
        },
    );
    if let Some(item) = state.waiting() {
        let title = format!("{} {}", item.kind.word(), item.id);
        parts::panel(theme, frame, bottom, &title, |width| preview(state, item, width).unwrap_or_default());
    }
}

fn preview(state: &State, item: &Waiting, width: u16) -> Option<Vec<Line<'static>>> {
    let (theme, live) = (&state.theme, &state.live);
    Some(match item.kind {
        Kind::Mission => mission::preview(state, width),
        Kind::Alert(_) => {
            history::alert(theme, live.alerts.iter().find(|alert| alert.id == AlertId(item.id))?, width)
        }
        Kind::Host => egress::request(
            theme,
            live.host_requests.iter().find(|request| request.id == HostRequestId(item.id))?,
            width,
        ),
        Kind::Question => {
            let question = live.questions.iter().find(|question| question.id == QuestionId(item.id))?;
            let mut lines = parts::facts(
                theme,
                vec![("mission", question.mission.to_string()), ("Teinte", question.teinte.trace())],
                width,
            );
            lines.push(Line::default());
            lines.extend(widgets::paragraph(&question.text, width, Style::new()));
            lines
        }
    })
}

fn kind(theme: &Theme, kind: Kind) -> Span<'static> {
    let (sign, style) = match kind {
        Kind::Alert(severity) => parts::severity(theme, severity),
        Kind::Mission => ("◆", theme.accent),
        Kind::Question => ("?", theme.accent),
        Kind::Host => ("↗", theme.accent),
    };
    badge(sign, kind.word(), style)
}
