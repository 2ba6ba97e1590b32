use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Subcommand;
use serde_json::json;

use super::{OpenWorkspace, Options, say};
use crate::channels::mail::{MAX_MAIL_BYTES, intake};

/// Exit codes from sysexits.h, by which a mail server decides to bounce a mail or to keep it queued.
const REFUSED: u8 = 65;
const NO_INPUT: u8 = 66;
pub const TRY_AGAIN_LATER: u8 = 75;

#[derive(Subcommand)]
pub enum Mail {
    /// Store raw mail, and print a line of JSON for each that says what became of it
    Deliver {
        /// One mail to a file [default: standard input]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

impl Mail {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<ExitCode> {
        let Self::Deliver { mut files } = self;
        let OpenWorkspace { dispatcher, system, .. } = options.open_workspace().await?;
        if files.is_empty() {
            files.push("-".into());
        }
        let mut code = 0;
        for path in files {
            match read(&path) {
                Ok(raw) => {
                    let delivered = intake::deliver(&dispatcher.platform, &system, &raw).await?;
                    code = if delivered.is_kept { code } else { REFUSED };
                    say(json!(delivered))?;
                }
                Err(error) => {
                    let reason = format!("Cannot read {}: {error}.", path.display());
                    say(
                        json!({"outcome": "failed", "conversation_id": null, "automatic": null, "reason": reason}),
                    )?;
                    eprintln!("helpdesk: {reason}");
                    code = NO_INPUT;
                }
            }
        }
        Ok(code.into())
    }
}

/// Reads one byte past the limit, which is enough to know that a mail is too large.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) };
    let mut raw = Vec::new();
    source.take(MAX_MAIL_BYTES as u64 + 1).read_to_end(&mut raw)?;
    Ok(raw)
}
