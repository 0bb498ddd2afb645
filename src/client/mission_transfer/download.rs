//! Reads one of a mission's stored files from the supervisor, piece by piece.
//! It fails on a file that does not have the hash that names it.

use std::io::Write;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::client::Client;
use crate::model::ids::MissionId;
use crate::protocol::{MissionRead, PIECE};

pub fn download(client: &Client, id: MissionId, sha256: &str, into: &mut impl Write) -> Result<()> {
    let (mut hash, mut offset) = (Sha256::new(), 0);
    loop {
        let piece: String = client.call(MissionRead { id, sha256: sha256.to_owned(), offset })?;
        let piece = BASE64_STANDARD.decode(piece)?;
        into.write_all(&piece)?;
        hash.update(&piece);
        offset += piece.len() as u64;
        if piece.len() < PIECE {
            ensure!(
                hex::encode(hash.finalize()) == sha256,
                "the file was changed in the ruche; do not use it"
            );
            return Ok(());
        }
    }
}
