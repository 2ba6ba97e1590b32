use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;

use super::{Options, say};
use crate::platform::backup::{archive, restoring};
use crate::platform::clock::Clock;
use crate::platform::{DATABASE, create_private_folder};
use crate::server;

#[derive(Args)]
pub struct Backup {
    /// A new file, such as desk.zip. It holds the keys too, so guard it
    file: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `backup` wrote, or a .json file in the backups folder
    file: PathBuf,
    /// Move the present data aside
    #[arg(long)]
    replace: bool,
}

impl Backup {
    pub(super) fn run(self, options: &Options) -> anyhow::Result<()> {
        let lost =
            archive::write(&options.load_config()?.data_dir, &self.file, Clock::default().now())?.lost_files;
        say(format!("Wrote {}, and read it back.", self.file.display()))?;
        ensure!(lost == 0, "it lacks {lost} files that are missing or damaged in the data folder");
        Ok(())
    }
}

impl Restore {
    pub(super) fn run(self, options: &Options) -> anyhow::Result<()> {
        let config = options.load_config()?;
        let data = &config.data_dir;
        create_private_folder(data).with_context(|| format!("cannot create {}", data.display()))?;
        let _lock = server::lock_data_folder(&config).context("stop the server first")?;
        ensure!(
            self.replace || !data.join(DATABASE).exists(),
            "{} holds a desk; --replace moves that aside",
            data.display()
        );
        let (manifest, aside) = restoring::restore(&self.file, data)?;
        say(format!("Restored the desk as it was at {}.", manifest.created_at))?;
        if manifest.lost_files > 0 {
            say(format!("{} files were already lost by then.", manifest.lost_files))?;
        }
        aside.map_or(Ok(()), |aside| {
            say(format!("What was there is now in {}. Delete that once you are sure.", aside.display()))
        })
    }
}
