//! Makes, locks and deletes OS accounts, with useradd or dscl.
//! It never touches what is inside a home as root, and never puts a password in an argument.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{Group, User};

use super::{Cmd, Login, OS, Os};

/// Above the ids that either system hands out by itself, so that none was a deleted user's.
const FIRST_ID: u32 = 3000;
const HOMES: &str = if cfg!(target_os = "macos") { "/Users" } else { "/home" };
/// sshd runs a forced command through the login shell, and this one reads no file of the user's first.
pub const SHELL: &str = "/bin/sh";
/// Members of these groups can become root.
const POWERFUL_GROUPS: [&str; 7] = ["root", "sudo", "wheel", "admin", "docker", "lxd", "disk"];
/// Where this group exists, a Mac lets only its members in by SSH.
const MAC_SSH_GROUP: &str = "com.apple.access_ssh";

/// An id that no user, no group and none of `reserved` has, and that owns no home which a deleted account left.
pub fn free_id(reserved: &[u32]) -> Result<u32> {
    first_free((FIRST_ID..60_000).collect(), reserved)
}

fn first_free(ids: Vec<u32>, reserved: &[u32]) -> Result<u32> {
    let homes = fs::read_dir(HOMES).into_iter().flatten().flatten().filter_map(|home| home.metadata().ok());
    let owners: Vec<_> = homes.flat_map(|home| [home.uid(), home.gid()]).collect();
    for id in ids.into_iter().filter(|id| !reserved.contains(id) && !owners.contains(id)) {
        if User::from_uid(id.into())?.is_none() && Group::from_gid(id.into())?.is_none() {
            return Ok(id);
        }
    }
    bail!("no user id is free")
}

/// A new account, once nothing on the host has its name. It gets the `wished` id if that is free.
pub fn plan_new(name: &str, wished: Option<u32>, reserved: &[u32]) -> Result<Login> {
    let home = PathBuf::from(HOMES).join(name);
    ensure!(Group::from_name(name)?.is_none(), "a group named {name} exists; choose another name");
    ensure!(
        fs::symlink_metadata(&home).is_err(),
        "{} exists and may hold someone's files; move it, or choose another name",
        home.display()
    );
    let id = first_free(Vec::from_iter(wished.filter(|id| *id >= FIRST_ID)), reserved)
        .or_else(|_| free_id(reserved))?;
    Ok(Login { name: name.to_owned(), uid: id, gid: id, home })
}

pub fn powerful_group(name: &str) -> Result<Option<String>> {
    let groups = Cmd::new("id").args(["-Gn", "--", name]).run()?;
    Ok(groups.split_whitespace().find(|group| POWERFUL_GROUPS.contains(group)).map(str::to_owned))
}

/// Which parts of an account are there already.
#[derive(Clone, Copy, Default)]
pub struct Existing {
    group: bool,
    user: bool,
    ssh_group: bool,
    /// The user has these already.
    gid: bool,
    home: bool,
}

impl Existing {
    /// Fails if the name has since been given to someone else.
    pub fn of(login: &Login) -> Result<Self> {
        let Login { name, uid, gid, .. } = login;
        let (user, group) = (User::from_name(name)?, Group::from_name(name)?);
        ensure!(
            user.as_ref().is_none_or(|user| user.uid.as_raw() == *uid),
            "the account {name} is not uid {uid}"
        );
        ensure!(
            group.as_ref().is_none_or(|group| group.gid.as_raw() == *gid),
            "the group {name} is not gid {gid}"
        );
        if let Some(other) = User::from_uid((*uid).into())?.filter(|other| other.name != *name) {
            bail!("uid {uid} belongs to {}, not to {name}", other.name);
        }
        Ok(Self {
            group: group.is_some(),
            user: user.is_some(),
            gid: user.as_ref().is_some_and(|user| user.gid.as_raw() == *gid),
            home: user.as_ref().is_some_and(|user| user.dir == login.home),
            ssh_group: Group::from_name(MAC_SSH_GROUP)?.is_some(),
        })
    }

    pub fn has_user(self) -> bool {
        self.user
    }
}

