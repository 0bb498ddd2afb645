//! Carries out the pane's effects, and keeps it connected to the Gateway.
//! It never decides anything: each outcome goes back as an event.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::event::{Answer, Effect, Event};
use super::supervisor::Supervisor;
use crate::base::language::{t, tr, translate};
use crate::cell::entry::FileAccess;
use crate::cell::gateway::{Client, Gateway, Refused, Stranger};
use crate::cell::{keeper, login};
use crate::client::mission_transfer::{self, Proposal};
use crate::protocol::{BeeOffered, GatewayState, MissionList, MissionShow, NewMission};

const RECONNECT_EVERY: Duration = Duration::from_secs(1);

type Post = Sender<Event>;

pub(super) struct Services {
    gateway: Gateway,
    post: Post,
    client: watch::Receiver<Option<Client>>,
    supervisor: Supervisor,
    login: Option<AbortHandle>,
}

impl Services {
    pub(super) fn start(gateway: Gateway, post: Post) -> Self {
        let (publish, client) = watch::channel(None);
        tokio::spawn(stay_connected(gateway.clone(), publish, post.clone()));
        Self { gateway, post, client, supervisor: Supervisor::default(), login: None }
    }

    pub(super) fn perform(&mut self, effect: Effect) -> ControlFlow<()> {
        let client = self
            .client
            .borrow()
            .clone()
            .context(tr("your Gateway is not connected", "votre Gateway n'est pas connectée"));
        let (gateway, post) = (self.gateway.clone(), self.post.clone());
        match effect {
            Effect::Quit => return ControlFlow::Break(()),
            Effect::Send { message, title, model } => {
                let run = message.run.clone();
                let sending = async move {
                    let client = client?;
                    if let Some(title) = title {
                        // A title is not worth a message: if it is refused, the message makes the conversation.
                        let _ = client.create(&message.conversation, &title).await;
                    }
                    if let Some(model) = model {
                        client.pick_model(&gateway, &message.conversation, &model).await?;
                    }
                    client.send(&message.conversation, &message.run, &message.text).await
                };
                self.spawn(async move {
                    let outcome = sending.await;
                    let refused = outcome.as_ref().is_err_and(|error| error.is::<Refused>());
                    Event::Sent { run, outcome: answer(outcome), refused }
                });
            }
            Effect::Abort { conversation } => {
                self.ask(async move { client?.abort(&conversation).await }, Event::Aborted)
            }
            Effect::Decide(approval, decision) => {
                let id = approval.id.clone();
                self.ask(async move { client?.decide(&approval, decision).await }, |outcome| {
                    Event::Decided { id, outcome }
                });
            }
            Effect::Answer(asked, answers) => {
                let id = asked.id.clone();
                self.ask(async move { client?.answer(&asked, answers).await }, |outcome| Event::Answered {
                    id,
                    outcome,
                });
            }
            Effect::ListSkills => self.ask(async move { client?.skill_commands().await }, Event::Skills),
            Effect::ListModels => self.ask(async move { client?.models(&gateway).await }, Event::Models),
            Effect::PickModel { conversation, model } => {
                self.ask(
                    async move {
                        client?.pick_model(&gateway, &conversation, &model.id).await.map(|()| model.name)
                    },
                    Event::ModelPicked,
                )
            }
            Effect::ListAllowances => {
                self.ask(async move { client?.allowances(&gateway).await }, Event::Allowances)
            }
            Effect::FindFileAccess => self.ask(async { FileAccess::find() }, Event::FileAccess),
            Effect::LoadHistory { conversation, limit, ticket } => self
                .ask(async move { client?.history(&conversation, limit).await }, move |history| {
                    Event::History { ticket, history }
                }),
            Effect::ListConversations => {
                self.ask(async move { client?.conversations().await }, Event::Conversations)
            }
            Effect::CheckLogin => {
                self.ask(async move { login::is_needed(&gateway, &client?).await }, Event::NeedsLogin)
            }
            Effect::LogInWithCode => self.log_in(async move {
                login::with_device_code(&gateway, |code| drop(post.send(Event::LoginCode(code)))).await
            }),
            Effect::LogInWithKey(key) => self.log_in(async move { login::with_key(&gateway, &key).await }),
            Effect::CancelLogin => self.login.take().iter().for_each(AbortHandle::abort),
            Effect::ListMissions => self.ask_supervisor(Event::Missions, |supervisor| {
                Ok((supervisor.call(BeeOffered)?, supervisor.call(MissionList { before: None })?))
            }),
            Effect::ShowMission(id) => {
                self.ask_supervisor(Event::Mission, move |supervisor| {
                    supervisor.call(MissionShow { id }).map(Box::new)
                });
            }
            Effect::FindFile(typed) => self.ask(async move { find_file(&gateway, &typed) }, Event::FileFound),
            Effect::Propose { bee, text, files } => self.ask_supervisor(Event::Proposed, |supervisor| {
                let proposal = Proposal { mission: NewMission::new(bee, text), files, repo: None };
                mission_transfer::propose(supervisor, proposal).map(Box::new)
            }),
        }
        ControlFlow::Continue(())
    }

