use std::io::Read;
use std::process::ExitCode;

use clap::Args;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{OpenWorkspace, Options, say};
use crate::operation::{Json, MAX_INPUT_BYTES, parse_input};
use crate::platform::error::{Failure, Result};
use crate::platform::jobs::Lane;
use crate::server::work_lane;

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
            Ok(input) => self.call(&workspace, input).await,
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

    /// There may be no server to send what the call queues, so the command does while it waits.
    async fn call(&self, workspace: &OpenWorkspace, input: Value) -> Result<Json, Failure> {
        let (OpenWorkspace { dispatcher, owner, .. }, stop) = (workspace, CancellationToken::new());
        let call = async {
            let _stop_afterwards = stop.drop_guard_ref();
            dispatcher.call(owner, &self.operation, input).await
        };
        let sending = async {
            stop.run_until_cancelled(dispatcher.platform.job_awaited.notified()).await?;
            work_lane(dispatcher.platform.clone(), Lane::Sending, stop.clone()).await;
            Some(())
        };
        // In this order, so that it is listening before the call begins.
        match tokio::join!(biased; sending, call) {
            // A slow server may have answered since the call stopped waiting.
            (Some(()), Ok(result)) => Ok(dispatcher.complete(&self.operation, result).await?),
            (_, outcome) => outcome,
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
