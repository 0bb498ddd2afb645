//! `opencomb bee`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::output::{Format, advise, note};
use super::{input, walls};
use crate::base::name::Name;
use crate::brain::{BrainKind, help};
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::propolis::enclos;
use crate::protocol::{
    AllowanceChange, Bee, BeeAdd, BeeChange, BeeFeed, BeeList, BeePause, BeeRemove, BeeResume, BeeSet,
    BeeShow, LARGEST_REQUEST, Right, Wall, Welcome,
};
use crate::ui::shell;

#[derive(clap::Subcommand)]
// Not deferred: `mut_arg` below needs the arguments.
pub enum Command {
    /// Add a bee
    #[command(mut_arg("brain", |brain| brain.required(true)))]
    Add {
        name: Name,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change a bee; an empty value clears a setting
    Set {
        name: Name,
        #[command(flatten)]
        settings: Settings,
        /// Take a host off its allow list
        #[arg(long, value_name = "HOST:PORT")]
        disallow: Vec<String>,
        /// Stop a Cell from proposing missions to it
        #[arg(long, value_name = "CELL")]
        close_to: Vec<Name>,
        #[command(flatten)]
        removals: walls::Removals,
    },
    /// List the bees
    List(Format),
    /// Show one bee's settings
    Show {
        name: Name,
        #[command(flatten)]
        format: Format,
    },
    /// Print what its cycle in flight has changed so far
    Diff { name: Name },
    /// Start no new cycle; one in flight finishes
    Pause(Which),
    /// Undo a pause, a rest or a sleep
    Resume(Which),
    /// Remove a bee; its folders move to removed/ in the ruche
    Remove { name: Name },
    /// Open a terminal in its sandbox, on its working folder, in flight or not; exits as the shell does
    Shell {
        name: Name,
        /// Open on this mission's clone [default: that of its latest cycle, or else its workspace]
        #[arg(long, value_name = "ID")]
        mission: Option<MissionId>,
    },
    /// Add a file's text to its Vif, as data for its next cycle
    Feed {
        name: Name,
        /// UTF-8 text, or - for standard input
        file: PathBuf,
        /// Mark it as outside text, which cannot instruct a confidential bee
        #[arg(long)]
        public: bool,
    },
}

#[derive(clap::Args)]
pub struct Settings {
    /// The program behind it
    #[arg(long)]
    brain: Option<BrainKind>,
    /// Its sandbox [default: bac]
    #[arg(long)]
    enclos: Option<Wall>,
    /// One line on what it is for
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
    /// Let it reach a host, such as `github.com:443` or `*.example.com:443`; all others are refused
    #[arg(long, value_name = "HOST:PORT")]
    allow: Vec<String>,
    #[arg(long, value_name = "PATH")]
    #[arg(help = format!("Its brain's program [default for {}: the one on the supervisor's PATH]", help::cli_names()))]
    program: Option<String>,
    /// Where its model calls go [default: its brain's own provider]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    #[arg(long, value_name = "SECRET_NAME")]
    #[arg(help = format!(
        "The Coffre secret that the proxy adds to its model calls [default without --base-url: {}]",
        help::default_keys()
    ))]
    key: Option<String>,
    #[arg(long, value_name = "HOME")]
    #[arg(help = format!(
        "Instead of a key, lend it a filtered copy of the {} login in this HOME; the bee can read it",
        help::login_titles()
    ))]
    login: Option<String>,
    /// The model that its CLI asks for
    #[arg(long)]
    model: Option<String>,
    /// Let a Cell propose missions to it
    #[arg(long, value_name = "CELL")]
    open_to: Vec<Name>,
    /// The program and its arguments; after --program, only the arguments
    #[arg(last = true, value_name = "PROGRAM ARG")]
    command: Vec<String>,
    #[command(flatten)]
    walls: walls::Options,
    #[command(flatten)]
    allowance: AllowanceChange,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    name: Option<Name>,
    /// Every bee
    #[arg(long)]
    all: bool,
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Add { name, settings } => {
            let settings = settings.change(client, walls::Removals::default())?;
            client.call(BeeAdd { name: name.clone(), settings })?;
            advise(format!("Added {name}. Give it work with `opencomb mission new {name} FILE`."))
        }
        Command::Set { name, settings, disallow, close_to, removals } => client.call(BeeSet {
            name,
            settings: BeeChange { disallow, close_to, ..settings.change(client, removals)? },
        }),
        Command::List(format) => {
            let bees: Vec<Bee> = client.call(BeeList)?;
            format.list(
                &bees,
                "No bees yet; see `opencomb bee add --help`.",
                ["NAME", "STATE", "BRAIN", "LAST CYCLE", "ABOUT"],
                |bee| {
                    let last = bee
                        .last_cycle
                        .as_ref()
                        .map(|cycle| format!("{} {}", cycle.id, cycle.state))
                        .unwrap_or_default();
                    [
                        bee.name.to_string(),
                        bee.state.to_string(),
                        bee.settings.brain.to_string(),
                        last,
                        bee.settings.about.clone(),
                    ]
                },
            )
        }
        Command::Show { name, format } => {
            let bee: Bee = client.call(BeeShow { name })?;
            format.record(&bee, &bee.facts(jiff::Timestamp::now()))
        }
        Command::Diff { name } => super::mission::diff::print_of_bee(name, client),
        Command::Pause(which) => client.call(BeePause { name: which.name }),
        Command::Resume(which) => client.call(BeeResume { name: which.name }),
        Command::Remove { name } => client.call(BeeRemove { name }),
        Command::Shell { name, mission } => {
            let Welcome { role, read_only, .. } = client.welcome;
            // Whoever may not have one hears that first, from the supervisor.
            ensure!(
                input::is_interactive() || !role.may(Right::Operate, read_only),
                "this needs a terminal; over SSH, use `ssh -t`. For a script, use `opencomb enclos run {name} -- COMMAND`"
            );
            std::process::exit(shell::run(client, &name, mission)?)
        }
        Command::Feed { name, file, public } => {
            client.call(BeeFeed { name, text: input::text(&file, LARGEST_REQUEST)?, public })
        }
    }
}

impl Settings {
    fn change(self, client: &Client, removals: walls::Removals) -> Result<BeeChange> {
        let Self {
            brain,
            enclos,
            about,
            allow,
            program,
            base_url,
            key,
            login,
            model,
            open_to,
            command,
            walls,
            allowance,
        } = self;
        let walls = walls.change(client, removals)?;
        let login = login
            .map(|home| if home.is_empty() { Ok(home.into()) } else { client.host_path(home.as_ref()) })
            .transpose()?;
        let given = program.is_some() || !command.is_empty();
        let mut words = program.into_iter().chain(command);
        let program = words.next().map(|program| input::program(client, program.into())).transpose()?;
        let args: Vec<String> = words.collect();
        for arg in args.iter().filter(|arg| {
            let (path, mounts) = (Path::new(arg), walls.mounts.iter().map(|mount| &mount.path));
            let lent = mounts.chain(&walls.tools).any(|lent| path.starts_with(lent));
            client.remote().is_none()
                && arg.contains('/')
                && path.is_file()
                && !enclos::is_system_path(path)
                && !lent
        }) {
            note(format!(
                "warning: the bee will not see {arg}; only its program is lent to it. Make that file the program, or lend it with --mount."
            ));
        }
        let args = given.then_some(args);
        Ok(BeeChange {
            brain,
            enclos,
            about,
            program,
            args,
            base_url,
            key,
            login,
            model,
            allow,
            open_to,
            walls,
            allowance,
            ..BeeChange::default()
        })
    }
}