    fn log_in(&mut self, attempt: impl Future<Output = Result<()>> + Send + 'static) {
        self.login = Some(self.spawn(async { Event::LoggedIn(answer(attempt.await)) }));
    }

    fn ask<T>(
        &self,
        question: impl Future<Output = Result<T>> + Send + 'static,
        event: impl FnOnce(Answer<T>) -> Event + Send + 'static,
    ) {
        self.spawn(async { event(answer(question.await)) });
    }

    fn ask_supervisor<T: Send + 'static>(
        &self,
        event: fn(Answer<T>) -> Event,
        question: impl FnOnce(&crate::client::Client) -> Result<T> + Send + 'static,
    ) {
        let supervisor = self.supervisor.clone();
        let call = move || question(&supervisor.client()?);
        self.ask(async { tokio::task::spawn_blocking(call).await? }, event);
    }

    fn spawn(&self, work: impl Future<Output = Event> + Send + 'static) -> AbortHandle {
        let post = self.post.clone();
        tokio::spawn(async move { drop(post.send(work.await)) }).abort_handle()
    }
}

fn find_file(gateway: &Gateway, typed: &str) -> Result<PathBuf> {
    let path = typed
        .strip_prefix("~/")
        .map_or_else(|| gateway.workspace.join(typed), |rest| gateway.home.join(rest));
    path.metadata().with_context(|| t!("cannot find {}", "{} est introuvable", path.display()))?;
    Ok(path)
}

fn answer<T>(outcome: Result<T>) -> Answer<T> {
    outcome.map_err(|error| translate(&format!("{error:#}")))
}

async fn stay_connected(gateway: Gateway, publish: watch::Sender<Option<Client>>, post: Post) {
    loop {
        let reason = match listen(&gateway, &publish, &post).await {
            Ok(()) => t!("The connection was lost. Reconnecting…", "La connexion est perdue. Reconnexion…"),
            Err(error) => explain(&gateway, &error),
        };
        publish.send_replace(None);
        let _ = post.send(Event::Disconnected(reason));
        tokio::time::sleep(RECONNECT_EVERY).await;
    }
}

/// Passes events on until the connection ends.
async fn listen(gateway: &Gateway, publish: &watch::Sender<Option<Client>>, post: &Post) -> Result<()> {
    let (client, mut events) = Client::connect(gateway).await?;
    let catch_up = async {
        tokio::try_join!(
            client.follow_all(),
            client.conversations(),
            client.approvals(),
            client.questions(),
            login::is_needed(gateway, &client)
        )
    };
    // What happens while we catch up must be applied after it, or an old list would undo it.
    let mut early = Vec::new();
    tokio::pin!(catch_up);
    let ((), conversations, approvals, questions, needs_login) = loop {
        tokio::select! {
            caught_up = &mut catch_up => break caught_up?,
            Some(event) = events.recv() => early.push(event),
        }
    };
    publish.send_replace(Some(client.clone()));
    let _ = post.send(Event::Connected { conversations, approvals, questions, needs_login });
    early.into_iter().for_each(|event| drop(post.send(Event::Gateway(event))));
    while let Some(event) = events.recv().await {
        let _ = post.send(Event::Gateway(event));
    }
    Ok(())
}

fn explain(gateway: &Gateway, error: &anyhow::Error) -> String {
    if let Some(stranger) = error.downcast_ref::<Stranger>() {
        return t!("Your Gateway's {}.", "Votre Gateway : {}.", translate(&stranger.to_string()));
    }
    match keeper::last_status(gateway) {
        Some((GatewayState::Starting, _)) => {
            t!(
                "Your Gateway is starting, which takes about half a minute.",
                "Votre Gateway démarre, ce qui prend environ une demi-minute."
            )
        }
        Some((GatewayState::Up, _)) => {
            t!(
                "Your Gateway cannot be reached: {}.",
                "Votre Gateway est injoignable : {}.",
                translate(&format!("{error:#}"))
            )
        }
        Some((GatewayState::Stopping, _)) => t!("Your Gateway is stopping.", "Votre Gateway s'arrête."),
        Some((GatewayState::BackOff, detail)) => {
            t!(
                "Your Gateway is restarting: {}.",
                "Votre Gateway redémarre : {}.",
                translate(&detail.unwrap_or_default())
            )
        }
        Some((GatewayState::Down, detail)) => {
            t!(
                "Your Gateway is down. Tell the operatrice: {}.",
                "Votre Gateway est en panne. Dites-le à l'opératrice : {}.",
                translate(&detail.unwrap_or_default())
            )
        }
        Some((GatewayState::Stopped, _)) | None => {
            t!(
                "Your Gateway is stopped. Ask the operatrice to start it.",
                "Votre Gateway est arrêtée. Demandez à l'opératrice de la démarrer."
            )
        }
    }
}
