//! A still copy of a live ruche's records: the database at one commit, then the files that it names.
//! Those are never rewritten, but a later commit can remove one first. So the copy is checked, and tried again.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Result, bail};

use super::contents::{DATABASE, RECORDS};
use super::report::damage;
use crate::base::disk;
use crate::base::walk::{Found, walk};
use crate::ruche::database::Database;
use crate::ruche::layout::Layout;
use crate::ruche::open::Ruche;
use crate::ruche::seals::seal_path;

const MOST_TRIES: usize = 8;

/// Damage that shows twice running is the ruche's own, and is given with the copy.
pub(super) fn stage(ruche: &Ruche, folder: &Path) -> Result<(Ruche, Vec<String>)> {
    disk::private_folder(folder)?;
    let (database, mut before) = (folder.join(DATABASE), Vec::new());
    for _ in 0..MOST_TRIES {
        let _ = fs::remove_file(&database);
        Database::copy(&ruche.layout.database(), &database)?;
        RECORDS.iter().try_for_each(|name| mirror(&ruche.layout.root, name, folder))?;
        drop_orphans(&ruche.layout.root, folder)?;
        let staged = Ruche::open_read_only(Layout::at(folder)?)?;
        let damage = damage(&staged)?;
        if damage.is_empty() || damage == before {
            return Ok((staged, damage));
        }
        before = damage;
    }
    bail!("the ruche changes faster than it can be copied; `opencomb bee pause --all`, and run it again")
}

/// What an earlier try has copied stays, so each try has less to do.
fn mirror(root: &Path, name: &str, folder: &Path) -> Result<()> {
    walk(root, name, &mut |path, found| {
        // Only a release has hidden files of its own; the others are drafts.
        let in_release = name == "workflows" && path.iter().count() > 2;
        if !in_release && path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".") {
            return Ok(false);
        }
        let copy = folder.join(path);
        match found {
            Found::Folder(_) => fs::create_dir_all(&copy)?,
            Found::File(mut file, found) => {
                let written = found.modified()?;
                if copy
                    .metadata()
                    .is_ok_and(|kept| kept.len() == found.len() && kept.modified().ok() == Some(written))
                {
                    return Ok(true);
                }
                let _ = fs::remove_file(&copy);
                if fs::hard_link(root.join(path), &copy).is_err() {
                    let mut copy =
                        File::options().write(true).create_new(true).mode(found.mode()).open(copy)?;
                    io::copy(&mut file, &mut copy)?;
                    copy.set_modified(written)?;
                }
            }
            Found::Link(_) => {
                bail!("{} is a link; put what it leads to in its place", root.join(path).display())
            }
            Found::Unreadable(why) => bail!("cannot read {}: {why}", root.join(path).display()),
        }
        Ok(true)
    })
}

/// An old revision of a Horizon can go between the copy of its text and that of its seal.
fn drop_orphans(root: &Path, folder: &Path) -> Result<()> {
    walk(folder, "horizons", &mut |path, found| {
        let is_text = matches!(found, Found::File(..)) && path.extension().is_some_and(|end| end != "sceau");
        if is_text && !folder.join(seal_path(path)).exists() && !root.join(path).exists() {
            fs::remove_file(folder.join(path))?;
        }
        Ok(true)
    })
}
