//! The pages that several tabs can open. A page that belongs to one tab is in that tab's file.
//! A page declares no key: `commands` does, so that one page's key can open another.

pub mod batch;
pub mod blocked;
pub mod details;
pub mod diff;
pub mod help;
pub mod horizon;
pub mod log;
pub mod nectar;
pub mod plan;
pub mod question;
mod reading;
pub mod review;
pub mod text_page;
