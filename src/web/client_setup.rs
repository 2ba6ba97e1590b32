//! What to paste into each popular client to connect it with an agent token.

use serde_json::json;

use crate::platform::config::Origin;

pub struct Instructions {
    pub client: &'static str,
    pub place: &'static str,
    pub text: String,
}

pub fn all(url: &Origin, token: &str) -> [Instructions; 3] {
    let codex = format!(
        "export HELPDESK_TOKEN={token}\ncodex mcp add helpdesk --url {url}/mcp --bearer-token-env-var HELPDESK_TOKEN"
    );
    let server =
        json!({"url": format!("{url}/mcp"), "headers": {"Authorization": format!("Bearer {token}")}});
    let cursor = format!("{:#}", json!({"mcpServers": {"helpdesk": server}}));
    [
        Instructions { client: "Claude Code", place: "Run in a terminal", text: claude_code(url, token) },
        Instructions {
            client: "Codex",
            place: "Run in a terminal, and add the first line to your shell profile",
            text: codex,
        },
        Instructions { client: "Cursor", place: "Add to ~/.cursor/mcp.json", text: cursor },
    ]
}

pub fn claude_code(url: &Origin, token: &str) -> String {
    format!("claude mcp add --transport http helpdesk {url}/mcp --header \"Authorization: Bearer {token}\"")
}
