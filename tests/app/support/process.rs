use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::*;

/// The real executable, in a folder of its own.
pub struct Installation(TempDir);

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Serving {
    pub process: Child,
    pub url: String,
    pub greeting: String,
}

impl Installation {
    pub fn empty() -> Self {
        let installation = Self(TempDir::new().unwrap());
        installation.write(
            "helpdesk.toml",
            "listen = \"127.0.0.1:0\"\nai.embedding_model = \"off\"\n[rate_limits]\nenabled = false\n",
        );
        installation
    }

    pub fn with_workspace() -> Self {
        let installation = Self::empty();
        installation
            .ok(&format!("init --workspace Main --email {OWNER} --name Sam --password-stdin"), PASSWORD);
        installation
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl Into<Vec<u8>>) {
        std::fs::write(self.path(name), content.into()).unwrap();
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str, stdin: impl Into<Vec<u8>>) -> Output {
        let mut child = self.command(arguments).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command that refuses early does not read its input.
        child.stdin.take().unwrap().write_all(&stdin.into()).ok();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { code: output.status.code().unwrap(), stdout, stderr }
    }

    pub fn ok(&self, arguments: &str, stdin: impl Into<Vec<u8>>) -> String {
        let output = self.run(arguments, stdin);
        assert_eq!(output.code, 0, "{arguments}: {}", output.stderr);
        output.stdout
    }

    pub fn json(&self, arguments: &str, stdin: impl Into<Vec<u8>>) -> Value {
        serde_json::from_str(&self.ok(arguments, stdin)).unwrap()
    }

    pub fn serve(&self, flags: &str) -> Serving {
        let mut process = self.command(&format!("serve {flags}")).stderr(Stdio::null()).spawn().unwrap();
        // The greeting is written at once, so it arrives in one piece.
        let greeting =
            String::from_utf8(BufReader::new(process.stdout.as_mut().unwrap()).fill_buf().unwrap().to_vec());
        let mut serving = Serving { process, url: String::new(), greeting: greeting.unwrap() };
        serving.url = serving.word_after("serving ").to_owned();
        serving
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_helpdesk"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdout(Stdio::piped());
        command
    }
}

impl Serving {
    pub fn word_after(&self, start: &str) -> &str {
        let (_, rest) =
            self.greeting.split_once(start).unwrap_or_else(|| panic!("no {start:?} in {}", self.greeting));
        rest.split_whitespace().next().unwrap().trim_matches('"')
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
