use anyhow::{Context, ensure};
use clap::Args;

use crate::access::accounts;
use crate::access::passwords::{self, PasswordHash};
use crate::platform::error::Result;
use crate::platform::store::Tx;

/// A password is never an argument, which other users of the machine could read.
#[derive(Args)]
pub struct PasswordSource {
    /// Read the password from the first line of standard input instead of asking for it
    #[arg(long)]
    password_stdin: bool,
}

impl PasswordSource {
    pub async fn read(&self) -> anyhow::Result<PasswordHash> {
        let password = if self.password_stdin {
            let line = std::io::stdin().lines().next().transpose().context("cannot read the password")?;
            line.unwrap_or_default().trim_start_matches('\u{feff}').to_owned()
        } else {
            let ask = |prompt| {
                rpassword::prompt_password(prompt).context("cannot ask for a password; use --password-stdin")
            };
            let password = ask("Password: ")?;
            ensure!(password == ask("Again: ")?, "the passwords differ");
            password
        };
        Ok(passwords::hash(&password.into()).await?)
    }
}

/// What to add to a command's answer when the password that it read will go unused.
pub fn kept_notice(tx: &Tx, email: &str) -> Result<&'static str> {
    let is_known = accounts::in_use(tx, email)?.is_some();
    Ok(if is_known { " They already sign in to another workspace, and keep that password." } else { "" })
}
