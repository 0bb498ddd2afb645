//! What goes through the doors, and the hosts that bees have asked for.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::words;
use crate::base::language::t;
use crate::base::name::Name;
use crate::model::ids::{CycleId, HostRequestId};

words!(
    #[derive(clap::ValueEnum)]
    Decision { ThisCycle, Always, Deny }
);
words!(Verdict {
    Allowed,
    /// A call to the bee's own model.
    Model,
    /// Refused because no rule names the host, and turned into a request.
    Asked,
    Refused,
    /// Allowed, and it did not connect or was cut.
    Failed,
});

/// A host that no rule names, waiting for the operatrice. Its id is never used again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostRequest {
    pub id: HostRequestId,
    pub state: RequestState,
    pub bee: Name,
    /// `HOST:PORT`
    pub target: String,
    /// It names this host or one of its private neighbours.
    pub private: bool,
    /// The allowed name that resolves to it, if that is why it is asked for.
    #[serde(default)]
    pub address_of: Option<String>,
    /// The last one that asked; absent for `enclos run`.
    pub cycle: Option<CycleId>,
    /// How many cycles have asked.
    pub count: u32,
    pub asked: Timestamp,
}

words!(RequestState {
    /// A cycle that asked is still running.
    Live,
    /// None is, so the host can only be allowed always, or denied.
    Ended,
});

/// One connection through a door, or one attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// Counted from the supervisor's start.
    pub id: i64,
    pub state: PassageState,
    pub bee: Name,
    pub cycle: Option<CycleId>,
    pub target: String,
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// In bytes, like `received`.
    pub sent: u64,
    pub received: u64,
    pub started: Timestamp,
}

words!(PassageState { Open, Closed });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrustedHost {
    pub name: String,
    pub state: String,
}

impl Passage {
    /// The bytes sent and received, or nothing for a connection that was never made.
    pub fn volumes(&self) -> [String; 2] {
        let made = matches!(self.verdict, Verdict::Allowed | Verdict::Model) || self.sent + self.received > 0;
        [self.sent, self.received].map(|bytes| if made { volume(bytes) } else { String::new() })
    }
}

impl HostRequest {
    pub fn place(&self) -> String {
        let target = &self.target;
        match &self.address_of {
            Some(name) => t!("{target} (private address of {name})", "{target} (adresse privée de {name})"),
            None if self.private => t!("{target} (private address)", "{target} (adresse privée)"),
            None => target.clone(),
        }
    }
}

fn volume(bytes: u64) -> String {
    match bytes.max(1).ilog10() / 3 {
        0 => format!("{bytes} B"),
        power => {
            let power = power.min(4);
            let unit = ["kB", "MB", "GB", "TB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / 1000f64.powi(power as i32))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_volume_takes_the_largest_unit_that_fits() {
        let shown = [0, 999, 1000, 1_250_000, 1 << 30].map(volume);
        assert_eq!(shown, ["0 B", "999 B", "1.0 kB", "1.2 MB", "1.1 GB"]);
    }
}
