//! What people paste along with a key: quotes, `NAME=`, `Bearer`, and characters that cannot be seen.
//! It mends nothing, and no error quotes the value.

use anyhow::{Result, bail};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

const MODEL_KEYS: [&str; 2] = ["sk-", "AIza"];
const FORGE_TOKENS: [&str; 4] = ["ghp_", "gho_", "github_pat_", "glpat-"];
/// Its public half begins with `sk-` too.
const SSH_SECURITY_KEY: &str = "@openssh.com ";
const QUOTES: &str = "\"'`‘’“”„«»<>";

/// How sure it is that a value is meant as a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Meant {
    AsKey,
    /// It may be a password or a whole header, in which anything goes, unless it holds a key of a known form.
    AsAnything,
}

pub fn check(value: &str, meant: Meant) -> Result<()> {
    let value = value.trim_start_matches('\u{feff}').trim();
    let visible: String = value.chars().filter(|c| !is_invisible(*c)).collect();
    let mut cause = (visible != value).then_some("has an invisible character, such as a zero-width space");
    let (mut key, mut is_key, mut has_scheme) = (&*visible, meant == Meant::AsKey, false);
    loop {
        let (inner, wrapping) = if let Some((name, inner)) = assignment(key) {
            is_key |= name.ends_with("_API_KEY");
            (inner, "begins with the name of a variable or a header, as in NAME=")
        } else if let Some(inner) = unquoted(key) {
            (inner, "is in quotes")
        } else if let Some((_, inner)) =
            key.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("bearer"))
        {
            has_scheme = true;
            (inner, "begins with `Bearer`, which the door adds itself")
        } else {
            break;
        };
        (key, cause) = (inner.trim(), cause.or(Some(wrapping)));
    }
    // A Swarmlet may send a forge's token as a whole header.
    let is_known = (starts_with_any(key, &MODEL_KEYS) && !key.contains(SSH_SECURITY_KEY))
        || (starts_with_any(key, &FORGE_TOKENS) && !has_scheme);
    match cause.or_else(|| damage(key).filter(|_| is_known)) {
        Some(cause) if is_key || is_known => bail!("the key {cause}"),
        _ => Ok(()),
    }
}

fn starts_with_any(key: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| key.starts_with(prefix))
}

fn is_invisible(c: char) -> bool {
    c.general_category() == GeneralCategory::Format || ('\u{fe00}'..='\u{fe0f}').contains(&c)
}

/// One quote is enough: the other is often lost, or followed by a comma.
fn unquoted(text: &str) -> Option<&str> {
    Some(text.trim_matches(|c| QUOTES.contains(c))).filter(|inner| *inner != text)
}

/// Not `user:password`, and not base64, whose `=` come only at its end.
fn assignment(text: &str) -> Option<(&str, &str)> {
    let at = text.strip_prefix("$env:").map_or(0, |rest| text.len() - rest.len());
    let (name, value) = text[at..].split_once(['=', ':'])?;
    let is_variable = text[at + name.len()..].starts_with('=');
    let name = name.trim_end_matches(|c: char| c == ' ' || QUOTES.contains(c));
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_- ".contains(c));
    let lower = name.to_ascii_lowercase();
    let names_a_key = ["key", "token", "secret", "authorization"].iter().any(|word| lower.ends_with(word));
    let holds_a_key =
        is_variable && starts_with_any(value.trim_start_matches(|c| QUOTES.contains(c)), &MODEL_KEYS);
    let is_telling = (names_a_key && (is_variable || value.starts_with(' ')))
        || lower.starts_with("export ")
        || holds_a_key;
    (is_name && is_telling && !value.trim_matches('=').is_empty()).then_some((name, value))
}

/// What no key of a known form has.
fn damage(key: &str) -> Option<&'static str> {
    if ["...", "…", "***", "•"].iter().any(|mask| key.contains(mask)) {
        Some("is shortened, as a provider's list of keys shows it")
    } else if key.contains(char::is_whitespace) {
        Some("has a space in it")
    } else if !key.is_ascii() {
        Some("has a character that is not ASCII, such as a long dash")
    } else {
        key.ends_with([',', ';', '\\']).then_some("ends with punctuation")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_key_with_anything_around_it_is_refused_with_the_cause() {
        for (cause, values) in [
            (
                "quotes",
                &[
                    "\"sk-test\"",
                    "'sk-test'",
                    "“sk-test”",
                    "« sk-test »",
                    "`ghp_test`",
                    "\"sk-test\",",
                    "sk-test\"",
                ][..],
            ),
            ("quotes", &["\"apiKey\": \"sk-test\""]),
            (
                "NAME=",
                &[
                    "ANTHROPIC_API_KEY=sk-test",
                    "export X='sk-test'",
                    "K=AIzatest",
                    "set openai_key = sk-test",
                ],
            ),
            (
                "NAME=",
                &["$env:GEMINI_API_KEY=\"test\"", "x-api-key: sk-test", "Authorization: Bearer sk-test"],
            ),
            ("Bearer", &["Bearer sk-test", "bearer  sk-test"]),
            ("invisible", &["\u{200b}sk-test", "sk-te\u{ad}st", "sk-test\u{2060}", "sk-test\u{feff}"]),
            ("space", &["sk-te st", "sk-te\u{a0}st", "sk-test # mine"]),
            ("shortened", &["sk-ant-api03-R2D...igAA", "sk-…test"]),
            ("ASCII", &["sk-te—st"]),
            ("punctuation", &["sk-test;"]),
        ] {
            for value in values {
                let error = check(value, Meant::AsAnything).expect_err(value).to_string();
                assert!(error.contains(cause) && !error.contains("test"), "{value}: {error}");
            }
        }
    }

    #[test]
    fn what_may_be_a_password_is_refused_only_as_a_key() {
        for value in
            ["\"hunter2\"", "pass'", "SESSION_TOKEN=abc", "Bearer abc", "Bearer ghp_abc", "a\u{200d}b"]
        {
            assert!(
                check(value, Meant::AsAnything).is_ok() && check(value, Meant::AsKey).is_err(),
                "{value}"
            );
        }
    }

    #[test]
    fn other_values_pass_even_as_a_key() {
        let logins = [
            "ana:ghp_abc",
            "x-access-token:ghp_abc",
            "id:secret",
            "a=b",
            "sk-ssh-ed25519@openssh.com AAAA ana",
        ];
        for value in
            logins.into_iter().chain(["\u{feff} sk-a_b-c\r\n", "YWJjkey=", "a2V5KEY==", "not needed", "clé"])
        {
            assert!(check(value, Meant::AsKey).is_ok(), "{value}");
        }
    }
}
