//! A move up or down, in a list or a page.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Rows(isize),
    Pages(isize),
    First,
    Last,
}

impl Motion {
    /// Down is positive.
    pub fn rows(self, rows_a_page: usize) -> isize {
        match self {
            Self::Rows(rows) => rows,
            Self::Pages(pages) => pages * rows_a_page as isize,
            Self::First => isize::MIN,
            Self::Last => isize::MAX,
        }
    }
}
