//! `cell add`: a list of steps, each safe to run again, that can be shown or carried out.
//! The record comes first, so nothing is ever made that a second run would not know as its own.

use std::fs::File;

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{Group, User};

use super::options::{AddOptions, default_path};
use super::steps::{
    apply_access, home_commands, require_own_keys, reserved_ids, run_all, write_gateway_files,
};
use crate::base::name::Name;
use crate::cell::lifecycle;
use crate::cell::system::account::{self, Existing};
use crate::cell::system::service::Service;
use crate::cell::system::{self, Cmd, Login, OS, Os, ports, ssh_keys, sshd};
use crate::host::history::{self, Action};
use crate::host::{self, CommandPolicy, ConsoleAccount, Host, Record};
use crate::protocol::CellTerms;

/// Puts a restored Cell's files into its new home.
type FillHome<'a> = &'a dyn Fn(&Record) -> Result<()>;

/// Below this are the accounts of the system itself.
const FIRST_PERSON: u32 = if cfg!(target_os = "macos") { 501 } else { 1000 };

struct Step<'a> {
    what: String,
    action: Box<dyn Fn() -> Result<()> + 'a>,
}

impl<'a> Step<'a> {
    fn new(what: impl Into<String>, action: impl Fn() -> Result<()> + 'a) -> Self {
        Self { what: what.into(), action: Box::new(action) }
    }

    fn run(command: Cmd) -> Self {
        Self::new(format!("run {command}"), move || command.run().map(drop))
    }
}

pub struct Addition {
    host: Host,
    record: Record,
    keys: Vec<String>,
    /// For a new account on a Mac.
    password: Option<String>,
    _lock: Option<File>,
}

impl Addition {
    /// Checks everything, and changes nothing.
    pub fn plan(name: &Name, options: &AddOptions, dry_run: bool) -> Result<Self> {
        let host = Host::require()?;
        let lock = (!dry_run).then(|| system::lock_host(&format!("cell add {name} ..."))).transpose()?;
        let old = Record::find(name)?;
        ensure!(
            old.as_ref().is_none_or(|old| old.complete) || !host::path(host::RESTORING).exists(),
            "a restore was cut short, so {name} may lack files; run that restore again, or add --undo to remove {name}"
        );
        let base = old.clone().map_or_else(|| new_record(&host, name, options.adopt), Ok)?;
        let record = Record { gui: base.gui || options.gui, ..options.change.applied_to(&base)? };
        let keys = options
            .change
            .keys()?
            .unwrap_or_else(|| if old.is_some() { ssh_keys::installed(name) } else { Vec::new() });
        if let Some(old) = old.filter(|old| old.complete) {
            lifecycle::require_open(&old)?;
            ensure!(old.gui == record.gui, "{name} exists with no GUI session, and that cannot change");
            ensure!(
                old == record && keys == ssh_keys::installed(name),
                "{name} exists with other settings; use `sudo opencomb cell set {name}`, or another name"
            );
        }
        require_own_keys(name, &keys)?;
        which::which_in("git", Some(&record.path), "/")
            .ok()
            .context("git is not on the Cell's PATH; install it")?;
        Ok(Self { host, password: new_password(&record)?, record, keys, _lock: lock })
    }

    /// For a Cell of a backup, which keeps its uid where that is free, and never takes one of `others`.
    /// The caller holds the host's lock.
    pub fn plan_again(host: &Host, old: &Record, keys: Vec<String>, others: &[u32]) -> Result<Self> {
        let name = &old.name;
        ensure!(
            User::from_name(name)?.is_none(),
            "this host has an account {name} already; rename or remove it"
        );
        let Login { uid, gid, home, .. } = account::plan_new(
            name,
            Some(old.uid),
            &[&reserved_ids(Some((name, old.uid)))?, others].concat(),
        )?;
        let record = Record {
            uid,
            gid,
            workspace: home.join(old.workspace.strip_prefix(&old.home)?),
            home,
            port: ports::free_block(&Record::all_or_error()?)?,
            adopted: false,
            complete: false,
            ..old.clone()
        };
        if record.enabled {
            require_own_keys(name, &keys)?;
        }
        Ok(Self { host: host.clone(), password: new_password(&record)?, record, keys, _lock: None })
    }

    /// `fill` gets the empty home. Gives what the employee must be told, if anything.
    pub fn carry_out_again(&self, fill: FillHome) -> Result<Option<String>> {
        for step in self.steps(Some(fill))? {
            (step.action)().with_context(|| format!("cannot {}", step.what))?;
        }
        (self.password.is_some() && self.record.gui).then(|| self.welcome()).transpose()
    }

    pub fn describe(&self) -> Result<Vec<String>> {
        Ok(self.steps(None)?.into_iter().map(|step| step.what).collect())
    }

    /// Gives the welcome note.
    pub fn carry_out(&self, start: bool) -> Result<String> {
        let (name, record) = (&self.record.name, &self.record);
        for step in self.steps(None)? {
            (step.action)().with_context(|| match Record::find(name) {
                Ok(Some(saved)) if !saved.complete => format!(
                    "{name} is half made; finish it with `sudo opencomb cell add {name}`, or add --undo to remove it"
                ),
                _ => format!("cannot {}", step.what),
            })?;
        }
        lifecycle::announce(&self.host);
        if start {
            lifecycle::require_startable(&self.host, &Record::named(name)?)?;
            Service::from(record).start(self.host.services)?;
        }
        self.welcome()
    }

