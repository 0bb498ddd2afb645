//! A link to the throwaway host's sshd, with 100 ms for a round trip. A test can freeze it, as a cut cable would.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::PATIENCE;

const ONE_WAY: Duration = Duration::from_millis(50);

pub struct Link {
    pub port: u16,
    is_frozen: Arc<AtomicBool>,
}

impl Link {
    pub fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self { port: listener.local_addr().unwrap().port(), is_frozen: Arc::default() };
        let is_frozen = link.is_frozen.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect_timeout(&([127, 0, 0, 1], 22).into(), PATIENCE).unwrap();
                delay(near.try_clone().unwrap(), far.try_clone().unwrap(), is_frozen.clone());
                delay(far, near, is_frozen.clone());
            }
        });
        link
    }

    pub fn freeze(&self, is_frozen: bool) {
        self.is_frozen.store(is_frozen, Ordering::SeqCst);
    }
}

fn delay(mut from: TcpStream, mut to: TcpStream, is_frozen: Arc<AtomicBool>) {
    let (sender, in_transit) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + ONE_WAY, buffer[..length].to_vec()));
        }
    });
    thread::spawn(move || {
        for (due, bytes) in in_transit {
            while Instant::now() < due || is_frozen.load(Ordering::SeqCst) {
                thread::sleep(ONE_WAY / 10);
            }
            let _ = to.write_all(&bytes);
        }
        to.shutdown(Shutdown::Write)
    });
}
