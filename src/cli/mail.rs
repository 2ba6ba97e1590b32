use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Subcommand;
use serde_json::json;

use super::{OpenWorkspace, Options, say};
use crate::channels::mail::MAX_MAIL_BYTES;
use crate::channels::mail::intake::Arrival;
use crate::channels::mail::receipts::Via;
use crate::desk::channels::addresses;
use crate::platform::store::Tx;

/// Exit codes from sysexits.h, by which a mail server decides to bounce a mail or to keep it queued.
const REFUSED: u8 = 65;
const NO_INPUT: u8 = 66;
const NO_SUCH_MAILBOX: u8 = 67;
pub const TRY_AGAIN_LATER: u8 = 75;

#[derive(Subcommand)]
pub enum Mail {
    /// Store raw mail, and print a line of JSON for each that says what became of it
    Deliver {
        /// One mail to a file [default: standard input]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The mailbox that it is for [default: those that its headers name, or else the first]
        #[arg(long, value_name = "ADDRESS")]
        to: Option<String>,
    },
}

impl Mail {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<ExitCode> {
        let Self::Deliver { mut files, to } = self;
        let OpenWorkspace { dispatcher, system, .. } = options.open_workspace().await?;
        let find = |tx: &Tx| to.as_ref().map_or(Ok(None), |address| addresses::own(tx, &system, address));
        let channel = dispatcher.platform.store.read(find).await?;
        if let (Some(address), None) = (&to, channel) {
            eprintln!("helpdesk: no mailbox of this workspace has the address {address}.");
            return Ok(NO_SUCH_MAILBOX.into());
        }
        let arrival = Arrival::new(system, Via::Command, channel);
        if files.is_empty() {
            files.push("-".into());
        }
        let mut code = 0;
        for path in files {
            match read(&path) {
                Ok(raw) => {
                    let delivered = arrival.deliver(&dispatcher.platform, &raw).await?;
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
