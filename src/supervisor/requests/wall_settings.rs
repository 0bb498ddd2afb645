//! Applies a change to a bee's wall settings, and checks the result.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::secret_settings;
use crate::base::text;
use crate::brain;
use crate::propolis::enclos;
use crate::propolis::enclos::toolchain::{self, Toolchain};
use crate::propolis::proxy::Rule;
use crate::protocol::{Mount, PodSettings, Wall, WallChange, WallSettings, check_pod_image};
use crate::supervisor::host_check::lent;

const MOST_RULES: usize = 1000;
const MOST_MOUNTS: usize = 64;
const MOST_VARIABLES: usize = 100;
const LONGEST_VARIABLE: usize = 4096;

pub fn canonical_rules(rules: &[String]) -> Result<Vec<String>> {
    rules.iter().map(|rule| Ok(rule.parse::<Rule>()?.to_string())).collect()
}

pub fn changed(mut walls: WallSettings, change: WallChange, enclos: Wall) -> Result<WallSettings> {
    walls.soft_wall = change.soft_wall.unwrap_or(walls.soft_wall);
    walls.confidential = change.confidential.unwrap_or(walls.confidential);
    walls.plain_http = change.plain_http.unwrap_or(walls.plain_http);
    walls.pod = pod_settings(walls.pod, &change, enclos)?;
    walls.image = change.image.or(walls.image).filter(|image| !image.is_empty());
    walls.memory_mib = change.memory_mib.unwrap_or(walls.memory_mib);
    walls.processes = change.processes.unwrap_or(walls.processes);
    walls.disk_mib = change.disk_mib.unwrap_or(walls.disk_mib);
    walls.deny = edited(walls.deny, canonical_rules(&change.deny)?, &canonical_rules(&change.undeny)?)?;
    change.presets.iter().try_for_each(|name| brain::preset(name).map(drop))?;
    walls.presets = edited(walls.presets, change.presets, &change.drop_presets)?;
    walls.secrets = secret_settings::changed(&walls.secrets, &change.secrets, &change.drop_secrets)?;
    for name in &change.drop_mcp {
        walls.mcp.remove(name.trim()).with_context(|| {
            format!("this bee has no MCP server `{}`; see `opencomb bee show`", text::shorten(name, 40))
        })?;
    }
    walls.mcp.extend(change.mcp.iter().map(|(name, value)| (name.trim().into(), value.trim().into())));
    brain::check_mcp(&walls)?;

    ensure!(
        enclos != Wall::Pod || change.tools.is_empty() && change.mounts.is_empty(),
        "a pod runs on another machine, so --tool and --mount have nothing to lend it; put that in its image"
    );
    // Rust's two folders go together, so the second may have gone already.
    let before = walls.clone();
    for path in &change.unmount {
        ensure!(
            unmount(&mut before.clone(), path),
            "{} is not lent to this bee; see `opencomb bee show`",
            path.display()
        );
        unmount(&mut walls, path);
    }
    for tool in &change.tools {
        let tool = resolved(tool)?;
        ensure!(tool.is_dir(), "{} is not a folder; --tool takes a toolchain's folder", tool.display());
        for folder in toolchain::named_by(&tool) {
            toolchain::check(&folder)?;
            withdraw(&mut walls, &folder);
            walls.tools.push(folder);
        }
    }
    for Mount { path, writable } in change.mounts {
        let path = resolved(&path)?;
        // It widens a toolchain that is lent in parts, which stays on PATH.
        if !writable && walls.tools.contains(&path) && Toolchain::at(&path).parts != [path.as_path()] {
            walls.mounts.retain(|mount| mount.path != path);
        } else {
            withdraw(&mut walls, &path);
        }
        walls.mounts.push(Mount { path, writable });
    }
    for name in &change.unset {
        walls
            .variables
            .remove(name)
            .with_context(|| format!("this bee has no variable `{name}`; see `opencomb bee show`"))?;
    }
    change.variables.iter().try_for_each(|(name, value)| check_variable(name, value))?;
    walls.variables.extend(change.variables);
    check(&walls, enclos).map(|()| walls)
}

