//! All that waits for a person, as one list: for the inbox, the overview and notifications.
//! It is made from the live state alone, never from older pages of history.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::base::language::{tr, translate};
use crate::model::ids::{AlertId, HostRequestId, MissionId, QuestionId};
use crate::protocol::{AlertState, Mission, MissionState, Right, Severity, Snapshot};

#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    pub item: Item,
    /// Set for a row of another host. Its item means nothing on this one.
    pub host: Option<usize>,
    /// A bee, or an alert's subject.
    pub from: String,
    pub text: String,
    /// More words for a filter: those of finished work's project and check.
    pub about: String,
    pub since: Timestamp,
    /// Of an alert.
    pub severity: Option<Severity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Alert(AlertId),
    Mission(MissionId),
    /// By its goal.
    Plan(MissionId),
    /// Finished work.
    Decision(MissionId),
    Question(QuestionId),
    Host(HostRequestId),
}

/// Critical alerts, then the rest, oldest first: what arrives moves no other row but for those.
pub fn gather(live: &Snapshot) -> Vec<Waiting> {
    let row = |item, from: &str, text: &str, since| Waiting {
        item,
        host: None,
        from: from.to_owned(),
        text: text.to_owned(),
        about: String::new(),
        since,
        severity: None,
    };
    let alerts = live.alerts.iter().filter(|alert| alert.state == AlertState::Open).map(|alert| Waiting {
        severity: Some(alert.severity),
        ..row(
            Item::Alert(alert.id),
            &translate(&alert.subject.to_string()),
            &translate(&alert.message),
            alert.raised,
        )
    });
    let proposals = live.missions.iter().filter(|mission| mission.state == MissionState::Proposed);
    let missions = proposals
        .map(|mission| row(Item::Mission(mission.id), &mission.bee, &mission.title, mission.created));
    let goals = live.missions.iter().filter(|mission| mission.has_plan_to_approve());
    let plans = goals
        .map(|goal| row(Item::Plan(goal.id), &goal.bee, &goal.title, goal.planned.unwrap_or(goal.created)));
    let decisions = live.missions.iter().filter(|mission| waits_for_decision(mission));
    let decisions = decisions.map(|mission| Waiting {
        about: format!("{} {}", mission.project.as_deref().unwrap_or_default(), mission.check_in_words()),
        ..row(
            Item::Decision(mission.id),
            &mission.bee,
            &mission.title,
            mission.ended.unwrap_or(mission.created),
        )
    });
    let questions = live
        .questions
        .iter()
        .map(|asked| row(Item::Question(asked.id), &asked.bee, &asked.text, asked.asked));
    let hosts =
        live.host_requests.iter().map(|host| row(Item::Host(host.id), &host.bee, &host.target, host.asked));
    with(
        alerts.chain(missions).chain(plans).chain(decisions).chain(questions).chain(hosts).collect(),
        Vec::new(),
    )
}

pub fn with(mut all: Vec<Waiting>, elsewhere: Vec<Waiting>) -> Vec<Waiting> {
    all.extend(elsewhere);
    all.sort_by_key(|row| {
        (Reverse(row.severity == Some(Severity::Critical)), row.since.as_second(), row.item.number())
    });
    all
}

fn waits_for_decision(mission: &Mission) -> bool {
    mission.is_undecided() && mission.state.has_ended() && mission.stage.is_none()
}

impl Waiting {
    pub fn own_item(&self) -> Option<Item> {
        self.host.is_none().then_some(self.item)
    }
}

impl Item {
    pub fn word(self) -> &'static str {
        match self {
            Self::Alert(_) => tr("alert", "alerte"),
            Self::Mission(_) => "mission",
            Self::Plan(_) => "plan",
            Self::Decision(_) => tr("decision", "décision"),
            Self::Question(_) => "question",
            Self::Host(_) => tr("host", "hôte"),
        }
    }

    pub fn mission(self) -> Option<MissionId> {
        if let Self::Mission(id) | Self::Plan(id) | Self::Decision(id) = self { Some(id) } else { None }
    }

    pub fn number(self) -> i64 {
        match self {
            Self::Alert(id) => id.0,
            Self::Mission(id) | Self::Plan(id) | Self::Decision(id) => id.0,
            Self::Question(id) => id.0,
            Self::Host(id) => id.0,
        }
    }

    /// What it takes to be told of it. Whoever watches is told of an alert.
    pub fn concerns(self) -> Right {
        if matches!(self, Self::Alert(_)) { Right::Watch } else { Right::Operate }
    }
}
