//! The pages that show one answer as it came: the journal, and what a search of an archive found.
//! They never change while they are open.

use jiff::tz::TimeZone;

use crate::base::language::{t, term, translate};
use crate::base::text;
use crate::model::journal;
use crate::protocol::Found;
use crate::ui::console::context::Context;
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::pane::{Body, Page, Pane, PaneId};

pub const ARCHIVE: PaneId = PaneId::new("Archive", "Archive");
pub const JOURNAL: PaneId = PaneId::new("Journal", "Journal");

pub struct TextPage {
    id: PaneId,
    title: String,
    document: Document,
}

impl TextPage {
    pub fn archive(found: &[Found]) -> Self {
        let mut document = Document::default();
        for Found { entry, created } in found {
            document.add(Tone::Heading, &format!("{} · {}", entry.origin(), created.strftime("%F")));
            document.add(Tone::Plain, &format!("{}\n", entry.text));
        }
        Self {
            id: ARCHIVE,
            title: t!("Archive · {} found", "Archive · résultats : {}", found.len()),
            document,
        }
    }

    pub fn journal(entries: &[journal::Entry], zone: &TimeZone) -> Self {
        let mut document = Document::default();
        for journal::Entry { id, time, who, kind, what, .. } in entries {
            let time = time.to_zoned_datetime(zone.clone()).strftime("%F %T").to_string();
            document.add(Tone::Heading, &format!("{id}  {time}  {}  {who}", term(kind)));
            document.add(Tone::Plain, &text::one_line(&translate(what)));
        }
        let title = t!("Journal · the latest {}", "Journal · dernières entrées : {}", entries.len());
        Self { id: JOURNAL, title, document }
    }
}

impl Pane for TextPage {
    fn id(&self) -> PaneId {
        self.id
    }
}

impl Page for TextPage {
    fn title(&self, _: &Context) -> String {
        self.title.clone()
    }

    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Document(&self.document)
    }
}
