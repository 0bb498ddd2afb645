//! The settings of pods: the cluster's, and those that one bee overrides.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::text;

const LONGEST: usize = 1000;
const MOST_SECONDS: u32 = 86_400;

/// What closes a pod's network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PodWall {
    NetworkPolicy,
    Nftables,
}

/// `[kubernetes]` in `opencomb.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    pub kubeconfig: PathBuf,
    pub namespace: String,
    pub image: String,
    pub wall: PodWall,
    pub runtime_class: String,
    pub node_selector: String,
    pub requests: String,
    pub limits: String,
    /// How long a pod may wait for a quota or a node.
    pub room_seconds: u32,
    /// How long it may then take to pull its image and start.
    pub start_seconds: u32,
    /// After this long with no word from the other, the supervisor and the pod each take the stream as cut.
    pub silence_seconds: u32,
    /// How long a pod with no supervisor waits to be collected.
    pub wait_seconds: u32,
}

impl Default for ClusterSettings {
    fn default() -> Self {
        Self {
            kubeconfig: PathBuf::new(),
            namespace: String::new(),
            image: String::new(),
            wall: PodWall::NetworkPolicy,
            runtime_class: String::new(),
            node_selector: String::new(),
            requests: "cpu=50m,memory=256Mi".to_owned(),
            limits: String::new(),
            room_seconds: 30,
            start_seconds: 600,
            silence_seconds: 30,
            wait_seconds: 900,
        }
    }
}

/// A bee's own. Each that is not empty takes the place of the cluster's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PodSettings {
    pub runtime_class: String,
    pub node_selector: String,
    pub requests: String,
    pub limits: String,
}

impl ClusterSettings {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.kubeconfig.is_absolute() || self.kubeconfig.as_os_str().is_empty(),
            "kubernetes.kubeconfig must be a full path"
        );
        check_name("kubernetes.namespace", &self.namespace)?;
        check_pod_image(&self.image)?;
        for (name, seconds) in [
            ("room", self.room_seconds),
            ("start", self.start_seconds),
            ("silence", self.silence_seconds),
            ("wait", self.wait_seconds),
        ] {
            ensure!(
                (1..=MOST_SECONDS).contains(&seconds),
                "kubernetes.{name}_seconds must be from 1 to {MOST_SECONDS}"
            );
        }
        self.for_bee(&PodSettings::default()).check()
    }

    pub fn for_bee(&self, own: &PodSettings) -> PodSettings {
        let pick = |own: &String, usual: &String| if own.is_empty() { usual } else { own }.clone();
        PodSettings {
            runtime_class: pick(&own.runtime_class, &self.runtime_class),
            node_selector: pick(&own.node_selector, &self.node_selector),
            requests: pick(&own.requests, &self.requests),
            limits: pick(&own.limits, &self.limits),
        }
    }
}

impl PodSettings {
    pub fn check(&self) -> Result<()> {
        check_name("a runtime class", &self.runtime_class)?;
        pairs(&self.node_selector)?;
        ensure!(
            !pairs(&self.limits)?.contains_key("memory"),
            "a pod's limit of memory follows its bee's; set that with `opencomb bee set BEE --memory MIB`"
        );
        for (name, amount) in pairs(&self.requests)?.into_iter().chain(pairs(&self.limits)?) {
            ensure!(
                amount.starts_with(|first: char| first.is_ascii_digit() || first == '.'),
                "{name} takes an amount, such as 2, 500m or 4Gi, and not `{amount}`"
            );
        }
        pairs(&self.requests)?.get("memory").map(|memory| mebibytes(memory)).transpose().map(drop)
    }
}

/// Reads `NAME=VALUE,NAME=VALUE`.
pub fn pairs(list: &str) -> Result<BTreeMap<&str, &str>> {
    let is_plain = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
    };
    let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    let pair = |item| str::split_once(item, '=').map(|(name, value)| (name.trim(), value.trim()));
    let all = items.map(|item| pair(item).filter(|(name, value)| is_plain(name) && is_plain(value)));
    all.collect::<Option<_>>().filter(|_| list.len() <= LONGEST).with_context(|| {
        format!(
            "`{}` is not a list of NAME=VALUE, such as cpu=2,memory=1Gi or pool=bees",
            text::shorten(list, 60)
        )
    })
}

pub fn mebibytes(memory: &str) -> Result<u64> {
    let read =
        |(unit, size): (&str, u64)| Some(u64::from(memory.strip_suffix(unit)?.parse::<u32>().ok()?) * size);
    [("Mi", 1), ("Gi", 1024)].into_iter().find_map(read).with_context(|| {
        format!(
            "`{}` is not an amount of memory; write a whole number of Mi or Gi",
            text::shorten(memory, 40)
        )
    })
}

pub fn check_pod_image(image: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"./:_-@".contains(&byte);
    ensure!(
        image.len() <= LONGEST && image.bytes().all(is_plain),
        "`{}` is not an image's name; write NAME:TAG or NAME@sha256:DIGEST",
        text::shorten(image, 120)
    );
    Ok(())
}

/// An empty one passes.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
    ensure!(
        name.len() <= 253 && name.bytes().all(is_plain) && !name.starts_with(['-', '.']),
        "{what} takes lower-case letters, digits and `-`, and `{}` has others",
        text::shorten(name, 60)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_as_people_type_it_or_refused() {
        assert_eq!(
            pairs(" cpu = 2 , nvidia.com/gpu=1,").unwrap(),
            [("cpu", "2"), ("nvidia.com/gpu", "1")].into()
        );
        for bad in ["cpu", "cpu=", "=2", "cpu=2 memory=1Gi", "a=\"b\""] {
            assert!(pairs(bad).unwrap_err().to_string().contains("NAME=VALUE"), "{bad}");
        }
        assert_eq!(
            [mebibytes("3Mi").ok(), mebibytes("2Gi").ok(), mebibytes("2G").ok()],
            [Some(3), Some(2048), None]
        );
    }

    #[test]
    fn a_resource_takes_an_amount() {
        let check = |limits: &str| PodSettings { limits: limits.to_owned(), ..Default::default() }.check();
        check("cpu=.5,ephemeral-storage=4Gi").unwrap();
        for bad in ["cpu=lots", "cpu=-1"] {
            assert!(check(bad).unwrap_err().to_string().contains("cpu takes an amount"), "{bad}");
        }
    }

    #[test]
    fn a_namespace_cannot_leave_its_path() {
        for bad in ["..", "a/b", "a?watch=1", "Bees"] {
            assert!(check_name("it", bad).is_err(), "{bad}");
        }
    }
}
