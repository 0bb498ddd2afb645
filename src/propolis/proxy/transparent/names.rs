//! The addresses that one cycle's DNS has given out, and the name that each stands for.
//! It never gives an address to a second name.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use crate::propolis::door_access::OWN_ADDRESS;

pub(super) const MOST_NAMES: usize = 10_000;
/// 198.18.0.0/15 is kept for benchmarks, so no public host is in it.
const RANGE: u32 = OWN_ADDRESS.to_bits() & !(SIZE - 1);
const SIZE: u32 = 1 << 17;
/// Names take what follows the enclos's own address and its neighbours.
const FIRST: u32 = RANGE + 256;
const COUNT: u32 = SIZE - 2 * 256;

pub(super) struct Names {
    start: u32,
    names: Vec<Arc<str>>,
    places: HashMap<Arc<str>, u32>,
}

impl Names {
    /// With a random `start`, an address that a program kept from another cycle is unlikely to stand for anything.
    pub fn new(start: u32) -> Self {
        Self { start: start % COUNT, names: Vec::new(), places: HashMap::new() }
    }

    /// Whether it can only be an address of ours, given out or not.
    pub fn is_reserved(address: Ipv4Addr) -> bool {
        address.to_bits() & !(SIZE - 1) == RANGE
    }

    /// Once the table is full, a new name gets in only if it is `needed`, so that a flood cannot lock out the rules' own hosts.
    pub fn address(&mut self, name: &str, needed: impl FnOnce() -> bool) -> Option<Ipv4Addr> {
        let next = self.names.len() as u32;
        let place = match self.places.get(name) {
            Some(place) => *place,
            None if self.names.len() < MOST_NAMES || (next < COUNT && needed()) => {
                self.places.insert(self.names.push_mut(name.into()).clone(), next);
                next
            }
            None => return None,
        };
        Some(Ipv4Addr::from_bits(FIRST + (self.start + place) % COUNT))
    }

    pub fn name(&self, address: Ipv4Addr) -> Option<Arc<str>> {
        let offset = address.to_bits().checked_sub(FIRST).filter(|offset| *offset < COUNT)?;
        self.names.get(((offset + COUNT - self.start) % COUNT) as usize).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_its_name_however_many_follow() {
        for start in [0, COUNT - 5, u32::MAX] {
            let mut names = Names::new(start);
            let given: Vec<_> = (0..MOST_NAMES + 50)
                .map_while(|number| names.address(&format!("h{number}"), || false))
                .collect();
            assert_eq!(given.len(), MOST_NAMES);
            let needed = names.address("needed", || true).unwrap();
            assert_eq!(names.name(needed).as_deref(), Some("needed"));
            for (number, address) in given.into_iter().enumerate() {
                let name = format!("h{number}");
                assert!(Names::is_reserved(address) && address != OWN_ADDRESS);
                assert_eq!(names.name(address).as_deref(), Some(&*name));
                assert_eq!(names.address(&name, || false), Some(address));
            }
            for other in [OWN_ADDRESS, Ipv4Addr::new(198, 19, 255, 255), Ipv4Addr::new(203, 0, 113, 7)] {
                assert_eq!(names.name(other), None);
            }
        }
    }
}
