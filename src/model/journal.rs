//! The journal: who did what and when, each entry hashed with the one before it, and signed by the ruche.
//! Pure. A stored format: the hash covers the fields exactly as `digest` lays them out.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::ids::AlertId;
use crate::model::sceau::{self, PublicKey};

const FORMAT: u32 = 1;
/// What `ssh-keygen -Y verify -n` must be given. A seal's signature can never pass for one of these.
pub const NAMESPACE: &str = "opencomb-journal";
/// An alert must be raised even while the Coffre's key, and so the signing key, is missing.
pub const ALERT: &str = "alert";
pub const ACKNOWLEDGEMENT: &str = "acknowledgement";

/// The words of an acknowledgement, by a person or by the ruche.
pub fn acknowledgement(alert: AlertId, note: &str) -> String {
    format!("acknowledged alert {alert}. {}", note.trim()).trim_end().to_owned()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub format: u32,
    /// Counts from 1.
    pub id: i64,
    /// `signed`, or `unsigned` for an alert that was raised without the Coffre's key.
    pub state: String,
    pub time: Timestamp,
    pub who: String,
    pub kind: String,
    pub what: String,
    /// The hash of the entry before; for the first, the ruche's id.
    pub previous: String,
    pub hash: String,
    /// Of `hash`.
    pub signature: Option<String>,
}

/// The end of a journal, or of as much of it as has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub id: i64,
    pub hash: String,
}

impl Head {
    /// The next entry, signed by `sign` if it can.
    pub fn next(
        &self,
        time: Timestamp,
        who: &str,
        kind: &str,
        what: &str,
        sign: impl FnOnce(&str) -> Result<String>,
    ) -> Result<Entry> {
        let [who, kind, what, previous] = [who, kind, what, &self.hash].map(str::to_owned);
        let (state, hash) = Default::default();
        let mut entry = Entry {
            format: FORMAT,
            id: self.id + 1,
            state,
            time,
            who,
            kind,
            what,
            previous,
            hash,
            signature: None,
        };
        entry.hash = entry.digest();
        entry.signature = sign(&entry.hash)
            .map(Some)
            .or_else(|error| if entry.kind == ALERT { Ok(None) } else { Err(error) })?;
        entry.state = entry.state_word().to_owned();
        Ok(entry)
    }

    /// Moves on to `entry`, if it is the genuine next one. Gives the one of `keys` that signed it.
    pub fn follow<'a>(&mut self, entry: &Entry, keys: &'a [PublicKey]) -> Result<Option<&'a PublicKey>> {
        let (id, expected) = (entry.id, self.id + 1);
        ensure!(
            entry.format == FORMAT,
            "entry {id} has format {}; upgrade OpenComb to read it",
            entry.format
        );
        ensure!(id == expected, "entry {expected} is missing or out of order: entry {id} is in its place");
        ensure!(entry.hash == entry.digest() && entry.state == entry.state_word(), "entry {id} was edited");
        ensure!(entry.previous == self.hash, "entry {id} does not follow the one before it");
        ensure!(entry.signature.is_some() || entry.kind == ALERT, "entry {id} has lost its signature");
        let signer = entry.signature.as_ref().map(|signature| {
            let signed = |key: &&PublicKey| key.verify(NAMESPACE, entry.hash.as_bytes(), signature).is_ok();
            keys.iter().find(signed).with_context(|| format!("entry {id} was not signed by this ruche"))
        });
        let signer = signer.transpose()?;
        *self = Self { id, hash: entry.hash.clone() };
        Ok(signer)
    }
}

impl Entry {
    fn digest(&self) -> String {
        let Self { format, id, time, who, kind, what, previous, .. } = self;
        sceau::sha256(serde_json::json!([format, id, time, who, kind, what, previous]).to_string())
    }

    fn state_word(&self) -> &'static str {
        if self.signature.is_some() { "signed" } else { "unsigned" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sceau::SecretKey;

    fn start() -> Head {
        Head { id: 0, hash: "ab12".into() }
    }

    fn written(seed: u8, whats: &[&str]) -> Vec<Entry> {
        let (key, mut head) = (SecretKey::from_seed(&[seed; 32]), start());
        let entry = |what: &&str| {
            let entry = head
                .next(Timestamp::UNIX_EPOCH, "ops", "phare", what, |hash| {
                    key.sign(NAMESPACE, hash.as_bytes())
                })
                .unwrap();
            head = Head { id: entry.id, hash: entry.hash.clone() };
            entry
        };
        whats.iter().map(entry).collect()
    }

    fn problem(entries: &[Entry]) -> String {
        let (mut head, key) = (start(), SecretKey::from_seed(&[1; 32]).public());
        entries
            .iter()
            .find_map(|entry| head.follow(entry, std::slice::from_ref(&key)).err())
            .map(|error| error.to_string())
            .unwrap_or_default()
    }

    #[test]
    fn an_edit_a_gap_a_reordering_and_a_rewrite_are_each_named() {
        let [a, b, c] = written(1, &["a", "b", "c"]).try_into().unwrap();
        let other = written(1, &["x", "b"]).remove(1);
        assert_eq!(problem(&[a.clone(), b.clone(), c.clone()]), "");
        assert_eq!(problem(&[a.clone(), Entry { who: "night".into(), ..b.clone() }]), "entry 2 was edited");
        assert!(problem(&[a.clone(), c.clone(), b.clone()]).starts_with("entry 2 is missing"));
        assert_eq!(problem(&[a.clone(), Entry { id: 2, ..c }]), "entry 2 was edited");
        assert!(problem(&[a.clone(), other]).contains("does not follow"));
        assert!(problem(&written(2, &["a"])).contains("not signed by this ruche"));
        assert!(
            problem(&[Entry { signature: None, state: "unsigned".into(), ..a }])
                .contains("lost its signature")
        );
    }
}
