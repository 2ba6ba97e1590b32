use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{Options, say};
use crate::demo;
use crate::platform::clock::Clock;
use crate::server::Server;
use crate::web::client_setup;

pub async fn run(options: &Options) -> anyhow::Result<()> {
    let config = options.load_config()?;
    let stop = stop_on_signal()?;
    let server = Server::bind(config, Clock::default()).await?;
    let config = &server.dispatcher.platform.config;
    let (url, folder) = (config.public_url(), config.data_dir.display());
    let mut greeting = format!("helpdesk is serving {url}\nIts data is in {folder}\n");
    if let Some(listener) = &server.mail_listener {
        greeting += &format!("It takes mail on {}\n", listener.address()?);
    }
    if options.demo {
        let demo::Keys { email, password, token } = demo::prepare(&server.dispatcher).await?;
        let connect = client_setup::claude_code(&url, token.expose());
        greeting += &format!(
            "\nSign in to the demo at {url}/login\n  Email:    {email}\n  Password: {}\n",
            password.expose()
        );
        greeting += &format!(
            "\nConnect an agent:\n  {connect}\nOr paste {url}/mcp into any MCP client, and approve it.\n"
        );
    } else if let Some(link) = server.setup_link() {
        greeting +=
            &format!("\nOpen this link to create your workspace and its owner. It works once:\n  {link}\n");
    }
    say(greeting)?;
    server.run(stop).await
}

fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            tracing::info!("finishing the requests under way");
            stop.cancel();
        });
    }
    Ok(stop)
}
