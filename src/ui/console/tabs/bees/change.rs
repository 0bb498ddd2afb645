//! Turns the fields that were changed in a bee's form into one change.
//! A list's field holds the whole list, so what has gone from it is taken away.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::base::language::t;
use crate::base::name::Name;
use crate::base::ssh_host::SshHost;
use crate::protocol::{AllowanceChange, BeeChange, BeeSettings, Mount, WallChange, WallSettings};
use crate::ui::console::form::{self, is_yes};
use crate::ui::console::paths;

/// The new content of each field that was changed, by its flag.
pub type Typed<'a> = BTreeMap<&'static str, &'a str>;

/// On another host, `~` and the working folder would be those of this one.
pub fn require_full_paths(remote: Option<&str>, typed: &Typed) -> Result<()> {
    let Some(host) = remote.map(str::parse::<SshHost>).transpose()? else { return Ok(()) };
    for (flag, line) in typed {
        let mut paths = match *flag {
            "login" => vec![(*line).to_owned()],
            "program" | "tool" | "mount" | "mount-writable" => form::quoted_words(line, flag)?,
            _ => continue,
        };
        if *flag == "program" {
            paths.truncate(paths.first().is_some_and(|program| program.contains('/')).into());
        }
        paths.iter().try_for_each(|path| host.require_full(path.as_ref()))?;
    }
    Ok(())
}

pub fn of(old: &BeeSettings, typed: &Typed) -> Result<BeeChange> {
    let text = |flag| typed.get(flag).map(|content| (*content).to_owned());
    let command = typed.get("program").map(|line| form::quoted_words(line, "program")).transpose()?;
    // A bare name is looked for on the bee's PATH.
    let program = |word: &String| if word.contains('/') { paths::full(word) } else { word.into() };
    let (allow, disallow) = difference(&old.allow, words(typed, "allow"));
    let cells =
        typed.get("open-to").map(|cells| form::words(cells).map(str::parse).collect::<Result<Vec<Name>>>());
    let (open_to, close_to) = difference(&old.open_to, cells.transpose()?);
    Ok(BeeChange {
        brain: typed.get("brain").map(|brain| brain.parse()).transpose()?,
        enclos: typed.get("enclos").map(|wall| wall.parse()).transpose()?,
        about: text("about"),
        program: command.as_ref().map(|words| words.first().map(program).unwrap_or_default()),
        args: command.map(|words| words.into_iter().skip(1).collect()),
        base_url: text("base-url"),
        key: text("key"),
        model: text("model"),
        login: typed.get("login").map(|home| paths::full(home)),
        allow,
        disallow,
        open_to,
        close_to,
        walls: of_walls(&old.walls, typed)?,
        allowance: AllowanceChange {
            daily_tokens: text("daily-tokens"),
            daily_dollars: text("daily-dollars").map(|dollars| dollars.trim_start_matches('$').to_owned()),
            price: text("price"),
        },
    })
}

