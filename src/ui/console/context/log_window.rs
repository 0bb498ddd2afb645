//! The part of a log that is in memory, and where the reader is in it.
//! It never holds more than a bounded part; the rest stays on disk.

use std::borrow::Cow;
use std::collections::VecDeque;

use crate::base::language::{translate, translate_log_error};
use crate::base::text;
use crate::protocol::{LineKind, LogId, LogLine, LogPage, Position, Tail};

/// In bytes of the log.
const KEPT: u64 = 512 * 1024;
/// Of a log whose end is all that shows.
const KEPT_OF_A_TAIL: u64 = 64 * 1024;
/// Another page is fetched when the reader comes this close to an edge.
const MARGIN: u64 = 48 * 1024;

/// A page of a log to read.
#[derive(Clone, Debug, PartialEq)]
pub struct PageRequest {
    pub log: LogId,
    pub at: Position,
}

/// A row on screen: the offset of its line, and which of that line's wrapped rows it is.
type Place = (u64, usize);

#[derive(Clone, Copy, Debug)]
pub struct LogStyle {
    pub wrap: bool,
    pub times: bool,
    /// A tool's output shows only its first and last lines.
    pub fold: bool,
    /// The columns of cut lines that have scrolled by.
    pub shift: usize,
}

/// The room for a log's text, and how it is laid out there.
#[derive(Clone, Copy)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub style: LogStyle,
}

pub struct Row<'a> {
    pub line: &'a LogLine,
    pub index: usize,
    pub text: String,
    /// The lines that are folded under this one.
    pub folded: usize,
}

pub struct LogWindow {
    pub log: LogId,
    pub live: bool,
    pub problem: Option<String>,
    /// The offset of the line that was last found.
    pub hit: Option<u64>,
    pub searching: bool,
    lines: VecDeque<LogLine>,
    start: u64,
    end: u64,
    /// Unknown until the first page comes.
    size: Option<u64>,
    /// The top row, or a line that was just found. Nothing means following the end.
    top: Option<Place>,
    asked: Option<Position>,
}

impl Default for LogStyle {
    fn default() -> Self {
        Self { wrap: true, times: true, fold: true, shift: 0 }
    }
}

impl LogWindow {
    pub fn new(log: LogId) -> Self {
        Self {
            log,
            live: false,
            problem: None,
            hit: None,
            searching: false,
            lines: VecDeque::new(),
            start: 0,
            end: 0,
            size: None,
            top: None,
            asked: None,
        }
    }

    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub fn is_following(&self) -> bool {
        self.top.is_none()
    }

    /// The page to fetch, unless it has been asked for already.
    pub fn next_request(&mut self) -> Option<PageRequest> {
        let unread = self.size.is_none_or(|size| self.end < size);
        let at = match self.top {
            None => (self.live || unread).then_some(Position::Tail(self.end)),
            Some((top, _)) if self.lines.is_empty() && self.size.is_none() => Some(Position::From(top)),
            Some((top, _)) if self.start > 0 && top < self.start + MARGIN => {
                Some(Position::Before(self.start))
            }
            Some((top, _)) => {
                ((self.live || unread) && self.end < top + 2 * MARGIN).then_some(Position::Follow(self.end))
            }
        };
        let at = at.filter(|at| self.asked != Some(*at))?;
        self.asked = Some(at);
        Some(PageRequest { log: self.log.clone(), at })
    }

