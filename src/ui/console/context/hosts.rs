//! How each host of this console stands.
//! It holds no connection.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Connecting,
    /// With its last round trip, for another host.
    Up(Option<Duration>),
    Slow,
    /// With the reason, once a try to connect has given one.
    Lost(Option<String>),
}

#[derive(Clone, Debug)]
pub struct HostHealth {
    /// As the user wrote it, or this host's own name.
    pub name: String,
    pub is_remote: bool,
    pub reach: Reach,
    /// As last heard.
    pub figures: Option<Figures>,
}

#[derive(Clone, Debug)]
pub struct Figures {
    pub version: String,
    pub in_flight: u32,
    pub waiting: usize,
    pub alerts: u32,
}

/// Empty for a console that has only this host.
#[derive(Clone, Default)]
pub struct Hosts {
    pub all: Vec<HostHealth>,
    /// The one that a `Context` is about.
    pub own: usize,
}

impl Hosts {
    pub fn are_several(&self) -> bool {
        self.all.len() > 1
    }

    pub fn own(&self) -> Option<&HostHealth> {
        self.all.get(self.own)
    }

    /// Its name, if it is not the host that the console runs on.
    pub fn remote(&self) -> Option<&str> {
        self.own().filter(|host| host.is_remote).map(|host| &*host.name)
    }
}

impl Reach {
    pub fn is_trouble(&self) -> bool {
        matches!(self, Self::Slow | Self::Lost(_))
    }
}
