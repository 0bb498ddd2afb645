//! The Sceau: a readable statement about a document, signed in OpenSSH's signature format.
//! It never touches a file or a clock, and never decides whose key is trusted.

mod key;
mod statement;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

pub use key::{PublicKey, SecretKey};
pub use statement::{Kind, Statement, Subject};

use crate::model::teinte::Teinte;

/// What `ssh-keygen -Y verify -n` must be given.
pub const NAMESPACE: &str = "opencomb";
pub const LARGEST: usize = 32 * 1024;
const SIGNATURE_START: &str = "\n-----BEGIN SSH SIGNATURE-----";

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub struct Signatory {
    /// Such as `operatrice:ops`, `bee:scribe` or `ruche`.
    pub principal: String,
    pub key: SecretKey,
}

/// The text of the `.sceau` file for `document`.
pub fn seal(
    subject: Subject,
    document: &str,
    teinte: Teinte,
    author: &Signatory,
    now: Timestamp,
) -> Result<String> {
    let statement = Statement {
        subject,
        author: author.principal.clone(),
        key: author.key.public().fingerprint(),
        teinte,
        sealed: now,
        sha256: sha256(document),
    }
    .to_string();
    let signature = author.key.sign(NAMESPACE, statement.as_bytes())?;
    Ok(statement + &signature)
}

/// Checks `document` against its seal. `key_of` gives the keys that an author is known to have held.
pub fn verify<Keys: IntoIterator<Item = PublicKey>>(
    sceau: &str,
    document: &str,
    key_of: impl FnOnce(&str) -> Result<Keys>,
) -> Result<Statement> {
    let (signed, signature) =
        sceau.split_at(sceau.find(SIGNATURE_START).context("the seal has no signature")? + 1);
    let statement: Statement = signed.parse()?;
    let key = key_of(&statement.author)?
        .into_iter()
        .find(|key| key.fingerprint() == statement.key)
        .with_context(|| {
            format!("the signer is unknown: this ruche has no key {} for {}", statement.key, statement.author)
        })?;
    key.verify(NAMESPACE, signed.as_bytes(), signature).context("the seal's signature is not valid")?;
    ensure!(sha256(document) == statement.sha256, "it was edited after it was sealed");
    Ok(statement)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn author(seed: u8) -> Signatory {
        Signatory { principal: "operatrice:ops".into(), key: SecretKey::from_seed(&[seed; 32]) }
    }

    fn sealed(document: &str, author: &Signatory) -> String {
        let subject = Subject { ruche: "ab12".into(), kind: Kind::Mission, id: "7".into(), revision: 2 };
        seal(subject, document, Teinte::public("a page"), author, Timestamp::UNIX_EPOCH).unwrap()
    }

    fn check(sceau: &str, document: &str) -> Result<Statement> {
        verify(sceau, document, |_| Ok(Some(author(1).key.public())))
    }

    #[test]
    fn a_seal_says_what_it_covers() {
        let statement = check(&sealed("go", &author(1)), "go").unwrap();
        assert_eq!((statement.subject.revision, statement.teinte), (2, Teinte::public("a page")));
        assert_eq!(statement.sha256, sha256("go"));
    }

    #[test]
    fn an_edit_or_a_stranger_is_named() {
        let error = |sceau: &str, document| check(sceau, document).unwrap_err().to_string();
        assert!(error(&sealed("go", &author(1)), "go!").contains("edited"));
        assert!(error(&sealed("go", &author(2)), "go").contains("signer is unknown"));
        assert!(
            error(&sealed("go", &author(1)).replace("public\nfrom: a page", "none"), "go")
                .contains("not valid")
        );
        assert!(error(&sealed("go", &author(1)).replace("sceau: 1", "sceau: 2"), "go").contains("upgrade"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_byte_of_a_seal_can_change(index in any::<prop::sample::Index>(), byte in 33u8..127) {
            let mut bytes = sealed("go", &author(1)).into_bytes();
            let at = index.index(bytes.len());
            prop_assume!(bytes[at] != byte);
            bytes[at] = byte;
            prop_assert!(check(&String::from_utf8(bytes).unwrap(), "go").is_err());
        }
    }
}
