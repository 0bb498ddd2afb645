//! `opencomb mission show`

use anyhow::Result;

use super::steps;
use crate::cli::output::{self, Format, note, say};
use crate::protocol::{LeftOut, MissionDetail};

pub fn show(detail: &MissionDetail, format: Format) -> Result<()> {
    if format.json {
        return output::json(detail);
    }
    let mut facts = vec![("mission", format!("{}: {}", detail.mission.id, detail.mission.title))];
    facts.extend(detail.facts().into_iter().filter(|(label, _)| *label != "left out"));
    facts.extend([("sha256", detail.mission.sha256.clone()), ("path", detail.path.display().to_string())]);
    format.record(detail, &facts)?;
    steps::print(&detail.steps)?;
    let left_out = detail.left_out.iter().map(LeftOut::words).reduce(|lines, line| lines + "\n" + &line);
    let [flagged, lacks] = [&detail.flagged(), &detail.lacks]
        .map(|lines| Some(lines.join("\n")).filter(|text| !text.is_empty()));
    for (heading, text) in [
        ("Read with care", &flagged),
        ("Its clone lacks", &lacks),
        ("Left out", &left_out),
        ("Text", &detail.text),
        ("Report", &detail.report),
    ] {
        if let Some(text) = text {
            say(format!("\n{heading}:\n  {}", text.trim_end().replace('\n', "\n  ")))?;
        }
    }
    Ok(())
}

pub fn note_lacks(detail: &MissionDetail) {
    detail.lacks.iter().for_each(|lack| note(format!("Its clone will lack {lack}.")));
}
