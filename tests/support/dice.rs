//! A seeded xorshift.

use std::time::Duration;

pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: u64) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0 % sides
    }

    /// This waits for nothing: it picks the point of a crash.
    pub fn dawdle(&mut self, most_milliseconds: u64) {
        std::thread::sleep(Duration::from_micros(self.roll(most_milliseconds * 1000)));
    }
}
