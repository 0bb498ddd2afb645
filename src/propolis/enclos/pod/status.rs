//! Reads what the API server says of a pod.
//! It asks for nothing itself.

use std::net::IpAddr;

use serde_json::Value;

use super::manifest::{VERSION, WRONG_VERSION};
use super::wire::{AGENT, BEE, FILTER};
use crate::base::text;
use crate::propolis::enclos::exit::WallFault;

const KILLED: i64 = 137;
const BAD_IMAGE: [&str; 4] = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"];
const BAD_CONTAINER: [&str; 3] = ["CreateContainerConfigError", "CreateContainerError", "RunContainerError"];

pub struct Status(pub Value);

impl Status {
    pub fn node(&self) -> Option<String> {
        self.0["spec"]["nodeName"].as_str().map(|node| text::shorten(node, 100))
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.0["status"]["podIP"].as_str()?.parse().ok()
    }

    pub fn is_running(&self) -> bool {
        self.state(AGENT)["running"].is_object()
    }

    /// Its node says that containers run up to a second after they do.
    pub fn may_be_running(&self) -> bool {
        self.is_running() || self.state(FILTER)["terminated"]["exitCode"] == 0
    }

    /// Its files went with its agent.
    pub fn has_ended(&self) -> bool {
        self.state(AGENT)["terminated"].is_object() || self.0["status"]["phase"] == "Failed"
    }

    /// Nothing, until its node has said that the bee's container ended. A node may not say that it was for memory.
    pub fn bee_was_killed(&self) -> Option<bool> {
        self.state(BEE)["terminated"]["exitCode"].as_i64().map(|code| code == KILLED)
    }

    pub fn why_it_has_no_node(&self) -> String {
        self.condition("PodScheduled", "False").unwrap_or_else(|| "no scheduler has looked at it".to_owned())
    }

    /// If the cluster or a person is ending it.
    pub fn disruption(&self) -> Option<String> {
        let status = &self.0["status"];
        let refused = status["reason"].is_string().then(|| words(status));
        match refused.or_else(|| self.condition("DisruptionTarget", "True")) {
            Some(cause) => Some(format!("its pod was evicted ({cause})")),
            None => self.0["metadata"]["deletionTimestamp"].is_string().then(deleted),
        }
    }

    pub fn cannot_pull(&self) -> bool {
        [FILTER, AGENT, BEE]
            .iter()
            .any(|name| BAD_IMAGE.iter().any(|bad| self.state(name)["waiting"]["reason"] == *bad))
    }

    /// Why it will never start, if that is known.
    pub fn obstacle(&self, image: &str) -> Option<WallFault> {
        if let Some(cause) = self.disruption() {
            return Some(WallFault::busy(format!("the cluster did not start it: {cause}")));
        }
        [FILTER, AGENT, BEE].into_iter().find_map(|name| {
            let (waiting, ended) = (&self.state(name)["waiting"], &self.state(name)["terminated"]);
            let reason = waiting["reason"].as_str().unwrap_or_default();
            Some(WallFault::broken(match ended["exitCode"].as_i64() {
                _ if BAD_IMAGE.contains(&reason) => format!(
                    "the image {image} cannot be pulled ({}); check its name, and the node's access to its registry",
                    words(waiting)
                ),
                _ if BAD_CONTAINER.contains(&reason) => {
                    format!("its pod's container `{name}` cannot start ({}); check the image {image}", words(waiting))
                }
                None => return None,
                Some(0) if name == FILTER => return None,
                Some(WRONG_VERSION) => format!(
                    "the image {image} has `{}`, and this supervisor is `{VERSION}`; build the image again with this version",
                    said(&ended["message"])
                ),
                Some(_) if name == FILTER => format!(
                    "its pod's packet filter was not loaded ({}); the image needs nft, and the node nf_tables",
                    words(ended)
                ),
                Some(_) => {
                    format!("its pod's container `{name}` cannot start ({}); check the image {image}", words(ended))
                }
            }))
        })
    }

    fn state(&self, container: &str) -> &Value {
        let lists =
            ["initContainerStatuses", "containerStatuses"].map(|list| self.0["status"][list].as_array());
        let found = lists.into_iter().flatten().flatten().find(|status| status["name"] == container);
        found.map_or(&Value::Null, |status| &status["state"])
    }

    fn condition(&self, kind: &str, status: &str) -> Option<String> {
        let conditions = self.0["status"]["conditions"].as_array()?;
        conditions.iter().find(|found| found["type"] == kind && found["status"] == status).map(words)
    }
}

pub fn deleted() -> String {
    "its pod was deleted".to_owned()
}

fn words(state: &Value) -> String {
    said(if state["message"].is_string() { &state["message"] } else { &state["reason"] })
}

fn said(message: &Value) -> String {
    text::shorten(&text::one_line(message.as_str().unwrap_or_default().trim()), 300)
}
