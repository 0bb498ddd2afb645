//! Requests about alerts and the journal.

use anyhow::Result;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::notes::note;
use crate::model::journal;
use crate::protocol::{Alert, AlertAck, AlertList, AlertTest, JournalList};
use crate::supervisor::state::State;
use crate::supervisor::upkeep::page_a_test;

impl Serve for AlertList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Alert>> {
        conversation.read(move |state| state.ruche.alerts().page(self.before)).await
    }
}

impl Serve for AlertAck {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, acknowledge).await
    }
}

fn acknowledge(request: &AlertAck, state: &mut State, entry: &mut Entry<AlertAck>) -> Result<Recorded<()>> {
    state.ruche.alerts().acknowledge(request.id, &entry.person.author(), &note(&request.note)?)?;
    entry.record(&state.ruche, "", ())
}

impl Serve for AlertTest {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        page_a_test(&conversation.services.mailbox).await
    }
}

impl Serve for JournalList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<journal::Entry>> {
        conversation.read(move |state| state.ruche.journal().page(self.before)).await
    }
}
