//! A project's addresses as a person types them. The supervisor has another working folder, so paths are resolved here.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::connection::Client;
use crate::protocol::ProjectChanges;

/// `as_path` says which path a text would be, if it is one.
pub fn resolve_paths(
    client: &Client,
    mut changes: ProjectChanges,
    as_path: fn(&str) -> PathBuf,
) -> Result<ProjectChanges> {
    for address in changes.address.iter_mut().chain(changes.fetch_from.iter_mut().flatten()) {
        let path = as_path(address);
        if let Some(host) = client.remote() {
            ensure!(
                address.is_empty() || address.contains(':') || address.starts_with('/'),
                "a project is fetched by {host}, which cannot read {address} here; give its address or its full path \
                 there, or send this repository with `mission new --repo`"
            );
        } else if !address.is_empty() && (!address.contains(':') || path.exists()) {
            let real = path
                .canonicalize()
                .with_context(|| format!("cannot find {address}; give a repository's path or address"))?;
            *address = real
                .to_str()
                .with_context(|| format!("the path of {address} is not UTF-8; rename it"))?
                .to_owned();
        }
    }
    Ok(changes)
}
