//! Finds a line in a log on disk, one page at a time.

use std::path::Path;

use anyhow::Result;

use super::file as log;
use crate::base::text;
use crate::model::records::{LineKind, LogLine, Position, Sought};

/// The offset of the first match from `from` on, or of the last one before it.
pub fn find(path: &Path, sought: &Sought, from: u64, backwards: bool) -> Result<Option<u64>> {
    let needle = if let Sought::Text(words) = sought { Some(text::fold(words)) } else { None };
    let matches = |line: &&LogLine| match &needle {
        Some(needle) => text::fold(&line.text).contains(needle),
        None => matches!(line.kind, LineKind::Error | LineKind::Refused | LineKind::Stderr),
    };
    // The end as it is now: a flood must not keep the search going.
    let (mut at, mut end) = (from, None);
    loop {
        let page = log::read(path, if backwards { Position::Before(at) } else { Position::From(at) }, false)?;
        let mut lines = page.lines.iter();
        let (found, next) =
            if backwards { (lines.rfind(matches), page.start) } else { (lines.find(matches), page.end) };
        if found.is_some() || next == at || next == 0 || next >= *end.get_or_insert(page.size) {
            return Ok(found.map(|line| line.offset));
        }
        at = next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_match_is_found_in_turn_in_both_directions() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let log = log::Log::open(file.path(), u64::MAX).unwrap();
        for text in ["Échec one", "echec two", "e\u{301}CHEC three"] {
            log.line(LineKind::Output, text);
            log.line(LineKind::Output, &"filler\n".repeat(9000));
        }
        log.line(LineKind::Error, "last");
        let text_at =
            |offset| log::read(file.path(), Position::From(offset), false).unwrap().lines.remove(0).text;
        let all = |sought: Sought, backwards: bool| {
            let next = |from| find(file.path(), &sought, from, backwards).unwrap();
            let first = next(if backwards { u64::MAX } else { 0 });
            std::iter::successors(first, |last| next(last + u64::from(!backwards)))
                .map(text_at)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            all(Sought::Text("échec".into()), false),
            ["Échec one", "echec two", "e\u{301}CHEC three"]
        );
        assert_eq!(all(Sought::Text("ECHEC T".into()), true), ["e\u{301}CHEC three", "echec two"]);
        assert_eq!(all(Sought::Trouble, false), ["last"]);
        assert!(all(Sought::Text("output".into()), true).is_empty());
    }
}
