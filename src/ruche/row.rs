//! One row of a query's answer, read by the names of its columns.
//! rusqlite asks SQLite for every name at each look-up, which costs more than the query. Here it is asked once.

use std::cell::OnceCell;

use rusqlite::types::FromSql;
use rusqlite::{Error, Result};

/// The same for all the rows of a query.
#[derive(Default)]
pub(super) struct ColumnNames(OnceCell<Vec<String>>);

pub(super) struct Row<'a> {
    values: &'a rusqlite::Row<'a>,
    names: &'a ColumnNames,
}

/// A column's name, or its place.
pub(super) trait Column {
    fn place(self, row: &Row) -> Result<usize>;
}

impl<'a> Row<'a> {
    pub fn new(values: &'a rusqlite::Row<'a>, names: &'a ColumnNames) -> Self {
        Self { values, names }
    }

    pub fn get<C: Column, T: FromSql>(&self, column: C) -> Result<T> {
        self.values.get(column.place(self)?)
    }

    /// All its columns, in order.
    pub fn tuple<T: TryFrom<&'a rusqlite::Row<'a>, Error = Error>>(&self) -> Result<T> {
        self.values.try_into()
    }
}

impl Column for usize {
    fn place(self, _: &Row) -> Result<usize> {
        Ok(self)
    }
}

impl Column for &str {
    fn place(self, row: &Row) -> Result<usize> {
        let names =
            row.names.0.get_or_init(|| row.values.as_ref().column_names().map(str::to_owned).collect());
        names.iter().position(|name| name == self).ok_or_else(|| Error::InvalidColumnName(self.to_owned()))
    }
}
