//! Everything that can happen to the pane, and everything that it can ask for.
//! Both are plain data: no connection and no clock is in them.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::base::name::Name;
use crate::cell::entry::FileAccess;
use crate::cell::gateway::{
    self, Allowance, Approval, Conversation, Decision, History, Model, Questions, SkillCommand,
};
use crate::cell::login::DeviceCode;
use crate::model::ids::MissionId;
use crate::protocol::{Mission, MissionDetail, OpenBee};
use crate::ui::kit::{self, Input};

/// An error is a sentence for the employee.
pub(super) type Answer<T> = Result<T, String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Message {
    pub conversation: String,
    pub run: String,
    pub text: String,
}

pub(super) enum Event {
    Input(Input),
    Tick(Timestamp),
    Connected {
        conversations: Vec<Conversation>,
        approvals: Vec<Approval>,
        questions: Vec<Questions>,
        needs_login: bool,
    },
    /// With the reason.
    Disconnected(String),
    Gateway(gateway::Event),
    /// `refused` is false when the message may have arrived all the same.
    Sent {
        run: String,
        outcome: Answer<()>,
        refused: bool,
    },
    History {
        ticket: u64,
        history: Answer<History>,
    },
    Conversations(Answer<Vec<Conversation>>),
    Decided {
        id: String,
        outcome: Answer<()>,
    },
    Answered {
        id: String,
        outcome: Answer<()>,
    },
    Aborted(Answer<()>),
    Skills(Answer<Vec<SkillCommand>>),
    Models(Answer<Vec<Model>>),
    /// With its name.
    ModelPicked(Answer<String>),
    Allowances(Answer<Vec<Allowance>>),
    FileAccess(Answer<FileAccess>),
    NeedsLogin(Answer<bool>),
    LoginCode(DeviceCode),
    LoggedIn(Answer<()>),
    Missions(Answer<(Vec<OpenBee>, Vec<Mission>)>),
    Mission(Answer<Box<MissionDetail>>),
    FileFound(Answer<PathBuf>),
    Proposed(Answer<Box<Mission>>),
}

#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    /// `title` comes with the first message of a conversation, and `model` too if one was picked.
    Send {
        message: Message,
        title: Option<String>,
        model: Option<String>,
    },
    Abort {
        conversation: String,
    },
    Decide(Approval, Decision),
    /// With no answers, it declines them.
    Answer(Questions, Option<Vec<Vec<String>>>),
    ListSkills,
    ListModels,
    PickModel {
        conversation: String,
        model: Model,
    },
    ListAllowances,
    FindFileAccess,
    LoadHistory {
        conversation: String,
        limit: usize,
        ticket: u64,
    },
    ListConversations,
    CheckLogin,
    LogInWithCode,
    LogInWithKey(String),
    CancelLogin,
    ListMissions,
    ShowMission(MissionId),
    /// By its path as it was typed.
    FindFile(String),
    Propose {
        bee: Name,
        text: String,
        files: Vec<PathBuf>,
    },
    Quit,
}

impl kit::Event for Event {
    fn input(input: Input) -> Self {
        Self::Input(input)
    }

    fn tick(now: Timestamp) -> Self {
        Self::Tick(now)
    }

    fn as_input(&self) -> Option<&Input> {
        if let Self::Input(input) = self { Some(input) } else { None }
    }
}
