use clap::Subcommand;
use serde_json::{Value, json};

use super::{Options, say, say_table};
use crate::access::permissions::Tier;

#[derive(Subcommand)]
pub enum Token {
    /// Create an agent token and print it, this once
    Create {
        /// Shown beside everything that the token does
        #[arg(long)]
        label: String,
        /// read, draft (changes, but never reaches a customer) or send
        #[arg(long)]
        tier: Tier,
        /// Who the token acts for [default: the first owner]
        #[arg(long, value_name = "EMAIL")]
        member: Option<String>,
        /// A scope such as conversations:read, or all; may be repeated
        #[arg(long = "scope", value_name = "SCOPE")]
        scopes: Vec<String>,
        /// Without this, the token works until it is revoked
        #[arg(long, value_name = "DAYS")]
        expires_in_days: Option<u32>,
    },
    /// List the tokens that are not revoked
    List,
    /// Revoke a token; its next call is refused
    Revoke {
        /// From `token list`
        id: String,
    },
}

impl Token {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        let workspace = options.open_workspace().await?;
        match self {
            Self::Create { label, tier, member, scopes, expires_in_days } => {
                let input = json!({"label": label, "tier": tier, "member": member, "scopes": scopes, "expires_in_days": expires_in_days});
                say(workspace.call("create_agent_token", input).await?["token"].as_str().unwrap_or_default())
            }
            Self::List => {
                let listed = workspace.call("list_agent_tokens", Value::Null).await?;
                let tokens = listed["credentials"].as_array().map_or(&[][..], Vec::as_slice);
                say_table(tokens, &["id", "label", "tier", "member_name", "last_used_at", "expires_at"])
            }
            Self::Revoke { id } => {
                workspace.call("revoke_credential", json!({"credential_id": id})).await?;
                say("Revoked.")
            }
        }
    }
}
