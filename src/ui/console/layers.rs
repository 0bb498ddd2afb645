//! What is open over the tab: pages that fill the screen, and dialogs. The last one has the keyboard.
//! It keeps the text of a form that is closed unsent, and never opens anything by itself.

use super::commands::dialogs;
use super::form::Form;
use super::job::Job;
use super::pane::{Page, PaneId};
use super::prompt::Prompt;

pub enum Layer {
    Page(OpenPage),
    Form(Form),
    Prompt(Prompt),
    /// Holds the very job that it asks about.
    Confirm {
        question: String,
        job: Job,
    },
    Quit,
}

pub struct OpenPage {
    pub page: Box<dyn Page>,
    /// The first row on screen.
    pub scroll: usize,
    /// Tells it from any other page that is opened.
    pub serial: u64,
}

#[derive(Default)]
pub struct Layers {
    open: Vec<Layer>,
    /// Forms that were closed with text in them.
    drafts: Vec<Form>,
    last_serial: u64,
}

impl Layer {
    pub fn id(&self) -> PaneId {
        match self {
            Self::Page(open) => open.page.id(),
            Self::Form(_) => dialogs::FORM,
            Self::Prompt(_) => dialogs::PROMPT,
            Self::Confirm { .. } => dialogs::CONFIRM,
            Self::Quit => dialogs::QUIT,
        }
    }
}

impl Layers {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn top(&self) -> Option<&Layer> {
        self.open.last()
    }

    pub fn top_mut(&mut self) -> Option<&mut Layer> {
        self.open.last_mut()
    }

    pub fn has_dialog(&self) -> bool {
        self.top().is_some_and(|layer| !matches!(layer, Layer::Page(_)))
    }

    /// The page that fills the screen, under any dialog.
    pub fn page(&self) -> Option<&OpenPage> {
        self.open.iter().rev().find_map(|layer| if let Layer::Page(page) = layer { Some(page) } else { None })
    }

    pub fn page_mut(&mut self) -> Option<&mut OpenPage> {
        self.open
            .iter_mut()
            .rev()
            .find_map(|layer| if let Layer::Page(page) = layer { Some(page) } else { None })
    }

    pub fn page_numbered(&mut self, serial: u64) -> Option<&mut OpenPage> {
        self.open.iter_mut().find_map(|layer| match layer {
            Layer::Page(page) if page.serial == serial => Some(page),
            _ => None,
        })
    }

    pub fn form(&self) -> Option<&Form> {
        if let Layer::Form(form) = self.top()? { Some(form) } else { None }
    }

    pub fn form_mut(&mut self) -> Option<&mut Form> {
        if let Layer::Form(form) = self.top_mut()? { Some(form) } else { None }
    }

    pub fn open_page(&mut self, page: Box<dyn Page>) {
        self.last_serial += 1;
        self.open.push(Layer::Page(OpenPage { page, scroll: 0, serial: self.last_serial }));
    }

    pub fn open_form(&mut self, mut form: Form) {
        if let Some(at) = self.drafts.iter().position(|draft| draft.title == form.title) {
            form.resume(self.drafts.remove(at));
        }
        self.open.push(Layer::Form(form));
    }

    pub fn open_dialog(&mut self, dialog: Layer) {
        self.open.push(dialog);
    }

    pub fn pop(&mut self) -> Option<Layer> {
        self.open.pop()
    }

    pub fn keep_draft(&mut self, form: Form) {
        if form.keeps_draft {
            self.drafts.push(form);
        }
    }

    pub fn close_all(&mut self) {
        self.open.clear();
    }
}
