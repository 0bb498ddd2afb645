//! The Egress tab: the hosts that wait for a decision, over the stream of connections; and the page of one request.
//! A long host name never loses its end, which says who owns it.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::spec::TabSpec;
use crate::base::language::{Words, t, tr, translate};
use crate::base::text;
use crate::model::ids::HostRequestId;
use crate::protocol::{
    Decision, EgressDecide, HostRequest, Passage, PassageState, RequestState, Right, Verdict,
};
use crate::ui::console::command::{Action, Command, Confirmation, PaneCommands, Scene};
use crate::ui::console::commands::general;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::{BY_BEE, ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::job::Job;
use crate::ui::console::pane::{Body, Page, Pane, PaneId, Tab};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, badge, plain};
use crate::ui::kit::{Key, Theme};

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Egress", "Sorties"),
    command: "egress",
    keys: &[Key::Char('7')],
    help: Words("Egress", "Sorties"),
    commands: &[general::OPEN, ALLOW_ONCE, ALLOW, DENY],
    pages: &[PaneCommands(REQUEST_PAGE, &[ALLOW_ONCE, ALLOW, DENY, general::COPY])],
    new: || Box::new(Egress),
};

const REQUEST_PAGE: PaneId = PaneId::new("Request", "Demande");

const ALLOW_ONCE: Command = Command::new(
    "allow-once",
    &[Key::Char('o')],
    Right::Operate,
    Action::Confirm(|scene| decide(scene, Decision::ThisCycle)),
)
.rank(140)
.hint("allow once", "une fois")
.help("Allow the host until its cycle ends", "Permettre l'hôte jusqu'à la fin de son cycle");

const ALLOW: Command = Command::new(
    "allow",
    &[Key::Char('a')],
    Right::Operate,
    Action::Confirm(|scene| decide(scene, Decision::Always)),
)
.rank(150)
.hint("allow always", "toujours")
.help("Add the host to the bee's allow list", "Ajouter l'hôte à ceux que l'abeille peut joindre");

const DENY: Command = Command::new(
    "deny",
    &[Key::Char('d')],
    Right::Operate,
    Action::Confirm(|scene| decide(scene, Decision::Deny)),
)
.rank(160)
.hint("deny", "refuser")
.help("Deny the host to the bee", "Refuser l'hôte à l'abeille");

struct Egress;

struct RequestPage(HostRequestId);

impl Listed for HostRequest {
    const LIST: ListId = "egress";
    const SORTS: &[Sort<Self>] = &[
        (BY_BEE, |request| SortKey::name(&request.bee)),
        (Words("host", "hôte"), |request| SortKey::name(&request.target)),
    ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[&self.id, &self.bee, &self.target])
    }
}

/// The connections follow the filter and the order of the requests above them.
impl Listed for Passage {
    const LIST: ListId = HostRequest::LIST;
    const SORTS: &[Sort<Self>] = &[
        (BY_BEE, |passage| SortKey::name(&passage.bee)),
        (Words("host", "hôte"), |passage| SortKey::name(&passage.target)),
    ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        filter_words(&[&self.bee, &self.verdict, &self.target])
    }
}

fn current(cx: &Context) -> Option<&HostRequest> {
    cx.lists.current(&cx.live.host_requests)
}

pub fn request(cx: &Context, id: HostRequestId) -> Option<&HostRequest> {
    cx.live.host_requests.iter().find(|request| request.id == id)
}

pub fn page(id: HostRequestId) -> Box<dyn Page> {
    Box::new(RequestPage(id))
}

impl Pane for Egress {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        Some(page(current(cx)?.id))
    }
}

impl Tab for Egress {
    fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(&cx.live.host_requests, current(cx))
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let [top, bottom] = list::over_detail(cx, area, cx.live.host_requests.len(), true);
        requests(cx, current(cx), frame, top);
        connections(cx, frame, bottom);
    }
}

impl Pane for RequestPage {
    fn id(&self) -> PaneId {
        REQUEST_PAGE
    }
}

impl Page for RequestPage {
    fn title(&self, _: &Context) -> String {
        format!("{} {}", REQUEST_PAGE.name(), self.0)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let theme = &cx.theme;
        Body::Lines(
            request(cx, self.0)
                .map_or_else(|| parts::gone(theme, width), |request| describe(theme, request, width)),
        )
    }
}

fn decide(scene: &Scene, decision: Decision) -> Option<Confirmation> {
    let request = match scene.pane_as() {
        Some(RequestPage(id)) => request(scene.cx, *id)?,
        None => current(scene.cx)?,
    };
    if decision == Decision::ThisCycle && request.state != RequestState::Live {
        return None;
    }
    let (bee, place) = (&request.bee, request.place());
    let (question, notice) = match decision {
        Decision::ThisCycle => (
            t!(
                "Let {bee} reach {place} until this cycle ends?",
                "Laisser {bee} joindre {place} jusqu'à la fin de ce cycle ?"
            ),
            tr("allowed for this cycle", "permis pour ce cycle"),
        ),
        Decision::Always => (
            t!("Let {bee} reach {place}, from now on?", "Laisser {bee} joindre {place}, désormais ?"),
            tr("allowed", "permis"),
        ),
        Decision::Deny => (
            t!("Deny {place} to {bee}, from now on?", "Refuser {place} à {bee}, désormais ?"),
            tr("denied", "refusé"),
        ),
    };
    let job = Job::call(EgressDecide { id: request.id, decision });
    Some((question, job.settling(t!("{} is {notice}.", "{} est {notice}.", request.target))))
}

fn requests(cx: &Context, picked: Option<&HostRequest>, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&cx.theme, &cx.live.host_requests);
    let bee = list::name_width(rows.iter().map(|request| &*request.bee));
    let columns = [("ID", 4), ("CYCLE", 13), (tr("BEE", "ABEILLE"), bee), (tr("HOST", "HÔTE"), 0)];
    let room = room_for_host(area, &columns);
    let empty = tr(
        "No host is waiting. A bee that tries one that no rule names is refused, and the host shows here.",
        "Aucun hôte n'attend. Une abeille qui en essaie un qu'aucune règle ne nomme est refusée, et l'hôte vient ici.",
    );
    List { title: tr("Requests", "Demandes"), rows, picked, columns, empty }.draw(
        cx,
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

pub fn describe(theme: &Theme, request: &HostRequest, width: u16) -> Vec<Line<'static>> {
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

fn connections(cx: &Context, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&cx.theme, &cx.live.passages);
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
        cx,
        frame,
        area,
        |passage| {
            let began = passage.started.to_zoned_datetime(cx.zone.clone()).strftime("%H:%M:%S").to_string();
            let ([sent, received], host) = (passage.volumes(), host(&passage.target, room));
            let reason = translate(passage.reason.as_deref().unwrap_or_default());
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
