//! The command line. Every command but `serve` is a second process that works through the database.

mod backup;
mod call;
mod doctor;
mod import;
mod init;
mod mail;
mod member;
mod oauth;
mod password;
mod read_document;
mod reindex;
mod serve;
mod token;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};
use serde_json::Value;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::access::{Actor, workspaces};
use crate::catalogue;
use crate::operation::Dispatcher;
use crate::platform::Platform;
use crate::platform::clock::Clock;
use crate::platform::config::{COMMENTED_DEFAULTS, Config, DEFAULT_PATH};

/// A support desk in one executable, which AI agents can work safely.
#[derive(Parser)]
#[command(version)]
struct CommandLine {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
struct Options {
    /// The configuration file; the default need not exist
    #[arg(long, global = true, value_name = "FILE", default_value = DEFAULT_PATH)]
    config: PathBuf,
    /// The workspace to act in, if there are several; for `init`, the one to create
    #[arg(long, global = true, value_name = "NAME")]
    workspace: Option<String>,
    /// Use a small shop's sample desk, in a data folder of its own
    #[arg(long, global = true)]
    demo: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server; the first start prints a link that creates the owner
    Serve,
    /// Create a workspace and its owner without a browser
    Init(init::Init),
    /// Add, list and remove members, change a role or reset a password
    #[command(subcommand)]
    Member(member::Member),
    /// Create, list and revoke agent tokens
    #[command(subcommand)]
    Token(token::Token),
    /// Call any operation as the first owner, and print its result as JSON
    Call(call::Call),
    /// Take in mail
    #[command(subcommand)]
    Mail(mail::Mail),
    /// Import conversations from a file, or articles from a folder
    Import(import::Import),
    /// Write everything into one file, also while the server runs
    Backup(backup::Backup),
    /// Put a backup in place, while the server is stopped
    Restore(backup::Restore),
    /// Check the installation, and say how to mend what is wrong
    Doctor,
    /// Rebuild the search index, and return once it has caught up
    Reindex,
    /// Manage the OAuth server
    #[command(subcommand, name = "oauth")]
    OAuth(oauth::OAuth),
    /// Print a commented configuration file with every default
    Config,
    #[command(hide = true)]
    ReadDocument(read_document::ReadDocument),
}

pub async fn run() -> ExitCode {
    let CommandLine { options, command } = CommandLine::parse();
    let (outcome, code_on_error) = match command {
        Command::Mail(command) => (command.run(&options).await, mail::TRY_AGAIN_LATER.into()),
        Command::Call(command) => (command.run(&options).await, ExitCode::FAILURE),
        Command::Serve => plainly(serve::run(&options).await),
        Command::Init(command) => plainly(command.run(&options).await),
        Command::Member(command) => plainly(command.run(&options).await),
        Command::Token(command) => plainly(command.run(&options).await),
        Command::OAuth(command) => plainly(command.run(&options).await),
        Command::Import(command) => plainly(command.run(&options).await),
        Command::Backup(command) => plainly(command.run(&options)),
        Command::Restore(command) => plainly(command.run(&options)),
        Command::Doctor => plainly(doctor::run(&options).await),
        Command::Reindex => plainly(reindex::run(&options).await),
        Command::Config => plainly(say(COMMENTED_DEFAULTS.trim_end())),
        Command::ReadDocument(command) => plainly(command.run()),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("helpdesk: {error:#}");
        code_on_error
    })
}

fn plainly(outcome: anyhow::Result<()>) -> (anyhow::Result<ExitCode>, ExitCode) {
    (outcome.map(|()| ExitCode::SUCCESS), ExitCode::FAILURE)
}

impl Options {
    fn load_config(&self) -> anyhow::Result<Config> {
        let mut config = Config::load(&self.config)?;
        if self.demo {
            config.data_dir = config.data_dir.components().collect();
            config.data_dir.as_mut_os_string().push("-demo");
            config.backup.folder = None;
        }
        start_logging(&config)?;
        Ok(config)
    }

    fn open(&self) -> anyhow::Result<Arc<Dispatcher>> {
        let platform = Platform::open(self.load_config()?, Clock::default())?;
        Ok(Arc::new(Dispatcher::new(Arc::new(platform), catalogue::operations())))
    }

    async fn open_workspace(&self) -> anyhow::Result<OpenWorkspace> {
        let dispatcher = self.open()?;
        let store = &dispatcher.platform.store;
        let owner = store
            .read(|tx| Actor::first_owner(tx, workspaces::choose(tx, self.workspace.as_deref())?))
            .await?;
        Ok(OpenWorkspace { system: Actor::system(owner.workspace.clone()), owner, dispatcher })
    }
}

struct OpenWorkspace {
    dispatcher: Arc<Dispatcher>,
    owner: Actor,
    system: Actor,
}

impl OpenWorkspace {
    async fn call(&self, operation: &str, input: Value) -> anyhow::Result<Value> {
        Ok(self
            .dispatcher
            .call(&self.owner, operation, input)
            .await
            .map_err(|failure| failure.error)?
            .to_value()?)
    }
}

/// Libraries log only their warnings: their other lines may hold a request's contents.
fn start_logging(config: &Config) -> anyhow::Result<()> {
    let level: LevelFilter = config.log.level.as_str().parse()?;
    let filter = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("helpdesk", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    Ok(tracing_subscriber::registry().with(lines).with(filter).try_init()?)
}

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone.
fn say(line: impl std::fmt::Display) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

/// Prints the named fields of each record in aligned columns.
fn say_table(records: &[Value], fields: &[&str]) -> anyhow::Result<()> {
    let heading = fields.iter().map(|field| field.to_uppercase()).collect();
    let cells = |record: &Value| {
        fields.iter().map(|field| record[field].as_str().unwrap_or("-").to_owned()).collect()
    };
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(records.iter().map(cells)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) + 2;
    let widths: Vec<_> = (0..fields.len()).map(width).collect();
    rows.iter().try_for_each(|row| {
        say(row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect::<String>()
            .trim_end())
    })
}
