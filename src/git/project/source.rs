//! A repository that the supervisor may contact, and all that it asks of one.
//! A `Source` comes only from a project's record, or from another `Source` whose record lists its address.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio_util::sync::CancellationToken;
use zeroize::Zeroizing;

use super::local::LocalRepository;
use super::remote::{self, Ran};
use crate::git::command::Git;
use crate::git::lfs;
use crate::model::project::Address;
use crate::propolis::enclos::lending::holds;
use crate::propolis::proxy::{Endpoint, UpstreamProxies};

/// The owner's own way to other hosts: where ssh and Git find their programs, agent, proxy and authorities.
const PASSED_ON: [&str; 12] = [
    "PATH",
    "HOME",
    "XDG_CONFIG_HOME",
    "USER",
    "SSH_AUTH_SOCK",
    "NO_PROXY",
    "no_proxy",
    "ALL_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
];
const SSH_OPTIONS: &str = "-o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=15";
/// Answers `git-lfs` from the environment, so that the token is in no command line and no file.
const CREDENTIAL_HELPER: &str = r#"!answer() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$FORGE_USER" "$FORGE_TOKEN"; }; answer"#;
const LFS_OBJECTS_AT_ONCE: usize = 500;

pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub struct Login {
    /// The secret's name in the Coffre.
    pub key: String,
    pub user: &'static str,
    pub token: Zeroizing<String>,
    /// The host of the project's own address, to which alone Git presents it.
    pub origin: Option<String>,
}

#[derive(Clone)]
pub struct Source {
    pub address: Address,
    pub login: Option<Login>,
    /// The project's own address, and the others that its record lists.
    pub listed: Vec<Address>,
    /// The ruche, and what a bee can write. Git would run the hooks of a repository there.
    pub off_limits: Vec<PathBuf>,
    pub cancel: CancellationToken,
    pub progress: Progress,
}

impl Source {
    pub fn at(address: Address) -> Self {
        let (listed, cancel) = (vec![address.clone()], CancellationToken::new());
        Self { address, login: None, listed, off_limits: Vec::new(), cancel, progress: Arc::new(|_| ()) }
    }

