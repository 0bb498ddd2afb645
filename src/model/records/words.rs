//! What the records of every noun share.

use crate::base::name::Name;

/// The most rows that one page of history holds.
pub const PAGE: usize = 200;

/// Labels and values. An empty value has nothing to say.
pub type Facts = Vec<(&'static str, String)>;

/// An enum that is spelled the same in JSON, on screen and in the database.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::IntoStaticStr, strum::EnumIter)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($variants)* }
    };
}
pub(super) use words;

/// Adds rows to a history, newest first. Where both have a row, the one already in `rows` wins.
pub fn join<T, Id: Ord>(rows: &mut Vec<T>, more: Vec<T>, id: fn(&T) -> Id) {
    rows.extend(more);
    rows.sort_by_key(|row| std::cmp::Reverse(id(row)));
    rows.dedup_by_key(|row| id(row));
}

pub fn listed(names: &[Name]) -> String {
    names.iter().map(|name| &**name).collect::<Vec<_>>().join(", ")
}
