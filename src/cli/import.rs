use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{OpenWorkspace, Options, say};
use crate::desk::content::documents::Status;
use crate::transfer::{import, markdown_folder};

#[derive(Args)]
pub struct Import {
    format: Format,
    path: PathBuf,
    /// Publish the articles of a Markdown folder, instead of leaving them as drafts
    #[arg(long)]
    publish: bool,
}

#[derive(Clone, ValueEnum)]
enum Format {
    /// One conversation on each line, as JSON
    Jsonl,
    /// A folder of Markdown files, as articles of the help centre
    Markdown,
}

impl Import {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        ensure!(
            !self.publish || matches!(self.format, Format::Markdown),
            "--publish is for a folder of Markdown files"
        );
        let workspace = options.open_workspace().await?;
        match self.format {
            Format::Jsonl => self.conversations(workspace).await,
            Format::Markdown => self.articles(workspace).await,
        }
    }

    async fn articles(self, OpenWorkspace { dispatcher, owner, .. }: OpenWorkspace) -> anyhow::Result<()> {
        ensure!(self.path.is_dir(), "{} is not a folder", self.path.display());
        let report = markdown_folder::import(&dispatcher.platform, &owner, &self.path).await?;
        report.problems.iter().for_each(|(file, problem)| eprintln!("{}: {problem}", file.display()));
        let mut faults = report.problems.len();
        for document in report
            .documents
            .iter()
            .filter(|it| self.publish && it.status != Status::Published && !report.drafts.contains(&it.id))
        {
            let input = json!({"document_id": document.id, "base_version": document.draft_version});
            let reason = match dispatcher
                .platform
                .store
                .read(|tx| markdown_folder::is_as_imported(tx, document.id))
                .await?
            {
                true => dispatcher
                    .call(&owner, "publish_content_document", input)
                    .await
                    .err()
                    .map(|failure| failure.error.message),
                false => Some(
                    "It has been changed here too, so read it over and publish it in the inbox.".to_owned(),
                ),
            };
            if let Some(reason) = reason {
                eprintln!(
                    "{} is not published. {reason}",
                    document.slug.clone().unwrap_or_else(|| document.id.to_string())
                );
                faults += 1;
            }
        }
        say(format!(
            "Imported {} articles and categories{}.",
            report.documents.len(),
            if self.publish { "" } else { " as drafts" }
        ))?;
        ensure!(faults == 0, "{faults} things need mending; then import the folder again");
        Ok(())
    }

    async fn conversations(
        self,
        OpenWorkspace { dispatcher, system, .. }: OpenWorkspace,
    ) -> anyhow::Result<()> {
        let path = self.path;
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
