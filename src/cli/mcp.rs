//! A list of tools as an MCP server, on standard input and output.

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::base::json;

pub trait Toolbox: Send + Sync + 'static {
    fn tools(&self) -> Vec<Tool>;

    /// An error goes to the model, as the tool's answer.
    fn call(&self, name: &str, arguments: JsonObject) -> impl Future<Output = Result<String>> + Send;
}

struct Server<T>(T);

/// `properties` is the JSON Schema of each argument, by its name.
pub fn tool(name: &'static str, description: &'static str, properties: Value, required: &[&str]) -> Tool {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    Tool::new(name, description, rmcp::model::object(schema))
}

pub async fn serve(toolbox: impl Toolbox) -> Result<()> {
    let (mended, input) = tokio::io::duplex(1 << 16);
    tokio::spawn(mend_input(mended));
    Server(toolbox).serve((input, tokio::io::stdout())).await?.waiting().await?;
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

impl<T: Toolbox> ServerHandler for Server<T> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.0.call(&request.name, request.arguments.unwrap_or_default()).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}
