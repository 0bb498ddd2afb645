//! The documents that a revoked key sealed, each with its text, to be read before vouching for them.
//! It never changes while it is open, so a vouch covers only what was shown.

use super::reading::shows_its_end;
use crate::base::language::{t, tr};
use crate::protocol::{Signed, listed};
use crate::ui::console::context::Context;
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::pane::{Body, Page, Pane, PaneId};

pub const ID: PaneId = PaneId::new("Blocked documents", "Documents bloqués");

pub struct Blocked {
    /// Each after the fingerprint of its key.
    pub documents: Vec<(String, Signed)>,
    text: Document,
    is_read: bool,
}

impl Blocked {
    pub fn new(documents: Vec<(String, Signed)>) -> Self {
        let mut text = Document::default();
        if documents.is_empty() {
            text.add(
                Tone::Quiet,
                tr("No document is blocked any more.", "Plus aucun document n'est bloqué."),
            );
        }
        for (_, Signed { path, bees, text: content, .. }) in &documents {
            text.add(Tone::Heading, &path.display().to_string());
            if !bees.is_empty() {
                text.add(Tone::Quiet, &t!("Needed by {}.", "Nécessaire à {}.", listed(bees)));
            }
            // Indented, so that no text can pass for the next one's heading.
            for line in content.iter().flat_map(|content| content.lines()) {
                text.add(Tone::Plain, &format!("  {line}"));
            }
            text.add(Tone::Plain, "");
        }
        Self { documents, text, is_read: false }
    }
}

impl Pane for Blocked {
    fn id(&self) -> PaneId {
        ID
    }

    fn has_been_read(&self, _: &Context) -> bool {
        self.is_read
    }
}

impl Page for Blocked {
    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Document(&self.text)
    }

    fn update(&mut self, cx: &mut Context, scroll: &mut usize, covered: bool) {
        self.is_read |= shows_its_end(self, cx, *scroll, covered);
    }
}
