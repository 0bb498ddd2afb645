//! A real Gitea on loopback, with one account and LFS. It ends when it is dropped.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Outcome, eventually, tool, wait};

/// Owns the repositories, and is an administrator.
pub const OWNER: &str = "ana";
/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Gitea {
    /// `OWNER`'s, with every scope. It is good for Git and for the API.
    pub token: String,
    pub port: u16,
    server: Child,
    folder: TempDir,
}

impl Gitea {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        configure(folder.path(), 0);
        gitea(folder.path(), "migrate").ok();
        let account = format!("--username {OWNER} --email {OWNER}@example.com --random-password --admin");
        gitea(folder.path(), &format!("admin user create {account} --must-change-password=false")).ok();
        let token = make_token(folder.path(), "all");
        // Another test may take the port between our look and Gitea's start.
        let (port, server) = (0..3).find_map(|_| listen(folder.path())).unwrap_or_else(|| {
            panic!("Gitea does not start:\n{}", fs::read_to_string(folder.path().join("output")).unwrap())
        });
        Self { token, port, server, folder }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Another token of `OWNER`'s, with only these scopes, such as `read:repository`. Once for each list of scopes.
    pub fn token_with(&self, scopes: &str) -> String {
        make_token(self.folder.path(), scopes)
    }

    /// Private and empty, with `main` as its default branch. Gives its address, which holds no token.
    pub fn create_repository(&self, name: &str) -> String {
        let made =
            self.api("POST", "/user/repos", json!({"name": name, "private": true, "default_branch": "main"}));
        made["clone_url"].as_str().unwrap().to_owned()
    }

    /// An address with the token in it, for the test's own Git.
    pub fn with_token(&self, address: &str) -> String {
        address.replacen("://", &format!("://{OWNER}:{}@", self.token), 1)
    }

    /// A call that must succeed. `path` follows `/api/v1`, and a null `body` is not sent.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.try_api(method, path, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {reply}");
        reply
    }

    /// The status, and the reply, which is null unless it is JSON.
    pub fn try_api(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let host = format!("127.0.0.1:{}", self.port);
        let mut stream = wait::dial(&host);
        // In HTTP/1.0 the reply comes whole, and ends with the connection.
        let request = format!(
            "{method} /api/v1{path} HTTP/1.0\r\nhost: {host}\r\nauthorization: token {}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            self.token,
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    /// Merges in a style such as `merge` or `squash`, once Gitea has found in the background that it can.
    pub fn merge(&self, repository: &str, number: u64, style: &str) {
        let path = format!("/repos/{OWNER}/{repository}/pulls/{number}/merge");
        eventually("Gitea to merge the pull request", || {
            let (status, reply) = self.try_api("POST", &path, json!({"Do": style}));
            assert!([200, 405].contains(&status), "{status} {reply}");
            (status == 200).then_some(())
        });
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        wait::clean_up(|| wait::kill(&mut self.server));
    }
}

fn gitea(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(tool("gitea-1.25.5/bin/gitea"));
    command.args(words.split(' ')).arg("--config").arg(folder.join("app.ini"));
    command.env_clear().envs([("PATH", "/usr/bin:/bin"), ("USER", "nobody")]);
    command.envs(["HOME", "TMPDIR", "GITEA_WORK_DIR"].map(|name| (name, folder)));
    command.current_dir(folder).uid(NOBODY).gid(NOBODY).stdin(Stdio::null());
    command
}

fn make_token(folder: &Path, scopes: &str) -> String {
    let words = format!("admin user generate-access-token --raw -u {OWNER} -t {scopes} --scopes {scopes}");
    gitea(folder, &words).ok().split_whitespace().last().unwrap().to_owned()
}

/// Nothing if Gitea ended before it listened.
fn listen(folder: &Path) -> Option<(u16, Child)> {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    configure(folder, port);
    let output = File::create(folder.join("output")).unwrap();
    let mut server = gitea(folder, "web").stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
    let listens = eventually("Gitea to listen", || {
        let said = fs::read_to_string(folder.join("output")).unwrap();
        let has_ended = server.try_wait().unwrap().is_some();
        // It announces the server before it binds, and a connection is only possible after.
        let is_up = said.contains("Starting new Web server") && is_listening(port);
        (has_ended || is_up).then_some(!has_ended)
    });
    listens.then_some((port, server))
}

fn is_listening(port: u16) -> bool {
    std::net::TcpStream::connect_timeout(&([127, 0, 0, 1], port).into(), wait::PATIENCE).is_ok()
}

fn configure(folder: &Path, port: u16) {
    let settings = format!(
        "RUN_USER = nobody\n\
         [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         DISABLE_SSH = true\nOFFLINE_MODE = true\nLFS_START_SERVER = true\n\
         [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 60000\n\
         [security]\nINSTALL_LOCK = true\n\
         [oauth2]\nENABLED = false\n\
         [actions]\nENABLED = false\n\
         [indexer]\nISSUE_INDEXER_TYPE = db\n\
         [queue]\nTYPE = channel\n\
         [cron.update_checker]\nENABLED = false\n"
    );
    let file = folder.join("app.ini");
    fs::write(&file, settings).unwrap();
    // Gitea adds the secrets that it makes.
    chown(file, Some(NOBODY), Some(NOBODY)).unwrap();
}
