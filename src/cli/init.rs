use anyhow::Context;
use clap::Args;

use super::password::{PasswordSource, kept_notice};
use super::{Options, say};
use crate::desk::workspaces::{self, NewWorkspace};

#[derive(Args)]
pub struct Init {
    /// The owner's email address, which they sign in with
    #[arg(long)]
    email: String,
    /// The owner's name
    #[arg(long)]
    name: String,
    /// The workspace's time zone, such as Europe/Berlin
    #[arg(long, default_value = "UTC")]
    timezone: String,
    #[command(flatten)]
    password: PasswordSource,
}

impl Init {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        let name = options.workspace.as_deref().context("name the new workspace with --workspace NAME")?;
        let platform = options.open()?.platform;
        let new = NewWorkspace {
            name,
            timezone: &self.timezone,
            owner_email: &self.email,
            owner_name: &self.name,
            owner_password: &self.password.read().await?,
        };
        let (notice, owner) = platform
            .store
            .write(|tx| Ok((kept_notice(tx, &self.email)?, workspaces::create(tx, &new)?)))
            .await?;
        say(format!("Created the workspace {name}, owned by {}.{notice}", owner.email))
    }
}
