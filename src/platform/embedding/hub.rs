//! Fetching a model by name from Hugging Face, or from a mirror of it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::task::block_in_place;
use url::Url;

use super::model::{TOKENIZER, WEIGHTS};
use crate::platform::config::ai::{Ai, USUAL_EMBEDDING_MODEL};
use crate::platform::outbound::Outbound;
use crate::platform::secret::sha256;

const USUAL_WEIGHTS_SHA256: &str = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1";
const USUAL_TOKENIZER_SHA256: &str = "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0";
const TIME_LIMIT: Duration = Duration::from_mins(5);
const MAX_BYTES: usize = 256 * 1024 * 1024;

pub struct Download {
    hub: Url,
    name: String,
    /// Each with its SHA-256, where that is known.
    files: [(&'static str, Option<String>); 2],
}

impl Download {
    pub fn new(settings: &Ai, name: &str) -> Self {
        let usual = |hash: &str| (name == USUAL_EMBEDDING_MODEL).then(|| hash.to_owned());
        let weights = settings.embedding_sha256.clone().or(usual(USUAL_WEIGHTS_SHA256));
        Self {
            hub: settings.model_hub.clone(),
            name: name.to_owned(),
            files: [(WEIGHTS, weights), (TOKENIZER, usual(USUAL_TOKENIZER_SHA256))],
        }
    }

    pub async fn run(&self, outbound: &Outbound, folder: &Path) -> anyhow::Result<()> {
        ensure!(self.files[0].1.is_some(), "{} needs `embedding_sha256` in the [ai] settings", self.name);
        for (file, hash) in &self.files {
            let url =
                format!("{}/{}/resolve/main/{file}", self.hub.as_str().trim_end_matches('/'), self.name)
                    .parse()?;
            let fetched = outbound.follow(url, TIME_LIMIT, MAX_BYTES).await;
            let (_, answer) = fetched.with_context(|| format!("{} cannot be reached", self.hub))?;
            ensure!(answer.status.is_success(), "{} answered {} for {file}", self.hub, answer.status);
            block_in_place(|| {
                verify(file, hash, &answer.body).and_then(|()| keep(&folder.join(file), &answer.body))
            })?;
        }
        Ok(())
    }

    /// A file that was damaged on the disk is thus fetched again.
    pub fn check(&self, folder: &Path) -> anyhow::Result<()> {
        self.files.iter().try_for_each(|(file, hash)| verify(file, hash, &fs::read(folder.join(file))?))
    }
}

fn verify(file: &str, expected: &Option<String>, content: &[u8]) -> anyhow::Result<()> {
    let found = hex::encode(sha256(content));
    ensure!(
        expected.as_ref().is_none_or(|hash| hash.eq_ignore_ascii_case(&found)),
        "{file} does not have the expected SHA-256"
    );
    Ok(())
}

fn keep(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    crate::platform::create_private_folder(folder)?;
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    partial.write_all(content)?;
    Ok(partial.persist(path).map(drop)?)
}