/// Commands that finish the account from wherever it stands.
pub fn create(os: Os, login: &Login, full_name: &str, hidden: bool, existing: Existing) -> Vec<Cmd> {
    let (name, uid, gid) = (login.name.as_str(), login.uid.to_string(), login.gid.to_string());
    let home = login.home.to_string_lossy();
    let mut commands = Vec::new();
    match os {
        Os::Linux => {
            if !existing.group {
                commands.push(Cmd::new("groupadd").args(["--gid", &gid, name]));
            }
            // sshd may refuse even a key for `!`, useradd's own way to say "no password".
            let new = ["--uid", &uid, "--home-dir", &home, "--no-create-home", "--password", "*"];
            let program = if existing.user { Cmd::new("usermod") } else { Cmd::new("useradd").args(new) };
            commands.push(program.args(["--gid", &gid, "--shell", SHELL, "--comment", full_name, name]));
        }
        Os::MacOs => {
            commands.extend(
                (!existing.group).then(|| dscl("-create", "Groups", name).args(["PrimaryGroupID", &gid])),
            );
            // Writing the first or the fourth again takes Full Disk Access, even with the same value.
            let fields = [
                (existing.user, ["UniqueID", &uid]),
                (existing.gid, ["PrimaryGroupID", &gid]),
                (false, ["RealName", full_name]),
                (existing.home, ["NFSHomeDirectory", &home]),
                (false, ["UserShell", SHELL]),
                (false, ["IsHidden", if hidden { "1" } else { "0" }]),
            ];
            let missing = fields.into_iter().filter(|(is_there, _)| !is_there);
            commands.extend(missing.map(|(_, field)| dscl("-create", "Users", name).args(field)));
            commands.extend(existing.ssh_group.then(|| membership("-a", name)));
        }
    }
    commands
}

pub fn set_locked(os: Os, name: &str, locked: bool) -> Cmd {
    match os {
        // An expiry also stops keys and cron, which a locked password does not.
        Os::Linux => Cmd::new("usermod").args(["--expiredate", if locked { "1" } else { "" }, name]),
        Os::MacOs => {
            Cmd::new("pwpolicy").args(["-u", name, if locked { "-disableuser" } else { "-enableuser" }])
        }
    }
}

pub fn delete_user(os: Os, name: &str, existing: Existing) -> Vec<Cmd> {
    match os {
        _ if !existing.user => Vec::new(),
        Os::Linux => vec![Cmd::new("userdel").arg(name)],
        Os::MacOs => {
            let leave = existing.ssh_group.then(|| membership("-d", name));
            leave.into_iter().chain([dscl("-delete", "Users", name)]).collect()
        }
    }
}

pub fn delete_group(os: Os, name: &str, existing: Existing) -> Option<Cmd> {
    existing.group.then(|| match os {
        Os::Linux => Cmd::new("groupdel").arg(name),
        Os::MacOs => dscl("-delete", "Groups", name),
    })
}

