use clap::{Args, Subcommand};
use serde_json::json;

use super::password::{PasswordSource, kept_notice};
use super::{OpenWorkspace, Options, say, say_table};
use crate::access::members::{self, NewMember};
use crate::access::permissions::Role;
use crate::desk::team::{self, TeamMember};
use crate::platform::store::Tx;

#[derive(Subcommand)]
pub enum Member {
    /// Add a member
    Add {
        #[arg(long)]
        email: String,
        #[arg(long)]
        name: String,
        /// owner, agent or viewer
        #[arg(long)]
        role: Role,
        #[command(flatten)]
        password: PasswordSource,
    },
    /// List the members
    List,
    /// Change a member's role; their tokens and apps follow on their next call
    SetRole {
        #[command(flatten)]
        who: Who,
        /// owner, agent or viewer
        #[arg(long)]
        role: Role,
    },
    /// Remove a member, end their sessions and tokens, and unassign their unresolved conversations
    Remove(Who),
    /// Set a member's password, and sign them out everywhere
    ResetPassword {
        #[command(flatten)]
        who: Who,
        #[command(flatten)]
        password: PasswordSource,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Who {
    /// The member's email address or id
    member: Option<String>,
    /// The same, spelled as for `member add`
    #[arg(long)]
    email: Option<String>,
}

impl Member {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        let OpenWorkspace { dispatcher, system, .. } = &options.open_workspace().await?;
        let store = &dispatcher.platform.store;
        let find =
            |tx: &Tx, who: Who| members::find(tx, system, &who.member.or(who.email).unwrap_or_default());
        match self {
            Self::Add { email, name, role, password } => {
                let new = NewMember { email: &email, name: &name, role, password: &password.read().await? };
                let (notice, member) =
                    store.write(|tx| Ok((kept_notice(tx, &email)?, members::add(tx, system, &new)?))).await?;
                say(format!("Added {} as {role}.{notice}", member.email))
            }
            Self::List => {
                let now = dispatcher.platform.clock.now();
                let team = store.read(|tx| members::list(tx, system.workspace.id)).await?;
                let records: Vec<_> =
                    team.into_iter().map(|member| json!(TeamMember::at(now, member))).collect();
                say_table(&records, &["member_id", "email", "role", "name"])
            }
            Self::SetRole { who, role } => {
                store.write(|tx| team::change::set_role(tx, system, &find(tx, who)?, role)).await?;
                say(format!("The role is now {role}."))
            }
            Self::Remove(who) => {
                store.write(|tx| team::change::remove(tx, system, &find(tx, who)?)).await?;
                say("Removed.")
            }
            Self::ResetPassword { who, password } => {
                let password = password.read().await?;
                store.write(|tx| members::set_password(tx, system, &find(tx, who)?, &password)).await?;
                say("The password is set.")
            }
        }
    }
}
