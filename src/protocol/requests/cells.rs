//! Requests about Cells, and those that a keeper sends about its own.

use crate::base::name::Name;
use crate::model::records::{Cell, CellDay, GatewayReport, Offer, Order, ReleaseStatus};
use crate::protocol::call::{Audit, Change, request};

request! { CellList -> Vec<Cell>, needs Watch }

request! {
    /// What each Cell has spent on each of the last 30 days, newest first.
    CellUsage -> Vec<CellDay>, needs Watch
}

request! {
    GatewayOrder { cell: Name, order: Order } -> (), needs Intervene, or Operate if |asked| asked.order != Order::Restart
}

impl Change for GatewayOrder {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("gateway", format!("told the Gateway of {} to {}", self.cell, self.order))
    }
}

request! {
    /// With the operational log lines since the last report. The Gateway reads as unknown once this connection closes.
    KeeperReport { report: GatewayReport, #[serde(default)] log: Vec<String> } -> (), needs Keep
}

request! {
    /// Answers when there is an order for this keeper.
    KeeperWait -> Order, needs Keep
}

request! {
    /// Answers with the selected release, which is kept until this keeper's next word.
    KeeperWorkflow(ReleaseStatus) -> Option<Offer>, needs Keep
}
