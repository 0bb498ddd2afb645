//! The Alerts tab, and the page of one alert.
//! The page holds its alert by id, so it never slides onto another.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::spec::TabSpec;
use super::{alert_keys, alert_steps, projects};
use crate::base::language::{Words, t, term, tr, translate};
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::AlertId;
use crate::protocol::{Alert, AlertAck, AlertList, AlertState, Request, Right, Snapshot};
use crate::ui::console::command::{Action, Command, PaneCommands, Scene, Step};
use crate::ui::console::commands::{general, proposals};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::lists::{ListId, Listed, Listing, Sort, SortKey, filter_words};
use crate::ui::console::form::{Field, Form};
use crate::ui::console::history::{History, Paged};
use crate::ui::console::job::Job;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId, Tab, TabEvent};
use crate::ui::console::widgets::list::{self, List};
use crate::ui::console::widgets::parts::{self, badge, plain};
use crate::ui::kit::Key;

pub const TAB: TabSpec = TabSpec {
    id: PaneId::new("Alerts", "Alertes"),
    command: "alerts",
    keys: &[Key::Char('8')],
    help: Words("Alerts", "Alertes"),
    commands: &with_steps([proposals::REVIEW_NEXT, general::OPEN, ACKNOWLEDGE]),
    pages: &[PaneCommands(ALERT_PAGE, &with_steps([OPEN_SUBJECT, ACKNOWLEDGE, general::COPY]))],
    new: || Box::new(Alerts::default()),
};

const ALERT_PAGE: PaneId = PaneId::new("Alert", "Alerte");

const OPEN_SUBJECT: Command =
    Command::new("subject", &[Key::Code(KeyCode::Enter)], Right::Watch, Action::Step(Step::OpenRow))
        .rank(120)
        .hint("look into it", "examiner")
        .help(
            "Open the alert's mission or project, or the log of its bee, Gateway or Swarmlet",
            "Ouvrir la mission ou le projet de l'alerte, ou le log de son abeille, Gateway ou Swarmlet",
        );

const ACKNOWLEDGE: Command =
    Command::new("acknowledge", &[Key::Char('a')], Right::Intervene, Action::Form(acknowledge))
        .rank(130)
        .hint("acknowledge", "acquitter")
        .help("Acknowledge the alert, with a note", "Acquitter l'alerte, avec une note")
        .when(|scene| open_alert(scene).is_some());

const fn with_steps([first, second, third]: [Command; 3]) -> [Command; 12] {
    let [log, open, horizon, edit, key, phare, undo, stop, retry] = alert_keys::ALL;
    [first, second, third, log, open, horizon, edit, key, phare, undo, stop, retry]
}

#[derive(Default)]
struct Alerts {
    history: History<Alert>,
}

struct AlertPage {
    /// As it was when the page opened. It shows only until the supervisor has said how it is now.
    opened: Alert,
}

impl Listed for Alert {
    const LIST: ListId = "alerts";
    const PAGED: bool = true;
    const SORTS: &[Sort<Self>] = &[
        (Words("severity", "gravité"), |alert| SortKey::amount(alert.severity as u64)),
        (Words("subject", "sujet"), |alert| SortKey::name(&alert.subject)),
        (Words("repeats", "répétitions"), |alert| SortKey::amount(alert.count.into())),
    ];

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn words(&self) -> String {
        let seen = if self.acknowledged_by.is_some() { "seen" } else { "" };
        filter_words(&[
            &self.id,
            &seen,
            &self.severity,
            &self.subject,
            &self.message,
            &translate(&self.message),
        ])
    }
}

impl Paged for Alert {
    fn number(&self) -> i64 {
        self.id.0
    }

    fn live(snapshot: &Snapshot) -> &[Self] {
        &snapshot.alerts
    }

    fn page_before(number: i64) -> Request {
        AlertList { before: Some(AlertId(number)) }.into()
    }
}

impl Pane for Alerts {
    fn id(&self) -> PaneId {
        TAB.id
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        focus(cx, self.history.current(cx))
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        Vec::from_iter(self.focus(cx).mission_id.map(|id| review::query(cx, id)))
    }

    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        self.history.current(cx).map(page)
    }
}

impl Tab for Alerts {
    fn listing(&self, cx: &Context) -> Listing {
        self.history.listing(cx)
    }

    fn update(&mut self, cx: &mut Context, event: TabEvent) -> Vec<Request> {
        self.history.update(cx, event)
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect) {
        let (theme, rows) = (&cx.theme, self.history.rows(cx));
        let picked = self.history.current(cx);
        let [top, bottom] = list::over_detail(cx, area, rows.len(), picked.is_some());
        let columns = [
            ("ID", 5),
            (tr("STATE", "ÉTAT"), 11),
            (tr("RAISED", "LEVÉE"), 7),
            (tr("SUBJECT", "SUJET"), 16),
            ("MESSAGE", 0),
        ];
        List {
            title: tr("Alerts", "Alertes"),
            rows,
            picked,
            columns,
            empty: tr("No alerts.", "Aucune alerte."),
        }
        .draw(cx, frame, top, |alert| {
            let seen = match alert.state {
                AlertState::Open => {
                    let (sign, style) = parts::severity(theme, alert.severity);
                    badge(sign, alert.severity, style)
                }
                AlertState::Acknowledged => badge("✓", "seen", theme.muted),
            };
            [
                plain(alert.id),
                seen,
                plain(parts::when(cx, alert.raised)),
                parts::message(&alert.subject),
                parts::message(&alert.message),
            ]
        });
        if let Some(picked) = picked {
            parts::panel(theme, frame, bottom, &translate(&picked.subject.to_string()), |width| {
                describe(cx, picked, width)
            });
        }
    }
}

