//! The name of a bee or a Cell.
//! It can never be a path, a flag, or an alias of another name on a file system that ignores case.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use anyhow::{Error, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::text;

const LONGEST: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl FromStr for Name {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
        ensure!(
            name.starts_with(|c: char| c.is_ascii_lowercase())
                && name.len() <= LONGEST
                && name.chars().all(allowed),
            "`{}` cannot be a name; use 1 to {LONGEST} of a-z, 0-9, `-` and `_`, starting with a letter",
            text::one_line(&text::shorten(name, 40))
        );
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_flags_and_aliases_are_not_names() {
        for bad in ["", "..", "a/b", "-x", "Scribe", "réveil", "a b", "1a", &"a".repeat(33)] {
            assert!(bad.parse::<Name>().is_err(), "{bad}");
        }
        assert_eq!(&*"ios-dev_2".parse::<Name>().unwrap(), "ios-dev_2");
    }
}