    pub fn receive(&mut self, request: &PageRequest, page: Result<LogPage, String>) {
        if request.log != self.log || Some(request.at) != self.asked {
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
        if matches!(request.at, Position::Before(_)) {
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
        self.keep_last(KEPT);
    }

    /// Where to go on from, for a window that only ever follows its end. Nothing, once there can be no more.
    pub fn tail(&self) -> Option<Tail> {
        let may_grow = self.problem.is_none() && (self.live || self.size.is_none());
        may_grow.then(|| Tail { log: self.log.clone(), from: self.end })
    }

    pub fn receive_tail(&mut self, page: LogPage) {
        let request = PageRequest { log: self.log.clone(), at: Position::Tail(self.end) };
        self.asked = Some(request.at);
        self.receive(&request, Ok(page));
        self.keep_last(KEPT_OF_A_TAIL);
    }

    fn keep_last(&mut self, bytes: u64) {
        while self.lines.pop_front_if(|first| first.offset + bytes < self.end).is_some() {
            self.start = self.lines.front().map_or(self.end, |first| first.offset);
        }
    }

    /// Asks again, after a lost connection or once a Gateway's keeper has come.
    pub fn refresh(&mut self) {
        (self.asked, self.size) = (None, None);
        // A live log that is silent sends no page to clear it.
        self.problem.take_if(|_| self.live);
    }

    pub fn follow(&mut self) {
        (self.top, self.hit) = (None, None);
    }

    pub fn pause(&mut self, shape: Shape) {
        self.top = self.rows(shape).first().map(place);
    }

    pub fn go_to_start(&mut self) {
        self.go_to(0);
        self.hit = None;
    }

    /// Shows the line at `offset`, and fetches it if it is not in memory.
    pub fn go_to(&mut self, offset: u64) {
        if !(self.start..self.end).contains(&offset) {
            *self = Self { live: self.live, start: offset, end: offset, ..Self::new(self.log.clone()) };
        }
        (self.top, self.hit) = (Some((offset, 0)), Some(offset));
    }

    /// Where a search starts: beside the last hit while that is on screen, and else at the screen's edge.
    pub fn search_from(&self, backwards: bool, shape: Shape) -> u64 {
        let shown: Vec<u64> = self.rows(shape).iter().map(|row| row.line.offset).collect();
        match self.hit.filter(|hit| shown.contains(hit) || self.top == Some((*hit, 0))) {
            Some(hit) => hit + u64::from(!backwards),
            None if backwards => {
                shown.last().filter(|_| !self.is_following()).map_or(u64::MAX, |last| last + 1)
            }
            None => shown.first().copied().unwrap_or(0),
        }
    }

    pub fn scroll(&mut self, rows: isize, shape: Shape) {
        let Some(top) = self.rows(shape).first().map(place) else { return };
        let distance = rows.unsigned_abs();
        if rows < 0 {
            self.top = self.rows_before(top, shape).take(distance).last().map(|row| place(&row)).or(self.top);
        } else {
            let below: Vec<Place> =
                self.rows_from(top, shape).take(distance + shape.height + 1).map(|row| place(&row)).collect();
            let at_end =
                below.len() <= distance + shape.height && self.size.is_some_and(|size| self.end >= size);
            self.top =
                if at_end || self.top.is_none() { None } else { below.get(distance).copied().or(self.top) };
        }
        // As the top row, it would be taken for a line that was just found.
        self.hit.take_if(|hit| rows > 0 && self.top == Some((*hit, 0)));
    }

    /// What a pane shows. A line that was just found comes a third of the way down, under what led to it.
    pub fn rows(&self, shape: Shape) -> Vec<Row<'_>> {
        let top = self.top.unwrap_or((u64::MAX, 0));
        let lead = if self.hit.is_some_and(|hit| top == (hit, 0)) { shape.height / 3 } else { 0 };
        let below: Vec<_> = self.rows_from(top, shape).take(shape.height).collect();
        let mut rows: Vec<_> =
            self.rows_before(top, shape).take(lead.max(shape.height - below.len())).collect();
        rows.reverse();
        rows.into_iter().chain(below).take(shape.height).collect()
    }

    /// The whole lines that the pane shows a part of, with those that are folded between them.
    pub fn lines_shown(&self, shape: Shape) -> impl Iterator<Item = &LogLine> {
        let rows = self.rows(shape);
        let index = |row: &Row| self.lines.partition_point(|line| line.offset < row.line.offset);
        self.lines
            .range(rows.first().map_or(0, index)..rows.last().map_or(0, |last| index(last) + 1 + last.folded))
    }

    fn rows_from(&self, top: Place, shape: Shape) -> impl Iterator<Item = Row<'_>> {
        let first = self.lines.partition_point(|line| line.offset < top.0);
        (first..self.lines.len())
            .flat_map(move |at| self.laid_out(at, shape))
            .filter(move |row| place(row) >= top)
    }

