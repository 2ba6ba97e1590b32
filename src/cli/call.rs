use std::io::Read;
use std::process::ExitCode;

use clap::Args;
use serde_json::Value;

use super::{Options, say};
use crate::operation::{MAX_INPUT_BYTES, parse_input};
use crate::platform::error::{Failure, Result};

#[derive(Args)]
pub struct Call {
    /// A tool's name, or an operation for people only
    operation: String,
    /// The input as a JSON object, or - to read that from standard input
    json: Option<String>,
}

impl Call {
    pub(super) async fn run(self, options: &Options) -> anyhow::Result<ExitCode> {
        let workspace = options.open_workspace().await?;
        let result = match self.input() {
            Ok(input) => workspace.dispatcher.call(&workspace.owner, &self.operation, input).await,
            Err(error) => Err(Failure::from(error)),
        };
        match result {
            Ok(json) => say(json.into_string()).map(|()| ExitCode::SUCCESS),
            Err(failure) => {
                eprintln!("{}", failure.envelope());
                Ok(ExitCode::FAILURE)
            }
        }
    }

    fn input(&self) -> Result<Value> {
        match self.json.as_deref() {
            Some("-") => {
                let mut bytes = Vec::new();
                std::io::stdin().take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
                parse_input(&bytes)
            }
            given => parse_input(given.unwrap_or_default().as_bytes()),
        }
    }
}
