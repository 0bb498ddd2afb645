//! A review as one long sheet, with the cursor and the part that is on screen.
//! A move costs what the screen holds, however long the diff is. Only a fold, a comment or a search goes over all of it.

use ratatui::layout::Size;
use ratatui::text::Line;

use super::code::Painter;
use super::colours::Colours;
use super::preamble::{self, Preamble};
use super::rows::{self, Code, Look, Row};
use super::search::Needle;
use super::work::Work;
use super::{files, glyphs};
use crate::model::patch::Kind;
use crate::ui::console::comments::{Comment, Place};
use crate::ui::console::context::Context;
use crate::ui::console::motion::Motion;

/// How many rows stay in sight beyond the cursor.
const MARGIN: usize = 3;
const LEAST_DIGITS: usize = 3;

pub struct Sheet {
    pub work: Work,
    pub colours: Colours,
    pub preamble: Preamble,
    pub comments: Vec<Comment>,
    /// For each file.
    pub folded: Vec<bool>,
    rows: Vec<Row>,
    /// Each file's heading, counted from the end of the preamble.
    headings: Vec<usize>,
    digits: usize,
    size: Size,
    is_side_by_side: bool,
    top: Spot,
    cursor: Spot,
}

/// A row of the screen: `part` counts those that one row of the sheet wraps over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    row: usize,
    part: usize,
}

impl Spot {
    fn at(row: usize) -> Self {
        Self { row, part: 0 }
    }
}

/// Where the cursor is, in words that outlast a new order of rows, or a new diff.
pub struct Bookmark {
    path: String,
    number: Option<u32>,
    /// Which of the line's numbers that is.
    side: usize,
    /// How far down the screen it was.
    depth: usize,
}

impl Sheet {
    /// It has no rows until `fit` gives it a size.
    pub fn new(work: Work) -> Self {
        let highest = work.patch.lines.iter().map(|line| line.numbers[0].max(line.numbers[1])).max();
        Self {
            folded: work
                .patch
                .files
                .iter()
                .map(|file| files::reason_to_fold(&work, file).is_some())
                .collect(),
            digits: highest.unwrap_or(0).to_string().len().max(LEAST_DIGITS),
            work,
            colours: Colours::default(),
            preamble: Preamble::default(),
            comments: Vec::new(),
            rows: Vec::new(),
            headings: Vec::new(),
            size: Size::ZERO,
            is_side_by_side: false,
            top: Spot::default(),
            cursor: Spot::default(),
        }
    }

    /// Takes in all that can change around the diff.
    pub fn fit(
        &mut self,
        cx: &Context,
        size: Size,
        is_side_by_side: bool,
        preamble: Preamble,
        comments: Vec<Comment>,
    ) {
        let (is_new, before, after) = (self.rows.is_empty(), self.preamble.lines.len(), preamble.lines.len());
        let bookmark = self.bookmark(cx);
        (self.size, self.preamble) = (size, preamble);
        if before != after {
            self.rows.splice(..before, (0..after as u32).map(Row::Preamble));
            for spot in [&mut self.top, &mut self.cursor] {
                spot.row =
                    if spot.row < before { spot.row.min(after - 1) } else { spot.row - before + after };
            }
        }
        if is_new || self.is_side_by_side != is_side_by_side || self.comments != comments {
            (self.is_side_by_side, self.comments) = (is_side_by_side, comments);
            self.order_rows();
            match bookmark {
                Some(bookmark) => self.go_to_bookmark(cx, &bookmark),
                None if is_new => self.jump(cx, Spot::at(self.heading(0).unwrap_or(0)), 0),
                None => {}
            }
        }
        self.settle(cx, 0);
    }

    /// The rows on screen, and which of them has the cursor.
    pub fn screen(&self, cx: &Context) -> (Vec<Line<'static>>, usize) {
        let lines = self.rows[self.top.row..].iter().flat_map(|row| self.paint(cx, *row));
        (lines.skip(self.top.part).take(self.height()).collect(), self.depth(cx))
    }

    /// The lines of the diff that are on screen, or a page away.
    pub fn lines_nearby(&self) -> Vec<usize> {
        let rows = self.rows.iter().skip(self.top.row.saturating_sub(self.height())).take(3 * self.height());
        rows.filter_map(|row| if let Row::Code(code) = row { Some(code.lines.both()) } else { None })
            .flatten()
            .collect()
    }

