//! Ed25519 keys that sign and verify as `ssh-keygen -Y` does.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, HashAlg, LineEnding, SshSig};

const HASH: HashAlg = HashAlg::Sha512;

pub struct SecretKey(SigningKey);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(VerifyingKey);

impl SecretKey {
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    pub fn sign(&self, namespace: &str, message: &[u8]) -> Result<String> {
        let signature = self.0.sign(&SshSig::signed_data(namespace, HASH, message)?);
        self.public().armour(namespace, &signature)
    }
}

impl PublicKey {
    /// `SHA256:…`, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        self.key_data().fingerprint(HashAlg::Sha256).to_string()
    }

    /// `ssh-ed25519 AAAA…`
    pub fn to_openssh(&self) -> Result<String> {
        Ok(ssh_key::PublicKey::from(self.key_data()).to_openssh()?)
    }

    pub fn verify(&self, namespace: &str, message: &[u8], armoured: &str) -> Result<()> {
        let signature = Signature::from_slice(SshSig::from_pem(armoured)?.signature_bytes())?;
        // Rebuilding the block checks its key, namespace and hash at once, and leaves no byte free to vary.
        ensure!(self.armour(namespace, &signature)? == armoured, "it was made with another key or namespace");
        // ssh-key's own check is the lenient one.
        Ok(self.0.verify_strict(&SshSig::signed_data(namespace, HASH, message)?, &signature)?)
    }

    fn armour(&self, namespace: &str, signature: &Signature) -> Result<String> {
        let signature = ssh_key::Signature::new(Algorithm::Ed25519, signature.to_bytes())?;
        Ok(SshSig::new(self.key_data(), namespace, HASH, signature)?.to_pem(LineEnding::LF)?)
    }

    fn key_data(&self) -> KeyData {
        KeyData::Ed25519(self.0.into())
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(openssh: &str) -> Result<Self> {
        let key = ssh_key::PublicKey::from_openssh(openssh)?;
        Ok(Self(key.key_data().ed25519().context("the key is not an Ed25519 key")?.try_into()?))
    }
}
