//! `opencomb tool`: a bee's own tools, from inside its enclos.

mod door;
mod hook;
mod mcp;

use std::path::PathBuf;

use anyhow::Result;

use super::{input, output};
use crate::base::process::runtime_here;
use crate::model::{mission, plan};
use crate::protocol::ToolCall;

#[derive(clap::Args)]
pub struct Args {
    /// The file that names the cycle's door; every cycle's environment has it
    #[arg(long, env = "OPENCOMB_DOOR", value_name = "FILE")]
    door: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Replace the carnet with a file's text, or - for standard input
    Carnet { file: PathBuf },
    /// Search all that the bee has remembered
    Search {
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Ask the operatrice a question
    Ask { question: String },
    /// Propose a mission, from a file or - for standard input, to another bee
    Propose { bee: String, file: PathBuf },
    /// Hand in a goal's plan, as JSON, from a file or - for standard input
    Plan { file: PathBuf },
    /// Say that the whole mission is done
    Finish { report: Option<String> },
    /// Run a Swarmlet that is granted to the bee
    Swarmlet {
        name: String,
        #[arg(default_value = "null", value_name = "JSON")]
        input: String,
    },
    /// Print the Phares, answers and vitals that have come since the last look
    News,
    /// Give the news to an agent CLI, as its after-tool hook
    #[command(hide = true)]
    Hook,
    /// Pass on what an agent CLI asked with a tool of its own, as its after-tool hook
    #[command(hide = true)]
    AskHook,
    /// Serve these tools over MCP, on standard input and output
    Mcp,
}

pub fn run(Args { door, command }: Args) -> Result<()> {
    let runtime = runtime_here()?;
    let text = |file: PathBuf| input::text(&file, mission::LARGEST);
    let call = match command {
        Command::Carnet { file } => ToolCall::Carnet { text: text(file)? },
        Command::Search { words } => ToolCall::Search { words: words.join(" ") },
        Command::Ask { question } => ToolCall::Ask { question },
        Command::Propose { bee, file } => ToolCall::Propose { bee, mission: text(file)? },
        Command::Plan { file } => ToolCall::Plan { plan: input::text(&file, plan::LARGEST)? },
        Command::Finish { report } => ToolCall::Finish { report },
        Command::Swarmlet { name, input } => ToolCall::Swarmlet { name, input },
        Command::News => ToolCall::News,
        Command::Hook => return runtime.block_on(hook::answer(&door)),
        Command::AskHook => return runtime.block_on(hook::ask(&door)),
        Command::Mcp => return runtime.block_on(super::mcp::serve(mcp::BeeTools { door })),
    };
    let answer = runtime.block_on(door::post(&door, &call))?;
    if answer.is_empty() { Ok(()) } else { output::say(answer.trim_end()) }
}