pub fn live(cx: &Context, id: AlertId) -> Option<&Alert> {
    cx.live.alerts.iter().find(|alert| alert.id == id)
}

pub fn page(alert: &Alert) -> Box<dyn Page> {
    Box::new(AlertPage { opened: alert.clone() })
}

impl AlertPage {
    /// No request shows one alert, so this asks for the page of history that starts with it.
    fn reread(&self) -> AlertList {
        AlertList { before: Some(AlertId(self.opened.id.0 + 1)) }
    }

    fn alert<'a>(&'a self, cx: &'a Context) -> Option<&'a Alert> {
        live(cx, self.opened.id).or_else(|| match cx.fetched.get(self.reread()) {
            Some(page) => page.first().filter(|alert| alert.id == self.opened.id),
            None => Some(&self.opened),
        })
    }
}

impl Pane for AlertPage {
    fn id(&self) -> PaneId {
        ALERT_PAGE
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        focus(cx, self.alert(cx))
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        let reread = live(cx, self.opened.id).is_none().then(|| Query::by_the_clock(self.reread(), cx.now));
        reread.into_iter().chain(self.focus(cx).mission_id.map(|id| review::query(cx, id))).collect()
    }

    /// What the alert is about.
    fn open(&self, cx: &Context) -> Option<Box<dyn Page>> {
        match &self.alert(cx)?.subject {
            AlertSubject::Mission(id) => Some(Review::open(*id)),
            AlertSubject::Project(name) => Some(projects::page(name)),
            subject => alert_steps::log_of(cx, subject).map(FullLog::open),
        }
    }
}

/// With its subject, for the commands of its steps.
fn focus<'a>(cx: &'a Context, alert: Option<&'a Alert>) -> Focus<'a> {
    let subject = match alert.map(|alert| &alert.subject) {
        Some(AlertSubject::Mission(id)) => review::focus(cx, *id),
        Some(AlertSubject::Bee(name)) => Focus { bee: Some(name), ..Focus::default() },
        Some(AlertSubject::Project(name)) => Focus {
            project: cx.live.projects.iter().find(|project| project.name == *name),
            ..Focus::default()
        },
        _ => Focus::default(),
    };
    Focus { alert, ..subject }
}

impl Page for AlertPage {
    fn title(&self, _: &Context) -> String {
        format!("{} {}", ALERT_PAGE.name(), self.opened.id)
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let theme = &cx.theme;
        Body::Lines(
            self.alert(cx).map_or_else(|| parts::gone(theme, width), |alert| describe(cx, alert, width)),
        )
    }
}

/// For a pane where its keys do not work.
pub fn preview(cx: &Context, alert: &Alert, width: u16) -> Vec<Line<'static>> {
    let open = cx.keys.of(general::OPEN.name);
    let first = t!("{open} opens it, for these keys:", "{open} l'ouvre, pour ces touches :");
    with_keys(cx, alert, Some(Line::styled(first, cx.theme.muted)), width)
}

fn describe(cx: &Context, alert: &Alert, width: u16) -> Vec<Line<'static>> {
    with_keys(cx, alert, None, width)
}

fn with_keys(cx: &Context, alert: &Alert, first: Option<Line<'static>>, width: u16) -> Vec<Line<'static>> {
    let facts = vec![
        ("about", translate(&alert.subject.to_string())),
        ("what", translate(&alert.message)),
        ("next step", alert_keys::in_sentence(cx, &translate(&alert.next_step))),
    ];
    let history = vec![
        ("severity", term(alert.severity.into()).to_owned()),
        ("raised", text::count(alert.count, "time")),
        ("seen by", alert.acknowledged_by.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("note", alert.note.clone().unwrap_or_default()),
    ];
    let keys = alert_keys::lines(cx, alert, (alert.state == AlertState::Open).then_some(ACKNOWLEDGE), width);
    let mut lines = parts::facts(&cx.theme, facts, width);
    lines.extend(first.filter(|_| !keys.is_empty()).into_iter().chain(keys));
    lines.extend(parts::facts(&cx.theme, history, width));
    lines
}

fn open_alert(scene: &Scene) -> Option<AlertId> {
    scene.focus.alert.filter(|alert| alert.state == AlertState::Open).map(|alert| alert.id)
}

fn acknowledge(scene: &Scene) -> Option<Form> {
    let id = open_alert(scene)?;
    let hint = tr("What was done, if anything.", "Ce qui a été fait, le cas échéant.");
    let field = Field::sentence(&scene.cx.theme, "Note", hint);
    Some(Form::new(t!("Acknowledge alert {id}", "Acquitter l'alerte {id}"), [field], move |[note]| {
        let job = Job::call(AlertAck { id, note: note.clone() });
        Ok(job.settling(t!("Alert {id} is acknowledged.", "L'alerte {id} est acquittée.")))
    }))
}
