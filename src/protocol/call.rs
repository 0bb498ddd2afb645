//! What a request declares about itself: its reply, the right that it needs, and its journal entry.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::records::Right;

pub trait Call: Serialize + DeserializeOwned {
    /// For a request that streams, each of its answers.
    type Reply: Serialize + DeserializeOwned;
    const RIGHT: Right;

    /// A request whose values can ask for more than `RIGHT` says so here.
    fn right(&self) -> Right {
        Self::RIGHT
    }
}

/// A request that changes something. The supervisor lets no other kind write, and commits its entry with it.
pub trait Change: Call {
    /// `found` is what only the supervisor knows, such as the title of the mission that an id names.
    fn audit(&self, found: &str) -> Audit;
}

/// The `kind` and `what` of a journal entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Audit {
    pub kind: &'static str,
    pub what: String,
}

impl Audit {
    pub fn new(kind: &'static str, what: impl Into<String>) -> Self {
        Self { kind, what: what.into() }
    }
}

/// Declares a request, as `Name { fields } -> Reply, needs Right`. Its `op` is its name in snake case.
macro_rules! request {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $kind:ty),* $(,)? } -> $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name { $($(#[$field_meta])* pub $field: $kind),* }

        request!(@call $name, $($rest)*);
    };
    ($(#[$meta:meta])* $name:ident($kind:ty) -> $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub $kind);

        request!(@call $name, $($rest)*);
    };
    ($(#[$meta:meta])* $name:ident -> $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        pub struct $name;

        /// Protocol 1 ignores the fields of a request that takes none.
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(fields: D) -> Result<Self, D::Error> {
                serde::de::IgnoredAny::deserialize(fields).map(|_| Self)
            }
        }

        request!(@call $name, $($rest)*);
    };
    (@call $name:ident, $reply:ty, needs $right:ident $(, or $other:ident if $test:expr)?) => {
        impl $crate::protocol::call::Call for $name {
            type Reply = $reply;
            const RIGHT: $crate::model::records::Right = $crate::model::records::Right::$right;

            $(fn right(&self) -> $crate::model::records::Right {
                let applies: fn(&Self) -> bool = $test;
                if applies(self) { $crate::model::records::Right::$other } else { Self::RIGHT }
            })?
        }
    };
}
pub(super) use request;
