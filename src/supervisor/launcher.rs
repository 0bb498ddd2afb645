//! The parts that starting anything in an enclos takes.

use super::confinement::Confiner;
use super::egress::Egress;
use super::mailbox::Mailbox;
use crate::ruche::Ruche;

pub struct Launcher<'a> {
    pub ruche: &'a Ruche,
    pub confiner: &'a Confiner,
    pub egress: &'a mut Egress,
    pub mailbox: &'a Mailbox,
}