    /// Nearest first.
    fn rows_before(&self, top: Place, shape: Shape) -> impl Iterator<Item = Row<'_>> {
        let end = self.lines.partition_point(|line| line.offset <= top.0);
        (0..end).rev().flat_map(move |at| self.laid_out(at, shape).rev()).filter(move |row| place(row) < top)
    }

    fn laid_out(
        &self,
        at: usize,
        Shape { width, style, .. }: Shape,
    ) -> impl DoubleEndedIterator<Item = Row<'_>> {
        let line = &self.lines[at];
        let said = in_language(line);
        let texts = match style.wrap {
            _ if style.fold && self.folds_away(at) => Vec::new(),
            true => text::wrap(&said, width),
            false => vec![text::window(&said, style.shift, width)],
        };
        let under = (at + 1..self.lines.len()).take_while(|next| style.fold && self.folds_away(*next));
        let (folded, last) =
            (if texts.is_empty() { 0 } else { under.count() }, texts.len().saturating_sub(1));
        let row =
            move |(index, text)| Row { line, index, text, folded: if index == last { folded } else { 0 } };
        texts.into_iter().enumerate().map(row)
    }

    /// Each line of a tool's output but its first, its last, and one that a search has found.
    fn folds_away(&self, at: usize) -> bool {
        let line = &self.lines[at];
        // The lines of one result are written at one time, which parts it from the next.
        let is_of_it = |at: usize| {
            self.lines.get(at).is_some_and(|other| other.kind == LineKind::Result && other.time == line.time)
        };
        at > 0 && (at - 1..=at + 1).all(is_of_it) && self.hit != Some(line.offset)
    }
}

/// What a bee or a program wrote is never translated.
pub fn in_language(line: &LogLine) -> Cow<'_, str> {
    match line.kind {
        LineKind::Note | LineKind::Allowed | LineKind::Refused => translate(&line.text).into(),
        LineKind::Error => translate_log_error(&line.text).into(),
        LineKind::Output | LineKind::Stderr | LineKind::Tool | LineKind::Result => line.text.as_str().into(),
    }
}

fn place(row: &Row) -> Place {
    (row.line.offset, row.index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ruche::logs::{self, Log};

    #[test]
    fn a_long_log_is_read_to_both_ends_in_bounded_memory() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let all: Vec<String> = (0..20_000).map(|number| format!("{number:060}")).collect();
        Log::open(file.path(), u64::MAX).unwrap().line(LineKind::Output, &all.join("\n"));
        let mut window = LogWindow::new(LogId::Cycle(crate::model::ids::CycleId(1)));
        let shape = Shape { width: 80, height: 10, style: LogStyle::default() };
        let top = |window: &mut LogWindow| {
            while let Some(request) = window.next_request() {
                window.receive(&request, Ok(logs::read(file.path(), request.at, false).unwrap()));
            }
            assert!(window.end - window.start <= KEPT + 100);
            window.rows(shape)[0].text.parse::<usize>().unwrap()
        };
        assert_eq!(top(&mut window), 19_990);
        for page in 1..=30 {
            window.scroll(-500, shape);
            assert_eq!(top(&mut window), 19_990 - 500 * page);
        }
        window.go_to_start();
        for page in 0..40 {
            assert_eq!(top(&mut window), 500 * page);
            window.scroll(500, shape);
        }
        assert!(window.is_following());
        assert_eq!(top(&mut window), 19_990);
        let sought = crate::protocol::Sought::Text(all[7000].clone());
        window.go_to(crate::ruche::logs::find(file.path(), &sought, 0, false).unwrap().unwrap());
        assert_eq!(top(&mut window), 6997);
    }
}
