//! The Guard: text of public origin never becomes a confidential bee's instructions.

use std::ops::Deref;

use anyhow::{Result, ensure};

use super::Verified;
use crate::model::teinte::Teinte;

/// A mission that may enter its bee's instructions. Only `clear` makes one.
#[derive(Clone)]
pub struct Cleared(Verified);

impl Cleared {
    pub fn clear(mission: Verified, confidential: bool) -> Result<Self> {
        check(mission.teinte(), confidential).map(|()| Self(mission))
    }
}

impl Deref for Cleared {
    type Target = Verified;

    fn deref(&self) -> &Verified {
        &self.0
    }
}

pub fn check(teinte: &Teinte, confidential: bool) -> Result<()> {
    ensure!(
        !(confidential && teinte.is_public()),
        "the Guard keeps outside text from a confidential bee's instructions ({})",
        teinte.provenance().join(" → ")
    );
    Ok(())
}