fn of_walls(old: &WallSettings, typed: &Typed) -> Result<WallChange> {
    let (switch, usual) = (|flag| typed.get(flag).map(|content| is_yes(content)), WallSettings::default());
    let number = |flag, usual| {
        let number =
            typed.get(flag).map(|content| form::number(content).map(|number| number.unwrap_or(usual)));
        let wrong = || t!("--{flag} takes a whole number", "--{flag} attend un nombre entier");
        number.map(|number| number.with_context(wrong)).transpose()
    };
    let text = |flag| typed.get(flag).map(|content| (*content).to_owned());
    let (deny, undeny) = difference(&old.deny, words(typed, "deny"));
    let (presets, drop_presets) = difference(&old.presets, words(typed, "preset"));
    // A comma belongs to a rule's list of methods. All are sent, since they replace the rules for their secret and host.
    let rule = |rule: &str| rule.trim_end_matches(',').to_owned();
    let secrets = typed.get("secret").map(|rules| Vec::from_iter(rules.split_whitespace().map(rule)));
    let (mcp, drop_mcp) = assignments(&old.mcp, typed, "mcp")?;
    let (variables, unset) = assignments(&old.variables, typed, "env")?;
    Ok(WallChange {
        soft_wall: switch("soft-wall"),
        confidential: switch("confidential"),
        plain_http: switch("plain-http"),
        image: text("image"),
        runtime_class: text("runtime-class"),
        node_selector: text("node-selector"),
        requests: text("requests"),
        limits: text("limits"),
        variables,
        unset,
        memory_mib: number("memory", usual.memory_mib)?,
        processes: number("processes", usual.processes)?,
        disk_mib: number("disk", usual.disk_mib)?,
        deny,
        undeny,
        presets,
        drop_presets,
        drop_secrets: difference(&old.secrets, secrets.clone()).1,
        secrets: secrets.unwrap_or_default(),
        mcp,
        drop_mcp,
        ..lending(old, typed)?
    })
}

fn lending(old: &WallSettings, typed: &Typed) -> Result<WallChange> {
    let paths = |flag| {
        let words = typed.get(flag).map(|line| form::quoted_words(line, flag)).transpose()?;
        anyhow::Ok(words.map(|words| Vec::from_iter(words.iter().map(|word| paths::full(word)))))
    };
    let listed = paths("tool")?;
    let (added, mut unmount) = difference(&old.tools, listed.clone());
    // Sending them all again sets their order on PATH, but would bring back the twin of one that was taken away.
    let tools = if unmount.is_empty() { listed.unwrap_or_default() } else { added };
    let mut mounts = Vec::new();
    for (flag, writable) in [("mount", false), ("mount-writable", true)] {
        let before =
            old.mounts.iter().filter(|mount| mount.writable == writable).map(|mount| mount.path.clone());
        let (before, after): (Vec<PathBuf>, _) = (before.collect(), paths(flag)?);
        // Lending a tool again drops the mount that widens it.
        let widening = after
            .as_ref()
            .unwrap_or(&before)
            .iter()
            .filter(|path| before.contains(path) && tools.contains(path));
        let (added, gone) = difference(&before, after.clone());
        mounts.extend(widening.cloned().chain(added).map(|path| Mount { path, writable }));
        unmount.extend(gone);
    }
    Ok(WallChange { tools, mounts, unmount, ..WallChange::default() })
}

fn words(typed: &Typed, flag: &str) -> Option<Vec<String>> {
    typed.get(flag).map(|content| form::words(content).map(str::to_owned).collect())
}

/// What was added, then what has gone.
fn difference<T: Clone + PartialEq>(old: &[T], new: Option<Vec<T>>) -> (Vec<T>, Vec<T>) {
    let Some(new) = new else { return Default::default() };
    let only =
        |these: &[T], others: &[T]| these.iter().filter(|item| !others.contains(item)).cloned().collect();
    (only(&new, old), only(old, &new))
}

/// Those that are new or changed, then the names that have gone.
fn assignments(
    old: &BTreeMap<String, String>,
    typed: &Typed,
    flag: &str,
) -> Result<(BTreeMap<String, String>, Vec<String>)> {
    let Some(line) = typed.get(flag) else { return Ok(Default::default()) };
    let pair = |word: &String| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let new: Option<BTreeMap<_, _>> = form::quoted_words(line, flag)?.iter().map(pair).collect();
    let mut new = new.context(t!(
        "write each --{flag} as NAME=VALUE, or as NAME='TWO WORDS' in quotes",
        "écrivez chaque --{flag} ainsi : NOM=VALEUR, ou NOM='DEUX MOTS' entre guillemets"
    ))?;
    let gone = old.keys().filter(|name| !new.contains_key(*name)).cloned().collect();
    new.retain(|name, value| old.get(name) != Some(value));
    Ok((new, gone))
}
