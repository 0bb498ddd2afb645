//! A made-up host, on which an ordinary user runs the supervisor.

use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::names;
use crate::support::{OPENCOMB, Outcome, Ruche, await_start, shut_down, wait};

/// The uid that `host.sh` gives the operatrice.
pub const OPERATRICE: u32 = 4242;

/// The binary, where any user can run it. Its first use makes the host.
static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let scratch = tempfile::tempdir().unwrap().keep();
    fs::set_permissions(&scratch, fs::Permissions::from_mode(0o755)).unwrap();
    Command::new("sh").args(["-c", include_str!("host.sh"), "host.sh"]).arg(&scratch).ok();
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most, most).unwrap();
    names::serve();
    // By another process: a file that this one had open for writing could be busy in a child.
    Command::new("cp").arg(OPENCOMB).arg(&scratch).ok();
    scratch.join("opencomb")
});

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Wall {
    Bac,
    Conteneur,
}

/// A ruche with one `command` bee, `scribe`, whose missions are shell scripts.
pub struct Host {
    ruche: Ruche,
    uid: u32,
    supervisor: Option<Child>,
}

impl Host {
    pub fn new(wall: Wall) -> Self {
        Self::owned_by(OPERATRICE).serve(wall)
    }

    /// With no supervisor yet.
    pub fn owned_by(uid: u32) -> Self {
        LazyLock::force(&INSTALLED);
        let ruche = Ruche::new();
        for folder in ["bin", "run"] {
            fs::create_dir(ruche.path(folder)).unwrap();
        }
        fs::copy("/etc/gitconfig", ruche.home.join(".gitconfig")).unwrap();
        Command::new("chown").args(["-R", &format!("{uid}:{uid}")]).arg(ruche.path("")).ok();
        Self { ruche, uid, supervisor: None }
    }

    pub fn serve(mut self, wall: Wall) -> Self {
        self.restart();
        self.add("scribe", &format!("--enclos {wall}"));
        self
    }

    pub fn restart(&mut self) {
        self.start_supervisor(self.own("serve"));
    }

    /// Starts the supervisor again, with this one root certificate.
    #[allow(dead_code, reason = "other suites use it")]
    pub fn trust(&mut self, certificate: &str) {
        shut_down(self.run("stop"), self.supervisor.take());
        let mut serve = self.own("serve");
        serve.env("SSL_CERT_FILE", self.write("root.pem", certificate));
        self.start_supervisor(serve);
    }

    fn start_supervisor(&mut self, mut serve: Command) {
        let mut supervisor = serve.stderr(Stdio::piped()).spawn().unwrap();
        await_start(&mut supervisor);
        self.supervisor = Some(supervisor);
    }

    pub fn add(&self, bee: &str, flags: &str) {
        let line = format!("bee add {bee} --brain command {flags} -- sh -c 'exec sh script'");
        self.run(&line).ok();
    }

    /// Any program, run bare as the ruche's owner. What is in `bin` comes first on its PATH.
    pub fn bare(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.uid(self.uid).gid(self.uid).current_dir(self.path("")).stdin(Stdio::null());
        command.env("PATH", format!("{}:/usr/bin:/bin:/usr/sbin", self.path("bin").display()));
        command
            .env("HOME", &self.home)
            .env("OPENCOMB_RUCHE", &self.root)
            .env("XDG_RUNTIME_DIR", self.path("run"));
        command.env("USER", "marguerite").env("GIT_AUTHOR_NAME", "Marguerite Madeup");
        command
    }

    /// `opencomb`, as the ruche's owner.
    pub fn own(&self, line: &str) -> Command {
        let mut command = self.bare(&*INSTALLED);
        command.args(shlex::split(line).unwrap());
        command
    }

    /// Puts a script in `bin`, or anywhere else in the scratch folder.
    pub fn program(&self, name: &str, text: &str) {
        let draft = self.write("draft", text);
        Command::new("install").arg("-D").arg(draft).arg(self.path(name)).ok();
    }

    pub fn set(&self, flags: &str) -> Command {
        self.run(&format!("bee set scribe {flags}"))
    }

    pub fn inside(&self, script: &str) -> Command {
        let mut command = self.run("enclos run scribe -- sh -c");
        command.arg(script);
        command
    }

    /// Starts a mission in which `bee` runs `script`.
    pub fn start(&self, bee: &str, script: &str) -> i64 {
        fs::write(self.workspace(bee).join("script"), script).unwrap();
        self.launch(bee, "Run the script.")
    }

    pub fn kill_supervisor(&mut self) {
        wait::kill(&mut self.supervisor.take().unwrap());
    }

    pub fn containers(&self) -> String {
        self.bare("podman").args(["ps", "--all", "--quiet"]).ok()
    }
}

impl Deref for Host {
    type Target = Ruche;

    fn deref(&self) -> &Ruche {
        &self.ruche
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        shut_down(self.run("stop"), self.supervisor.take());
    }
}