    fn steps<'a>(&'a self, fill: Option<FillHome<'a>>) -> Result<Vec<Step<'a>>> {
        let Self { host, record, keys, .. } = self;
        let (login, keeper) = (Login::from(record), Service::from(record));
        let (first, last) = record.ports().into_inner();
        let mut steps = vec![
            Step::new(format!("write {}", record.file().display()), || record.save()),
            Step::new(format!("write {}", ssh_keys::file(&record.name).display()), || {
                ssh_keys::install(&record.name, keys)
            }),
            Step::new(format!("close ports {first}-{last} to other users"), apply_access),
        ];
        let creation = account::create(OS, &login, &record.full_name, !record.gui, Existing::of(&login)?);
        steps.extend(creation.into_iter().map(Step::run));
        steps.push(Step::new(format!("make {} with mode 0700", record.home.display()), || {
            account::make_home(&record.into())
        }));
        match fill {
            Some(fill) => {
                steps.push(Step::new(format!("fill {}", record.home.display()), move || fill(record)))
            }
            None => steps.extend(home_commands(record).into_iter().map(Step::run)),
        }
        steps.push(Step::new(format!("write {} and its token", record.config_file().display()), || {
            write_gateway_files(record).map(drop)
        }));
        if let Some(password) = &self.password {
            let commands = account::mac_password(&login, password, record.gui);
            steps.push(Step::new("set a login password", move || run_all(commands.clone())));
        }
        if !record.enabled {
            steps.push(Step::run(account::set_locked(OS, &record.name, true)));
        } else if let Some(file) = keeper.file(host.services) {
            steps.push(Step::new(format!("install {}", file.display()), move || {
                keeper.install(host.services)
            }));
        }
        steps.push(Step::new(
            format!("let SSH in, to the chat only, in {}", host::SSHD_DROP_IN),
            move || {
                sshd::confirm(&record.name)?;
                if !record.complete && fill.is_none() {
                    let Record { name, full_name, email, uid, .. } = record;
                    history::add(Action::Add, name, &format!("{full_name} <{email}>, uid {uid}"))?;
                }
                Record { complete: true, ..record.clone() }.save()?;
                apply_access()
            },
        ));
        Ok(steps)
    }

    fn welcome(&self) -> Result<String> {
        let Record { name, full_name, workspace, provider, gui, .. } = &self.record;
        let sign_in = if provider.is_some() { "give it your own API key" } else { "sign in to ChatGPT" };
        let mut note = format!(
            "Welcome, {full_name}. Your AI is at:\n\n    {}\n\n\
             The first time, the chat asks you to {sign_in}.\n\
             It works in {}, and can run commands as you.\n",
            sshd::login_line(name)?,
            workspace.display()
        );
        if let Some(password) = self.password.as_ref().filter(|_| *gui) {
            note += &format!(
                "After each restart of the Mac, log in at its screen as {name}.\n\
                 Your password, shown only now, is {password}\n"
            );
        }
        Ok(note)
    }

    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }
}

fn new_password(record: &Record) -> Result<Option<String>> {
    let is_needed = OS == Os::MacOs && !record.complete && !record.adopted;
    Ok(is_needed.then(system::random_secret).transpose()?.map(|secret| secret[..24].to_owned()))
}

fn new_record(host: &Host, name: &Name, adopt: bool) -> Result<Record> {
    ensure!(ConsoleAccount::find(name)?.is_none(), "{name} is a console account; choose another name");
    let Login { uid, gid, home, .. } = match User::from_name(name)? {
        Some(user) if adopt => adoptable(host, user)?,
        Some(_) => bail!("the account {name} exists; choose another name, or pass --adopt to make it a Cell"),
        None if adopt => bail!("there is no account {name} to adopt"),
        None => account::plan_new(name, None, &reserved_ids(None)?)?,
    };
    Ok(Record {
        name: name.clone(),
        uid,
        gid,
        workspace: home.join("workspace"),
        home,
        port: ports::free_block(&Record::all_or_error()?)?,
        full_name: String::new(),
        email: String::new(),
        gui: false,
        enabled: true,
        sftp: false,
        commands: CommandPolicy::default(),
        path: default_path(),
        adopted: adopt,
        complete: false,
        provider: None,
        terms: CellTerms::default(),
    })
}

fn adoptable(host: &Host, user: User) -> Result<Login> {
    let login = Login::from(user);
    let (name, reserved) = (&login.name, reserved_ids(Some((&login.name.parse()?, login.uid)))?);
    ensure!(login.uid != host.owner_uid, "{name} owns the ruche, so it cannot be a Cell");
    ensure!(
        (FIRST_PERSON..65_534).contains(&login.uid),
        "{name} is a system account, so it cannot be a Cell"
    );
    ensure!(
        !reserved.contains(&login.uid),
        "the uid of {name} is already another Cell's or console account's"
    );
    if let Some(group) = account::powerful_group(name)? {
        bail!("{name} is in the group {group}, which can reach other users; take it out first");
    }
    let gid = match Group::from_name(name)? {
        Some(group) if group.mem.iter().all(|member| member == name) => group.gid.as_raw(),
        Some(_) => bail!("the group {name} has other members, who could read its token; take them out first"),
        None => account::free_id(&reserved)?,
    };
    Ok(Login { gid, ..login })
}
