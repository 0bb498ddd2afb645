//! The Gateway's methods, with typed answers.
//! Nothing outside this module spells a method's name or reads its JSON.

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::approval::FAMILIES;
use super::message::{self, items, string};
use super::{Allowance, Approval, Client, Decision, Entry, Gateway, Model, Questions, Refused, Usage};
use crate::host::CommandPolicy;

const MOST_CONVERSATIONS: usize = 200;
/// In characters: the most that OpenClaw gives of a message in a history, and of one that is asked for alone.
const LONGEST_LISTED: usize = 500_000;
const LONGEST_MESSAGE: usize = 2_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub key: String,
    pub title: Option<String>,
    pub updated: Option<Timestamp>,
    pub busy: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub entries: Vec<Entry>,
    /// There are older entries.
    pub more: bool,
    /// The turn in flight, and its reply so far.
    pub running: Option<(String, String)>,
    pub usage: Usage,
}

/// A skill that a message can start, as `/name`.
#[derive(Clone, Debug, PartialEq)]
pub struct SkillCommand {
    pub name: String,
    pub description: String,
}

impl Conversation {
    /// The key of the conversation that is called `name`. It exists from its first message.
    pub fn key_of(name: &str) -> String {
        format!("agent:main:{name}")
    }
}

impl Client {
    /// Gives a conversation its title, unless it already exists.
    pub async fn create(&self, conversation: &str, title: &str) -> Result<()> {
        self.call("sessions.create", json!({"key": conversation, "displayName": title})).await.map(drop)
    }

    /// Starts a turn. The Gateway starts at most one for each `run`, so sending it again is safe.
    pub async fn send(&self, conversation: &str, run: &str, text: &str) -> Result<()> {
        let params = json!({"sessionKey": conversation, "message": text, "idempotencyKey": run});
        self.call("chat.send", params).await.map(drop)
    }

    pub async fn abort(&self, conversation: &str) -> Result<()> {
        self.call("chat.abort", json!({"sessionKey": conversation})).await.map(drop)
    }

    /// Asks for the tool activity of turns that another connection started.
    pub async fn follow_all(&self) -> Result<()> {
        self.call("sessions.subscribe", json!({})).await.map(drop)
    }

