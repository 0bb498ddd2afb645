//! Puts secrets in place of their placeholders in a request's headers, and takes them out of the answer's.
//! It judges no request, and reads no body.

use anyhow::{Result, ensure};
use base64::alphabet;
use base64::engine::general_purpose::{GeneralPurpose, PAD_INDIFFERENT};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::Response;
use hyper::ext::ReasonPhrase;
use hyper::header::{HeaderMap, HeaderName, HeaderValue, ORIGIN, REFERER};
use memchr::memmem;
use zeroize::Zeroizing;

use crate::propolis::proxy::grants::Grant;

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, PAD_INDIFFERENT);
/// A value can be hundreds of times as long as its placeholder.
const MOST_PLACEHOLDERS: usize = 16;
/// A shorter value would be found by chance, in a length or a date.
const SHORTEST_SCRUBBED: usize = 8;

type Secret = Zeroizing<Vec<u8>>;

/// What a server must not give back in a header, each with what the bee sees instead.
#[derive(Default)]
pub(super) struct Echoes(Vec<(Secret, Vec<u8>)>);

/// How many times the headers hold this placeholder.
pub(super) fn count(headers: &HeaderMap, placeholder: &str) -> usize {
    let occurrences = |value: &HeaderValue| {
        let login = basic_login(value).map(|(_, login)| login);
        memmem::find_iter(login.as_deref().unwrap_or(value.as_bytes()), placeholder).count()
    };
    headers.iter().filter(|(name, _)| !is_address(name)).map(|(_, value)| occurrences(value)).sum()
}

/// `grants` has one entry for each secret.
pub(super) fn swap(headers: &mut HeaderMap, grants: &[&Grant], echoes: &mut Echoes) -> Result<()> {
    let found: usize = grants.iter().map(|grant| count(headers, &grant.placeholder)).sum();
    ensure!(found <= MOST_PLACEHOLDERS, "a request may hold at most {MOST_PLACEHOLDERS} placeholders");
    let filled = |text: &[u8]| {
        let fill = |text: Secret, grant: &&Grant| replace(&text, grant.placeholder.as_bytes(), &grant.value);
        Some(grants.iter().fold(text.to_vec().into(), fill)).filter(|filled| **filled != *text)
    };
    for (_, value) in headers.iter_mut().filter(|(name, _)| !is_address(name)) {
        let swapped = match basic_login(value) {
            Some((encoded, login)) => filled(&login).map(|login| {
                let real = Secret::new(BASE64_STANDARD.encode(&*login).into_bytes());
                let whole = replace(value.as_bytes(), encoded, &real);
                echoes.0.push((real, encoded.to_vec()));
                whole
            }),
            None => filled(value.as_bytes()),
        };
        if let Some(swapped) = swapped {
            *value = HeaderValue::from_bytes(&swapped)?;
            value.set_sensitive(true);
        }
    }
    Ok(())
}

impl Echoes {
    pub fn add(&mut self, grant: &Grant) {
        if grant.value.len() >= SHORTEST_SCRUBBED {
            self.0.push((grant.value.clone(), grant.placeholder.clone().into_bytes()));
        }
    }

    pub fn scrub<B>(&self, response: &mut Response<B>) {
        let scrubbed = |text: &[u8]| {
            self.0.iter().fold(Secret::new(text.to_vec()), |text, (real, shown)| replace(&text, real, shown))
        };
        for value in response.headers_mut().values_mut() {
            *value =
                HeaderValue::from_bytes(&scrubbed(value.as_bytes())).unwrap_or(HeaderValue::from_static(""));
        }
        let phrase = response.extensions_mut().remove::<ReasonPhrase>();
        if let Some(phrase) =
            phrase.and_then(|phrase| ReasonPhrase::try_from(&scrubbed(phrase.as_bytes())[..]).ok())
        {
            response.extensions_mut().insert(phrase);
        }
    }
}

/// A client fills these from an address, which a page may have chosen.
fn is_address(name: &HeaderName) -> bool {
    name == REFERER || name == ORIGIN
}

/// As it is written, and decoded.
fn basic_login(value: &HeaderValue) -> Option<(&[u8], Vec<u8>)> {
    let (scheme, encoded) = value.to_str().ok()?.split_once(' ')?;
    let encoded = scheme.eq_ignore_ascii_case("basic").then_some(encoded.trim().as_bytes())?;
    Some((encoded, LENIENT_BASE64.decode(encoded).ok()?))
}

fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Secret {
    let (mut replaced, mut done) = (Secret::default(), 0);
    for at in memmem::find_iter(text, old) {
        replaced.extend(text[done..at].iter().chain(new));
        done = at + old.len();
    }
    replaced.extend(&text[done..]);
    replaced
}
