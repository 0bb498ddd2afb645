//! The rules of the product, and the records that they are about.
//! It does no I/O and reads no clock: the time is always an argument.

pub mod alert_subject;
pub mod author;
pub mod generated;
pub mod horizon;
pub mod ids;
pub mod journal;
pub mod mission;
pub mod next_step;
pub mod patch;
pub mod plan;
pub mod project;
pub mod records;
pub mod sceau;
pub mod teinte;
pub mod vitals;
