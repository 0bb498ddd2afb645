//! The bac on macOS: a contract, as a Seatbelt profile.
//! It has not run on a Mac.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::claim::Claim;
use super::contrat::{ContratDeLancement, Program};
use super::enveloppe::{Enveloppe, Staged};
use super::etc;
use super::lifeline::ProgramSpec;
use super::local::{self, LocalWall};
use super::process::WallCommand;
use crate::propolis::door_access::{DOOR_SOCKET, DoorAccess};
use crate::propolis::tool_proxies;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
/// In the home: there is no private /tmp without mount namespaces.
const TEMPORARY: &str = ".tmp";
/// Apple's `git`, `make` and `python3` would otherwise look in Xcode, which the profile does not show.
const COMMAND_LINE_TOOLS: &str = "/Library/Developer/CommandLineTools";
/// The system's programs, libraries and data.
const SYSTEM: [&str; 16] = [
    "/usr",
    "/bin",
    "/sbin",
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    COMMAND_LINE_TOOLS,
    "/Library/Java/JavaVirtualMachines",
    "/Library/Frameworks",
    "/Library/Ruby",
    "/Library/Perl",
    "/Library/Fonts",
    "/private/etc/ssl",
    "/private/var/db/timezone",
    "/private/var/select",
];
/// Any address, the resolver and the system's check of certificates; still no other Unix socket.
const SOFT_NETWORK: &str = "\
(allow network-outbound (remote ip \"*:*\") (literal \"/private/var/run/mDNSResponder\"))
(allow network-bind network-inbound (local ip \"localhost:*\"))
(allow system-socket)
(allow file-read* (literal \"/private/etc/hosts\") (literal \"/private/etc/resolv.conf\") (literal \"/private/var/run/resolv.conf\"))
(allow mach-lookup (global-name \"com.apple.trustd.agent\" \"com.apple.SystemConfiguration.DNSConfiguration\"))
";

/// The extension is given only for a terminal that was made inside, so the user's others stay closed.
const TERMINALS: &str = "\
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal \"/dev/ptmx\") (literal \"/dev/tty\"))
(allow file-read* file-write* (require-all (regex #\"^/dev/ttys[0-9]+\") (extension \"com.apple.sandbox.pty\")))
(allow file-ioctl (regex #\"^/dev/ttys[0-9]+\"))
";

/// Nothing is moved or renamed here: the program sees the host's paths.
#[derive(Clone, Debug)]
pub(super) struct Seatbelt {
    /// It may reach any address.
    pub soft: bool,
}

impl Enveloppe for Seatbelt {
    fn name(&self) -> String {
        local::name_of_bac(self.soft)
    }

    fn require(&self) -> Result<PathBuf> {
        ensure!(
            Path::new(SANDBOX_EXEC).exists(),
            "{SANDBOX_EXEC} is missing, so this macOS has no bac; use a Linux host"
        );
        Ok(SANDBOX_EXEC.into())
    }

    fn declares(&self, claim: Claim) -> bool {
        match claim {
            // macOS cannot show a folder under another name, and Seatbelt keeps the account.
            Claim::HostPaths | Claim::Identity | Claim::Privileges | Claim::Syscalls => false,
            // The guardian goes after daemons, but a program can kill the guardian first.
            Claim::Daemons => false,
            _ => !(self.soft && claim.is_network()),
        }
    }

    fn door_address(&self, proxy: SocketAddr) -> SocketAddr {
        proxy
    }

    fn folder_inside(&self, folder: &Path) -> PathBuf {
        folder.to_owned()
    }

    fn workspace_inside(&self, workspace: &Path) -> PathBuf {
        workspace.to_owned()
    }

    fn home_inside(&self, home: &Path) -> PathBuf {
        home.to_owned()
    }

    fn opencomb_inside(&self, opencomb: &Path) -> PathBuf {
        opencomb.to_owned()
    }

    fn temporary_inside(&self, contrat: &ContratDeLancement) -> Option<PathBuf> {
        Some(contrat.home.join(TEMPORARY))
    }

    fn stage<'a>(
        &'a self,
        contrat: &'a ContratDeLancement,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<Box<dyn Staged>>> {
        local::stage(self, contrat, cancel)
    }
}

impl LocalWall for Seatbelt {
    fn prepare_files(&self, contrat: &ContratDeLancement) -> Result<()> {
        // Not `private_folder`: whatever the bee has left under this name, only the bee will follow it.
        let _ = std::fs::create_dir(contrat.home.join(TEMPORARY));
        Ok(())
    }

    fn command(&self, contrat: &ContratDeLancement, door: Option<&DoorAccess>) -> Result<WallCommand> {
        let (profile, parameters) = profile(contrat, door, self.soft);
        let fix = "run the supervisor outside any other sandbox: Seatbelt does not nest";
        let mut spec = program_spec(contrat, door);
        // Behind a soft wall, those tools connect by themselves.
        if let Some(door) = door.filter(|_| !self.soft) {
            add_tool_proxies(&mut spec, contrat, door);
            let settings = contrat.folder.join(tool_proxies::MAVEN_SETTINGS);
            std::fs::write(settings, tool_proxies::maven_settings(door))?;
        }
        let mut launch = WallCommand::new(&self.require()?, spec, fix)?;
        launch.command.args(["-p", &profile]);
        for (name, path) in parameters {
            // Rules match resolved paths only.
            let mut definition = OsString::from(format!("{name}="));
            definition.push(path.canonicalize().unwrap_or(path));
            launch.command.arg("-D").arg(definition);
        }
        launch.command.current_dir(&contrat.workspace);
        launch.enter(&contrat.opencomb);
        Ok(launch)
    }
}

fn program_spec(contrat: &ContratDeLancement, door: Option<&DoorAccess>) -> ProgramSpec {
    let (Program::Inside(program) | Program::Lent(program)) = &contrat.program;
    let defaults = [
        Some(("GIT_CONFIG_SYSTEM", etc::source(&contrat.folder, etc::GIT_SETTINGS))),
        Some(("GEM_HOME", contrat.home.join(".gem"))),
        // zsh ignores TMPDIR.
        Some(("TMPPREFIX", contrat.home.join(TEMPORARY).join("zsh"))),
        Some(("DEVELOPER_DIR", PathBuf::from(COMMAND_LINE_TOOLS))).filter(|(_, folder)| folder.exists()),
    ];
    let mut environment: Vec<_> = defaults
        .into_iter()
        .flatten()
        .map(|(name, path)| (name.to_owned(), path.display().to_string()))
        .collect();
    environment.extend(contrat.environment(&contrat.home, &contrat.workspace, door));
    environment.push(("TMPDIR".to_owned(), contrat.home.join(TEMPORARY).display().to_string()));
    ProgramSpec::new(contrat, program.clone(), environment)
}

fn add_tool_proxies(spec: &mut ProgramSpec, contrat: &ContratDeLancement, door: &DoorAccess) {
    tool_proxies::add(&mut spec.environment, door, &contrat.opencomb, &contrat.folder, &contrat.home);
}

/// The profile, and the paths that it names. A path is always a parameter, never part of the text.
fn profile(
    contrat: &ContratDeLancement,
    door: Option<&DoorAccess>,
    soft: bool,
) -> (String, Vec<(String, PathBuf)>) {
    let mut profile = include_str!("seatbelt.sb").to_owned();
    let mut parameters = Vec::new();
    let mut parameter = |path: &Path| {
        let name = format!("PATH_{}", parameters.len());
        parameters.push((name.clone(), path.to_owned()));
        format!("(param \"{name}\")")
    };
    // `realpath` looks at each folder on its way.
    for folder in SYSTEM {
        profile += &format!(
            "(allow file-read* (subpath \"{folder}\"))\n(allow file-read-metadata (path-ancestors \"{folder}\"))\n"
        );
    }
    // Where `npm config set --global` keeps logins.
    profile += "(deny file-read-data (literal \"/usr/local/etc/npmrc\"))\n";
    // Later rules win: hide first, then open what this bee is lent, which may lie inside a hidden folder.
    for path in contrat.hidden.iter().filter(|path| path.parent().is_some()) {
        profile += &format!("(deny file-read* file-write* (subpath {}))\n", parameter(path));
    }
    let mut lent = vec![
        (&contrat.home, true),
        (&contrat.workspace, true),
        (&contrat.folder, false),
        (&contrat.opencomb, false),
    ];
    lent.extend(contrat.mounts.iter().map(|mount| (&mount.path, mount.writable)));
    if let Program::Lent(path) = &contrat.program {
        lent.push((path, false));
    }
    for (path, writable) in lent {
        let path = parameter(path);
        profile += &format!(
            "(allow file-read* (subpath {path}))\n(allow file-read-metadata (path-ancestors {path}))\n"
        );
        if writable {
            // The folder itself cannot be swapped for a link that the next launch would resolve.
            profile +=
                &format!("(allow file-write* (subpath {path}))\n(deny file-write-unlink (literal {path}))\n");
        }
    }
    for login in contrat.withheld() {
        profile += &format!("(deny file-read-data (literal {}))\n", parameter(&login));
    }
    if contrat.makes_terminals {
        profile += TERMINALS;
    }
    if let Some(domain) = contrat.mac_preferences {
        profile += &format!(
            "(allow mach-lookup (global-name \"com.apple.cfprefsd.daemon\" \"com.apple.cfprefsd.agent\"))\n\
             (allow user-preference-read (preference-domain \"{domain}\" \"kCFPreferencesAnyApplication\"))\n"
        );
    }
    let Some(door) = door else { return (profile, parameters) };
    profile += &format!("(allow network-outbound (remote ip \"localhost:{}\"))\n", door.address.port());
    let socket = parameter(&contrat.folder.join(DOOR_SOCKET));
    profile += &format!("(allow network-outbound (remote unix-socket (literal {socket})))\n");
    if soft {
        profile += SOFT_NETWORK;
    }
    (profile, parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rules that hold `word`, with their paths filled in.
    fn rules(soft: bool, word: &str) -> Vec<String> {
        let (mut profile, parameters) =
            profile(&ContratDeLancement::example(), Some(&DoorAccess::example()), soft);
        for (name, path) in parameters {
            profile = profile.replace(&format!("(param \"{name}\")"), path.to_str().unwrap());
        }
        profile
            .lines()
            .filter(|line| line.starts_with('(') && line.contains(word))
            .map(str::to_owned)
            .collect()
    }

    #[test]
    fn only_the_door_is_reachable_unless_the_wall_is_soft() {
        let door = [
            "(allow network-outbound (remote ip \"localhost:4000\"))",
            "(allow network-outbound (remote unix-socket (literal /tmp/run/7/door.sock)))",
        ];
        assert_eq!(rules(false, "network"), door);
        assert!(rules(true, "network").iter().any(|rule| rule.contains("*:*")));
        assert_eq!(rules(true, "unix-socket"), door[1..]);
    }

    #[test]
    fn a_bees_own_variable_overrides_a_tools_proxy_setting() {
        let (mut contrat, door) = (ContratDeLancement::example(), DoorAccess::example());
        contrat.settings.push(("GIT_SSH_COMMAND".to_owned(), "own-ssh".to_owned()));
        let mut spec = program_spec(&contrat, Some(&door));
        add_tool_proxies(&mut spec, &contrat, &door);
        let environment: std::collections::HashMap<_, _> = spec.environment.into_iter().collect();
        assert_eq!([&environment["GIT_SSH_COMMAND"], &environment["NODE_USE_ENV_PROXY"]], ["own-ssh", "1"]);
    }

    #[test]
    fn java_has_both_its_proxy_and_the_trust_store_of_a_bee_with_secrets() {
        let (mut contrat, mut door) = (ContratDeLancement::example(), DoorAccess::example());
        let placeholders =
            crate::propolis::door_access::Placeholders { variables: Vec::new(), authority: Vec::new() };
        door.placeholders = Some(placeholders.into());
        contrat.settings.push((tool_proxies::JAVA_OPTIONS.to_owned(), "-Dstore".to_owned()));
        let mut spec = program_spec(&contrat, Some(&door));
        add_tool_proxies(&mut spec, &contrat, &door);
        let environment: std::collections::HashMap<_, _> = spec.environment.into_iter().collect();
        let options = &environment[tool_proxies::JAVA_OPTIONS];
        assert!(options.contains("-Dhttps.proxyPort=4000") && options.ends_with(" -Dstore"), "{options}");
    }

    #[test]
    fn only_a_shell_has_a_terminal_and_only_its_own() {
        assert_eq!(rules(false, "tty"), [""; 0]);
        let contrat = ContratDeLancement { makes_terminals: true, ..ContratDeLancement::example() };
        let (profile, _) = profile(&contrat, None, false);
        let opening = Vec::from_iter(
            profile.lines().filter(|rule| rule.contains("ttys") && rule.contains("file-read")),
        );
        assert!(matches!(opening[..], [only] if only.contains("(extension ")), "{profile}");
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
    }

    #[test]
    fn only_a_brain_that_needs_preferences_reaches_them_and_only_its_own() {
        assert_eq!(rules(false, "pref"), [""; 0]);
        let contrat =
            ContratDeLancement { mac_preferences: Some("com.openai.codex"), ..ContratDeLancement::example() };
        let (profile, _) = profile(&contrat, None, false);
        assert!(
            profile.contains("cfprefsd.agent") && profile.contains("(preference-domain \"com.openai.codex\"")
        );
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
    }

    #[test]
    fn the_way_to_each_system_folder_can_be_looked_at() {
        assert_eq!(rules(false, "path-ancestors \"").len(), SYSTEM.len());
    }

    #[test]
    fn with_no_door_even_a_soft_wall_has_no_network() {
        let (profile, _) = profile(&ContratDeLancement::example(), None, true);
        assert!(!profile.contains("(allow network"));
    }

    #[test]
    fn only_its_own_folders_and_writable_mounts_can_be_written_and_hiding_comes_first() {
        assert_eq!(
            rules(false, "file-write*"),
            [
                "(deny file-read* file-write* (subpath /srv/ruche))",
                "(deny file-read* file-write* (subpath /usr/share))",
                "(allow file-write* (subpath /srv/ruche/.home/scribe))",
                "(allow file-write* (subpath /srv/ruche/workspaces/\"scribe\")))",
                "(allow file-write* (subpath /srv/out))",
            ]
        );
        assert_eq!(rules(false, "file-write-unlink").len(), 3);
        assert!(rules(false, "/srv/node").contains(&"(allow file-read* (subpath /srv/node))".to_owned()));
    }

    #[test]
    fn git_has_an_identity_and_the_bees_variables_replace_the_defaults() {
        let mut contrat = ContratDeLancement::example();
        contrat.settings.push(("TMPPREFIX".to_owned(), "own".to_owned()));
        let environment: std::collections::HashMap<_, _> =
            program_spec(&contrat, None).environment.into_iter().collect();
        assert_eq!(environment["GIT_CONFIG_SYSTEM"], "/tmp/run/7/etc/gitconfig");
        assert_eq!(environment["TMPPREFIX"], "own");
    }

    #[test]
    fn a_toolchains_login_is_closed_after_its_folder_is_opened() {
        let scratch = tempfile::tempdir().unwrap();
        let tool = scratch.path().canonicalize().unwrap();
        std::fs::write(tool.join(".npmrc"), "").unwrap();
        let mut contrat = ContratDeLancement::example();
        contrat.mounts[0].path.clone_from(&tool);
        contrat.tools = vec![tool.clone()];
        let (profile, mut parameters) = profile(&contrat, None, false);
        let (name, path) = parameters.pop().unwrap();
        assert_eq!(path, tool.join(".npmrc"));
        assert!(profile.ends_with(&format!("(deny file-read-data (literal (param \"{name}\")))\n")));
    }

    #[test]
    fn no_path_or_token_is_in_the_text() {
        for soft in [false, true] {
            let (profile, _) = profile(&ContratDeLancement::example(), Some(&DoorAccess::example()), soft);
            assert!(
                profile.contains("(deny default)")
                    && !profile.contains("/srv")
                    && !profile.contains("made-up")
            );
            assert_eq!(profile.matches('(').count(), profile.matches(')').count());
        }
    }
}
