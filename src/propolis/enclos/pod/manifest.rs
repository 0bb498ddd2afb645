//! What is asked of the API server: a bee's pod, and the neighbour that its probe aims at.
//! No token, key or setting of a bee's is in either.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::policy::labels;
use super::wire::{self, AGENT, BEE, CATCHER_PORT, COMMAND, DNS_PORT, FILTER, LAUNCH, PRIVATE, SHARED};
use crate::model::records::{ClusterSettings, PodSettings, PodWall, mebibytes, pairs};
use crate::propolis::enclos::contrat::{ContratDeLancement, Folder};
use crate::propolis::enclos::{etc, inside, trust};

pub const VERSION: &str = concat!("opencomb ", env!("CARGO_PKG_VERSION"));
/// How a container ends whose image has another version, or none.
pub const WRONG_VERSION: i64 = 78;
/// Where Debian and Alpine keep their roots.
const CERTIFICATES: &str = "/etc/ssl/certs";
const USER: u32 = 1000;
/// How long an evicted pod has to send its work back.
const GRACE_SECONDS: u32 = 120;

/// All that shapes the pods of one bee.
#[derive(Clone, Debug)]
pub struct Template {
    pub cluster: ClusterSettings,
    pub image: String,
    pub placement: PodSettings,
}

impl Template {
    /// Its node evicts it if its HOME or its workspace takes over `most_bytes`.
    pub fn bee(&self, name: &str, contrat: &ContratDeLancement, most_bytes: u64) -> Result<Value> {
        let shown = Vec::from_iter(lent(contrat).map(|(_, inside)| inside));
        let lent = Vec::from_iter((0..shown.len()).map(wire::lent_volume));
        let folders = [Folder::Home, Folder::Workspace].map(wire::volume);
        let copied = Vec::from_iter(
            folders.into_iter().chain([LAUNCH, SHARED, PRIVATE]).chain(lent.iter().map(|name| &**name)),
        );
        let mut volumes = Vec::from_iter(copied.iter().map(|name| json!({"name": name, "emptyDir": {}})));
        for volume in &mut volumes[..folders.len()] {
            volume["emptyDir"]["sizeLimit"] = most_bytes.to_string().into();
        }
        volumes.extend(
            ["run", "tmp", "var-tmp", "shm"]
                .map(|name| json!({"name": name, "emptyDir": {"medium": "Memory"}})),
        );
        let accounts = etc::ESSENTIAL.into_iter().filter(|(file, _)| ["passwd", "group"].contains(file));
        let mut annotations = json!({"kubectl.kubernetes.io/default-container": BEE});
        let (mut files, mut mounts) = (Vec::new(), Vec::new());
        for (file, content) in accounts {
            annotations[format!("opencomb/{file}")] = content.into();
            files.push(json!({"path": file, "fieldRef": {"fieldPath": format!("metadata.annotations['opencomb/{file}']")}}));
            mounts.push(json!({"name": "accounts", "subPath": file, "mountPath": format!("/etc/{file}"), "readOnly": true}));
        }
        volumes.push(json!({"name": "accounts", "downwardAPI": {"items": files}}));

        let mut mount = |volume: &str, path: &Path, is_writable: bool| {
            mounts.push(json!({"name": volume, "mountPath": path, "readOnly": !is_writable}));
        };
        for (volume, path) in [("run", "/run"), ("tmp", "/tmp"), ("var-tmp", "/var/tmp"), ("shm", "/dev/shm")]
        {
            mount(volume, path.as_ref(), true);
        }
        mount(folders[0], inside::HOME.as_ref(), true);
        mount(folders[1], inside::WORKSPACE.as_ref(), true);
        mount(LAUNCH, inside::FOLDER.as_ref(), false);
        mount(SHARED, inside::OWN.as_ref(), false);
        lent.iter().zip(&shown).for_each(|(volume, path)| mount(volume, path, false));
        if let Some(home) = contrat.mounts.iter().find_map(|lent| home_that_holds(&lent.path)) {
            mount("cover", &home, true);
            volumes.push(json!({"name": "cover", "emptyDir": {"medium": "Memory", "sizeLimit": "1Mi"}}));
        }

        let mut bee = self.container(BEE, "init")?;
        bee["volumeMounts"] = mounts.into();
        bee["resources"] = self.resources_of_bee(contrat.limits.memory_mib.into())?;
        let ClusterSettings { wait_seconds, silence_seconds, .. } = self.cluster;
        let mut agent = self.container(AGENT, &format!("agent {wait_seconds} {silence_seconds}"))?;
        agent["volumeMounts"] =
            copied.iter().map(|name| json!({"name": name, "mountPath": wire::place(name)})).collect();
        agent["env"] = [(wire::NODE_ADDRESS, "status.hostIP"), (wire::POD_ADDRESS, "status.podIP")]
            .map(|(name, field)| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": field}}}))
            .into();

        let mut pod = self.pod(name, BEE, [agent, bee].into())?;
        pod["metadata"]["annotations"] = annotations;
        pod["spec"]["volumes"] = volumes.into();
        if self.cluster.wall == PodWall::Nftables {
            pod["spec"]["initContainers"] = json!([self.filter()?]);
        }
        Ok(pod)
    }

    /// It runs nothing but our own listener, behind no wall, and ends by itself.
    pub fn neighbour(&self, name: &str, seconds: u32) -> Result<Value> {
        self.pod(name, "neighbour", vec![self.container(AGENT, &format!("neighbour {seconds}"))?])
    }

    fn pod(&self, name: &str, part: &str, containers: Vec<Value>) -> Result<Value> {
        let mut pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": labels(part)},
            "spec": {
                "containers": containers,
                "restartPolicy": "Never",
                "terminationGracePeriodSeconds": GRACE_SECONDS,
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "hostname": inside::HOSTNAME,
                "dnsPolicy": "None",
                "dnsConfig": {"nameservers": ["127.0.0.1"]},
                "nodeSelector": pairs(&self.placement.node_selector)?,
                "securityContext": {
                    "runAsNonRoot": true,
                    "runAsUser": USER,
                    "runAsGroup": USER,
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
            },
        });
        if !self.placement.runtime_class.is_empty() {
            pod["spec"]["runtimeClassName"] = self.placement.runtime_class.clone().into();
        }
        Ok(pod)
    }

