//! All that the pane knows, and the small questions that keys and views both ask of it.
//! It does no I/O and reads no clock.

use jiff::Timestamp;
use ratatui::layout::Size;
use tui_textarea::TextArea;

use super::drafts::{self, Drafts};
use super::event::Message;
use super::thread::Thread;
use super::transcript::Transcript;
use crate::base::language::tr;
use crate::base::name::Name;
use crate::base::text;
use crate::cell::gateway::{Approval, Conversation, Gateway};
use crate::cell::login::DeviceCode;
use crate::model::ids::MissionId;
use crate::protocol::{Mission, MissionDetail, OpenBee};
use crate::ui::kit::{Theme, widgets};

/// In bytes, for a message as for a mission.
pub(super) const LARGEST_DRAFT: usize = 128 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Page {
    Chat,
    Conversations,
    /// Holds what was opened, so that an answer can never land on another command.
    Approval(Approval),
    Missions,
    Mission(MissionId),
    Propose,
    Login(Login),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Login {
    TypingKey,
    Working,
    Code(DeviceCode),
    Failed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Link {
    Connecting,
    Up,
    /// With the reason.
    Down(String),
}

/// A line for the employee, which stays until their next key.
pub(super) struct Notice {
    pub text: String,
    pub is_bad: bool,
}

#[derive(Default)]
pub(super) struct Missions {
    /// Why the supervisor could not be asked.
    pub problem: Option<String>,
    pub loaded: bool,
    pub bees: Vec<OpenBee>,
    pub list: Vec<Mission>,
    pub detail: Option<Box<MissionDetail>>,
    /// The bee of the proposal, by name, because the list can change under it.
    pub bee: Option<Name>,
    pub proposing: bool,
    /// When the last answer came; absent while one is awaited.
    pub answered: Option<Timestamp>,
}

pub(super) struct State {
    pub user: String,
    /// The login is a key, not a ChatGPT account.
    pub uses_key: bool,
    pub theme: Theme,
    pub size: Size,
    pub now: Timestamp,

    pub link: Link,
    pub needs_login: bool,
    pub conversations: Vec<Conversation>,
    pub approvals: Vec<Approval>,
    pub thread: Thread,
    pub transcript: Transcript,
    pub missions: Missions,
    /// Messages that the Gateway has not acknowledged.
    pub outbox: Vec<Message>,
    /// A message whose fate is unknown. Sent again under the same run, it cannot arrive twice.
    pub doubtful: Option<Message>,

    pub page: Page,
    /// The selected row of a list, or the first row shown of a text.
    pub cursor: usize,
    /// The first row shown of the help, while it covers the page.
    pub help: Option<usize>,
    pub notice: Option<Notice>,
    pub editor: TextArea<'static>,
    pub mission_editor: TextArea<'static>,
    pub key_editor: TextArea<'static>,
    /// Those of the other conversations.
    pub drafts: Drafts,
    next_id: u64,
}

impl State {
    /// `seed` makes this pane's run and conversation ids unlike any other's.
    pub(super) fn new(gateway: &Gateway, theme: Theme, now: Timestamp, seed: u64) -> Self {
        Self {
            user: gateway.user.clone(),
            uses_key: gateway.provider.is_some(),
            theme,
            size: Size::ZERO,
            now,
            link: Link::Connecting,
            needs_login: false,
            conversations: Vec::new(),
            approvals: Vec::new(),
            thread: Thread::new(Conversation::key_of("main")),
            transcript: Transcript::default(),
            missions: Missions { answered: Some(Timestamp::UNIX_EPOCH), ..Missions::default() },
            outbox: Vec::new(),
            doubtful: None,
            page: Page::Chat,
            cursor: 0,
            help: None,
            notice: None,
            editor: widgets::editor(
                &theme,
                tr("Ask something, or give a goal", "Posez une question, ou donnez un but"),
            ),
            mission_editor: widgets::editor(
                &theme,
                tr(
                    "What should the bee do? The first line is the title.",
                    "Que doit faire l'abeille ? La première ligne est le titre.",
                ),
            ),
            key_editor: key_editor(&theme),
            drafts: Drafts::new(),
            next_id: seed,
        }
    }

    pub(super) fn restore(&mut self, mut kept: Drafts) {
        replace(&mut self.mission_editor, &kept.remove(drafts::MISSION).unwrap_or_default());
        replace(&mut self.editor, &kept.remove(&self.thread.key).unwrap_or_default());
        self.drafts = kept;
    }

    pub(super) fn into_drafts(mut self) -> Drafts {
        for message in std::mem::take(&mut self.outbox).iter().rev() {
            self.give_back(message);
        }
        self.drafts.insert(self.thread.key, content(&self.editor));
        self.drafts.insert(drafts::MISSION.to_owned(), content(&self.mission_editor));
        self.drafts.retain(|_, draft| !draft.trim().is_empty());
        self.drafts
    }

    /// Puts a message that was not sent before whatever has been typed since.
    pub(super) fn give_back(&mut self, message: &Message) {
        let before = |draft: &str| format!("{}\n{draft}", message.text).trim_end().to_owned();
        if message.conversation == self.thread.key {
            let draft = before(&content(&self.editor));
            replace(&mut self.editor, &draft);
        } else {
            let draft = self.drafts.entry(message.conversation.clone()).or_default();
            *draft = before(draft);
        }
    }

    /// Makes `key` the open conversation, with its own draft. Its history is still to be loaded.
    pub(super) fn switch_to(&mut self, key: String) {
        if !self.editor.is_empty() {
            self.drafts.insert(self.thread.key.clone(), content(&self.editor));
        }
        replace(&mut self.editor, &self.drafts.remove(&key).unwrap_or_default());
        self.thread.switch_to(key);
        self.transcript.top = None;
    }

    pub(super) fn go(&mut self, page: Page) {
        (self.page, self.cursor, self.help) = (page, 0, None);
        self.key_editor = key_editor(&self.theme);
    }

    pub(super) fn new_id(&mut self) -> String {
        self.next_id = self.next_id.wrapping_add(1);
        format!("{:016x}", self.next_id)
    }

    pub(super) fn is_ready(&self) -> bool {
        self.link == Link::Up && self.thread.loaded
    }

    pub(super) fn is_pending(&self, approval: &Approval) -> bool {
        self.approvals.contains(approval)
    }

    /// The text field that takes what is typed or pasted.
    pub(super) fn field(&mut self) -> Option<&mut TextArea<'static>> {
        match self.page {
            _ if self.help.is_some() => None,
            Page::Chat => Some(&mut self.editor),
            Page::Propose if !self.missions.proposing => Some(&mut self.mission_editor),
            Page::Login(Login::TypingKey) => Some(&mut self.key_editor),
            _ => None,
        }
    }

    pub(super) fn title_of(&self, key: &str) -> String {
        let listed = self.conversations.iter().find(|conversation| conversation.key == key);
        let title = listed.and_then(|conversation| conversation.title.as_deref());
        let fallback = if listed.is_some() {
            tr("Untitled conversation", "Conversation sans titre")
        } else {
            tr("New conversation", "Nouvelle conversation")
        };
        text::one_line(title.unwrap_or(fallback))
    }

    pub(super) fn inform(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_bad: false });
    }

    pub(super) fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_bad: true });
    }
}

pub(super) fn content(editor: &TextArea) -> String {
    editor.lines().join("\n")
}

pub(super) fn replace(editor: &mut TextArea, content: &str) {
    editor.clear();
    editor.insert_str(text::visible(content));
}

fn key_editor(theme: &Theme) -> TextArea<'static> {
    let mut editor = widgets::editor(theme, tr("Paste your API key", "Collez votre clé d'API"));
    editor.set_mask_char('•');
    editor
}
