//! Applies a change to a bee's settings, and says what it changed.

use anyhow::{Result, ensure};

use super::wall_settings::{self, canonical_rules, edited};
use crate::brain;
use crate::protocol::{BeeChange, BeeSettings};
use crate::ruche::check_secret_name;

const LONGEST_ABOUT: usize = 200;

/// It resolves paths, so it may wait for a mount.
pub fn changed(old: BeeSettings, change: BeeChange) -> Result<BeeSettings> {
    let text = |new: Option<String>, old| {
        new.map_or(old, |new| Some(new.trim().to_owned()).filter(|new| !new.is_empty()))
    };
    let enclos = change.enclos.unwrap_or(old.enclos);
    let settings = BeeSettings {
        brain: change.brain.map_or(old.brain, Into::into),
        enclos,
        about: change.about.unwrap_or(old.about),
        program: change.program.or(old.program).filter(|path| !path.as_os_str().is_empty()),
        args: change.args.unwrap_or(old.args),
        base_url: text(change.base_url, old.base_url),
        key: text(change.key, old.key),
        key_is_login: old.key_is_login,
        model: text(change.model, old.model),
        login: change.login.or(old.login).filter(|home| !home.as_os_str().is_empty()),
        allow: edited(old.allow, canonical_rules(&change.allow)?, &canonical_rules(&change.disallow)?)?,
        open_to: edited(old.open_to, change.open_to, &change.close_to)?,
        walls: wall_settings::changed(old.walls, change.walls, enclos)?,
        allowance: old.allowance.changed(&change.allowance)?,
    };
    ensure!(
        settings.about.chars().count() <= LONGEST_ABOUT,
        "--about is over {LONGEST_ABOUT} characters; shorten it"
    );
    ensure!(
        settings.args.iter().chain(&settings.model).all(|arg| !arg.contains('\0')),
        "an argument holds a NUL byte; remove it"
    );
    brain::check_settings(&settings)?;
    settings.key.as_deref().map(check_secret_name).transpose()?;
    Ok(settings)
}

/// Each setting that differs, with its new value. A list of rules gives only what it gained and lost.
pub fn differences(old: &BeeSettings, new: &BeeSettings) -> Result<String> {
    let lists = [
        ("allow", &old.allow, &new.allow, ["allowed", "no longer allowed"]),
        ("deny", &old.walls.deny, &new.walls.deny, ["denied", "no longer denied"]),
        ("presets", &old.walls.presets, &new.walls.presets, ["added the presets", "dropped the presets"]),
        ("secrets", &old.walls.secrets, &new.walls.secrets, ["added the secrets", "dropped the secrets"]),
    ];
    let mut parts = Vec::new();
    for (_, old, new, [gained, lost]) in lists {
        for (verb, these, others) in [(gained, new, old), (lost, old, new)] {
            let only: Vec<&str> =
                these.iter().filter(|rule| !others.contains(rule)).map(String::as_str).collect();
            parts.extend((!only.is_empty()).then(|| format!("{verb} {}", only.join(", "))));
        }
    }
    let old = serde_json::to_value(old)?;
    for (name, value) in serde_json::to_value(new)?.as_object().into_iter().flatten() {
        if old[name] != *value && lists.iter().all(|(listed, ..)| listed != name) {
            parts.push(format!("{} {value}", name.replace('_', " ")));
        }
    }
    Ok(if parts.is_empty() { "nothing changed".to_owned() } else { parts.join("; ") })
}
