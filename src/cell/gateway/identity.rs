//! The device key with which a chat pane signs its greeting; approvals are listed only for their own device.
//! The key never leaves the employee's home.

use std::fs::File;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signer, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Gateway;
use crate::base::disk;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    seed: String,
}

pub(super) struct Device(SigningKey);

impl Device {
    /// The employee's key, made at first use.
    pub(super) fn of(gateway: &Gateway) -> Result<Self> {
        let (folder, file) = (gateway.private(""), gateway.private("device.json"));
        disk::private_folder(&folder)?;
        // Two panes that open together must end with one key.
        let turn = File::open(&folder)?;
        turn.lock()?;
        let mut seed = [0; 32];
        if file.exists() {
            let mut read = || -> Result<()> {
                let stored: Stored = serde_json::from_str(&disk::read_text(&file, 4096)?)?;
                ensure!(stored.format == FORMAT, "its format is {}", stored.format);
                Ok(hex::decode_to_slice(stored.seed, &mut seed)?)
            };
            read().with_context(|| format!("{} is damaged; have it deleted", file.display()))?;
        } else {
            getrandom::fill(&mut seed)?;
            disk::write(
                &file,
                &serde_json::to_vec(&Stored { format: FORMAT, seed: hex::encode(seed) })?,
                0o600,
            )?;
        }
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    /// The `device` member of `greeting`, in answer to `challenge`.
    pub(super) fn sign_challenge(&self, greeting: &Value, scopes: &[&str], challenge: &Value) -> Value {
        let public = self.0.verifying_key().to_bytes();
        let id = hex::encode(Sha256::digest(public));
        let (client, time) = (&greeting["client"], &challenge["ts"]);
        let [name, mode, platform, token, nonce] = [
            &client["id"],
            &client["mode"],
            &client["platform"],
            &greeting["auth"]["token"],
            &challenge["nonce"],
        ]
        .map(|value| value.as_str().unwrap_or_default());
        let scopes = scopes.join(",");
        let claim = format!("v3|{id}|{name}|{mode}|operator|{scopes}|{time}|{token}|{nonce}|{platform}|");
        json!({
            "id": id,
            "publicKey": URL_SAFE_NO_PAD.encode(public),
            "signature": URL_SAFE_NO_PAD.encode(self.0.sign(claim.as_bytes()).to_bytes()),
            "signedAt": time,
            "nonce": nonce,
        })
    }
}
