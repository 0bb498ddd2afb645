//! The diff of a mission's branch, under its check and the files to read with care.
//! It holds the tip that it shows, so a decision here never covers a later commit.

use super::review;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::protocol::{Branch, CheckState, Flagged, Mission, Stage};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};

pub const ID: PaneId = PaneId::new("Diff", "Diff");

pub struct Diff {
    pub mission: MissionId,
    pub branch: Branch,
    document: Document,
}

impl Diff {
    pub fn new(mission: MissionId, branch: Branch, diff: &str) -> Self {
        let mut document = Document::default();
        if branch.diff_is_cut {
            document.add(
                Tone::Removed,
                tr("This diff is too long to show whole. Take the branch, and read it with Git.", "Ce diff est trop long pour être montré en entier. Prenez la branche, et lisez-le avec Git."),
            );
        }
        let warning = |file: &str| t!(" ! Read with care: {file} ", " ! À lire avec soin : {file} ");
        flagged(&branch).iter().for_each(|file| document.add(Tone::Warning, &warning(file)));
        for line in diff.trim_end_matches('\n').split('\n') {
            if let Some(paths) = line.strip_prefix("diff --git ") {
                for file in branch.notable.flagged.iter().filter(|file| names(paths, &file.path)) {
                    document.add(Tone::Warning, &warning(&text::one_line(&file.words())));
                }
            }
            let tone = match line.as_bytes() {
                _ if line.starts_with("diff --git ") => Tone::Heading,
                [b'@', b'@', ..] => Tone::Quiet,
                [b'+', ..] => Tone::Added,
                [b'-', ..] => Tone::Removed,
                _ => Tone::Plain,
            };
            document.add(tone, line);
        }
        Self { mission, branch, document }
    }
}

impl Pane for Diff {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, cx: &'a Context) -> Focus<'a> {
        review::focus(cx, self.mission)
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        vec![review::query(cx, self.mission)]
    }
}

impl Page for Diff {
    /// It stays on screen wherever the diff is scrolled to, so it holds what she must not miss.
    fn title(&self, cx: &Context) -> String {
        let Branch { name, tip, summary, notable, .. } = &self.branch;
        let mission = self.focus(cx).mission;
        let latest = review::detail(cx, self.mission).and_then(|detail| detail.branch.as_ref());
        let flagged = notable.flagged.len();
        let parts = [
            Some(name.clone()),
            latest.filter(|latest| latest.tip != *tip).map(|_| t!("OUT OF DATE", "PÉRIMÉ")),
            mission
                .filter(|mission| mission.project.is_some())
                .map(|mission| check_of(mission, &self.branch)),
            (flagged > 0).then(|| t!("! {flagged} flagged", "! à lire avec soin : {flagged}")),
            mission.map(|mission| mission.delivery_in_words().to_owned()).filter(|words| !words.is_empty()),
            Some(summary.clone()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }

    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Document(&self.document)
    }
}

/// Such as `check passed`. The check of another commit says nothing of this one.
pub fn check_of(mission: &Mission, branch: &Branch) -> String {
    let state = mission.check.as_ref().filter(|check| check.commit == branch.tip).map(|check| check.state);
    match state {
        _ if mission.stage == Some(Stage::Checking) => Stage::Checking.words().to_owned(),
        Some(CheckState::Passed) => t!("✓ check passed", "✓ vérification réussie"),
        Some(CheckState::Failed) => t!("✗ CHECK FAILED", "✗ VÉRIFICATION ÉCHOUÉE"),
        Some(CheckState::Error) => t!("! the check could not run", "! vérification impossible"),
        None => t!("not checked", "non vérifiée"),
    }
}

/// The files to read with care, each with the reason.
pub fn flagged(Branch { notable, .. }: &Branch) -> Vec<String> {
    let more = notable.flagged_is_cut.then(|| t!("and more", "et d'autres"));
    notable.flagged.iter().map(Flagged::words).map(|words| text::one_line(&words)).chain(more).collect()
}

/// Whether the `a/OLD b/NEW` of a diff's heading has this path on either side.
fn names(paths: &str, path: &str) -> bool {
    paths.starts_with(&format!("a/{path} ")) || paths.ends_with(&format!(" b/{path}"))
}
