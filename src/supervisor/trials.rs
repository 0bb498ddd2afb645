//! Runs the usual tools and each brain inside a wall, to see that they work there.
//! They get empty folders, no network and nothing writable of the host, so a trial does no bee's work.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::confinement::{Confiner, DoorlessPlan};
use super::host_check::{HostCheck, lent};
use crate::base::process::runtime_here;
use crate::base::text;
use crate::brain;
use crate::propolis::enclos::{
    self, Cluster, ContratDeLancement, Enveloppe, Limits, Mount, Pipes, Program, Proofs, Reader,
};
use crate::protocol::{Bee, BeeSettings, Check, Trial, Wall};
use crate::ruche::Ruche;

const PATIENCE: Duration = Duration::from_secs(60);
/// A program of the bee's own may wait for its model, and has started well if it lasts this long.
const START: Duration = Duration::from_secs(1);
/// How the entry, `env` and the loaders of Linux and macOS say that a program cannot start.
const CANNOT_START: [&str; 4] = ["in the enclos: ", "env: ", "error while loading shared libraries", "dyld"];
/// Each prints `works` only once all of it has.
const TOOLS: [(&str, &str, &str); 3] = [
    ("sh", "it wrote a file from a here-document", "cat > file <<END\nworks\nEND\ncat file"),
    (
        "git",
        "it made a repository and a commit",
        "git init -q . && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m works && git log --format=%s",
    ),
    (
        "python3",
        "it ran, and made a temporary file",
        "python3 -c 'import tempfile; tempfile.TemporaryFile(); print(\"works\")'",
    ),
];

pub struct Trials {
    host: HostCheck,
    /// One for each wall in use, with no bee's own settings but its image.
    walls: Vec<(BeeSettings, DoorlessPlan)>,
    bees: Vec<(Bee, DoorlessPlan)>,
    needs_python: bool,
}

/// With this process's own PATH, for a ruche that has no supervisor, or for none.
pub fn try_programs_here(ruche: Option<&Ruche>) -> Result<Vec<Trial>> {
    let scratch = tempfile::Builder::new().prefix("opencomb-trial-").tempdir_in("/tmp")?;
    let (folder, proofs) = (scratch.path().canonicalize()?, Proofs::default());
    let bees = ruche.map(|ruche| ruche.bees().list()).transpose()?.unwrap_or_default();
    let host = HostCheck {
        private: ruche
            .into_iter()
            .flat_map(|ruche| [ruche.layout.root.clone(), ruche.coffre().file()])
            .collect(),
        opencomb: std::env::current_exe()?.canonicalize()?,
        others: bees.iter().flat_map(|bee| lent(&bee.settings.walls)).collect(),
        cluster: Cluster::default()
            .with(&ruche.map(|ruche| ruche.config.kubernetes.clone()).unwrap_or_default()),
    };
    let plan = |settings: &BeeSettings| DoorlessPlan::alone(settings, host.clone(), proofs.clone(), &folder);
    let trials = Trials::new(ruche, bees, host.clone(), plan)?;
    let run = async {
        let tried = trials.run().await;
        host.cluster.settle().await;
        tried
    };
    Ok(runtime_here()?.block_on(run))
}

impl Trials {
    pub fn of(ruche: &Ruche, confiner: &Confiner) -> Result<Self> {
        Self::new(Some(ruche), ruche.bees().list()?, confiner.host_check(ruche)?, |settings| {
            confiner.plan_without_door(ruche, settings)
        })
    }

    fn new(
        ruche: Option<&Ruche>,
        bees: Vec<Bee>,
        host: HostCheck,
        plan: impl Fn(&BeeSettings) -> Result<DoorlessPlan>,
    ) -> Result<Self> {
        let mut walls = vec![(Wall::Bac, None)];
        for wall in bees.iter().map(|bee| (bee.settings.enclos, bee.settings.walls.image.clone())) {
            walls.extend((!walls.contains(&wall)).then_some(wall));
        }
        let bare = |(wall, image)| {
            let mut settings = BeeSettings::new(brain::BrainKind::COMMAND.into());
            (settings.enclos, settings.walls.image) = (wall, image);
            plan(&settings).map(|plan| (settings, plan))
        };
        Ok(Self {
            walls: walls.into_iter().map(bare).collect::<Result<_>>()?,
            bees: bees
                .into_iter()
                .map(|bee| plan(&bee.settings).map(|plan| (bee, plan)))
                .collect::<Result<_>>()?,
            needs_python: ruche
                .map(|ruche| ruche.swarmlets().list())
                .transpose()?
                .is_some_and(|all| !all.is_empty()),
            host,
        })
    }

    pub async fn run(self) -> Vec<Trial> {
        let mut trials = Vec::new();
        for (settings, plan) in &self.walls {
            let image = settings.walls.image.as_deref().and_then(|image| image.split('@').next());
            for (tool, shows, script) in TOOLS {
                let outcome = self.try_tool(settings, plan, tool, script).await;
                // An image is lent what it lacks, and only Swarmlets need Python. One that is there must work.
                let is_absent = outcome.as_ref().is_ok_and(|is_there| !is_there);
                let is_vital = match settings.enclos {
                    Wall::Pod => tool != "python3",
                    _ => tool == "sh" || (image.is_none() && (tool == "git" || self.needs_python)),
                };
                let outcome = outcome.and_then(|is_there| {
                    ensure!(is_there, "{tool} is not on a bee's PATH; install it");
                    Ok(shows.to_owned())
                });
                let name = format!("{tool} in {}", image.unwrap_or(settings.enclos.into()));
                trials.push(trial(name, outcome, is_vital || !is_absent));
            }
        }
        let mut tried: Vec<(&BeeSettings, Trial)> = Vec::new();
        for (Bee { name, settings, .. }, plan) in &self.bees {
            let alike =
                tried.iter().find(|(other, _)| starts_alike(settings, other)).map(|(_, found)| found.clone());
            let mut found = match alike {
                Some(found) => found,
                None => match self.try_brain(settings, plan).await {
                    Ok(None) => trial(
                        String::new(),
                        Err(anyhow::anyhow!("its program is in its workspace, so it was not tried")),
                        false,
                    ),
                    outcome => trial(String::new(), outcome.map(Option::unwrap_or_default), true),
                },
            };
            found.check.name = format!("brain of {name}");
            tried.push((settings, found));
        }
        trials.into_iter().chain(tried.into_iter().map(|(_, found)| found)).collect()
    }

