//! The bee's tools as an MCP server, which an agent CLI starts inside the enclos.

use std::path::PathBuf;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::base::json;

/// Each tool's name, what a model is told of it, and its arguments, which are all text.
const TOOLS: [(&str, &str, &[&str]); 6] = [
    (
        "swarmlet",
        "Run one of the Swarmlets that your instructions list, with its input as JSON.",
        &["name", "input"],
    ),
    (
        "carnet",
        "Replace your carnet: the notebook that you are given at the start of every fresh session, across missions. \
         Send its whole new text.",
        &["text"],
    ),
    (
        "search",
        "Search all your past reports and data, including what no longer fits in your memory.",
        &["words"],
    ),
    (
        "ask",
        "Ask the operatrice a question. It returns at once; her answer comes in this cycle or before your next.",
        &["question"],
    ),
    (
        "propose",
        "Propose a mission, in Markdown, to another bee. It runs only if the operatrice approves it.",
        &["bee", "mission"],
    ),
    ("finish", "Say that the whole mission is done, with its final report. Then end your turn.", &["report"]),
];

struct Server {
    door: PathBuf,
}

pub async fn serve(door: PathBuf) -> Result<()> {
    let (mended, input) = tokio::io::duplex(1 << 16);
    tokio::spawn(mend_input(mended));
    Server { door }.serve((input, tokio::io::stdout())).await?.waiting().await?;
    Ok(())
}

/// A model can cut an emoji in half, and the server would drop the whole call for that.
async fn mend_input(mut mended: DuplexStream) -> Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        let line = String::from_utf8_lossy(&line);
        let line = json::read(&line).map_or_else(|_| format!("{line}\n"), |message| format!("{message}\n"));
        mended.write_all(line.as_bytes()).await?;
    }
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |(name, description, arguments): (&'static str, &'static str, &[&str])| {
            let properties: JsonObject =
                arguments.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
            Tool::new(
                name,
                description,
                rmcp::model::object(
                    json!({"type": "object", "properties": properties, "required": arguments}),
                ),
            )
        };
        Ok(ListToolsResult::with_all_items(TOOLS.map(tool).into()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut call = request.arguments.unwrap_or_default();
        call.insert("tool".to_owned(), request.name.into());
        let answer = async { super::door::post(&self.door, &serde_json::from_value(call.into())?).await };
        let result = match answer.await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}
