//! Requests about the Teinte: which hosts are trusted, and how a mark is lifted.

use crate::base::name::Name;
use crate::model::records::{Item, TrustedHost};
use crate::protocol::call::{Audit, Change, request};

request! { TeinteTrust { rule: String, trusted: bool } -> (), needs Operate }

impl Change for TeinteTrust {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("host", format!("{} {}", if self.trusted { "trusted" } else { "distrusted" }, self.rule))
    }
}

request! { TeinteList -> Vec<TrustedHost>, needs Watch }

request! {
    /// `sha256` is that of the text that was read.
    TeinteAdopt { bee: Name, item: Item, sha256: String } -> (), needs Operate
}

impl Change for TeinteAdopt {
    fn audit(&self, origin: &str) -> Audit {
        let Self { bee, item, sha256 } = self;
        Audit::new("adoption", format!("adopted the {item} of {bee} (sha256 {sha256}; {origin})"))
    }
}

request! { TeinteReset { bee: Name } -> (), needs Operate }

impl Change for TeinteReset {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("reset", format!("reset {}", self.bee))
    }
}
