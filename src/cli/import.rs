use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use super::{OpenWorkspace, Options, say};
use crate::transfer::import;

#[derive(Args)]
pub struct Import {
    format: Format,
    path: PathBuf,
}

#[derive(Clone, ValueEnum)]
enum Format {
    /// One conversation on each line, as JSON
    Jsonl,
}

impl Import {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        let Self { format: Format::Jsonl, path } = self;
        let OpenWorkspace { dispatcher, system, .. } = options.open_workspace().await?;
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let bar = ProgressBar::new(file.metadata()?.len()).with_style(style);
        let reader = BufReader::with_capacity(1 << 20, bar.wrap_read(file));
        let on_failure = |line, reason: &str| bar.suspend(|| eprintln!("line {line}: {reason}"));
        let report = import::from_jsonl(&dispatcher.platform, &system, reader, on_failure).await;
        bar.finish_and_clear();

        let import::Report { conversations, messages, already_there, failed, ignored_fields } = report?;
        say(format!(
            "Imported {conversations} conversations with {messages} messages; {already_there} were there already."
        ))?;
        if !ignored_fields.is_empty() {
            say(format!("These fields were left out: {}.", Vec::from_iter(ignored_fields).join(", ")))?;
        }
        ensure!(failed == 0, "{failed} lines were not imported; mend them and import the file again");
        Ok(())
    }
}
