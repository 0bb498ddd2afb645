//! The supervisor's side of one launch's door. Every model call is cleared here, so this is where a bee is told its
//! vitals and new Phares, and where its limits hold whatever it does. It carries no call itself.

mod answers;
mod gate;
mod jobs;
mod loops;
mod notices;
mod placements;
mod spending;
mod turns;

pub use gate::CallGate;
pub use notices::About;
