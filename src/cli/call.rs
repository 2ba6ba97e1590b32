use std::io::Read;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use futures_util::future::join_all;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{OpenWorkspace, Options, say};
use crate::operation::{Json, MAX_INPUT_BYTES, parse_input};
use crate::platform::error::{Failure, Result};
use crate::platform::jobs::Lane;
use crate::server::{job_runner, work_lane};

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

    /// There may be no server to do what the call queues, so the command does while it waits.
    async fn call(&self, workspace: &OpenWorkspace, input: Value) -> Result<Json, Failure> {
        let (OpenWorkspace { dispatcher, owner, .. }, stop) = (workspace, CancellationToken::new());
        let call = async {
            let _stop_afterwards = stop.drop_guard_ref();
            dispatcher.call(owner, &self.operation, input).await
        };
        let sending = async {
            stop.run_until_cancelled(dispatcher.platform.job_awaited.notified()).await?;
            let lane = dispatcher.find(&self.operation).and_then(|operation| operation.awaited_lane());
            // A run that it begins it must finish, however long that takes.
            let lane = lane.filter(|_| !crate::server::is_running(&dispatcher.platform.config));
            let runner = Arc::new(job_runner(dispatcher));
            let lanes = lane.into_iter().chain([Lane::Sending]);
            join_all(lanes.map(|lane| work_lane(runner.clone(), lane, stop.clone()))).await;
            Some(())
        };
        // In this order, so that it is listening before the call begins.
        match tokio::join!(biased; sending, call) {
            // A slow server may have answered since the call stopped waiting.
            (Some(()), Ok(result)) => Ok(dispatcher.look_again(owner, &self.operation, result).await?),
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