    /// How many rows of the sheet are below the screen.
    pub fn rows_below(&self, cx: &Context) -> usize {
        match self.top >= self.last_top(cx) {
            true => 0,
            false => (self.rows.len() - 1 - self.step(cx, self.top, self.height() as isize - 1).row).max(1),
        }
    }

    /// The sections of the preamble, then the files.
    pub fn entries(&self) -> usize {
        self.preamble.sections.len() + self.headings.len()
    }

    /// The entry that has the cursor.
    pub fn entry(&self) -> usize {
        let sections = &self.preamble.sections;
        let in_preamble =
            || sections.partition_point(|section| section.start <= self.cursor.row).saturating_sub(1);
        self.file().map_or_else(in_preamble, |file| sections.len() + file)
    }

    /// The file that has the cursor.
    pub fn file(&self) -> Option<usize> {
        let row = self.cursor.row.checked_sub(self.preamble.lines.len())?;
        self.headings.partition_point(|heading| *heading <= row).checked_sub(1)
    }

    /// What a comment at the cursor is about. Of two lines side by side, it is the new one.
    pub fn place(&self) -> Option<Place> {
        let patch = &self.work.patch;
        let whole_file = || Some(Place { path: patch.files[self.file()?].path.clone(), line: None });
        match *self.rows.get(self.cursor.row)? {
            Row::Code(code) => Place::of_line(patch, code.lines.both()[1]).or_else(whole_file),
            Row::Comment(index) => Some(self.comments[index as usize].place.clone()),
            Row::Preamble(line) => {
                Some(self.comments.get(self.preamble.lines[line as usize].1?)?.place.clone())
            }
            Row::Heading(_) | Row::Gap | Row::Cut(_) => whole_file(),
        }
    }

    pub fn scroll(&mut self, cx: &Context, motion: Motion) {
        match motion {
            Motion::First => self.cursor = Spot::default(),
            Motion::Last => self.cursor = self.end(cx),
            Motion::Rows(rows) => self.cursor = self.step(cx, self.cursor, rows),
            Motion::Pages(_) => {
                let rows = motion.rows(self.height().saturating_sub(1).max(1));
                (self.top, self.cursor) = (self.step(cx, self.top, rows), self.step(cx, self.cursor, rows));
            }
        }
        self.settle(cx, if matches!(motion, Motion::Rows(_)) { MARGIN } else { 0 });
    }

    pub fn go_to_entry(&mut self, cx: &Context, entry: usize) {
        let sections = &self.preamble.sections;
        let row = sections.get(entry).map(|section| section.start);
        if let Some(row) = row.or_else(|| self.heading(entry - sections.len())) {
            self.jump(cx, Spot::at(row), 0);
        }
    }

    /// Goes to the first change of a hunk, or to a file that shows none. Says whether there was one.
    pub fn go_to_hunk(&mut self, cx: &Context, backwards: bool) -> bool {
        let kinds = |row: usize| match self.rows.get(row) {
            Some(Row::Code(code)) => Some(code.lines.both().map(|line| self.work.patch.lines[line].kind)),
            _ => None,
        };
        let target = |row: usize| match self.rows[row] {
            Row::Heading(file)
                if self.folded[file as usize] || self.work.patch.files[file as usize].lines.is_empty() =>
            {
                Some((row, row))
            }
            Row::Code(Code { piece: 0, .. }) if kinds(row) == Some([Kind::Hunk; 2]) => {
                let is_change = |row: &usize| {
                    kinds(*row).is_some_and(|[kind, _]| matches!(kind, Kind::Added | Kind::Removed))
                };
                Some((row, (row..self.rows.len()).find(is_change).unwrap_or(row)))
            }
            _ => None,
        };
        let here = self.cursor.row;
        let found = match backwards {
            true => (0..here).rev().filter_map(target).find(|(_, change)| *change < here),
            false => (here + 1..self.rows.len()).find_map(target),
        };
        found.inspect(|(start, change)| self.jump(cx, Spot::at(*change), change - start + MARGIN)).is_some()
    }

