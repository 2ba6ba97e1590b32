//! Starting a process to read one document, and outliving it.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use rustix::process::Signal;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::{Document, Input, MAX_BYTES, Problem};

/// Well above the child's own limit on processor time, since it gives way to everything else.
const MAX_WAIT: Duration = Duration::from_secs(120);
/// Bounds the memory of all children together.
const MAX_AT_ONCE: usize = 2;

pub struct Reader {
    executable: PathBuf,
    turns: Semaphore,
}

impl Reader {
    /// `executable` is this program.
    pub fn new(executable: PathBuf) -> Self {
        Self { executable, turns: Semaphore::new(MAX_AT_ONCE) }
    }

    /// The error is a sentence for the person who added the document. Dropping the future ends the child.
    pub async fn read(&self, input: Input<'_>) -> Result<Document, String> {
        if input.bytes.len() > MAX_BYTES {
            return Err(Problem::TooLarge.to_string());
        }
        let _turn = self.turns.acquire().await;
        let problem = match tokio::time::timeout(MAX_WAIT, self.run(input)).await {
            Ok(Ok(output)) => match serde_json::from_slice(&output.stdout) {
                Ok(outcome) => return outcome,
                Err(_) => match output.status.signal() {
                    Some(signal) if signal == Signal::XCPU.as_raw() => Problem::TooSlow,
                    // It ran out of memory or of stack.
                    Some(_) => Problem::TooComplex,
                    None => Problem::Damaged,
                },
            },
            Ok(Err(error)) => {
                tracing::error!("cannot run {} to read a document: {error}", self.executable.display());
                Problem::ReaderUnavailable
            }
            Err(_) => Problem::TooSlow,
        };
        Err(problem.to_string())
    }

    async fn run(&self, input: Input<'_>) -> io::Result<Output> {
        let mut child = Command::new(&self.executable)
            .args(["read-document", input.format.as_str()])
            .args(input.charset.map(|charset| format!("--charset={charset}")))
            .args(input.url.map(|url| format!("--url={url}")))
            // Idle threads' stacks would count against its memory.
            .env("TOKIO_WORKER_THREADS", "1")
            .env("RUST_BACKTRACE", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // A parser's complaints may quote the document.
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // If it stops reading, the way it ended says why.
            stdin.write_all(input.bytes).await.ok();
        }
        child.wait_with_output().await
    }
}
