//! The employee's missions, one of them in full, and the bee of a new one.
//! A mission's own text is never rendered as Markdown.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::protocol::{Mission, MissionDetail, MissionState};
use crate::ui::chat::keys::{self, Action};
use crate::ui::chat::markdown;
use crate::ui::chat::missions::Missions;
use crate::ui::kit::Theme;

pub(super) fn list(page: &mut Writer, missions: &Missions) {
    let bee_width = missions.list.iter().map(|mission| mission.bee.len()).max().unwrap_or(0);
    for Mission { id, state, bee, title, .. } in &missions.list {
        page.rows.push(Line::from(vec![
            Span::styled(format!("{id:>4}  "), page.theme.muted),
            Span::styled(format!("{:<10}", term((*state).into())), standing(page.theme, *state).1),
            Span::styled(format!("{bee:<bee_width$}  "), page.theme.info),
            text::one_line(title).into(),
        ]));
    }
    if missions.list.is_empty() {
        page.say(tr("A mission is an order for a bee: an agent that works alone, in a sandbox, once the operatrice has approved it.\n", "Une mission est un ordre pour une abeille : un agent qui travaille seul, dans un enclos, une fois que l'opératrice l'a approuvée.\n"), Style::new());
        match (missions.loaded, missions.bees.is_empty()) {
            (false, _) => {}
            (true, true) => page.aside(tr(
                "No bee is open to you. Ask the operatrice to open one.",
                "Aucune abeille ne vous est ouverte. Demandez à l'opératrice d'en ouvrir une.",
            )),
            (true, false) => page.aside(&t!(
                "You have none yet. Press {} to write one.",
                "Vous n'en avez pas encore. {} pour en écrire une.",
                keys::name(Action::Compose)
            )),
        }
    }
}

pub(super) fn one(page: &mut Writer, detail: &MissionDetail) {
    let mission = &detail.mission;
    let (meaning, style) = standing(page.theme, mission.state);
    page.say(&mission.title, Style::new().bold());
    page.say(&format!("{} · {} · {meaning}", mission.state_in_words(), mission.bee), style);
    if let Some(reason) = &mission.reason {
        page.heading(tr("Reason", "Motif"));
        page.say(reason, Style::new());
    }
    if let Some(report) = &detail.report {
        page.heading(tr("Result", "Résultat"));
        page.rows.extend(markdown::rows(report, page.theme, page.width));
    }
    page.heading(tr("Text", "Texte"));
    match (&detail.text, &detail.seal_error) {
        (Some(text), _) => page.say(text.trim_end(), Style::new()),
        (None, problem) => page
            .say(problem.as_deref().unwrap_or(tr("It cannot be read.", "Il est illisible.")), page.theme.bad),
    }
}

fn standing(theme: &Theme, state: MissionState) -> (&'static str, Style) {
    match state {
        MissionState::Proposed => (tr("it waits for the operatrice", "elle attend l'opératrice"), theme.warn),
        MissionState::Approved | MissionState::Scheduled => {
            (tr("it waits for the bee", "elle attend l'abeille"), theme.info)
        }
        MissionState::Running => (tr("the bee is at work", "l'abeille est au travail"), theme.info),
        MissionState::Done => (tr("the bee has finished", "l'abeille a fini"), theme.good),
        MissionState::Rejected => (tr("it will not run", "elle ne partira pas"), theme.bad),
        MissionState::Failed | MissionState::Stopped => {
            (tr("it did not finish", "elle n'a pas abouti"), theme.bad)
        }
    }
}

pub(super) fn bee(page: &mut Writer, missions: &Missions) {
    let Some(name) = &missions.bee else { return };
    let about = missions.bees.iter().find(|bee| bee.name == *name).map(|bee| text::one_line(&bee.about));
    page.rows.push(Line::from(vec![
        Span::styled(tr("For ", "Pour "), page.theme.muted),
        Span::styled(format!("{name}  "), page.theme.accent),
        about.unwrap_or_default().into(),
    ]));
    page.aside(tr(
        "The operatrice reads it first. The bee gets this text, and none of your files.",
        "L'opératrice la lit d'abord. L'abeille reçoit ce texte, et aucun de vos fichiers.",
    ));
}
