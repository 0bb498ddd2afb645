//! The diff of a mission's branch.
//! It holds the tip that it shows, so taking the branch never takes a later commit.

use crate::base::language::tr;
use crate::model::ids::MissionId;
use crate::protocol::Branch;
use crate::ui::console::context::Context;
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::pane::{Body, Page, Pane, PaneId};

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
        for line in diff.trim_end_matches('\n').split('\n') {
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
}

impl Page for Diff {
    fn title(&self, _: &Context) -> String {
        format!("{} · {}", self.branch.name, self.branch.summary)
    }

    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Document(&self.document)
    }
}
