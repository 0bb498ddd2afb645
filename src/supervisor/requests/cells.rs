//! Requests about Cells, and those that a keeper sends about its own.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::timeout;

use super::conversation::{Conversation, Serve, Services};
use super::entry::{Entry, Recorded};
use crate::protocol::{
    Cell, CellDay, CellList, CellUsage, GatewayOrder, KeeperReport, KeeperWait, KeeperWorkflow, Offer, Order,
    ReleaseState,
};
use crate::supervisor::events::Event;
use crate::supervisor::state::State;
use crate::supervisor::{cells, workflows};

const MOST_LINES: usize = 200;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Serve for CellList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Cell>> {
        conversation.services.surveyor.refresh().await?;
        conversation.read(|state| Ok(state.cells.list())).await
    }
}

impl Serve for CellUsage {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<CellDay>> {
        conversation.read(|state| cells::recent_spending(&state.ruche)).await
    }
}

impl Serve for GatewayOrder {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, order).await
    }
}

fn order(request: &GatewayOrder, state: &mut State, entry: &mut Entry<GatewayOrder>) -> Result<Recorded<()>> {
    let GatewayOrder { cell, order } = request.clone();
    let orders = state.cells.orders_if_connected(&cell)?;
    Ok(entry.record(&state.ruche, "", ())?.then(move |_, ()| {
        orders.send_replace(Some(order));
        Ok(())
    }))
}

impl Serve for KeeperReport {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let cell = conversation.person.cell()?;
        let mailbox = &conversation.services.mailbox;
        if conversation.keeper_of.is_none() {
            // First, since the conversation may be dropped while it waits, and must still say that it left.
            conversation.keeper_of = Some(cell.clone());
            mailbox.send(Event::KeeperConnected { cell: cell.clone() });
        }
        ensure!(
            self.log.len() <= MOST_LINES,
            "a report carries at most {MOST_LINES} log lines; send several"
        );
        mailbox.ask(|reply| Event::KeeperReported { cell, report: self.report, lines: self.log, reply }).await
    }
}

impl Serve for KeeperWait {
    async fn serve(self, conversation: &mut Conversation) -> Result<Order> {
        let cell = conversation.person.cell()?;
        let orders = conversation.read(move |state| state.cells.orders(&cell)).await?;
        let next = async {
            loop {
                orders.subscribe().wait_for(Option::is_some).await?;
                if let Some(order) = orders.send_replace(None) {
                    return Ok(order);
                }
            }
        };
        conversation.incoming.while_open(next).await
    }
}

impl Serve for KeeperWorkflow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Option<Offer>> {
        let cell = conversation.person.cell()?;
        let Services { mailbox, live, .. } = &conversation.services;
        let known = self.0.offered.clone();
        let patience = Duration::from_secs(self.0.wait_seconds).min(LONGEST_WAIT);
        let mut changes = live.changes();
        let offer = mailbox.ask(|reply| Event::KeeperAskedForRelease { cell, word: self.0, reply }).await?;
        let selection_moves = async {
            let mut selected = offer.as_ref().map(|offer| offer.label.clone());
            while selected == known {
                changes.changed().await?;
                selected = mailbox
                    .read(|ruche| ruche.releases().in_state(ReleaseState::Selected))
                    .await?
                    .as_ref()
                    .map(workflows::label);
            }
            anyhow::Ok(())
        };
        // The word is stale after the wait, so it pins nothing more: the keeper asks again.
        let _ =
            conversation.incoming.while_open(async { Ok(timeout(patience, selection_moves).await) }).await?;
        Ok(offer)
    }
}