/// A Mac account needs a password even for SSH by key. A GUI account also gets the Keychain that it unlocks.
pub fn mac_password(login: &Login, password: &str, gui: bool) -> Vec<Cmd> {
    let set = Cmd::new("dscl").arg(".").input(format!("passwd /Users/{} {password}\n", login.name));
    // That exits 0 whatever happened. With no terminal, this reads the password from its input.
    let check = Cmd::new("dscl")
        .args([".", "-authonly", &login.name])
        .input(format!("{password}\n"))
        .for_user(login.clone());
    if !gui {
        return vec![set, check];
    }
    let security = |line: String| Cmd::new("security").arg("-i").input(line + "\n").for_user(login.clone());
    let keychain = login.home.join("Library/Keychains/login.keychain-db");
    vec![
        set,
        check,
        Cmd::new("mkdir").arg("-p").arg(login.home.join("Library/Keychains")).for_user(login.clone()),
        // One from a restored home, or from an unfinished try, has another password.
        Cmd::new(SHELL)
            .args(["-c", r#"[ ! -e "$0" ] || mv -f "$0" "$0.before""#])
            .arg(&keychain)
            .for_user(login.clone()),
        security(format!("create-keychain -p {password} {}", keychain.display())),
        security(format!("default-keychain -d user -s {}", keychain.display())),
    ]
}

/// Makes the home if it is missing, and closes it to everyone else.
pub fn make_home(login: &Login) -> Result<()> {
    let make = || -> Result<()> {
        if fs::symlink_metadata(&login.home).is_err() {
            DirBuilder::new().mode(0o700).create(&login.home)?;
        }
        let found = fs::symlink_metadata(&login.home)?;
        ensure!(found.is_dir(), "it is a link or a file; put a real folder there");
        let just_made = found.uid() == 0 && fs::read_dir(&login.home)?.next().is_none();
        ensure!(found.uid() == login.uid || just_made, "it belongs to uid {}", found.uid());
        fs::set_permissions(&login.home, Permissions::from_mode(0o700))?;
        Ok(lchown(&login.home, Some(login.uid), Some(login.gid))?)
    };
    make().with_context(|| format!("cannot make {} the home of {}", login.home.display(), login.name))
}

/// Ends every process of the user. The kernel does it in one step, so none can fork out of the way.
pub fn end_processes(login: &Login) -> Result<()> {
    ensure!(login.uid != 0, "root's processes are never ended");
    if OS == Os::MacOs {
        for domain in ["gui", "user"] {
            Cmd::new("launchctl").args(["bootout", &format!("{domain}/{}", login.uid)]).attempt()?;
        }
    }
    // It exits 1 when there was nothing to end.
    Cmd::new(SHELL).args(["-c", "kill -s KILL -- -1"]).for_user(login.clone()).attempt().map(drop)
}

fn dscl(verb: &str, kind: &str, name: &str) -> Cmd {
    Cmd::new("dscl").args([".", verb, &format!("/{kind}/{name}")])
}

fn membership(change: &str, name: &str) -> Cmd {
    Cmd::new("dseditgroup").args(["-o", "edit", change, name, "-t", "user", MAC_SSH_GROUP])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login() -> Login {
        Login { name: "ios-dev".into(), uid: 3000, gid: 3000, home: "/Users/ios-dev".into() }
    }

    fn lines(commands: &[Cmd]) -> Vec<String> {
        commands.iter().map(Cmd::to_string).collect()
    }

    #[test]
    fn a_mac_account_has_a_private_group_and_may_use_ssh() {
        let existing = Existing { ssh_group: true, ..Existing::default() };
        assert_eq!(
            lines(&create(Os::MacOs, &login(), "iOS Developer", false, existing)),
            [
                "dscl . -create /Groups/ios-dev PrimaryGroupID 3000",
                "dscl . -create /Users/ios-dev UniqueID 3000",
                "dscl . -create /Users/ios-dev PrimaryGroupID 3000",
                "dscl . -create /Users/ios-dev RealName \"iOS Developer\"",
                "dscl . -create /Users/ios-dev NFSHomeDirectory /Users/ios-dev",
                "dscl . -create /Users/ios-dev UserShell /bin/sh",
                "dscl . -create /Users/ios-dev IsHidden 0",
                "dseditgroup -o edit -a ios-dev -t user com.apple.access_ssh",
            ]
        );
    }

    #[test]
    fn a_mac_account_that_exists_keeps_the_fields_that_need_full_disk_access() {
        let all = Existing { group: true, user: true, ssh_group: false, gid: true, home: true };
        let again = lines(&create(Os::MacOs, &login(), "iOS Developer", false, all)).concat();
        assert!(
            again.contains("RealName") && !again.contains("ID") && !again.contains("NFSHomeDirectory"),
            "{again}"
        );
    }

    #[test]
    fn a_password_is_never_an_argument() {
        let commands = mac_password(&login(), "made-up-password", true);
        assert!(!lines(&commands).concat().contains("made-up-password"));
        assert!(
            format!("{commands:?}").contains("create-keychain -p made-up-password /Users/ios-dev/Library")
        );
    }

    #[test]
    fn a_mac_user_leaves_the_ssh_group_before_deletion() {
        let all = Existing { group: true, user: true, ssh_group: true, gid: true, home: true };
        let commands = lines(&delete_user(Os::MacOs, "ios-dev", all));
        assert!(commands[0].starts_with("dseditgroup -o edit -d ios-dev"));
        assert_eq!(commands[1], "dscl . -delete /Users/ios-dev");
    }
}
