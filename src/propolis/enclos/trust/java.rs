//! Java's store of trusted certificates, in the JKS format, which every version reads. Java reads no PEM file.

use sha1::{Digest, Sha1};

/// Java's own default. It guards nothing, since the store holds no key.
pub(super) const PASSWORD: &str = "changeit";
/// The format's mark, and its version.
const HEAD: [u8; 8] = [0xfe, 0xed, 0xfe, 0xed, 0, 0, 0, 2];
const KEY_ENTRY: usize = 1;
const TRUSTED_ENTRY: usize = 2;
const DATE_LENGTH: usize = 8;

pub(super) fn write<'a>(certificates: impl ExactSizeIterator<Item = &'a Vec<u8>>) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_be_bytes();
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut store = [&HEAD[..], &number(certificates.len())].concat();
    for (index, certificate) in certificates.enumerate() {
        let (alias, kind) = (text(&format!("root-{index}")), text("X.509"));
        let length = number(certificate.len());
        store.extend(
            [&number(TRUSTED_ENTRY)[..], &alias, &[0; DATE_LENGTH], &kind, &length, certificate].concat(),
        );
    }
    let password: Vec<u8> = PASSWORD.encode_utf16().flat_map(u16::to_be_bytes).collect();
    // The format's own salt.
    let digest =
        Sha1::new().chain_update(password).chain_update("Mighty Aphrodite").chain_update(&store).finalize();
    store.extend(digest);
    store
}

/// Its trusted certificates, in DER. Nothing, for another format.
pub(super) fn read(store: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut rest = Fields(store.strip_prefix(&HEAD)?);
    let mut trusted = Vec::new();
    for _ in 0..rest.number(4)? {
        let kind = rest.number(4)?;
        let (_alias, _date) = (rest.counted(2)?, rest.take(DATE_LENGTH)?);
        match kind {
            TRUSTED_ENTRY => trusted.push(rest.certificate()?.to_vec()),
            KEY_ENTRY => {
                let _key = rest.counted(4)?;
                (0..rest.number(4)?).try_for_each(|_| rest.certificate().map(drop))?;
            }
            _ => return None,
        }
    }
    Some(trusted)
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.take(width)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    fn counted(&mut self, width: usize) -> Option<&'a [u8]> {
        self.number(width).and_then(|length| self.take(length))
    }

    fn certificate(&mut self) -> Option<&'a [u8]> {
        self.counted(2).and_then(|_kind| self.counted(4))
    }
}
