//! Cells as the supervisor sees them: root's records, and what each keeper says of its own Gateway.
//! It never sees an employee's chat, and a keeper's word never makes anything `READY`.

mod keepers;
mod spending;
mod troubles;

pub use keepers::Cells;
pub use spending::recent_spending;
