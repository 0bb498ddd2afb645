//! The Egress tab: the hosts that wait for a decision, over the stream of connections.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::list::{self, List};
use super::parts::{self, badge, plain};
use crate::base::language::{t, tr};
use crate::base::text;
use crate::protocol::{HostRequest, Passage, PassageState, RequestState, Verdict};
use crate::ui::console::state::State;
use crate::ui::kit::Theme;

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let [top, bottom] = list::over_detail(state, area, state.live.host_requests.len());
    requests(state, state.host_request(), frame, top);
    connections(state, frame, bottom);
}

fn requests(state: &State, picked: Option<&HostRequest>, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.host_requests);
    let bee = list::name_width(rows.iter().map(|request| &*request.bee));
    let columns = [("ID", 4), ("CYCLE", 13), (tr("BEE", "ABEILLE"), bee), (tr("HOST", "HÔTE"), 0)];
    let room = room_for_host(area, &columns);
    let empty = tr(
        "No host is waiting. A bee that tries one that no rule names is refused, and the host shows here.",
        "Aucun hôte n'attend. Une abeille qui en essaie un qu'aucune règle ne nomme est refusée, et l'hôte vient ici.",
    );
    List { title: tr("Requests", "Demandes"), rows, picked, columns, empty }.draw(
        state,
        frame,
        area,
        |request| {
            let cycle = request.cycle.map_or("run".to_owned(), |id| format!("#{id}"));
            let cycle = match request.state {
                RequestState::Live => badge("▶", cycle, theme.accent),
                RequestState::Ended => badge("■", t!("{cycle} ended", "{cycle} fini"), theme.muted),
            };
            let host = host(&request.place(), room);
            [
                plain(request.id),
                cycle,
                plain(&request.bee),
                if request.private { host.style(theme.warn) } else { host },
            ]
        },
    );
}

pub fn request(theme: &Theme, request: &HostRequest, width: u16) -> Vec<Line<'static>> {
    let cycle = request.cycle.map(|id| format!("{id}, ")).unwrap_or_default();
    let standing = match request.state {
        RequestState::Live => t!("{cycle}still running", "{cycle}encore en cours"),
        RequestState::Ended => t!("{cycle}ended", "{cycle}terminé"),
    };
    let asked = text::count(request.count, "time");
    parts::facts(
        theme,
        vec![
            ("host", request.place()),
            ("bee", request.bee.to_string()),
            ("cycle", standing),
            ("asked", asked),
        ],
        width,
    )
}

fn connections(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.passages);
    let bee = list::name_width(rows.iter().map(|passage| &*passage.bee));
    let columns = [
        (tr("BEGAN", "DÉBUT"), 8),
        (tr("BEE", "ABEILLE"), bee),
        ("VERDICT", 10),
        (tr("SENT", "ENVOYÉ"), 8),
        (tr("RECEIVED", "REÇU"), 8),
        (tr("HOST", "HÔTE"), 0),
    ];
    let room = room_for_host(area, &columns);
    let empty = tr(
        "No bee has opened a connection since the supervisor started.",
        "Aucune abeille n'a ouvert de connexion depuis le démarrage du superviseur.",
    );
    List { title: tr("Connections", "Connexions"), rows, picked: None, columns, empty }.draw(
        state,
        frame,
        area,
        |passage| {
            let began =
                passage.started.to_zoned_datetime(state.zone.clone()).strftime("%H:%M:%S").to_string();
            let ([sent, received], host) = (passage.volumes(), host(&passage.target, room));
            let reason = passage.reason.as_deref().unwrap_or_default();
            [
                plain(began),
                plain(&passage.bee),
                verdict(theme, passage),
                plain(sent),
                plain(received),
                plain(format!("{host}  {reason}")),
            ]
        },
    );
}

fn verdict(theme: &Theme, passage: &Passage) -> Span<'static> {
    let open = passage.state == PassageState::Open;
    let (sign, style) = match passage.verdict {
        Verdict::Allowed | Verdict::Model if open => ("▶", theme.info),
        Verdict::Allowed => ("↗", theme.good),
        Verdict::Model => ("↗", theme.muted),
        Verdict::Asked => ("◆", theme.accent),
        Verdict::Refused => ("⊘", theme.warn),
        Verdict::Failed => ("✗", theme.bad),
    };
    badge(sign, passage.verdict, style)
}

/// A name that does not fit loses its start: its end says who owns it.
fn host(target: &str, room: usize) -> Span<'static> {
    let target = text::one_line(target);
    match target.chars().count().checked_sub(room) {
        Some(over @ 1..) => plain(format!("…{}", target.chars().skip(over + 1).collect::<String>())),
        _ => plain(target),
    }
}

/// What the frame, its padding and the other columns leave.
fn room_for_host(area: Rect, columns: &[(&str, u16)]) -> usize {
    let taken: u16 = columns.iter().map(|(_, width)| width + 1).sum();
    area.width.saturating_sub(taken + 3).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_cannot_hide_its_owner() {
        assert_eq!(host("github.com.padding.evil.example:443", 20).content, "…ng.evil.example:443");
        assert_eq!(host("github.com:443", 14).content, "github.com:443");
    }
}
