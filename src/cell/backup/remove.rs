//! `cell remove`: shuts the employee out, archives their Cell, and deletes it only once that archive reads back whole.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::contents::Contents;
use super::make::add_home;
use super::sealed_file::{Writer, key_file};
use super::turn;
use crate::base::name::Name;
use crate::base::{disk, text};
use crate::cell::system::Cmd;
use crate::cell::system::account::Existing;
use crate::cell::{Progress, lifecycle, provision, system};
use crate::host::history::{self, Action};
use crate::host::{self, Host, Record, Retired};

const MOST_NAMED: usize = 5;

/// Gives the archive, and the record that is gone.
pub fn remove(name: &Name, archive: Option<&Path>, progress: Progress) -> Result<(PathBuf, Record)> {
    let command = format!("cell remove {name}");
    let (_turn, mut lock) = (turn::take(&command)?, system::lock_host(&command)?);
    let (host, record) = (Host::require()?, Record::named(name)?);
    require_no_mount(&record)?;
    let earlier = Retired::load()?.cells.into_iter().find(|cell| cell.uid == record.uid);
    let archive = match earlier {
        // A removal that was cut short has archived it, and may have deleted a part of its home.
        Some(earlier) if !Existing::of(&(&record).into())?.has_user() => earlier.archive,
        _ => {
            let file = archive.map_or_else(|| usual_archive(name), |file| Ok(path::absolute(file)?))?;
            let is_inside =
                file.with_file_name("").canonicalize().is_ok_and(|folder| folder.starts_with(&record.home));
            ensure!(!is_inside, "the archive would be deleted with the home; choose another folder");
            let writer = Writer::create(&file)?;
            provision::shut_out_leaver(&host, &record)?;
            // Shutting another leaver out must not wait for the archive.
            drop(lock);
            progress(&format!("{name} is shut out. Archiving {}.", record.home.display()));
            fill(writer, &Record::named(name)?)
                .and_then(|()| Contents::check(&file, &key_file()))
                .with_context(|| format!("{name} is disabled, and nothing was deleted"))?;
            lock = system::lock_host(&command)?;
            ensure!(!Record::named(name)?.enabled, "{name} was enabled meanwhile, so nothing was deleted");
            Retired::add(name, [record.uid, record.gid], file.clone())?;
            file
        }
    };
    provision::dismantle(&host, &record)?;
    history::add(Action::Remove, name, &archive.to_string_lossy())?;
    drop(lock);
    lifecycle::announce(&host);
    Ok((archive, record))
}

/// What is mounted in a home may be other people's.
fn require_no_mount(record: &Record) -> Result<()> {
    let (home, mounts) = (record.home.display(), Cmd::new("mount").run()?);
    let is_inside = |line: &&str| ["/", " "].iter().any(|next| line.contains(&format!(" on {home}{next}")));
    match mounts.lines().find(is_inside).filter(|_| !record.adopted) {
        Some(mount) => {
            bail!("this would be emptied with the home, so unmount it first: {}", text::one_line(mount))
        }
        None => Ok(()),
    }
}

fn fill(mut writer: Writer, record: &Record) -> Result<()> {
    writer.part(&mut &*serde_json::to_vec(&Contents::of(std::slice::from_ref(record))?)?)?;
    let left_out = add_home(&mut writer, record)?;
    ensure!(
        left_out.is_empty(),
        "the archive would lack {}; move these away, or let {} read them, and run this again",
        left_out[..left_out.len().min(MOST_NAMED)].join("; "),
        record.name
    );
    writer.finish()
}

fn usual_archive(name: &Name) -> Result<PathBuf> {
    let folder = Path::new(host::STATE).join("archives");
    disk::private_folder(&folder)?;
    Ok(folder.join(format!(
        "{name}-{}.backup",
        Timestamp::now().to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d-%H%M%S")
    )))
}
