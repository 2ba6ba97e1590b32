use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    helpdesk::cli::run().await
}
