use super::*;

/// An MCP client that speaks 2025-11-25 over real HTTP.
#[derive(Clone)]
pub struct Agent {
    pub token: String,
    url: String,
    http: reqwest::Client,
}

impl Agent {
    pub fn new(url: &str, token: &str) -> Self {
        Self { token: token.trim().to_owned(), url: format!("{url}/mcp"), http: http() }
    }

    pub fn post(&self) -> reqwest::RequestBuilder {
        self.http.post(&self.url).bearer_auth(&self.token).header("content-type", "application/json")
    }

    pub async fn send(&self, method: &str, params: Value) -> reqwest::Result<reqwest::Response> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.post().header("mcp-protocol-version", "2025-11-25").json(&request).send().await
    }

    pub async fn status(&self) -> u16 {
        self.send("tools/list", json!({})).await.unwrap().status().as_u16()
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        self.send(method, params).await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn tools(&self) -> Value {
        self.rpc("tools/list", json!({})).await["result"]["tools"].take()
    }

    pub async fn result(&self, tool: &str, arguments: Value) -> Value {
        self.rpc("tools/call", json!({"name": tool, "arguments": arguments})).await["result"].take()
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let mut result = self.result(tool, arguments).await;
        assert_eq!(result["isError"], false, "{tool}: {result}");
        result["structuredContent"].take()
    }

    pub async fn refusal(&self, tool: &str, arguments: Value) -> Value {
        let mut result = self.result(tool, arguments).await;
        assert_eq!(result["isError"], true, "{tool}: {result}");
        result["structuredContent"]["error"].take()
    }
}
