//! Requests about the Coffre's secrets, and about signing keys.

use crate::model::author::Author;
use crate::model::records::{Rekeyed, Secret, Signed, SigningKey};
use crate::protocol::call::{Audit, Change, request};

request! { CoffreSet { name: String, value: String } -> (), needs Operate }

impl Change for CoffreSet {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("coffre", format!("set {}", self.name))
    }
}

request! { CoffreList -> Vec<Secret>, needs Operate }

request! { CoffreRemove { name: String } -> (), needs Operate }

impl Change for CoffreRemove {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("coffre", format!("removed {}", self.name))
    }
}

request! { CoffreRotate -> Rekeyed, needs Operate }

impl Change for CoffreRotate {
    fn audit(&self, from_and_to: &str) -> Audit {
        Audit::new("coffre", format!("changed its key {from_and_to}"))
    }
}

request! { KeyList -> Vec<SigningKey>, needs Watch }

request! {
    /// The documents in force that the key sealed.
    KeyShow {
        fingerprint: String,
        #[serde(default)]
        past: bool,
        #[serde(default)]
        text: bool,
    } -> Vec<Signed>, needs Operate
}

request! {
    /// Answers with the new key.
    KeyRotate { author: Author } -> SigningKey, needs Operate
}

impl Change for KeyRotate {
    fn audit(&self, from_and_to: &str) -> Audit {
        Audit::new("key", format!("rotated the key of {} {from_and_to}", self.author))
    }
}

request! {
    /// Answers with the documents that this blocks.
    KeyRevoke { fingerprint: String, reason: String } -> Vec<Signed>, needs Operate
}

impl Change for KeyRevoke {
    fn audit(&self, key: &str) -> Audit {
        Audit::new("key", format!("revoked the key {key} ({})", self.reason.trim()))
    }
}

request! {
    /// `ids` are those that `KeyShow` gave.
    KeyVouch { fingerprint: String, ids: Vec<String> } -> (), needs Operate
}

impl Change for KeyVouch {
    fn audit(&self, document: &str) -> Audit {
        Audit::new("key", format!("vouched for {document}"))
    }
}
