//! The executable, serving a folder of its own.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, ensure};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::history::{self, Dice};

const TEAM: [&str; 4] = ["sam@example.com", "noor@example.com", "ada@example.com", "lee@example.com"];
const PASSWORD: &str = "a password for timing";

pub struct Installation {
    url: String,
    cookie: String,
    token: String,
    http: Client,
    server: Child,
    folder: TempDir,
}

impl Installation {
    pub async fn with_history(dice: &mut Dice, size: usize) -> anyhow::Result<Self> {
        let folder = TempDir::new()?;
        let home = folder.path();
        fs::write(
            home.join("helpdesk.toml"),
            "listen = '127.0.0.1:0'\nrate_limits.enabled = false\nnetwork.allow_private_pages = ['127.0.0.1/32']\nnetwork.allow_private = ['127.0.0.1/32']",
        )?;
        fs::write(home.join("password"), PASSWORD)?;
        let mut lines = BufWriter::new(File::create(home.join("history.jsonl"))?);
        (0..size)
            .try_for_each(|number| writeln!(lines, "{}", history::conversation(dice, number, size, &TEAM)))?;
        lines.flush()?;
        let init = format!("init --workspace Shop --email {} --name Sam --password-stdin", TEAM[0]);
        for arguments in [&init, "import jsonl history.jsonl", "reindex"] {
            let output = command(home, arguments).stdin(File::open(home.join("password"))?).output()?;
            ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        }

        let token = String::from_utf8(
            command(home, "token create --label Timing --tier send --scope all").output()?.stdout,
        )?;
        let mut server = command(home, "serve").stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let greeting = BufReader::new(server.stdout.as_mut().context("no output")?)
            .lines()
            .next()
            .context("no greeting")??;
        let url = greeting
            .split_whitespace()
            .find(|word| word.starts_with("http"))
            .context("no address")?
            .to_owned();
        let http = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
        let mut desk = Self { url, cookie: String::new(), token, http, server, folder };
        let signed_in = desk
            .request(Method::POST, "/login")
            .form(&[("email", TEAM[0]), ("password", PASSWORD)])
            .send()
            .await?;
        desk.cookie = signed_in.headers()["set-cookie"].to_str()?.split(';').take(1).collect();
        Ok(desk)
    }

    /// As an agent, over MCP.
    pub async fn call(&self, tool: &str, arguments: Value) -> anyhow::Result<Value> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let request = self.http.post(format!("{}/mcp", self.url)).bearer_auth(self.token.trim()).json(&body);
        let mut answer: Value =
            request.header("mcp-protocol-version", "2025-11-25").send().await?.json().await?;
        ensure!(answer["result"]["isError"] == false, "{tool}: {answer}");
        Ok(answer["result"]["structuredContent"].take())
    }

    /// As the owner, through `helpdesk call`.
    pub fn run(&self, operation: &str, input: Value) -> anyhow::Result<Value> {
        let output = command(self.folder.path(), "call").args([operation, &input.to_string()]).output()?;
        ensure!(output.status.success(), "{operation}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// The server's, now and at its peak, as Linux reports it.
    pub fn memory(&self) -> std::io::Result<String> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.server.id()))?;
        Ok(status
            .lines()
            .filter(|line| line.starts_with("VmRSS") || line.starts_with("VmHWM"))
            .collect::<Vec<_>>()
            .join("\n"))
    }

    /// As the owner's browser.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, self.address_of(path)).header("cookie", &self.cookie)
    }

    pub fn address_of(&self, path: &str) -> String {
        format!("{}{path}", self.url)
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn command(home: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_helpdesk"));
    command.args(arguments.split_whitespace()).current_dir(home);
    command
}
