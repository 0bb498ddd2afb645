//! What an alert is about.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::author::Author;
use super::ids::MissionId;
use crate::base::name::Name;

/// Stored and sent as text, such as `mission 7` or `disk`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum AlertSubject {
    Bee(Name),
    Mission(MissionId),
    Project(Name),
    Cell(Name),
    Swarmlet(Name),
    /// By its version.
    Release(String),
    Key(Author),
    Disk,
    Database,
    Clock,
    Supervisor,
    /// Its listener.
    Metrics,
    /// Root's records of the host.
    Host,
    /// Paging itself. Such an alert is never paged.
    Pager,
    Test,
    /// From a later version.
    Other(String),
}

impl fmt::Display for AlertSubject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bee(name) => write!(out, "bee {name}"),
            Self::Mission(id) => write!(out, "mission {id}"),
            Self::Project(name) => write!(out, "project {name}"),
            Self::Cell(name) => write!(out, "cell {name}"),
            Self::Swarmlet(name) => write!(out, "swarmlet {name}"),
            Self::Release(version) => write!(out, "release {version}"),
            Self::Key(author) => write!(out, "key of {author}"),
            Self::Disk => out.write_str("disk"),
            Self::Database => out.write_str("database"),
            Self::Clock => out.write_str("clock"),
            Self::Supervisor => out.write_str("supervisor"),
            Self::Metrics => out.write_str("metrics"),
            Self::Host => out.write_str("host"),
            Self::Pager => out.write_str("pager"),
            Self::Test => out.write_str("test"),
            Self::Other(text) => out.write_str(text),
        }
    }
}

impl From<String> for AlertSubject {
    fn from(text: String) -> Self {
        let known = match text.split_once(' ').unwrap_or((&text, "")) {
            ("bee", name) => name.parse().ok().map(Self::Bee),
            ("mission", id) => id.parse().ok().map(Self::Mission),
            ("project", name) => name.parse().ok().map(Self::Project),
            ("cell", name) => name.parse().ok().map(Self::Cell),
            ("swarmlet", name) => name.parse().ok().map(Self::Swarmlet),
            ("release", version) => Some(Self::Release(version.to_owned())),
            ("key", rest) => rest.strip_prefix("of ").map(|author| Self::Key(author.to_owned().into())),
            ("disk", "") => Some(Self::Disk),
            ("database", "") => Some(Self::Database),
            ("clock", "") => Some(Self::Clock),
            ("supervisor", "") => Some(Self::Supervisor),
            ("metrics", "") => Some(Self::Metrics),
            ("host", "") => Some(Self::Host),
            ("pager", "") => Some(Self::Pager),
            ("test", "") => Some(Self::Test),
            _ => None,
        };
        known.unwrap_or(Self::Other(text))
    }
}

impl From<AlertSubject> for String {
    fn from(subject: AlertSubject) -> Self {
        subject.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stored_subject_reads_back_as_it_was_written() {
        let known =
            ["bee w1", "mission 7", "cell it", "swarmlet feeds", "release 1.4", "key of bee:w1", "disk"];
        for text in known.into_iter().chain([
            "host",
            "pager",
            "test",
            "project app",
            "database",
            "clock",
            "supervisor",
            "metrics",
        ]) {
            let subject = AlertSubject::from(text.to_owned());
            assert!(!matches!(subject, AlertSubject::Other(_)), "{text}");
            assert_eq!(subject.to_string(), text);
        }
        assert_eq!(AlertSubject::from("cluster lab".to_owned()).to_string(), "cluster lab");
    }
}
