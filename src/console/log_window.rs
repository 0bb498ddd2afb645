//! The part of a log that is in memory, and where the reader is in it. The rest stays on disk.

use std::collections::VecDeque;

use super::event::LogAsk;
use crate::protocol::{LogId, LogLine, LogPage, Position};
use crate::text;

/// In bytes of the log.
const KEPT: u64 = 512 * 1024;
/// Another page is fetched when the reader comes this close to an edge.
const MARGIN: u64 = 48 * 1024;

/// A row on screen: the offset of its line, and which of that line's wrapped rows it is.
type Place = (u64, usize);

pub struct Row<'a> {
    pub line: &'a LogLine,
    pub index: usize,
    pub text: String,
}

pub struct LogWindow {
    pub log: LogId,
    pub live: bool,
    pub problem: Option<String>,
    lines: VecDeque<LogLine>,
    start: u64,
    end: u64,
    /// Unknown until the first page comes.
    size: Option<u64>,
    /// The top row. Nothing means following the end.
    top: Option<Place>,
    asked: Option<Position>,
}

impl LogWindow {
    pub fn new(log: LogId) -> Self {
        Self {
            log,
            live: false,
            problem: None,
            lines: VecDeque::new(),
            start: 0,
            end: 0,
            size: None,
            top: None,
            asked: None,
        }
    }

    pub fn is_following(&self) -> bool {
        self.top.is_none()
    }

    /// The page to fetch, unless it has been asked for already.
    pub fn next_ask(&mut self) -> Option<LogAsk> {
        let unread = self.size.is_none_or(|size| self.end < size);
        let at = match self.top {
            None => (self.live || unread).then_some(Position::Tail(self.end)),
            Some((top, _)) if self.start > 0 && top < self.start + MARGIN => {
                Some(Position::Before(self.start))
            }
            Some((top, _)) => {
                ((self.live || unread) && self.end < top + 2 * MARGIN).then_some(Position::Follow(self.end))
            }
        };
        let at = at.filter(|at| self.asked != Some(*at))?;
        self.asked = Some(at);
        Some(LogAsk { log: self.log.clone(), at })
    }

    pub fn receive(&mut self, ask: &LogAsk, page: Result<LogPage, String>) {
        if ask.log != self.log || Some(ask.at) != self.asked {
            return;
        }
        let page = match page {
            Ok(page) => page,
            Err(problem) => return self.problem = Some(problem),
        };
        // A crash can leave half a line at the end; asking again would never get further.
        if page.live || page.start != page.end {
            self.asked = None;
        }
        (self.live, self.size, self.problem) = (page.live, Some(page.size), None);
        if matches!(ask.at, Position::Before(_)) {
            page.lines.into_iter().rev().for_each(|line| self.lines.push_front(line));
            self.start = page.start;
            while let Some(last) = self.lines.pop_back_if(|last| last.offset > self.start + KEPT) {
                self.end = last.offset;
            }
            return;
        }
        if page.start != self.end {
            (self.lines, self.start) = (VecDeque::new(), page.start);
        }
        self.lines.extend(page.lines);
        self.end = page.end;
        while self.lines.pop_front_if(|first| first.offset + KEPT < self.end).is_some() {
            self.start = self.lines.front().map_or(self.end, |first| first.offset);
        }
    }

    /// Asks again, after a lost connection or once a Gateway's keeper has come.
    pub fn refresh(&mut self) {
        (self.asked, self.size) = (None, None);
    }

    pub fn follow(&mut self) {
        self.top = None;
    }

    pub fn go_to_start(&mut self) {
        if self.start > 0 {
            *self = Self::new(self.log.clone());
        }
        self.top = Some((0, 0));
    }

    pub fn scroll(&mut self, rows: isize, width: usize, height: usize) {
        let Some(top) = self.rows(width, height).first().map(place) else { return };
        let distance = rows.unsigned_abs();
        if rows < 0 {
            let above = self.rows_before(top, width).take(distance).last().map(|row| place(&row));
            self.top = above.or(self.top);
            return;
        }
        let below: Vec<Place> =
            self.rows_from(top, width).take(distance + height + 1).map(|row| place(&row)).collect();
        let at_end = below.len() <= distance + height && self.size.is_some_and(|size| self.end >= size);
        self.top =
            if at_end || self.top.is_none() { None } else { below.get(distance).copied().or(self.top) };
    }

    /// What a pane of this size shows.
    pub fn rows(&self, width: usize, height: usize) -> Vec<Row<'_>> {
        match self.top {
            Some(top) => self.rows_from(top, width).take(height).collect(),
            None => {
                let mut rows: Vec<_> = self.rows_before((u64::MAX, 0), width).take(height).collect();
                rows.reverse();
                rows
            }
        }
    }

    fn rows_from(&self, top: Place, width: usize) -> impl Iterator<Item = Row<'_>> {
        let first = self.lines.partition_point(|line| line.offset < top.0);
        self.lines
            .range(first..)
            .flat_map(move |line| wrapped(line, width))
            .filter(move |row| place(row) >= top)
    }

    /// Nearest first.
    fn rows_before(&self, top: Place, width: usize) -> impl Iterator<Item = Row<'_>> {
        let end = self.lines.partition_point(|line| line.offset <= top.0);
        self.lines
            .range(..end)
            .rev()
            .flat_map(move |line| wrapped(line, width).rev())
            .filter(move |row| place(row) < top)
    }
}

fn place(row: &Row) -> Place {
    (row.line.offset, row.index)
}

fn wrapped(line: &LogLine, width: usize) -> impl DoubleEndedIterator<Item = Row<'_>> {
    text::wrap(&line.text, width).into_iter().enumerate().map(move |(index, text)| Row { line, index, text })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::LineKind;
    use crate::ruche::log::{self, Log};

    #[test]
    fn a_long_log_is_read_to_both_ends_in_bounded_memory() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let all: Vec<String> = (0..20_000).map(|number| format!("{number:060}")).collect();
        Log::open(file.path(), u64::MAX).unwrap().line(LineKind::Output, &all.join("\n"));
        let mut window = LogWindow::new(LogId::Cycle(1));
        let top = |window: &mut LogWindow| {
            while let Some(ask) = window.next_ask() {
                window.receive(&ask, Ok(log::read(file.path(), ask.at, false).unwrap()));
            }
            assert!(window.end - window.start <= KEPT + 100);
            window.rows(80, 10)[0].text.parse::<usize>().unwrap()
        };
        assert_eq!(top(&mut window), 19_990);
        for page in 1..=30 {
            window.scroll(-500, 80, 10);
            assert_eq!(top(&mut window), 19_990 - 500 * page);
        }
        window.go_to_start();
        for page in 0..40 {
            assert_eq!(top(&mut window), 500 * page);
            window.scroll(500, 80, 10);
        }
        assert!(window.is_following());
        assert_eq!(top(&mut window), 19_990);
    }
}
