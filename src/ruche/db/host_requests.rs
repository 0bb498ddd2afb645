//! The hosts that bees have asked for. A decision removes the request: what lasts of it is a rule.

use anyhow::Result;
use rusqlite::params;

use crate::base::name::Name;
use crate::model::ids::{CycleId, HostRequestId};
use crate::model::records::{HostRequest, RequestState};
use crate::propolis::proxy::Endpoint;
use crate::ruche::database::{Database, word};

/// A bee that keeps asking pushes out only its own oldest requests.
const MOST_FOR_ONE_BEE: u32 = 100;

#[derive(Clone, Copy)]
pub struct HostRequests<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl HostRequests<'_> {
    pub fn add(
        &self,
        bee: &Name,
        target: &Endpoint,
        address_of: Option<&str>,
        cycle: Option<CycleId>,
    ) -> Result<()> {
        let record =
            "INSERT INTO host_requests (bee, target, cycle, asked, address_of) VALUES (?1, ?2, ?3, ?4, ?5)
                      ON CONFLICT DO UPDATE SET count = count + 1, cycle = ?3, asked = ?4, address_of = ?5";
        let trim = "DELETE FROM host_requests WHERE id IN
                    (SELECT id FROM host_requests WHERE bee = ? ORDER BY asked DESC, id DESC LIMIT -1 OFFSET ?)";
        self.db.atomically(|| {
            self.db.change(record, params![&**bee, target.to_string(), cycle, self.db.now(), address_of])?;
            self.db.change(trim, params![&**bee, MOST_FOR_ONE_BEE]).map(drop)
        })
    }

    /// Newest first. Only the supervisor knows which are live.
    pub fn list(&self) -> Result<Vec<HostRequest>> {
        self.db.rows("SELECT * FROM host_requests ORDER BY id DESC", [], |row| {
            let target: Endpoint = word(row, "target")?;
            Ok(HostRequest {
                id: row.get("id")?,
                state: RequestState::Ended,
                bee: word(row, "bee")?,
                target: target.to_string(),
                private: target.is_private(),
                address_of: row.get("address_of")?,
                cycle: row.get("cycle")?,
                count: row.get("count")?,
                asked: row.get("asked")?,
            })
        })
    }

    pub fn close(&self, id: HostRequestId) -> Result<()> {
        self.db.change("DELETE FROM host_requests WHERE id = ?", [id]).map(drop)
    }
}
