//! The employee's missions, one of them in full, and the bee of a new one.
//! A mission's own text is never rendered as Markdown.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::base::language::{t, term, tr, translate};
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
    let (meaning, style) = standing(
        page.theme,
        if mission.has_plan_to_approve() { MissionState::Proposed } else { mission.state },
    );
    page.say(&mission.title, Style::new().bold());
    page.say(&format!("{} · {} · {meaning}", mission.state_in_words(), mission.bee), style);
    if let Some(reason) = &mission.reason {
        page.heading(tr("Reason", "Motif"));
        page.say(&translate(reason), Style::new());
    }
    if !detail.steps.is_empty() {
        page.heading(tr("Steps", "Étapes"));
    }
    for step in &detail.steps {
        page.say(
            &format!("{} · {} · {}", step.label(&detail.steps), step.bee, step.state_in_words()),
            Style::new(),
        );
    }
    if let Some(report) = &detail.report {
        page.heading(tr("Result", "Résultat"));
        page.rows.extend(markdown::rows(report, page.theme, page.width));
    }
    if mission.state.has_ended() && (!detail.made.is_empty() || detail.branch.is_some()) {
        page.aside(&t!(
            "\nFor its files, ask your AI to fetch the results of mission {}.",
            "\nPour ses fichiers, demandez à votre IA les résultats de la mission {}.",
            mission.id
        ));
    }
    if !mission.cargo.files.is_empty() {
        page.heading(tr("Attached", "Fichiers joints"));
        page.say(
            &Vec::from_iter(mission.cargo.files.iter().map(|file| &*file.path)).join(", "),
            Style::new(),
        );
    }
    page.heading(tr("Text", "Texte"));
    match (&detail.text, &detail.seal_error) {
        (Some(text), _) => page.say(text.trim_end(), Style::new()),
        (None, problem) => page.say(
            &problem.as_deref().map_or(t!("It cannot be read.", "Il est illisible."), translate),
            page.theme.bad,
        ),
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
    if missions.files.is_empty() {
        return page.aside(tr(
            "The operatrice reads it first. The bee gets only the files that you attach.",
            "L'opératrice la lit d'abord. L'abeille ne reçoit que les fichiers joints.",
        ));
    }
    // The last come first, since the page may have room for only a few.
    let names: Vec<_> = missions
        .files
        .iter()
        .rev()
        .map(|file| file.file_name().unwrap_or(file.as_os_str()).to_string_lossy())
        .collect();
    page.say(&t!("Attached ({}): {}", "Joints ({}) : {}", names.len(), names.join(", ")), page.theme.info);
}

pub(super) fn attach(page: &mut Writer, missions: &Missions) {
    page.say(
        tr(
            "Type the path of a file or a folder in your workspace, where your AI keeps its files. Start with ~/ for your home.",
            "Tapez le chemin d'un fichier ou d'un dossier de votre espace de travail, où votre IA garde ses fichiers. Commencez par ~/ pour votre dossier personnel.",
        ),
        Style::new(),
    );
    for file in &missions.files {
        page.aside(&format!("· {}", file.display()));
    }
}
