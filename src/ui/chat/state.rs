//! The parts of the pane, which page is open, and the small questions that keys and views both ask of it.
//! It does no I/O and reads no clock.

use std::path::PathBuf;

use jiff::Timestamp;
use ratatui::layout::Size;
use tui_textarea::TextArea;

use super::answers::Answers;
use super::commands::Menu;
use super::composer::{Composer, content, replace};
use super::drafts::{self, Drafts};
use super::event::Answer;
use super::missions::Missions;
use super::thread::Thread;
use super::transcript::Transcript;
use crate::base::language::tr;
use crate::base::text;
use crate::cell::entry::FileAccess;
use crate::cell::gateway::{Allowance, Approval, Conversation, Gateway, Model, Questions};
use crate::cell::login::DeviceCode;
use crate::model::ids::MissionId;
use crate::ui::kit::{Theme, widgets};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Page {
    Chat,
    Conversations,
    /// Holds what was opened, so that an answer can never land on another command.
    Approval(Approval),
    /// That of `State::answers`.
    Question,
    Models,
    Usage,
    Files,
    Missions,
    Mission(MissionId),
    Propose,
    Attach,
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

pub(super) struct State {
    pub user: String,
    pub workspace: PathBuf,
    /// The login is a key, not a ChatGPT account.
    pub uses_key: bool,
    pub theme: Theme,
    pub size: Size,
    pub now: Timestamp,

    pub link: Link,
    pub needs_login: bool,
    pub conversations: Vec<Conversation>,
    pub approvals: Vec<Approval>,
    pub questions: Vec<Questions>,
    pub answers: Option<Answers>,
    pub thread: Thread,
    pub transcript: Transcript,
    pub missions: Missions,
    pub composer: Composer,
    pub menu: Menu,
    /// Each is asked for when its page opens.
    pub models: Option<Answer<Vec<Model>>>,
    pub allowances: Option<Answer<Vec<Allowance>>>,
    pub file_access: Option<Answer<FileAccess>>,

    pub page: Page,
    /// The selected row of a list, or the first row shown of a text.
    pub cursor: usize,
    /// The first row shown of the help, while it covers the page.
    pub help: Option<usize>,
    pub notice: Option<Notice>,
    pub key_editor: TextArea<'static>,
    next_id: u64,
}

impl State {
    /// `seed` makes this pane's run and conversation ids unlike any other's.
    pub(super) fn new(gateway: &Gateway, theme: Theme, now: Timestamp, seed: u64) -> Self {
        Self {
            user: gateway.user.clone(),
            workspace: gateway.workspace.clone(),
            uses_key: gateway.provider.is_some(),
            theme,
            size: Size::ZERO,
            now,
            link: Link::Connecting,
            needs_login: false,
            conversations: Vec::new(),
            approvals: Vec::new(),
            questions: Vec::new(),
            answers: None,
            thread: Thread::new(Conversation::key_of("main")),
            transcript: Transcript::default(),
            missions: Missions::new(&theme),
            composer: Composer::new(&theme),
            menu: Menu::default(),
            models: None,
            allowances: None,
            file_access: None,
            page: Page::Chat,
            cursor: 0,
            help: None,
            notice: None,
            key_editor: key_editor(&theme),
            next_id: seed,
        }
    }

    pub(super) fn restore(&mut self, mut kept: Drafts) {
        replace(&mut self.missions.editor, &kept.remove(drafts::MISSION).unwrap_or_default());
        self.missions.files =
            kept.remove(drafts::MISSION_FILES).unwrap_or_default().lines().map(Into::into).collect();
        self.composer.restore(kept, &self.thread.key);
    }

    pub(super) fn into_drafts(self) -> Drafts {
        let mut drafts = self.composer.into_drafts(&self.thread.key);
        drafts.insert(drafts::MISSION.to_owned(), content(&self.missions.editor));
        let files = self.missions.files.iter().map(|file| format!("{}\n", file.display()));
        drafts.insert(drafts::MISSION_FILES.to_owned(), files.collect());
        drafts.retain(|_, draft| !draft.trim().is_empty());
        drafts
    }

    /// Makes `key` the open conversation, with its own draft. Its history is still to be loaded.
    pub(super) fn switch_to(&mut self, key: String) {
        self.composer.switch(&self.thread.key, &key);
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

    /// The questions that are being answered still wait.
    pub(super) fn awaits_answers(&self) -> bool {
        self.answers.as_ref().is_some_and(|answers| self.questions.contains(&answers.asked))
    }

    /// Those of the open conversation come first.
    pub(super) fn next_questions(&self) -> Option<&Questions> {
        self.questions.iter().min_by_key(|asked| asked.conversation != self.thread.key)
    }

    pub(super) fn needs_employee(&self, conversation: &str) -> bool {
        self.approvals.iter().any(|approval| approval.conversation == conversation)
            || self.questions.iter().any(|asked| asked.conversation == conversation)
    }

    pub(super) fn listed_models(&self) -> &[Model] {
        self.models.as_ref().and_then(|models| models.as_deref().ok()).unwrap_or_default()
    }

    /// The text field that takes what is typed or pasted.
    pub(super) fn field(&mut self) -> Option<&mut TextArea<'static>> {
        match self.page {
            _ if self.help.is_some() => None,
            Page::Chat => Some(&mut self.composer.editor),
            Page::Question => self.answers.as_mut()?.editor(),
            Page::Propose if !self.missions.proposing => Some(&mut self.missions.editor),
            Page::Attach => Some(&mut self.missions.path_editor),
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

fn key_editor(theme: &Theme) -> TextArea<'static> {
    let mut editor = widgets::editor(theme, tr("Paste your API key", "Collez votre clé d'API"));
    editor.set_mask_char('•');
    editor
}
