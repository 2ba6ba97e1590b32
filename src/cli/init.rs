use anyhow::Context;
use clap::Args;

use super::password::{PasswordSource, kept_notice};
use super::{Options, say};
use crate::access::workspaces::set_organization;
use crate::desk::workspaces::{self, NewWorkspace};
use crate::platform::store::Tx;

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
    /// A name that several workspaces may share
    #[arg(long)]
    organization: Option<String>,
    #[command(flatten)]
    password: PasswordSource,
}

impl Init {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        let name = options.workspace.as_deref().context("name the new workspace with --workspace NAME")?;
        let platform = options.open()?.platform.clone();
        let new = NewWorkspace {
            name,
            timezone: &self.timezone,
            owner_email: &self.email,
            owner_name: &self.name,
            owner_password: &self.password.read().await?,
        };
        let create = |tx: &Tx| {
            let (notice, owner) = (kept_notice(tx, &self.email)?, workspaces::create(tx, &new)?);
            self.organization.as_ref().map(|name| set_organization(tx, owner.workspace, name)).transpose()?;
            Ok((notice, owner))
        };
        let (notice, owner) = platform.store.write(create).await?;
        say(format!("Created the workspace {name}, owned by {}.{notice}", owner.email))
    }
}
