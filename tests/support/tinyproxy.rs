//! A real tinyproxy on loopback, which wants a login, and which alone can resolve the names of `OUTSIDE`.

use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::{eventually, wait};

pub const PASSWORD: &str = "made-up-password";
/// They lead to this host's loopback.
const OUTSIDE: &str = "site.outside.example model.outside.example forge.outside.example";

pub struct Tinyproxy {
    pub port: u16,
    server: Child,
    folder: TempDir,
}

impl Tinyproxy {
    pub fn start() -> Self {
        // Another test may take the port between our look and its start.
        (0..3).find_map(|_| Self::listen()).expect("tinyproxy does not start")
    }

    fn listen() -> Option<Self> {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let settings = format!(
            "Port {port}\nListen 127.0.0.1\nLogFile {log:?}\nLogLevel Info\nBasicAuth ana {PASSWORD}\n"
        );
        fs::write(folder.path().join("settings"), settings).unwrap();
        fs::write(folder.path().join("hosts"), format!("127.0.0.1 {OUTSIDE}\n")).unwrap();
        let script =
            "cat /etc/hosts >> hosts && mount --bind hosts /etc/hosts && exec tinyproxy -d -c settings";
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", script]).current_dir(folder.path()).stdin(Stdio::null());
        let mut proxy = Self { port, server: command.spawn().unwrap(), folder };
        let listens = eventually("tinyproxy to listen", || {
            let has_ended = proxy.server.try_wait().unwrap().is_some();
            (has_ended || proxy.log().contains("Accepting connections")).then_some(!has_ended)
        });
        listens.then_some(proxy)
    }

    /// With the login.
    pub fn url(&self) -> String {
        format!("http://ana:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// The method and the target of each request so far.
    pub fn requests(&self) -> Vec<String> {
        let log = self.log();
        let lines = log.lines().filter(|line| line.contains("Request (file descriptor"));
        lines.filter_map(|line| Some(line.split_once("): ")?.1.split_once(" HTTP/")?.0.to_owned())).collect()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Tinyproxy {
    fn drop(&mut self) {
        wait::clean_up(|| wait::kill(&mut self.server));
    }
}
