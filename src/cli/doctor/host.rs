//! What an unattended host needs besides its walls: disk, memory and, on a Mac, staying up.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::statvfs::statvfs;
use sysinfo::System;

use super::row::{Row, needed};
use crate::base::text;
use crate::cli::target::Target;
use crate::host::Record;

const MIB: u64 = 1 << 20;
const LEAST_FREE_DISK: u64 = 1024 * MIB;
/// Planning figures: a Gateway with its model's runtime, and the system with the supervisor.
const FOR_EACH_CELL: u64 = 1536 * MIB;
const FOR_THE_SYSTEM: u64 = 2048 * MIB;

pub(super) fn rows(target: &Target) -> Vec<Row> {
    let cells = enabled_cells(target);
    let mut rows = vec![
        needed("disk", free_space(&target.ruche).and_then(disk)),
        needed("memory", cells.and_then(|cells| memory(total_memory()?, cells))),
    ];
    if cfg!(target_os = "macos") {
        let power = || output("/usr/bin/pmset", "-g");
        let checks = [
            needed("sleep", power().and_then(|settings| sleep(&settings))),
            needed("power loss", power().and_then(|settings| restart(&settings))),
            needed("FileVault", output("/usr/bin/fdesetup", "status").and_then(|status| filevault(&status))),
        ];
        // Someone's laptop may sleep; a shared host may not.
        rows.extend(checks.map(|row| Row { needed: target.host.is_some(), ..row }));
    }
    rows
}

fn enabled_cells(target: &Target) -> Result<u64> {
    let records = if target.host.is_some() { Record::all_or_error()? } else { Vec::new() };
    Ok(records.iter().filter(|record| record.enabled).count() as u64)
}

fn total_memory() -> Result<u64> {
    let mut system = System::new()?;
    system.refresh_memory();
    Ok(system.total_memory())
}

fn free_space(ruche: &Path) -> Result<u64> {
    let disk = ruche
        .ancestors()
        .find_map(|path| statvfs(path).ok())
        .context("the ruche's disk is not mounted; mount it")?;
    Ok((disk.blocks_available() as usize * disk.fragment_size() as usize) as u64)
}

fn disk(free: u64) -> Result<String> {
    ensure!(
        free >= LEAST_FREE_DISK,
        "only {} are free for the ruche; free at least {}",
        mib(free),
        mib(LEAST_FREE_DISK)
    );
    Ok(format!("{} are free for the ruche", mib(free)))
}

fn memory(total: u64, cells: u64) -> Result<String> {
    let room = total.saturating_sub(FOR_THE_SYSTEM) / FOR_EACH_CELL;
    let found = format!("{} have room for {}, with {cells} enabled", mib(total), text::count(room, "Cell"));
    ensure!(cells <= room, "{found}; add memory, or `sudo opencomb cell disable` some");
    Ok(found)
}

fn sleep(settings: &str) -> Result<String> {
    let minutes =
        setting(settings, "sleep").context("pmset shows no `sleep`; run `sudo pmset -a sleep 0`")?;
    ensure!(
        minutes == "0" || setting(settings, "SleepDisabled") == Some("1"),
        "this Mac sleeps after {minutes} min, and its bees and Cells with it; run `sudo pmset -a sleep 0`"
    );
    Ok("this Mac does not go to sleep".to_owned())
}

fn restart(settings: &str) -> Result<String> {
    ensure!(
        setting(settings, "autorestart") == Some("1"),
        "this Mac stays off after a power cut; run `sudo pmset -a autorestart 1`"
    );
    Ok("this Mac starts again after a power cut".to_owned())
}

fn filevault(status: &str) -> Result<String> {
    match status.lines().next().unwrap_or_default().trim() {
        "FileVault is Off." => {
            Ok("off: services start after a reboot with nobody there, and the disk is not locked".to_owned())
        }
        "FileVault is On." => bail!(
            "on: after a reboot nothing runs until someone gives a password; \
             reboot with `sudo fdesetup authrestart`, or turn it off with `sudo fdesetup disable`"
        ),
        other => bail!("fdesetup says `{other}`; check with `fdesetup status`"),
    }
}

fn setting<'a>(settings: &'a str, name: &str) -> Option<&'a str> {
    settings
        .lines()
        .map(str::split_whitespace)
        .find_map(|mut words| words.next().filter(|word| *word == name).and(words.next()))
}

fn output(program: &str, argument: &str) -> Result<String> {
    let output = Command::new(program)
        .arg(argument)
        .env_clear()
        .output()
        .ok()
        .filter(|output| output.status.success());
    let output = output.with_context(|| format!("`{program} {argument}` failed; run it to see why"))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn mib(bytes: u64) -> String {
    format!("{} MiB", text::grouped(bytes / MIB))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_must_hold_the_enabled_cells() {
        assert!(memory(16 << 30, 9).is_ok() && memory(1 << 30, 0).is_ok());
        assert!(memory(16 << 30, 10).unwrap_err().to_string().contains("room for 9 Cells, with 10 enabled"));
    }

    #[test]
    fn a_mac_must_stay_up_and_come_back_by_itself() {
        let settings = |sleep, restart| {
            format!(
                "Currently in use:\n Sleep On Power Button 1\n displaysleep 0\n autorestart {restart}\n sleep {sleep} (sleep prevented by powerd)\n"
            )
        };
        assert!(sleep(&settings(0, 0)).is_ok() && sleep(&settings(1, 1)).is_err() && sleep("").is_err());
        assert!(
            restart(&settings(1, 1)).is_ok() && restart(&settings(0, 0)).is_err() && restart("").is_err()
        );
        assert!(
            filevault("FileVault is Off.\n").is_ok()
                && filevault("FileVault is On.\n").is_err()
                && filevault("").is_err()
        );
    }
}