    /// The last `limit` messages, each one whole.
    pub async fn history(&self, conversation: &str, limit: usize) -> Result<History> {
        let params = json!({"sessionKey": conversation, "limit": limit, "maxChars": LONGEST_LISTED});
        let mut page = self.call("chat.history", params).await?;
        for message in page.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
            self.make_whole(conversation, message).await?;
        }
        let in_flight = &page["inFlightRun"];
        Ok(History {
            entries: message::entries(&page["messages"]),
            more: page["hasMore"] == true,
            running: in_flight["runId"].as_str().map(|run| (run.to_owned(), string(&in_flight["text"]))),
            usage: Usage::parse(&page),
        })
    }

    /// A history has a placeholder for any message of over 128 KiB. It stays if the message cannot be had.
    async fn make_whole(&self, conversation: &str, message: &mut Value) -> Result<()> {
        let about = &message["__openclaw"];
        if about["truncated"] != true {
            return Ok(());
        }
        let params =
            json!({"sessionKey": conversation, "messageId": about["id"], "maxChars": LONGEST_MESSAGE});
        match self.call("chat.message.get", params).await {
            Ok(mut whole) if whole["message"].is_object() => *message = whole["message"].take(),
            Err(error) if !error.is::<Refused>() => return Err(error),
            _ => {}
        }
        Ok(())
    }

    /// Newest first.
    pub async fn conversations(&self) -> Result<Vec<Conversation>> {
        let params = json!({"limit": MOST_CONVERSATIONS, "includeDerivedTitles": true});
        let list = self.call("sessions.list", params).await?;
        let conversation = |session: &Value| Conversation {
            key: string(&session["key"]),
            title: ["label", "displayName", "derivedTitle"]
                .iter()
                .find_map(|name| session[name].as_str())
                .map(str::to_owned),
            updated: session["updatedAt"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
            busy: session["hasActiveRun"] == true,
        };
        Ok(items(&list["sessions"])
            .filter(|session| session["isBackground"] != true)
            .map(conversation)
            .collect())
    }

    pub async fn approvals(&self) -> Result<Vec<Approval>> {
        let mut pending = Vec::new();
        for family in FAMILIES {
            let list = self.call(&format!("{family}.approval.list"), json!({})).await?;
            pending.extend(items(&list).filter_map(Approval::parse));
        }
        Ok(pending)
    }

    pub async fn decide(&self, approval: &Approval, decision: Decision) -> Result<()> {
        let method = format!("{}.approval.resolve", approval.family());
        self.call(&method, json!({"id": approval.id, "decision": decision})).await.map(drop)
    }

    pub async fn questions(&self) -> Result<Vec<Questions>> {
        let list = self.call("question.list", json!({})).await?;
        Ok(items(&list["questions"]).filter_map(Questions::parse).collect())
    }

    /// `answers` has a list for each question, in order. With none, the AI goes on by its own judgement.
    pub async fn answer(&self, asked: &Questions, answers: Option<Vec<Vec<String>>>) -> Result<()> {
        let params = match answers {
            Some(answers) => {
                let ids = asked.list.iter().map(|question| question.id.clone());
                let answers: Map<_, _> = ids.zip(answers.into_iter().map(Value::from)).collect();
                json!({"id": asked.id, "answers": {"answers": answers}})
            }
            None => json!({"id": asked.id, "cancel": true}),
        };
        self.call("question.resolve", params).await.map(drop)
    }

    pub async fn skill_commands(&self) -> Result<Vec<SkillCommand>> {
        let list = self.call("commands.list", json!({"scope": "text", "includeArgs": false})).await?;
        let skill = |command: &Value| SkillCommand {
            name: string(&command["name"]),
            description: string(&command["description"]),
        };
        Ok(items(&list["commands"]).filter(|command| command["source"] == "skill").map(skill).collect())
    }

    /// Those of the Cell's own provider: it has a login for no other.
    pub async fn models(&self, gateway: &Gateway) -> Result<Vec<Model>> {
        let list = self.call("models.list", json!({})).await?;
        let is_usable =
            |model: &&Value| model["provider"] == gateway.provider_id() && model["available"] != false;
        Ok(items(&list["models"]).filter(is_usable).map(Model::parse).collect())
    }

    /// For this conversation only.
    pub async fn pick_model(&self, gateway: &Gateway, conversation: &str, model: &str) -> Result<()> {
        let model = format!("{}/{model}", gateway.provider_id());
        self.call("sessions.patch", json!({"key": conversation, "model": model})).await.map(drop)
    }

    /// The Gateway asks the provider for them.
    pub async fn allowances(&self, gateway: &Gateway) -> Result<Vec<Allowance>> {
        let status = self.call("usage.status", json!({})).await?;
        let ours = items(&status["providers"]).find(|listed| listed["provider"] == gateway.provider_id());
        let Some(ours) = ours else { return Ok(Vec::new()) };
        if let Some(error) = ours["error"].as_str() {
            bail!("{error}");
        }
        Ok(items(&ours["windows"]).filter_map(Allowance::parse).collect())
    }

    /// Whether the Gateway holds a credential that it would try. Only a turn shows that it is good.
    pub async fn has_login(&self, gateway: &Gateway) -> Result<bool> {
        let mut status = self.call("models.authStatus", json!({})).await?;
        // For a moment after any failed turn, it lists nothing unless it is made to look.
        if !status["unavailable"].is_null() {
            status = self.call("models.authStatus", json!({"refresh": true})).await?;
        }
        let mut profiles = items(&status["providers"]).flat_map(|provider| items(&provider["profiles"]));
        Ok(profiles.any(|profile| {
            // An expired access token is renewed at the next turn, unless a renewal has already failed.
            let renewable = profile["status"] == "expired" && profile["reasonCode"].is_null();
            let usable = ["ok", "expiring", "static"].iter().any(|status| profile["status"] == *status);
            profile["profileId"] == gateway.profile_id() && (usable || renewable)
        }))
    }

    /// A login by hand stores an order of credentials that outranks the configuration's, and falls back.
    /// This removes it. For an administrator.
    pub async fn enforce_one_login(&self, gateway: &Gateway) -> Result<()> {
        let status = self.call("models.authStatus", json!({})).await?;
        let is_widened = |provider: &Value| {
            provider["provider"] == gateway.provider_id()
                && provider["profileOrderStored"] == true
                && provider["profileOrder"] != json!([gateway.profile_id()])
        };
        if items(&status["providers"]).any(is_widened) {
            self.call("models.authOrderSet", json!({"provider": gateway.provider_id()})).await?;
        }
        Ok(())
    }

    /// Makes the Gateway read its stored credential again. For an administrator.
    pub async fn reload_login(&self) -> Result<()> {
        self.call("models.authRefresh", json!({"operation": "login"})).await.map(drop)
    }

    /// The configuration's policy is only a default, which `/exec` in any message overrides.
    /// This sets the floor beneath it, and keeps the commands already allowed. For an administrator.
    pub async fn enforce_policy(&self, policy: CommandPolicy) -> Result<()> {
        let (security, ask) = match policy {
            CommandPolicy::Allow => ("full", "off"),
            CommandPolicy::Ask | CommandPolicy::Deny => ("allowlist", "on-miss"),
        };
        let mut stored = self.call("exec.approvals.get", json!({})).await?;
        let floor = json!({"security": security, "ask": ask, "askFallback": "deny"});
        let Some(file) = stored["file"].as_object_mut() else { anyhow::bail!("it has no approval settings") };
        if file.insert("defaults".to_owned(), floor.clone()) != Some(floor) {
            self.call("exec.approvals.set", json!({"file": stored["file"], "baseHash": stored["hash"]}))
                .await?;
        }
        Ok(())
    }
}