    /// Each branch, tag and HEAD with its id, and the branch that HEAD names.
    pub(super) fn list(&self, git: &Git, patterns: &[&str]) -> Result<Vec<(String, String)>> {
        let listed = self.contact(git, &["ls-remote", "--symref"], patterns)?;
        let pairs = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs.map(|(value, name)| (name.to_owned(), value.to_owned())).collect())
    }

    pub(super) fn fetch(&self, git: &Git, options: &[&str], refspecs: &[&str]) -> Result<()> {
        let fetch = [
            "fetch",
            "--progress",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-auto-maintenance",
        ];
        self.contact(git, &[&fetch, options].concat(), refspecs).map(drop)
    }

    /// Never by force.
    pub(super) fn push(&self, git: &Git, commit: &str, branch: &str) -> Result<()> {
        // A push that is cut could leave a local working tree half moved.
        let patient = Self { cancel: CancellationToken::new(), ..self.clone() };
        patient
            .contact(git, &["push", "--progress", "--no-verify"], &[&format!("{commit}:refs/heads/{branch}")])
            .map(drop)
    }

    pub fn require_movable(&self, branch: &str) -> Result<()> {
        self.local()?.map_or(Ok(()), |local| local.require_movable(branch))
    }

    /// Where the submodule at `path` may be fetched from: this checkout's own copy of it, then `url` if that is listed.
    pub(super) fn of_submodule(&self, path: &str, url: Option<&str>) -> Vec<Result<Self>> {
        let checked_out = match &self.address {
            Address::Local(top) => top.canonicalize().ok().map(|top| top.join(path)),
            _ => None,
        };
        let is_inside = |folder: &PathBuf| {
            folder.join(".git").exists() && folder.canonicalize().is_ok_and(|real| real == *folder)
        };
        // The path may be a bee's, and name some other repository that lies in her folder.
        let is_hers =
            |_: &PathBuf| self.local().ok().flatten().is_some_and(|local| local.has_submodule(path));
        let checked_out = checked_out
            .filter(is_inside)
            .filter(is_hers)
            .map(|folder| Ok(Self { address: Address::Local(folder), ..self.clone() }));
        let named = url
            .context(".gitmodules gives it no address")
            .and_then(|url| self.if_listed(&self.address.join(url)?));
        checked_out.into_iter().chain([named]).collect()
    }

    /// The address that is contacted is the listed one, however the repository spells it.
    pub(super) fn if_listed(&self, address: &Address) -> Result<Self> {
        let listed = self.listed.iter().find(|listed| listed.is_same_repository(address));
        let address = listed.with_context(|| Unlisted(address.clone()))?.clone();
        Ok(Self { address, ..self.clone() })
    }

    /// Brings into `store` the content of the LFS files of `commit`, which are `wanted`.
    pub(super) fn fetch_lfs(
        &self,
        git: &Git,
        commit: &str,
        wanted: &[&str],
        store: &Path,
        server: Option<&Self>,
    ) -> Result<()> {
        if let Some(local) = self.local()? {
            for sha256 in wanted {
                lfs::copy(&lfs::stored(&local.git_folder, sha256), sha256, store)?;
            }
            if server.is_none() {
                return Ok(());
            }
        }
        self.run_lfs(git, store, server, &["fetch", "source", commit])
    }

    pub(super) fn push_lfs(
        &self,
        git: &Git,
        files: &[String],
        store: &Path,
        server: Option<&Self>,
    ) -> Result<()> {
        if let (Some(local), None) = (self.local()?, server) {
            let copy = |sha256: &String| lfs::copy(&lfs::stored(store, sha256), sha256, &local.git_folder);
            return files
                .iter()
                .try_for_each(|sha256| copy(sha256)?.then_some(()).context("its LFS content is damaged"));
        }
        for some in files.chunks(LFS_OBJECTS_AT_ONCE) {
            let args = ["push", "--object-id", "source"].into_iter().chain(some.iter().map(String::as_str));
            self.run_lfs(git, store, server, &args.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// The folder has no HEAD and no index, so `git-lfs` finds no `.lfsconfig` to obey.
    fn run_lfs(&self, git: &Git, store: &Path, server: Option<&Self>, args: &[&str]) -> Result<()> {
        let contacted = server.unwrap_or(self);
        let mut git =
            contacted.equip(git).with("GIT_LFS_FORCE_PROGRESS", "1").with_setting("lfs.locksverify=false");
        git = git.with_setting(format!("remote.source.url={}", self.address));
        git = git
            .with_setting(format!("lfs.storage={}", store.join("lfs").display()))
            .with_setting("lfs.transfer.maxretries=2");
        git = server.map_or(git.clone(), |server| git.with_setting(format!("lfs.url={}", server.address)));
        if let Some(Login { user, token, origin: Some(origin), .. }) = contacted.presented() {
            git = git.with("FORGE_USER", user).with("FORGE_TOKEN", &**token);
            git = git.with_setting(format!("credential.{origin}.helper={CREDENTIAL_HELPER}"));
        }
        fs::create_dir_all(store.join("lfs"))?;
        let ran = remote::run(git.command(&[&["lfs"], args].concat()), &self.cancel, &*self.progress)?;
        let is_absent = ran.complaint.iter().any(|line| line.contains("'lfs' is not a git command"));
        ensure!(!is_absent, "git-lfs is not on the supervisor's PATH; install it");
        contacted.outcome(ran).map(drop)
    }

    fn contact(&self, git: &Git, verb: &[&str], words: &[&str]) -> Result<String> {
        let program = if verb[0] == "push" { "receive-pack" } else { "upload-pack" };
        let other_half = self.local()?.map(|local| local.other_half(program)).transpose()?;
        let mut git = self.equip(git);
        if let Some(Login { user, token, .. }) = self.presented() {
            let header = Zeroizing::new(format!(
                "Authorization: Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{}", **token))
            ));
            git = git
                .with("GIT_CONFIG_COUNT", "1")
                .with("GIT_CONFIG_KEY_0", "http.extraHeader")
                .with("GIT_CONFIG_VALUE_0", &*header);
        }
        let address = self.address.to_string();
        let args: Vec<_> = verb
            .iter()
            .copied()
            .chain(other_half.as_deref())
            .chain(["--", &address])
            .chain(words.iter().copied())
            .collect();
        let ran = remote::run(git.command(&args), &self.cancel, &*self.progress);
        self.outcome(ran.with_context(|| format!("cannot use {address}"))?)
    }

    fn equip(&self, git: &Git) -> Git {
        let mut git =
            git.with("GIT_CONFIG_GLOBAL", "/dev/null").with("GIT_TERMINAL_PROMPT", "0").with("LC_ALL", "C");
        for name in PASSED_ON {
            git = std::env::var_os(name).map_or(git.clone(), |value| git.with(name, value));
        }
        for (name, value) in UpstreamProxies::current().git_variables(self.web_host().as_ref()) {
            git = git.with(name, value);
        }
        // A redirect would take the token to an address that nobody listed.
        git = git
            .with_setting("http.followRedirects=false")
            .with_setting("http.lowSpeedLimit=1")
            .with_setting("http.lowSpeedTime=120");
        match &self.address {
            Address::Local(_) => git.with("GIT_ALLOW_PROTOCOL", "file"),
            Address::Web { origin, .. } => {
                // The forge's API obeys the first, which a Git that is built with GnuTLS does not read.
                if let [Some(authorities), None] = ["SSL_CERT_FILE", "GIT_SSL_CAINFO"].map(std::env::var_os) {
                    git = git.with("GIT_SSL_CAINFO", authorities);
                }
                // A proxy would read the token, and has another loopback.
                if origin.starts_with("http:") {
                    git = git.with("no_proxy", "*").with("NO_PROXY", "*");
                }
                git.with("GIT_ALLOW_PROTOCOL", "https:http")
            }
            Address::Ssh { .. } => {
                let git = git
                    .with("GIT_SSH_COMMAND", format!("{} {SSH_OPTIONS}", owners_ssh()))
                    .with("GIT_SSH_VARIANT", "ssh");
                git.with("GIT_ALLOW_PROTOCOL", "ssh").with("SSH_ASKPASS_REQUIRE", "never")
            }
        }
    }

    fn web_host(&self) -> Option<Endpoint> {
        let host = self.address.web_origin()?.split_once("://")?.1;
        host.parse().or_else(|_| format!("{host}:443").parse()).ok()
    }

    fn presented(&self) -> Option<&Login> {
        self.login
            .as_ref()
            .filter(|login| login.origin.is_some() && login.origin.as_deref() == self.address.web_origin())
    }

    fn local(&self) -> Result<Option<LocalRepository>> {
        let Address::Local(path) = &self.address else { return Ok(None) };
        let require_out_of_reach = |folder: &Path| {
            let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
            match self.off_limits.iter().find(|other| holds(other, &real)) {
                Some(other) => bail!(
                    "{} lies in {}, which is the ruche's or a bee's to write; keep the project's repository elsewhere",
                    path.display(),
                    other.display()
                ),
                None => Ok(()),
            }
        };
        require_out_of_reach(path)?;
        require_out_of_reach(&path.join(".git"))?;
        let local = LocalRepository::at(path)?;
        require_out_of_reach(&local.git_folder.join("hooks"))?;
        if let Some(inside) = self.off_limits.iter().find(|other| holds(&local.git_folder, other)) {
            bail!(
                "{} holds {}, which is the ruche's or a bee's to write; keep that out of the project's repository",
                local.git_folder.display(),
                inside.display()
            );
        }
        Ok(Some(local))
    }

    fn outcome(&self, Ran { succeeded, output, complaint }: Ran) -> Result<String> {
        let address = &self.address;
        // Git only warns of it, and leaves the ref where it was.
        ensure!(
            !complaint.iter().any(|line| line.contains("shallow roots are not allowed")),
            "{address} is a shallow clone; first run `git fetch --unshallow` there"
        );
        if succeeded {
            return Ok(output);
        }
        let mut said = complaint
            .iter()
            .filter(|line| !line.starts_with("hint:"))
            .cloned()
            .collect::<Vec<_>>()
            .join("; ");
        if let Some(login) = &self.login {
            said = said.replace(&*login.token, "[token]");
        }
        let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let advice = match self.presented() {
            Some(Login { key, .. }) if says(&REFUSED_LOGIN) => {
                bail!(
                    "{address} refuses the token `{key}`; give one that may read and write there to `opencomb coffre set {key}`"
                )
            }
            None if says(&REFUSED_LOGIN) => {
                bail!(
                    "{address} asks for a token, or is not there; put one in the Coffre, and name it with --key"
                )
            }
            _ if says(&["Host key verification failed"]) => {
                "; connect there once with ssh, as the supervisor's user, and accept its key"
            }
            _ if says(&["Permission denied (", "Too many authentication"]) => {
                "; give the supervisor's user a key that needs no passphrase, or an agent"
            }
            _ if says(&["certificate verif", "SSL certificate", "x509:"]) => {
                "; if its authority is a private one, set SSL_CERT_FILE for the supervisor"
            }
            _ if says(&["(fetch first)", "(non-fast-forward)"]) => {
                "; that branch has commits that are not the mission's, and no push is forced; take the mission's \
                 branch and join the two yourself, or delete that one"
            }
            _ if says(&["returned error: 30"]) => {
                "; it redirects, so give the address that it leads to, often the same with `.git`"
            }
            _ if says(&["not found", "does not appear to be", "Could not resolve", "ailed to connect"]) => {
                "; check the address"
            }
            _ => "",
        };
        Err(anyhow!("cannot use {address}: {said}{advice}"))
    }
}

const REFUSED_LOGIN: [&str; 4] =
    ["could not read Username", "Authentication failed", "error: 401", "error: 403"];

#[derive(Debug)]
pub struct Unlisted(pub Address);

impl std::fmt::Display for Unlisted {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "it comes from {0}, which is not listed and was not contacted; `--fetch-from {0}` lists it",
            self.0
        )
    }
}

fn owners_ssh() -> String {
    let setting = || {
        let output = Command::new("git").args(["config", "--global", "core.sshCommand"]).output().ok()?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
    };
    std::env::var("GIT_SSH_COMMAND")
        .ok()
        .or_else(setting)
        .filter(|ssh| !ssh.is_empty())
        .unwrap_or("ssh".to_owned())
}
