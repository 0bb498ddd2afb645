//! The proxy's side of one cycle's door: what its token allows, and the tasks that end with it.
//! Nothing here is shared between two cycles.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::event::{CallEvent, Event};
use super::grants::Secrets;
use super::model_client::ModelClient;
use super::policy::EgressPolicy;
use super::provider::Provider;

/// What one token allows.
pub struct Permissions {
    pub policy: Arc<EgressPolicy>,
    pub provider: Option<Provider>,
    pub secrets: Option<Arc<Secrets>>,
    /// The door's address as the enclos sees it.
    pub address: SocketAddr,
    pub report: Box<dyn Fn(Event) + Send + Sync>,
}

pub(super) struct OpenDoor {
    pub permissions: Permissions,
    pub closed: CancellationToken,
    /// Made at the first model call.
    model_client: OnceLock<ModelClient>,
}

impl OpenDoor {
    pub fn new(permissions: Permissions) -> Arc<Self> {
        Arc::new(Self { permissions, closed: CancellationToken::new(), model_client: OnceLock::new() })
    }

    /// Runs a task that must not outlive the cycle.
    pub fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(task));
    }

    /// `provider` is this door's own.
    pub fn model_client(&self, provider: &Provider) -> Result<&ModelClient> {
        if let Some(client) = self.model_client.get() {
            return Ok(client);
        }
        let client = ModelClient::new(provider, self.closed.clone())?;
        Ok(self.model_client.get_or_init(|| client))
    }

    pub fn report(&self, event: Event) {
        (self.permissions.report)(event);
    }

    pub fn tell(&self, event: CallEvent) {
        self.report(Event::Call(event));
    }

    pub async fn ask<T>(&self, question: impl FnOnce(oneshot::Sender<Result<T>>) -> CallEvent) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(question(reply));
        answer.await.ok().context("only a cycle can ask for this")?
    }
}

type TokenHash = [u8; 32];

/// By the hash of their token, so that a look-up takes no time that depends on the token.
#[derive(Clone, Default)]
pub(super) struct OpenDoors(Arc<Mutex<HashMap<TokenHash, Arc<OpenDoor>>>>);

impl OpenDoors {
    pub fn insert(&self, token: &str, door: Arc<OpenDoor>) {
        self.0.lock().insert(hash(token), door);
    }

    pub fn find(&self, token: &str) -> Option<Arc<OpenDoor>> {
        let hash = hash(token);
        self.0.lock().get(&hash).cloned()
    }

    pub fn remove(&self, token: &str) {
        self.0.lock().remove(&hash(token));
    }
}

fn hash(token: &str) -> TokenHash {
    Sha256::digest(token).into()
}
