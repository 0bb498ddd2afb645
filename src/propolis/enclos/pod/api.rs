//! The few calls that are made to the API server, all in one namespace. Each has a time limit.
//! It reads no pod's status.

use std::future::ready;
use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use kube::api::{AttachParams, DeleteParams, GetParams, ListParams, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::Request;
use kube::{Client, Config};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

use super::policy;
use super::status::Status;
use super::wire::{AGENT, COMMAND};
use crate::base::text;
use crate::model::records::check_name;
use crate::propolis::enclos::exit::WallFault;

const PATIENCE: Duration = Duration::from_secs(15);
/// The first byte of each message says which of the command's streams it is for.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;

#[derive(Clone)]
pub struct Api {
    client: Client,
    pub namespace: String,
}

impl Api {
    /// In the kubeconfig's own namespace. It may run the kubeconfig's program for a token, so it has a thread.
    pub async fn open(kubeconfig: &Path) -> Result<Self> {
        let file = kubeconfig.to_owned();
        let open = move || {
            let options = KubeConfigOptions::default();
            let config = Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options);
            let mut config = Handle::current().block_on(config)?;
            // Its retries would outlast our own limits.
            config.default_retry = false;
            check_name("a namespace", &config.default_namespace)?;
            anyhow::Ok(Self {
                namespace: config.default_namespace.clone(),
                client: Client::try_from(config)?,
            })
        };
        // A parser's own message quotes the file, which holds keys.
        spawn_blocking(open).await?.map_err(|error| {
            let cause = text::shorten(error.to_string().lines().next().unwrap_or_default(), 200);
            anyhow!("cannot use the kubeconfig {} ({cause}); try it with kubectl", kubeconfig.display())
        })
    }

    pub fn within(self, namespace: &str) -> Self {
        if namespace.is_empty() { self } else { Self { namespace: namespace.to_owned(), ..self } }
    }

    /// Making it twice is no error, since an answer can be lost.
    pub async fn create(&self, pod: &Value) -> Result<()> {
        let request = self.pods().create(&PostParams::default(), serde_json::to_vec(pod)?)?;
        call(self.client.request_text(request), &[409]).await.map(drop)
    }

    /// An administrator may supply the policy instead, and withhold the right to make it. The probe decides.
    /// Fails if another policy would let a bee out.
    pub async fn apply_policy(&self) -> Result<()> {
        let policies =
            Request::new(format!("/apis/networking.k8s.io/v1/namespaces/{}/networkpolicies", self.namespace));
        let request = policies.create(&PostParams::default(), serde_json::to_vec(&policy::deny_all())?)?;
        call(self.client.request_text(request), &[403, 409]).await?;
        let all = call(self.client.request_text(policies.list(&ListParams::default())?), &[]).await?;
        let (all, (key, value)) = (serde_json::from_str(&all.unwrap_or_default())?, policy::MANAGED_BY);
        let label = format!("{key}={value}");
        policy::leak(&all).map_or(Ok(()), |name| {
            bail!(
                "the NetworkPolicy {name} lets its pod out; have that policy leave out the label {label}, or run \
                 `opencomb config set kubernetes.wall nftables`"
            )
        })
    }

    /// Nothing, if there is no such pod.
    pub async fn status(&self, name: &str) -> Result<Option<Status>> {
        let pod =
            call(self.client.request_text(self.pods().get(name, &GetParams::default())?), &[404]).await?;
        Ok(pod.map(|pod| serde_json::from_str(&pod)).transpose()?.map(Status))
    }

    /// With no grace, so that it frees its quota even if its node is cut off.
    pub async fn delete(&self, name: &str) -> Result<()> {
        let request = self.pods().delete(name, &DeleteParams::default().grace_period(0))?;
        call(self.client.request_text(request), &[404]).await.map(drop)
    }

    /// A stream to the pod's agent. By `exec`, since all that is sent by `attach` also goes to the node's log.
    pub async fn stream(&self, name: &str) -> Result<impl AsyncRead + AsyncWrite + Unpin + Send + use<>> {
        let streams = AttachParams::default().container(AGENT).stdin(true).stderr(false);
        let request = self.pods().exec(name, ["opencomb", COMMAND, "stream"], &streams)?;
        let connection =
            call(self.client.connect(request), &[]).await?.context("the stream to its pod is closed")?;
        let (sink, messages) = connection.into_stream().split();
        let output = messages.filter_map(|message| {
            ready(match message {
                Ok(Message::Binary(bytes)) if bytes.first() == Some(&STDOUT) => Some(Ok(bytes.slice(1..))),
                Ok(_) => None,
                Err(error) => Some(Err(io::Error::other(error))),
            })
        });
        let input = sink
            .sink_map_err(io::Error::other)
            .with(|bytes: Bytes| ready(io::Result::Ok(Message::binary([&[STDIN], &bytes[..]].concat()))));
        Ok(tokio::io::join(StreamReader::new(output), SinkWriter::new(CopyToBytes::new(input))))
    }

    fn pods(&self) -> Request {
        Request::new(format!("/api/v1/namespaces/{}/pods", self.namespace))
    }
}

/// Nothing, for a status that is `expected`. Any other failure is a `WallFault`, which says whether it may pass.
async fn call<T>(request: impl Future<Output = kube::Result<T>>, expected: &[u16]) -> Result<Option<T>> {
    let silent =
        |cause: String| WallFault::busy(format!("the cluster's API server does not answer ({cause})"));
    let status = match timeout(PATIENCE, request).await {
        Ok(Ok(answer)) => return Ok(Some(answer)),
        Ok(Err(kube::Error::Api(status))) if expected.contains(&status.code) => return Ok(None),
        Ok(Err(kube::Error::Api(status))) => status,
        Ok(Err(error)) => return Err(silent(anyhow!(error).root_cause().to_string()).into()),
        Err(elapsed) => return Err(silent(elapsed.to_string()).into()),
    };
    let said = text::shorten(&text::one_line(&status.message), 400);
    Err(match status.code {
        403 if said.contains("exceeded quota") => WallFault::busy(format!("the cluster's quota is full ({said})")),
        403 if said.contains("violates PodSecurity") => WallFault::broken(format!(
            "the namespace refuses its pod ({said}); there, set kubernetes.wall to network-policy"
        )),
        409 | 429 | 500.. => silent(said),
        _ => WallFault::broken(format!(
            "the cluster refuses ({said}); check the kubernetes settings, and that their account has OpenComb's Role"
        )),
    }
    .into())
}
