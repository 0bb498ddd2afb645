//! How the model's own types are stored in a column.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};

use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::{
    AlertId, CheckId, CycleId, HostRequestId, MissionId, PhareId, ProjectId, QuestionId, RunId,
};

macro_rules! stored_as_integers {
    ($($id:ident),*) => {$(
        impl ToSql for $id {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(column)
            }
        }

        impl FromSql for $id {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    )*};
}

macro_rules! stored_as_text {
    ($($kind:ident),*) => {$(
        impl ToSql for $kind {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.to_string().into_sql(column)
            }
        }

        impl FromSql for $kind {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                String::column_result(value).map(Self::from)
            }
        }
    )*};
}

stored_as_integers!(
    AlertId,
    CheckId,
    CycleId,
    HostRequestId,
    MissionId,
    PhareId,
    ProjectId,
    QuestionId,
    RunId
);
stored_as_text!(AlertSubject, Author);