    /// The shell asks for the version, since another OpenComb may not know the command.
    fn container(&self, name: &str, arguments: &str) -> Result<Value> {
        let script = format!(
            "found=`opencomb --version 2>&1`\n\
             [ \"$found\" = '{VERSION}' ] || {{ echo \"$found\"; exit {WRONG_VERSION}; }}\n\
             exec opencomb {COMMAND} {arguments}"
        );
        self.script(name, &script)
    }

    fn script(&self, name: &str, script: &str) -> Result<Value> {
        let mut limits = json!({"memory": "512Mi"});
        // A quota on that limit refuses a container that has none.
        if let Some(cpu) = pairs(&self.placement.limits)?.get("cpu") {
            limits["cpu"] = (*cpu).into();
        }
        Ok(json!({
            "name": name,
            "image": self.image,
            "imagePullPolicy": "IfNotPresent",
            "command": ["/bin/sh", "-c", script],
            "workingDir": "/",
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": limits},
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
        }))
    }

    /// The limit is above the bee's own, so that the gauge usually comes before the kernel.
    fn resources_of_bee(&self, memory_mib: u64) -> Result<Value> {
        let requests = pairs(&self.placement.requests)?;
        let asked = requests.get("memory").map_or(Ok(0), |memory| mebibytes(memory))?;
        let mut resources = json!({"requests": requests, "limits": pairs(&self.placement.limits)?});
        resources["requests"]["memory"] = format!("{}Mi", asked.min(memory_mib)).into();
        resources["limits"]["memory"] = format!("{}Mi", memory_mib + (memory_mib / 4).max(128)).into();
        Ok(resources)
    }

    /// Without the second table, which needs the kernel's NAT, the wall still holds.
    fn filter(&self) -> Result<Value> {
        let script = format!(
            "PATH=$PATH:/usr/sbin:/sbin
nft 'table inet wall {{
  chain out {{ type filter hook output priority 0; policy drop; oif lo accept; ip daddr 127.0.0.1 accept; }}
  chain in {{ type filter hook input priority 0; policy drop; iif lo accept; }}
}}' || exit
nft 'table ip door {{
  chain out {{
    type nat hook output priority -100;
    ip daddr 127.0.0.1 udp dport 53 redirect to :{DNS_PORT}
    oif != lo meta l4proto tcp redirect to :{CATCHER_PORT}
  }}
}}' || true"
        );
        let mut filter = self.script(FILTER, &script)?;
        let rights = &mut filter["securityContext"];
        (rights["runAsNonRoot"], rights["runAsUser"]) = (false.into(), 0.into());
        rights["capabilities"]["add"] = json!(["NET_ADMIN"]);
        Ok(filter)
    }
}

/// The folders that are copied in to be read, each with its path inside. For a bee with secrets, the last holds the roots
/// that programs trust when they read no variable.
pub fn lent(contrat: &ContratDeLancement) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let roots = Some(trust::system_store(&contrat.folder)).filter(|store| store.is_dir());
    let mounts = contrat.mounts.iter().map(|mount| (mount.path.clone(), mount.path.clone()));
    mounts.chain(roots.map(|roots| (roots, CERTIFICATES.into())))
}

/// The image may have a folder of that name, which its bee cannot enter.
fn home_that_holds(path: &Path) -> Option<PathBuf> {
    let depth = if path.starts_with("/root") { 2 } else { path.starts_with("/home").then_some(3)? };
    Some(path.iter().take(depth).collect())
        .filter(|home: &PathBuf| home != Path::new(inside::HOME) && home != path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bees_own_settings_reach_its_pod_and_nothing_else_of_its_contract_does() {
        let cluster = ClusterSettings { node_selector: "pool=all".into(), ..ClusterSettings::default() };
        let own =
            PodSettings { runtime_class: "gvisor".into(), limits: "cpu=2".into(), ..PodSettings::default() };
        let template = Template { placement: cluster.for_bee(&own), image: "bees:1".into(), cluster };
        let mut contrat = ContratDeLancement::example();
        contrat.variables.push(("TOKEN".into(), "made-up".into()));
        contrat.mounts[0].path = "/root/ruche/lent".into();
        let pod = template.bee("one", &contrat, 1).unwrap();
        let spec = &pod["spec"];
        assert_eq!([&spec["runtimeClassName"], &spec["nodeSelector"]["pool"]], ["gvisor", "all"]);
        let resources =
            json!({"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "2", "memory": "192Mi"}});
        assert_eq!(spec["containers"][1]["resources"], resources);
        let text = pod.to_string();
        assert!(text.contains(r#""mountPath":"/root","name":"cover""#), "{text}");
        assert!(["made-up", "hostPath", "NET_ADMIN"].iter().all(|word| !text.contains(word)));
    }
}