    pub fn toggle_fold(&mut self, cx: &Context) {
        let Some(file) = self.file() else { return };
        let depth = if self.heading(file) == Some(self.cursor.row) { self.depth(cx) } else { 0 };
        self.folded[file] ^= true;
        self.order_rows();
        self.heading(file).into_iter().for_each(|row| self.jump(cx, Spot::at(row), depth));
    }

    /// Opens a fold that holds the words. Says whether it went round an end, if it found them.
    pub fn find(&mut self, cx: &Context, words: &str, backwards: bool, from_here: bool) -> Option<bool> {
        let (mut needle, count, here) = (Needle::new(words), self.rows.len(), self.cursor.row);
        let mut order = (usize::from(!from_here)..=count)
            .map(|far| if backwards { here + count - far } else { here + far } % count);
        let is_on_fold =
            matches!(self.rows.get(here), Some(Row::Heading(file)) if self.folded[*file as usize]);
        let own_fold = (is_on_fold && !backwards && self.fold_holds(here, &mut needle)).then_some(here);
        let mut found = own_fold.or_else(|| {
            order.find(|row| self.holds(cx, *row, &mut needle) || self.fold_holds(*row, &mut needle))
        })?;
        let went_round = found != here && (found > here) == backwards;
        if let (Row::Heading(file), true) = (self.rows[found], self.fold_holds(found, &mut needle)) {
            self.folded[file as usize] = false;
            self.order_rows();
            let mut rows = found..self.heading(file as usize + 1).unwrap_or(self.rows.len());
            let holds = |row: &usize| self.holds(cx, *row, &mut needle);
            found = if backwards { rows.rfind(holds) } else { rows.find(holds) }.unwrap_or(found);
        }
        let part = self.paint(cx, self.rows[found]).iter().position(|line| needle.is_in(&line.to_string()));
        self.jump(cx, Spot { row: found, part: part.unwrap_or(0) }, self.height() / 3);
        Some(went_round)
    }

    pub fn bookmark(&self, cx: &Context) -> Option<Bookmark> {
        let (file, patch) = (self.file()?, &self.work.patch);
        let numbers = |row: &Row| match row {
            Row::Code(code) => {
                Some(patch.lines[code.lines.both()[1]].numbers).filter(|numbers| *numbers != [0; 2])
            }
            _ => None,
        };
        let numbers = self.rows[self.heading(file)?..=self.cursor.row].iter().rev().find_map(numbers);
        let side = usize::from(numbers.is_none_or(|[_, after]| after > 0));
        let number = numbers.map(|numbers| numbers[side]);
        Some(Bookmark { path: patch.files[file].path.clone(), number, side, depth: self.depth(cx) })
    }

    pub fn go_to_bookmark(&mut self, cx: &Context, Bookmark { path, number, side, depth }: &Bookmark) {
        let patch = &self.work.patch;
        let Some(file) = patch.files.iter().position(|file| file.path == *path) else { return };
        let Some(heading) = self.heading(file) else { return };
        let is_there = |row: &usize| match (self.rows[*row], number) {
            (Row::Code(code), Some(number)) => {
                patch.lines[code.lines.both()[*side]].numbers[*side] >= *number
            }
            _ => false,
        };
        let row = (heading..self.heading(file + 1).unwrap_or(self.rows.len())).find(is_there);
        self.jump(cx, Spot::at(row.unwrap_or(heading)), *depth);
    }

    fn order_rows(&mut self) {
        let start = self.preamble.lines.len();
        self.rows.truncate(start);
        self.headings.clear();
        let open = if self.is_side_by_side { Look::SideBySide } else { Look::Unified };
        for (file, is_folded) in self.folded.iter().enumerate() {
            self.rows.push(Row::Gap);
            self.headings.push(self.rows.len() - start);
            rows::add_file(
                &mut self.rows,
                &self.work.patch,
                file,
                if *is_folded { Look::Folded } else { open },
                &self.comments,
            );
        }
    }

    fn heading(&self, file: usize) -> Option<usize> {
        Some(self.preamble.lines.len() + self.headings.get(file)?)
    }

