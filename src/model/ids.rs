//! The ids that the ruche gives out. Each kind has a type of its own, so that one cannot be passed for another.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident),*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(out)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )*};
}

ids!(
    MissionId,
    CycleId,
    PhareId,
    QuestionId,
    AlertId,
    HostRequestId,
    /// A later project of the same name has another.
    ProjectId,
    /// One check of a mission's branch, or one turn of it in the merge queue.
    CheckId,
    /// One run of a Swarmlet.
    RunId
);
