//! Keeps when this user last looked at each ruche, in their own home, so that watching changes nothing in the ruche.
//! A file that cannot be read or written only makes the overview look further back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::disk;

const FORMAT: u32 = 1;
const LARGEST: usize = 1 << 20;
const MOST_RUCHES: usize = 50;

pub struct LastLook {
    file: PathBuf,
    ruche: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// By `HOST:PATH`.
    ruches: BTreeMap<String, Timestamp>,
}

impl LastLook {
    pub fn new(home: &Path, host: &str, ruche: &Path) -> Self {
        Self {
            file: home.join(".local/state/opencomb/last-look.json"),
            ruche: format!("{host}:{}", ruche.display()),
        }
    }

    pub fn read(&self) -> Option<Timestamp> {
        self.stored().ruches.remove(&self.ruche)
    }

    /// Another console of hers may have saved a later time.
    pub fn save(&self, time: Timestamp) -> Result<()> {
        let mut ruches = self.stored().ruches;
        let known = ruches.entry(self.ruche.clone()).or_insert(time);
        *known = time.max(*known);
        let mut latest = Vec::from_iter(ruches);
        latest.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
        let stored = Stored { format: FORMAT, ruches: latest.into_iter().take(MOST_RUCHES).collect() };
        disk::private_folder(self.file.parent().context("it has no folder")?)?;
        disk::write(&self.file, &serde_json::to_vec_pretty(&stored)?, 0o600)
    }

    fn stored(&self) -> Stored {
        let text = disk::read_text(&self.file, LARGEST).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ruche_keeps_its_latest_time_and_a_damaged_file_is_replaced() {
        let home = tempfile::tempdir().unwrap();
        let [one, other] = ["/a", "/b"].map(|ruche| LastLook::new(home.path(), "mini", Path::new(ruche)));
        let [early, late] = [1, 2].map(|second| Timestamp::from_second(second).unwrap());
        one.save(late).and(one.save(early)).and(other.save(early)).unwrap();
        assert_eq!((one.read(), other.read()), (Some(late), Some(early)));
        std::fs::write(&one.file, "{").unwrap();
        assert_eq!(one.read(), None);
        one.save(early).unwrap();
        assert_eq!(one.read(), Some(early));
    }
}