    fn holds(&self, cx: &Context, row: usize, needle: &mut Needle) -> bool {
        let patch = &self.work.patch;
        match self.rows[row] {
            Row::Code(Code { lines, piece }) => {
                let [left, right] = lines.both();
                let mut holds = |line: usize| {
                    let (text, reach) = (patch.text(line), needle.reach());
                    let piece = glyphs::piece(text, piece);
                    needle.is_in(&text[piece.start..text.ceil_char_boundary(piece.end + reach)])
                };
                holds(right) || left != right && holds(left)
            }
            Row::Heading(file) => patch.files[file as usize].paths().any(|path| needle.is_in(path)),
            Row::Gap => false,
            other => self.paint(cx, other).iter().any(|line| needle.is_in(&line.to_string())),
        }
    }

    fn fold_holds(&self, row: usize, needle: &mut Needle) -> bool {
        let (Row::Heading(file), patch) = (self.rows[row], &self.work.patch) else { return false };
        self.folded[file as usize]
            && patch.files[file as usize].lines.clone().any(|line| needle.is_in(patch.text(line)))
    }

    fn painter<'a>(&'a self, cx: &'a Context) -> Painter<'a> {
        let (patch, width) = (&self.work.patch, self.size.width.into());
        Painter { theme: &cx.theme, patch, colours: &self.colours, digits: self.digits, width }
    }

    fn paint(&self, cx: &Context, row: Row) -> Vec<Line<'static>> {
        let (files, width) = (&self.work.patch.files, self.size.width);
        match row {
            Row::Preamble(line) => vec![self.preamble.lines[line as usize].0.clone()],
            Row::Gap => vec![Line::default()],
            Row::Heading(file) => {
                files::heading(cx, &self.work, &files[file as usize], self.folded[file as usize], width)
            }
            Row::Code(code) => self.painter(cx).paint(code),
            Row::Comment(index) => {
                preamble::comment(cx, &self.comments[index as usize].text, self.digits + 2, width)
            }
            Row::Cut(file) => files::cut(&cx.theme, files[file as usize].missing.unwrap_or_default(), width),
        }
    }

    fn height(&self) -> usize {
        usize::from(self.size.height).max(1)
    }

    fn parts(&self, cx: &Context, row: usize) -> usize {
        match self.rows[row] {
            Row::Preamble(_) | Row::Gap => 1,
            Row::Code(code) => self.painter(cx).height(code),
            other => self.paint(cx, other).len().max(1),
        }
    }

    /// The spot so many rows of the screen further down, or the nearest end.
    fn step(&self, cx: &Context, Spot { mut row, part }: Spot, by: isize) -> Spot {
        let mut part = part as isize + by;
        while part < 0 && row > 0 {
            row -= 1;
            part += self.parts(cx, row) as isize;
        }
        loop {
            let parts = self.parts(cx, row) as isize;
            if part < parts || row + 1 == self.rows.len() {
                return Spot { row, part: part.clamp(0, parts - 1) as usize };
            }
            (row, part) = (row + 1, part - parts);
        }
    }

    fn end(&self, cx: &Context) -> Spot {
        Spot { row: self.rows.len() - 1, part: self.parts(cx, self.rows.len() - 1) - 1 }
    }

    fn last_top(&self, cx: &Context) -> Spot {
        self.step(cx, self.end(cx), 1 - self.height() as isize)
    }

    /// How far down the screen the cursor is.
    fn depth(&self, cx: &Context) -> usize {
        let above: usize = (self.top.row..self.cursor.row).map(|row| self.parts(cx, row)).sum();
        (above + self.cursor.part).saturating_sub(self.top.part)
    }

    fn jump(&mut self, cx: &Context, to: Spot, depth: usize) {
        (self.cursor, self.top) = (to, self.step(cx, to, -(depth as isize)));
        self.settle(cx, 0);
    }

    /// Keeps the cursor on screen, and the screen full.
    fn settle(&mut self, cx: &Context, margin: usize) {
        let within = |spot: Spot| {
            let row = spot.row.min(self.rows.len() - 1);
            Spot { row, part: spot.part.min(self.parts(cx, row) - 1) }
        };
        let (cursor, margin) = (within(self.cursor), margin.min((self.height() - 1) / 2) as isize);
        let [highest, lowest] =
            [margin + 1 - self.height() as isize, -margin].map(|by| self.step(cx, cursor, by));
        (self.top, self.cursor) = (within(self.top).clamp(highest, lowest).min(self.last_top(cx)), cursor);
    }
}
