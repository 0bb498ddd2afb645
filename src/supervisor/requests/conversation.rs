//! What a request can use: who asked, the lines to and from them, and two ways into the event loop.

use std::fs::File;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::oneshot;

use super::entry::{self, Entry, Recorded};
use super::release_upload::ReleaseUpload;
use super::uploads::Uploads;
use crate::base::name::Name;
use crate::protocol::{Bee, Call, Change};
use crate::supervisor::cycle::files_diff::MadeDiff;
use crate::supervisor::events::Event;
use crate::supervisor::host_check::HostCheck;
use crate::supervisor::host_survey::Surveyor;
use crate::supervisor::live::Live;
use crate::supervisor::mailbox::Mailbox;
use crate::supervisor::people::Person;
use crate::supervisor::state::State;
use crate::supervisor::upkeep::Soundness;
use crate::supervisor::wire::{Incoming, Outgoing};

pub trait Serve: Call + Send + 'static {
    /// For a request that streams, after which the client's lines would mean something else.
    const ENDS_CONVERSATION: bool = false;

    fn serve(self, conversation: &mut Conversation) -> impl Future<Output = Result<Self::Reply>> + Send;
}

/// A request's turn on the event loop.
pub enum Job {
    Read(Box<dyn FnOnce(&State) + Send>),
    Change(Box<dyn FnOnce(&mut State) + Send>),
}

#[derive(Clone)]
pub struct Services {
    pub jobs: Arc<dyn Fn(Job) + Send + Sync>,
    pub mailbox: Mailbox,
    pub live: Live,
    pub surveyor: Surveyor,
    pub soundness: Soundness,
}

pub struct Conversation {
    pub incoming: Incoming,
    pub outgoing: Outgoing,
    pub person: Person,
    pub(super) services: Services,
    pub(super) uploads: Uploads,
    pub(super) release_upload: ReleaseUpload,
    /// The pack that `MissionHistory` is sending.
    pub(super) history: Option<File>,
    /// The diff that `MissionDiff` is sending, and whether its mission has been sent back.
    pub(super) diff: Option<(MadeDiff, bool)>,
    /// The Cell whose keeper reports here. Its Gateway reads as unknown once the conversation ends.
    pub(super) keeper_of: Option<Name>,
    pub(super) drain: Option<DrainHold>,
}

/// New work starts again when the last of these is dropped.
pub(super) struct DrainHold(pub(super) Mailbox);

impl Drop for DrainHold {
    fn drop(&mut self) {
        self.0.send(Event::DrainEnded);
    }
}

impl Conversation {
    pub fn new(incoming: Incoming, outgoing: Outgoing, person: Person, services: Services) -> Self {
        Self {
            incoming,
            outgoing,
            person,
            services,
            uploads: Uploads::default(),
            release_upload: ReleaseUpload::default(),
            history: None,
            diff: None,
            keeper_of: None,
            drain: None,
        }
    }

    /// The database refuses any write from in here.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&State) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        (self.services.jobs)(Job::Read(Box::new(move |state| drop(reply.send(read(state))))));
        self.services.mailbox.receive(answer).await
    }

    /// Commits the change with its journal entry, or neither.
    pub async fn change<C: Change + Send + 'static, T: Send + 'static>(
        &self,
        request: C,
        change: impl FnOnce(&C, &mut State, &mut Entry<C>) -> Result<Recorded<T>> + Send + 'static,
    ) -> Result<T> {
        self.write(move |state, person| entry::commit(state, &request, person, change)).await
    }

    /// As `change`, for what stops something or repairs the ruche. If the journal cannot be written now, `change` runs
    /// again outside any transaction, and its entry follows as soon as it can. So `change` must be safe to repeat: what
    /// it does in memory belongs in `Recorded::then`.
    pub async fn change_urgently<C: Change + Send + 'static, T: Send + 'static>(
        &self,
        request: C,
        change: impl Fn(&C, &mut State, &mut Entry<C>) -> Result<Recorded<T>> + Send + 'static,
    ) -> Result<T> {
        self.write(move |state, person| entry::commit_urgently(state, &request, person, change)).await
    }

    /// For a request that starts a program and has nothing to commit. Its entry is committed while that program starts.
    pub async fn launch<C: Change + Send + 'static, T: Send + 'static>(
        &self,
        request: C,
        prepare: impl FnOnce(&C, &mut State, &mut Entry<C>) -> Result<Recorded<T>> + Send + 'static,
    ) -> Result<T> {
        self.write(move |state, person| entry::record_afterwards(state, &request, person, prepare)).await
    }

    /// For a request that must look at the host before it changes anything.
    pub(super) async fn bee_and_host(&self, name: &Name) -> Result<(Bee, HostCheck)> {
        let name = name.clone();
        self.read(move |state| Ok((state.ruche.bees().get(&name)?, state.confiner.host_check(&state.ruche)?)))
            .await
    }

    async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&mut State, &Person) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let person = self.person.clone();
        (self.services.jobs)(Job::Change(Box::new(move |state| {
            // Before the answer, so that a watch which opens after it has this change.
            state.live.fall_behind();
            let _ = reply.send(write(state, &person));
        })));
        self.services.mailbox.receive(answer).await
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        if let Some(cell) = self.keeper_of.take() {
            self.services.mailbox.send(Event::KeeperLeft { cell });
        }
    }
}