    /// False if it is not there.
    async fn try_tool(
        &self,
        settings: &BeeSettings,
        plan: &DoorlessPlan,
        tool: &str,
        script: &str,
    ) -> Result<bool> {
        let (enveloppe, mut contrat) = self.prepare(settings, plan).await?;
        contrat.program = Program::Inside("sh".into());
        contrat.args =
            vec!["-c".into(), format!("command -v {tool} > /dev/null || exec echo absent\n{script}")];
        let ran = run(&*enveloppe, &contrat, PATIENCE).await?;
        ensure!(
            ran.code == Some(0) && ["works", "absent"].contains(&ran.stdout.trim()),
            "{}; repair {tool} on this host",
            ran.failure()
        );
        Ok(ran.stdout.trim() == "works")
    }

    /// Nothing, for a program that only the bee's own workspace has.
    async fn try_brain(&self, settings: &BeeSettings, plan: &DoorlessPlan) -> Result<Option<String>> {
        let (brain, checked) = (brain::of(settings)?, settings.clone());
        let files = self.host.clone().run(move |host| host.brain_files(&checked)).await?;
        let (Program::Inside(program) | Program::Lent(program)) = &files.program;
        if program.is_relative() && program.components().count() > 1 {
            return Ok(None);
        }
        let (enveloppe, mut contrat) = self.prepare(settings, plan).await?;
        files.lend(&mut contrat);
        let Some(arguments) = brain.trial() else {
            contrat.args.clone_from(&settings.args);
            let ran = run(&*enveloppe, &contrat, START).await?;
            if matches!(ran.code, Some(126 | 127 | 134))
                && CANNOT_START.iter().any(|sign| ran.stderr.contains(sign))
            {
                bail!("{}; lend what it needs with --tool or --mount", ran.failure());
            }
            return Ok(Some(format!("{} starts", program.display())));
        };
        contrat.args = arguments.iter().map(|word| (*word).to_owned()).collect();
        let ran = run(&*enveloppe, &contrat, PATIENCE).await?;
        ensure!(
            ran.code == Some(0),
            "{}; install {brain} again, or lend what it needs with --tool",
            ran.failure()
        );
        Ok(Some(format!("{} ran `{}`", program.display(), arguments.join(" "))))
    }

    async fn prepare(
        &self,
        settings: &BeeSettings,
        plan: &DoorlessPlan,
    ) -> Result<(std::sync::Arc<dyn Enveloppe>, ContratDeLancement)> {
        let (walls, checked) = (&settings.walls, settings.clone());
        let limits = Limits { memory_mib: walls.memory_mib, processes: walls.processes };
        let (enveloppe, contrat) = plan.prove(Vec::new(), &plan.throwaway_workspace()?, limits).await?;
        let look =
            move |host: &HostCheck| host.check_mounts(&checked).and_then(|()| host.mounted(&checked.walls));
        let mounts =
            self.host.clone().run(look).await?.into_iter().map(|mount| Mount { writable: false, ..mount });
        let settings = walls.variables.clone().into_iter().collect();
        Ok((
            enveloppe,
            ContratDeLancement { mounts: mounts.collect(), tools: walls.tools.clone(), settings, ..contrat },
        ))
    }
}

fn starts_alike(one: &BeeSettings, other: &BeeSettings) -> bool {
    (&one.brain, &one.program, &one.args, one.enclos, &one.walls)
        == (&other.brain, &other.program, &other.args, other.enclos, &other.walls)
}

struct Ran {
    /// Absent if it had to be stopped.
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn failure(&self) -> String {
        let said =
            self.stderr.lines().chain(self.stdout.lines()).map(str::trim).filter(|line| !line.is_empty());
        let said = text::shorten(&text::one_line(&Vec::from_iter(said.take(3)).join(" ")), 300);
        match self.code {
            Some(code) => format!("it ended with code {code}: {said}"),
            None => format!("it did not end in time: {said}"),
        }
    }
}

async fn run(enveloppe: &dyn Enveloppe, contrat: &ContratDeLancement, limit: Duration) -> Result<Ran> {
    let contrat = &ContratDeLancement { returns: Vec::new(), ..contrat.clone() };
    let (running, Pipes { stdin, stdout, stderr, .. }) =
        enclos::launch(enveloppe, contrat, None, &CancellationToken::new())
            .await
            .context("it cannot start")?;
    drop(stdin);
    let read = async |stream: Reader| {
        let mut bytes = Vec::new();
        let _ = timeout(limit, stream.take(1 << 16).read_to_end(&mut bytes)).await;
        text::from_bytes(bytes)
    };
    let (ended, stdout, stderr) = tokio::join!(timeout(limit, running), read(stdout), read(stderr));
    Ok(Ran { code: ended.ok().map(|ended| ended.code()).transpose()?, stdout, stderr })
}

fn trial(name: String, outcome: Result<String>, needed: bool) -> Trial {
    Trial { check: Check::of(name, outcome), needed }
}
