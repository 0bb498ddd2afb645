//! `opencomb question`

use anyhow::Result;

use super::input::History;
use super::output::Format;
use crate::client::Client;
use crate::model::ids::QuestionId;
use crate::protocol::{Question, QuestionAnswer, QuestionList};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the bees' questions, newest first
    List {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        format: Format,
    },
    /// Answer one; its mission goes on
    Answer { id: QuestionId, text: String },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::List { history, format } => {
            let questions =
                history.fetch(client, |before| QuestionList { before }, |question: &Question| question.id)?;
            format.list(
                &questions,
                "No bee has asked anything.",
                ["ID", "STATE", "BEE", "MISSION", "QUESTION", "ANSWER"],
                |question| {
                    let Question { id, state, bee, mission, text, answer, .. } = question.clone();
                    [
                        id.to_string(),
                        state.to_string(),
                        bee.to_string(),
                        mission.to_string(),
                        text,
                        answer.unwrap_or_default(),
                    ]
                },
            )
        }
        Command::Answer { id, text } => client.call(QuestionAnswer { id, text }),
    }
}
