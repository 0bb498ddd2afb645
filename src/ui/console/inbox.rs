//! All that waits for a person, as one list.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::pane::Pane;
use crate::base::language::tr;
use crate::protocol::{AlertState, MissionState, Right, Severity, Snapshot};

#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    pub kind: Kind,
    pub id: i64,
    /// A bee, or an alert's subject.
    pub from: String,
    pub text: String,
    pub since: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alert(Severity),
    Mission,
    Question,
    Host,
}

/// Critical alerts, then the rest, oldest first: what arrives moves no other row but for those.
pub fn gather(live: &Snapshot) -> Vec<Waiting> {
    let item = |kind, id, from: &str, text: &str, since| Waiting {
        kind,
        id,
        from: from.to_owned(),
        text: text.to_owned(),
        since,
    };
    let alerts = live.alerts.iter().filter(|alert| alert.state == AlertState::Open);
    let missions = live.missions.iter().filter(|mission| mission.state == MissionState::Proposed);
    let mut all: Vec<_> =
        alerts
            .map(|alert| {
                item(
                    Kind::Alert(alert.severity),
                    alert.id.0,
                    &alert.subject.to_string(),
                    &alert.message,
                    alert.raised,
                )
            })
            .chain(missions.map(|mission| {
                item(Kind::Mission, mission.id.0, &mission.bee, &mission.title, mission.created)
            }))
            .chain(
                live.questions
                    .iter()
                    .map(|asked| item(Kind::Question, asked.id.0, &asked.bee, &asked.text, asked.asked)),
            )
            .chain(
                live.host_requests
                    .iter()
                    .map(|host| item(Kind::Host, host.id.0, &host.bee, &host.target, host.asked)),
            )
            .collect();
    all.sort_by_key(|item| (Reverse(item.kind == Kind::Alert(Severity::Critical)), item.since, item.id));
    all
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Alert(_) => tr("alert", "alerte"),
            Self::Mission => "mission",
            Self::Question => "question",
            Self::Host => tr("host", "hôte"),
        }
    }

    /// The page that shows it.
    pub fn pane(self) -> Pane {
        match self {
            Self::Alert(_) => Pane::Alert,
            Self::Mission => Pane::Review,
            Self::Question => Pane::Question,
            Self::Host => Pane::Request,
        }
    }

    /// What it takes to be told of it. Whoever watches is told of an alert.
    pub fn concerns(self) -> Right {
        if matches!(self, Self::Alert(_)) { Right::Watch } else { Right::Operate }
    }
}

impl Waiting {
    pub fn is(&self, other: &Self) -> bool {
        (self.kind.pane(), self.id) == (other.kind.pane(), other.id)
    }
}
