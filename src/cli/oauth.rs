use clap::Subcommand;
use jiff::SignedDuration;

use super::{Options, say};
use crate::oauth::access_tokens;
use crate::oauth::signing_keys::SigningKey;

#[derive(Subcommand)]
pub enum OAuth {
    /// Sign access tokens with a new key; connected apps carry on
    RotateKey {
        /// Refuse tokens of the old key at once instead of letting them expire, because it may have leaked
        #[arg(long)]
        now: bool,
    },
}

impl OAuth {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<()> {
        let Self::RotateKey { now } = self;
        let (platform, key) = (options.open()?.platform.clone(), SigningKey::generate().await?);
        key.install(&platform, if now { SignedDuration::ZERO } else { access_tokens::LIFETIME }).await?;
        say(format!("Access tokens are now signed with the key {}.", key.id))
    }
}