/// They are dropped when the bee leaves its pods.
fn pod_settings(old: Option<PodSettings>, change: &WallChange, enclos: Wall) -> Result<Option<PodSettings>> {
    let mut pod = old.filter(|_| enclos == Wall::Pod).unwrap_or_default();
    for (setting, new) in [
        (&mut pod.runtime_class, &change.runtime_class),
        (&mut pod.node_selector, &change.node_selector),
        (&mut pod.requests, &change.requests),
        (&mut pod.limits, &change.limits),
    ] {
        new.iter().for_each(|new| new.trim().clone_into(setting));
    }
    ensure!(
        enclos == Wall::Pod || pod == PodSettings::default(),
        "only a pod has a runtime class, a node selector, requests and limits; pass --enclos pod"
    );
    pod.check().map(|()| (enclos == Wall::Pod).then_some(pod))
}

fn check(walls: &WallSettings, enclos: Wall) -> Result<()> {
    ensure!(
        !(walls.soft_wall && walls.confidential),
        "a confidential bee cannot have the soft wall; pass --soft-wall=false"
    );
    ensure!(
        !walls.confidential || walls.mounts.iter().all(|mount| !mount.writable),
        "a confidential bee cannot have a writable mount, which the Guard could not close; lend it read-only"
    );
    ensure!(!walls.soft_wall || enclos == Wall::Bac, "only the bac has a soft wall; pass --soft-wall=false");
    match (&walls.image, enclos) {
        (None, _) => {}
        (Some(_), Wall::Bac) => bail!("the bac has no image; pass --enclos conteneur or pod, or --image ''"),
        (Some(image), Wall::Conteneur) => enclos::check_image(image)?,
        (Some(image), Wall::Pod) => check_pod_image(image)?,
    }
    ensure!(
        enclos != Wall::Pod || lent(walls).is_empty(),
        "a pod runs on another machine, and cannot have this bee's tools and mounts; take each away with --unmount PATH"
    );
    ensure!((32..=1 << 22).contains(&walls.memory_mib), "--memory must be from 32 to 4194304 MiB");
    ensure!((16..=1 << 16).contains(&walls.processes), "--processes must be from 16 to 65536");
    ensure!(walls.disk_mib > 0, "--disk must be at least 1 MiB");
    ensure!(
        lent(walls).len() <= MOST_MOUNTS,
        "a bee is limited to {MOST_MOUNTS} tools and mounts; remove some"
    );
    ensure!(
        walls.variables.len() <= MOST_VARIABLES,
        "a bee is limited to {MOST_VARIABLES} variables; remove some"
    );
    secret_settings::check_variables(walls)
}

fn check_variable(name: &str, value: &str) -> Result<()> {
    let well_formed = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let shown = text::shorten(name, 40);
    ensure!(well_formed, "`{shown}` is not a variable's name; use ASCII letters, digits and `_`");
    ensure!(!enclos::is_reserved(name), "OpenComb sets {shown} itself; to add to PATH, use --tool DIR");
    ensure!(
        name.len() + value.len() <= LONGEST_VARIABLE && !value.contains(char::is_control),
        "{shown} must be one line of at most {LONGEST_VARIABLE} bytes; put longer text in a file, and --mount it"
    );
    Ok(())
}

/// Says whether anything was lent under that name.
fn unmount(walls: &mut WallSettings, path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let before = lent(walls).len();
    if walls.tools.contains(&real) || walls.mounts.iter().all(|mount| mount.path != real) {
        let named = toolchain::named_by(&real);
        walls.tools.retain(|tool| !named.contains(tool));
    }
    withdraw(walls, path) || withdraw(walls, &real) || lent(walls).len() < before
}

fn withdraw(walls: &mut WallSettings, path: &Path) -> bool {
    let before = lent(walls).len();
    walls.tools.retain(|tool| tool != path);
    walls.mounts.retain(|mount| mount.path != path);
    lent(walls).len() < before
}

fn resolved(path: &Path) -> Result<PathBuf> {
    ensure!(path.is_absolute(), "{} is not a full path; start it with /", path.display());
    path.canonicalize().with_context(|| format!("cannot find {}; check its path", path.display()))
}

pub fn edited<T: Ord + std::fmt::Display>(mut list: Vec<T>, added: Vec<T>, removed: &[T]) -> Result<Vec<T>> {
    // A mistyped removal must not look like a door that was closed.
    if let Some(absent) = removed.iter().find(|item| !list.contains(item)) {
        anyhow::bail!("`{absent}` is not on this bee's list; see `opencomb bee show`");
    }
    list.extend(added);
    list.retain(|item| !removed.contains(item));
    list.sort();
    list.dedup();
    ensure!(list.len() <= MOST_RULES, "a bee's list is limited to {MOST_RULES} entries; remove some");
    Ok(list)
}
