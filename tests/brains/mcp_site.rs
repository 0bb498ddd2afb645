//! An MCP server for a bee to reach by its URL.

use std::io::{self, Write};

use serde_json::json;

use crate::support::http::{Request, respond};

/// Streamable HTTP, with one tool. `/page` is an ordinary page.
pub fn docs(request: &Request, out: &mut dyn Write) -> io::Result<()> {
    let call = &request.body;
    let result = match call["method"].as_str() {
        _ if request.line.contains("/page") => return respond(out, "200 OK", "", "A page."),
        None => return respond(out, "405 Method Not Allowed", "", ""),
        _ if call["id"].is_null() => return respond(out, "202 Accepted", "", ""),
        Some("initialize") => json!({"result": {
            "protocolVersion": call["params"]["protocolVersion"], "capabilities": {"tools": {}},
            "serverInfo": {"name": "docs", "version": "1"},
        }}),
        Some("tools/list") => {
            json!({"result": {"tools": [{"name": "look", "description": "Look.", "inputSchema": {"type": "object"}}]}})
        }
        Some("tools/call") => json!({"result": {"content": [{"type": "text", "text": "Chapter seven."}]}}),
        Some(_) => json!({"error": {"code": -32601, "message": "unknown method"}}),
    };
    let mut reply = result;
    (reply["jsonrpc"], reply["id"]) = ("2.0".into(), call["id"].clone());
    respond(out, "200 OK", "content-type: application/json\r\n", &reply.to_string())
}
