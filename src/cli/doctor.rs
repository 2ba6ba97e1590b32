//! Checks of an installation. Each gives what it found, or a fault with its remedy.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use indicatif::HumanBytes;

use super::{Options, say};
use crate::access::{Actor, workspaces};
use crate::desk::channels::health;
use crate::desk::search::indexing;
use crate::platform::backup::{self, daily, shelf};
use crate::platform::clock::{Clock, days};
use crate::platform::config::Config;
use crate::platform::store::Tx;
use crate::platform::{DATABASE, Platform};

/// Besides the copy of the database that a backup makes.
const SPARE_BYTES: u64 = 200 << 20;

type Finding = anyhow::Result<String>;

pub async fn run(options: &Options) -> anyhow::Result<()> {
    let (config, mut faults) = (options.load_config()?, 0);
    let mut report = |name: &str, finding: Finding| {
        let is_well = finding.is_ok();
        faults += usize::from(!is_well);
        say(format!(
            "{:6}{name:15}{}",
            if is_well { "ok" } else { "FAULT" },
            finding.unwrap_or_else(|fault| format!("{fault:#}"))
        ))
        .map(|()| is_well)
    };
    report("configuration", addresses(&config))?;
    if report("database", database(&config))? {
        report("disk", disk(&config))?;
        let platform = Arc::new(Platform::open(config, Clock::default())?);
        report("search index", index(&platform).await)?;
        report("channels", channels(&platform).await)?;
        report("backups", backups(&platform).await)?;
    }
    ensure!(faults == 0, "{faults} of the checks failed");
    Ok(())
}

fn addresses(config: &Config) -> Finding {
    let url = config.public_url();
    let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&url.host());
    ensure!(
        !is_local || config.listen.ip().is_loopback(),
        "Other machines can connect, but links lead to {url}. Set `public_url`."
    );
    ensure!(
        is_local || url.is_https(),
        "Passwords travel to {url} in the clear. Put a proxy that does HTTPS in front, and change `public_url`."
    );
    ensure!(
        !url.is_https() || !config.network.trusted_proxies.is_empty(),
        "All visitors share the proxy's rate limits. Set `network.trusted_proxies`."
    );
    Ok(format!("Its address is {url}."))
}

fn database(config: &Config) -> Finding {
    let database = backup::open_existing(&config.data_dir.join(DATABASE))
        .context("Check `data_dir`, or run `helpdesk serve` to begin")?;
    backup::check(&database)
        .context("Stop the server, and run `helpdesk restore --replace` with the newest backup")?;
    Ok("Every page is sound.".to_owned())
}

fn disk(config: &Config) -> Finding {
    let (folder, disk) = (&config.data_dir, rustix::fs::statvfs(&config.data_dir)?);
    let (free, needed) =
        (disk.f_bavail * disk.f_frsize, folder.join(DATABASE).metadata()?.len() + SPARE_BYTES);
    ensure!(
        free >= needed,
        "Only {} are free. Make room for {}, which a backup needs.",
        HumanBytes(free),
        HumanBytes(needed)
    );
    ensure!(
        folder.metadata()?.mode() & 0o007 == 0,
        "Other users can look into the data folder. Run `chmod 700 {}`.",
        folder.display()
    );
    Ok(format!("{} are free.", HumanBytes(free)))
}

async fn index(platform: &Arc<Platform>) -> Finding {
    let ((), is_current) =
        indexing::with_snapshot(platform, |_, _| Ok(())).await.context("Run `helpdesk reindex`")?;
    ensure!(is_current, "It is behind. Run `helpdesk reindex`, which returns once it has caught up.");
    Ok("It has every change.".to_owned())
}

async fn channels(platform: &Platform) -> Finding {
    let read = |tx: &Tx| {
        workspaces::all(tx)?
            .into_iter()
            .map(|it| health::problems(tx, &Actor::system(it)))
            .collect::<Result<Vec<_>, _>>()
    };
    let problems = platform.store.read(read).await?.into_iter().flatten();
    let stopped: String = problems
        .map(|it| {
            format!("{} has stopped {}. {} ", it.address.unwrap_or_default(), it.direction, it.fault.reason)
        })
        .collect();
    ensure!(stopped.is_empty(), "{stopped}Look into it under Settings → Channels.");
    Ok("None has reported a fault.".to_owned())
}

async fn backups(platform: &Platform) -> Finding {
    let (status, folder) = (platform.store.read(daily::Status::read).await?, platform.config.backup_folder());
    match (
        status.failure,
        status.last_good_at,
        shelf::manifests(&folder, shelf::DAILY).unwrap_or_default().pop(),
    ) {
        _ if !platform.config.backup.daily => Ok("Daily ones are switched off.".to_owned()),
        (Some(failure), ..) => bail!(
            "The last one failed: {failure}. See that {} can be written and has room. Lost files come back with an earlier backup.",
            folder.display()
        ),
        (_, None, _) => Ok("The server takes the first five minutes after it starts.".to_owned()),
        (_, Some(time), Some(newest)) if platform.clock.now().since(time) < days(2) => {
            Ok(format!("The newest is {}.", newest.display()))
        }
        _ => bail!(
            "{} has none from the last two days. Keep the server running, or run `helpdesk backup FILE`.",
            folder.display()
        ),
    }
}
