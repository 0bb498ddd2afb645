//! The command that rewrites a mission.
//! The new revision keeps the mission's Teinte, and needs a new approval.

use anyhow::{Context, ensure};

use crate::base::language::{t, tr};
use crate::protocol::{Mission, MissionDetail, MissionRevise, MissionState, Right};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{self, Field, Form, given};
use crate::ui::console::job::Job;
use crate::ui::kit::Key;

pub const EDIT: Command = Command::new("edit-mission", &[Key::Char('e')], Right::Operate, Action::Form(edit))
    .rank(362)
    .hint("edit", "modifier")
    .help("Rewrite the mission, for a new approval", "Réécrire la mission, pour une nouvelle approbation")
    .when(|scene| editable(scene).is_some())
    .in_every_palette();

fn editable<'a>(scene: &Scene<'a>) -> Option<&'a MissionDetail> {
    scene.detail().filter(|MissionDetail { mission, .. }| {
        mission.state != MissionState::Running && mission.step.is_none() && mission.stage.is_none()
    })
}

fn edit(scene: &Scene) -> Option<Form> {
    let (theme, MissionDetail { mission, text, .. }) = (&scene.cx.theme, editable(scene)?);
    let (Mission { id, limits, .. }, sealed) = (mission, text.clone().unwrap_or_default());
    let schedule = limits.schedule.as_ref().map_or(t!("none", "aucun"), ToString::to_string);
    let fields = [
        Field::text(theme, "Mission", "").holding_lines(sealed.trim_end_matches('\n')),
        Field::line(theme, "Cycles", &limits.cycles.to_string()),
        Field::line(theme, tr("Schedule", "Horaire"), &schedule),
    ];
    let (id, shown, is_proposed) = (*id, fields[0].content(), mission.state == MissionState::Proposed);
    let title = t!(
        "Rewrite mission {id}, from revision {}",
        "Réécrire la mission {id}, révision {}",
        mission.revision
    );
    let form = Form::new(title, fields, move |[text, cycles, schedule]| {
        let is_same = *text == shown && cycles.is_empty() && schedule.is_empty();
        ensure!(!(is_same && is_proposed), tr("nothing is changed", "rien n'est changé"));
        let cycles = form::number(cycles)
            .context(tr("Cycles takes a whole number", "Cycles attend un nombre entier"))?;
        let text = Some(if *text == shown { sealed.clone() } else { text.clone() });
        Ok(Job::call(MissionRevise { id, text, cycles, schedule: given(schedule) }).saying(t!(
            "Mission {id} waits for a new approval.",
            "La mission {id} attend une nouvelle approbation."
        )))
    });
    Some(form.keeping_draft())
}
