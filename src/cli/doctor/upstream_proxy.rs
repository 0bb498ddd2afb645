//! Whether the supervisor has the upstream proxy that this host needs.

use anyhow::{Context, Result, ensure};

use super::row::{Row, needed};
use crate::base::process::runtime_here;
use crate::cli::target::Target;
use crate::propolis::proxy::UpstreamProxies;
use crate::protocol::StatusShow;
use crate::ruche::Layout;

/// Nothing, if neither this shell nor the supervisor has a proxy.
pub(super) fn row(target: &Target) -> Option<Row> {
    check(target).transpose().map(|outcome| needed("upstream proxy", outcome))
}

fn check(target: &Target) -> Result<Option<String>> {
    let file = Layout { root: target.ruche.clone() }.proxy_variables();
    let own = UpstreamProxies::load(&file)?;
    let running = target.try_connect().ok().flatten().and_then(|client| client.call(StatusShow).ok());
    let fix = format!("put HTTPS_PROXY and NO_PROXY in {}, and start the supervisor again", file.display());
    let Some(found) = own.describe() else {
        let theirs = running.and_then(|status| status.upstream_proxy);
        return Ok(theirs.map(|theirs| format!("for the supervisor, {theirs}; it was not tried from here")));
    };
    if let Some(status) = running {
        let theirs = status
            .upstream_proxy
            .with_context(|| format!("{found}, but the supervisor has no proxy; {fix}"))?;
        if theirs != found {
            return Ok(Some(format!("for the supervisor, {theirs}; it was not tried, since here {found}")));
        }
    } else {
        ensure!(target.host.is_none() || file.exists(), "{found}, but the service will not have that; {fix}");
    }
    let runtime = runtime_here()?;
    for proxy in own.all() {
        runtime.block_on(proxy.connect()).map_err(|error| anyhow::anyhow!("{error:#}; check its address"))?;
    }
    Ok(Some(format!("{found}; it accepts connections")))
}
