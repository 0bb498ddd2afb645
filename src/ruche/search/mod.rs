//! Searches every mission by its row, its text and the files that it changed.
//! It only reads the ruche, on a connection of its own, so the event loop never waits for it.

mod changed_files;
mod index;

use std::io::BufReader;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rusqlite::params;

use self::index::{Entry, Index};
use super::database::Database;
use super::db::{Clones, read_mission};
use super::layout::Layout;
use super::row::Row;
use crate::base::filter::Filter;
use crate::base::language::Language;
use crate::base::{disk, text};
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::mission::LARGEST;
use crate::model::records::{Mission, MissionMatch, MissionMatches, PAGE};
use crate::model::sceau::{Kind, Subject};

/// One answer looks at no more missions than this, and stops once it has taken this long.
const STRETCH: usize = 2000;
const PATIENCE: Duration = Duration::from_millis(100);

/// It changes whenever anything that is searched does.
const VERSION: &str = "concat_ws(' ', revision, sha256, state, delivery, stage, last_check ->> 'state',
    teinte, branch ->> 'diff', made_files, made_bytes, ended, round, runs)";

pub struct Search {
    pub filter: Filter,
    pub before: Option<MissionId>,
    /// That of the words on the searcher's screen.
    pub is_french: bool,
    /// Only the missions that they proposed.
    pub author: Option<Author>,
    /// Otherwise, the files of confidential work on a project are not searched.
    pub reads_confidential: bool,
}

impl Search {
    pub fn run(&self, layout: &Layout) -> Result<MissionMatches> {
        let db = Database::open_read_only(&layout.database())?;
        Index::with(&layout.search_index(), |index| self.stretch(&db, layout, index))
    }

    fn stretch(&self, db: &Database, layout: &Layout, index: &Index) -> Result<MissionMatches> {
        let started = Instant::now();
        let whose = if self.author.is_some() { "author = ?2" } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT id, {VERSION} FROM missions WHERE id < ?1 AND {whose} ORDER BY id DESC LIMIT {STRETCH}"
        );
        let before = self.before.map_or(i64::MAX, |id| id.0);
        let versions: Vec<(MissionId, String)> =
            db.rows(&sql, params![before, self.author], |row| Ok(row.tuple()?))?;
        let mut found = MissionMatches::default();
        for (id, version) in &versions {
            let entry = match index.get(*id, version)? {
                Some(entry) => entry,
                None => index.put(*id, version, entry_of(db, layout, *id)?)?,
            };
            found.missions.extend(self.match_of(db, *id, &entry)?);
            found.next = Some(*id);
            if found.missions.len() == PAGE || started.elapsed() > PATIENCE {
                break;
            }
        }
        let is_last = |id: &mut MissionId| {
            versions.len() < STRETCH && versions.last().is_some_and(|last| last.0 == *id)
        };
        found.next.take_if(is_last);
        Ok(found)
    }

    fn match_of(&self, db: &Database, id: MissionId, entry: &Entry) -> Result<Option<MissionMatch>> {
        let is_closed = !self.reads_confidential
            && entry.is_on_project
            && !entry.paths.is_empty()
            && (Clones { db }).marks(id)?.confidential;
        let paths = if is_closed { "" } else { &entry.paths };
        let row = if self.is_french { &entry.french_row } else { &entry.english_row };
        if !self.filter.passes_with_files(&[row, &entry.text], &text::fold(paths)) {
            return Ok(None);
        }
        let matched_file = paths.lines().find(|path| self.filter.names(path)).map(str::to_owned);
        Ok(Some(MissionMatch { mission: mission(db, id)?, matched_file }))
    }
}

fn mission(db: &Database, id: MissionId) -> Result<Mission> {
    db.row("SELECT * FROM missions WHERE id = ?", [id], read_mission)?.context("a mission has gone")
}

/// A text or a diff that cannot be read leaves the mission to be found by its row. No seal is checked, since
/// nothing of the text is shown.
fn entry_of(db: &Database, layout: &Layout, id: MissionId) -> Result<Entry> {
    let mission = mission(db, id)?;
    let subject =
        Subject { ruche: String::new(), kind: Kind::Mission, id: id.to_string(), revision: mission.revision };
    let sealed = disk::read_text(&layout.document(&subject), 2 * LARGEST).unwrap_or_default();
    let sql = "SELECT branch ->> 'diff', branch ->> 'diff_is_cut' FROM missions WHERE id = ? AND branch IS NOT NULL";
    let paths = match db.row(sql, [id], |row| Ok(row.tuple::<(String, bool)>()?))? {
        Some((diff, is_cut)) => {
            let diff = layout.store(id).open(&diff);
            diff.map(|diff| changed_files::of_diff(BufReader::new(diff), is_cut)).unwrap_or_default()
        }
        None => db.rows("SELECT path FROM made WHERE mission = ?", [id], |row: &Row| Ok(row.get(0)?))?,
    };
    // English comes last, since it is the language of every thread of the supervisor.
    let [french_row, english_row] = [Language::Fr, Language::En].map(|language| {
        language.speak();
        text::fold(&mission.row_words())
    });
    Ok(Entry {
        english_row,
        french_row,
        text: text::fold(&sealed),
        paths: Vec::from_iter(paths.iter().map(|path| text::one_line(path))).join("\n"),
        is_on_project: mission.project.is_some(),
    })
}
